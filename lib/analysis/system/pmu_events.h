/* SPDX-License-Identifier: MIT */
/* Encodes the events of the PMUs in sysfs: pmu/term,term=value/, or just an event's name. */
#ifndef ANALYSIS_SYSTEM_PMU_EVENTS_H
#define ANALYSIS_SYSTEM_PMU_EVENTS_H

#include "analysis/system/system.h"

/* The parsers of system events return this for text that is no event of their kind. */
enum { NOT_THIS_KIND = 1 };

/*
 * Fills in @found with a part for each PMU that counts @text, which has no modifiers. If the text
 * has the term name=, that goes into @name. The caller frees the parts even after a failure.
 */
int parse_pmu_event(struct catalog *catalog, const char *text, struct system_event *found,
		    char name[EVENT_NAME_SIZE], struct rawpmu_error *error);
/* Encodes an event of the tables for the first PMU that counts it, or says why none does. */
int encode_uncore_entry(struct catalog *catalog, const struct uncore_entry *entry,
			struct system_part *part, struct rawpmu_error *error);

#endif
