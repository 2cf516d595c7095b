/* SPDX-License-Identifier: MIT */
/* Parses a list of events, @presets and {groups}, divided by commas or white space. */
#ifndef COMMON_EVENTS_LIST_H
#define COMMON_EVENTS_LIST_H

#include "common/events/catalog.h"

enum { EVENT_LIST_MAX_BYTES = 32 << 10 };

/* Adds the events in @text to @list, which the caller frees even after a failure. */
int event_list_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		     struct event_list *list, struct rawpmu_error *error);
/* The end of the item at @at. Between slashes or quotes, commas and spaces are part of it. */
const char *event_list_item_end(const char *at);

#endif
