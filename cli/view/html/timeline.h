/* SPDX-License-Identifier: MIT */
/* The time axis of a region's passes. Several runs stand side by side, each in its own strip. */
#ifndef CLI_VIEW_HTML_TIMELINE_H
#define CLI_VIEW_HTML_TIMELINE_H

#include "view/html/page.h"

struct run_span {
	bool has_passes;
	int64_t first_unix_ns, last_unix_ns;
	unsigned int strip;
};

struct timeline {
	struct run_span *runs; /* One for each of the capture's. */
	unsigned int run_count, strips;
	double unit_ns; /* Of the axis, if there is one strip. */
};

struct timeline timeline_new(unsigned int runs);
void timeline_add(struct timeline *timeline, unsigned int run, int64_t unix_ns);
/* After the last pass: starts the plot, against @y. */
struct plot timeline_start(struct timeline *timeline, FILE *out, struct axis y);
/* A pass's value on the plot's horizontal axis. */
double timeline_place(const struct timeline *timeline, unsigned int run, int64_t unix_ns);
void timeline_free(struct timeline *timeline);

#endif
