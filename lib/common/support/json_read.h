/* SPDX-License-Identifier: MIT */
/* Reads an array of flat objects, which is the shape of perf's tables. */
#ifndef COMMON_SUPPORT_JSON_READ_H
#define COMMON_SUPPORT_JSON_READ_H

#include "common/support/base.h"

enum { JSON_MAX_MEMBERS = 64 };

struct json_object {
	const char *keys[JSON_MAX_MEMBERS], *values[JSON_MAX_MEMBERS];
	size_t count;
};

/* Returns the value of the member @key, or NULL if there is none. */
const char *json_member(const struct json_object *object, const char *key);

typedef int json_visitor(const struct json_object *object, void *data, struct rawpmu_error *error);

/*
 * Calls @visit for each object of the array in @text, until one call fails. The strings are
 * unescaped in place, so they last as long as @text does.
 */
int json_each_object(char *text, json_visitor *visit, void *data, struct rawpmu_error *error);

#endif
