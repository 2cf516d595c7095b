// SPDX-License-Identifier: MIT
#include "view/html/page.h"
#include "view/html/assets.h"

#include <math.h>
#include <string.h>

/* A plot's margins, in pixels. */
enum { LEFT = 64, RIGHT = 18, TOP = 10, BOTTOM = 40 };

void page_start(FILE *out, const char *title, const char *more_style, bool has_script)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'%s\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n<style>%s%s</style>\n",
		has_script ? "; script-src 'unsafe-inline'" : "", page_css, more_style);
	element(out, "title", title);
	fputs("</head><body>\n", out);
	element(out, "h1", title);
}

void page_end(FILE *out)
{
	fputs("</body></html>\n", out);
}

void element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	print_markup(out, "%s", text);
	fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

/* How far along the axis a value is, from 0 to 1. */
static double fraction(const struct axis *axis, double value)
{
	value = MAX(MIN(value, axis->most), axis->least);
	if (axis->scale == LOGARITHMIC)
		return log(value / axis->least) / log(axis->most / axis->least);
	return (value - axis->least) / (axis->most - axis->least);
}

double plot_x(const struct plot *plot, double value)
{
	return LEFT + fraction(&plot->x, value) * (plot->width - LEFT - RIGHT);
}

double plot_y(const struct plot *plot, double value)
{
	return plot->height - BOTTOM - fraction(&plot->y, value) * (plot->height - TOP - BOTTOM);
}

/* The least of 1, 2, 5, 10, 20 and so on that is at least @value. */
static double round_up(double value)
{
	double power = pow(10, floor(log10(value))), digits = value / power * (1 - 1e-9);

	return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

static void widen(struct axis *axis)
{
	if (axis->scale == LOGARITHMIC) {
		axis->least = MAX(axis->least, 1) / 1.2;
		axis->most = MAX(axis->most * 1.2, axis->least * 4);
	} else if (!(axis->most > axis->least)) {
		axis->most = axis->least + 1;
	}
}

/* The first tick after @value. */
static double next_tick(const struct axis *axis, double value)
{
	double step = axis->scale == NINES ? 1 : round_up((axis->most - axis->least) / 5);

	if (axis->scale != LOGARITHMIC)
		return (floor(value / step + 1e-6) + 1) * step;
	return axis->most / axis->least > 1000 ? pow(10, floor(log10(value) + 1e-6) + 1) :
						 round_up(value * 1.01);
}

static struct cell tick_label(const struct axis *axis, double value)
{
	struct cell cell;

	if (axis->scale == NINES)
		snprintf(cell.text, sizeof(cell.text), value ? "p%.9g" : "min",
			 100 - 100 / pow(10, value));
	else if (value >= 1e4)
		snprintf(cell.text, sizeof(cell.text), "%g%s", value / (value >= 1e6 ? 1e6 : 1e3),
			 value >= 1e6 ? "M" : "k");
	else
		snprintf(cell.text, sizeof(cell.text), "%g", value + 0.0);
	return cell;
}

static void draw_ticks(const struct plot *plot, const struct axis *axis)
{
	double value = axis->scale == LOGARITHMIC ? axis->least :
						    axis->least - (axis->most - axis->least) / 1e4;

	for (int ticks = 0; ticks < 20 && (value = next_tick(axis, value)) <= axis->most; ticks++) {
		double x = plot_x(plot, value), y = plot_y(plot, value);

		if (axis == &plot->x)
			fprintf(plot->out,
				"<line x1=\"%.1f\" x2=\"%.1f\" y1=\"%d\" y2=\"%d\"/><text "
				"x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">",
				x, x, TOP, plot->height - BOTTOM, x, plot->height - BOTTOM + 14);
		else
			fprintf(plot->out,
				"<line x1=\"%d\" x2=\"%d\" y1=\"%.1f\" y2=\"%.1f\"/><text x=\"%d\" "
				"y=\"%.1f\" text-anchor=\"end\">",
				LEFT, plot->width - RIGHT, y, y, LEFT - 6, y + 4);
		fprintf(plot->out, "%s</text>\n", tick_label(axis, value).text);
	}
}

void plot_start(struct plot *plot, const char *caption)
{
	widen(&plot->x);
	widen(&plot->y);
	fputs("<figure>", plot->out);
	element(plot->out, "figcaption", caption);
	fprintf(plot->out, "<svg role=\"img\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n",
		plot->width, plot->height, plot->width, plot->height);
	draw_ticks(plot, &plot->x);
	draw_ticks(plot, &plot->y);
	fprintf(plot->out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">",
		(plot->width + LEFT - RIGHT) / 2, plot->height - 8);
	print_markup(plot->out, "%s", plot->x.title);
	fprintf(plot->out,
		"</text><text transform=\"translate(14 %d) rotate(-90)\" text-anchor=\"middle\">",
		(plot->height + TOP - BOTTOM) / 2);
	print_markup(plot->out, "%s", plot->y.title);
	fputs("</text>\n", plot->out);
}

void plot_dot(const struct plot *plot, double x, double y, const char *class)
{
	fprintf(plot->out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"2\"/>", class,
		plot_x(plot, x), plot_y(plot, y));
}

void plot_end(const struct plot *plot)
{
	fputs("\n</svg></figure>\n", plot->out);
}
