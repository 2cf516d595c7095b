/* SPDX-License-Identifier: MIT */
/*
 * Reading the rings of running, or crashed, programs. A reader writes nothing that the writer
 * reads.
 */
#ifndef CAPTURE_LIVE_H
#define CAPTURE_LIVE_H

#include "analysis/capture/capture.h"
#include "analysis/capture/writer.h"
#include "common/format/ring.h"

struct live_ring {
	char name[NAME_MAX + 1];
	struct ring_name id;
	int fd;
	struct ring *ring; /* NULL: it is unusable, or has been read to its end */
	size_t bytes;
	uint64_t capacity, data_offset;
	struct stream stream;

	uint64_t next, strays;
	bool ended, described;
	uint32_t number; /* in the capture, once it is described there */
};

struct live {
	/* Which rings: 0 is any. */
	pid_t pid, recorder;
	bool with_backlog; /* also the passes that a living writer made before the first scan */
	bool with_dead; /* also rings whose writer was dead at the first scan */
	bool writable, removes_ended;

	struct live_ring **rings;
	size_t count, usable;
	bool scanned;
	uint32_t run;
	void *buffer;
	struct rawpmu_error problem; /* the last reason for passing a ring over */
};

/* Attaches to new rings and notices dead writers. Returns how many it attached to. */
unsigned int live_scan(struct live *live);
/* Returns the largest share of a ring that was waiting, from 0 to 1. */
double live_drain(struct live *live, struct capture_writer *writer);
/* For a writer that has started a new capture. */
void live_describe_again(struct live *live);
void live_close(struct live *live);

/*
 * Copies up to @most records that are whole, and returns how many. *@next moves past any that were
 * lost.
 */
size_t ring_copy(const struct ring *ring, const char *records, uint64_t capacity,
		 size_t record_bytes, uint64_t *next, uint64_t *dropped, void *to, size_t most);

#endif
