/* SPDX-License-Identifier: MIT */
#ifndef RECORDER_REGION_H
#define RECORDER_REGION_H

#include "common/format/ring.h"
#include "probe/session/session.h"

enum { PATH_NONE, PATH_FOUR, PATH_TSC = PATH_FOUR + LADDER_COUNTERS, PATH_GENERAL };
enum { REGION_PRIVATE_BYTES = 17 * RING_PAGE };

/* What the probes read and write. Programs have the offsets up to .marks compiled in. */
struct rawpmu_region {
	char as_session[offsetof(struct rawpmu, session)];
	const void *word;
	uint32_t fast, seen;
	uint64_t opening, skip;
	uint32_t stride, reserved[3];
	struct record record;
	char marks[(1 << 16) + 512];

	/* Between .head and .limit, publishing is a copy and nothing else. */
	uint64_t head, limit;
	char *slot;
	uint64_t record_words;
	uintptr_t thread;
	struct region *cold;
};

/* The ring's first page is mapped after the private ones. */
static inline struct ring *control_of(struct rawpmu_region *hot)
{
	return (struct ring *)((char *)hot + REGION_PRIVATE_BYTES);
}

struct region {
	struct region *next;
	struct rawpmu_region *hot;
	struct session *session;
	char name[NAME_MAX_BYTES + 1], stages[RAWPMU_MAX_STAGES][NAME_MAX_BYTES + 1];
	unsigned int stage_count;
	struct rawpmu_region_opts opts;

	struct record_layout layout;
	struct probe_costs costs;
	struct ring_file file, previous; /* the second, only while the events change */
	uint64_t capacity, data_offset, wraps_at; /* copies, since others can write to the ring */
	uint32_t one_in;
	uint64_t random, threshold_ticks, first_smi_count;
	bool change_waits; /* for every pass of the session to end */
};

/* region.c */
/* Points the probes at the session's counters, for passes with this layout. */
void region_aim(struct region *region, const struct record_layout *layout);
/* Calibrates, and starts a new ring. The old one, if any, is the caller's to finish. */
int region_start(struct region *region, bool on, struct rawpmu_error *error);
void regions_close(struct session *session);

/* publish.c */
/* For a pass of a thread that does not own the session. The ring has room for one writer. */
void region_refuse_stray(struct rawpmu_region *hot) __attribute__((cold));
void region_set_limit(struct region *region);
void region_count_smis(struct region *region, bool afresh);

/* control.c */
void regions_try_change(struct session *session);

/* calibrate.c */
int region_calibrate(struct region *region, struct rawpmu_error *error);

/* describe.c: "key=value" strings, each ending in a NUL. The caller frees them. */
char *region_describe(const struct region *region, size_t *bytes);

#endif
