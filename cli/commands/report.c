// SPDX-License-Identifier: MIT
#include "common/support/array.h"
#include "options/query.h"
#include "os/capture_file.h"
#include "os/capture_view.h"
#include "os/messages.h"
#include "os/output_file.h"
#include "view/html/report.h"
#include "view/pass.h"
#include "view/report.h"

enum { MOST_WORST = 100000 };

static struct {
	const char *region, *output;
	char *metrics;
	size_t worst;
	bool clean, json, html;
} settings;

static const struct command_option options[] = {
	OPT_REGION(&settings.region),
	OPT_WINDOW,
	OPT_FLOW,
	OPT_QUERY,
	OPT_CLEAN(&settings.clean),
	OPT_NUMBER(0, "worst", "N", &settings.worst, 0, MOST_WORST,
		   "list the N slowest passes whole, with their tags"),
	OPT_HEX(&tags_in_hex),
	OPT_METRICS(&settings.metrics,
		    "these metrics, and not all the built-in ones that the events allow"),
	OPT_JSON(&settings.json),
	OPT_FLAG(0, "html", &settings.html,
		 "print one self-contained page, which explains the tail too"),
	OPT_TEXT('o', "output", "FILE", &settings.output, "write there, and not to stdout"),
	OPT_END,
};

static void start_json(struct json *json, const struct capture *capture)
{
	json_object(json, NULL);
	json_bool(json, "complete", capture->complete);
	json_count(json, "runs", capture->runs);
	json_bool(json, "clean", settings.clean);
	json_array(json, "regions");
}

static void write_reports(FILE *out, const struct capture *capture)
{
	struct json json = { .out = out };
	struct catalog catalog = { 0 };
	bool first = true;

	for_each_item(region, capture->regions, capture->region_count) {
		struct selection selection = select_all(capture, region);
		struct rawpmu_error error;
		struct report report;

		if (!region_is_wanted(region, settings.region))
			continue;
		selection.clean = settings.clean;
		check_reading(report_region(&selection, settings.worst, settings.metrics, &catalog,
					    &report, &error),
			      &error);
		if (settings.json) {
			if (first)
				start_json(&json, capture);
			json_report(&json, &report);
		} else {
			fputs(first ? "" : "\n", out);
			print_report(out, &report);
		}
		first = false;
		report_free(&report);
	}
	while (json.depth)
		json_close(&json);
	catalog_free(&catalog);
}

static int run(char **arguments)
{
	struct capture_view view;
	struct capture capture;
	struct output output;

	if (settings.html && (settings.json || settings.metrics))
		die(STATUS_USAGE, "--html goes with neither --json nor -M");
	open_view(&view, &capture, source_of(arguments, &asked_window), &asked_query,
		  settings.region);
	output = output_open(settings.output);
	if (settings.html)
		write_html_report(output.out, &capture, settings.region, settings.clean,
				  settings.worst);
	else
		write_reports(output.out, &capture);
	output_close(&output);
	close_view(&view, &capture);
	return STATUS_DONE;
}

const struct command report_command = {
	.name = "report",
	.summary = "percentiles of a capture's regions and stages",
	.usage = "rawpmu report [FILE | FOLDER]... [--from TIME] [--to TIME]\n"
		 "              [--region NAME | --flow A,B,C] [--where CONDITION] [--by NAME]\n"
		 "              [--clean] [--worst N] [-M METRICS] [--json | --html] [-o OUTPUT]",
	.description =
		"Percentiles of time and of every counter, for each region and stage of a capture (default:\n" DEFAULT_CAPTURE
		"). They are exact unless it was thinned. The probes' own cost is taken off.",
	.options = options,
	.run = run,
};
