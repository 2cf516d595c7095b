/* SPDX-License-Identifier: MIT */
/* Reading what `perf record` wrote. Its format is in perf's perf.data-file-format.txt. */
#ifndef ANALYSIS_PROFILE_PERF_DATA_H
#define ANALYSIS_PROFILE_PERF_DATA_H

#include "analysis/profile/index.h"
#include "common/events/event.h"

#include <linux/perf_event.h>
#include <time.h>

enum { MAX_SAMPLED = 8 };

struct sampled_event {
	char *name;
	struct perf_event_attr attr;
	unsigned int modes;
	int column; /* -1 for the dummy event that tracks mappings */
};

struct perf_data {
	const char *path;
	const char *bytes;
	size_t size;
	bool mapped; /* Whether perf_data_open() mapped the bytes. */
	time_t modified;

	struct sampled_event events[2 * MAX_SAMPLED];
	const struct sampled_event *columns[MAX_SAMPLED]; /* the events that take samples */
	unsigned int event_count, column_count;
	struct numbering ids; /* perf gives an event one id for each CPU or thread. */
	uint8_t *event_of_id;

	/* The samples and the changes of mappings, in order: each one's time and file offset. */
	struct pair *timeline;
	size_t record_count;
	uint64_t lost, throttled;

	/* How perf's clock follows from the TSC. The multiplier is 0 if it does not. */
	uint64_t time_zero, time_mult, time_shift;
};

struct sample {
	const struct sampled_event *event;
	uint64_t ip, time, period;
	uint32_t pid, tid;
	bool in_kernel;
	const char *chain; /* unaligned addresses and context markers, innermost first */
	size_t depth;
};

struct mapping_record {
	uint64_t start, size, offset;
	const char *path;
	const uint8_t *build_id;
	size_t build_id_bytes;
};

/* What a record that is not a sample does to the mappings of a process. */
struct mapping_change {
	enum { MAPPINGS_UNCHANGED, MAPPING_ADDED, MAPPINGS_CLEARED, MAPPINGS_INHERITED } kind;
	uint32_t pid;
	uint32_t parent; /* for MAPPINGS_INHERITED */
	struct mapping_record mapping; /* for MAPPING_ADDED */
};

/* Maps the file and parses it. The caller keeps @fd, and frees @data even on failure. */
int perf_data_open(struct perf_data *data, int fd, const char *path, struct rawpmu_error *error);
/* Parses .bytes, and checks every record that it puts in the timeline. */
int perf_data_parse(struct perf_data *data, struct rawpmu_error *error);
void perf_data_free(struct perf_data *data);

/* Reads the timeline's record number @index. Returns false if that record is not a sample. */
bool timeline_sample(const struct perf_data *data, size_t index, struct sample *sample);
/* Reads the timeline's record number @index, which is not a sample. */
struct mapping_change timeline_change(const struct perf_data *data, size_t index);
/* The id of a process or thread that took this name while it was sampled, or 0. */
uint32_t pid_named(const struct perf_data *data, const char *name);
/* Returns an address or a context marker of the call chain. @index is less than the depth. */
uint64_t chain_entry(const struct sample *sample, size_t index);
/* Converts a reading of the TSC to perf's clock. */
uint64_t time_of_tsc(const struct perf_data *data, uint64_t tsc);

/* Whether the CPU records the very instruction that caused each sample, by PEBS or IBS. */
static inline bool is_sampled_precisely(const struct sampled_event *event)
{
	return event->attr.precise_ip > 1;
}

#endif
