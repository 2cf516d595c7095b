/* SPDX-License-Identifier: MIT */
/* A percentile's rank and its name. */
#ifndef ANALYSIS_STATS_PERCENTILE_H
#define ANALYSIS_STATS_PERCENTILE_H

#include "common/support/base.h"

/* A percentile in millionths, so that ranks are exact: p99.9 is 999000. */
typedef uint32_t percentile_t;
#define PERCENTILE(percent) ((percentile_t)((percent) * 10000 + 0.5))

struct percentile_name {
	char text[16];
};

/* The nearest rank, from 1: the first that has that share of @count values at or below it. */
uint64_t rank_of(percentile_t percentile, uint64_t count);
/* Reads "p99.9", "99.9", "median", "min" or "max". */
bool parse_percentile(const char *text, percentile_t *percentile);
struct percentile_name percentile_name(percentile_t percentile);

#endif
