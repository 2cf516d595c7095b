// SPDX-License-Identifier: MIT
/*
 * Walks a matrix by rows or by columns. The instructions are the same, but the cache misses are
 * not. To compare them, run:
 *	rawpmu stat --compare 'traverse rows' 'traverse columns'
 */
#include <string.h>

enum { SIDE = 1024, WALKS = 4 };

/* The cells are volatile, so that the compiler neither reorders nor vectorises the loops. */
static volatile int cells[SIDE * SIDE];

int main(int argc, char **argv)
{
	size_t inner = argc > 1 && !strcmp(argv[1], "columns") ? SIDE : 1, outer = SIDE / inner;

	for (int walk = 0; walk < WALKS; walk++)
		for (size_t i = 0; i < SIDE; i++)
			for (size_t j = 0; j < SIDE; j++)
				cells[i * outer + j * inner]++;
	return 0;
}
