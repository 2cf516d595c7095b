/* SPDX-License-Identifier: MIT */
/* Reads the rings of running or crashed programs. A reader never writes what the writer reads. */
#ifndef ANALYSIS_LIVE_LIVE_H
#define ANALYSIS_LIVE_LIVE_H

#include "analysis/capture/capture.h"
#include "analysis/capture/writer.h"
#include "common/format/ring.h"

struct live_ring {
	char name[NAME_MAX + 1];
	struct ring_name id;
	int fd;
	struct ring *ring; /* NULL if the ring is unusable, or has been read to its end. */
	struct ring_settings *settings; /* Where its version of the ring has them. */
	size_t bytes;
	uint64_t capacity, data_offset; /* Checked copies, since the writer is not trusted. */
	struct stream stream;

	uint64_t next; /* The sequence number of the next record to read. */
	struct unrecorded unrecorded; /* What the ring had counted when it was last drained. */
	bool ended; /* No more passes will come. */
	bool described; /* The capture that is being written has this stream, as .number. */
	uint32_t number;
};

/* It starts as zeros, but for the first group of fields, which the caller sets. */
struct live {
	pid_t pid, recorder; /* Only the rings of this process, or for this recorder; 0 is any. */
	bool with_backlog; /* Also read the passes that were made before the first scan. */
	bool with_dead; /* Also read the rings whose writer was dead at the first scan. */
	bool writable; /* Map the rings so that control.h can change them. */
	bool removes_ended; /* Remove a ring's file once all of it has been saved. */
	uint32_t run; /* The run that new streams belong to. */

	struct live_ring **rings;
	size_t count, usable;
	bool scanned;
	void *buffer;
	struct rawpmu_error problem; /* The latest thing to warn of, if its code is not 0. */
};

/* Attaches to new rings and notices dead writers. Returns how many it attached to. */
unsigned int live_scan(struct live *live);
/* Saves the waiting passes. Returns how full the fullest ring was, from 0 to 1. */
double live_drain(struct live *live, struct capture_writer *writer);
/* Makes the next drain describe every stream again, as a new capture needs. */
void live_describe_again(struct live *live);
void live_close(struct live *live);

/*
 * Copies up to @most records from sequence number *@next on, and returns how many. Records that
 * were overwritten before or during the copy are skipped, and are added to *@dropped.
 */
size_t ring_copy(const struct ring *ring, const char *records, uint64_t capacity,
		 size_t record_bytes, uint64_t *next, uint64_t *dropped, void *to, size_t most);

#endif
