/* SPDX-License-Identifier: MIT */
/* Slow passes that gather at the start of a run, or towards one end of it. */
#ifndef ANALYSIS_PATTERNS_COURSE_H
#define ANALYSIS_PATTERNS_COURSE_H

#include "analysis/patterns/search.h"

/* Covers the passes that it finds. */
void find_warm_up(struct search *search);
/* Covers nothing: where every pass is slower, something else still picks the slowest. */
bool find_drift(struct search *search);

#endif
