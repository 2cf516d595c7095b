/* SPDX-License-Identifier: MIT */
/* Slow passes that follow a long gap. */
#ifndef ANALYSIS_PATTERNS_IDLE_H
#define ANALYSIS_PATTERNS_IDLE_H

#include "analysis/patterns/search.h"

/* Covers the passes that it finds. With @only_if_clear, it passes over a mild preference. */
void find_after_idle(struct search *search, bool only_if_clear);

#endif
