// SPDX-License-Identifier: MIT
#include "analysis/stats/histogram.h"
#include "view/captures.h"
#include "os/output_file.h"
#include "view/html/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
	"Usage: rawpmu report [FILE] [--region NAME] [--clean] [--worst N] [-M METRICS]\n"
	"                     [--json | --html] [-o OUTPUT]\n\n"
	"Exact percentiles of time and of every counter, for each region and stage of a capture\n"
	"(default: " DEFAULT_CAPTURE "). The probes' own cost is taken off.\n\n"
	"      --region NAME   only this region\n"
	"      --clean         leave out the disturbed passes\n"
	"      --worst N       list the N slowest passes whole, with their tags\n"
	"  -M, --metrics LIST  these metrics, and not all the built-in ones that the events allow\n"
	"      --json          print JSON\n"
	"      --html          print one self-contained page, which explains the tail too\n"
	"  -o, --output FILE   write there, and not to stdout\n";

enum { HISTOGRAM_ROWS = 14, BAR_WIDTH = 40, MOST_WORST = 100000 };

static const percentile_t percentiles[] = { PERCENTILE(50), PERCENTILE(90), PERCENTILE(99),
					    PERCENTILE(99.9) };

struct report {
	const struct capture *capture;
	const struct captured_region *region;
	struct summary summary;
	struct worst worst;
	struct catalog catalog;
	struct metric_list metrics;
	FILE *out;
	bool clean;
};

static void study(struct report *r, size_t worst, const char *metrics)
{
	struct summary_request request = { .percentile_count = ARRAY_SIZE(percentiles),
					   .also = worst ? worst_visit : NULL,
					   .data = &r->worst };
	struct selection selection = select_all(r->capture, r->region);
	const struct event_list *events = &r->region->events;
	struct rawpmu_error error;

	catalog_init(&r->catalog, &r->region->first->cpu);
	check_reading(metrics ? metric_list_parse(&r->catalog, metrics, &r->metrics, &error) :
				metric_list_implied(&r->catalog, events->events, events->count,
						    &r->metrics, &error),
		      &error);
	memcpy(request.percentiles, percentiles, sizeof(percentiles));
	selection.clean = r->clean;
	check_allocation(worst_init(&r->worst, r->region, worst) ? r : NULL);
	check_reading(summarise(&selection, &request, &r->summary, &error), &error);
	worst_sort(&r->worst);
}

static void print_disturbance(const struct report *r)
{
	const struct summary *summary = &r->summary;
	unsigned int unknown = 0;

	if (r->clean)
		fprintf(r->out, "  %s disturbed passes are left out",
			count_cell((int64_t)(r->region->passes - summary->passes)).text);
	else if (r->region->flags_known || summary->disturbed)
		fprintf(r->out, "  %s disturbed (%.2f%%), and included",
			count_cell((int64_t)summary->disturbed).text,
			100.0 * (double)summary->disturbed / (double)MAX(summary->passes, 1));
	else
		fprintf(r->out, "  the disturbed share is unknown");
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++) {
		unknown |= !flag_is_known(r->region, bit) << bit;
		if (summary->flagged[bit])
			fprintf(r->out, "; %s %s", count_cell((int64_t)summary->flagged[bit]).text,
				flag_name(bit));
	}
	fputc('\n', r->out);
	if (unknown)
		fprintf(r->out, "  this backend cannot see: %s\n",
			flags_text(unknown, WITH_COMMAS));
}

static void add_series(struct grid *grid, const struct report *r, unsigned int row,
		       unsigned int column)
{
	const struct series *series = series_at(&r->summary, row, column);

	grid_add(grid, "%s", column ? "" : row_label(r->region, row));
	grid_add(grid, "%s", column_title(r->region, column));
	grid_add(grid, "%s", count_cell((int64_t)series->count).text);
	grid_add(grid, "%s", count_cell(series->min).text);
	for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++)
		grid_add(grid, "%s", count_cell(series->percentiles[p]).text);
	grid_add(grid, "%s", count_cell(series->max).text);
	grid_add(grid, "%s",
		 series->count || !r->summary.passes ? "" :
		 r->region->first->layout.counters   ? "not counted: no pass has a valid count" :
						       "not counted: the backend has no counters");
}

