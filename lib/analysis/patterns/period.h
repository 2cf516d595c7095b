/* SPDX-License-Identifier: MIT */
/* Slow passes that repeat, after a fixed time or a fixed number of passes. */
#ifndef ANALYSIS_PATTERNS_PERIOD_H
#define ANALYSIS_PATTERNS_PERIOD_H

#include "analysis/patterns/search.h"

/* Finds the clearest period, and leaves .fits set. False if there is none. */
bool find_period(struct search *search, struct pattern *pattern);

#endif
