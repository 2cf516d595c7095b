// SPDX-License-Identifier: MIT
#include "probe/recorder/own_files.h"
#include "probe/recorder/contact.h"
#include "probe/session/pool.h"
#include "common/format/leftovers.h"
#include "common/format/presence.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <x86intrin.h>

/* tmpfs keeps the text of a link in its inode if it is this short, and then needs no free page. */
enum { SHORT_LINK_BYTES = 128 };

struct own_files {
	pthread_mutex_t lock;
	sigset_t blocked; /* what the lock's holder had blocked before */
	struct own_file *first;
	uint64_t process; /* the TSC when the first file was made, or 0 */
	bool has_evicted;
};

static void *page;
bool own_files_stay_at_exit;

/* Signals wait meanwhile, since a handler that calls exit() needs the lock too. */
static void lock(struct own_files *files)
{
	sigset_t all, blocked;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &blocked);
	pthread_mutex_lock(&files->lock);
	files->blocked = blocked;
}

static void unlock(struct own_files *files)
{
	sigset_t blocked = files->blocked;

	pthread_mutex_unlock(&files->lock);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
}

/* Only names the file. Returns NULL with errno set. */
static struct own_file *new_file(pid_t recorder, const char *suffix)
{
	char directory[PATH_MAX];
	size_t room = realpath(ring_directory(), directory) ? strlen(directory) + NAME_MAX : 0;
	struct own_file *file = room ? calloc(1, sizeof(*file) + room) : NULL;

	if (!file)
		return NULL;
	file->name = (struct ring_name){ .pid = getpid(), .recorder = recorder };
	file->directory_length = strlen(directory);
	snprintf(file->path, room, "%s/" RING_PREFIX "%d.%d.%s", directory, file->name.pid,
		 recorder, suffix);
	return file;
}

static bool is_awaited(const struct own_file *file)
{
	char directory[PATH_MAX];

	copy_text(directory, file->directory_length + 1, file->path);
	return ring_is_awaited(directory, file->name, 0);
}

/* The first call in a process clears up after earlier ones, which may have had the same pid. */
static struct own_files *own_files(void)
{
	struct own_files *files = process_page(&page);
	struct own_file *earlier;

	if (!files || !__atomic_compare_exchange_n(&files->process, &(uint64_t){ 0 }, __rdtsc(),
						   false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return files;
	earlier = new_file(0, RING_FAILED);
	if (earlier && !is_awaited(earlier))
		unlink(earlier->path);
	free(earlier);
	ring_remove_stale(DEAD_PROCESSES_SPARED);
	return files;
}

static void remember(struct own_files *files, struct own_file *file)
{
	lock(files);
	file->process = __atomic_load_n(&files->process, __ATOMIC_RELAXED);
	file->next = files->first;
	file->link = &files->first;
	if (file->next)
		file->next->link = &file->next;
	files->first = file;
	unlock(files);
}

static bool can_see(pid_t recorder)
{
	return is_present(ring_directory(), PRESENCE_RECORDER, recorder);
}

int own_file_create(struct own_file **created)
{
	struct own_files *files = own_files();
	pid_t recorder = find_recorder();
	struct own_file *file;
	char reason[256];
	int fd;

	if (recorder && !can_see(recorder)) {
		snprintf(
			reason, sizeof(reason),
			"%.64s has its rings in a folder that is not the recorder's: it has another "
			"RAWPMU_RING_DIR, or a file system of its own there",
			program_invocation_short_name);
		tell_recorder(recorder, reason);
	}
	errno = ENOMEM;
	file = files ? new_file(recorder, "XXXXXX") : NULL;
	fd = file ? mkostemp(file->path, O_CLOEXEC) : -1;
	if (fd < 0) {
		free(file);
		return -1;
	}
	remember(files, file);
	*created = file;
	return fd;
}

void own_file_release(struct own_file *file, bool worth_saving)
{
	struct own_files *files = page;

	if (!worth_saving || !is_awaited(file))
		unlink(file->path);
	lock(files);
	*file->link = file->next;
	if (file->next)
		file->next->link = file->link;
	unlock(files);
	free(file);
}

/* A link needs no descriptor and no space, either of which may be what ran out. */
void report_loss(const char *reason)
{
	struct own_files *files = own_files();
	pid_t recorder = find_recorder();
	struct own_file *file = new_file(recorder, RING_FAILED);
	char shorter[SHORT_LINK_BYTES];
	bool made;

	copy_text(shorter, sizeof(shorter), reason);
	made = file && (!symlink(reason, file->path) || !symlink(shorter, file->path));
	if (!(made || (file && errno == EEXIST)) || !can_see(recorder))
		tell_recorder(recorder, reason);
	if (made && files)
		remember(files, file);
	else
		free(file);
}

bool is_being_recorded(void)
{
	return find_recorder() || is_present(ring_directory(), PRESENCE_WATCHER, getpid()) ||
	       is_present(ring_directory(), PRESENCE_ALL, (pid_t)geteuid());
}

bool evict_dead_processes(void)
{
	struct own_files *files = own_files();

	return files && !__atomic_exchange_n(&files->has_evicted, true, __ATOMIC_RELAXED) &&
	       ring_remove_stale(0);
}

/* Other threads may still be recording, so the files are unlinked and stay mapped. */
static void __attribute__((destructor(101))) unlink_at_exit(void)
{
	struct own_files *files = __atomic_load_n(&page, __ATOMIC_ACQUIRE);

	if (!files || own_files_stay_at_exit)
		return;
	lock(files);
	for (const struct own_file *file = files->first; file; file = file->next)
		if (!is_awaited(file))
			unlink(file->path);
	unlock(files);
}
