/* SPDX-License-Identifier: MIT */
/* The library's wiper of caches and the branch predictor, opened at its first use. */
#ifndef TESTS_BENCH_WIPE_H
#define TESTS_BENCH_WIPE_H

#include "probe/bench/wipe.h"

#include <err.h>

enum { LINE = 64, WIPED_RUNS = 201 };

static void wipe_everything(void)
{
	static struct wiper wiper;
	struct rawpmu_error error;

	if (!wiper.code && wiper_open(&wiper, &error))
		errx(3, "%s", error.text);
	wiper_run(&wiper);
}

#endif
