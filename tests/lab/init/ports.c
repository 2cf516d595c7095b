// SPDX-License-Identifier: MIT
#include "ports.h"
#include "require.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Ports appear a moment after their driver has loaded. */
int open_port(enum port port)
{
	char pattern[32];
	glob_t found;
	int fd;

	snprintf(pattern, sizeof(pattern), "/dev/vport*p%d", port);
	while (glob(pattern, 0, NULL, &found))
		usleep(5000);
	while ((fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC)) < 0 && errno == ENXIO)
		usleep(5000);
	require(fd >= 0, pattern);
	globfree(&found);
	return fd;
}

void write_all(int fd, const char *bytes, ssize_t size)
{
	for (ssize_t written; size > 0; bytes += written, size -= written) {
		written = write(fd, bytes, size);
		require(written > 0, "write");
	}
}

int relay_to(enum port port)
{
	static char buffer[1 << 15];
	int ends[2];
	ssize_t size;

	require(!pipe2(ends, O_CLOEXEC), "pipe");
	if (fork()) {
		close(ends[0]);
		return ends[1];
	}
	setsid();
	dup2(ends[0], 0);
	dup2(open_port(port), 1);
	closefrom(3);
	signal(SIGTERM, SIG_IGN);
	while ((size = read(0, buffer, sizeof(buffer))) > 0)
		write_all(1, buffer, size);
	_exit(0);
}
