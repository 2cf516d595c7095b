/* SPDX-License-Identifier: MIT */
/* Self-contained pages, and plots in SVG. */
#ifndef CLI_VIEW_HTML_PAGE_H
#define CLI_VIEW_HTML_PAGE_H

#include "view/escape.h"
#include "view/text.h"

/* The page may load nothing, and run a script only if @has_script. */
void page_start(FILE *out, const char *title, const char *more_style, bool has_script);
void page_end(FILE *out);
/* Writes <tag>text</tag>, with the text escaped. @tag may have attributes. */
void element(FILE *out, const char *tag, const char *text);

enum scale {
	LINEAR,
	COUNTS, /* linear, with ticks only at whole numbers */
	LOGARITHMIC,
	LOGARITHMIC_FROM_ZERO, /* the logarithm of one more than the value */
	NINES, /* 1 is p90, 2 is p99, and so on */
	STRIPS, /* linear, with no ticks but those of plot_rule() */
};

struct axis {
	const char *title;
	enum scale scale;
	double least, most;
};

struct plot {
	FILE *out;
	int width, height;
	struct axis x, y;
};

/* Widens the axes where they need it, and draws them. */
void plot_start(struct plot *plot, const char *caption);
/* These give the pixel of a value. */
double plot_x(const struct plot *plot, double value);
double plot_y(const struct plot *plot, double value);
/* Draws a vertical line at @x, and writes @label under the axis at @label_x. */
void plot_rule(const struct plot *plot, double x, double label_x, const char *label);
void plot_dot(const struct plot *plot, double x, double y, const char *class);
void plot_end(const struct plot *plot);

#endif
