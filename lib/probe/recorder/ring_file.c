// SPDX-License-Identifier: MIT
#include "probe/recorder/ring_file.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The rings to remove at exit, for a program that ends without closing its sessions. */
static struct open_ring {
	struct open_ring *next;
	struct ring_file *file;
	pid_t pid;
} *open_rings;

/*
 * Allocates the whole file now, since a probe that found the file system full would get SIGBUS.
 * Returns 0 or an errno value.
 */
static int reserve(struct ring_file *file, size_t header_bytes, size_t bytes)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	int code = EFBIG;

	/* Growing a file past this limit would raise SIGXFSZ. */
	getrlimit(RLIMIT_FSIZE, &limit);
	for (; bytes >= RING_LEAST_BYTES; bytes /= 2) {
		file->bytes = header_bytes + bytes;
		if (file->bytes > limit.rlim_cur)
			continue;
		do
			code = posix_fallocate(file->fd, 0, (off_t)file->bytes);
		while (code == EINTR);
		if (code != ENOSPC && code != EDQUOT)
			break;
	}
	return code;
}

/* Maps the file and touches each page, so that no probe faults. Returns 0 or an errno value. */
static int map(struct ring_file *file)
{
	char *memory = mmap(NULL, file->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			    file->fd, 0);

	if (memory == MAP_FAILED)
		return errno ? errno : ENOMEM;
	madvise(memory, file->bytes, MADV_DONTFORK);
	madvise(memory, file->bytes, MADV_DONTDUMP);
	/* Keep the ring out of swap, if RLIMIT_MEMLOCK allows. */
	mlock(memory, file->bytes);
	for (size_t offset = 0; offset < file->bytes; offset += RING_PAGE)
		((volatile char *)memory)[offset] = 0;
	file->ring = (struct ring *)memory;
	return 0;
}

/* Returns the descriptor, or -1 with errno set. */
static int create_file(struct ring_file *file, pid_t recorder)
{
	if (snprintf(file->path, sizeof(file->path), "%s/" RING_PREFIX "%d.%d.XXXXXX",
		     ring_directory(), getpid(), recorder) < (int)sizeof(file->path))
		return mkostemp(file->path, O_CLOEXEC);
	errno = ENAMETOOLONG;
	return -1;
}

int ring_create(struct ring_file *file, size_t bytes, uint32_t record_bytes,
		const char *description, size_t description_bytes, struct rawpmu_error *error)
{
	size_t header_bytes =
		RING_PAGE + (description_bytes + RING_PAGE - 1) / RING_PAGE * RING_PAGE;
	const char *recorder_text = secure_getenv("RAWPMU_RECORDER");
	uint64_t recorder = 0;
	int code;

	if (!recorder_text || !parse_unsigned(recorder_text, 10, &recorder) || recorder > INT32_MAX)
		recorder = 0;
	*file = (struct ring_file){ .kept = recorder };
	file->fd = create_file(file, (pid_t)recorder);
	if (file->fd < 0)
		return fail(error, errno,
			    "cannot create a ring in %s: %s; set RAWPMU_RING_DIR to a tmpfs",
			    ring_directory(), errno_text(errno));
	code = fcntl(file->fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) ? errno : 0;
	code = code ? code : reserve(file, header_bytes, bytes);
	code = code ? code : map(file);
	if (code) {
		unlink(file->path);
		close(file->fd);
		return fail(error, code,
			    "cannot make a ring in %s: %s; `rawpmu ctl --clean` removes old ones",
			    ring_directory(), errno_text(code));
	}
	*file->ring = (struct ring){
		.version = RING_VERSION,
		.record_bytes = record_bytes,
		.capacity = (file->bytes - header_bytes) / record_bytes,
		.data_offset = header_bytes,
		.description_bytes = description_bytes,
		.settings.generation = 1,
		.smis = NO_SMI_COUNT,
	};
	memcpy(file->ring + 1, description, description_bytes);
	return 0;
}

/* The list only grows and takes no lock, as a fork may come at any moment. */
void ring_publish(struct ring_file *file)
{
	struct open_ring *entry = __atomic_load_n(&open_rings, __ATOMIC_ACQUIRE);

	__atomic_store_n(&file->ring->magic, RING_MAGIC, __ATOMIC_RELEASE);
	for (; entry; entry = entry->next)
		if (entry->pid == getpid() &&
		    __atomic_compare_exchange_n(&entry->file, &(struct ring_file *){ NULL }, file,
						false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
			return;
	entry = malloc(sizeof(*entry));
	if (!entry)
		return;
	*entry = (struct open_ring){ NULL, file, getpid() };
	while (!__atomic_compare_exchange_n(&open_rings, &entry->next, entry, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
}

static void remove_from_open_rings(struct ring_file *file)
{
	for (struct open_ring *entry = __atomic_load_n(&open_rings, __ATOMIC_ACQUIRE); entry;
	     entry = entry->next)
		__atomic_compare_exchange_n(&entry->file, &(struct ring_file *){ file }, NULL,
					    false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

struct ring_file ring_take(struct ring_file *file)
{
	struct ring_file taken = *file;

	remove_from_open_rings(file);
	file->ring = NULL;
	return taken;
}

void ring_finish(struct ring_file *file)
{
	if (!file->ring)
		return;
	remove_from_open_rings(file);
	__atomic_store_n(&file->ring->finished, true, __ATOMIC_RELEASE);
	if (!file->kept || !file->ring->magic)
		unlink(file->path);
	munmap(file->ring, file->bytes);
	close(file->fd);
	file->ring = NULL;
}

/* Other threads may still be recording, so the files are unlinked and stay mapped. */
static void __attribute__((destructor)) unlink_at_exit(void)
{
	for (struct open_ring *entry = __atomic_load_n(&open_rings, __ATOMIC_ACQUIRE); entry;
	     entry = entry->next) {
		const struct ring_file *file = __atomic_load_n(&entry->file, __ATOMIC_ACQUIRE);

		if (file && entry->pid == getpid() && !file->kept)
			unlink(file->path);
	}
}
