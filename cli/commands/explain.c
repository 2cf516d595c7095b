// SPDX-License-Identifier: MIT
#include "view/captures.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>

static const char help[] =
	"Usage: rawpmu explain [FILE] [--tail p99.9] [--region NAME] [--clean] [--json]\n\n"
	"Sets the slowest passes beside the typical one, and ranks what was different about them.\n"
	"Record with -e @tail to give it the most to go on.\n\n"
	"      --tail P       where the tail starts (default: p99.9, or lower if there are few passes)\n"
	"      --region NAME  only this region\n"
	"      --clean        leave out the disturbed passes\n"
	"      --json         print JSON\n\n"
	"The status is 4 if a region has too few passes to have a tail.\n";

static double flag_share(const struct summary *summary, unsigned int bit)
{
	return summary->passes && flag_is_known(summary->region, bit) ?
		       (double)summary->flagged[bit] / (double)summary->passes :
		       NAN;
}

static void print_comparison(const struct explanation *e)
{
	const struct captured_region *region = e->typical.region;
	struct grid grid = { .alignment = "llrrr" };

	grid_headings(&grid, "medians||typical|tail|change");
	for (unsigned int i = 0; i < region->rows * region->columns; i++) {
		unsigned int row = i / region->columns, column = i % region->columns;
		int64_t typical = e->typical.series[i].percentiles[AT_MEDIAN],
			tail = e->tail.series[i].percentiles[AT_MEDIAN];

		if (typical == RAWPMU_NO_COUNT)
			continue;
		grid_add(&grid, "%s", column ? "" : row_label(region, row));
		grid_add(&grid, "%s", column_title(region, column));
		grid_add(&grid, "%s", count_cell(typical).text);
		grid_add(&grid, "%s", count_cell(tail).text);
		grid_add(&grid, "%s%s", tail > typical ? "+" : "",
			 tail == typical || tail == RAWPMU_NO_COUNT ?
				 "" :
				 count_cell(tail - typical).text);
	}
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++) {
		if (flag_is_known(region, bit) && !e->typical.flagged[bit] &&
		    BIT(bit) > RAWPMU_PREEMPTED)
			continue;
		grid_add(&grid, "%s", bit ? "" : "passes");
		grid_add(&grid, "%s", flag_name(bit));
		if (!flag_is_known(region, bit)) {
			grid_headings(&grid, "unknown|unknown|");
			continue;
		}
		grid_add(&grid, "%.2f%%", 100 * flag_share(&e->typical, bit));
		grid_add(&grid, "%.2f%%", 100 * flag_share(&e->tail, bit));
		grid_headings(&grid, "");
	}
	putchar('\n');
	grid_print(&grid, stdout, "  ");
}

static void print_explanation(const struct capture *capture, const struct explanation *e)
{
	const struct captured_region *region = e->typical.region;
	SCOPED_TEXT(lines, provenance(capture, region, NULL));
	SCOPED_TEXT(verdict, verdict_text(e));

	print_safely(stdout, "Region %s: %s passes, %s dropped\n", region_title(region),
		     count_cell((int64_t)e->typical.passes).text,
		     count_cell((int64_t)region->dropped).text);
	print_lines(stdout, "  ", lines);
	if (e->tail.passes) {
		printf("  the tail is the %s passes from %s, which is %s ns\n",
		       count_cell((int64_t)e->tail.passes).text,
		       percentile_name(e->percentile).text,
		       count_cell(e->typical.series->percentiles[AT_TAIL]).text);
		print_comparison(e);
	}
	fputs(e->finding_count ? "\n  Likely causes\n" : "", stdout);
	for (size_t i = 0; i < e->finding_count; i++) {
		SCOPED_TEXT(lead, format_text("  %zu. ", i + 1));
		SCOPED_TEXT(text, finding_text(e, &e->findings[i]));

		print_paragraph(stdout, lead, text);
	}
	putchar('\n');
	if (e->finding_count)
		print_paragraph(stdout, "  ", ASSOCIATIONS);
	if (e->verdict != TAIL_EXPLAINED)
		print_paragraph(stdout, "  ", verdict);
}

