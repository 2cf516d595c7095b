// SPDX-License-Identifier: MIT
/* How long a session takes to open on this host, in a new process, with a name from the tables. */
#include <err.h>
#include <rawpmu.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int time_open(const char *events)
{
	double start = milliseconds();
	struct rawpmu *pmu = rawpmu_open(events, NULL, NULL);

	if (pmu)
		printf("rawpmu_open(\"%s\") on the %s backend: %.1f ms\n", events,
		       rawpmu_backend(pmu), milliseconds() - start);
	return !pmu;
}

int main(void)
{
	static const char *const lists[] = { "cycles,instructions", "uops_issued.any",
					     "ex_ret_instr" };

	for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
		if (!fork())
			exit(time_open(lists[i]));
		wait(NULL);
	}
	return 0;
}