static void print_percentiles(const struct report *r)
{
	struct grid grid = { .alignment = "llrrrrrrrl" };

	grid_headings(&grid, "||count|min|p50|p90|p99|p99.9|max|");
	for (unsigned int row = 0; row < r->region->rows; row++)
		for (unsigned int column = 0; column < r->region->columns; column++)
			if (!row || !column || series_at(&r->summary, row, column)->count)
				add_series(&grid, r, row, column);
	fputc('\n', r->out);
	grid_print(&grid, r->out, "  ");
}

/* A letter for each of a table's columns: so many on the left, and the rest on the right. */
static const char *alignment_of(char *letters, size_t left, size_t right, const char *last)
{
	memset(letters, 'l', left);
	memset(letters + left, 'r', right);
	memcpy(letters + left + right, last, strlen(last) + 1);
	return letters;
}

static void print_metrics(const struct report *r)
{
	char letters[MAX_ROWS + 3];
	struct grid grid = { .alignment = alignment_of(letters, 1, r->region->rows, "l") };

	if (!r->metrics.count || !r->region->first->layout.counters)
		return;
	grid_headings(&grid, "over all passes|whole pass");
	for (unsigned int row = 1; row <= r->region->rows; row++)
		grid_add(&grid, "%s", row < r->region->rows ? row_name(r->region, row) : "");
	for_each_item(metric, r->metrics.metrics, r->metrics.count) {
		struct rawpmu_error reason = { 0 };

		grid_add(&grid, "%*s%s", 2 * (int)MAX(metric->level, 1) - 2, "", metric->name);
		for (unsigned int row = 0; row < r->region->rows; row++)
			grid_add(&grid, "%s",
				 metric_cell(metric,
					     summary_metric(r->capture, &r->summary, row, metric,
							    reason.code ? NULL : &reason))
					 .text);
		grid_add(&grid, "%s", reason.text);
	}
	fputc('\n', r->out);
	grid_print(&grid, r->out, "  ");
}

/* Each row starts at a bucket's edge, so the counts are exact. */
static void print_histogram(const struct report *r)
{
	const struct series *ns = r->summary.series;
	struct grid grid = { .alignment = "rrl" };
	size_t bucket = bucket_of(ns->min, SUMMARY_BITS), last = bucket_of(ns->max, SUMMARY_BITS);
	double least = (double)MAX(ns->min, 1),
	       step = pow((double)MAX(ns->max, 1) / least, 1.0 / HISTOGRAM_ROWS);

	if (!ns->count)
		return;
	grid_headings(&grid, "from ns|passes|(logarithmic)");
	for (int row = 1; bucket <= last; row++) {
		size_t end = row >= HISTOGRAM_ROWS ?
				     last :
				     MAX(bucket_of((int64_t)(least * pow(step, row)), SUMMARY_BITS),
					 bucket);
		uint64_t count = 0;

		grid_add(&grid, "%s",
			 count_cell(MAX(bucket_at(bucket, SUMMARY_BITS).least, ns->min)).text);
		for (; bucket <= end; bucket++)
			count += ns->histogram[bucket];
		grid_add(&grid, "%s", count_cell((int64_t)count).text);
		grid_add(&grid, "%.*s",
			 (int)ceil(BAR_WIDTH * log1p((double)count) / log1p((double)ns->count)),
			 "########################################");
	}
	fputc('\n', r->out);
	grid_print(&grid, r->out, "  ");
}

