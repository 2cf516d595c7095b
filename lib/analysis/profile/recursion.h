/* SPDX-License-Identifier: MIT */
/* A hooked function that calls itself has passes inside passes. A sample goes to the outermost. */
#ifndef ANALYSIS_PROFILE_RECURSION_H
#define ANALYSIS_PROFILE_RECURSION_H

#include "analysis/capture/passes.h"

/* As each_pass(), without the passes that lie inside another of their own stream. */
int each_outermost_pass(const struct selection *selection,
			void (*visit)(const struct pass *pass, void *data), void *data,
			struct rawpmu_error *error);

#endif
