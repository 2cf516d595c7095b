// SPDX-License-Identifier: MIT
/* Counts the instructions and the time of one call to work(). */
#include <inttypes.h>
#include <rawpmu.h>
#include <stdio.h>

static void work(void)
{
	__asm__ volatile(".rept 20; nop; .endr");
}

int main(void)
{
	struct rawpmu_error err;
	struct rawpmu *pmu = rawpmu_open("cycles,instructions", NULL, &err);
	struct rawpmu_span span;

	rawpmu_begin(pmu, &span);
	work();
	rawpmu_end(pmu, &span);
	printf("%" PRId64 " instructions, %" PRId64 " ns, flags %#x, backend %s\n",
	       rawpmu_count(pmu, &span, 1), rawpmu_ns(pmu, &span), rawpmu_flags(pmu, &span),
	       pmu ? rawpmu_backend(pmu) : err.text);

	/* Without counters the count is RAWPMU_NO_COUNT, and the notes say why. */
	fputs(rawpmu_notes(pmu), stdout);
	rawpmu_close(pmu);
	return 0;
}
