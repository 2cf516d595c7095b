// SPDX-License-Identifier: MIT
#include "options/query.h"
#include "os/capture_file.h"
#include "os/capture_view.h"
#include "os/memory.h"
#include "os/messages.h"
#include "os/spare_cpus.h"
#include "view/explanation.h"
#include "view/pass.h"

static struct {
	percentile_t tail;
	const char *region;
	bool clean, json;
} settings;

static void take_tail(const char *text)
{
	if (!parse_percentile(text, &settings.tail) || settings.tail <= PERCENTILE(50) ||
	    settings.tail >= PERCENTILE(100))
		die(STATUS_USAGE,
		    "--tail takes a percentile between p50 and p100, such as p99.9, not '%s'",
		    text);
}

static const struct command_option options[] = {
	OPT_CALL(0, "tail", "P", take_tail,
		 "where the tail starts (default: p99.9, or the nearest that has a tail)"),
	OPT_REGION(&settings.region),
	OPT_WINDOW,
	OPT_FLOW,
	OPT_QUERY,
	OPT_CLEAN(&settings.clean),
	OPT_HEX(&tags_in_hex),
	OPT_JSON(&settings.json),
	OPT_END,
};

static enum status explain_regions(const struct capture *capture)
{
	struct explanation *explanation = allocate(1, sizeof(*explanation));
	struct json json = { .out = stdout };
	enum status status = STATUS_DONE;
	unsigned int threads = use_spare_cpus();
	bool first = true;

	for_each_item(region, capture->regions, capture->region_count) {
		struct selection selection = select_all(capture, region);
		struct rawpmu_error error;

		if (!region_is_wanted(region, settings.region))
			continue;
		selection.clean = settings.clean;
		selection.threads = threads;
		check_reading(explain_tail(&selection, settings.tail, explanation, &error), &error);
		if (explanation->verdict == TAIL_TOO_FEW)
			status = STATUS_INCONCLUSIVE;
		if (settings.json && first) {
			json_object(&json, NULL);
			json_array(&json, "regions");
		}
		if (settings.json) {
			json_explanation(&json, capture, explanation);
		} else {
			fputs(first ? "" : "\n", stdout);
			print_explanation(capture, explanation);
		}
		first = false;
		explanation_free(explanation);
	}
	while (json.depth)
		json_close(&json);
	free(explanation);
	return status;
}

static int run(char **arguments)
{
	struct capture_view view;
	struct capture capture;
	enum status status;

	open_view(&view, &capture, source_of(arguments, &asked_window), &asked_query,
		  settings.region);
	status = explain_regions(&capture);
	close_view(&view, &capture);
	return status;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "say what was different about the slowest passes",
	.usage = "rawpmu explain [FILE | FOLDER]... [--from TIME] [--to TIME] [--tail p99.9]\n"
		 "               [--region NAME | --flow A,B,C] [--where CONDITION] [--by NAME]\n"
		 "               [--clean] [--json]",
	.description =
		"Sets the slowest passes beside the typical one, and ranks what was different about them.\n"
		"It also says which passes are slow, and when. For causes, record a survey, or -e @tail.",
	.options = options,
	.epilogue = "The status is 4 if a region has too few passes to have a tail.",
	.run = run,
};
