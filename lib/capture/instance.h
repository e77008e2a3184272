/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A private ftrace instance with the drivers' events enabled. Nothing else in tracefs is touched. */
#ifndef GRTRACE_CAPTURE_INSTANCE_H
#define GRTRACE_CAPTURE_INSTANCE_H

#include "import/binary.h"

struct instance {
	struct tracefs_instance *tracefs;
	int free_buffer; /* closing it stops the instance, even when we are killed */
};

/* Fails if tracefs cannot be used, or if no GPU driver has events in it. */
int instance_check(struct grtrace_error *err);

/* Creates it switched off, and gives @binary its formats. Removes leftovers first. */
int instance_create(struct instance *instance, unsigned int buffer_kb, struct binary *binary,
		    struct grtrace_error *err);

/* Close every file of it first. Accepts a zeroed or half-built instance. */
void instance_destroy(struct instance *instance);

int instance_switch(struct instance *instance, bool on, struct grtrace_error *err);
int instance_open_cpu(struct instance *instance, unsigned int cpu);

/* The kernel's, which need not be ours. */
u32 instance_long_size(struct instance *instance);

/* How many events a CPU has lost so far. */
u64 instance_overrun(struct instance *instance, unsigned int cpu);

#endif /* GRTRACE_CAPTURE_INSTANCE_H */
