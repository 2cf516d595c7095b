/* SPDX-License-Identifier: MIT */
/* Memory bandwidth, under one name for every memory controller that can count it. */
#ifndef ANALYSIS_SYSTEM_BANDWIDTH_H
#define ANALYSIS_SYSTEM_BANDWIDTH_H

#include "analysis/system/system.h"

/*
 * Adds the two metrics to the table of @catalog, which must be extended. Where they can have no
 * value they are added all the same, and @reason says why; its .code is 0 otherwise.
 */
int add_bandwidth_metrics(struct catalog *catalog, struct rawpmu_error *reason,
			  struct rawpmu_error *error);

#endif
