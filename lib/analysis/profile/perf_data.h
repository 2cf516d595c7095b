/* SPDX-License-Identifier: MIT */
/* Reading what `perf record` wrote. Its format is in perf's perf.data-file-format.txt. */
#ifndef CLI_PROFILE_PERF_DATA_H
#define CLI_PROFILE_PERF_DATA_H

#include "common/events/event.h"
#include "commands/profile/index.h"

#include <linux/perf_event.h>

enum { MAX_SAMPLED = 8, MAX_DEPTH = 1024 };

struct sampled_event {
	char name[EVENT_NAME_SIZE];
	struct perf_event_attr attr;
	unsigned int modes;
	int column; /* -1 for the dummy event that tracks mappings */
};

struct perf_data {
	const char *path;
	const char *bytes;
	size_t size;
	time_t modified;

	struct sampled_event events[2 * MAX_SAMPLED];
	const struct sampled_event *columns[MAX_SAMPLED];
	unsigned int event_count, column_count;
	struct numbering ids;
	uint8_t *event_of_id;

	struct pair *timeline; /* the time and the offset of each sample and change of mappings */
	size_t record_count;
	uint64_t lost, throttled;
	uint64_t time_zero, time_mult,
		time_shift; /* the multiplier is 0 if time is not the TSC's */
};

struct sample {
	const struct sampled_event *event;
	uint64_t ip, time, period;
	uint32_t pid, tid;
	bool in_kernel;
	const char *chain; /* 64-bit addresses and context markers, innermost first */
	size_t depth;
};

struct mapping_record {
	uint32_t pid;
	uint64_t start, size, offset;
	const char *path;
	const uint8_t *build_id;
	size_t build_id_bytes;
};

/* Nothing in the file need be aligned. */
static inline uint64_t load(const void *at, size_t bytes)
{
	uint64_t value = 0;

	memcpy(&value, at, bytes);
	return value;
}

static inline struct perf_event_header header_at(const struct perf_data *data, size_t offset)
{
	struct perf_event_header header;

	memcpy(&header, data->bytes + offset, sizeof(header));
	return header;
}

/* Reads .bytes. Every record in the timeline has then been checked. */
int perf_data_parse(struct perf_data *data, struct rawpmu_error *error);
void perf_data_free(struct perf_data *data);
bool read_sample(struct perf_data *data, size_t offset, struct sample *sample);
bool read_mapping(const struct perf_data *data, size_t offset, struct mapping_record *mapping);
/* What the kernel's clock read when the TSC read this. */
uint64_t time_of_tsc(const struct perf_data *data, uint64_t tsc);

#endif
