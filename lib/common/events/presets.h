/* SPDX-License-Identifier: MIT */
/* Presets: named lists of events, such as @cache, that adapt to the CPU. */
#ifndef COMMON_EVENTS_PRESETS_H
#define COMMON_EVENTS_PRESETS_H

#include "common/events/catalog.h"

struct preset {
	const char *name, *description;
	const char *events; /* the most important first; A|B means the first that the CPU has */
	const char *essential; /* a generic event whose absence is worth a note, or NULL */
};

/* Returns the preset at @index, or NULL past the last. */
const struct preset *preset_at(size_t index);
/*
 * Adds to @list those of a preset's events that the CPU has and the list lacks. They may be more
 * than the counters can hold; place_drop_excess() removes the rest.
 */
int preset_expand(struct catalog *catalog, const char *name, unsigned int modes,
		  struct event_list *list, struct rawpmu_error *error);

#endif
