// SPDX-License-Identifier: MIT
#include "common/format/leftovers.h"
#include "common/format/presence.h"
#include "common/support/array.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_MAPS_BYTES = 64 << 20, SECONDS_TO_LOCK = 60 };

struct stale {
	char name[NAME_MAX + 1];
	pid_t pid;
	uint64_t process;
	int64_t made_ns;
};

struct sweep {
	int directory;
	char *maps; /* this process's mappings, which are read on first use */
	struct stale *rings;
	size_t count;
};

/*
 * A ring with this pid may be from before an exec, or from another container. One that is this
 * process's own must not be opened: if it is of version 1, closing it would drop its lock.
 */
static bool is_own(struct sweep *sweep, const char *name, pid_t pid)
{
	if (pid != getpid())
		return false;
	if (!sweep->maps)
		read_text_file("/proc/self/maps", MOST_MAPS_BYTES, &sweep->maps, NULL);
	return sweep->maps && strstr(sweep->maps, name);
}

static bool is_stale(const struct sweep *sweep, struct ring_name id, struct stale *ring)
{
	int fd = openat(sweep->directory, ring->name,
			O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct ring header = { 0 };
	struct stat status;
	bool stale;

	if (fd < 0)
		return false;
	/* A file that has just been made is empty, and has no lock yet. */
	stale = !fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
		(status.st_size || time(NULL) - status.st_mtime > SECONDS_TO_LOCK) &&
		!ring_has_writer(fd, id.pid) &&
		pread(fd, &header, offsetof(struct ring, unused), 0) >= 0;
	close(fd);
	/* The recorder of 0.1.0 is known only by its pid. */
	if (!stale || (header.version == 1 && process_exists(id.recorder)))
		return false;
	ring->process = header.process;
	ring->made_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
	return true;
}

/* Returns false if memory ran out. */
static bool examine(struct sweep *sweep, const char *name)
{
	struct ring_name id;
	struct stat status;
	struct stale ring;

	if (is_presence_name(name))
		presence_remove(sweep->directory, name);
	if (!ring_parse_name(name, &id) || is_own(sweep, name, id.pid) ||
	    fstatat(sweep->directory, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    ring_is_awaited(ring_directory(), id, id.failed ? 0 : status.st_mode))
		return true;
	if (id.failed && !process_exists(id.pid))
		unlinkat(sweep->directory, name, 0);
	ring.pid = id.pid;
	copy_text(ring.name, sizeof(ring.name), name);
	return !is_stale(sweep, id, &ring) || array_push(sweep->rings, sweep->count, ring);
}

static int newest_first(const void *a, const void *b)
{
	int64_t first = ((const struct stale *)a)->made_ns,
		second = ((const struct stale *)b)->made_ns;

	return (first < second) - (first > second);
}

static unsigned int remove_oldest(struct sweep *sweep, unsigned int spared)
{
	const struct stale *kept[DEAD_PROCESSES_SPARED];
	unsigned int kept_count = 0, removed = 0;

	if (sweep->count)
		qsort(sweep->rings, sweep->count, sizeof(*sweep->rings), newest_first);
	for_each_item(ring, sweep->rings, sweep->count) {
		unsigned int known = 0;

		while (known < kept_count &&
		       (kept[known]->pid != ring->pid || kept[known]->process != ring->process))
			known++;
		if (known == kept_count && kept_count < MIN(spared, ARRAY_SIZE(kept)))
			kept[kept_count++] = ring;
		if (known == kept_count)
			removed += !unlinkat(sweep->directory, ring->name, 0);
	}
	return removed;
}

unsigned int ring_remove_stale(unsigned int spared)
{
	DIR *directory = opendir(ring_directory());
	struct sweep sweep = { 0 };
	unsigned int removed;

	if (!directory)
		return 0;
	sweep.directory = dirfd(directory);
	for (struct dirent *entry; (entry = readdir(directory)) && examine(&sweep, entry->d_name);)
		;
	removed = remove_oldest(&sweep, spared);
	closedir(directory);
	free(sweep.rings);
	free(sweep.maps);
	return removed;
}
