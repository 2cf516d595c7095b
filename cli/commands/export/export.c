// SPDX-License-Identifier: MIT
#include "commands/export/export.h"
#include "commands/export/live.h"
#include "commands/export/openmetrics.h"
#include "common/support/array.h"
#include "common/support/text.h"
#include "options/query.h"
#include "os/capture_file.h"
#include "os/capture_view.h"
#include "os/messages.h"
#include "os/output_file.h"
#include "view/flow.h"
#include "view/pass.h"

#include <inttypes.h>
#include <string.h>

enum format { FORMAT_CSV, FORMAT_JSON_LINES, FORMAT_PERFETTO, FORMAT_OPENMETRICS, NO_FORMAT };

static const struct {
	const char *names, *extensions;
} formats[] = {
	[FORMAT_CSV] = { "csv", ".csv" },
	[FORMAT_JSON_LINES] = { "jsonl,json-lines,ndjson", ".jsonl,.ndjson" },
	[FORMAT_PERFETTO] = { "perfetto,trace", ".json" },
	[FORMAT_OPENMETRICS] = { "openmetrics,prometheus", ".prom" },
};

static enum format find_format(const char *text, bool by_extension)
{
	enum format format = 0;

	while (format < NO_FORMAT &&
	       !is_listed(by_extension ? formats[format].extensions : formats[format].names, ',',
			  text))
		format++;
	return format;
}

static struct {
	enum format format;
	const char *region, *output;
	pid_t pid;
	double interval;
	bool clean, all;
} settings = { .format = NO_FORMAT };

static void take_format(const char *name)
{
	settings.format = find_format(name, false);
	if (settings.format == NO_FORMAT)
		die(STATUS_USAGE, "unknown format '%s'; choose csv, jsonl, perfetto or openmetrics",
		    name);
}

static void take_json(const char *no_value)
{
	(void)no_value;
	settings.format = FORMAT_JSON_LINES;
}

static const struct command_option options[] = {
	OPT_CALL('f', "format", "FORMAT", take_format,
		 "csv, jsonl, perfetto or openmetrics (default: by OUTPUT's extension,\n"
		 "and otherwise csv; running programs give openmetrics)"),
	OPT_CALL(0, "json", NULL, take_json, "the same as -f jsonl"),
	OPT_REGION(&settings.region),
	OPT_WINDOW,
	OPT_FLOW,
	OPT_QUERY,
	OPT_CLEAN(&settings.clean),
	OPT_HEX(&tags_in_hex),
	OPT_TEXT('o', "output", "FILE", &settings.output,
		 "write there, in one step, and not to stdout"),
	OPT_PID(&settings.pid, "a running process"),
	OPT_FLAG(0, "all", &settings.all, "all your running programs, and those that start later"),
	OPT_SECONDS(0, "interval", &settings.interval,
		    "keep reading, and write again this often. Without it, the passes that\n"
		    "are in the rings are written once."),
	OPT_END,
};

static enum format choose_format(void)
{
	static const char foreign[] =
		".parquet,.pq,.arrow,.arrows,.feather,.ipc,.orc,.avro,.h5,.hdf5,.npy,.npz,.pkl,.db,"
		".sqlite,.duckdb,.xls,.xlsx,.ods,.tsv,.xml,.yaml,.yml,.html,.svg,.png,.pdf,.pb,"
		".pftrace,.perfetto-trace,.rawpmu,.gz,.bz2,.xz,.zst,.lz4,.zip";
	const char *extension = settings.output ? strrchr(settings.output, '.') : NULL;

	if (settings.format != NO_FORMAT || !extension)
		return settings.format;
	if (is_listed(foreign, ',', extension))
		die(STATUS_USAGE,
		    "export does not write %s files: name the output .csv, .jsonl, .json or .prom, "
		    "or choose a format with -f",
		    extension);
	return find_format(extension, true);
}

/* No format has a place for what a report says in its notes. */
static void warn_of_flow(const struct flow *flow)
{
	SCOPED_BUFFER(notes);

	add_flow_notes(&notes, flow);
	print_lines(stderr, "rawpmu export: ", buffer_text(&notes));
}

static void warn_of_thinning(const struct capture *capture, const char *wanted, enum format format)
{
	for_each_item(region, capture->regions, capture->region_count) {
		if (!region->is_thinned || !region_is_wanted(region, wanted))
			continue;
		warn("only some passes up to %" PRId64 " ns were kept, %s", region->slower_than_ns,
		     format != FORMAT_OPENMETRICS ?
			     "and each has the number that it stands for as its weight" :
		     region->keeps || region->is_cut ?
			     "so their totals are estimates" :
			     "so their times and counts are rounded by up to 0.4%");
		return;
	}
}

static void export_file(struct export *export, char **paths, enum format format)
{
	struct totals totals = { 0 };
	struct capture_view view;
	struct capture capture;
	struct output output;

	open_view(&view, &capture, source_of(paths, &asked_window), &asked_query, export->region);
	if (view.flow)
		warn_of_flow(view.flow);
	warn_of_thinning(&capture, export->region, format);
	output = output_open(settings.output);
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
	close_view(&view, &capture);
	export->capture = NULL;
}

static int run(char **arguments)
{
	struct export export = { .region = settings.region, .clean = settings.clean };
	enum format format = choose_format();
	bool running = settings.pid || settings.all;

	if (running)
		refuse_arguments(arguments);
	if (running && (asked_window.from || asked_window.to))
		die(STATUS_USAGE, "--from and --to need a capture");
	if (running ? format != FORMAT_OPENMETRICS && format != NO_FORMAT : settings.interval > 0)
		die(STATUS_USAGE,
		    "running programs give only openmetrics, and --interval is only for them");
	if (running && asked_query.flow)
		die(STATUS_USAGE, "--flow needs a capture, since a message can span two intervals");
	if (running)
		export_live(&export, settings.pid, settings.interval, settings.output);
	else
		export_file(&export, arguments, format);
	return STATUS_DONE;
}

const struct command export_command = {
	.name = "export",
	.summary = "write CSV, JSON lines, a Perfetto trace or OpenMetrics",
	.usage = "rawpmu export [FILE | FOLDER]... [-f FORMAT] [--from TIME] [--to TIME]\n"
		 "              [--region NAME | --flow A,B,C] [--where CONDITION]\n"
		 "              [--by NAME] [--clean] [-o OUTPUT]\n"
		 "rawpmu export (-p PID | --all) [--interval TIME] [-o OUTPUT.prom]",
	.description =
		"Writes a capture for other tools, or keeps histograms of running programs in a file for\n"
		"node_exporter's textfile collector.",
	.options = options,
	.run = run,
};
