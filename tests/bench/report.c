// SPDX-License-Identifier: MIT
/* On this host: `report` and `explain` on made-up passes of three stages and four counters. */
#include "tests/support/synthetic.h"

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char path[] = "build/bench.rawpmu";

/* The tail is long enough to need a second look for exact percentiles. */
static void make_capture(long passes)
{
	struct synthetic *s = synthetic_start(open(path, O_RDWR | O_CREAT | O_TRUNC, 0644));
	struct capture capture;
	uint64_t random = 1, values[15];

	synthetic_stream(s, 0, 3, "@default");
	while (passes--) {
		double slowness = 1 / pow(uniform(&random), 0.6);

		for (int i = 0; i < 15; i++)
			values[i] = (uint64_t)((i % 5 < 3 ? 150 : 1) * slowness) +
				    next_random(&random) % 8;
		synthetic_pass(s, values, 0);
	}
	capture = synthetic_finish(s);
	capture_close(&capture);
}

static void time_command(const char *command, long passes)
{
	struct timespec start, end;
	struct rusage usage;
	int status;

	clock_gettime(CLOCK_MONOTONIC, &start);
	if (!fork()) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execl("build/rawpmu", "rawpmu", command, path, NULL);
		err(1, "build/rawpmu");
	}
	wait3(&status, 0, &usage);
	clock_gettime(CLOCK_MONOTONIC, &end);
	if (status)
		errx(1, "rawpmu %s failed", command);
	printf("rawpmu %-7s %2ld million passes: %.2f s, %ld MiB\n", command, passes / 1000000,
	       (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9,
	       usage.ru_maxrss >> 10);
	fflush(stdout);
}

int main(void)
{
	for (long passes = 1000000; passes <= 10000000; passes *= 10) {
		make_capture(passes);
		time_command("report", passes);
		time_command("explain", passes);
		unlink(path);
	}
	return 0;
}
