/* SPDX-License-Identifier: MIT */
/* Checks the arguments of rawpmu_region_with(). */
#ifndef PROBE_RECORDER_ARGUMENTS_H
#define PROBE_RECORDER_ARGUMENTS_H

#include "probe/recorder/region.h"

/* Fills in the options of @region, which is all zeros, and its own, stages' and values' names. */
int read_region_arguments(struct region *region, const char *name, const char *stages,
			  const struct rawpmu_region_opts *given, struct rawpmu_error *error);

#endif
