// SPDX-License-Identifier: GPL-2.0
/*
 * The one path from an event to a buffer, and its accounts.
 *
 * A CPU touches only its own state, with interrupts off, so the path takes no
 * lock. That also makes it an RCU read-side section, which stopping waits for.
 */
#include <linux/cpu.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>
#include <linux/utsname.h>

#include "internal.h"

/* Kept free in every buffer, so that a loss and the end can always be told. */
#define RESERVE (2 * sizeof(struct grtrace_rec_loss) + sizeof(struct grtrace_rec_stream_end))

/**
 * struct writer - one CPU's end of the stream
 * @stats: what the stats file adds up; the user may reset these
 * @offered: events of this stream, for STREAM_END
 * @lost: those of them that were not written
 * @cseq: the last number used up
 * @loss_since: when the open loss began, or 0 if there is none
 * @loss_count: the events in the open loss
 */
struct writer {
	struct grtrace_stats stats;
	u64 offered;
	u64 lost;
	u32 cseq;
	u64 loss_since;
	u64 loss_count;
};

static DEFINE_PER_CPU(struct writer, writers);
static atomic64_t gseq;

bool grtrace_active __read_mostly;

static void put(unsigned int cpu, struct grtrace_record *rec)
{
	struct writer *w = per_cpu_ptr(&writers, cpu);

	rec->cpu = cpu;
	rec->ts = ktime_get_ns();
	rec->gseq = atomic64_inc_return(&gseq);
	rec->cseq = ++w->cseq;
	grtrace_buffer_append(cpu, rec, rec->size);
	w->stats.writes_ok++;
	w->stats.bytes_written += rec->size;
}

static void open_loss(unsigned int cpu)
{
	struct grtrace_rec_loss rec = {
		.hdr = GRTRACE_HEADER(GRTRACE_LOSS, rec),
		.reason = GRTRACE_LOSS_BUFFER,
		.phase = GRTRACE_LOSS_OPENS,
	};

	put(cpu, &rec.hdr);
	WRITE_ONCE(per_cpu(writers.loss_since, cpu), rec.hdr.ts);
}

static void close_loss(unsigned int cpu)
{
	struct writer *w = per_cpu_ptr(&writers, cpu);
	struct grtrace_rec_loss rec = {
		.hdr = GRTRACE_HEADER(GRTRACE_LOSS, rec),
		.reason = GRTRACE_LOSS_BUFFER,
		.phase = GRTRACE_LOSS_CLOSES,
		.count = w->loss_count,
		.since = w->loss_since,
	};

	put(cpu, &rec.hdr);
	w->loss_count = 0;
	WRITE_ONCE(w->loss_since, 0);
}

/* A loss lasts until a whole sub-buffer is free, or it would flicker. */
static bool try_put(unsigned int cpu, struct grtrace_record *rec)
{
	if (unlikely(per_cpu(writers.loss_since, cpu))) {
		if (!grtrace_buffer_drained(cpu))
			return false;
		close_loss(cpu);
	}
	if (unlikely(!grtrace_buffer_fits(cpu, rec->size + RESERVE))) {
		open_loss(cpu);
		return false;
	}
	put(cpu, rec);
	return true;
}

/* Accounts for an event that has reached the write path; false if stopped. */
static bool admit(struct writer *w)
{
	w->stats.offered++;
	/* Pairs with grtrace_stream_begin(). */
	if (unlikely(!smp_load_acquire(&grtrace_active))) {
		w->stats.disabled++;
		return false;
	}
	w->offered++;
	return true;
}

/**
 * grtrace_offer() - write an event, or count why not
 * @rec: with its type and size set; the rest of the header is filled in here
 */
void grtrace_offer(struct grtrace_record *rec)
{
	unsigned long flags;
	struct writer *w;

	local_irq_save(flags);
	w = this_cpu_ptr(&writers);
	if (!admit(w))
		goto out;

	if (try_put(smp_processor_id(), rec)) {
		w->stats.written++;
	} else {
		w->stats.reserve_fail++;
		w->stats.bytes_dropped += rec->size;
		w->cseq++;
		w->lost++;
		w->loss_count++;
	}
out:
	local_irq_restore(flags);
}

/* Stands for an event that could not be built because a table was full. */
void grtrace_offer_untracked(void)
{
	struct grtrace_rec_loss rec = {
		.hdr = GRTRACE_HEADER(GRTRACE_LOSS, rec),
		.reason = GRTRACE_LOSS_TABLE,
		.count = 1,
	};
	unsigned long flags;
	struct writer *w;

	local_irq_save(flags);
	w = this_cpu_ptr(&writers);
	if (admit(w)) {
		w->stats.table_full++;
		w->lost++;
		if (!try_put(smp_processor_id(), &rec.hdr)) {
			w->cseq++;
			w->loss_count++;
		}
	}
	local_irq_restore(flags);
}

