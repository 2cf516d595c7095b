/* SPDX-License-Identifier: MIT */
/* A packed capture of three stages and four counters, for the benchmarks of reading. */
#ifndef TESTS_SUPPORT_LONG_TAIL_H
#define TESTS_SUPPORT_LONG_TAIL_H

#include "tests/support/synthetic.h"

#include <math.h>

/* The tail is long enough that its percentiles lie in buckets of many values. It closes @fd. */
static inline void write_long_tail(int fd, long passes)
{
	struct synthetic *s = synthetic_start(fd);
	uint64_t random = 1, values[15];
	struct capture capture;

	s->packs = true;
	synthetic_stream(s, 0, 3, "@default");
	for (; passes > 0; passes--) {
		double slowness = 1 / pow(uniform(&random), 0.6);

		for (int i = 0; i < 15; i++)
			values[i] = (uint64_t)((i % 5 < 3 ? 150 : 1) * slowness) +
				    next_random(&random) % 8;
		synthetic_pass(s, values, 0);
	}
	capture = synthetic_finish(s);
	capture_close(&capture);
}

#endif
