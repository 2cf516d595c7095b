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
	int64_t instructions;

	if (!pmu) {
		fprintf(stderr, "%s\n", err.text);
		return 1;
	}
	rawpmu_begin(pmu, &span);
	work();
	rawpmu_end(pmu, &span);

	instructions = rawpmu_count(pmu, &span, 1);
	if (instructions != RAWPMU_NO_COUNT)
		printf("%" PRId64 " instructions, ", instructions);
	printf("%" PRId64 " ns, flags %#x, backend %s\n", rawpmu_ns(pmu, &span),
	       rawpmu_flags(pmu, &span), rawpmu_backend(pmu));

	/* If there were no counters to use, the notes say why. */
	fputs(rawpmu_notes(pmu), stdout);
	rawpmu_close(pmu);
	return 0;
}
