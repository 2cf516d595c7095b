/* SPDX-License-Identifier: MIT */
/* An open capture: its streams and regions. The passes stay in the file; passes.h reads them. */
#ifndef ANALYSIS_CAPTURE_CAPTURE_H
#define ANALYSIS_CAPTURE_CAPTURE_H

#include "analysis/capture/file.h"
#include "analysis/capture/stream.h"
#include "analysis/capture/window.h"
#include "common/events/event.h"
#include "common/support/buffer.h"

#include <sys/types.h>

enum { REGION_MAX_EVENTS = 63, CAPTURE_MAX_REGIONS = 4096, CAPTURE_MAX_RUNS = 4096 };
enum { CAPTURE_MAX_FILES = 1 << 16, MOST_LOSS_BYTES = 4096 };
enum { MAX_ROWS = 64, MAX_COLUMNS = 1 + REGION_MAX_EVENTS };
/* The threads of a region may name different values, and a flow has those of all its regions. */
enum { REGION_MAX_VALUES = 32, MAX_FIELDS = 8, MAX_ATTACHED = REGION_MAX_VALUES + MAX_FIELDS };
enum { MAX_GROUP_KEYS = 4 };

struct flow;
struct pass;
struct selection;

/* Where a chunk of passes lies, and which of its records belong to the capture. */
struct passes_chunk {
	off_t offset; /* The start of the payload. */
	uint32_t file, stream, bytes, crc;
	uint32_t stored, skipped, count; /* Its records: all, those before the wanted, and those. */
	uint32_t passes; /* How many the wanted records stand for. */
	uint64_t earlier_passes; /* The passes of its stream that come before it. */
	uint64_t first_sequence;
	uint32_t one_in;
	uint16_t
		lost; /* The passes since its stream's last chunk that are in neither, or 65,535. */
	uint8_t records_at; /* The bytes of the payload that come before the records. */
	bool is_packed, is_thinned;
	bool is_cut; /* Its histograms have passes that are not wanted. */
	bool verified; /* Its checksum has been checked already. */
};

/* The files that share a TSC: those of one command's recorder, or of a host's other recorders. */
struct timebase {
	uint64_t id;
	struct clock clock;
	unsigned int first_run, runs;
};

/* A stream, and how many of a region's passes are its own. */
struct member {
	const struct stream *stream;
	uint64_t passes;
};

/* Some bits of the tag, which read as a value. */
struct tag_field {
	const char *name;
	unsigned int low_bit, bits;
};

/* What all the passes of a group have under one name. */
struct group_key {
	const char *name;
	bool known, is_tag; /* Only a tag is unsigned. */
	int64_t value;
};

#define NESTING_NOTE                                                                           \
	"some passes include the hook's own work, since they made hooked calls themselves or " \
	"opened a library. Only a pass's own hook is subtracted"

/*
 * The streams that share a name, a list of stages and a type of core. The values of a pass are a
 * table. Row 0 is the whole pass and the other rows are its stages; column 0 is nanoseconds and
 * the other columns are events.
 *
 * A query makes regions too: some of the passes of a recorded region, or the messages of a flow.
 */
struct captured_region {
	const struct stream *first;
	struct event_list events; /* The events of all its streams together. */
	unsigned int rows, columns, flags_known;
	uint64_t passes, dropped, abandoned, unmatched;
	struct member *members;
	struct passes_chunk *chunks;
	size_t member_count, chunk_count;
	char *title, *row_names[MAX_ROWS], *column_names[MAX_COLUMNS], *column_titles[MAX_COLUMNS];
	/* The names of what the program attached to the passes, and then of the fields. */
	const char *attached_names[MAX_ATTACHED];
	unsigned int attached_count;
	bool has_arrivals;
	bool has_nesting; /* See NESTING_NOTE. */
	/* The recorder kept only some passes whole. .passes still counts them all. */
	bool is_thinned;
	int64_t slower_than_ns; /* Every slower pass is whole. */
	uint64_t kept; /* The passes that are whole. */
	bool is_cut; /* A window's edge goes through histograms, which cannot then be used. */
	uint64_t cut_passes; /* The estimate that takes their place. */

