// SPDX-License-Identifier: MIT
#include "analysis/diff/rule.h"
#include "common/support/time_unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The nanoseconds in the unit of time that @text holds, or 0. */
static double ns_in_unit(const char *text)
{
	const char *end;
	double ns = parse_time_unit(text, &end);

	return *skip_space(end) ? 0 : ns;
}

static int parse_unit(const char *unit, struct comparison *c, struct rawpmu_error *error)
{
	double ns = ns_in_unit(unit);
	struct limit *limit = &c->limit;

	limit->relative = *unit == '%' && !*skip_space(unit + 1);
	if (limit->relative && limit->budget)
		return fail(error, EINVAL, "a budget is absolute; --fail-if limits a change in %%");
	if (ns && !same_name(strrchr(c->subject, '.'), ".ns"))
		return fail(error, EINVAL, "an event is a count, so it takes no unit of time");
	if (*unit && !ns && !limit->relative)
		return fail(error, EINVAL,
			    "the %s is a number with a decimal point, and then %sns, us, ms, s or "
			    "nothing",
			    limit->budget ? "budget" : "change", limit->budget ? "" : "%, ");
	/* Without the rounding, 1.001us would be a little under 1001 ns. */
	if (ns)
		limit->amount = round(limit->amount * ns * 1e3) / 1e3;
	limit->amount /= limit->relative ? 100 : 1;
	return 0;
}

/* Reads what starts at the rule's > or <. */
static int parse_limit(const char *sign, struct comparison *c, struct rawpmu_error *error)
{
	const char *number = skip_space(sign + 1), *unit;
	struct limit *limit = &c->limit;
	int result;

	if (limit->budget && *sign == '>')
		return fail(error, EINVAL, "a budget says what must hold: use <= or <");
	if (!limit->budget && *number == '=')
		return fail(error, EINVAL, "use > or <");
	limit->upper = limit->budget || *sign == '>';
	limit->strict = *number != '=';
	number = skip_space(number + !limit->strict);
	limit->amount = parse_double(number, &unit);
	if (unit == number || !isfinite(limit->amount))
		return fail(error, EINVAL, "a number must follow the sign");
	if (limit->budget && limit->amount < 0)
		return fail(error, EINVAL, "a budget cannot be negative");
	result = parse_unit(skip_space(unit), c, error);
	c->reads_as_budget = !limit->budget && !limit->relative && limit->amount > 0 &&
			     *number != '+';
	return result;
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

int rule_parse(const char *rule, bool budget, struct comparison *c, struct rawpmu_error *error)
{
	const char *sign = NULL, *start = skip_space(rule);
	int result;

	*c = (struct comparison){ .rule = rule, .limit.budget = budget };
	/* The last sign is the rule's, since a name may hold one too. */
	for (const char *at = rule; (at = strpbrk(at, "<>")); at++)
		sign = at;
	if (!sign)
		return fail(error, EINVAL, "it has no %s or <", budget ? "<=" : ">");
	c->subject = strndup(start, sign - start);
	if (!c->subject)
		return out_of_memory(error);
	result = split_statistic(trim(c->subject), &c->statistics[OLD].percentile, error);
	c->statistics[NEW] = c->statistics[OLD];
	return result ? result : parse_limit(sign, c, error);
}
