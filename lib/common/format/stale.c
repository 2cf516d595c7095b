// SPDX-License-Identifier: MIT
/*
 * A crashed process leaves its rings for `rawpmu record -p`. A crash loop must not fill memory with
 * them.
 */
#include "common/format/ring.h"
#include "common/support/array.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct stale {
	char name[NAME_MAX + 1];
	pid_t pid;
	int64_t made_ns;
};

static bool exists(pid_t pid)
{
	return pid && (!kill(pid, 0) || errno == EPERM);
}

/* Opening and closing one of this process's own rings would drop its lock. */
static bool is_stale(int directory, const char *name, struct stale *found)
{
	struct ring_name parsed;
	struct stat status;
	bool stale;
	int fd;

	if (!ring_parse_name(name, &parsed) || parsed.pid == getpid() || exists(parsed.recorder))
		return false;
	fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return false;
	/* An empty one is being made, and has no lock yet. */
	stale = !fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
		!ring_has_writer(fd) && (status.st_size || !exists(parsed.pid));
	close(fd);
	if (!stale)
		return false;
	*found = (struct stale){ .pid = parsed.pid,
				 .made_ns = status.st_mtim.tv_sec * 1000000000 +
					    status.st_mtim.tv_nsec };
	snprintf(found->name, sizeof(found->name), "%s", name);
	return true;
}

static int newest_first(const void *a, const void *b)
{
	int64_t first = ((const struct stale *)a)->made_ns,
		second = ((const struct stale *)b)->made_ns;

	return (first < second) - (first > second);
}

unsigned int ring_remove_stale(unsigned int spared)
{
	DIR *directory = opendir(ring_directory());
	pid_t kept[DEAD_PROCESSES_SPARED];
	unsigned int kept_count = 0, removed = 0;
	struct stale *rings = NULL, ring;
	size_t count = 0;

	if (!directory)
		return 0;
	for (struct dirent *entry; (entry = readdir(directory));)
		if (is_stale(dirfd(directory), entry->d_name, &ring) &&
		    !array_push(rings, count, ring))
			break;
	if (count)
		qsort(rings, count, sizeof(*rings), newest_first);
	for (size_t i = 0; i < count; i++) {
		unsigned int known = 0;

		while (known < kept_count && kept[known] != rings[i].pid)
			known++;
		if (known == kept_count && kept_count < MIN(spared, ARRAY_SIZE(kept)))
			kept[kept_count++] = rings[i].pid;
		if (known == kept_count)
			removed += !unlinkat(dirfd(directory), rings[i].name, 0);
	}
	closedir(directory);
	free(rings);
	return removed;
}
