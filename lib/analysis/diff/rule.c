// SPDX-License-Identifier: MIT
#include "analysis/diff/rule.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Reads what starts at the rule's > or <. */
static int parse_limit(const char *sign, struct limit *limit, struct rawpmu_error *error)
{
	const char *number = skip_space(sign + 1), *unit;

	if (*number == '=')
		return fail(error, EINVAL, "use > or <");
	limit->upper = *sign == '>';
	limit->amount = parse_double(number, &unit);
	if (unit == number || !isfinite(limit->amount))
		return fail(error, EINVAL, "a number must follow the sign");
	unit = skip_space(unit);
	limit->relative = *unit == '%';
	if (*skip_space(unit + limit->relative))
		return fail(error, EINVAL,
			    "the change is a number with a decimal point, and then %% or nothing");
	limit->amount /= limit->relative ? 100 : 1;
	return 0;
}

/* Reads the statistic at the end of @subject, and cuts it off. */
static int split_statistic(char *subject, percentile_t *percentile, struct rawpmu_error *error)
{
	char *dot = strrchr(subject, '.');

	/* p99.9 has a dot of its own. */
	if (dot && is_digit(dot[1]))
		dot = memrchr(subject, '.', dot - subject);
	if (dot && same_name(dot + 1, "mean"))
		*percentile = MEAN;
	else if (!dot || is_digit(dot[1]) || !parse_percentile(dot + 1, percentile))
		return fail(error, EINVAL, "the statistic is min, max, mean or a percentile");
	*dot = 0;
	if (!strchr(subject, '.'))
		return fail(error, EINVAL, "it needs a region, and then ns or an event");
	return 0;
}

int rule_parse(const char *rule, struct comparison *c, struct rawpmu_error *error)
{
	const char *sign = NULL, *start = skip_space(rule);
	int result;

	*c = (struct comparison){ .rule = rule };
	/* The last sign is the rule's, since a name may hold one too. */
	for (const char *at = rule; (at = strpbrk(at, "<>")); at++)
		sign = at;
	if (!sign)
		return fail(error, EINVAL, "it has no > or <");
	result = parse_limit(sign, &c->limit, error);
	if (result)
		return result;
	c->subject = strndup(start, sign - start);
	if (!c->subject)
		return out_of_memory(error);
	return split_statistic(trim(c->subject), &c->statistics[OLD].percentile, error);
}

/* What follows "name." in @text, or NULL. */
static const char *after_name(const char *text, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(text, name, length) && text[length] == '.' ? text + length + 1 : NULL;
}

/* Finds the row and the column that "[STAGE.]QUANTITY" names. */
static bool find_value(const struct captured_region *region, const char *text,
		       struct statistic *statistic)
{
	for (statistic->row = 0; statistic->row < region->rows; statistic->row++) {
		const char *quantity =
			statistic->row ? after_name(text, row_name(region, statistic->row)) : text;

		for (statistic->column = 0; quantity && statistic->column < region->columns;
		     statistic->column++)
			if (same_name(quantity, column_name(region, statistic->column)) ||
			    same_name(quantity, column_title(region, statistic->column)))
				return true;
	}
	return false;
}

/* Names can hold dots, so the subject is matched against the capture's names, and is not split. */
void rule_resolve(struct comparison *c, const struct capture captures[SIDES])
{
	const struct captured_region *named = NULL;

	for (size_t i = 0; i < captures[OLD].region_count; i++) {
		const struct captured_region *region = &captures[OLD].regions[i];
		const char *rest = after_name(c->subject, region->first->name);
		struct statistic found = c->statistics[OLD];

		rest = rest ? rest : after_name(c->subject, region_title(region));
		named = rest ? region : named;
		if (!rest || !find_value(region, rest, &found))
			continue;
		if (c->regions[OLD] && !comparison_reason(c))
			buffer_add(&c->reason,
				   "%s has two such regions, on different cores or "
				   "with different stages; name one as "
				   "report does",
				   captures[OLD].path);
		c->regions[OLD] = region;
		c->statistics[OLD] = found;
	}
	if (!c->regions[OLD] && named)
		buffer_add(&c->reason, "in %s, region '%s' has no such stage or event",
			   captures[OLD].path, named->first->name);
	else if (!c->regions[OLD])
		buffer_add(&c->reason, "%s has no such region", captures[OLD].path);
	else if (!comparison_reason(c))
		find_counterpart(c, &captures[NEW]);
}
