/* SPDX-License-Identifier: MIT */
/* Tags that are slow in more than one run. */
#ifndef ANALYSIS_PATTERNS_SAME_TAG_H
#define ANALYSIS_PATTERNS_SAME_TAG_H

#include "analysis/patterns/search.h"

/* Sets .slow_in_other_run. If tags do recur, marks their later runs as echoes. */
void mark_same_tags(struct search *search);
/* Covers the passes that it finds. */
void find_same_tags(struct search *search);

#endif
