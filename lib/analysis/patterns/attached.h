/* SPDX-License-Identifier: MIT */
/* Slow passes that have one value, or a high or a low one, under some name. */
#ifndef ANALYSIS_PATTERNS_ATTACHED_H
#define ANALYSIS_PATTERNS_ATTACHED_H

#include "analysis/patterns/search.h"

/* Finds the range of one value that best marks the slow passes, and sets .fits. */
bool find_attached_value(struct search *search, struct pattern *pattern);

#endif
