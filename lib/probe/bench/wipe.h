/* SPDX-License-Identifier: MIT */
/* Makes the caches and the branch predictor as cold as after a long wait, by displacement. */
#ifndef PROBE_BENCH_WIPE_H
#define PROBE_BENCH_WIPE_H

#include "common/support/base.h"

/* All zeros is a closed one. */
struct wiper {
	char *code, *data;
	size_t data_bytes; /* twice the last cache of the CPU on which it was opened */
	uint32_t seed;
};

/* Call wiper_close() even if it fails. */
int wiper_open(struct wiper *wiper, struct rawpmu_error *error);
/* Runs a megabyte of random branches, and reads the data. It makes no system call. */
void wiper_run(struct wiper *wiper);
void wiper_close(struct wiper *wiper);

#endif
