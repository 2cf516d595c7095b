/* SPDX-License-Identifier: MIT */
/* The JSON that goes with a selection of passes. docs/data.md lists its keys. */
#ifndef ANALYSIS_READER_DESCRIPTION_H
#define ANALYSIS_READER_DESCRIPTION_H

#include "analysis/query/view.h"

#include <rawpmu/analysis.h>

/* The caller frees it. NULL if memory ran out. */
char *describe_passes(const struct capture *capture, const struct capture_view *view,
		      const struct rawpmu_passes_opts *opts);

#endif
