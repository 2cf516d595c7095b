/* SPDX-License-Identifier: MIT */
/* Makes the caches and the branch predictor as cold as after a long wait. */
#ifndef TESTS_BENCH_WIPE_H
#define TESTS_BENCH_WIPE_H

#include "common/support/base.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE = 64, WIPED_RUNS = 201, BRANCHES = 1 << 18 };

/* Runs a megabyte of taken branches, and reads twice as much data as the last cache holds. */
static void wipe_everything(void)
{
	static const char branch[4] = "\x74\x02\x0f\x0b"; /* jz over a ud2 */
	static size_t bytes;
	static volatile char *data;
	static char *code;

	if (!code) {
		bytes = 2 * (size_t)MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), 16 << 20);
		data = malloc(bytes);
		code = mmap(NULL, sizeof(branch) * (BRANCHES + 2),
			    PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (!data || code == MAP_FAILED)
			err(3, "cannot make what wipes the caches");
		memset((char *)data, 1, bytes);
		memcpy(code, "\x31\xc0\x90\x90", sizeof(branch)); /* xor %eax, %eax */
		for (size_t i = 1; i <= BRANCHES; i++)
			memcpy(code + i * sizeof(branch), branch, sizeof(branch));
		code[sizeof(branch) * (BRANCHES + 1)] = '\xc3'; /* ret */
	}
	((void (*)(void))code)();
	for (size_t i = 0; i < bytes; i += LINE)
		(void)data[i];
}

#endif
