// SPDX-License-Identifier: MIT
#include "view/html/report.h"
#include "common/support/histogram.h"
#include "analysis/stats/report.h"
#include "os/capture_file.h"
#include "os/memory.h"
#include "view/html/explanation.h"
#include "view/html/timeline.h"
#include "view/html/waterfall.h"
#include "view/pass.h"
#include "view/provenance.h"

#include <math.h>

enum { SAMPLED = 1500, SLOWEST_DRAWN = 300, LISTED = 10, CURVE_POINTS = 120 };
/* A linear scale is given up where the largest value is so many times a usual one. */
enum { FLATTENS_A_PLOT = 8, FLATTENS_BARS = 200 };

struct dot {
	int64_t unix_ns, values[MAX_COLUMNS];
	unsigned int flags, run;
};

struct view {
	FILE *out;
	const struct captured_region *region;
	struct summary summary;
	struct explanation explanation;
	struct worst worst;
	struct timeline timeline;
	struct dot *dots;
	size_t dot_count;
	unsigned short random[3];
};

static void add_dot(struct view *v, const struct stream *stream, int64_t unix_ns,
		    unsigned int flags, const int64_t *values)
{
	struct dot dot = { .unix_ns = unix_ns, .flags = flags, .run = stream->run };

	memcpy(dot.values, values, v->region->columns * sizeof(*values));
	if (*values != RAWPMU_NO_COUNT)
		push(v->dots, v->dot_count, dot);
}

/* The dots are chosen at random, since every Nth pass could miss a period in the workload. */
static void sample_pass(const struct pass *pass, void *data)
{
	struct view *v = data;

	worst_visit(pass, &v->worst);
	timeline_add(&v->timeline, pass->stream->run, pass_unix_ns(pass));
	if (erand48(v->random) * (double)v->region->passes < (double)SAMPLED * pass->weight)
		add_dot(v, pass->stream, pass_unix_ns(pass), pass->flags, pass->values);
}

/*
 * They are drawn last, on top. Of many passes with equal times only the earliest were kept, and
 * those would look like a pattern, so they are left to chance.
 */
static void add_slowest_dots(struct view *v)
{
	struct kept_pass *const *passes = v->worst.passes;

	for (size_t n = MIN(v->worst.count, SLOWEST_DRAWN); n--;)
		if (v->worst.count <= SLOWEST_DRAWN ||
		    *passes[n]->values > *passes[SLOWEST_DRAWN]->values)
			add_dot(v, passes[n]->stream, passes[n]->unix_ns, passes[n]->flags,
				passes[n]->values);
}

/* The class that gives a dot its colour in page.css. */
static const char *class_of(const struct view *v, const struct dot *dot)
{
	bool slow = v->explanation.tail.passes && dot->values[0] >= v->explanation.threshold_ns;

	return dot->flags ? "flag" : slow ? "slow" : "plain";
}

static struct axis time_axis(const struct view *v)
{
	double least = (double)v->summary.series->min, most = (double)v->summary.series->max;

	if (most < FLATTENS_A_PLOT * MAX(least, 1))
		return (struct axis){ "nanoseconds", COUNTS, MIN(least, 0), most * 1.05 };
	return (struct axis){ "nanoseconds (log)", LOGARITHMIC, least, most };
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

static void draw_timeline(struct view *v)
{
	struct plot plot = timeline_start(&v->timeline, v->out, time_axis(v));

	for (const struct dot *dot = v->dots; dot < v->dots + v->dot_count; dot++)
		plot_dot(&plot, timeline_place(&v->timeline, dot->run, dot->unix_ns),
			 (double)dot->values[0], class_of(v, dot));
	plot_end(&plot);
}

static struct axis count_axis(const struct series *series)
{
	double usual = (double)MAX(series->percentiles[AT_MEDIAN], 4), most = (double)series->max;

