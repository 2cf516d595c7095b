/* SPDX-License-Identifier: MIT */
/* Times the command on a capture that a benchmark has made up. */
#ifndef TESTS_BENCH_COMMAND_H
#define TESTS_BENCH_COMMAND_H

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BENCH_CAPTURE "build/bench.rawpmu"

/* @option may be NULL. */
static inline void time_command(const char *command, const char *option)
{
	struct timespec start, end;
	struct rusage usage;
	int status;

	/* Writing the capture to the disk would compete with the command. */
	sync();
	clock_gettime(CLOCK_MONOTONIC, &start);
	if (!fork()) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execl("build/rawpmu", "rawpmu", command, BENCH_CAPTURE, option, NULL);
		err(1, "build/rawpmu");
	}
	wait3(&status, 0, &usage);
	clock_gettime(CLOCK_MONOTONIC, &end);
	if (status)
		errx(1, "rawpmu %s failed", command);
	printf("  rawpmu %-7s %.2f s, %ld MiB\n", command,
	       (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9,
	       usage.ru_maxrss >> 10);
	fflush(stdout);
}

#endif
