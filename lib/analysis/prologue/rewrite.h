/* SPDX-License-Identifier: MIT */
/* Writing displaced instructions as code that can run anywhere. */
#ifndef ANALYSIS_PROLOGUE_REWRITE_H
#define ANALYSIS_PROLOGUE_REWRITE_H

#include "analysis/prologue/displaced.h"

/* Fills in the original bytes, the code, its fixups, its call and its detours. */
void rewrite(const struct function *function, const struct displaced *displaced,
	     struct moved_prologue *moved);

#endif
