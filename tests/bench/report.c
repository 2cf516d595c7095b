// SPDX-License-Identifier: MIT
/* On this host: `report` and `explain` on made-up passes of three stages and four counters. */
#include "tests/bench/command.h"
#include "tests/support/synthetic.h"

#include <math.h>

/* The tail is long enough that its percentiles lie in buckets of many values. */
static void make_capture(long passes)
{
	struct synthetic *s =
		synthetic_start(open(BENCH_CAPTURE, O_RDWR | O_CREAT | O_TRUNC, 0644));
	struct capture capture;
	uint64_t random = 1, values[15];

	s->packs = true;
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

int main(void)
{
	for (long passes = 1000000; passes <= 100000000; passes *= 10) {
		printf("%ld million passes\n", passes / 1000000);
		make_capture(passes);
		time_command("report", NULL);
		time_command("explain", NULL);
		unlink(BENCH_CAPTURE);
	}
	return 0;
}
