// SPDX-License-Identifier: MIT
#include "analysis/explain/kinds.h"
#include "common/support/array.h"

#define GOOD_PART 0.3
/* A kind is described if it has this share of the slow passes, or of their extra time. */
#define LEAST_SHARE 0.1

struct slow_member {
	uint64_t causes;
	unsigned int row;
	double ns, extra_ns;
};

static struct slow_member describe_pass(const struct baseline *b, const struct slow_pass *slow,
					const float *by_cause)
{
	struct slow_member member = { .ns = slow->pass->values[0], .extra_ns = slow->extra_ns };

	for (int cause = 0; cause < CAUSES; cause++)
		member.causes |= (uint64_t)(by_cause[cause] >= GOOD_PART * slow->extra_ns) << cause;
	for (unsigned int row = 1; row < b->region->rows; row++)
		if (2 * excess_at(b, slow->pass, row, 0) > slow->extra_ns)
			member.row = row;
	return member;
}

static int by_causes_then_time(const void *first, const void *second)
{
	const struct slow_member *a = first, *b = second;

	if (a->causes != b->causes)
		return a->causes < b->causes ? -1 : 1;
	return (a->ns > b->ns) - (a->ns < b->ns);
}

/* Of the @count members, takes those in @row, or all of them if that is 0. */
static struct kind kind_of(const struct slow_member *members, size_t count, unsigned int row,
			   double *extra_ns)
{
	struct kind kind = { .causes = members->causes };
	uint64_t in_row[MAX_ROWS] = { 0 }, seen = 0;

	*extra_ns = 0;
	for_each_item(member, members, count)
		kind.passes += !row || member->row == row;
	for_each_item(member, members, count) {
		if (row && member->row != row)
			continue;
		*extra_ns += member->extra_ns;
		if (4 * ++in_row[member->row] >= 3 * kind.passes)
			kind.row = member->row;
		if (seen++ == kind.passes / 2)
			kind.median_ns = (int64_t)MIN(member->ns, 1e18);
	}
	return kind;
}

static void add_kind(struct kinds *kinds, struct kind kind)
{
	for (size_t at = 0; at < kinds->count; at++) {
		struct kind other = kinds->list[at];

		if (other.passes < kind.passes) {
			kinds->list[at] = kind;
			kind = other;
		}
	}
	if (kinds->count < MOST_KINDS)
		kinds->list[kinds->count++] = kind;
}

/*
 * The same cause in two stages is two kinds, if each is common. A disturbance can strike in any
 * stage, so it is always one.
 */
static void add_kinds(const struct slow_member *members, size_t count, size_t all_count,
		      double all_ns, struct kinds *kinds)
{
	uint64_t anywhere = BIT(CAUSE_INTERRUPTS) | BIT(CAUSE_PREEMPTION);
	struct kind by_row[MAX_ROWS], whole;
	size_t rows = 0, in_rows = 0;
	double ns;

	for (unsigned int row = 1; row < MAX_ROWS && !(members->causes & anywhere); row++) {
		by_row[rows] = kind_of(members, count, row, &ns);
		if ((double)by_row[rows].passes >= MAX(2 * LEAST_SHARE * (double)all_count, 2))
			in_rows += by_row[rows++].passes;
	}
	if (rows > 1 && (double)in_rows >= (1 - LEAST_SHARE) * (double)count) {
		for_each_item(kind, by_row, rows)
			add_kind(kinds, *kind);
		return;
	}
	whole = kind_of(members, count, 0, &ns);
	if (count > 1 &&
	    ((double)count >= LEAST_SHARE * (double)all_count || ns >= LEAST_SHARE * all_ns))
		add_kind(kinds, whole);
}

int find_kinds(const struct baseline *b, const struct tail *tail, const struct ledger *ledger,
	       struct kinds *kinds, struct rawpmu_error *error)
{
	size_t count = tail->pass_count;
	struct slow_member *members = calloc(count + 1, sizeof(*members));
	double all_ns = 0;

	kinds->count = 0;
	if (!members)
		return out_of_memory(error);
	for (size_t i = 0; i < count; i++) {
		members[i] = describe_pass(b, &tail->passes[i], ledger->by_pass[i]);
		all_ns += members[i].extra_ns;
	}
	qsort(members, count, sizeof(*members), by_causes_then_time);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && members[end].causes == members[first].causes)
			end++;
		if (members[first].causes)
			add_kinds(members + first, end - first, count, all_ns, kinds);
	}
	free(members);
	kinds->count = kinds->count > 1 ? kinds->count : 0;
	for (size_t i = 0; i < kinds->count; i++)
		kinds->list[i].passes = (uint64_t)llround((double)kinds->list[i].passes *
							  b->sample->weights[BAND_TAIL]);
	return 0;
}
