/* SPDX-License-Identifier: MIT */
/* System events and perf's modifiers, as perf_event_open() wants them. */
#ifndef ANALYSIS_SYSTEM_DESCRIBE_H
#define ANALYSIS_SYSTEM_DESCRIBE_H

#include "analysis/system/system.h"

#include <linux/perf_event.h>

/* Fills in @attr to count one part of a system event, with the event's modes and modifiers. */
void describe_system_part(const struct event *event, const struct system_part *part,
			  struct perf_event_attr *attr);
/* Adds the modifiers of any event. Some of them belong only to the leader of a group. */
void describe_modifiers(const struct event *event, bool leads, struct perf_event_attr *attr);

#endif
