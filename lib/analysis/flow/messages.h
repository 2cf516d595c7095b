/* SPDX-License-Identifier: MIT */
/* Puts a flow's messages together from the passes of its hops. */
#ifndef ANALYSIS_FLOW_MESSAGES_H
#define ANALYSIS_FLOW_MESSAGES_H

#include "analysis/flow/flow.h"

/* Counts the messages of a flow that has been joined, and its arrivals. */
void count_messages(struct flow *flow);
/* This is each_pass() for a flow. The messages come in the order of the last hop's records. */
int read_messages(const struct selection *selection, pass_visitor *visit, void *data,
		  struct rawpmu_error *error);
/* The nanoseconds from a record's arrival to its start, or RAWPMU_NO_COUNT if it has no usable one.
 */
int64_t wait_since_arrival(const struct stream *stream, const struct record *record);

#endif
