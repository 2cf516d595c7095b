/* SPDX-License-Identifier: MIT */
/* What a perf.data file says of its events, its binaries and the machine that it is from. */
#ifndef ANALYSIS_PROFILE_PERF_HEADER_H
#define ANALYSIS_PROFILE_PERF_HEADER_H

#include "analysis/profile/perf_data.h"

/* Fills in the events, their ids, the listed build ids and the origin from .file. */
int read_perf_header(struct perf_data *data, struct rawpmu_error *error);

#endif
