/* SPDX-License-Identifier: MIT */
/* Writes JSON. The key is NULL for the outermost value, and inside an array. */
#ifndef CLI_VIEW_JSON_H
#define CLI_VIEW_JSON_H

#include "common/support/base.h"

#include <stdio.h>

struct json {
	FILE *out;
	bool one_line;
	int depth;
	bool has_member;
	char closers[32];
};

void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
/* Closing the outermost value ends the line. */
void json_close(struct json *json);

/* NULL, RAWPMU_NO_COUNT and NaN are written as null. */
void json_string(struct json *json, const char *key, const char *value);
void json_count(struct json *json, const char *key, int64_t value);
void json_number(struct json *json, const char *key, double value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
/* Writes a string such as "0x3f7", or null unless the value is @present. */
void json_hex(struct json *json, const char *key, uint64_t value, bool present);
/* Writes an array with a string for each line. */
void json_lines(struct json *json, const char *key, const char *text);

#endif
