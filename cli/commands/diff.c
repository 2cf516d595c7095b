// SPDX-License-Identifier: MIT
#include "options/query.h"
#include "os/capture_file.h"
#include "os/capture_view.h"
#include "os/messages.h"
#include "os/output_file.h"
#include "view/diff.h"
#include "view/text.h"

#include <string.h>

enum { MOST_RULES = 256 };

static struct diff diff;

static struct {
	const char *junit;
	size_t budgets;
	bool json;
} settings;

static void refuse_too_many(void)
{
	if (diff.rule_count == MOST_RULES)
		die(STATUS_USAGE, "too many rules: the limit is %d", MOST_RULES);
}

static void take_rule(const char *rule)
{
	struct rawpmu_error error;

	refuse_too_many();
	if (diff_add_rule(&diff, rule, &error))
		die(status_of(&error),
		    "--fail-if '%s': %s. A rule is like 'REGION.ns.p99.9 > +10%%'", rule,
		    error.text);
}

static void take_budget(const char *budget)
{
	struct rawpmu_error error;

	refuse_too_many();
	if (diff_add_budget(&diff, budget, &error))
		die(status_of(&error), "--budget '%s': %s. A budget is like 'REGION.ns.p99 <= 2us'",
		    budget, error.text);
	settings.budgets++;
}

static const struct command_option options[] = {
	OPT_CALL(0, "fail-if", "RULE", take_rule,
		 "REGION[.STAGE].QUANTITY.STATISTIC > CHANGE, or <. The quantity is ns or\n"
		 "an event; the statistic is min, max, mean or a percentile; the change is\n"
		 "in % or in the quantity's own unit. For one: 'book.ns.p99.9 > +10%'"),
	OPT_CALL(0, "budget", "BUDGET", take_budget,
		 "REGION[.STAGE].QUANTITY.STATISTIC <= AMOUNT, which the new capture must\n"
		 "meet. A time is in ns, us, ms or s. For one: 'book.ns.p99 <= 2us'"),
	OPT_FLAG(0, "allow-few", &diff.allow_few,
		 "judge even with under 3 runs a side, or few passes"),
	OPT_WINDOW,
	OPT_FLOW,
	OPT_QUERY,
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
		save_junit(diff.verdicts, diff.verdict_count);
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
	bool only_budgets = settings.budgets && settings.budgets == diff.rule_count;
	enum side first = only_budgets && (!arguments[0] || !arguments[1]) ? NEW : OLD;
	struct capture_view views[SIDES];
	struct rawpmu_error error;

	if (!arguments[0] || (first == OLD && !arguments[1]))
		die(STATUS_USAGE, "the %s capture is missing; see --help",
		    arguments[0] || first == NEW ? "new" : "old");
	refuse_arguments(arguments + SIDES - first);
	if (settings.junit && strcmp(settings.junit, "-") != 0)
		save_failed_junit();
	for (enum side side = first; side < SIDES; side++)
		open_view(&views[side], &diff.captures[side],
			  (struct capture_source){ &arguments[side - first], 1, &asked_window },
			  &asked_query, NULL);
	check_reading(diff_compare(&diff, &error), &error);
	write_results();
	diff_free(&diff);
	for (enum side side = first; side < SIDES; side++)
		close_view(&views[side], &diff.captures[side]);
	return statuses[diff.outcome];
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two builds, and gate CI on the result",
	.usage = "rawpmu diff OLD NEW [--fail-if RULE]... [--budget BUDGET]... [OPTION...]\n"
		 "rawpmu diff NEW --budget BUDGET... [OPTION...]",
	.description =
		"Compares two captures, each of several runs (rawpmu record -r 5), with 95% intervals.\n"
		"Either may be a folder of files.",
	.options = options,
	.epilogue =
		"Status: 0 every rule holds; 1 a change is past its limit and surely not zero, or a budget is\n"
		"broken; 3 something could not be measured; 4 there are too few passes or runs, or an interval\n"
		"straddles its limit.",
	.run = run,
};
