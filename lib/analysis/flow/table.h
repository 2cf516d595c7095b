/* SPDX-License-Identifier: MIT */
/* The rows, columns and values of a flow's region, from those of its hops. */
#ifndef ANALYSIS_FLOW_TABLE_H
#define ANALYSIS_FLOW_TABLE_H

#include "analysis/flow/flow.h"

/* Fills in the flow's .region but for its numbers of passes, and each hop's places there. */
int lay_out_flow(struct flow *flow, struct rawpmu_error *error);
void free_flow_layout(struct flow *flow);

#endif
