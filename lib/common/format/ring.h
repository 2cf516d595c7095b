/* SPDX-License-Identifier: MIT */
/*
 * The live ring: a file in shared memory with one writer and any number of readers. The writer
 * overwrites the oldest record and never looks at a reader. A reader copies records, reads .head
 * again, and counts as dropped those that the writer may have reached.
 *
 * A ring holds one region of one thread, with one set of events. A change of events starts a new
 * ring. Programs that link the library statically have this layout compiled in.
 */
#ifndef COMMON_FORMAT_RING_H
#define COMMON_FORMAT_RING_H

#include "common/format/record.h"

#include <limits.h>
#include <sys/types.h>

#define RING_MAGIC 0x474e4952554d5052ULL /* "RPMURING" */
#define RING_PREFIX "rawpmu."
#define RING_FAILED "failed"
#define NO_SMI_COUNT UINT64_MAX

enum {
	RING_VERSION = 2,
	RING_PAGE = 4096,
	RING_DEFAULT_BYTES = 16 << 20,
	RING_LEAST_BYTES = 64 << 10
};
#define RING_MOST_BYTES (4ULL << 30)

/* What `rawpmu ctl` writes. The probes load the first two members as one word. */
struct ring_settings {
	uint32_t on; /* 0 or 1 */
	uint32_t generation; /* advanced after a change, to make the writer look; never 0 */
	uint32_t one_in; /* record one pass in this many */
	uint32_t request; /* advanced to ask for the list in ring.events */
};

/* The writer's counts of passes that it did not record. Version 1 has only the first. */
struct unrecorded {
	uint64_t foreign; /* made by other threads */
	uint64_t nested; /* made by a signal handler while a probe was in the library */
	uint64_t abandoned; /* entered, and replaced by another before they were left */
	uint64_t unmatched; /* leaves with no pass open */
	uint64_t inherited; /* entered by a forked child */
};

/* The first page. The description follows it, and the records start at .data_offset. */
struct ring {
	uint64_t magic; /* written last, so that a ring that has it is complete */
	uint32_t version, record_bytes;
	uint64_t capacity; /* in records */
	uint32_t data_offset, description_bytes;
	uint64_t process; /* the same in one process's rings, which a container's pid is not */
	uint32_t has_no_lock; /* the file system ends a lock with its descriptor, as overlayfs does
			       */
	/* From `rawpmu ctl` to a recorder that thins. The count advances after a change. */
	uint32_t threshold_requests;
	int64_t slower_than_ns;
	uint8_t unused[8];

	struct ring_settings version_1_settings;
	uint8_t unused_before_settings[104];
	struct ring_settings settings;
	/* Only for readers: the records before this one were sampled at .earlier_one_in. */
	uint64_t sampling_changed_at;
	uint32_t earlier_one_in;
	uint8_t unused_after_settings[44];

	/* The writer's output, on other cache lines than the settings, which every pass reads. */
	uint64_t head; /* records written so far */
	uint64_t smis; /* SMIs since the ring began, or NO_SMI_COUNT */
	uint32_t finished; /* no more records will come */
	uint32_t answered; /* the last .request that the writer has dealt with */
	struct unrecorded unrecorded;
	/* For a hooked function. Readers leave the line of its calls alone until the end. */
	uint64_t has_nesting; /* 1 once a pass has had other work of the hook's inside it */
	uint8_t unused_before_calls[56];
	uint64_t calls_begun, calls_ended; /* At the ring's end, the difference was abandoned. */
	uint8_t unused_by_writer[624];

	struct rawpmu_error answer; /* the outcome of the request that .answered names */
	char events[2048];
};

_Static_assert(sizeof(struct ring) == RING_PAGE, "the probes see one page of it");

/* The settings of a ring whose version is @version. */
static inline struct ring_settings *ring_settings(struct ring *ring, uint32_t version)
{
	return version == 1 ? &ring->version_1_settings : &ring->settings;
}

/*
 * A ring's name is the prefix, the writer's pid, its recorder's number or 0, and a random part.
 * With RING_FAILED for the last, it is a symbolic link whose text says why a ring could not be
 * made.
 */
struct ring_name {
	pid_t pid, recorder;
	bool failed;
};

/*
 * The bytes of a ring that have locks. Each lock belongs to an open file that only a mapping keeps
 * alive, so it needs no descriptor. Only the writer maps the first, while its forked children
 * inherit the second. A recorder that thins the ring shares the third. Version 1 has one POSIX lock
 * on the whole file.
 */
enum ring_lock { RING_LOCK_WRITER, RING_LOCK_HEIRS, RING_LOCK_THINNER };

/* RAWPMU_RING_DIR, or /dev/shm. */
const char *ring_directory(void);
/* Returns false if @name is not that of a ring. */
bool ring_parse_name(const char *name, struct ring_name *parsed);
/* Whether another open file has a lock on that byte of @fd. */
bool byte_is_locked(int fd, off_t byte);
/* Whether the ring that process @pid made, and that is open as @fd, may still be written. */
bool ring_has_writer(int fd, pid_t pid);
/* The answer is wrong for a pid of another namespace, so a lock is better where there is one. */
bool process_exists(pid_t pid);

#endif