/* An answer to a command from before the start; it is no event. */
void grtrace_count_unpaired(void)
{
	this_cpu_inc(writers.stats.unpaired);
}

/* Writes a record about the stream. If that fails, the caller may try again. */
bool grtrace_announce(struct grtrace_record *rec)
{
	unsigned long flags;
	bool done;

	local_irq_save(flags);
	/* Pairs with grtrace_stream_begin(). */
	done = smp_load_acquire(&grtrace_active) && try_put(smp_processor_id(), rec);
	local_irq_restore(flags);
	return done;
}

static void close_drained_loss(void *unused)
{
	unsigned int cpu = smp_processor_id();

	/* Pairs with grtrace_stream_begin(). */
	if (smp_load_acquire(&grtrace_active) && per_cpu(writers.loss_since, cpu) &&
	    grtrace_buffer_drained(cpu))
		close_loss(cpu);
}

/* Otherwise a CPU that fell silent would keep its loss open until the end. */
void grtrace_buffer_was_read(unsigned int cpu)
{
	if (READ_ONCE(per_cpu(writers.loss_since, cpu)))
		smp_call_function_single((int)cpu, close_drained_loss, NULL, 1);
}

/* Call with fresh buffers. */
void grtrace_stream_begin(u64 session_id)
{
	struct grtrace_rec_stream_info info = {
		.hdr = GRTRACE_HEADER(GRTRACE_STREAM_INFO, info),
		.magic = GRTRACE_STREAM_MAGIC,
		.version = GRTRACE_STREAM_VERSION,
		.session_id = session_id,
		.features = GRTRACE_FEATURE_SIZE_SKIP,
		.clock = GRTRACE_CLOCK_MONOTONIC,
	};
	struct grtrace_rec_metadata metadata = {
		.hdr = GRTRACE_HEADER(GRTRACE_METADATA, metadata),
		.cpus = num_online_cpus(),
		.ctx_bits = 32,
		.ring_bits = 32,
		.seqno_bits = 32,
		.rules_version = GRTRACE_RULES_VERSION,
		.source = "module",
	};
	unsigned int cpu;

	strscpy_pad(metadata.kernel, init_utsname()->release, sizeof(metadata.kernel));
	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&writers, cpu), 0, sizeof(struct writer));
	atomic64_set(&gseq, 0);

	cpu = get_cpu();
	info.start_time = ktime_get_real_ns();
	put(cpu, &info.hdr);
	put(cpu, &metadata.hdr);
	put_cpu();
	/* A writer that sees this also sees the buffers and the records above. */
	smp_store_release(&grtrace_active, true);
}

void grtrace_stream_end(void)
{
	struct grtrace_rec_stream_end end = { .hdr = GRTRACE_HEADER(GRTRACE_STREAM_END, end) };
	unsigned int cpu;

	WRITE_ONCE(grtrace_active, false);
	synchronize_rcu();

	/* With no writer left, any CPU's buffer may be written from here. */
	for_each_possible_cpu(cpu) {
		const struct writer *w = per_cpu_ptr(&writers, cpu);

		if (w->loss_since)
			close_loss(cpu);
		end.offered += w->offered;
		end.lost += w->lost;
	}
	end.written = end.offered - end.lost;
	put(get_cpu(), &end.hdr);
	put_cpu();
}

/* Exact while stopped; while running, CPUs are read at different moments. */
void grtrace_stats_sum(struct grtrace_stats *sum)
{
	unsigned int cpu;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(cpu) {
		const struct grtrace_stats *stats = per_cpu_ptr(&writers.stats, cpu);

		sum->offered += READ_ONCE(stats->offered);
		sum->written += READ_ONCE(stats->written);
		sum->reserve_fail += READ_ONCE(stats->reserve_fail);
		sum->table_full += READ_ONCE(stats->table_full);
		sum->disabled += READ_ONCE(stats->disabled);
		sum->writes_ok += READ_ONCE(stats->writes_ok);
		sum->bytes_written += READ_ONCE(stats->bytes_written);
		sum->bytes_dropped += READ_ONCE(stats->bytes_dropped);
		sum->unpaired += READ_ONCE(stats->unpaired);
	}
}

static void reset_stats_of(void *stats)
{
	memset(stats, 0, sizeof(struct grtrace_stats));
}

/* Each CPU clears its own counters, between two events, so they still add up. */
void grtrace_stats_reset(void)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		struct grtrace_stats *stats = per_cpu_ptr(&writers.stats, cpu);

		if (smp_call_function_single((int)cpu, reset_stats_of, stats, 1))
			reset_stats_of(stats);
	}
	cpus_read_unlock();
}
