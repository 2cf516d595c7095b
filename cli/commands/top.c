// SPDX-License-Identifier: MIT
#include "analysis/stats/metrics.h"
#include "common/events/catalog.h"
#include "common/metrics/select.h"
#include "options/query.h"
#include "os/capture_file.h"
#include "os/capture_view.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/interval.h"
#include "os/rings.h"
#include "view/metric.h"
#include "view/provenance.h"

#include <math.h>
#include <unistd.h>

static struct {
	pid_t pid;
	double delay;
	uint64_t iterations;
	bool json;
} settings = { .delay = 1, .iterations = UINT64_MAX };

static const struct command_option options[] = {
	OPT_PID(&settings.pid, "only this process"),
	OPT_SECONDS('d', "delay", &settings.delay, "the interval (default: 1 s)"),
	OPT_NUMBER('n', "iterations", "COUNT", &settings.iterations, 1, INT32_MAX,
		   "stop after so many"),
	OPT_QUERY,
	OPT_FLAG(0, "json", &settings.json, "print a line of JSON for each interval"),
	OPT_END,
};

static const percentile_t percentiles[] = { PERCENTILE(50), PERCENTILE(99), PERCENTILE(99.9) };

/* One region, over one interval. */
struct view {
	const struct capture *capture;
	struct summary summary;
	struct metric ipc;
	double seconds;
};

static double ipc_of(const struct view *v, unsigned int row)
{
	return summary_metric(&v->summary, row, &v->ipc, NULL).value;
}

static void add_rows(struct grid *grid, const struct view *v)
{
	const struct captured_region *region = v->summary.region;

	for (unsigned int row = 0; row < region->rows; row++) {
		const struct series *ns = series_at(&v->summary, row, 0);

		grid_add(grid, "%s%s", row ? "  " : "",
			 row ? row_name(region, row) : region_title(region));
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
		grid_add(grid, "%s", dropped_cell(region->dropped, v->capture->loss_unknown).text);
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

static void show_interval(const struct capture *capture, double seconds, bool as_json)
{
	struct summary_request request = {
		.percentiles = { percentiles[0], percentiles[1], percentiles[2] },
		.percentile_count = ARRAY_SIZE(percentiles),
		.with_sums = true,
	};
	struct json json = { .out = stdout, .one_line = true };
	struct grid grid = { .alignment = "lrrrrrrrrl" };

	if (as_json) {
		json_object(&json, NULL);
		json_number(&json, "seconds", seconds);
		json_array(&json, "regions");
	} else {
		grid_headings(&grid, "region|passes/s|p50 ns|p99 ns|p99.9 ns|max ns|"
				     "IPC|disturbed|dropped|backend");
	}
	for (size_t i = 0; i < capture->region_count; i++) {
		struct selection selection = select_all(capture, &capture->regions[i]);
		struct view v = { capture, .seconds = seconds };
		struct rawpmu_error error;
		struct catalog catalog;

		catalog_init(&catalog, &selection.region->first->cpu);
		check_reading(summarise(&selection, &request, &v.summary, &error) ||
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

static bool should_stop(void)
{
	return stop_signal || ferror(stdout) || (settings.pid && !process_lives(settings.pid));
}

static int run(char **arguments)
{
	struct live live = { .pid = settings.pid };
	double last;

	refuse_arguments(arguments);
	catch_stop_signals();
	require_rings(&live);
	last = seconds_now();
	for (uint64_t i = 0; i < settings.iterations && !should_stop(); i++) {
		struct capture_view view;
		struct capture capture;
		double now;

		capture_interval(&live, settings.delay, &capture);
		now = seconds_now();
		open_live_view(&view, &capture, &asked_query, NULL);
		show_interval(&capture, now - last, settings.json);
		last = now;
		close_view(&view, &capture);
	}
	live_close(&live);
	return STATUS_DONE;
}

const struct command top_command = {
	.name = "top",
	.summary = "watch the regions of running programs",
	.usage =
		"rawpmu top [-p PID] [-d TIME] [-n COUNT] [--where CONDITION] [--by NAME] [--json]",
	.description =
		"Shows the passes of running programs, an interval at a time, until it is interrupted.",
	.options = options,
	.run = run,
};
