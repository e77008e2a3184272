/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The pages of ftrace's ring buffer, as trace_pipe_raw gives them and trace.dat
 * keeps them. libtraceevent's kbuffer believes every length in a page, so it is
 * not used on them.
 */
#ifndef GRTRACE_IMPORT_PAGES_H
#define GRTRACE_IMPORT_PAGES_H

#include "util/parse.h"

/* Walks the events in one CPU's pages. */
struct page_cursor {
	u32 cpu;
	u32 page_size;
	u32 long_size; /* of the kernel that wrote them */

	const u8 *next_page;
	const u8 *pages_end;
	const u8 *page; /* the current one; NULL for none */
	u32 offset;
	u32 limit;

	/* The current event. */
	bool has_event;
	u64 raw_ts;
	u32 event_offset;
	u32 event_size;

	/* Gathered on the way to it, for the caller to act on and clear. */
	bool missed;
	bool missed_uncounted;
	u64 missed_count;
	bool damaged;
};

/* From the text of tracefs's header_page; @otherwise if that does not say. */
u32 page_long_size(struct slice header_page, u32 otherwise);

/* Moves to the next event; false if the pages at hand are used up. */
bool page_cursor_next(struct page_cursor *cursor);

static inline u64 read_le(const u8 *bytes, size_t size)
{
	u64 value = 0;

	if (likely(size == sizeof(u64)))
		memcpy(&value, bytes, sizeof(u64));
	else if (likely(size == sizeof(u32)))
		memcpy(&value, bytes, sizeof(u32));
	else
		memcpy(&value, bytes, MIN(size, sizeof(value)));
	return value;
}

#endif /* GRTRACE_IMPORT_PAGES_H */
