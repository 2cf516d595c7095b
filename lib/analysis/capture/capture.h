/* SPDX-License-Identifier: MIT */
/* Reading a capture. Passes stay in the file, and are read again for each look at them. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "analysis/capture/format.h"
#include "common/events/event.h"

#include <sys/types.h>

enum { REGION_MAX_EVENTS = 63, CAPTURE_MAX_REGIONS = 4096, CAPTURE_MAX_RUNS = 4096, ANY_RUN = -1 };
enum { MAX_ROWS = 1 + RAWPMU_MAX_STAGES, MAX_COLUMNS = 1 + REGION_MAX_EVENTS, FLAG_COUNT = 6 };

struct stream_event {
	const char *name, *native;
	uint64_t config, extra;
	unsigned int modes, column;
};

/* The passes of one region in one thread, with one set of events. */
struct stream {
	char *description; /* the strings point into it */
	size_t description_bytes;
	const char *name, *stages[RAWPMU_MAX_STAGES];
	unsigned int stage_count, event_count, run, flags_known;
	struct stream_event events[RAWPMU_MAX_COUNTERS];
	struct record_layout layout;
	int64_t *costs; /* as in the description */
	bool perf, pinned;
	uint64_t tsc_khz, start_tsc, start_unix_ns, pid, tid;
	struct cpu cpu;

	size_t number, region;
	uint64_t passes, dropped, smis;
	uint32_t one_in; /* the largest */
};

struct passes_chunk {
	off_t offset; /* of the payload */
	uint32_t stream, bytes, crc;
	bool verified;
};

/*
 * Streams of one name, one list of stages and one type of core. A pass is a table: row 0 is the
 * whole pass and the others are its stages; column 0 is nanoseconds and the others are events.
 */
struct captured_region {
	const struct stream *first;
	struct event_list events; /* of all its streams */
	unsigned int rows, columns, flags_known;
	uint64_t passes, dropped;
	struct passes_chunk *chunks;
	size_t chunk_count;
	char *title, *column_titles[MAX_COLUMNS];
};

struct capture {
	const char *path;
	int fd;
	struct stream **streams;
	struct captured_region *regions;
	size_t stream_count, region_count;
	unsigned int runs;
	bool complete; /* false: its recorder was cut off */
	void (*progress)(const struct capture *capture, size_t more_bytes); /* may be NULL */
};

/* description.c. The stream takes over @description, even on failure. */
int stream_parse(struct stream *stream, char *description, size_t bytes,
		 struct rawpmu_error *error);
void stream_free(struct stream *stream);
/* The first value for a key, or "". */
const char *stream_value(const struct stream *stream, const char *key);

/* reader.c. The capture takes over @fd, and must be closed even on failure. */
int capture_open(struct capture *capture, int fd, const char *path, struct rawpmu_error *error);
void capture_close(struct capture *capture);
int capture_read_chunk(const struct capture *capture, struct passes_chunk *chunk, void *payload,
		       struct rawpmu_error *error);

/* passes.c */
struct pass {
	const struct stream *stream;
	const struct record *record;
	uint64_t sequence, tag, start_tsc, end_tsc;
	unsigned int flags;
	int64_t values[MAX_ROWS *
		       MAX_COLUMNS]; /* at row * columns + column; corrected, or RAWPMU_NO_COUNT */
};

struct selection {
	const struct capture *capture;
	const struct captured_region *region;
	int run;
	bool clean; /* leaves out passes with any flag */
	int64_t least_ns; /* RAWPMU_NO_COUNT: any */
};

static inline struct selection select_all(const struct capture *capture,
					  const struct captured_region *region)
{
	return (struct selection){ capture, region, ANY_RUN, false, RAWPMU_NO_COUNT };
}

typedef void pass_visitor(const struct pass *pass, void *data);
int each_pass(const struct selection *selection, pass_visitor *visit, void *data,
	      struct rawpmu_error *error);
/*
 * On the wall clock. It is only as good as the TSC's rate, so it drifts by microseconds a second.
 */
int64_t pass_unix_ns(const struct pass *pass);

/* NULL for row 0. */
const char *row_name(const struct captured_region *region, unsigned int row);
const char *column_name(const struct captured_region *region, unsigned int column);
const char *flag_name(unsigned int bit);
/* The region's name, with its core type on a hybrid CPU. */
const char *region_title(const struct captured_region *region);
/* The column's name, with its privilege level unless the name ends in that already. */
const char *column_title(const struct captured_region *region, unsigned int column);
/* Whether the region has that name. Every region is wanted if @name is NULL. */
bool region_is_wanted(const struct captured_region *region, const char *name);
/* Whether the backends of all the region's streams can see that flag. */
bool flag_is_known(const struct captured_region *region, unsigned int bit);

#endif
