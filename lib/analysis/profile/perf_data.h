/* SPDX-License-Identifier: MIT */
/* The samples that `perf record` wrote and the changes of mappings, in order of time. */
#ifndef ANALYSIS_PROFILE_PERF_DATA_H
#define ANALYSIS_PROFILE_PERF_DATA_H

#include "analysis/profile/index.h"
#include "analysis/profile/perf_file.h"
#include "common/events/event.h"

/* `profile` samples up to the first number of events, and shows up to the second of a file's. */
enum { MAX_SAMPLED = 8, MAX_SHOWN_EVENTS = 64 };
enum { MOST_BUILD_ID_BYTES = 20 };

/* The kernel's mapping has this name, and then that of the symbol whose address is its offset. */
#define KERNEL_IMAGE "[kernel.kallsyms]"

struct sampled_event {
	char *name;
	struct perf_event_attr attr;
	unsigned int modes;
	uint64_t samples;
	int column; /* -1 for an event that is not shown, such as the dummy that tracks mappings */
};

struct build_id {
	const uint8_t *bytes;
	size_t size; /* 0 if there is none */
};

/* What tells whether a binary that has no build id is the one that was sampled. */
struct provenance {
	time_t written;
	const char *other_arch; /* NULL if it is this machine's, or unknown */
	bool same_kernel, other_kernel; /* neither if the file does not say */
};

struct perf_data {
	const char *path;
	struct perf_file file;
	struct provenance provenance;

	struct sampled_event *events;
	const struct sampled_event *columns[MAX_SHOWN_EVENTS];
	unsigned int event_count, column_count;
	struct numbering ids; /* perf gives an event one id for each CPU or thread. */
	uint32_t *event_of_id;
	struct numbering listed_paths; /* the binaries whose build ids are in the header */
	struct build_id *listed_ids;

	/* The samples and the changes of mappings, in order: each one's time and number. */
	struct pair *timeline;
	size_t record_count;
	struct member_sample *members; /* the samples that a group's leader took for its members */
	size_t member_count;

	uint64_t lost, throttled, unreadable;
	bool has_untimed_samples;
	bool needs_unwinding; /* The stacks are not in the samples as lists of addresses. */
	bool has_jitdump; /* A JIT compiler described its code, and `perf inject` has not run. */

	/* How perf's clock follows from the TSC. The multiplier is 0 if it does not. */
	uint64_t time_zero, time_mult, time_shift;
};

struct sample {
	const struct sampled_event *event;
	uint64_t ip, time, period;
	uint32_t pid, tid;
	bool in_kernel, in_guest;
	const char *chain; /* unaligned addresses and context markers, innermost first */
	size_t depth;
};

struct mapping_record {
	uint64_t start, size, offset;
	const char *path;
	struct build_id build_id;
	uint32_t pid;
};

/* What a record that is not a sample does to the mappings of a process, or of the kernel. */
struct mapping_change {
	enum {
		MAPPINGS_UNCHANGED,
		MAPPING_ADDED,
		KERNEL_MAPPING_ADDED,
		MAPPINGS_CLEARED,
		MAPPINGS_INHERITED
	} kind;
	uint32_t pid;
	uint32_t parent; /* for MAPPINGS_INHERITED */
	struct mapping_record mapping; /* if one is added */
};

/* Reads a file or a folder. The caller keeps @fd, and frees @data even on failure. */
int perf_data_open(struct perf_data *data, int fd, const char *path, struct rawpmu_error *error);
/* Parses .file.bytes, and checks every record that it puts in the timeline. */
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
/* Whether `perf inject --jit` made the file, of one compiled function. */
bool is_jitted_file(const char *path);
/* Converts a reading of the TSC to perf's clock. */
uint64_t time_of_tsc(const struct perf_data *data, uint64_t tsc);

/* Whether the CPU records the very instruction that caused each sample, by PEBS or IBS. */
static inline bool is_sampled_precisely(const struct sampled_event *event)
{
	return event->attr.precise_ip > 1;
}

static inline bool is_dummy_event(const struct sampled_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

/* A hardware trace's event takes no samples. It has a PMU of its own, and a period of 1. */
static inline bool is_for_samples(const struct sampled_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return event->samples ||
	       (!is_dummy_event(event) &&
		(attr->type < PERF_TYPE_MAX || attr->freq || attr->sample_period != 1));
}

/* The modes in which the event's counter ran. Under IBS, they are more than were asked for. */
static inline unsigned int counted_modes(const struct sampled_event *event)
{
	return (event->attr.exclude_user ? 0 : MODE_USER) |
	       (event->attr.exclude_kernel ? 0 : MODE_KERNEL);
}

#endif
