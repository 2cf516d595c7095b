/* SPDX-License-Identifier: MIT */
/*
 * librawpmu-analysis: reads the passes of captures as an Arrow C stream. See docs/data.md.
 *
 * The library prints nothing, and any thread may call it. Names that end in _ are private.
 */
#ifndef RAWPMU_ANALYSIS_H
#define RAWPMU_ANALYSIS_H

#include <rawpmu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Apache Arrow's C data and stream interfaces, with the guards that its specification gives. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
	const char *format;
	const char *name;
	const char *metadata;
	int64_t flags;
	int64_t n_children;
	struct ArrowSchema **children;
	struct ArrowSchema *dictionary;
	void (*release)(struct ArrowSchema *);
	void *private_data;
};

struct ArrowArray {
	int64_t length;
	int64_t null_count;
	int64_t offset;
	int64_t n_buffers;
	int64_t n_children;
	const void **buffers;
	struct ArrowArray **children;
	struct ArrowArray *dictionary;
	void (*release)(struct ArrowArray *);
	void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
	int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
	int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
	const char *(*get_last_error)(struct ArrowArrayStream *);
	void (*release)(struct ArrowArrayStream *);
	void *private_data;
};

#endif

#define RAWPMU_PASSES_CLEAN 0x1U /* leave out the passes that have any flag */
#define RAWPMU_PASSES_WEIGHT 0x2U /* add the column "weight" even if no region is thinned */
#define RAWPMU_PASSES_STREAM 0x4U /* add the column "stream": its number in the description */

/* Which passes to read. Each text is as for the command's option of that name, or NULL. */
struct rawpmu_passes_opts {
	size_t size; /* sizeof(struct rawpmu_passes_opts) */
	const char *region; /* by default, all of them */
	const char *flow; /* regions to join by tag, such as "feed,book,gateway" */
	const char *where; /* a condition, such as "type == 3 && ns > 2us" */
	const char *field; /* bits of the tag as columns, such as "type=tag[63:56],side=tag[0]" */
	const char *from, *to; /* a time of day, a date and time, or an offset from the start */
	uint64_t flags; /* RAWPMU_PASSES_* */
};

/* A selection of passes, from rawpmu_passes_open(). */
struct rawpmu_passes;

#pragma GCC visibility push(default)

/*
 * Opens @count files or folders as one capture, and selects from it. @opts may be NULL for every
 * pass. The paths and the options are copied. What is recorded after this call is not read.
 *
 * Returns the selection, and clears @error. On failure returns NULL, and sets errno and @error. The
 * code is ENODATA if the capture has no such region or no such pass.
 */
struct rawpmu_passes *rawpmu_passes_open(const char *const *paths, size_t count,
					 const struct rawpmu_passes_opts *opts,
					 struct rawpmu_error *error);

/* Gives up the selection. Its streams stay usable. Does nothing if @passes is NULL. */
void rawpmu_passes_close(struct rawpmu_passes *passes);

/*
 * Returns a JSON object that says how the passes were measured and what is missing, or "" if
 * @passes is NULL. Show its "warnings" to the user. It is valid until the selection is closed.
 */
const char *rawpmu_passes_description(const struct rawpmu_passes *passes);

/*
 * Fills in @stream, which gives the passes from the first, with the columns of the CSV export. Its
 * schema has the description under the key "rawpmu". A selection can have many streams at once.
 *
 * A stream uses up to four of the CPUs that its caller may run on. Its threads block all signals,
 * and run only during its own calls. A forked child must open a selection of its own.
 *
 * Returns 0, and the caller must release the stream. On failure returns -1, and sets errno and
 * @error.
 */
int rawpmu_passes_stream(struct rawpmu_passes *passes, struct ArrowArrayStream *stream,
			 struct rawpmu_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
