/* SPDX-License-Identifier: MIT */
/*
 * The live ring: a file in shared memory with one writer and any number of readers. The writer
 * overwrites the oldest record and never looks at a reader. A reader copies records, reads .head
 * again, and counts as dropped those that the writer may have reached.
 *
 * A ring has one region of one thread, with one set of events. A change of events starts a new one.
 */
#ifndef RECORDER_RING_H
#define RECORDER_RING_H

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
	uint64_t magic; /* written last */
	uint32_t version, record_bytes;
	uint64_t capacity;
	uint32_t data_offset, description_bytes;
	uint8_t unused[32];

	/* `rawpmu ctl` writes these, and changes .generation last. */
	uint32_t on, generation, one_in, request;
	uint8_t unused_by_control[176];

	/* The writer's, on lines that it does not read. */
	uint64_t head; /* records written so far */
	uint64_t smis; /* since the ring began */
	uint32_t finished, answered;
	uint64_t strays; /* passes of other threads, which were not recorded */
	uint8_t unused_by_writer[736];

	struct rawpmu_error answer; /* to the request that .answered names */
	char events[2048]; /* of the request */
};

_Static_assert(sizeof(struct ring) == RING_PAGE, "the probes see one page of it");

/* A ring's name is the prefix, the writer's pid, its recorder's pid or 0, and a random part. */
struct ring_name {
	pid_t pid, recorder;
};

struct ring_file {
	struct ring *ring;
	size_t bytes;
	int fd; /* holds the lock by which readers know that the writer lives */
	bool kept; /* a recorder is to remove it */
	char path[PATH_MAX];
};

/* ring.c */
const char *ring_directory(void);
bool ring_parse_name(const char *name, struct ring_name *parsed);
bool ring_has_writer(int fd);
/* The ring is invisible to readers until ring_publish(). */
int ring_create(struct ring_file *file, size_t bytes, uint32_t record_bytes,
		const char *description, size_t description_bytes, struct rawpmu_error *error);
void ring_publish(struct ring_file *file);
/* Moves a ring out of @file, which can then hold its successor. */
struct ring_file ring_take(struct ring_file *file);
void ring_finish(struct ring_file *file);

/*
 * stale.c: removes the rings of this user's dead processes, but for the @spared newest. Returns how
 * many.
 */
enum { DEAD_PROCESSES_SPARED = 4 };
unsigned int ring_remove_stale(unsigned int spared);

#endif