	/* Only a query sets the rest. */
	const struct tag_field *fields;
	unsigned int field_count, key_count;
	struct group_key keys[MAX_GROUP_KEYS];
	const char *condition; /* The text of what the passes must match, or NULL. */
	/* Whether a recorded pass is one of this region's. It reads the table if .keeps_by_table.
	 */
	bool (*keeps)(const struct captured_region *region, const struct pass *pass);
	bool keeps_by_table;
	const void *sieve; /* For .keeps. */

	struct flow *flow;
	/* The masks of a flow's rows that lie inside another, and of each row's counted columns. */
	uint64_t inner_rows;
	const uint64_t *counted;
	const uint16_t *groups; /* If this is set, it has only the messages that .group marks. */
	uint16_t group;
	int (*read_messages)(const struct selection *selection,
			     void (*visit)(const struct pass *pass, void *data), void *data,
			     struct rawpmu_error *error);
};

struct capture {
	const char *path; /* For messages. */
	struct buffer name; /* It holds .path if several were given. */
	struct capture_file *files;
	struct timebase *timebases;
	struct stream **streams;
	struct captured_region *regions; /* A query replaces these until it is undone. */
	size_t file_count, timebase_count, stream_count, region_count;
	void *region_names; /* A tree, with one region's first stream for each name. */
	struct window window;
	unsigned int runs;
	bool complete; /* False if a recorder was cut off, or is still running. */
	bool loss_unknown; /* More passes may be missing than are counted as dropped. */
	struct buffer losses; /* A line for each reason. */
	/* If this is set, it is called after each chunk of passes has been read. */
	void (*progress)(const struct capture *capture, size_t more_bytes);
};

/* The capture takes over @fd, and must be closed even on failure. @path is for messages. */
int capture_open(struct capture *capture, int fd, const char *path, struct rawpmu_error *error);
/*
 * Opens one or more files and folders as one capture, which must be closed even on failure. A path
 * of "-" is standard input. @window may be NULL.
 */
int capture_open_paths(struct capture *capture, const char *const *paths, size_t count,
		       const struct window_request *window, struct rawpmu_error *error);
void capture_close(struct capture *capture);
/* Says that an unknown number of passes is missing, and why. */
void note_loss(struct capture *capture, const char *format, ...) PRINTF(2);

/* The member for @stream, among @count that are in the order of their streams and include it. */
struct member *find_member(struct member *members, size_t count, const struct stream *stream);
/* Whether the stream's passes are meant to have a count in that row and column of the region. */
bool region_counts(const struct captured_region *region, const struct stream *stream,
		   unsigned int row, unsigned int column);

/* For capture_open() and capture_close(): these make and free what the functions below return. */
int name_regions(struct capture *capture, struct rawpmu_error *error);
/* A region with rows that are not its first stream's stages names those first. */
bool name_rows_and_columns(struct captured_region *region);
void free_region_names(struct captured_region *region);
/* Makes the title of a group's region, from that of the region that it is a part of. */
char *make_group_title(const struct captured_region *group, const char *whole_title);
/* Adds "#2", "#3" and so on to each allocated name that is a repeat. False: out of memory. */
bool make_names_distinct(char **names, size_t count);

/* The region's name, its core type on a hybrid CPU, and whatever sets it apart from a namesake. */
const char *region_title(const struct captured_region *region);
/*
 * What follows the region's name at the start of @text, or NULL. The name may have any of the parts
 * that a title can have.
 */
const char *after_region_name(const struct captured_region *region, const char *text);
/* Whether both are groups with the same values, or neither is a group. */
bool same_group(const struct captured_region *a, const struct captured_region *b);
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
