// SPDX-License-Identifier: MIT
#include "options/options.h"
#include "os/capture_file.h"
#include "os/messages.h"
#include "os/output_file.h"
#include "view/diff.h"
#include "view/text.h"

#include <string.h>

enum { MOST_RULES = 256 };

static struct diff diff;

static struct {
	const char *junit;
	bool json;
} settings;

static void take_rule(const char *rule)
{
	struct rawpmu_error error;

	if (diff.rule_count == MOST_RULES)
		die(STATUS_USAGE, "too many rules: the limit is %d", MOST_RULES);
	if (diff_add_rule(&diff, rule, &error))
		die(status_of(&error),
		    "--fail-if '%s': %s. A rule is like 'REGION.ns.p99.9 > +10%%'", rule,
		    error.text);
}

static const struct command_option options[] = {
	OPT_CALL(0, "fail-if", "RULE", take_rule,
		 "REGION[.STAGE].QUANTITY.STATISTIC > CHANGE, or <. The quantity is ns or\n"
		 "an event; the statistic is min, max, mean or a percentile; the change is\n"
		 "in % or in the quantity's own unit. For one: 'book.ns.p99.9 > +10%'"),
	OPT_FLAG(0, "allow-few", &diff.allow_few,
		 "judge even with under 3 runs a side, or few passes"),
	OPT_CLEAN(&diff.clean),
	OPT_TEXT(0, "junit", "FILE", &settings.junit, "write the rules' results as JUnit XML"),
	OPT_JSON(&settings.json),
	OPT_END,
};

static void save_junit(const struct comparison *comparisons, size_t count)
{
	struct output output = output_open(settings.junit);

	write_junit(output.out, comparisons, count);
	output_close(&output);
}

/* This is written first, so that a CI system never shows old results for a run that failed. */
static void save_failed_junit(void)
{
	struct comparison failure = { .rule = "reading the captures",
				      .outcome = OUTCOME_UNMEASURED };

	buffer_add(&failure.reason, "a capture is empty, missing or damaged; see the log");
	save_junit(&failure, 1);
	comparison_free(&failure);
}

static void write_results(void)
{
	print_lines(stderr, "rawpmu diff: warning: ", buffer_text(&diff.warnings));
	if (settings.json)
		json_diff(&diff);
	else
		print_diff(&diff);
	if (settings.junit && diff.rule_count)
		save_junit(diff.rules, diff.rule_count);
	else if (settings.junit)
		save_junit(diff.overview, diff.overview_count);
}

static int run(char **arguments)
{
	static const enum status statuses[] = {
		[OUTCOME_PASSED] = STATUS_DONE,
		[OUTCOME_INCONCLUSIVE] = STATUS_INCONCLUSIVE,
		[OUTCOME_UNMEASURED] = STATUS_UNMEASURED,
		[OUTCOME_FAILED] = STATUS_FAILED,
	};
	struct rawpmu_error error;

	if (!arguments[OLD] || !arguments[NEW])
		die(STATUS_USAGE, "the %s capture is missing; see --help",
		    arguments[OLD] ? "new" : "old");
	refuse_arguments(arguments + SIDES);
	if (settings.junit && strcmp(settings.junit, "-") != 0)
		save_failed_junit();
	for (enum side side = OLD; side < SIDES; side++)
		open_capture(&diff.captures[side], arguments[side], NULL);
	check_reading(diff_compare(&diff, &error), &error);
	write_results();
	diff_free(&diff);
	for (enum side side = OLD; side < SIDES; side++)
		capture_close(&diff.captures[side]);
	return statuses[diff.outcome];
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two builds, and gate CI on the result",
	.usage =
		"rawpmu diff OLD NEW [--fail-if RULE]... [--allow-few] [--clean] [--junit FILE] [--json]",
	.description =
		"Compares two captures, each of several runs (rawpmu record -r 5), with 95% intervals.",
	.options = options,
	.epilogue =
		"Status: 0 every rule holds; 1 a change is past its limit, and surely not zero; 3 something\n"
		"could not be measured; 4 there are too few passes or runs, or an interval straddles its limit.",
	.run = run,
};
