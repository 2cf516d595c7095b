/* SPDX-License-Identifier: MIT */
/* Says what a selection lacks, in a buffer, since its list of names can be long. */
#ifndef ANALYSIS_QUERY_CHECKS_H
#define ANALYSIS_QUERY_CHECKS_H

#include "analysis/query/view.h"

/* Adds a line if the capture lacks an unknown number of passes. */
void add_loss_warning(struct buffer *lines, const struct capture *capture);
/* Fails unless a region that @region names has a pass. NULL names them all. */
int require_passes(const struct capture *capture, const char *region, struct buffer *reason);
/* The same, once @view has applied @query to the capture. */
int require_matches(const struct capture_view *view, const struct capture *capture,
		    const struct query *query, const char *region, struct buffer *reason);

#endif
