/* SPDX-License-Identifier: MIT */
/* Times several pieces of code in batches that take turns, so that all meet the same conditions. */
#ifndef TESTS_BENCH_BATCHES_H
#define TESTS_BENCH_BATCHES_H

#include "tests/bench/timing.h"

#include <stdio.h>
#include <string.h>

enum { BATCH = 1000, BATCHES = 5000, TIMES = 1 << 19 };

static volatile uint64_t ticks[TIMES][2];
static size_t next;

/* Defines a function that runs a batch. The code may use `at`, which goes round TIMES places. */
#define BATCH_OF(name, ...)                                              \
	static __attribute__((noinline, aligned(64))) void name(void)    \
	{                                                                \
		size_t at = next;                                        \
		for (int i = 0; i < BATCH; i++, at = (at + 1) % TIMES) { \
			__VA_ARGS__;                                     \
		}                                                        \
		next = at;                                               \
	}

BATCH_OF(fenced_by_hand, LFENCE(); ticks[at][0] = read_tsc(); LFENCE(); LFENCE();
	 ticks[at][1] = read_tsc())

/* Its ratio is to the last one before it whose name is not indented. */
struct timed {
	const char *name;
	void (*batch)(void);
	double ns[BATCHES];
};

/* Starts a batch of each in every millisecond, or as soon after as it can. */
static void time_in_turns(struct timed *first, size_t count)
{
	double start, base = 0;

	memset((void *)ticks, 1, sizeof(ticks));
	start = now_ns();
	for (size_t batch = 0; batch < BATCHES; batch++) {
		while (now_ns() < start + (double)batch * 1e6)
			;
		for (struct timed *timed = first; timed < first + count; timed++) {
			double before = now_ns();

			timed->batch();
			timed->ns[batch] = (now_ns() - before) / BATCH;
		}
	}
	printf("On this host, each %.2f million times a second, medians of %d batches:\n",
	       BATCH * BATCHES * 1e3 / (now_ns() - start), BATCHES);
	for (struct timed *timed = first; timed < first + count; timed++) {
		double ns = quantile(timed->ns, BATCHES, 0.5);

		base = *timed->name == ' ' ? base : ns;
		printf("  %-40s %5.1f ns  %.2f\n", timed->name, ns, ns / base);
	}
}

#endif
