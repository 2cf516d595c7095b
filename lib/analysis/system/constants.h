/* SPDX-License-Identifier: MIT */
/* The facts about the host that perf's formulas use, such as #num_packages. */
#ifndef ANALYSIS_SYSTEM_CONSTANTS_H
#define ANALYSIS_SYSTEM_CONSTANTS_H

#include "analysis/system/system.h"

unsigned int count_sockets(void);
/* Does what struct catalog_extension asks of constant(). */
int host_constant(const struct catalog *catalog, const char *name, double *value,
		  struct rawpmu_error *error);
/* Whether perf offers such a fact as an event called @name. */
bool is_host_constant(const char *name);

#endif
