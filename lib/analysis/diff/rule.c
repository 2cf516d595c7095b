// SPDX-License-Identifier: MIT
/*
 * REGION[.STAGE].QUANTITY.STATISTIC > AMOUNT[%]. Names can hold dots, so they are matched, not
 * split.
 */
#include "commands/diff/diff.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void __attribute__((noreturn)) refuse(const char *rule, const char *why)
{
	die(STATUS_USAGE, "--fail-if '%s': %s. A rule is like 'REGION.ns.p99.9 > +10%%'", rule,
	    why);
}

static struct limit parse_limit(const char *rule, const char *sign)
{
	struct limit limit = { .upper = *sign == '>' };
	const char *number = skip_space(sign + 1), *unit;

	if (*number == '=')
		refuse(rule, "use > or <");
	limit.amount = parse_double(number, &unit);
	if (unit == number || !isfinite(limit.amount))
		refuse(rule, "a number must follow the sign");
	unit = skip_space(unit);
	limit.relative = *unit == '%';
	if (*skip_space(unit + limit.relative))
		refuse(rule, "the change is a number with a decimal point, and then % or nothing");
	limit.amount /= limit.relative ? 100 : 1;
	return limit;
}

struct comparison gate_parse(const char *rule)
{
	struct comparison gate = { .rule = rule };
	const char *sign = NULL;
	char *copy, *subject, *dot;

	for (const char *at = rule; (at = strpbrk(at, "<>")); at++)
		sign = at;
	if (!sign)
		refuse(rule, "it has no > or <");
	gate.limit = parse_limit(rule, sign);
	copy = check_allocation(strndup(rule, sign - rule));
	subject = trim(copy);
	/* p99.9 has a dot of its own. */
	dot = strrchr(subject, '.');
	if (dot && is_digit(dot[1]))
		dot = memrchr(subject, '.', dot - subject);
	if (dot && same_name(dot + 1, "mean"))
		gate.statistics[OLD].percentile = MEAN;
	else if (!dot || is_digit(dot[1]) ||
		 !parse_percentile(dot + 1, &gate.statistics[OLD].percentile))
		refuse(rule, "the statistic is min, max, mean or a percentile");
	gate.subject = check_allocation(strndup(subject, dot - subject));
	if (!strchr(gate.subject, '.'))
		refuse(rule, "it needs a region, and then ns or an event");
	free(copy);
	return gate;
}

/* What follows "name." in @text, or NULL. */
static const char *after(const char *text, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(text, name, length) && text[length] == '.' ? text + length + 1 : NULL;
}

static bool find_value(const struct captured_region *region, const char *text,
		       struct statistic *statistic)
{
	for (statistic->row = 0; statistic->row < region->rows; statistic->row++) {
		const char *quantity =
			statistic->row ? after(text, row_name(region, statistic->row)) : text;

		for (statistic->column = 0; quantity && statistic->column < region->columns;
		     statistic->column++)
			if (same_name(quantity, column_name(region, statistic->column)) ||
			    same_name(quantity, column_title(region, statistic->column)))
				return true;
	}
	return false;
}

void gate_resolve(struct comparison *gate, const struct capture captures[SIDES])
{
	const struct captured_region *named = NULL;

	for (size_t i = 0; i < captures[OLD].region_count; i++) {
		const struct captured_region *region = &captures[OLD].regions[i];
		const char *rest = after(gate->subject, region->first->name);
		struct statistic found = gate->statistics[OLD];

		rest = rest ? rest : after(gate->subject, region_title(region));
		named = rest ? region : named;
		if (!rest || !find_value(region, rest, &found))
			continue;
		if (gate->regions[OLD] && !gate->reason)
			gate->reason = format_text("%s has two such regions, on different cores or "
						   "with different stages; name one as "
						   "report does",
						   captures[OLD].path);
		gate->regions[OLD] = region;
		gate->statistics[OLD] = found;
	}
	if (!gate->regions[OLD] && named)
		gate->reason = format_text("in %s, region '%s' has no such stage or event",
					   captures[OLD].path, named->first->name);
	else if (!gate->regions[OLD])
		gate->reason = format_text("%s has no such region", captures[OLD].path);
	else if (!gate->reason)
		find_counterpart(gate, &captures[NEW]);
}

/* By name where it can be, since CPUs encode one name differently, and otherwise by encoding. */
static unsigned int column_like(const struct captured_region *region,
				const struct captured_region *old, unsigned int column)
{
	const struct event *event = &old->events.events[column - 1];

	for (size_t i = 0; i < region->events.count; i++)
		if (same_name(region->events.events[i].name, event->name) &&
		    region->events.events[i].modes == event->modes)
			return 1 + i;
	if (region->first->cpu.uarch != old->first->cpu.uarch)
		return 0;
	return 1 + event_find_same(region->events.events, region->events.count, event, false);
}

void find_counterpart(struct comparison *c, const struct capture *new)
{
	const struct captured_region *old = c->regions[OLD], *region = NULL;
	struct statistic *statistic = &c->statistics[NEW];

	for (size_t i = 0; i < new->region_count; i++)
		if (!strcmp(new->regions[i].first->name, old->first->name) &&
		    (!region || !strcmp(new->regions[i].first->cpu.unit, old->first->cpu.unit)))
			region = &new->regions[i];
	if (!region) {
		c->reason = format_text("%s has no region '%s'", new->path, old->first->name);
		return;
	}
	*statistic = (struct statistic){ .percentile = c->statistics[OLD].percentile };
	for (unsigned int row = 1; c->statistics[OLD].row && row < region->rows; row++)
		if (!strcmp(row_name(region, row), row_name(old, c->statistics[OLD].row)))
			statistic->row = row;
	if (c->statistics[OLD].column)
		statistic->column = column_like(region, old, c->statistics[OLD].column);
	if (c->statistics[OLD].row && !statistic->row)
		c->reason = format_text("%s has no stage '%s'", new->path,
					row_name(old, c->statistics[OLD].row));
	else if (c->statistics[OLD].column && !statistic->column)
		c->reason = format_text("%s has no event %s", new->path,
					column_title(old, c->statistics[OLD].column));
	else
		c->regions[NEW] = region;
}
