// SPDX-License-Identifier: MIT
#include "common/format/presence.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

static const char *const prefixes[] = {
	[PRESENCE_RECORDER] = "rawpmu-recorder.",
	[PRESENCE_WATCHER] = "rawpmu-watcher.",
	[PRESENCE_ALL] = "rawpmu-all.",
};

bool presence_path(char path[PATH_MAX], const char *directory, enum presence kind, pid_t number)
{
	return snprintf(path, PATH_MAX, "%s/%s%u", directory, prefixes[kind],
			(unsigned int)number) < PATH_MAX;
}

bool is_presence_name(const char *name)
{
	uint64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (has_prefix(name, prefixes[i]))
			return parse_unsigned(name + strlen(prefixes[i]), 10, &number);
	return false;
}

bool is_present(const char *directory, enum presence kind, pid_t number)
{
	char path[PATH_MAX];
	struct stat status;
	bool locked;
	int fd;

	/* Anyone can make a file in /dev/shm. */
	if ((!number && kind != PRESENCE_ALL) || !presence_path(path, directory, kind, number) ||
	    lstat(path, &status) || !S_ISREG(status.st_mode) ||
	    (status.st_uid && status.st_uid != geteuid()))
		return false;
	fd = open(path, O_RDONLY | OPEN_FLAGS);
	/* With no descriptor to spare, it is better to leave a ring than to lose it. */
	if (fd < 0)
		return errno != ENOENT;
	locked = byte_is_locked(fd, 0);
	close(fd);
	return locked;
}

bool ring_is_awaited(const char *directory, struct ring_name name, mode_t mode)
{
	return is_present(directory, PRESENCE_RECORDER, name.recorder) ||
	       is_present(directory, PRESENCE_WATCHER, name.pid) ||
	       (!(mode & MODE_DONE_WITH) && is_present(directory, PRESENCE_ALL, (pid_t)geteuid()));
}

/* The lock keeps out a recorder that is just arriving. That one then finds its file unlinked. */
void presence_remove(int directory, const char *path)
{
	int fd = openat(directory, path, O_WRONLY | OPEN_FLAGS);
	struct stat status;

	if (fd < 0)
		return;
	if (!fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) && !fstat(fd, &status) &&
	    status.st_nlink)
		unlinkat(directory, path, 0);
	close(fd);
}

socklen_t recorder_address(struct sockaddr_un *address, pid_t number)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "%s%d",
			prefixes[PRESENCE_RECORDER], number);
}
