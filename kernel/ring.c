// SPDX-License-Identifier: GPL-2.0
/*
 * Gives each driver object that stands for a ring a small id, and announces it
 * in the stream before its first use. No kernel address leaves this table.
 *
 * Nothing tells us when a ring is freed. An address that comes back under
 * another name is a new ring, and a full table reuses a slot long unused.
 */
#include <linux/device.h>
#include <linux/hash.h>
#include <linux/jiffies.h>

#include "internal.h"

#define SLOT_BITS 12
#define SLOTS BIT(SLOT_BITS)
#define MAX_PROBES 32
#define REUSE_AFTER (10UL * HZ)

/* Lower ids are left to the emit file. */
#define FIRST_ID 256

struct slot {
	const void *object;
	unsigned long last_used;
	struct grtrace_ring_ref ref;
	bool announced;
	char name[GRTRACE_RING_NAME_LEN];
};

/* Lookups take no lock. A slot never becomes empty again, so chains hold. */
static struct slot slots[SLOTS];
static DEFINE_RAW_SPINLOCK(slots_lock);
static u32 next_id;

/* Returns @object's slot, else one that may be taken for it, else NULL. */
static struct slot *find_slot(const void *object)
{
	u32 hash = hash_ptr(object, SLOT_BITS);
	struct slot *stale = NULL;
	unsigned int i;

	for (i = 0; i < MAX_PROBES; i++) {
		struct slot *slot = &slots[(hash + i) % SLOTS];
		const void *held = READ_ONCE(slot->object);

		if (held == object || !held)
			return slot;
		if (time_after(jiffies, READ_ONCE(slot->last_used) + REUSE_AFTER))
			stale = slot;
	}
	return stale;
}

static bool has_name(const struct slot *slot, const char *name)
{
	return !strncmp(slot->name, name, sizeof(slot->name) - 1);
}

static noinline struct grtrace_ring_ref add_ring(const void *object, const char *name,
						 grtrace_describe_fn *describe)
{
	struct grtrace_rec_ring rec = { .hdr = GRTRACE_HEADER(GRTRACE_RING, rec) };
	struct grtrace_ring_ref ref = { .full = true };
	unsigned long flags;
	struct slot *slot;

	strscpy_pad(rec.name, name, sizeof(rec.name));
	describe(object, &rec);

	raw_spin_lock_irqsave(&slots_lock, flags);
	slot = find_slot(object);
	if (!slot)
		goto out;

	if (slot->object != object || !has_name(slot, name)) {
		WRITE_ONCE(slot->announced, false);
		/* A lookup that sees the new object must not see the old flag. */
		smp_wmb();
		memcpy(slot->name, rec.name, sizeof(slot->name));
		slot->ref = (struct grtrace_ring_ref){ .id = next_id++, .engine = rec.engine };
		WRITE_ONCE(slot->object, object);
	}
	WRITE_ONCE(slot->last_used, jiffies);
	ref = slot->ref;
	rec.id = ref.id;
	if (!slot->announced) {
		/* Pairs with grtrace_ring_get(). After a failure the next event retries. */
		smp_store_release(&slot->announced, grtrace_announce(&rec.hdr));
	}
out:
	raw_spin_unlock_irqrestore(&slots_lock, flags);
	return ref;
}

/**
 * grtrace_ring_get() - look a ring up, adding and announcing it if it is new
 * @object: whatever the driver has one of per ring
 * @name: the ring's name
 * @describe: called with @object for a new ring
 * @new_job: the event is a job's first. Only then can the address have changed
 *           hands, so only then is the name compared.
 */
struct grtrace_ring_ref grtrace_ring_get(const void *object, const char *name,
					 grtrace_describe_fn *describe, bool new_job)
{
	struct slot *slot = find_slot(object);

	if (!name)
		name = "";
	/* Both loads pair with add_ring(), and must be made in this order. */
	if (!slot || smp_load_acquire(&slot->object) != object ||
	    !smp_load_acquire(&slot->announced) || (new_job && !has_name(slot, name)))
		return add_ring(object, name, describe);

	if (READ_ONCE(slot->last_used) != jiffies)
		WRITE_ONCE(slot->last_used, jiffies);
	return slot->ref;
}

void grtrace_ring_describe_device(struct grtrace_rec_ring *rec, const struct device *dev)
{
	if (!dev)
		return;
	strscpy_pad(rec->driver, dev_driver_string(dev), sizeof(rec->driver));
	strscpy_pad(rec->device, dev_name(dev), sizeof(rec->device));
}

/* Call while stopped. */
void grtrace_rings_reset(void)
{
	memset(slots, 0, sizeof(slots));
	next_id = FIRST_ID;
}
