/* SPDX-License-Identifier: MIT */
/* Looks for every kind of pattern in a sample's tail. */
#ifndef ANALYSIS_PATTERNS_FIND_H
#define ANALYSIS_PATTERNS_FIND_H

#include "analysis/patterns/pattern.h"
#include "analysis/stats/sample.h"

int find_patterns(const struct pass_sample *sample, struct patterns *patterns,
		  struct rawpmu_error *error);

#endif