static void print_worst(const struct report *r)
{
	char letters[MAX_COLUMNS + 4];
	struct grid grid = { .alignment = alignment_of(letters, 2, r->region->columns, "l") };

	if (!r->worst.count)
		return;
	grid_headings(&grid, "slowest passes|");
	for (unsigned int column = 0; column < r->region->columns; column++)
		grid_add(&grid, "%s", column_title(r->region, column));
	grid_add(&grid, "flags");
	for (size_t i = 0; i < r->worst.count; i++) {
		const struct kept_pass *pass = r->worst.passes[i];

		for (unsigned int row = 0; row < r->region->rows; row++) {
			grid_add(&grid, row ? "%.0s" : "%s %" PRIu64, "tag", pass->tag);
			grid_add(&grid, "%s", row_label(r->region, row));
			for (unsigned int column = 0; column < r->region->columns; column++)
				grid_add(&grid, "%s",
					 count_cell(pass->values[row * r->region->columns + column])
						 .text);
			grid_add(&grid, "%s", row ? "" : flags_text(pass->flags, WITH_COMMAS));
		}
	}
	fputc('\n', r->out);
	grid_print(&grid, r->out, "  ");
}

static void print_region(const struct report *r)
{
	char *lines = provenance(r->capture, r->region, &r->metrics);

	print_safely(r->out, "Region %s: %s passes in %u run%s, %s dropped\n",
		     region_title(r->region), count_cell((int64_t)r->summary.passes).text,
		     r->capture->runs, r->capture->runs == 1 ? "" : "s",
		     count_cell((int64_t)r->region->dropped).text);
	print_lines(r->out, "  ", lines);
	free(lines);
	print_disturbance(r);
	print_percentiles(r);
	print_metrics(r);
	print_histogram(r);
	print_worst(r);
}

static void json_series(struct json *json, const struct series *series)
{
	json_unsigned(json, "count", series->count);
	json_count(json, "min", series->min);
	for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++)
		json_count(json, percentile_name(percentiles[p]).text, series->percentiles[p]);
	json_count(json, "max", series->max);
	json_number(json, "mean", series->count ? series->sum / (double)series->count : NAN);
	json_close(json);
}

static void json_row(struct json *json, const struct report *r, unsigned int row)
{
	json_object(json, "ns");
	json_series(json, series_at(&r->summary, row, 0));
	json_array(json, "counters");
	for (unsigned int column = 1; column < r->region->columns; column++) {
		const struct event *event = &r->region->events.events[column - 1];

		json_object(json, NULL);
		json_string(json, "event", event->name);
		json_string(json, "native", *event->native ? event->native : NULL);
		json_string(json, "modes", modes_name(event->modes));
		json_hex(json, "config", event->config, true);
		json_series(json, series_at(&r->summary, row, column));
	}
	json_close(json);
	json_array(json, "metrics");
	for (size_t i = 0; i < r->metrics.count; i++) {
		struct rawpmu_error reason = { 0 };

		json_metric_value(json, &r->metrics.metrics[i],
				  summary_metric(r->capture, &r->summary, row,
						 &r->metrics.metrics[i], &reason),
				  &reason);
	}
	json_close(json);
}

static void json_worst(struct json *json, const struct report *r)
{
	json_array(json, "worst");
	for (size_t i = 0; i < r->worst.count; i++) {
		const struct kept_pass *pass = r->worst.passes[i];

		json_object(json, NULL);
		json_unsigned(json, "tag", pass->tag);
		json_count(json, "run", pass->stream->run);
		json_unsigned(json, "tid", pass->stream->tid);
		json_unsigned(json, "sequence", pass->sequence);
		json_count(json, "unix_ns", pass->unix_ns);
		json_flags(json, "flags", pass->flags);
		json_pass_values(json, r->region, pass->values);
		json_close(json);
	}
	json_close(json);
}

