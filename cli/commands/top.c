// SPDX-License-Identifier: MIT
#include "view/captures.h"
#include "os/child.h"
#include "os/rings.h"

#include <math.h>
#include <unistd.h>

static const char help[] =
	"Usage: rawpmu top [-p PID] [-d TIME] [-n COUNT] [--json]\n\n"
	"Shows the passes of running programs, an interval at a time, until it is interrupted.\n\n"
	"  -p, --pid PID           only this process\n"
	"  -d, --delay TIME        the interval (default: 1 s)\n"
	"  -n, --iterations COUNT  stop after so many\n"
	"      --json              print a line of JSON for each interval\n";

static const percentile_t percentiles[] = { PERCENTILE(50), PERCENTILE(99), PERCENTILE(99.9) };

struct view {
	const struct capture *capture;
	struct summary summary;
	struct metric ipc;
	double seconds;
};

static double ipc_of(const struct view *v, unsigned int row)
{
	return summary_metric(v->capture, &v->summary, row, &v->ipc, NULL);
}

static double disturbed_share(const struct summary *summary)
{
	return summary->region->flags_known && summary->passes ?
		       (double)summary->disturbed / (double)summary->passes :
		       NAN;
}

static void add_rows(struct grid *grid, const struct view *v)
{
	const struct captured_region *region = v->summary.region;

	for (unsigned int row = 0; row < region->rows; row++) {
		const struct series *ns = series_at(&v->summary, row, 0);

		grid_add(grid, "%s%s", row ? "  " : "",
			 row ? row_name(region, row) : region_title(region).text);
		grid_add(grid, "%s",
			 row ? "" :
			       number_cell(round((double)v->summary.passes / v->seconds)).text);
		for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++)
			grid_add(grid, "%s", count_cell(ns->percentiles[p]).text);
		grid_add(grid, "%s", count_cell(ns->max).text);
		grid_add(grid, "%s", metric_cell(&v->ipc, ipc_of(v, row)).text);
		if (row) {
			grid_headings(grid, "||");
			continue;
		}
		grid_add(grid, isnan(disturbed_share(&v->summary)) ? "unknown" : "%.2f%%",
			 100 * disturbed_share(&v->summary));
		grid_add(grid, "%s", count_cell((int64_t)region->dropped).text);
		grid_add(grid, "%s%s", stream_value(region->first, "backend"),
			 region->first->cpu.emulated ? ", emulated" : "");
	}
}

static void json_row(struct json *json, const struct view *v, unsigned int row)
{
	const struct series *ns = series_at(&v->summary, row, 0);

	json_object(json, "ns");
	for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++)
		json_count(json, percentile_name(percentiles[p]).text, ns->percentiles[p]);
	json_count(json, "max", ns->max);
	json_close(json);
	json_number(json, "ipc", ipc_of(v, row));
}

static void json_region(struct json *json, const struct view *v)
{
	const struct captured_region *region = v->summary.region;

	json_object(json, NULL);
	json_provenance(json, v->capture, region, NULL);
	json_unsigned(json, "passes", v->summary.passes);
	json_unsigned(json, "dropped", region->dropped);
	json_number(json, "disturbed_share", disturbed_share(&v->summary));
	json_row(json, v, 0);
	json_array(json, "stages");
	for (unsigned int row = 1; row < region->rows; row++) {
		json_object(json, NULL);
		json_string(json, "name", row_name(region, row));
		json_row(json, v, row);
		json_close(json);
	}
	json_close(json);
	json_close(json);
}

static void show(const struct capture *capture, double seconds, bool as_json)
{
	struct summary_request request = { { percentiles[0], percentiles[1], percentiles[2] },
					   ARRAY_SIZE(percentiles),
					   NULL,
					   NULL,
					   NULL };
	struct json json = { .out = stdout, .one_line = true };
	struct grid grid = { .alignment = "lrrrrrrrrl" };

	if (as_json) {
		json_object(&json, NULL);
		json_number(&json, "seconds", seconds);
		json_array(&json, "regions");
	} else {
		grid_headings(&grid, "region|passes/s|p50 ns|p99 ns|p99.9 ns|max "
				     "ns|IPC|disturbed|dropped|backend");
	}
	for (size_t i = 0; i < capture->region_count; i++) {
		struct selection selection = select_all(capture, &capture->regions[i]);
		struct view v = { capture, .seconds = seconds };
		struct rawpmu_error error;
		struct catalog catalog;

		catalog_init(&catalog, &selection.region->first->cpu);
		or_die(summarise(&selection, &request, &v.summary, &error) ||
			       metric_from_text(&catalog, "ipc", &v.ipc, &error),
		       &error);
		if (as_json)
			json_region(&json, &v);
		else
			add_rows(&grid, &v);
		metric_free(&v.ipc);
		summary_free(&v.summary);
		catalog_free(&catalog);
	}
	while (json.depth)
		json_close(&json);
	fputs(as_json ? "" : isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
	grid_print(&grid, stdout, "");
	fflush(stdout);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "pid", required_argument, NULL, 'p' },
		{ "delay", required_argument, NULL, 'd' },
		{ "iterations", required_argument, NULL, 'n' },
		{ 0 },
	};
	uint64_t left = UINT64_MAX;
	struct live live = { 0 };
	double delay = 1, last;
	bool json = false;

	for (int option; (option = next_option(argc, argv, "p:d:n:", options)) >= 0;) {
		if (option == 'p')
			live.pid = (pid_t)number_option("-p", optarg, 1, INT32_MAX);
		else if (option == 'd')
			delay = seconds_option("-d", optarg);
		else if (option == 'n')
			left = number_option("-n", optarg, 1, INT32_MAX);
		json |= option == OPTION_JSON;
	}
	refuse_extra_arguments(argc, argv);
	catch_stop_signals();
	require_rings(&live);
	for (last = seconds_now();
	     left-- && !stop_signal && !ferror(stdout) && (!live.pid || process_lives(live.pid));) {
		struct capture capture;
		double now;

		capture_interval(&live, delay, &capture);
		now = seconds_now();
		show(&capture, now - last, json);
		last = now;
		capture_close(&capture);
	}
	live_close(&live);
	return STATUS_DONE;
}

const struct command top_command = { "top", "watch the regions of running programs", help, run };
