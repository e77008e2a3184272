// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events that tell which process a thread belongs to, and what they are called. */
#include <sched.h>

#include "drivers/driver.h"

enum {
	PID,
	COMM,
	CLONE_FLAGS
};

static void set_name(struct task *task, struct slice comm)
{
	fill_name(task->comm, sizeof(task->comm), comm.text, comm.len);
}

static void created(struct translator *tr, const struct trace_event *event)
{
	struct task *child = task_get(tr, event->number[PID]);
	struct grtrace_task parent;
	const struct task *creator;

	task_describe(tr, event->tid, &parent);
	creator = task_get(tr, event->tid);
	*child = (struct task){
		.tgid = event->number[CLONE_FLAGS] & CLONE_THREAD ? creator->tgid :
								    event->number[PID],
		.in_command = creator->in_command,
	};
	set_name(child, event->string[COMM]);
}

/* Some kernels give no pid, as the task is then the current one. */
static void renamed(struct translator *tr, const struct trace_event *event)
{
	set_name(task_get(tr, event_has(event, PID) ? event->number[PID] : event->tid),
		 event->string[COMM]);
}

/* Only where the file's saved names lack the task: this may predate an exec. */
static void switched_from(struct translator *tr, const struct trace_event *event)
{
	struct task *task = task_get(tr, event->number[PID]);

	if (!task->comm[0] || task->named_by_switch) {
		set_name(task, event->string[COMM]);
		task->named_by_switch = true;
	}
}

static const struct event_field created_fields[] = {
	NUMBER("pid"), STRING("comm"), NUMBER("clone_flags"), {}
};
static const struct event_field renamed_fields[] = { MAYBE_NUMBER("pid"), STRING("newcomm"), {} };
static const struct event_field switch_fields[] = { NUMBER("prev_pid"), STRING("prev_comm"), {} };

static const struct event_handler handlers[] = {
	{ "task", "task_newtask", created_fields, created, HANDLER_NAMES },
	{ "task", "task_rename", renamed_fields, renamed, HANDLER_NAMES },
	{ "sched", "sched_switch", switch_fields, switched_from, HANDLER_NAMES | HANDLER_NOT_LIVE },
	{}
};

const struct driver tasks_driver = { handlers };
