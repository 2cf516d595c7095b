/* SPDX-License-Identifier: MIT */
/* perf's generic event names, with the encodings that Linux gives them. They need no table. */
#ifndef COMMON_EVENTS_GENERIC_H
#define COMMON_EVENTS_GENERIC_H

#include "common/events/event.h"

/* Returns the generic name at @index, or NULL past the last. @description may be NULL. */
const char *generic_name(size_t index, const char **description);
/* Returns the generic name that @name spells or is an alias of, or NULL if there is none. */
const char *generic_canonical(const char *name);
/* Fills in a generic event's encoding. Fails with EOPNOTSUPP if @cpu has no such event. */
int generic_find(const struct cpu *cpu, const char *name, struct event *event,
		 struct rawpmu_error *error);

#endif
