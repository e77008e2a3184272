// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping, through the control file or the session file.
 *
 * Whoever holds the session file open has the tracer to itself. Closing it, as
 * even a killed process does, stops tracing and restores the configuration.
 */
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/suspend.h>

#include "internal.h"

DEFINE_MUTEX(grtrace_lock);

static struct grtrace_config saved_config;
static u64 session_id;
/* Which file began the stream that is in the buffers. */
static const char *begun_by = "none";

/* CLOCK_MONOTONIC stands still in suspend, so no timing across one is true. */
static int power_changed(struct notifier_block *nb, unsigned long action, void *unused)
{
	struct grtrace_rec_loss rec = {
		.hdr = GRTRACE_HEADER(GRTRACE_LOSS, rec),
		.reason = GRTRACE_LOSS_SUSPEND,
	};
	static u64 since;

	if (action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE) {
		since = ktime_get_ns();
	} else if (action == PM_POST_SUSPEND || action == PM_POST_HIBERNATION) {
		rec.since = since;
		/* If this fails the buffer is full, and that loss says the same. */
		grtrace_announce(&rec.hdr);
	}
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = power_changed };

static int start(const char *by)
{
	int err;

	if (grtrace_active)
		return -EBUSY;

	begun_by = "none";
	err = grtrace_buffers_open(grtrace_dir, grtrace_config.buffer_kb);
	if (err)
		return err;

	grtrace_rings_reset();
	session_id = get_random_u64();
	grtrace_stream_begin(session_id);
	err = grtrace_probes_attach();
	if (err) {
		grtrace_stream_end();
		return err;
	}
	register_pm_notifier(&power_notifier);
	begun_by = by;
	return 0;
}

static void stop(void)
{
	if (!grtrace_active)
		return;
	unregister_pm_notifier(&power_notifier);
	grtrace_probes_detach();
	grtrace_stream_end();
}

static int run_command(const char *text, bool from_session)
{
	bool starting = !strcmp(text, "start");
	int err = 0;

	if (!starting && strcmp(text, "stop") != 0)
		return -EINVAL;

	mutex_lock(&grtrace_lock);
	if (grtrace_recorder && !from_session)
		err = -EBUSY;
	else if (starting)
		err = start(from_session ? "session" : "control");
	else
		stop();
	mutex_unlock(&grtrace_lock);
	return err;
}

int grtrace_control(char *text)
{
	return run_command(strim(text), false);
}

int grtrace_session_control(char *text)
{
	return run_command(strim(text), true);
}

int grtrace_session_claim(void)
{
	int err = -EBUSY;

	mutex_lock(&grtrace_lock);
	if (!grtrace_active && !grtrace_recorder) {
		WRITE_ONCE(grtrace_recorder, current->tgid);
		saved_config = grtrace_config;
		err = 0;
	}
	mutex_unlock(&grtrace_lock);
	return err;
}

void grtrace_session_release(void)
{
	mutex_lock(&grtrace_lock);
	stop();
	grtrace_config = saved_config;
	WRITE_ONCE(grtrace_recorder, 0);
	mutex_unlock(&grtrace_lock);
}

void grtrace_session_exit(void)
{
	mutex_lock(&grtrace_lock);
	stop();
	grtrace_buffers_close();
	mutex_unlock(&grtrace_lock);
}

static const char *state_name(void)
{
	return READ_ONCE(grtrace_active) ? "running" : "stopped";
}

int grtrace_control_show(struct seq_file *m, void *unused)
{
	seq_printf(m, "%s\n", state_name());
	return 0;
}

int grtrace_status_show(struct seq_file *m, void *unused)
{
	mutex_lock(&grtrace_lock);
	seq_printf(m, "state=%s\n", state_name());
	seq_printf(m, "begun_by=%s\n", begun_by);
	seq_printf(m, "recorder_pid=%d\n", grtrace_recorder);
	seq_printf(m, "session_id=%#llx\n", session_id);
	seq_printf(m, "allocated_kb=%u\n", grtrace_buffers_kb());
	seq_puts(m, "adapters=");
	grtrace_probes_show(m);
	seq_putc(m, '\n');
	mutex_unlock(&grtrace_lock);
	return 0;
}
