/* SPDX-License-Identifier: MIT */
/* Reads the rings of running or crashed programs. A reader never writes what the writer reads. */
#ifndef ANALYSIS_LIVE_LIVE_H
#define ANALYSIS_LIVE_LIVE_H

#include "analysis/capture/capture.h"
#include "analysis/capture/pending.h"
#include "common/format/ring.h"
#include "common/support/buffer.h"

struct live_ring {
	char name[NAME_MAX + 1];
	struct ring_name id;
	int fd; /* Negative if descriptors are short. The ring is then opened to test its locks. */
	struct ring *ring; /* NULL if the ring is unusable, or has been read to its end. */
	struct ring_settings *settings; /* Where its version of the ring has them. */
	size_t bytes;
	uint64_t capacity, data_offset; /* Checked copies, since the writer is not trusted. */
	struct stream stream;

	uint64_t next; /* The sequence number of the next record to read. */
	struct unrecorded unrecorded; /* What the ring had counted when it was last drained. */
	bool is_copy; /* .ring is a snapshot's copy of one that goes on. */
	uint64_t open_calls; /* Those that have been counted as abandoned. */
	uint64_t passes; /* How many have been saved. */
	uint64_t uncounted; /* Of those, how many found the counters lost, or on another CPU. */
	double unwanted_until; /* For live.passes_over to use. */
	bool ended; /* Its writer has finished it, or has gone. */
	bool lingers; /* ring_lingers() was true, since the last scan. */
	bool saved; /* All of it has been saved, so its file can go. */
	bool described; /* The capture that is being written has this stream, as .pending.number. */
	bool is_a_loss; /* It could not be made or read, and the losses say so. */
	bool is_forgotten; /* The next scan takes it for a new one. */
	struct pending pending;
	uint32_t threshold_requests; /* What the ring had counted when it was last looked at. */
};

/* A threshold that `rawpmu ctl` has set, for the later rings of the same region and process. */
struct set_threshold {
	uint64_t key;
	int64_t ns;
};

enum { MOST_SET_THRESHOLDS = 256 };

/* It starts as zeros, but for the first group of fields, which the caller sets. */
struct live {
	pid_t pid, recorder; /* Only the rings of this process, or for this recorder; 0 is any. */
	bool all; /* Follow the user's own programs, and count what any of them loses. */
	bool with_backlog; /* Also read the passes that were made before the first scan. */
	bool with_dead; /* Also read the rings whose writer was dead at the first scan. */
	bool writable; /* Map the rings so that control.h can change them. */
	bool packs; /* Compress the passes, which then wait until a chunk is full or is due. */
	bool is_snapshot; /* One drain takes what each ring holds, and is done with it. */
	int64_t slower_than_ns; /* With .packs, thin the passes up to this, unless it is 0. */
	unsigned int context;
	uint32_t run; /* The run that new streams belong to. */
	void (*on_last_drain)(const struct live_ring *ring, void *data);
	/* If this is set, it is asked before new passes are saved, and can leave them out. */
	bool (*passes_over)(struct live_ring *ring, void *data);
	/* If this is set, it is called between chunks, and may give the writer another file. */
	void (*between_chunks)(struct live *live, void *data);
	void *data;

	/*
	 * From announce.h. A reader that has announced itself removes the rings that it has saved.
	 */
	struct announcement *announcement;

	struct live_ring **rings;
	size_t count, usable;
	void *names; /* A tree of the rings. */
	bool scanned;
	uint64_t flush_due; /* On CLOCK_MONOTONIC. */
	struct set_threshold thresholds[MOST_SET_THRESHOLDS];
	size_t thresholds_set;
	void *buffer;
	uint64_t earlier; /* The passes that its rings had before the first that it read. */
	uint64_t passed_over;
	struct buffer losses; /* A line for each reason why an unknown number of passes is lost. */
	size_t losses_saved; /* The bytes of those that are in the capture. */
	struct rawpmu_error problem; /* The latest thing to warn of, if its code is not 0. */
};

/* Attaches to new rings and notices dead writers. Returns how many it attached to. */
unsigned int live_scan(struct live *live);
/* Whether any ring can still get passes. */
bool live_has_writers(const struct live *live);
/* Has the next drain say in the capture that an unknown number of passes is lost, and why. */
void live_add_loss(struct live *live, const char *format, ...) PRINTF(2);
/* Forgets the losses. The next scan finds again those that go on. */
void live_forget_losses(struct live *live);
void live_close(struct live *live);

/* Whether a recorder must go on reading a ring that has ended. */
bool ring_lingers(const struct live *live, const struct live_ring *ring);
/* Stops reading a ring. Its name is remembered while its file exists, so it is not read twice. */
void live_retire(struct live *live, struct live_ring *ring);

/* The oldest intact record. The one before it is being overwritten by the record at the head. */
static inline uint64_t oldest_whole(uint64_t head, uint64_t capacity)
{
	return head < capacity ? 0 : head - capacity + 1;
}

#endif
