/* SPDX-License-Identifier: MIT */
/* perf's names for cache events: a cache, and then an operation and a result in either order. */
#ifndef COMMON_EVENTS_CACHE_NAMES_H
#define COMMON_EVENTS_CACHE_NAMES_H

#include "common/support/base.h"

struct cache_name {
	char usual[32]; /* the spelling that `perf list` shows */
	uint64_t config; /* for PERF_TYPE_HW_CACHE */
};

/* Returns false if @name is no such name. */
bool cache_name_parse(const char *name, struct cache_name *cache);

#endif
