// SPDX-License-Identifier: MIT
/* Measures the cost of one statement of C. */
#include <rawpmu.h>
#include <stdio.h>

RAWPMU_CODE(square, uint64_t x = 3, x *= x; RAWPMU_KEEP(x));

int main(void)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .pin = 1, .cpu = -1 };
	struct rawpmu_cost costs[3];
	struct rawpmu_error error;
	int count = rawpmu_bench(&square, "cycles,instructions", &opts, costs, 3, &error);

	if (count < 0) {
		fprintf(stderr, "%s\n", error.text);
		return 3;
	}
	for (int i = 0; i < count; i++)
		printf("%-14s %.2f\n", costs[i].name, costs[i].median);
	return 0;
}