static void json_medians(struct json *json, const char *key, const struct summary *summary)
{
	const struct captured_region *region = summary->region;
	int64_t values[MAX_ROWS * MAX_COLUMNS];

	if (!summary->passes) {
		json_null(json, key);
		return;
	}
	for (unsigned int i = 0; i < region->rows * region->columns; i++)
		values[i] = summary->series[i].percentiles[AT_MEDIAN];
	json_object(json, key);
	json_unsigned(json, "passes", summary->passes);
	json_pass_values(json, region, values);
	json_object(json, "flag_shares");
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		json_number(json, flag_name(bit), flag_share(summary, bit));
	json_close(json);
	json_close(json);
}

static void json_explanation(struct json *json, const struct capture *capture,
			     const struct explanation *e)
{
	static const char *const verdicts[] = { "explained", "unexplained", "no-tail",
						"too-few-passes" };
	const struct captured_region *region = e->typical.region;
	SCOPED_TEXT(verdict, verdict_text(e));

	json_object(json, NULL);
	json_provenance(json, capture, region, NULL);
	json_string(json, "verdict", verdicts[e->verdict]);
	json_string(json, "percentile", percentile_name(e->percentile).text);
	json_count(json, "threshold_ns", e->typical.series->percentiles[AT_TAIL]);
	json_array(json, "causes");
	for (const struct finding *finding = e->findings; finding < e->findings + e->finding_count;
	     finding++) {
		SCOPED_TEXT(text, finding_text(e, finding));

		json_object(json, NULL);
		json_string(json, "cause", cause_name(finding->cause));
		json_string(json, "stage", row_name(region, finding->row));
		json_number(json, "share", finding->share);
		json_unsigned(json, "passes", finding->passes);
		json_string(json, "event",
			    finding->column ? column_name(region, finding->column) : NULL);
		json_string(json, "text", text);
		json_close(json);
	}
	json_close(json);
	json_string(json, "advice", e->verdict == TAIL_EXPLAINED ? ASSOCIATIONS : verdict);
	json_string(json, "next_preset", e->verdict == TAIL_UNEXPLAINED ? e->next_preset : NULL);
	json_medians(json, "typical", &e->typical);
	json_medians(json, "tail", &e->tail);
	json_close(json);
}

static int explain_all(const struct capture *capture, const char *region, percentile_t tail,
		       bool clean, bool as_json)
{
	struct explanation *e = allocate(1, sizeof(*e));
	struct json json = { .out = stdout };
	bool first = true, too_few = false;

	for (size_t i = 0; i < capture->region_count; i++) {
		struct selection selection = select_all(capture, &capture->regions[i]);
		struct rawpmu_error error;

		if (!region_is_wanted(selection.region, region))
			continue;
		selection.clean = clean;
		check_reading(explain_tail(&selection, tail, e, &error), &error);
		too_few |= e->verdict == TAIL_TOO_FEW;
		if (as_json && first) {
			json_object(&json, NULL);
			json_array(&json, "regions");
		}
		fputs(first || as_json ? "" : "\n", stdout);
		first = false;
		if (as_json)
			json_explanation(&json, capture, e);
		else
			print_explanation(capture, e);
		explanation_free(e);
	}
	while (json.depth)
		json_close(&json);
	free(e);
	return too_few ? STATUS_INCONCLUSIVE : STATUS_DONE;
}

static int run(int argc, char **argv)
{
	enum { OPTION_REGION = FIRST_LONG_OPTION, OPTION_CLEAN, OPTION_TAIL };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "region", required_argument, NULL, OPTION_REGION },
		{ "clean", no_argument, NULL, OPTION_CLEAN },
		{ "tail", required_argument, NULL, OPTION_TAIL },
		{ 0 },
	};
	const char *region = NULL, *path;
	bool clean = false, json = false;
	percentile_t tail = 0;
	struct capture capture;
	int status;

	for (int option; (option = next_option(argc, argv, "", options)) >= 0;) {
		if (option == OPTION_TAIL && (!parse_percentile(optarg, &tail) ||
					      tail <= PERCENTILE(50) || tail >= PERCENTILE(100)))
			die(STATUS_USAGE,
			    "--tail takes a percentile between p50 and p100, such as p99.9, not "
			    "'%s'",
			    optarg);
		region = option == OPTION_REGION ? optarg : region;
		clean |= option == OPTION_CLEAN;
		json |= option == OPTION_JSON;
	}
	path = optind < argc ? argv[optind++] : DEFAULT_CAPTURE;
	refuse_extra_arguments(argc, argv);
	open_capture(&capture, path, region);
	status = explain_all(&capture, region, tail, clean, json);
	capture_close(&capture);
	return status;
}

const struct command explain_command = { "explain",
					 "say what was different about the slowest passes", help,
					 run };
