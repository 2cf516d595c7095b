/* SPDX-License-Identifier: MIT */
/* Whether control can reach a function's first bytes other than by calling it. */
#ifndef ANALYSIS_PROLOGUE_WAYS_IN_H
#define ANALYSIS_PROLOGUE_WAYS_IN_H

#include "analysis/prologue/function.h"

/* Refuses a function that itself jumps to its entry, or to any other address before @end. */
int check_loops(const struct function *function, uint64_t end, struct rawpmu_error *error);
/* Refuses one in which anything leads to an address that is after its start and before @end. */
int check_ways_in(const struct function *function, uint64_t end, struct rawpmu_error *error);

#endif
