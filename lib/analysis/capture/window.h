/* SPDX-License-Identifier: MIT */
/* The stretch of time that --from and --to ask for. */
#ifndef ANALYSIS_CAPTURE_WINDOW_H
#define ANALYSIS_CAPTURE_WINDOW_H

#include "common/support/base.h"

/* As the user typed them. Either may be NULL. */
struct window_request {
	const char *from, *to;
};

/* In Unix nanoseconds. A pass belongs to it if it begins at .from or later, and before .to. */
struct window {
	int64_t from, to;
};

#define ALL_OF_TIME ((struct window){ INT64_MIN, INT64_MAX })

struct time_text {
	char text[48];
};

/* Checks the request, and says whether resolving it needs to know what the capture covers. */
int check_window(const struct window_request *request, bool *is_relative,
		 struct rawpmu_error *error);
/* @covered runs from the capture's first pass to its last. */
int resolve_window(const struct window_request *request, struct window covered,
		   struct window *window, struct rawpmu_error *error);
/* In the local time zone, and in a form that --from takes. */
struct time_text time_text(int64_t unix_ns);

static inline bool window_is_set(const struct window *window)
{
	return window->from != INT64_MIN || window->to != INT64_MAX;
}

/* Whether any time from @least to @greatest is in the window. */
static inline bool window_meets(const struct window *window, int64_t least, int64_t greatest)
{
	return greatest >= window->from && (least < window->to || window->to == INT64_MAX);
}

#endif
