/* SPDX-License-Identifier: MIT */
/* How much of its caller's stack a function may use as arguments. */
#ifndef ANALYSIS_PROLOGUE_STACK_USE_H
#define ANALYSIS_PROLOGUE_STACK_USE_H

#include "analysis/prologue/function.h"

/* Chooses USUAL_STACK_BYTES or MOST_STACK_BYTES, or refuses a function that reads past both. */
int choose_stack_bytes(const struct function *function, uint32_t *bytes,
		       struct rawpmu_error *error);

#endif
