// SPDX-License-Identifier: MIT
/* Finding rings in their directory, and removing those of dead processes. */
#include "common/format/ring.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(offsetof(struct ring, head) == 256 && offsetof(struct ring, answer) == 1024,
	       "commands of other versions read them");

const char *ring_directory(void)
{
	const char *directory = secure_getenv("RAWPMU_RING_DIR");

	return directory && *directory ? directory : "/dev/shm";
}

bool ring_parse_name(const char *name, struct ring_name *parsed)
{
	char copy[64], *rest = copy;
	uint64_t numbers[2];

	if (strncmp(name, RING_PREFIX, strlen(RING_PREFIX)) != 0 ||
	    !copy_text(copy, sizeof(copy), name + strlen(RING_PREFIX)))
		return false;
	for (int i = 0; i < 2; i++)
		if (!parse_unsigned(strsep(&rest, "."), 10, &numbers[i]) ||
		    numbers[i] > INT32_MAX || !rest)
			return false;
	*parsed = (struct ring_name){ (pid_t)numbers[0], (pid_t)numbers[1] };
	return strlen(rest) == 6;
}

/* The writer's lock is a POSIX one, which ends with its process and which no child inherits. */
bool ring_has_writer(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return fcntl(fd, F_GETLK, &lock) || lock.l_type != F_UNLCK;
}

struct stale {
	char name[NAME_MAX + 1];
	pid_t pid;
	int64_t made_ns;
};

static bool process_exists(pid_t pid)
{
	return pid && (!kill(pid, 0) || errno == EPERM);
}

/* This process's own rings are passed over, since closing one would drop its lock. */
static bool is_stale(int directory, const char *name, struct stale *found)
{
	struct ring_name parsed;
	struct stat status;
	bool stale;
	int fd;

	if (!ring_parse_name(name, &parsed) || parsed.pid == getpid() ||
	    process_exists(parsed.recorder))
		return false;
	fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return false;
	/* An empty file may be a ring that is being made, and has no lock yet. */
	stale = !fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
		!ring_has_writer(fd) && (status.st_size || !process_exists(parsed.pid));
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
