/* SPDX-License-Identifier: MIT */
/* Tells the events that are really raised in slow passes from those that only look it. */
#ifndef ANALYSIS_EXPLAIN_CHANCE_H
#define ANALYSIS_EXPLAIN_CHANCE_H

#include "analysis/explain/incidents.h"

/* Sets .raised in every incident. @tail_share is the share of all the passes that are slow. */
int mark_raised_events(const struct baseline *baseline, double tail_share, struct tail *tail,
		       struct rawpmu_error *error);

#endif
