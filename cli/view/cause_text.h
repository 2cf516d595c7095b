/* SPDX-License-Identifier: MIT */
/* The sentences that say why a tail is slow. The caller frees each text. */
#ifndef CLI_VIEW_CAUSE_TEXT_H
#define CLI_VIEW_CAUSE_TEXT_H

#include "analysis/explain/explain.h"

#define ASSOCIATIONS \
	"These are associations, not proof of cause: the slow passes had more of these."

/* A cause's words in a sentence. This one is not to be freed. */
const char *cause_words(enum cause cause);
/* A sentence on what to do about it, or NULL. */
const char *cause_advice(enum cause cause);
/* Why the tail is not explained, and what to try; empty if it is explained. */
char *verdict_text(const struct explanation *explanation);
/* A cause, with its stage, its share of the extra time and what to try. */
char *finding_text(const struct explanation *explanation, const struct finding *finding);
char *kind_text(const struct explanation *explanation, const struct kind *kind);
/* How to read the shares. */
char *caveat_text(const struct explanation *explanation);

#endif
