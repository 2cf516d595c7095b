/* SPDX-License-Identifier: MIT */
/* Applies the user's query to a capture, and says what it has left out or could not do. */
#ifndef CLI_OS_CAPTURE_VIEW_H
#define CLI_OS_CAPTURE_VIEW_H

#include "analysis/query/view.h"
#include "os/capture_file.h"

/* As open_capture(), with the query applied. Exits if no pass is left. */
void open_view(struct capture_view *view, struct capture *capture, struct capture_source source,
	       const struct query *query, const char *region);
/* For the passes of a moment, of which none may be left. */
void open_live_view(struct capture_view *view, struct capture *capture, const struct query *query,
		    const char *region);
/* Closes the capture too. */
void close_view(struct capture_view *view, struct capture *capture);

#endif
