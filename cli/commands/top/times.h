/* SPDX-License-Identifier: MIT */
/* Percentiles of any number of times, each of which is seen only once, in bounded memory. */
#ifndef CLI_COMMANDS_TOP_TIMES_H
#define CLI_COMMANDS_TOP_TIMES_H

#include "analysis/stats/percentile.h"

/* All zeros is none. The first times are kept as they are, and then all go into a histogram. */
struct times {
	uint64_t count;
	int64_t max;
	int64_t *kept;
	uint64_t **octaves; /* The histogram, in parts that are allocated when first used. */
};

struct bounded_time {
	int64_t ns; /* RAWPMU_NO_COUNT if there is no time. */
	int64_t error; /* The true value is no further than this from .ns. */
};

void times_add(struct times *times, int64_t ns);
/* It is exact with up to 8,192 times, or under 4,096 ns. Otherwise it is within 1 part in 4,096. */
struct bounded_time times_percentile(struct times *times, percentile_t percentile);
void times_free(struct times *times);

#endif
