// SPDX-License-Identifier: MIT
#include "view/html/report.h"
#include "analysis/stats/histogram.h"
#include "analysis/stats/report.h"
#include "os/capture_file.h"
#include "os/memory.h"
#include "view/html/explanation.h"
#include "view/html/page.h"
#include "view/pass.h"
#include "view/provenance.h"

#include <inttypes.h>
#include <math.h>

enum { SAMPLED = 1500, SLOWEST_DRAWN = 300, LISTED = 10, CURVE_POINTS = 120 };

struct dot {
	int64_t unix_ns, values[MAX_COLUMNS];
	unsigned int flags;
};

struct view {
	FILE *out;
	const struct captured_region *region;
	struct summary summary;
	struct explanation explanation;
	struct worst worst;
	struct dot *dots;
	size_t dot_count;
	unsigned short random[3];
};

static void add_dot(struct view *v, int64_t unix_ns, unsigned int flags, const int64_t *values)
{
	struct dot dot = { .unix_ns = unix_ns, .flags = flags };

	memcpy(dot.values, values, v->region->columns * sizeof(*values));
	if (*values != RAWPMU_NO_COUNT)
		push(v->dots, v->dot_count, dot);
}

/* The dots are chosen at random, since every Nth pass could miss a period in the workload. */
static void sample_pass(const struct pass *pass, void *data)
{
	struct view *v = data;

	worst_visit(pass, &v->worst);
	if (erand48(v->random) * (double)v->region->passes < SAMPLED)
		add_dot(v, pass_unix_ns(pass), pass->flags, pass->values);
}

/* The class that gives a dot its colour in page.css. */
static const char *class_of(const struct view *v, const struct dot *dot)
{
	bool slow = v->explanation.tail.passes && dot->values[0] >= v->explanation.threshold_ns;

	return dot->flags ? "flag" : slow ? "slow" : "plain";
}

static struct axis time_axis(const struct view *v)
{
	return (struct axis){ "nanoseconds", LOGARITHMIC, (double)v->summary.series->min,
			      (double)v->summary.series->max };
}

static void draw_percentiles(const struct view *v)
{
	const struct series *ns = v->summary.series;
	struct plot plot = {
		v->out, 540, 250, { "percentile", NINES, 0, log10((double)ns->count) }, time_axis(v)
	};
	size_t bucket = bucket_of(ns->min, SUMMARY_BITS);
	uint64_t seen = ns->histogram[bucket];

	plot_start(&plot, "Latency by percentile");
	fputs("<polyline points=\"", v->out);
	for (int point = 0; point <= CURVE_POINTS; point++) {
		double nines = plot.x.most * point / CURVE_POINTS;
		uint64_t rank = ns->count + 1 -
				(uint64_t)MAX(llround((double)ns->count / pow(10, nines)), 1);

		while (seen < rank)
			seen += ns->histogram[++bucket];
		fprintf(v->out, "%.1f,%.1f ", plot_x(&plot, nines),
			plot_y(&plot, (double)bucket_at(bucket, SUMMARY_BITS).least));
	}
	fputs("\"/>", v->out);
	plot_end(&plot);
}

static void draw_timeline(const struct view *v)
{
	double first = (double)v->summary.first_unix_ns;
	struct plot plot = { v->out,
			     540,
			     250,
			     { "seconds", LINEAR, 0,
			       ((double)v->summary.last_unix_ns - first) / 1e9 },
			     time_axis(v) };

	plot_start(&plot, "Passes over time");
	for (const struct dot *dot = v->dots; dot < v->dots + v->dot_count; dot++)
		plot_dot(&plot, ((double)dot->unix_ns - first) / 1e9, (double)dot->values[0],
			 class_of(v, dot));
	plot_end(&plot);
}

