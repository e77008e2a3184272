/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies a live reader to a writer for as long as a recording lasts. */
#ifndef GRTRACE_CAPTURE_RECORDING_H
#define GRTRACE_CAPTURE_RECORDING_H

#include "capture/command.h"

struct recording {
	struct grtrace_reader *reader; /* started */
	struct grtrace_writer *writer;
	struct command *command;
	s64 duration; /* 0 for no limit */

	bool timed_out;
	u64 jobs;
	u64 written; /* events, not counting records about the stream */
	u64 lost;
	u64 unsized_losses;
};

/*
 * Records until the command ends, the duration is over or a signal says so, and
 * then stops the reader and finishes the file.
 */
int grt_recording_run(struct recording *recording, struct grtrace_error *err);

#endif /* GRTRACE_CAPTURE_RECORDING_H */
