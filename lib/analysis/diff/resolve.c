// SPDX-License-Identifier: MIT
/*
 * Names can hold dots, so a rule's subject is matched against a capture's names, and is not split.
 * Regions, stages and events can share a name. The rule then holds for each of them, in either
 * capture, so that a regression cannot hide behind a namesake.
 */
#include "analysis/diff/resolve.h"
#include "common/support/array.h"
#include "common/support/text.h"

struct resolver {
	const struct comparison *rule;
	const struct capture *captures;
	struct comparison *all;
	size_t first, count; /* The rule's own comparisons are the last of all. */
	const struct captured_region *named; /* It has the right name, if nothing else. */
	bool failed;
};

/* What follows "name." in @text, or NULL. */
static const char *after_name(const char *text, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(text, name, length) && text[length] == '.' ? text + length + 1 : NULL;
}

/* What follows the row's stage in "[STAGE.]QUANTITY", or NULL. */
static const char *after_stage(const struct captured_region *region, unsigned int row,
			       const char *text)
{
	if (!row)
		return text;
	if (region->flow)
		return after_name(text, row_name(region, row));
	return after_name(text, row_name(region, row)) ?:
		       after_name(text, region->first->stages[row - 1]);
}

static bool names_column(const char *text, const struct captured_region *region,
			 unsigned int column)
{
	return same_name(text, column_name(region, column)) ||
	       same_name(text, column_title(region, column)) ||
	       (column && same_name(text, region->events.events[column - 1].name));
}

static struct comparison unresolved(const struct resolver *r)
{
	struct comparison c = *r->rule;

	c.subject = NULL;
	return c;
}

static void keep(struct resolver *r, struct comparison *c)
{
	if (array_push(r->all, r->count, *c))
		return;
	comparison_free(c);
	r->failed = true;
}

static bool is_paired(const struct resolver *r, const struct comparison *new)
{
	for (size_t i = r->first; i < r->count; i++)
		if (r->all[i].regions[NEW] == new->regions[NEW] &&
		    r->all[i].statistics[NEW].row == new->statistics[NEW].row &&
		    r->all[i].statistics[NEW].column == new->statistics[NEW].column)
			return true;
	return false;
}

static void add_match(struct resolver *r, enum side side, const struct captured_region *region,
		      unsigned int row, unsigned int column)
{
	struct comparison c = unresolved(r);

	c.regions[side] = region;
	c.statistics[side].row = row;
	c.statistics[side].column = column;
	if (side == OLD)
		find_counterpart(&c, r->captures);
	else if (is_paired(r, &c))
		return;
	else if (!c.limit.budget)
		buffer_add(&c.reason,
			   "%s has nothing to pair with %s%s%s of region '%s' in %s; to leave that "
			   "out, use the names that report shows",
			   r->captures[OLD].path, row ? row_name(region, row) : "", row ? "." : "",
			   column_title(region, column), region_title(region),
			   r->captures[NEW].path);
	keep(r, &c);
}

static void add_matches(struct resolver *r, enum side side)
{
	for_each_item(region, r->captures[side].regions, r->captures[side].region_count) {
		const char *rest = after_region_name(region, r->rule->subject);

		if (!rest || *rest != '.')
			continue;
		r->named = region;
		for (unsigned int row = 0; row < region->rows; row++) {
			const char *quantity = after_stage(region, row, rest + 1);

			for (unsigned int column = 0; quantity && column < region->columns;
			     column++)
				if (names_column(quantity, region, column))
					add_match(r, side, region, row, column);
		}
	}
}

static void add_no_match(struct resolver *r, enum side side)
{
	struct comparison c = unresolved(r);

	if (r->named)
		buffer_add(&c.reason, "in %s, region '%s' has no such stage or event",
			   r->captures[side].path, r->named->first->name);
	else
		buffer_add(&c.reason, "%s has no such region", r->captures[side].path);
	keep(r, &c);
}

bool resolve_rule(const struct comparison *rule, const struct capture captures[SIDES],
		  struct comparison **comparisons, size_t *count)
{
	struct resolver r = { rule, captures, *comparisons, *count, .count = *count };
	enum side side = rule->limit.budget ? NEW : OLD;

	add_matches(&r, side);
	if (r.count == r.first)
		add_no_match(&r, side);
	else if (side == OLD)
		add_matches(&r, NEW);
	for (size_t i = r.first; i < r.count; i++)
		r.all[i].one_of_several = r.count - r.first > 1;
	*comparisons = r.all;
	*count = r.count;
	return !r.failed;
}
