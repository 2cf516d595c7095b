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
#define NO_SMI_COUNT UINT64_MAX

enum {
	RING_VERSION = 1,
	RING_PAGE = 4096,
	RING_DEFAULT_BYTES = 16 << 20,
	RING_LEAST_BYTES = 64 << 10
};
#define RING_MOST_BYTES (4ULL << 30)

/* The first page. The description follows it, and the records start at .data_offset. */
struct ring {
	uint64_t magic; /* written last, so that a ring that has it is complete */
	uint32_t version, record_bytes;
	uint64_t capacity; /* in records */
	uint32_t data_offset, description_bytes;
	uint8_t unused[32];

	/* The settings, which `rawpmu ctl` writes. */
	uint32_t on;
	uint32_t generation; /* advanced after a change, to make the writer look; never 0 */
	uint32_t one_in; /* record one pass in this many */
	uint32_t request; /* advanced to ask for the list in .events */
	uint8_t unused_by_control[176];

	/* The writer's output, on other cache lines than the settings, which every pass reads. */
	uint64_t head; /* records written so far */
	uint64_t smis; /* SMIs since the ring began, or NO_SMI_COUNT */
	uint32_t finished; /* no more records will come */
	uint32_t answered; /* the last .request that the writer has dealt with */
	uint64_t foreign_passes; /* made by other threads, and so not recorded */
	uint8_t unused_by_writer[736];

	struct rawpmu_error answer; /* the outcome of the request that .answered names */
	char events[2048];
};

_Static_assert(sizeof(struct ring) == RING_PAGE, "the probes see one page of it");

/* A ring's name is the prefix, the writer's pid, its recorder's pid or 0, and a random part. */
struct ring_name {
	pid_t pid, recorder;
};

/* RAWPMU_RING_DIR, or /dev/shm. */
const char *ring_directory(void);
/* Returns false if @name is not that of a ring. */
bool ring_parse_name(const char *name, struct ring_name *parsed);
/* Whether another process holds the writer's lock on the ring that is open as @fd. */
bool ring_has_writer(int fd);

/*
 * A process that crashes leaves its rings behind, for `rawpmu record -p`. So that a crash loop
 * cannot fill memory, this removes the rings of this user's dead processes, except those of the
 * @spared newest. Returns how many rings it removed.
 */
enum { DEAD_PROCESSES_SPARED = 4 };
unsigned int ring_remove_stale(unsigned int spared);

#endif
