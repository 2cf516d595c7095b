/* SPDX-License-Identifier: MIT */
/* What a file has in place of a function that it lacks. */
#ifndef ANALYSIS_FUNCTIONS_NEAREST_H
#define ANALYSIS_FUNCTIONS_NEAREST_H

#include "analysis/functions/object.h"
#include "analysis/functions/spec.h"

enum { MOST_NEAR_NAMES = 3 };

/* The caller frees the names, which are NULL where there are fewer. */
struct near_names {
	char *names[MOST_NEAR_NAMES];
	bool differ_in_parameters; /* They are overloads of the name that was typed. */
	bool is_data; /* A variable has the name. */
};

struct near_names find_near_names(const struct object *object, const struct function_spec *spec);

#endif
