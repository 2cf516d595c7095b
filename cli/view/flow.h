/* SPDX-License-Identifier: MIT */
/* How a flow was joined: what did not match, and how far its times can be trusted. */
#ifndef CLI_VIEW_FLOW_H
#define CLI_VIEW_FLOW_H

#include "analysis/flow/flow.h"
#include "view/json.h"

/* Adds a line for each thing that a reader of the flow's figures should know. */
void add_flow_notes(struct buffer *lines, const struct flow *flow);
/* Prints a table with a row for each hop. */
void print_joins(FILE *out, const struct flow *flow);
/* Adds "flow" to the open object. */
void json_flow(struct json *json, const struct flow *flow);

#endif
