/* SPDX-License-Identifier: MIT */
/* The explanation of a region's tail: whole, as text or JSON, and its sentences for the page. */
#ifndef CLI_VIEW_EXPLANATION_H
#define CLI_VIEW_EXPLANATION_H

#include "analysis/explain/explain.h"
#include "view/json.h"

#define ASSOCIATIONS \
	"These are associations, not proof of cause: the slow passes had more of these."

/* Why the tail is not explained, and what to try; empty if it is explained. The caller frees it. */
char *verdict_text(const struct explanation *explanation);
/* A cause, with its stage and its share of the extra time. The caller frees it. */
char *finding_text(const struct explanation *explanation, const struct finding *finding);

void print_explanation(const struct capture *capture, const struct explanation *explanation);
void json_explanation(struct json *json, const struct capture *capture,
		      const struct explanation *explanation);

#endif