static void draw_counter(const struct view *v, unsigned int column)
{
	const struct series *series = series_at(&v->summary, 0, column);
	struct plot plot = { v->out,
			     262,
			     200,
			     { column_title(v->region, column), LINEAR, (double)MIN(series->min, 0),
			       (double)series->max },
			     time_axis(v) };

	if (!series->count)
		return;
	plot_start(&plot, "");
	for (const struct dot *dot = v->dots; dot < v->dots + v->dot_count; dot++)
		if (dot->values[column] != RAWPMU_NO_COUNT)
			plot_dot(&plot, (double)dot->values[column], (double)dot->values[0],
				 class_of(v, dot));
	plot_end(&plot);
}

static void number_element(FILE *out, int64_t value)
{
	element(out, "td", count_cell(value).text);
}

static void draw_stages(const struct view *v)
{
	const struct summary *sides[] = { &v->explanation.typical, &v->explanation.tail };
	int side_count = sides[1]->passes ? 2 : 1;
	int64_t longest = 1;

	for (unsigned int row = 1; row < v->region->rows; row++)
		for (int side = 0; side < side_count; side++)
			longest = MAX(longest,
				      series_at(sides[side], row, 0)->percentiles[AT_MEDIAN]);
	element(v->out, "h3", "Stages: median nanoseconds");
	fputs("<div class=\"scroll\"><table>\n", v->out);
	for (unsigned int row = 1; row < v->region->rows; row++) {
		for (int side = 0; side < side_count; side++) {
			int64_t ns = series_at(sides[side], row, 0)->percentiles[AT_MEDIAN];

			fputs("<tr>", v->out);
			element(v->out, "th", side ? "" : row_name(v->region, row));
			element(v->out, "td", side ? "tail" : "typical");
			number_element(v->out, ns);
			fprintf(v->out,
				"<td><svg width=\"600\" height=\"11\"><rect class=\"%s\" "
				"height=\"11\" width=\"%.1f\"/></svg></td></tr>\n",
				side ? "slow" : "plain",
				600.0 * (double)MAX(ns, 0) / (double)longest);
		}
	}
	fputs("</table></div>\n", v->out);
}

static void write_percentiles(const struct view *v)
{
	fputs("<h3>Percentiles</h3>\n<div class=\"scroll\"><table>"
	      "<thead><tr><th></th><th></th><td>count</td><td>min</td><td>p50</td>"
	      "<td>p90</td><td>p99</td><td>p99.9</td><td>max</td></tr></thead>\n",
	      v->out);
	for (unsigned int i = 0; i < v->region->rows * v->region->columns; i++) {
		unsigned int row = i / v->region->columns, column = i % v->region->columns;
		const struct series *series = &v->summary.series[i];

		if (!series->count && row)
			continue;
		fputs("<tr>", v->out);
		element(v->out, "th", column ? "" : row_label(v->region, row));
		element(v->out, "th", column_title(v->region, column));
		number_element(v->out, (int64_t)series->count);
		number_element(v->out, series->min);
		for (size_t p = 0; p < REPORT_PERCENTILES; p++)
			number_element(v->out, series->percentiles[p]);
		number_element(v->out, series->max);
		fputs("</tr>\n", v->out);
	}
	fputs("</table></div>\n", v->out);
}

static void write_worst(const struct view *v, size_t listed)
{
	const struct captured_region *region = v->region;

	fputs("<h3>The slowest passes</h3>\n<div class=\"scroll\"><table>"
	      "<thead><tr><th>tag</th><th>flags</th><td>ns</td>",
	      v->out);
	for (unsigned int row = 1; row < region->rows; row++)
		element(v->out, "td", row_name(region, row));
	for (unsigned int column = 1; column < region->columns; column++)
		element(v->out, "td", column_title(region, column));
	fputs("</tr></thead>\n", v->out);
	for (size_t i = 0; i < MIN(listed, v->worst.count); i++) {
		const struct kept_pass *pass = v->worst.passes[i];

		fprintf(v->out, "<tr><th>%" PRIu64 "</th>", pass->tag);
		element(v->out, "th", flags_text(pass->flags, WITH_COMMAS));
		for (unsigned int row = 0; row < region->rows; row++)
			number_element(v->out, pass->values[(size_t)row * region->columns]);
		for (unsigned int column = 1; column < region->columns; column++)
			number_element(v->out, pass->values[column]);
		fputs("</tr>\n", v->out);
	}
	fputs("</table></div>\n", v->out);
}

