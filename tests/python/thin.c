// SPDX-License-Identifier: MIT
/* Usage: thin FROM TO NS   Thins a made-up capture, as `record --slower-than` would have. */
#include "tests/support/repack.h"

#include <err.h>
#include <fcntl.h>
#include <sys/sendfile.h>

enum { CONTEXT = 2 };

int main(int argc, char **argv)
{
	struct capture whole, thinned;
	struct rawpmu_error error;
	int fd;

	if (argc != 4)
		errx(2, "usage: thin FROM TO NS");
	if (capture_open_paths(&whole, (const char *[]){ argv[1] }, 1, NULL, &error))
		errx(1, "%s", error.text);
	thinned = repack(&whole, strtoll(argv[3], NULL, 10), CONTEXT, false);
	fd = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0644);
	if (fd < 0 || sendfile(fd, thinned.files->fd, &(off_t){ 0 }, thinned.files->size) !=
			      thinned.files->size)
		err(1, "%s", argv[2]);
	capture_close(&thinned);
	capture_close(&whole);
	return 0;
}
