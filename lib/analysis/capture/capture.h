/* SPDX-License-Identifier: MIT */
/* An open capture: its streams and regions. The passes stay in the file; passes.h reads them. */
#ifndef ANALYSIS_CAPTURE_CAPTURE_H
#define ANALYSIS_CAPTURE_CAPTURE_H

#include "analysis/capture/format.h"
#include "analysis/capture/stream.h"
#include "common/events/event.h"
#include "common/support/buffer.h"

#include <sys/types.h>

enum { REGION_MAX_EVENTS = 63, CAPTURE_MAX_REGIONS = 4096, CAPTURE_MAX_RUNS = 4096 };
enum { MAX_ROWS = 1 + RAWPMU_MAX_STAGES, MAX_COLUMNS = 1 + REGION_MAX_EVENTS };

/* Where a chunk of passes lies in the file. */
struct passes_chunk {
	off_t offset; /* The start of the payload. */
	uint32_t stream, bytes, crc;
	uint32_t records_at; /* The bytes of the payload that come before the records. */
	uint64_t earlier_passes; /* The passes of its stream that come before it. */
	bool verified; /* Its checksum has been checked already. */
};

/*
 * The streams that share a name, a list of stages and a type of core. The values of a pass are a
 * table. Row 0 is the whole pass and the other rows are its stages; column 0 is nanoseconds and
 * the other columns are events.
 */
struct captured_region {
	const struct stream *first;
	struct event_list events; /* The events of all its streams together. */
	unsigned int rows, columns, flags_known;
	uint64_t passes, dropped, abandoned, unmatched;
	struct passes_chunk *chunks;
	size_t chunk_count;
	char *title, *row_names[MAX_ROWS], *column_names[MAX_COLUMNS], *column_titles[MAX_COLUMNS];
};

struct capture {
	const char *path;
	int fd;
	struct stream **streams;
	struct captured_region *regions;
	size_t stream_count, region_count;
	unsigned int runs;
	bool complete; /* False if the recorder was cut off, or is still running. */
	bool loss_unknown; /* More passes may be missing than are counted as dropped. */
	struct buffer losses; /* A line for each reason that the recorder gave. */
	/* If this is set, it is called after each chunk of passes has been read. */
	void (*progress)(const struct capture *capture, size_t more_bytes);
};

/* The capture takes over @fd, and must be closed even on failure. @path is for messages. */
int capture_open(struct capture *capture, int fd, const char *path, struct rawpmu_error *error);
void capture_close(struct capture *capture);
/* Reads a chunk's payload, and checks its checksum the first time. */
int capture_read_chunk(const struct capture *capture, struct passes_chunk *chunk, void *payload,
		       struct rawpmu_error *error);

/* For capture_open() and capture_close(): these make and free what the functions below return. */
int name_regions(struct capture *capture, struct rawpmu_error *error);
void free_region_names(struct captured_region *region);
/* Adds "#2", "#3" and so on to each allocated name that is a repeat. False: out of memory. */
bool make_names_distinct(char **names, size_t count);

/* The region's name, its core type on a hybrid CPU, and whatever sets it apart from a namesake. */
const char *region_title(const struct captured_region *region);
/*
 * What follows the region's name at the start of @text, or NULL. The name may have any of the parts
 * that a title can have.
 */
const char *after_region_name(const struct captured_region *region, const char *text);
/* Whether the region has that name or title. Every region is wanted if @name is NULL. */
bool region_is_wanted(const struct captured_region *region, const char *name);
/* A stage's name, or NULL for row 0. No two rows or columns of a region get the same name. */
const char *row_name(const struct captured_region *region, unsigned int row);
/* An event's name, or "ns" for column 0. */
const char *column_name(const struct captured_region *region, unsigned int column);
/* The column's name, with its privilege level unless the name ends in that already. */
const char *column_title(const struct captured_region *region, unsigned int column);
const char *flag_name(unsigned int bit);
/* Whether the backends of all the region's streams can see that flag. */
bool flag_is_known(const struct captured_region *region, unsigned int bit);

#endif
