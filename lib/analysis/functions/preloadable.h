/* SPDX-License-Identifier: MIT */
/* Whether a program will load a library that LD_PRELOAD names. */
#ifndef ANALYSIS_FUNCTIONS_PRELOADABLE_H
#define ANALYSIS_FUNCTIONS_PRELOADABLE_H

#include "common/support/base.h"

/*
 * A refusal's text is a clause, such as "it is ...". A script passes, since the programs that it
 * runs inherit the variable, and *@is_script says so. A file that cannot be read passes too.
 */
int check_preloadable(const char *path, bool *is_script, struct rawpmu_error *error);

#endif
