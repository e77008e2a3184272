// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/recording.h"
#include "format/schema.h"

/* The most that a kill or a crash takes from the end of the file. */
#define FLUSH_EVERY (500 * NSEC_PER_MSEC)

/*
 * A command's last jobs outlive it. The shorter wait lets their commits reach
 * us; the longer bounds the wait for their completions.
 */
#define LINGER_MIN (80 * NSEC_PER_MSEC)
#define LINGER_MAX (500 * NSEC_PER_MSEC)

struct progress {
	s64 began;
	s64 flushed;
	s64 command_ended; /* INT64_MAX until it has */
	bool had_command;
	u64 unfinished; /* jobs from before that */
};

static void count(struct recording *recording, struct progress *progress,
		  const struct grtrace_record *rec)
{
	const struct grtrace_rec_loss *loss = (const void *)rec;

	recording->written += rec->type >= GRTRACE_COMMIT;
	if (rec->type == GRTRACE_COMMIT) {
		recording->jobs++;
		progress->unfinished += rec->ts <= (u64)progress->command_ended;
	} else if (rec->type == GRTRACE_COMPLETE) {
		progress->unfinished -= progress->unfinished > 0;
	} else if (rec->type == GRTRACE_LOSS && record_type_of(rec)) {
		recording->lost += loss->count;
		recording->unsized_losses += !loss->count && loss->phase == GRTRACE_LOSS_WHOLE &&
					     loss->reason != GRTRACE_LOSS_SUSPEND;
	}
}

/* Returns 1 while there may be more, 0 at the end, or a negative errno. */
static int copy_batch(struct recording *recording, struct progress *progress,
		      struct grtrace_error *err)
{
	const struct grtrace_record *const *records;
	int ret = grtrace_reader_next(recording->reader, &records, err);

	if (ret <= 0)
		return ret == -EAGAIN ? 1 : ret;
	for (int i = 0; i < ret; i++)
		count(recording, progress, records[i]);
	ret = grtrace_writer_write(recording->writer, records, ret, err);
	return ret ? ret : 1;
}

static bool is_over(struct recording *recording, struct progress *progress, s64 now)
{
	struct command *command = recording->command;

	grt_command_poll(command, false);
	if (command->interrupts)
		return true;
	if (progress->had_command && !command->pid) {
		progress->command_ended = MIN(progress->command_ended, now);
		return now - progress->command_ended >=
		       (progress->unfinished ? LINGER_MAX : LINGER_MIN);
	}
	recording->timed_out = recording->duration && now - progress->began >= recording->duration;
	return recording->timed_out;
}

int grt_recording_run(struct recording *recording, struct grtrace_error *err)
{
	struct progress progress = {
		.began = grt_now(),
		.command_ended = INT64_MAX,
		.had_command = recording->command->pid,
	};
	int ret = 1;

	for (s64 now = progress.began; ret > 0 && !is_over(recording, &progress, now);
	     now = grt_now()) {
		ret = copy_batch(recording, &progress, err);
		if (ret > 0 && now - progress.flushed >= FLUSH_EVERY) {
			progress.flushed = now;
			ret = grtrace_writer_flush(recording->writer, err) ? -EIO : 1;
		}
	}
	if (ret >= 0)
		ret = grtrace_capture_stop(recording->reader, err) ? -EIO : 1;
	while (ret > 0)
		ret = copy_batch(recording, &progress, err);
	if (ret) {
		/* If it was the reader that failed, what it gave is still worth having. */
		grtrace_writer_flush(recording->writer, NULL);
		return ret;
	}
	return grtrace_writer_finish(recording->writer, err);
}
