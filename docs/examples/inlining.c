// SPDX-License-Identifier: MIT
/*
 * Does the same work in two ways: by calling one function, or by inlining more copies of it than
 * the instruction cache holds. To compare them, run:
 *	rawpmu stat -e instructions,L1-icache-load-misses --compare 'inlining no' 'inlining yes'
 */
#include <stdint.h>
#include <string.h>

#define TIMES_4(step) step step step step
#define TIMES_1024(step) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(step)))))

enum { REPEATS = 200 };

static volatile uint64_t hash = 1;

static inline __attribute__((always_inline)) void mix(void)
{
	TIMES_4(hash = hash * 0x9e3779b1 + 12345;)
}

static __attribute__((noinline)) void call_mix(void)
{
	mix();
}

int main(int argc, char **argv)
{
	int inlined = argc > 1 && !strcmp(argv[1], "yes");

	for (int repeat = 0; repeat < REPEATS; repeat++) {
		if (inlined) {
			TIMES_1024(mix();)
		} else {
			for (int i = 0; i < 1024; i++)
				call_mix();
		}
	}
	return 0;
}
