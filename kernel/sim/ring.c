// SPDX-License-Identifier: GPL-2.0
/*
 * A ring of the virtual GPU: a DRM scheduler whose hardware is a timer.
 *
 * The scheduler's timeout is off. A hang ends as it does under firmware that
 * resets its own engine: the hardware fence signals with an error.
 */
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "compat.h"
#include "sim.h"

/* Jobs in the hardware at once, as on amdgpu. */
#define DEPTH 2

/* The last put of @fence frees the whole structure, so it comes first. */
struct hw_job {
	struct dma_fence fence;
	struct list_head link;
	u64 length_ns;
	int error;
};

struct sim_job {
	struct drm_sched_job base;
	struct sim_ring *ring;
	struct hw_job *hw;
	bool ran;
};

static const char *driver_name(struct dma_fence *fence)
{
	return "grtrace_sim";
}

static const char *timeline_name(struct dma_fence *fence)
{
	return "hardware";
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = driver_name,
	.get_timeline_name = timeline_name,
};

static void begin_first_job(struct sim_ring *ring, ktime_t now)
{
	const struct hw_job *hw = list_first_entry(&ring->queue, struct hw_job, link);

	hrtimer_start(&ring->timer, ktime_add_ns(now, ring->halted ? 0 : hw->length_ns),
		      HRTIMER_MODE_ABS);
}

static enum hrtimer_restart job_finished(struct hrtimer *timer)
{
	struct sim_ring *ring = container_of(timer, struct sim_ring, timer);
	unsigned long flags;
	struct hw_job *hw;

	/* Signalling under the lock keeps completions in order across CPUs. */
	spin_lock_irqsave(&ring->lock, flags);
	hw = list_first_entry_or_null(&ring->queue, struct hw_job, link);
	if (hw) {
		list_del(&hw->link);
		/* Hardware goes on to the next job however late the interrupt is. */
		if (!list_empty(&ring->queue))
			begin_first_job(ring, hrtimer_get_expires(timer));
		if (hw->error)
			dma_fence_set_error(&hw->fence, hw->error);
		dma_fence_signal(&hw->fence);
		dma_fence_put(&hw->fence);
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return HRTIMER_NORESTART;
}

static struct dma_fence *run_job(struct drm_sched_job *base)
{
	struct sim_job *job = container_of(base, struct sim_job, base);
	struct sim_ring *ring = job->ring;
	struct hw_job *hw = job->hw;
	ktime_t now = ktime_get();
	unsigned long flags;

	spin_lock_irqsave(&ring->lock, flags);
	/* One reference each for the job, the queue and the scheduler. */
	dma_fence_init(&hw->fence, &fence_ops, &ring->fence_lock, ring->fence_context,
		       ++ring->last_seqno);
	dma_fence_get(&hw->fence);
	dma_fence_get(&hw->fence);
	job->ran = true;
	list_add_tail(&hw->link, &ring->queue);
	if (list_is_singular(&ring->queue))
		begin_first_job(ring, now);
	spin_unlock_irqrestore(&ring->lock, flags);
	return &hw->fence;
}

static void free_job(struct drm_sched_job *base)
{
	struct sim_job *job = container_of(base, struct sim_job, base);
	struct sim_ring *ring = job->ring;

	drm_sched_job_cleanup(base);
	if (job->ran)
		dma_fence_put(&job->hw->fence);
	else
		kfree(job->hw);
	kfree(job);
	if (atomic_dec_and_test(&ring->jobs))
		wake_up_var(&ring->jobs);
}

static const struct drm_sched_backend_ops sched_ops = {
	.run_job = run_job,
	.free_job = free_job,
};

static struct sim_job *alloc_job(struct sim_ring *ring, const struct grtrace_sim_job *args)
{
	static const int errors[] = {
		[GRTRACE_SIM_OK] = 0,
		[GRTRACE_SIM_HANG] = -ETIMEDOUT,
		[GRTRACE_SIM_FAULT] = -EFAULT,
	};
	struct sim_job *job = kzalloc(sizeof(*job), GFP_KERNEL_ACCOUNT);
	struct hw_job *hw = kzalloc(sizeof(*hw), GFP_KERNEL_ACCOUNT);

	if (!job || !hw) {
		kfree(job);
		kfree(hw);
		return NULL;
	}
	hw->length_ns = args->length_ns;
	hw->error = errors[args->outcome];
	job->hw = hw;
	job->ring = ring;
	return job;
}

/* Returns a reference to the job's finished fence. @after may be NULL. */
struct dma_fence *sim_ring_push(struct sim_ring *ring, struct drm_sched_entity *entity,
				const struct grtrace_sim_job *args, struct dma_fence *after)
{
	struct sim_job *job = alloc_job(ring, args);
	struct dma_fence *finished;
	int err;

	if (!job)
		return ERR_PTR(-ENOMEM);

	err = sim_sched_job_init(&job->base, entity);
	if (err)
		goto free;
	/* This consumes the reference even when it fails. */
	err = drm_sched_job_add_dependency(&job->base, dma_fence_get(after));
	if (err)
		goto cleanup;

	atomic_inc(&ring->jobs);
	drm_sched_job_arm(&job->base);
	finished = dma_fence_get(&job->base.s_fence->finished);
	drm_sched_entity_push_job(&job->base);
	return finished;

cleanup:
	drm_sched_job_cleanup(&job->base);
free:
	kfree(job->hw);
	kfree(job);
	return ERR_PTR(err);
}

int sim_ring_init(struct sim_ring *ring, const char *name, struct device *dev)
{
	spin_lock_init(&ring->lock);
	spin_lock_init(&ring->fence_lock);
	INIT_LIST_HEAD(&ring->queue);
	ring->fence_context = dma_fence_context_alloc(1);
	hrtimer_setup(&ring->timer, job_finished, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	return sim_sched_init(&ring->sched, &sched_ops, DEPTH, name, dev);
}

/* Lets the jobs that outlived their files finish at once. */
void sim_ring_halt(struct sim_ring *ring)
{
	spin_lock_irq(&ring->lock);
	ring->halted = true;
	if (!list_empty(&ring->queue))
		begin_first_job(ring, ktime_get());
	spin_unlock_irq(&ring->lock);
}

/* Halt every ring first: a job here may depend on one elsewhere. */
void sim_ring_fini(struct sim_ring *ring)
{
	wait_var_event(&ring->jobs, !atomic_read(&ring->jobs));
	hrtimer_cancel(&ring->timer);
	drm_sched_fini(&ring->sched);
}
