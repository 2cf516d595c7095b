/* SPDX-License-Identifier: MIT */
/* The explanation of a region's tail, as text or as JSON. */
#ifndef CLI_VIEW_EXPLANATION_H
#define CLI_VIEW_EXPLANATION_H

#include "analysis/explain/explain.h"
#include "view/json.h"

void print_explanation(const struct capture *capture, const struct explanation *explanation);
void json_explanation(struct json *json, const struct capture *capture,
		      const struct explanation *explanation);

#endif
