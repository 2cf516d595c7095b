// SPDX-License-Identifier: MIT
#include "commands/export/export.h"
#include "os/child.h"
#include "os/output_file.h"
#include "os/rings.h"
#include "common/support/text.h"

#include <string.h>

static const char help[] =
	"Usage: rawpmu export [FILE] [-f FORMAT] [--region NAME] [--clean] [-o OUTPUT]\n"
	"       rawpmu export (-p PID | --all) [--interval TIME] [-o OUTPUT.prom]\n\n"
	"Writes a capture for other tools, or keeps histograms of running programs in a file for\n"
	"node_exporter's textfile collector.\n\n"
	"  -f, --format FORMAT  csv, jsonl, perfetto or openmetrics (default: by OUTPUT's extension,\n"
	"                       and otherwise csv; running programs give openmetrics)\n"
	"      --json           the same as -f jsonl\n"
	"      --region NAME    only this region\n"
	"      --clean          leave out the disturbed passes\n"
	"  -o, --output FILE    write there, in one step, and not to stdout\n"
	"  -p, --pid PID        a running process\n"
	"      --all            all your running programs, and those that start later\n"
	"      --interval TIME  keep reading, and write again this often. Without it, the passes that\n"
	"                       are in the rings are written once.\n";

enum format { FORMAT_CSV, FORMAT_JSON_LINES, FORMAT_PERFETTO, FORMAT_OPENMETRICS, FORMAT_UNSAID };

static const struct {
	const char *names, *extensions;
} formats[] = {
	[FORMAT_CSV] = { "csv", ".csv" },
	[FORMAT_JSON_LINES] = { "jsonl,json-lines,ndjson", ".jsonl,.ndjson" },
	[FORMAT_PERFETTO] = { "perfetto,trace", ".json" },
	[FORMAT_OPENMETRICS] = { "openmetrics,prometheus", ".prom" },
};

void export_passes(struct export *export, void (*before)(void *data), pass_visitor *visit,
		   void *data)
{
	for (size_t i = 0; i < export->capture->region_count; i++) {
		struct selection selection =
			select_all(export->capture, &export->capture->regions[i]);
		struct rawpmu_error error;

		if (!region_is_wanted(selection.region, export->region))
			continue;
		export->current = selection.region;
		selection.clean = export->clean;
		if (before)
			before(data);
		check_reading(each_pass(&selection, visit, data, &error), &error);
	}
}

static enum format find_format(const char *text, bool by_extension)
{
	enum format format = 0;

	while (format < FORMAT_UNSAID &&
	       !is_listed(by_extension ? formats[format].extensions : formats[format].names, ',',
			  text))
		format++;
	return format;
}

static void export_file(struct export *export, const char *path, enum format format, const char *to)
{
	struct totals totals = { 0 };
	struct capture capture;
	struct output output;

	open_capture(&capture, path, export->region);
	output = output_open(to);
	export->capture = &capture;
	export->out = output.out;
	if (format == FORMAT_JSON_LINES) {
		export_json_lines(export);
	} else if (format == FORMAT_PERFETTO) {
		export_perfetto(export);
	} else if (format == FORMAT_OPENMETRICS) {
		totals_add(&totals, export);
		totals_print(&totals, output.out);
		totals_free(&totals);
	} else {
		export_csv(export);
	}
	output_close(&output);
	capture_close(&capture);
	export->capture = NULL;
}

/* A second's passes at a time, so that memory does not grow with the interval. */
static void export_live(struct export *export, struct live *live, double interval, const char *to)
{
	struct totals totals = { 0 };
	double due = 0;

	catch_stop_signals();
	if (live->pid || !interval)
		require_rings(live);
	for (bool last = false; !last;) {
		struct capture capture;
		struct output output;

		capture_interval(live, MIN(due - seconds_now(), 1), &capture);
		export->capture = &capture;
		totals_add(&totals, export);
		capture_close(&capture);
		export->capture = NULL;
		last = !interval || stop_signal ||
		       (live->pid && !live->usable && !process_lives(live->pid));
		if (!last && seconds_now() < due)
			continue;
		due = seconds_now() + interval;
		output = output_open(to);
		totals_print(&totals, output.out);
		fflush(output.out);
		output_close(&output);
	}
	totals_free(&totals);
	live_close(live);
}

static int run(int argc, char **argv)
{
	enum { OPTION_REGION = FIRST_LONG_OPTION, OPTION_CLEAN, OPTION_ALL, OPTION_INTERVAL };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "format", required_argument, NULL, 'f' },
		{ "region", required_argument, NULL, OPTION_REGION },
		{ "clean", no_argument, NULL, OPTION_CLEAN },
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, 'p' },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "interval", required_argument, NULL, OPTION_INTERVAL },
		{ 0 },
	};
	struct live live = { .with_backlog = true };
	enum format format = FORMAT_UNSAID;
	struct export export = { 0 };
	const char *to = NULL, *path;
	double interval = 0;
	bool running = false;

	for (int option; (option = next_option(argc, argv, "f:o:p:", options)) >= 0;) {
		if (option == 'f' && (format = find_format(optarg, false)) == FORMAT_UNSAID)
			die(STATUS_USAGE,
			    "unknown format '%s'; choose csv, jsonl, perfetto or openmetrics",
			    optarg);
		else if (option == OPTION_JSON)
			format = FORMAT_JSON_LINES;
		else if (option == OPTION_REGION)
			export.region = optarg;
		else if (option == 'o')
			to = optarg;
		else if (option == 'p')
			live.pid = (pid_t)number_option("-p", optarg, 1, INT32_MAX);
		else if (option == OPTION_INTERVAL)
			interval = seconds_option("--interval", optarg);
		export.clean |= option == OPTION_CLEAN;
		running |= option == 'p' || option == OPTION_ALL;
	}
	path = optind < argc && !running ? argv[optind++] : DEFAULT_CAPTURE;
	refuse_extra_arguments(argc, argv);
	if (running ? format < FORMAT_OPENMETRICS : interval > 0)
		die(STATUS_USAGE, "running programs give only openmetrics, and --interval is only "
				  "for them");
	if (format == FORMAT_UNSAID && to && strrchr(to, '.'))
		format = find_format(strrchr(to, '.'), true);
	if (running)
		export_live(&export, &live, interval, to);
	else
		export_file(&export, path, format, to);
	return STATUS_DONE;
}

const struct command export_command = { "export",
					"write CSV, JSON lines, a Perfetto trace or OpenMetrics",
					help, run };
