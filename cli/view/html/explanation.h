/* SPDX-License-Identifier: MIT */
/* The part of the report's page that explains the tail. */
#ifndef CLI_VIEW_HTML_EXPLANATION_H
#define CLI_VIEW_HTML_EXPLANATION_H

#include "analysis/explain/explain.h"

#include <stdio.h>

void write_explanation(FILE *out, const struct explanation *e);

#endif
