/* SPDX-License-Identifier: MIT */
/* With counters_per_pass, which of the session's counters the next pass reads. */
#ifndef PROBE_RECORDER_CHOICE_H
#define PROBE_RECORDER_CHOICE_H

#include "probe/recorder/region.h"

/* Points the probes at the events in @mask, which must have as many bits as a pass has counters. */
void region_choose(struct region *region, uint32_t mask);
/* Chooses the first event, and others at random. Every set of those is equally likely. */
void region_choose_at_random(struct region *region);

#endif
