/* SPDX-License-Identifier: MIT */
/* Draws where a flow's typical and slowest messages spent their time. */
#ifndef CLI_VIEW_HTML_WATERFALL_H
#define CLI_VIEW_HTML_WATERFALL_H

#include "analysis/stats/summary.h"
#include "analysis/stats/worst.h"

#include <stdio.h>

/* The summary's first percentile is the median. @worst is sorted. */
void draw_waterfalls(FILE *out, const struct summary *summary, const struct worst *worst);

#endif
