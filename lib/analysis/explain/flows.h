/* SPDX-License-Identifier: MIT */
/* Puts the extra time of a flow's slow messages down to queueing, and to their own passes' causes.
 */
#ifndef ANALYSIS_EXPLAIN_FLOWS_H
#define ANALYSIS_EXPLAIN_FLOWS_H

#include "analysis/explain/attribution.h"

/* @typical and @tail have the medians of all the messages, and of those from @threshold_ns on. */
int attribute_flow(const struct selection *messages, const struct summary *typical,
		   const struct summary *tail, int64_t threshold_ns,
		   struct attribution *attribution, struct rawpmu_error *error);

#endif
