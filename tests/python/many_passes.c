// SPDX-License-Identifier: MIT
/* Usage: many_passes FILE PASSES   Makes up a capture with three stages and four counters. */
#include "tests/support/synthetic.h"

#include <err.h>
#include <fcntl.h>
#include <math.h>

int main(int argc, char **argv)
{
	uint64_t random = 1, values[15];
	struct capture capture;
	struct synthetic *s;
	int fd;

	if (argc != 3)
		errx(2, "usage: many_passes FILE PASSES");
	fd = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0644);
	if (fd < 0)
		err(1, "%s", argv[1]);
	s = synthetic_start(fd);
	s->packs = true;
	synthetic_stream(s, 0, 3, "@default");
	for (long passes = strtol(argv[2], NULL, 10); passes > 0; passes--) {
		double slowness = 1 / pow(uniform(&random), 0.6);

		for (int i = 0; i < 15; i++)
			values[i] = (uint64_t)((i % 5 < 3 ? 150 : 1) * slowness) +
				    next_random(&random) % 8;
		synthetic_pass(s, values, 0);
	}
	capture = synthetic_finish(s);
	capture_close(&capture);
	return 0;
}
