// SPDX-License-Identifier: MIT
/*
 * The same work as calls to one function, or as more copies than the instruction cache holds:
 *	rawpmu stat -e instructions,L1-icache-load-misses --compare 'inlining no' 'inlining yes'
 */
#include <stdint.h>
#include <string.h>

#define TIMES_4(step) step step step step
#define TIMES_1024(step) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(step)))))

enum { ROUNDS = 200 };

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

	for (int round = 0; round < ROUNDS; round++) {
		if (inlined) {
			TIMES_1024(mix();)
		} else {
			for (int i = 0; i < 1024; i++)
				call_mix();
		}
	}
	return 0;
}
