/* SPDX-License-Identifier: MIT */
/* A pass's flags and values, as text and as JSON. */
#ifndef CLI_VIEW_PASS_H
#define CLI_VIEW_PASS_H

#include "analysis/stats/worst.h"
#include "view/json.h"
#include "view/text.h"

enum flag_separator { WITH_SPACES, WITH_COMMAS, FLAG_SEPARATORS };

/* --hex sets this. */
extern bool tags_in_hex;

struct cell tag_cell(uint64_t tag);
/* A number, or a string if it is in hexadecimal. */
void json_tag(struct json *json, const char *key, uint64_t tag);
/* Lists the known ones of a pass's attached values, as in "type=3 quantity=100". The caller frees
 * it. */
char *attached_text(const struct captured_region *region, const int64_t *attached);
/* Adds "values" to the open object, if the region has any. */
void json_attached(struct json *json, const struct captured_region *region,
		   const int64_t *attached);
/* Adds "by" to the open object, if the region is a group. */
void json_group(struct json *json, const struct captured_region *region);
/* Adds "stages", and in a flow those of each hop inside its own. @fill adds the rest of a stage. */
void json_stages(struct json *json, const struct captured_region *region,
		 void (*fill)(struct json *json, unsigned int row, const void *data),
		 const void *data);
/* The names of @flags. The text is never freed. */
const char *flags_text(unsigned int flags, enum flag_separator separator);
/* A stage's name, or "whole pass" or "end to end" for row 0. */
const char *row_label(const struct captured_region *region, unsigned int row);
/* "Region" or "Flow", and "passes" or "messages". */
const char *region_word(const struct captured_region *region);
const char *passes_word(const struct captured_region *region);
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
