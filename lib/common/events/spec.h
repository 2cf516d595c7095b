/* SPDX-License-Identifier: MIT */
/*
 * Parses one event, as perf, Intel's tables or libpfm spell it:
 *
 *	name[:umask...][:modifier...]	rHEX[:modifier...]	pmu/term,term=value/[modes]
 */
#ifndef COMMON_EVENTS_SPEC_H
#define COMMON_EVENTS_SPEC_H

#include "common/events/catalog.h"

/* The event counts in @default_modes, unless @text gives modes of its own. */
int event_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		struct event *event, struct rawpmu_error *error);
/* The same, without the catalog's extension. */
int core_event_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		     struct event *event, struct rawpmu_error *error);

#endif