	if (most < FLATTENS_A_PLOT * usual)
		return (struct axis){ "count", COUNTS, (double)MIN(series->min, 0), most };
	if (series->min > 0)
		return (struct axis){ "count (log)", LOGARITHMIC, (double)series->min, most };
	return (struct axis){ "count (log)", LOGARITHMIC_FROM_ZERO, 0, most };
}

static void draw_counter(const struct view *v, unsigned int column)
{
	struct plot plot = { v->out, 262, 200, count_axis(series_at(&v->summary, 0, column)),
			     time_axis(v) };

	plot_start(&plot, column_title(v->region, column));
	for (const struct dot *dot = v->dots; dot < v->dots + v->dot_count; dot++)
		if (dot->values[column] != RAWPMU_NO_COUNT)
			plot_dot(&plot, (double)dot->values[column], (double)dot->values[0],
				 class_of(v, dot));
	plot_end(&plot);
}

static void draw_counters(const struct view *v)
{
	SCOPED_BUFFER(constant);
	uint64_t varying = 0;

	for (unsigned int column = 1; column < v->region->columns; column++) {
		const struct series *series = series_at(&v->summary, 0, column);

		if (series->min != series->max)
			varying |= BIT(column);
		else if (series->count)
			buffer_add(&constant, "%s%s (%s)",
				   constant.length ? ", " : "The same wherever they were counted: ",
				   column_title(v->region, column), count_cell(series->min).text);
	}
	if (!varying && !constant.length)
		return;
	element(v->out, "h3", "Counters against latency");
	fputs("<div class=\"plots counters\">", v->out);
	for_each_bit(column, varying)
		draw_counter(v, column);
	fputs("</div>\n", v->out);
	if (constant.length)
		element(v->out, "p class=\"dim\"", buffer_text(&constant));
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
	bool logarithmic;

	for (unsigned int row = 1; row < v->region->rows; row++)
		for (int side = 0; side < side_count; side++)
			longest = MAX(longest,
				      series_at(sides[side], row, 0)->percentiles[AT_MEDIAN]);
	logarithmic = longest / FLATTENS_BARS > MAX(v->summary.series->percentiles[AT_MEDIAN], 1);
	element(v->out, "h3",
		logarithmic ? "Stages: median nanoseconds (log)" : "Stages: median nanoseconds");
	fputs("<div class=\"scroll\"><table>\n", v->out);
	for (unsigned int row = 1; row < v->region->rows; row++) {
		for (int side = 0; side < side_count; side++) {
			int64_t ns = series_at(sides[side], row, 0)->percentiles[AT_MEDIAN];
			double length = (double)MAX(ns, 0);

			fputs("<tr>", v->out);
			element(v->out, "th", side ? "" : row_name(v->region, row));
			element(v->out, "td", side ? "tail" : "typical");
			number_element(v->out, ns);
			fprintf(v->out,
				"<td><svg width=\"600\" height=\"11\"><rect class=\"%s\" "
				"height=\"11\" width=\"%.1f\"/></svg></td></tr>\n",
				side ? "slow" : "plain",
				600 * (logarithmic ? log1p(length) / log1p((double)longest) :
						     length / (double)longest));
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

		if (!series->count)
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
	size_t count = MIN(listed, v->worst.count);
	uint64_t counters = counted_columns(region, v->worst.passes, count) & ~BIT(0);
	bool with_runs = v->timeline.strips > 1;

	fprintf(v->out,
		"<h3>The slowest %s</h3>\n<div class=\"scroll\"><table>"
		"<thead><tr><th>tag</th><th>flags</th>%s<td>ns</td>",
		passes_word(region), with_runs ? "<td>run</td>" : "");
	for (unsigned int row = 1; row < region->rows; row++)
		element(v->out, "td", row_name(region, row));
	for_each_bit(column, counters)
		element(v->out, "td", column_title(region, column));
	for (unsigned int at = 0; at < region->attached_count; at++)
		element(v->out, "td", region->attached_names[at]);
	fputs("</tr></thead>\n", v->out);
	for (size_t i = 0; i < count; i++) {
		const struct kept_pass *pass = v->worst.passes[i];

		fputs("<tr>", v->out);
		element(v->out, "th", tag_cell(pass->tag).text);
		element(v->out, "th", flags_text(pass->flags, WITH_COMMAS));
		if (with_runs)
			number_element(v->out, pass->stream->run + 1);
		for (unsigned int row = 0; row < region->rows; row++)
			number_element(v->out, pass->values[(size_t)row * region->columns]);
		for_each_bit(column, counters)
			number_element(v->out, pass->values[column]);
		for (unsigned int at = 0; at < region->attached_count; at++)
			number_element(v->out, pass->attached[at]);
		fputs("</tr>\n", v->out);
	}
	fputs("</table></div>\n", v->out);
}

static void write_heading(const struct view *v, const struct selection *selection)
{
	char *lines = provenance(selection->capture, v->region, NULL), *rest;

	element(v->out, "h2", region_title(v->region));
	fprintf(v->out, "<p>%s %s in %u run%s, %s dropped; ",
		count_cell((int64_t)v->summary.passes).text, passes_word(v->region),
		selection->capture->runs, selection->capture->runs == 1 ? "" : "s",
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
	if (v->region->flow)
		draw_waterfalls(v->out, &v->summary, &v->worst);
	fputs("<div class=\"plots\">", v->out);
	draw_percentiles(v);
	draw_timeline(v);
	fprintf(v->out,
		"</div><p class=\"dim\">The dots are about %d passes at random and up to %d of the slowest: "
		"<b class=\"plain\">ordinary</b>, "
		"<b class=\"slow\">in the tail</b>, <b class=\"flag\">disturbed</b>.</p>\n",
		SAMPLED, SLOWEST_DRAWN);
	if (v->region->rows > 1)
		draw_stages(v);
	draw_counters(v);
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
		v->timeline = timeline_new(capture->runs);
		selection.clean = clean;
		memcpy(request.percentiles, report_percentiles, sizeof(report_percentiles));
		if (!worst_init(&v->worst, v->region, MAX(worst, SLOWEST_DRAWN + 1)))
			die_of_memory();
		check_reading(summarise(&selection, &request, &v->summary, &error) ||
				      explain_tail(&selection, 0, &v->explanation, &error),
			      &error);
		worst_sort(&v->worst);
		add_slowest_dots(v);
		write_region(v, &selection, worst ? worst : LISTED);
		summary_free(&v->summary);
		explanation_free(&v->explanation);
		worst_free(&v->worst);
		timeline_free(&v->timeline);
		free(v->dots);
	}
	page_end(out);
	free(v);
	free(title);
}
