/* SPDX-License-Identifier: MIT */
/* The writer's side of a ring's file, from its creation to its removal. */
#ifndef PROBE_RECORDER_RING_FILE_H
#define PROBE_RECORDER_RING_FILE_H

#include "common/format/ring.h"

struct ring_file {
	struct ring *ring; /* the mapped file, or NULL if there is none */
	size_t bytes;
	int fd; /* holds the lock by which readers know that the writer lives */
	bool kept; /* `rawpmu record` started this process, and will remove the file itself */
	char path[PATH_MAX];
};

/*
 * Creates, locks and maps a ring with @bytes of room for records, or with less if the file system
 * is short of space. Readers ignore it until ring_publish().
 */
int ring_create(struct ring_file *file, size_t bytes, uint32_t record_bytes,
		const char *description, size_t description_bytes, struct rawpmu_error *error);
/* Lets readers in, and arranges for the file to be removed at exit. @file must not move after. */
void ring_publish(struct ring_file *file);
/* Moves a ring out of @file, which can then hold its successor. */
struct ring_file ring_take(struct ring_file *file);
/* Tells readers that the ring has ended, and unmaps and removes it. @file may hold no ring. */
void ring_finish(struct ring_file *file);

#endif
