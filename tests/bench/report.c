// SPDX-License-Identifier: MIT
/* On this host: `report` and `explain` on made-up passes of three stages and four counters. */
#include "tests/bench/command.h"
#include "tests/support/long_tail.h"

int main(void)
{
	for (long passes = 1000000; passes <= 100000000; passes *= 10) {
		printf("%ld million passes\n", passes / 1000000);
		write_long_tail(open(BENCH_CAPTURE, O_RDWR | O_CREAT | O_TRUNC, 0644), passes);
		time_command("report", NULL);
		time_command("explain", NULL);
		unlink(BENCH_CAPTURE);
	}
	return 0;
}
