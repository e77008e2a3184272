/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _GRTRACE_INTERNAL_H
#define _GRTRACE_INTERNAL_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/relay.h>

#include "grtrace.h"

/* clang-format off */
#define GRTRACE_HEADER(rec_type, rec) { .type = (rec_type), .size = sizeof(rec) }
/* clang-format on */

/* buffer.c: per-CPU relay buffers and the files that read them */

#define GRTRACE_BUFFER_MIN_KB 32
#define GRTRACE_BUFFER_DEFAULT_KB 4096
#define GRTRACE_BUFFERS_MAX_KB (256 * 1024)

int grtrace_buffers_open(struct dentry *dir, unsigned int kb);
void grtrace_buffers_close(void);
unsigned int grtrace_buffers_kb(void);
bool grtrace_buffer_fits(unsigned int cpu, size_t len);
bool grtrace_buffer_drained(unsigned int cpu);
void grtrace_buffer_append(unsigned int cpu, const void *data, size_t len);

/* write.c: the one path from an event to a buffer */

struct grtrace_stats {
	u64 offered;
	u64 written;
	u64 reserve_fail;
	u64 table_full;
	u64 disabled;
	u64 writes_ok;
	u64 bytes_written;
	u64 bytes_dropped;
	u64 unpaired;
};

extern bool grtrace_active;

void grtrace_stream_begin(u64 session_id);
void grtrace_stream_end(void);
void grtrace_offer(struct grtrace_record *rec);
void grtrace_offer_untracked(void);
void grtrace_count_unpaired(void);
bool grtrace_announce(struct grtrace_record *rec);
void grtrace_buffer_was_read(unsigned int cpu);
void grtrace_stats_sum(struct grtrace_stats *sum);
void grtrace_stats_reset(void);

/* ring.c: from a driver's object to a ring id */

/* Fills in everything but the header, the id and the name. */
typedef void grtrace_describe_fn(const void *object, struct grtrace_rec_ring *rec);

struct grtrace_ring_ref {
	u32 id;
	u16 engine;
	bool full; /* the table had no room, so there is no id */
};

struct grtrace_ring_ref grtrace_ring_get(const void *object, const char *name,
					 grtrace_describe_fn *describe, bool new_job);
void grtrace_ring_describe_device(struct grtrace_rec_ring *rec, const struct device *dev);
void grtrace_rings_reset(void);

/* event.c: builds job records for the adapters, the API and emit */

struct grtrace_job_id {
	struct grtrace_ring_ref ring;
	u32 ctx;
	u32 seqno;
};

extern pid_t grtrace_recorder;

void grtrace_event_job(struct grtrace_job_id job, u16 type, u64 at);
void grtrace_event_commit(struct grtrace_job_id job);
void grtrace_event_dependency(struct grtrace_job_id job, u32 on_ctx, u32 on_seqno);
void grtrace_event_error(struct grtrace_job_id job, u32 kind, int code);
void grtrace_event_vm_fault(struct grtrace_job_id job, u64 address);
void grtrace_event_ctx_switch(struct grtrace_ring_ref ring, u32 from, u32 to, bool preempt);

/* probe.c: attaches the adapters to other modules' tracepoints */

/**
 * struct grtrace_probe - a function to attach to a tracepoint, if it exists
 * @name: the tracepoint
 * @func: the probe; nothing checks its prototype
 * @choose: returns the probe instead, where the prototype varies
 * @tp: owned by probe.c
 * @attached: likewise
 */
struct grtrace_probe {
	const char *name;
	void *func;
	void *(*choose)(void);
	struct tracepoint *tp;
	bool attached;
};

/**
 * struct grtrace_adapter - turns one driver's tracepoints into events
 * @name: shown in the status file
 * @probes: a job's last stage first; ends with an empty entry
 * @reset: optional; forgets all state before the first probe is attached
 */
struct grtrace_adapter {
	const char *name;
	struct grtrace_probe *probes;
	void (*reset)(void);
};

extern const struct grtrace_adapter grtrace_sched_adapter;
extern const struct grtrace_adapter grtrace_virtio_adapter;

int grtrace_probes_attach(void);
void grtrace_probes_detach(void);
void grtrace_probes_show(struct seq_file *m);

/* config.c */

struct grtrace_config {
	unsigned int buffer_kb;
};

extern struct grtrace_config grtrace_config;

int grtrace_config_apply(char *text);
int grtrace_config_show(struct seq_file *m, void *unused);

/* emit.c */

int grtrace_emit(char *text);

/* session.c */

/* Serialises start, stop and configuration. Never taken on the write path. */
extern struct mutex grtrace_lock;

int grtrace_control(char *text);
int grtrace_control_show(struct seq_file *m, void *unused);
int grtrace_status_show(struct seq_file *m, void *unused);
int grtrace_session_claim(void);
int grtrace_session_control(char *text);
void grtrace_session_release(void);
void grtrace_session_exit(void);

/* main.c */

extern struct dentry *grtrace_dir;

char *grtrace_next_word(char **text);

#endif /* _GRTRACE_INTERNAL_H */