static void json_region(struct json *json, const struct report *r)
{
	const struct summary *summary = &r->summary;
	uint64_t disturbed = summary->disturbed + r->region->passes - summary->passes;

	json_object(json, NULL);
	json_provenance(json, r->capture, r->region, &r->metrics);
	json_unsigned(json, "passes", summary->passes);
	json_unsigned(json, "dropped", r->region->dropped);
	json_count(json, "disturbed",
		   r->region->flags_known ? (int64_t)disturbed : RAWPMU_NO_COUNT);
	json_number(json, "disturbed_share",
		    r->region->flags_known ? (double)disturbed / (double)r->region->passes : NAN);
	json_object(json, "flags");
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		json_count(json, flag_name(bit),
			   flag_is_known(r->region, bit) ? (int64_t)summary->flagged[bit] :
							   RAWPMU_NO_COUNT);
	json_close(json);
	json_row(json, r, 0);
	json_array(json, "stages");
	for (unsigned int row = 1; row < r->region->rows; row++) {
		json_object(json, NULL);
		json_string(json, "name", row_name(r->region, row));
		json_row(json, r, row);
		json_close(json);
	}
	json_close(json);
	json_worst(json, r);
	json_close(json);
}

struct request {
	const char *region, *output;
	char *metrics;
	size_t worst;
	bool clean, json, html;
};

static void write_report(FILE *out, const struct capture *capture, const struct request *request)
{
	struct json json = { .out = out };
	bool first = true;

	for (size_t i = 0; i < capture->region_count; i++) {
		struct report r = { capture, &capture->regions[i], .out = out,
				    .clean = request->clean };

		if (!region_is_wanted(r.region, request->region))
			continue;
		study(&r, request->worst, request->metrics);
		if (request->json && first) {
			json_object(&json, NULL);
			json_bool(&json, "complete", capture->complete);
			json_count(&json, "runs", capture->runs);
			json_bool(&json, "clean", request->clean);
			json_array(&json, "regions");
		}
		fputs(first || request->json ? "" : "\n", out);
		first = false;
		if (request->json)
			json_region(&json, &r);
		else
			print_region(&r);
		summary_free(&r.summary);
		worst_free(&r.worst);
		metric_list_free(&r.metrics);
		catalog_free(&r.catalog);
	}
	while (json.depth)
		json_close(&json);
}

static int run(int argc, char **argv)
{
	enum { OPTION_REGION = FIRST_LONG_OPTION, OPTION_CLEAN, OPTION_WORST, OPTION_HTML };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "region", required_argument, NULL, OPTION_REGION },
		{ "clean", no_argument, NULL, OPTION_CLEAN },
		{ "worst", required_argument, NULL, OPTION_WORST },
		{ "metrics", required_argument, NULL, 'M' },
		{ "html", no_argument, NULL, OPTION_HTML },
		{ "output", required_argument, NULL, 'o' },
		{ 0 },
	};
	struct request request = { 0 };
	struct capture capture;
	struct output output;
	const char *path;

	for (int option; (option = next_option(argc, argv, "M:o:", options)) >= 0;) {
		if (option == OPTION_REGION)
			request.region = optarg;
		else if (option == OPTION_WORST)
			request.worst = number_option("--worst", optarg, 0, MOST_WORST);
		else if (option == 'M')
			add_to_list(&request.metrics, optarg);
		else if (option == 'o')
			request.output = optarg;
		request.clean |= option == OPTION_CLEAN;
		request.json |= option == OPTION_JSON;
		request.html |= option == OPTION_HTML;
	}
	path = optind < argc ? argv[optind++] : DEFAULT_CAPTURE;
	refuse_extra_arguments(argc, argv);
	if (request.html && (request.json || request.metrics))
		die(STATUS_USAGE, "--html goes with neither --json nor -M");
	open_capture(&capture, path, request.region);
	output = output_open(request.output);
	if (request.html)
		write_html_report(output.out, &capture, request.region, request.clean,
				  request.worst);
	else
		write_report(output.out, &capture, &request);
	output_close(&output);
	capture_close(&capture);
	free(request.metrics);
	return STATUS_DONE;
}

const struct command report_command = { "report", "percentiles of a capture's regions and stages",
					help, run };
