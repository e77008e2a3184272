/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A bounded map from a u64 to a small value. When full, it forgets the least used. */
#ifndef GRTRACE_UTIL_MAP_H
#define GRTRACE_UTIL_MAP_H

#include "util/hash.h"
#include "util/list.h"
#include "util/pool.h"

struct map {
	struct hash table;
	struct list by_use;
	struct pool pool;
	size_t value_size;
	size_t capacity;
};

struct map_entry {
	struct hash_node node;
	struct list link;
	u64 value[];
};

int map_init(struct map *map, size_t value_size, size_t capacity);

/* Accepts a zeroed map. */
void map_destroy(struct map *map);

/* Values stay where they are until removed or forgotten. */
void *map_find(struct map *map, u64 key);

/* The value for @key, zeroed if it is new. NULL without memory. */
void *map_get(struct map *map, u64 key);
void map_remove(struct map *map, void *value);

/* The value that has gone unused longest, or NULL. */
void *map_oldest(struct map *map);

#endif /* GRTRACE_UTIL_MAP_H */