static void write_heading(const struct view *v, const struct selection *selection)
{
	char *lines = provenance(selection->capture, v->region, NULL), *rest;

	element(v->out, "h2", region_title(v->region));
	fprintf(v->out, "<p>%s passes, %s dropped; ", count_cell((int64_t)v->summary.passes).text,
		dropped_cell(v->region->dropped, selection->capture->loss_unknown).text);
	if (selection->clean)
		fputs("the disturbed ones are left out.</p>\n", v->out);
	else if (v->region->flags_known)
		fprintf(v->out, "%s disturbed, and included.</p>\n",
			count_cell((int64_t)v->summary.disturbed).text);
	else
		fputs("this backend cannot see which were disturbed.</p>\n", v->out);
	for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		element(v->out, "p class=\"dim\"", line);
	free(lines);
}

static void write_region(struct view *v, const struct selection *selection, size_t listed)
{
	write_heading(v, selection);
	if (!v->summary.series->count)
		return;
	write_explanation(v->out, &v->explanation);
	fputs("<div class=\"plots\">", v->out);
	draw_percentiles(v);
	draw_timeline(v);
	fprintf(v->out,
		"</div><p class=\"dim\">The dots are about %d passes at random and the %d slowest: "
		"<b class=\"plain\">ordinary</b>, "
		"<b class=\"slow\">in the tail</b>, <b class=\"flag\">disturbed</b>.</p>\n",
		SAMPLED, SLOWEST_DRAWN);
	if (v->region->rows > 1)
		draw_stages(v);
	if (v->region->first->layout.counters)
		element(v->out, "h3", "Counters against latency");
	fputs("<div class=\"plots\">", v->out);
	for (unsigned int column = 1; column < v->region->columns; column++)
		draw_counter(v, column);
	fputs("</div>\n", v->out);
	write_worst(v, listed);
	write_percentiles(v);
}

void write_html_report(FILE *out, const struct capture *capture, const char *region, bool clean,
		       size_t worst)
{
	char *title = format_text("rawpmu report: %s%s", capture->path,
				  capture->complete ? "" : " (cut short)");
	struct view *v = allocate(1, sizeof(*v));

	page_start(out, title, "", false);
	for (size_t i = 0; i < capture->region_count; i++) {
		struct summary_request request = { .percentile_count = REPORT_PERCENTILES,
						   .also = sample_pass,
						   .data = v };
		struct selection selection = select_all(capture, &capture->regions[i]);
		struct rawpmu_error error;

		if (!region_is_wanted(selection.region, region))
			continue;
		*v = (struct view){ out, selection.region, .random = { 1, 2, 3 } };
		selection.clean = clean;
		memcpy(request.percentiles, report_percentiles, sizeof(report_percentiles));
		if (!worst_init(&v->worst, v->region, MAX(worst, SLOWEST_DRAWN)))
			die_of_memory();
		check_reading(summarise(&selection, &request, &v->summary, &error) ||
				      explain_tail(&selection, 0, &v->explanation, &error),
			      &error);
		worst_sort(&v->worst);
		/* The slowest are drawn last, on top. */
		for (size_t n = MIN(v->worst.count, SLOWEST_DRAWN); n--;)
			add_dot(v, v->worst.passes[n]->unix_ns, v->worst.passes[n]->flags,
				v->worst.passes[n]->values);
		write_region(v, &selection, worst ? worst : LISTED);
		summary_free(&v->summary);
		explanation_free(&v->explanation);
		worst_free(&v->worst);
		free(v->dots);
	}
	page_end(out);
	free(v);
	free(title);
}
