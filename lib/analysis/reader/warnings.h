/* SPDX-License-Identifier: MIT */
/* What someone who sees only the rows of a selection would otherwise not know. */
#ifndef ANALYSIS_READER_WARNINGS_H
#define ANALYSIS_READER_WARNINGS_H

#include "analysis/query/view.h"

/* Adds a line for each warning about the regions that @region names. */
void add_selection_warnings(struct buffer *lines, const struct capture *capture,
			    const struct capture_view *view, const char *region);

#endif
