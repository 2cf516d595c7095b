// SPDX-License-Identifier: MIT
#include "os/output_file.h"
#include "commands/diff/diff.h"
#include "common/support/text.h"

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

struct long_text comparison_title(const struct comparison *c)
{
	const struct captured_region *region = c->regions[OLD];
	unsigned int row = c->statistics[OLD].row;
	struct long_text title = { "" };

	if (c->rule)
		copy_text(title.text, sizeof(title.text), c->rule);
	else
		append(title.text, sizeof(title.text), "%s%s%s.%s.%s", region_title(region),
		       row ? "." : "", row ? row_name(region, row) : "",
		       column_title(region, c->statistics[OLD].column), statistic_name(c).text);
	return title;
}

static struct change change_of(const struct comparison *c)
{
	if (c->outcome == OUTCOME_UNMEASURED)
		return (struct change){ NAN, NAN, NAN };
	return change_between(&c->estimates[OLD], &c->estimates[NEW]);
}

static struct cell change_cell(const struct comparison *c, double change)
{
	struct cell cell = { "-" };

	if (!isnan(change) && c->estimates[OLD].value > 0)
		snprintf(cell.text, sizeof(cell.text), "%+.1f%%",
			 100 * change / c->estimates[OLD].value);
	else if (!isnan(change))
		snprintf(cell.text, sizeof(cell.text), "%+.4g", change);
	return cell;
}

static const char *verdict_of(const struct comparison *c)
{
	struct change change = change_of(c);

	if (c->rule || c->outcome != OUTCOME_PASSED)
		return outcomes[c->outcome];
	return change.low > 0 ? "higher" : change.high < 0 ? "lower" : "no detectable change";
}

void print_comparisons(const struct comparison *comparisons, size_t count)
{
	struct grid grid = { .alignment = "lrrrll" };
	char reasons[4096] = "";

	grid_headings(&grid, "means over the runs|old|new|change|95% interval|");
	for (const struct comparison *c = comparisons; c < comparisons + count; c++) {
		struct change change = change_of(c);

		if (c->rule && (c == comparisons || !c[-1].rule))
			grid_headings(&grid, "||||||rules|||||");
		grid_add(&grid, "%s", comparison_title(c).text);
		for (int side = OLD; side < SIDES; side++)
			grid_add(&grid, "%s",
				 number_cell(c->estimates[side].runs ? c->estimates[side].value :
								       NAN)
					 .text);
		grid_add(&grid, "%s", change_cell(c, change.value).text);
		grid_add(&grid, isnan(change.value) ? "-" : "%s to %s",
			 change_cell(c, change.low).text, change_cell(c, change.high).text);
		grid_add(&grid, "%s", verdict_of(c));
		if (c->reason && !contains(reasons, c->reason))
			append(reasons, sizeof(reasons), "%s: %s\n", outcomes[c->outcome],
			       c->reason);
	}
	grid_print(&grid, stdout, "");
	fputs(*reasons ? "\n" : "", stdout);
	print_lines(stdout, "", reasons);
}

static void json_comparison(struct json *json, const struct comparison *c)
{
	const struct captured_region *region = c->regions[OLD];
	struct change change = change_of(c);
	double base = c->estimates[OLD].runs && c->estimates[OLD].value > 0 ?
			      c->estimates[OLD].value :
			      NAN;

	json_object(json, NULL);
	json_string(json, "rule", c->rule);
	json_string(json, "region", region ? region->first->name : NULL);
	json_string(json, "stage", region ? row_name(region, c->statistics[OLD].row) : NULL);
	json_string(json, "quantity",
		    region ? column_name(region, c->statistics[OLD].column) : NULL);
	json_string(json, "statistic", statistic_name(c).text);
	json_number(json, "old", c->estimates[OLD].runs ? c->estimates[OLD].value : NAN);
	json_number(json, "new", c->estimates[NEW].runs ? c->estimates[NEW].value : NAN);
	json_number(json, "change", change.value);
	json_number(json, "low", change.low);
	json_number(json, "high", change.high);
	json_number(json, "relative_change", change.value / base);
	json_string(json, "verdict", verdict_of(c));
	json_string(json, "reason", c->reason);
	json_close(json);
}

void json_comparisons(const struct comparison *comparisons, size_t count, const char *warnings,
		      enum outcome overall)
{
	struct json json = { .out = stdout };

	json_object(&json, NULL);
	json_string(&json, "verdict", outcomes[overall]);
	json_lines(&json, "warnings", warnings);
	for (int rules = 0; rules < 2; rules++) {
		json_array(&json, rules ? "rules" : "changes");
		for (size_t i = 0; i < count; i++)
			if (!!comparisons[i].rule == rules)
				json_comparison(&json, &comparisons[i]);
		json_close(&json);
	}
	json_close(&json);
}

/* What was not decided is an error and not a skip, since a CI system shows a skip as green. */
void write_junit(FILE *out, const struct comparison *comparisons, size_t count)
{
	size_t failures = 0, errors = 0;

	for (size_t i = 0; i < count; i++) {
		failures += comparisons[i].outcome == OUTCOME_FAILED;
		errors += comparisons[i].outcome != OUTCOME_FAILED &&
			  comparisons[i].outcome != OUTCOME_PASSED;
	}
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<testsuite name=\"rawpmu diff\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
		count, failures, errors);
	for (const struct comparison *c = comparisons; c < comparisons + count; c++) {
		struct change change = change_of(c);

		fputs("  <testcase classname=\"rawpmu\" name=\"", out);
		print_markup(out, "%s", comparison_title(c).text);
		fputs("\">", out);
		if (c->outcome != OUTCOME_PASSED) {
			fprintf(out, "<%s type=\"%s\" message=\"",
				c->outcome == OUTCOME_FAILED ? "failure" : "error",
				outcomes[c->outcome]);
			if (c->reason)
				print_markup(out, "%s", c->reason);
			else
				print_markup(out, "%s (95%% interval: %s to %s)",
					     change_cell(c, change.value).text,
					     change_cell(c, change.low).text,
					     change_cell(c, change.high).text);
			fputs("\"/>", out);
		}
		fputs("</testcase>\n", out);
	}
	fputs("</testsuite>\n", out);
}
