/* SPDX-License-Identifier: MIT */
/* The sentence that says which passes are slow, or when, with its evidence. */
#ifndef CLI_VIEW_PATTERN_TEXT_H
#define CLI_VIEW_PATTERN_TEXT_H

#include "analysis/explain/explain.h"

/* The caller frees the text. */
char *pattern_text(const struct explanation *explanation, const struct pattern *pattern);
/* A pattern in a named value, as --where would take it; "" if the value is unknown. The caller
 * frees it. */
char *value_condition(const struct pattern *pattern);

#endif
