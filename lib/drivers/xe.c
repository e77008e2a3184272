// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * xe. Its jobs are the scheduler's, and its own events add how they went wrong.
 * No field links the two: a job's "exec" is followed by its queue event in the
 * same thread.
 */
#include "drivers/sched.h"

/* No queue holds more. */
#define MAX_IN_FLIGHT 1024

static const char job_memo, queue_memo;

enum {
	DEVICE,
	GUC_ID,
	GT,
	LRC_SEQNO,
	ERROR
};

#define QUEUE_FIELDS MAYBE_STRING("dev"), NUMBER("guc_id"), MAYBE_NUMBER("gt_id|gt")

static const struct event_field job_fields[] = {
	QUEUE_FIELDS, NUMBER("lrc_seqno"), MAYBE_NUMBER("error"), {}
};
static const struct event_field queue_fields[] = { QUEUE_FIELDS, {} };
static const struct event_field fault_fields[] = { MAYBE_NUMBER("start"), {} };

/* @gt is 0 where the job events of this kernel lack it, and else one more. */
static u64 queue_key(const struct trace_event *event, u64 gt)
{
	return memo_key(&queue_memo, slice_hash(event->string[DEVICE]),
			gt << 32 | event->number[GUC_ID]);
}

static u64 gt_of(const struct trace_event *event)
{
	return event_has(event, GT) ? event->number[GT] + 1 : 0;
}

static u64 job_key(const struct trace_event *event)
{
	return memo_key(&job_memo, queue_key(event, gt_of(event)), (u32)event->number[LRC_SEQNO]);
}

static void exec(struct translator *tr, const struct trace_event *event)
{
	struct task *task = task_get(tr, event->tid);

	task->next_job_aliases[0] = job_key(event);
	task->next_job_aliases[1] = queue_key(event, gt_of(event));
}

static void freed(struct translator *tr, const struct trace_event *event)
{
	struct grtrace_job_ref *job = memo_find(tr, job_key(event));

	if (job)
		memo_drop(tr, job);
}

static void fail_job(struct translator *tr, const struct grtrace_job_ref *job, u32 kind, s32 code)
{
	emit_error(tr, job ? *job : NO_JOB, kind, code);
}

static void timed_out(struct translator *tr, const struct trace_event *event)
{
	fail_job(tr, memo_find(tr, job_key(event)), GRTRACE_ERROR_TIMEOUT, 0);
}

static void error_set(struct translator *tr, const struct trace_event *event)
{
	const struct grtrace_job_ref *job = memo_find(tr, job_key(event));
	s32 code = (s32)event->number[ERROR];

	if (job)
		fail_job(tr, job, code == -ECANCELED ? GRTRACE_ERROR_RESET : GRTRACE_ERROR_FAILED,
			 code);
}

/* A queue's trouble is that of its oldest unfinished job. */
static void fail_queue(struct translator *tr, const struct trace_event *event, u32 kind)
{
	const struct grtrace_job_ref *newest = memo_find(tr, queue_key(event, gt_of(event)));
	const struct grtrace_job_ref *oldest = NULL;

	if (!newest)
		newest = memo_find(tr, queue_key(event, 0));
	for (u32 back = 0; newest && back < MAX_IN_FLIGHT; back++) {
		const struct fence_job *job = fence_job_find(tr, newest->ctx, newest->seqno - back);

		if (!job)
			break;
		oldest = &job->ref;
	}
	fail_job(tr, oldest, kind, 0);
}

static void queue_reset(struct translator *tr, const struct trace_event *event)
{
	fail_queue(tr, event, GRTRACE_ERROR_RESET);
}

static void queue_faulted(struct translator *tr, const struct trace_event *event)
{
	fail_queue(tr, event, GRTRACE_ERROR_FAULT);
}

/* It names an address space, not a job, and may be an ordinary demand fault. */
static void page_fault(struct translator *tr, const struct trace_event *event)
{
	struct grtrace_rec_vm_fault rec = { { RECORD_HEADER(GRTRACE_VM_FAULT, rec, 0), NO_JOB },
					    event->number[0] };

	emit(tr, &rec.base.hdr);
}

static const struct event_handler handlers[] = {
	{ "xe", "xe_sched_job_exec", job_fields, exec },
	{ "xe", "xe_sched_job_free", job_fields, freed },
	{ "xe", "xe_sched_job_timedout", job_fields, timed_out },
	{ "xe", "xe_sched_job_set_error", job_fields, error_set },
	{ "xe", "xe_exec_queue_reset", queue_fields, queue_reset },
	{ "xe", "xe_exec_queue_memory_cat_error", queue_fields, queue_faulted },
	{ "xe", "xe_vma_pagefault", fault_fields, page_fault },
	{}
};

static const struct gpu_support gpus[] = {
	{ "xe", "rcs|bcs|vcs|vecs|ccs|gsccs", "mmbem", "mmbem",
	  "timeouts, resets and page faults are named by tracefs only" },
	{}
};

const struct driver xe_driver = { handlers, gpus };
