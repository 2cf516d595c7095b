/* SPDX-License-Identifier: MIT */
/* Lists such as "feed=2,worker=3,worker=4", which give threads their CPUs by name. */
#ifndef COMMON_CPU_PINS_H
#define COMMON_CPU_PINS_H

#include "common/support/base.h"

/* The kernel cuts a thread's name to this size, with its NUL. */
enum { THREAD_NAME_BYTES = 16, MOST_PINS = 256 };

struct pins {
	struct pin {
		char thread[THREAD_NAME_BYTES];
		int cpu;
	} list[MOST_PINS];
	size_t count;
};

int pins_parse(const char *text, struct pins *pins, struct rawpmu_error *error);

#endif
