// SPDX-License-Identifier: MIT
/* Prints the min, median and spread of one multiply, after a set-up that differs in every call. */
#include <err.h>
#include <rawpmu.h>
#include <stdio.h>

static uint64_t wander(void)
{
	static unsigned int calls;

	calls++;
	for (unsigned int turns = calls * calls % 997; turns; turns--)
		RAWPMU_KEEP(turns);
	return 3;
}

RAWPMU_CODE(square, uint64_t x = wander(), x *= x; RAWPMU_KEEP(x));

int main(void)
{
	struct rawpmu_cost costs[2];
	struct rawpmu_error error;

	if (rawpmu_bench(&square, "instructions", NULL, costs, 2, &error) != 2)
		errx(3, "%s", error.text);
	printf("%s %.3f %.3f %.3f\n", costs[1].name, costs[1].min, costs[1].median,
	       costs[1].spread);
	return 0;
}
