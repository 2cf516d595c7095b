/* SPDX-License-Identifier: MIT */
/* Whether a function would behave the same if the hook called it, in place of its caller. */
#ifndef ANALYSIS_PROLOGUE_CALLABLE_H
#define ANALYSIS_PROLOGUE_CALLABLE_H

#include "analysis/prologue/function.h"

/* Refuses an entry that is not reached as a function is. It needs only .entry to be filled in. */
int check_entry(const struct function *function, struct rawpmu_error *error);
/* Refuses code that depends on the flags, or on who called it, or on where it runs. */
int check_body(const struct function *function, struct rawpmu_error *error);

#endif
