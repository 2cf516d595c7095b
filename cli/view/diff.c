// SPDX-License-Identifier: MIT
#include "view/diff.h"
#include "os/memory.h"
#include "view/escape.h"
#include "view/pass.h"

#include <math.h>

static const char *const outcomes[] = {
	[OUTCOME_PASSED] = "passed",
	[OUTCOME_INCONCLUSIVE] = "inconclusive",
	[OUTCOME_UNMEASURED] = "could not measure",
	[OUTCOME_FAILED] = "regression",
};

static struct percentile_name statistic_name(const struct comparison *c)
{
	percentile_t percentile = c->statistics[OLD].percentile;

	return percentile == MEAN ? (struct percentile_name){ "mean" } :
				    percentile_name(percentile);
}

/* The statistic as a rule would name it, or NULL if there is none. The caller frees it. */
static char *statistic_title(const struct comparison *c)
{
	const struct captured_region *region = c->regions[named_side(c)];
	const struct statistic *statistic = &c->statistics[named_side(c)];
	unsigned int row = statistic->row;

	if (!region)
		return NULL;
	return format_text("%s%s%s.%s.%s", region_title(region), row ? "." : "",
			   row ? row_name(region, row) : "",
			   column_title(region, statistic->column), statistic_name(c).text);
}

/* The caller frees it. */
static char *comparison_title(const struct comparison *c)
{
	SCOPED_TEXT(statistic, statistic_title(c));

	if (c->one_of_several)
		return format_text("%s, for %s", c->rule, statistic);
	return format_text("%s", c->rule ?: statistic);
}

static double value_on(const struct comparison *c, enum side side)
{
	return c->estimates[side].runs ? c->estimates[side].value : NAN;
}

/* A change is in percent, unless the old value is not positive. A budget has a plain value. */
static struct cell change_cell(const struct comparison *c, double change)
{
	struct cell cell = { "-" };

	if (c->limit.budget)
		return number_cell(change);
	if (!isnan(change) && c->estimates[OLD].value > 0)
		snprintf(cell.text, sizeof(cell.text), "%+.1f%%",
			 100 * change / c->estimates[OLD].value);
	else if (!isnan(change))
		snprintf(cell.text, sizeof(cell.text), "%+.4g", change);
	return cell;
}

static const char *verdict_of(const struct comparison *c)
{
	struct change change = comparison_change(c);

	if (c->limit.budget && c->outcome == OUTCOME_FAILED)
		return "over budget";
	if (c->rule || c->outcome != OUTCOME_PASSED)
		return outcomes[c->outcome];
	return change.low > 0 ? "higher" : change.high < 0 ? "lower" : "no detectable change";
}

/* Adds a row to the table, and its reason to @reasons unless an earlier row had the same. */
static void add_row(struct grid *grid, struct buffer *reasons, const struct comparison *c)
{
	struct change change = comparison_change(c);
	const char *reason = comparison_reason(c);
	SCOPED_TEXT(title, comparison_title(c));

	grid_add(grid, "%s", title);
	if (c->limit.budget) {
		grid_add(grid, "%s", number_cell(c->limit.amount).text);
	} else {
		grid_add(grid, "%s", number_cell(value_on(c, OLD)).text);
		grid_add(grid, "%s", number_cell(value_on(c, NEW)).text);
	}
	grid_add(grid, "%s", change_cell(c, change.value).text);
	grid_add(grid, isnan(change.value) ? "-" : "%s to %s", change_cell(c, change.low).text,
		 change_cell(c, change.high).text);
	grid_add(grid, "%s", verdict_of(c));
	if (reason && !contains(buffer_text(reasons), reason))
		buffer_add(reasons, "%s: %s\n", outcomes[c->outcome], reason);
}

