/* SPDX-License-Identifier: MIT */
/* A pass's flags and values, as text and as JSON. */
#ifndef CLI_VIEW_PASS_H
#define CLI_VIEW_PASS_H

#include "analysis/stats/worst.h"
#include "view/json.h"

enum flag_separator { WITH_SPACES, WITH_COMMAS, FLAG_SEPARATORS };

/* The names of @flags. The text is never freed. */
const char *flags_text(unsigned int flags, enum flag_separator separator);
/* A stage's name, or "whole pass" for row 0. */
const char *row_label(const struct captured_region *region, unsigned int row);
/* The mask of column 0 and of the columns in which any of the @passes has a count. */
uint64_t counted_columns(const struct captured_region *region, struct kept_pass *const *passes,
			 size_t count);

void json_flags(struct json *json, const char *key, unsigned int flags);
/* Adds "ns" and "counts" to the open object, from one row of a pass's values. */
void json_values(struct json *json, const struct captured_region *region, const int64_t *row);
/* Adds those of the whole pass, and "stages" with those of each stage. */
void json_pass_values(struct json *json, const struct captured_region *region,
		      const int64_t *values);

#endif
