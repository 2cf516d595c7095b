/* SPDX-License-Identifier: MIT */
/* A stream is the passes of one region in one thread, with one set of events. */
#ifndef ANALYSIS_CAPTURE_STREAM_H
#define ANALYSIS_CAPTURE_STREAM_H

#include "analysis/capture/clock.h"
#include "common/cpu/cpu.h"

enum { FLAG_COUNT = 6 };

struct stream_event {
	const char *name, *native;
	uint64_t config, extra;
	unsigned int modes;
	unsigned int column; /* Its place among the values of its region's passes. */
};

struct stream {
	/* From the description, which docs/capture-format.md specifies. Strings point into it. */
	char *description;
	size_t description_bytes;
	const char *name, *stages[RAWPMU_MAX_STAGES], *value_names[RAWPMU_MAX_VALUES];
	unsigned int stage_count, event_count, flags_known;
	struct stream_event events[RAWPMU_MAX_COUNTERS];
	struct record_layout layout;
	int64_t *costs; /* The probes' own cost, by kind of probe, then interval, then quantity. */
	unsigned int probe_kinds; /* How many kinds have costs. */
	bool perf; /* Its disturbance word is made of perf's locks. */
	bool pinned, samples_by_tag;
	uint64_t tsc_khz, tsc_step, pid, tid;
	struct clock clock; /* The capture adds the recorder's pairs. */
	struct cpu cpu;

	/* From the capture that holds the stream. */
	unsigned int run;
	size_t timebase;
	struct stream *namesake; /* The first streams of the regions with one name make a circle. */
	bool has_origin; /* Its sequence numbers mean the same in every file. */
	size_t number, region; /* Indexes into the capture's streams and its recorded regions. */
	unsigned int value_places[RAWPMU_MAX_VALUES]; /* Indexes into its passes' .attached. */
	/* A thread begins another stream when its events change. These count over all of them. */
	size_t thread; /* The number of the thread's first stream in this region. */
	uint64_t earlier_passes, thread_passes;
	uint64_t passes, dropped, abandoned, unmatched;
	uint64_t made; /* An estimate of its passes, with the dropped and the unsampled. */
	uint64_t smis; /* UINT64_MAX if unknown. */
	uint32_t one_in; /* The sparsest sampling that was used. */
};

/* The stream takes over @description, and must be freed even on failure. */
int stream_parse(struct stream *stream, char *description, size_t bytes,
		 struct rawpmu_error *error);
/* Frees a tree of tsearch(), and leaves its streams alone. */
void free_tree_of_streams(void *tree);
void stream_free(struct stream *stream);
/* The description's first value for @key, or "". */
const char *stream_value(const struct stream *stream, const char *key);
/* How many events are counted in a row: a stage has none if its marks read only the TSC. */
unsigned int stream_counters(const struct stream *stream, unsigned int row);
bool same_stages(const struct stream *a, const struct stream *b);

/* Whether its passes are the calls of a hooked function. */
static inline bool stream_is_hooked(const struct stream *stream)
{
	return *stream_value(stream, "probes");
}

#endif
