/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For GPU drivers that know more about their jobs than tracepoints tell.
 *
 * Every call is safe in any context but NMI, never sleeps or allocates, and
 * returns at once while tracing is stopped.
 */
#ifndef _GRTRACE_H
#define _GRTRACE_H

#include <linux/ktime.h>

#include "uapi/grtrace_record.h"

/**
 * struct grtrace_ring - a ring, as its driver describes it
 * @dev: the GPU
 * @name: the ring's name in reports
 * @engine: its &enum grtrace_engine
 * @kind: its &enum grtrace_ring_kind
 * @stages: GRTRACE_STAGE_BIT() of each stage that the driver reports
 * @flags: &enum grtrace_ring_flag bits
 *
 * The address identifies the ring, so keep one for as long as the ring lives.
 * It is read only during a call and needs no registration.
 */
struct grtrace_ring {
	const struct device *dev;
	const char *name;
	u16 engine;
	u16 kind;
	u16 stages;
	u16 flags;
};

/* Call in the submitting task: the job is charged to current. */
void grtrace_commit(const struct grtrace_ring *ring, u32 ctx, u32 seqno);
void grtrace_submit(const struct grtrace_ring *ring, u32 ctx, u32 seqno);

/* @at is the hardware's time on CLOCK_MONOTONIC, or 0 for now. */
void grtrace_start(const struct grtrace_ring *ring, u32 ctx, u32 seqno, ktime_t at);
void grtrace_end(const struct grtrace_ring *ring, u32 ctx, u32 seqno, ktime_t at);

void grtrace_irq(const struct grtrace_ring *ring, u32 ctx, u32 seqno);
void grtrace_complete(const struct grtrace_ring *ring, u32 ctx, u32 seqno);

void grtrace_ctx_switch(const struct grtrace_ring *ring, u32 from, u32 to, bool preempt);
void grtrace_sync_wait_enter(const struct grtrace_ring *ring, u32 ctx, u32 seqno);
void grtrace_sync_wait_exit(const struct grtrace_ring *ring, u32 ctx, u32 seqno);

/* Call before grtrace_complete(). @code is a negative errno, or 0. */
void grtrace_error(const struct grtrace_ring *ring, u32 ctx, u32 seqno,
		   enum grtrace_error_kind kind, int code);

#endif /* _GRTRACE_H */
