/* SPDX-License-Identifier: MIT */
/* The sentences that explain a tail, for the terminal, JSON and the page alike. */
#ifndef CLI_VIEW_EXPLANATION_H
#define CLI_VIEW_EXPLANATION_H

#include "analysis/explain/explain.h"

#define ASSOCIATIONS \
	"These are associations, not proof of cause: the slow passes had more of these."

/* Why the tail is not explained, and what to try; empty if it is explained. The caller frees it. */
char *verdict_text(const struct explanation *explanation);
/* A cause, with its stage and its share of the extra time. The caller frees it. */
char *finding_text(const struct explanation *explanation, const struct finding *finding);

#endif
