// SPDX-License-Identifier: MIT
#include "common/format/ring.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(offsetof(struct ring, on) == 64 && offsetof(struct ring, generation) == 68,
	       "the probes read them");
_Static_assert(offsetof(struct ring, head) == 256 && offsetof(struct ring, answer) == 1024,
	       "commands of other versions read them");

/* A process that exits without closing its sessions has not crashed, and leaves nothing behind. */
static struct living {
	struct living *next;
	struct ring_file *file;
	pid_t pid;
} *living;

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

/* A POSIX lock ends with its process, and no child inherits it. */
bool ring_has_writer(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return fcntl(fd, F_GETLK, &lock) || lock.l_type != F_UNLCK;
}

/* Memory is reserved now, since a probe that found the file system full would get SIGBUS. */
static int reserve(struct ring_file *file, size_t header_bytes, size_t bytes)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	int code = EFBIG;

	/* Passing that limit is a SIGXFSZ. */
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

static int map(struct ring_file *file)
{
	char *memory = mmap(NULL, file->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			    file->fd, 0);

	if (memory == MAP_FAILED)
		return errno ? errno : ENOMEM;
	madvise(memory, file->bytes, MADV_DONTFORK);
	madvise(memory, file->bytes, MADV_DONTDUMP);
	/* Against swap, where the limit allows. */
	mlock(memory, file->bytes);
	for (size_t offset = 0; offset < file->bytes; offset += RING_PAGE)
		((volatile char *)memory)[offset] = 0;
	file->ring = (struct ring *)memory;
	return 0;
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
	snprintf(file->path, sizeof(file->path), "%s/" RING_PREFIX "%d.%d.XXXXXX", ring_directory(),
		 getpid(), (int)recorder);
	file->fd = mkostemp(file->path, O_CLOEXEC);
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
		.generation = 1,
		.smis = NO_SMI_COUNT,
	};
	memcpy(file->ring + 1, description, description_bytes);
	return 0;
}

/* The list only grows and takes no lock, as a fork may come at any moment. */
void ring_publish(struct ring_file *file)
{
	struct living *entry = __atomic_load_n(&living, __ATOMIC_ACQUIRE);

	__atomic_store_n(&file->ring->magic, RING_MAGIC, __ATOMIC_RELEASE);
	for (; entry; entry = entry->next)
		if (entry->pid == getpid() &&
		    __atomic_compare_exchange_n(&entry->file, &(struct ring_file *){ NULL }, file,
						false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
			return;
	entry = malloc(sizeof(*entry));
	if (!entry)
		return;
	*entry = (struct living){ NULL, file, getpid() };
	while (!__atomic_compare_exchange_n(&living, &entry->next, entry, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
}

static void forget(struct ring_file *file)
{
	for (struct living *entry = __atomic_load_n(&living, __ATOMIC_ACQUIRE); entry;
	     entry = entry->next)
		__atomic_compare_exchange_n(&entry->file, &(struct ring_file *){ file }, NULL,
					    false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

struct ring_file ring_take(struct ring_file *file)
{
	struct ring_file taken = *file;

	forget(file);
	file->ring = NULL;
	return taken;
}

void ring_finish(struct ring_file *file)
{
	if (!file->ring)
		return;
	forget(file);
	__atomic_store_n(&file->ring->finished, true, __ATOMIC_RELEASE);
	if (!file->kept || !file->ring->magic)
		unlink(file->path);
	munmap(file->ring, file->bytes);
	close(file->fd);
	file->ring = NULL;
}

/* Other threads may still be recording, so only the names go. */
static void __attribute__((destructor)) unlink_at_exit(void)
{
	for (struct living *entry = __atomic_load_n(&living, __ATOMIC_ACQUIRE); entry;
	     entry = entry->next) {
		const struct ring_file *file = __atomic_load_n(&entry->file, __ATOMIC_ACQUIRE);

		if (file && entry->pid == getpid() && !file->kept)
			unlink(file->path);
	}
}
