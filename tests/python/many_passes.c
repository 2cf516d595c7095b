// SPDX-License-Identifier: MIT
/* Usage: many_passes FILE PASSES   Makes up a capture with three stages and four counters. */
#include "tests/support/long_tail.h"

#include <err.h>
#include <fcntl.h>

int main(int argc, char **argv)
{
	int fd;

	if (argc != 3)
		errx(2, "usage: many_passes FILE PASSES");
	fd = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0644);
	if (fd < 0)
		err(1, "%s", argv[1]);
	write_long_tail(fd, strtol(argv[2], NULL, 10));
	return 0;
}
