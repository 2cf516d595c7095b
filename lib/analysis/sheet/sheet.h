/* SPDX-License-Identifier: MIT */
/*
 * A sheet has a row for each pass, and the columns of all the wanted regions together. The CSV
 * export and the Arrow stream are both written from one.
 */
#ifndef ANALYSIS_SHEET_SHEET_H
#define ANALYSIS_SHEET_SHEET_H

#include "analysis/capture/passes.h"

/* Every sheet begins with these columns. */
enum sheet_fixed_column {
	SHEET_REGION,
	SHEET_RUN,
	SHEET_PID,
	SHEET_TID,
	SHEET_SEQUENCE,
	SHEET_UNIX_NS,
	SHEET_TAG,
	SHEET_FLAGS,
	SHEET_FIXED_COLUMNS
};

/* Where a column's value is in a pass: at an index into .values, or at one of these. */
enum {
	SOURCE_NONE = -1,
	SOURCE_ARRIVAL = MAX_ROWS * MAX_COLUMNS,
	SOURCE_ATTACHED,
	SOURCE_WEIGHT = SOURCE_ATTACHED + MAX_ATTACHED,
	SOURCE_STREAM
};

/* Columns that are added at the end. A thinned region brings the first whether asked or not. */
enum sheet_extra { SHEET_WITH_WEIGHT = 1, SHEET_WITH_STREAM = 2 };

struct sheet_column {
	char *label; /* What regions share the column by. Unlike a heading, it may be a repeat. */
	bool is_measured; /* A value that is named like an event must not share its column. */
};

struct sheet {
	char **headings;
	size_t count;
	struct sheet_column *shared; /* The columns between the fixed ones and the extras. */
	size_t shared_count;
	unsigned int extras;
};

/* For the regions that @region names, or all if it is NULL. Free the sheet even on failure. */
int sheet_lay_out(struct sheet *sheet, const struct capture *capture, const char *region,
		  unsigned int extras, struct rawpmu_error *error);
void sheet_free(struct sheet *sheet);
/* Sets the source of each of the sheet's columns in @region. The fixed ones have SOURCE_NONE. */
int sheet_find_sources(const struct sheet *sheet, const struct captured_region *region,
		       int *sources, struct rawpmu_error *error);

/* RAWPMU_NO_COUNT if it is unknown. */
static inline int64_t sheet_value(const struct pass *pass, int source)
{
	if (source == SOURCE_NONE)
		return RAWPMU_NO_COUNT;
	if (source < SOURCE_ARRIVAL)
		return pass->values[source];
	if (source == SOURCE_ARRIVAL)
		return pass_arrival(pass);
	if (source < SOURCE_WEIGHT)
		return pass->attached[source - SOURCE_ATTACHED];
	return source == SOURCE_WEIGHT ? (int64_t)pass->weight : (int64_t)pass->stream->number;
}

#endif
