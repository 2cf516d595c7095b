/* SPDX-License-Identifier: MIT */
/* Shortens a list of events to what the counters can hold. */
#ifndef COMMON_PLACEMENT_EXCESS_H
#define COMMON_PLACEMENT_EXCESS_H

#include "common/events/event.h"
#include "common/placement/counters.h"
#include "common/support/buffer.h"

/*
 * Removes the events of presets, and the optional events, for which one round has no room. The
 * optional ones are named in @dropped, which may be NULL.
 */
void place_drop_excess(struct event_list *list, const struct counter_set *set,
		       struct buffer *dropped);

#endif