void print_diff(const struct diff *diff)
{
	struct grid changes = { .alignment = "lrrrll" }, budgets = { .alignment = "lrrll" };
	SCOPED_BUFFER(reasons);
	bool has_rules = false;

	if (diff->overview_count)
		grid_headings(&changes, "means over the runs|old|new|change|95% interval|");
	for_each_item(c, diff->overview, diff->overview_count)
		add_row(&changes, &reasons, c);
	for_each_item(c, diff->verdicts, diff->verdict_count) {
		if (c->limit.budget && !budgets.count)
			grid_headings(&budgets, "budgets|limit|value|95% interval|");
		if (!c->limit.budget && !has_rules)
			grid_headings(&changes, "||||||rules|||||");
		has_rules |= !c->limit.budget;
		add_row(c->limit.budget ? &budgets : &changes, &reasons, c);
	}
	grid_print(&changes, stdout, "");
	fputs(diff->overview_count && budgets.count ? "\n" : "", stdout);
	grid_print(&budgets, stdout, "");
	fputs(reasons.length ? "\n" : "", stdout);
	print_lines(stdout, "", buffer_text(&reasons));
}

static void json_comparison(struct json *json, const struct comparison *c)
{
	const struct captured_region *region = c->regions[named_side(c)];
	const struct statistic *statistic = &c->statistics[named_side(c)];
	struct change change = comparison_change(c);
	double base = value_on(c, OLD) > 0 ? value_on(c, OLD) : NAN;
	SCOPED_TEXT(title, statistic_title(c));

	json_object(json, NULL);
	json_string(json, "rule", c->rule);
	json_string(json, "title", title);
	json_string(json, "region", region ? region->first->name : NULL);
	if (region)
		json_group(json, region);
	json_string(json, "stage", region ? row_name(region, statistic->row) : NULL);
	json_string(json, "quantity", region ? column_name(region, statistic->column) : NULL);
	json_string(json, "statistic", statistic_name(c).text);
	if (c->limit.budget) {
		json_number(json, "limit", c->limit.amount);
		json_number(json, "value", change.value);
	} else {
		json_number(json, "old", value_on(c, OLD));
		json_number(json, "new", value_on(c, NEW));
		json_number(json, "change", change.value);
		json_number(json, "relative_change", change.value / base);
	}
	json_number(json, "low", change.low);
	json_number(json, "high", change.high);
	json_string(json, "verdict", verdict_of(c));
	json_string(json, "reason", comparison_reason(c));
	json_close(json);
}

static void json_verdicts(struct json *json, const struct diff *diff, bool budgets)
{
	json_array(json, budgets ? "budgets" : "rules");
	for_each_item(c, diff->verdicts, diff->verdict_count)
		if (c->limit.budget == budgets)
			json_comparison(json, c);
	json_close(json);
}

void json_diff(const struct diff *diff)
{
	struct json json = { .out = stdout };

	json_object(&json, NULL);
	json_string(&json, "verdict", outcomes[diff->outcome]);
	json_lines(&json, "warnings", buffer_text(&diff->warnings));
	json_array(&json, "changes");
	for_each_item(c, diff->overview, diff->overview_count)
		json_comparison(&json, c);
	json_close(&json);
	json_verdicts(&json, diff, false);
	json_verdicts(&json, diff, true);
	json_close(&json);
}

/* What was not decided is an error and not a skip, since a CI system shows a skip as green. */
static void write_test_case(FILE *out, const struct comparison *c)
{
	struct change change = comparison_change(c);
	SCOPED_TEXT(title, comparison_title(c));

	fputs("  <testcase classname=\"rawpmu\" name=\"", out);
	print_markup(out, "%s", title);
	fputs("\">", out);
	if (c->outcome != OUTCOME_PASSED) {
		fprintf(out, "<%s type=\"%s\" message=\"",
			c->outcome == OUTCOME_FAILED ? "failure" : "error", verdict_of(c));
		if (comparison_reason(c))
			print_markup(out, "%s", comparison_reason(c));
		else
			print_markup(out, "%s (95%% interval: %s to %s)",
				     change_cell(c, change.value).text,
				     change_cell(c, change.low).text,
				     change_cell(c, change.high).text);
		fputs("\"/>", out);
	}
	fputs("</testcase>\n", out);
}

void write_junit(FILE *out, const struct comparison *comparisons, size_t count)
{
	size_t failures = 0, errors = 0;

	for_each_item(c, comparisons, count) {
		failures += c->outcome == OUTCOME_FAILED;
		errors += c->outcome != OUTCOME_FAILED && c->outcome != OUTCOME_PASSED;
	}
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<testsuite name=\"rawpmu diff\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
		count, failures, errors);
	for_each_item(c, comparisons, count)
		write_test_case(out, c);
	fputs("</testsuite>\n", out);
}
