/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _GRTRACE_SIM_H
#define _GRTRACE_SIM_H

#include <drm/gpu_scheduler.h>
#include <linux/hrtimer.h>

#include "../uapi/grtrace_sim.h"

/**
 * struct sim_ring - a scheduler and the in-order engine behind it
 * @sched: the real DRM scheduler
 * @timer: the hardware; it fires when the first of @queue is done
 * @lock: protects @queue, @last_seqno and @halted
 * @fence_lock: the lock of this ring's hardware fences; taken after @lock
 * @queue: jobs handed to the hardware, the running one first
 * @fence_context: of the hardware fences
 * @last_seqno: likewise
 * @halted: the module is going, so jobs take no time
 * @jobs: pushed and not yet freed
 */
struct sim_ring {
	struct drm_gpu_scheduler sched;
	struct hrtimer timer;
	spinlock_t lock;
	spinlock_t fence_lock;
	struct list_head queue;
	u64 fence_context;
	u64 last_seqno;
	bool halted;
	atomic_t jobs;
};

int sim_ring_init(struct sim_ring *ring, const char *name, struct device *dev);
void sim_ring_halt(struct sim_ring *ring);
void sim_ring_fini(struct sim_ring *ring);
struct dma_fence *sim_ring_push(struct sim_ring *ring, struct drm_sched_entity *entity,
				const struct grtrace_sim_job *args, struct dma_fence *after);

#endif /* _GRTRACE_SIM_H */
