// SPDX-License-Identifier: MIT
#include "view/html/page.h"
#include "view/html/assets.h"

#include <math.h>
#include <string.h>

/* A plot's margins, in pixels. */
enum { LEFT = 64, RIGHT = 26, TOP = 10, BOTTOM = 40 };
/* The least distance between two ticks. */
enum { X_TICK_PIXELS = 34, Y_TICK_PIXELS = 15 };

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
	if (axis->scale == LOGARITHMIC_FROM_ZERO)
		return log1p(value) / log1p(axis->most);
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

/* The first tick after @value, on an axis that has room for so many. */
static double next_tick(const struct axis *axis, double value, double room)
{
	double step = axis->scale == NINES ? 1 : round_up((axis->most - axis->least) / 5), decades;

	if (axis->scale == COUNTS)
		step = MAX(step, 1);
	if (axis->scale != LOGARITHMIC && axis->scale != LOGARITHMIC_FROM_ZERO)
		return (floor(value / step + 1e-6) + 1) * step;
	if (axis->scale == LOGARITHMIC_FROM_ZERO && value < 1)
		return value < 0 ? 0 : 10;
	decades = log10(axis->most / MAX(axis->least, 1));
	if (decades * 3.3 <= room)
		return round_up(value * 1.01);
	step = ceil(decades / room);
	return pow(10, (floor(log10(value) / step + 1e-6) + 1) * step);
}

static struct cell tick_label(const struct axis *axis, double value)
{
	struct cell cell;

	if (axis->scale == NINES)
		snprintf(cell.text, sizeof(cell.text), value ? "p%.9g" : "min",
			 100 - 100 / pow(10, value));
	else if (value >= 1e9)
		snprintf(cell.text, sizeof(cell.text), "%gG", value / 1e9);
	else if (value >= 1e4)
		snprintf(cell.text, sizeof(cell.text), "%g%s", value / (value >= 1e6 ? 1e6 : 1e3),
			 value >= 1e6 ? "M" : "k");
	else
		snprintf(cell.text, sizeof(cell.text), "%g", value + 0.0);
	return cell;
}

void plot_rule(const struct plot *plot, double x, double label_x, const char *label)
{
	fprintf(plot->out,
		"<line x1=\"%.1f\" x2=\"%.1f\" y1=\"%d\" y2=\"%d\"/><text x=\"%.1f\" y=\"%d\" "
		"text-anchor=\"middle\">",
		plot_x(plot, x), plot_x(plot, x), TOP, plot->height - BOTTOM, plot_x(plot, label_x),
		plot->height - BOTTOM + 14);
	print_markup(plot->out, "%s", label);
	fputs("</text>\n", plot->out);
}

static void draw_ticks(const struct plot *plot, const struct axis *axis)
{
	double room = axis == &plot->x ? (double)(plot->width - LEFT - RIGHT) / X_TICK_PIXELS :
					 (double)(plot->height - TOP - BOTTOM) / Y_TICK_PIXELS;
	double value = axis->scale == LOGARITHMIC ? axis->least :
						    axis->least - (axis->most - axis->least) / 1e4;

	for (int ticks = 0; ticks < 20 && (value = next_tick(axis, value, room)) <= axis->most;
	     ticks++) {
		double y = plot_y(plot, value);

		if (axis == &plot->x)
			plot_rule(plot, value, value, tick_label(axis, value).text);
		else
			fprintf(plot->out,
				"<line x1=\"%d\" x2=\"%d\" y1=\"%.1f\" y2=\"%.1f\"/><text x=\"%d\" "
				"y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
				LEFT, plot->width - RIGHT, y, y, LEFT - 6, y + 4,
				tick_label(axis, value).text);
	}
}

void plot_start(struct plot *plot, const char *caption)
{
	widen(&plot->x);
	widen(&plot->y);
	fprintf(plot->out, "<figure style=\"width: %dpx\">", plot->width);
	element(plot->out, "figcaption", caption);
	fprintf(plot->out, "<svg role=\"img\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n",
		plot->width, plot->height, plot->width, plot->height);
	if (plot->x.scale != STRIPS)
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
