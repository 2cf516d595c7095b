/* SPDX-License-Identifier: MIT */
/* Whether the code at an address is a function that a stub can call in its caller's place. */
#ifndef ANALYSIS_FUNCTIONS_CALLABLE_H
#define ANALYSIS_FUNCTIONS_CALLABLE_H

#include "analysis/functions/object.h"

/* *@size becomes that of its symbol, or 0. A refusal's text is a clause, such as "it is ...". */
int check_function(const struct object *object, uint64_t address, uint64_t *size,
		   struct rawpmu_error *error);

#endif
