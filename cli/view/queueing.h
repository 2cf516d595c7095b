/* SPDX-License-Identifier: MIT */
/* What held up a queue, in words and in JSON. */
#ifndef CLI_VIEW_QUEUEING_H
#define CLI_VIEW_QUEUEING_H

#include "analysis/explain/explain.h"
#include "view/json.h"

/* Adds sentences that follow those of a finding. */
void add_queueing_text(struct buffer *text, const struct explanation *explanation,
		       const struct queueing *queueing);
/* Adds a sentence if even the typical message of a flow waits behind many others. */
void add_standing_queue(struct buffer *text, const struct explanation *explanation);
/* Adds "queue" to the open object. */
void json_queueing(struct json *json, const struct flow *flow, const struct queueing *queueing);

#endif
