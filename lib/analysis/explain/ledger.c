// SPDX-License-Identifier: MIT
/*
 * Time is added up as it is, with two limits. The slowest pass counts only as much as the next, so
 * one outlier decides nothing. And time that the program's own events do not account for counts up
 * to a few times the tail's median, since one lost time slice would outweigh a thousand slow
 * passes.
 */
#include "analysis/explain/ledger.h"
#include "common/support/array.h"
#include "common/support/median.h"

#define DISTURBANCE_TIMES_MEDIAN 5
#define SLIGHT_SHARE 0.01

enum { BATCHES = 128 }; /* The bootstrap resamples the passes in this many batches. */

struct books {
	const struct baseline *baseline;
	const struct tail *tail;
	struct ledger *ledger;
	double longest_ns, all_ns;
	unsigned short random[3];
	double batch_weights[DRAWS][BATCHES];
	struct group group;
	struct division division;
};

static bool is_disturbance(int part)
{
	return part == CAUSE_INTERRUPTS || part == CAUSE_PAGE_FAULTS || part == CAUSE_PREEMPTION ||
	       part == CAUSE_UNEXPLAINED;
}

static bool set_limits(struct books *books)
{
	size_t count = books->tail->pass_count;
	int64_t *extras = calloc(count + 2, sizeof(*extras));

	if (!extras)
		return false;
	for (size_t i = 0; i < count; i++)
		extras[i] = (int64_t)ceil(MIN(books->tail->passes[i].extra_ns, 1e18));
	books->ledger->disturbance_limit_ns =
		DISTURBANCE_TIMES_MEDIAN * (double)median(extras, count);
	books->longest_ns = (double)extras[MAX(count, 2) - 2];
	for (size_t i = 0; i < count; i++)
		books->all_ns += MIN((double)extras[i], books->ledger->disturbance_limit_ns);
	free(extras);
	return true;
}

/* An incident of the whole pass is spread over the stages by their extra time. */
static void add_to_rows(const struct baseline *b, const struct incident *incident, double ns,
			double *rows)
{
	double total = 0;

	for (unsigned int row = 1; !incident->row && row < b->region->rows; row++)
		total += fmax(excess_at(b, incident->pass, row, 0), 0);
	if (!total)
		rows[incident->row] += ns;
	for (unsigned int row = 1; total && row < b->region->rows; row++)
		rows[row] += ns * fmax(excess_at(b, incident->pass, row, 0), 0) / total;
}

/* Enters an incident, and adds its weight to @batches: the program's own, and the disturbances'. */
static void enter(struct books *books, const struct incident *incident,
		  const struct division *division, double batches[2][BATCHES])
{
	const struct slow_pass *slow = &books->tail->passes[incident->slow_pass];
	struct ledger *ledger = books->ledger;
	double disturbed = 0, weights[2];

	for (int part = 0; part < PARTS_OF_TIME; part++)
		disturbed += is_disturbance(part) * division->shares[part] * slow->extra_ns;
	weights[false] = incident->ns * MIN(books->longest_ns / slow->extra_ns, 1);
	weights[true] = disturbed > ledger->disturbance_limit_ns ?
				MIN(weights[false],
				    incident->ns * ledger->disturbance_limit_ns / disturbed) :
				weights[false];
	for (int side = 0; side < 2; side++)
		batches[side][incident->slow_pass % BATCHES] += weights[side];
	for (int part = 0; part < PARTS_OF_TIME; part++) {
		double share = division->shares[part], ns = share * weights[is_disturbance(part)];

		if (!share)
			continue;
		ledger->ns[part] += ns;
		ledger->total_ns += ns;
		ledger->uncounted_ns += share * incident->ns - ns;
		ledger->by_pass[incident->slow_pass][part] += (float)(share * incident->ns);
		add_to_rows(books->baseline, incident, ns, ledger->by_row[part]);
	}
	for_each_bit(column, books->baseline->clue_columns)
		ledger->column_ns[column] += division->by_column[column] * weights[false];
	ledger->work_ns +=
		incident->is_work * division->shares[CAUSE_INSTRUCTIONS] * weights[false];
}

static void enter_draws(struct books *books, const struct division *division,
			double batches[2][BATCHES])
{
	size_t count = MIN(books->tail->pass_count, BATCHES);

	for (int draw = 0; draw < DRAWS; draw++) {
		double plain[2] = { 0 }, weighted[2] = { 0 };

		for (int side = 0; side < 2; side++) {
			for (size_t i = 0; i < count; i++) {
				plain[side] += batches[side][i];
				weighted[side] += batches[side][i] * books->batch_weights[draw][i];
			}
		}
		for (int part = 0; part < PARTS_OF_TIME; part++) {
			double share = division->draws[draw][part];

			books->ledger->repriced[draw][part] += share * plain[is_disturbance(part)];
			books->ledger->resampled[draw][part] +=
				share * weighted[is_disturbance(part)];
		}
	}
}

static int enter_group(struct books *books, size_t first, struct rawpmu_error *error)
{
	const struct group *group = &books->group;
	double batches[2][BATCHES] = { 0 }, ns = 0;
	int result;

	measure_group(books->baseline, books->tail, first, &books->group);
	for_each_item(incident, group->incidents, group->count)
		ns += incident->ns;
	result = divide_group(books->baseline, group, ns < SLIGHT_SHARE * books->all_ns,
			      books->random, &books->division, error);
	if (result)
		return result;
	for_each_item(incident, group->incidents, group->count)
		enter(books, incident, &books->division, batches);
	enter_draws(books, &books->division, batches);
	return 0;
}

/* What the stages outside a pass's incidents added. */
static void enter_everyday_time(struct books *books)
{
	struct division *division = &books->division;
	double batches[2][BATCHES] = { 0 };

	memset(division, 0, sizeof(*division));
	division->shares[EVERYDAY] = 1;
	for (int draw = 0; draw < DRAWS; draw++)
		division->draws[draw][EVERYDAY] = 1;
	for (size_t i = 0; i < books->tail->pass_count; i++) {
		const struct slow_pass *slow = &books->tail->passes[i];

		enter(books, &(struct incident){ slow->pass, i, .ns = slow->everyday_ns }, division,
		      batches);
	}
	enter_draws(books, division, batches);
}

/* A few passes that all agree do not show that the next would, so half a pass dissents. */
static void allow_for_the_unseen(struct books *books)
{
	double each = books->ledger->disturbance_limit_ns / DISTURBANCE_TIMES_MEDIAN / 2;

	for (int draw = 0; draw < DRAWS; draw++)
		books->ledger->resampled[draw][CAUSE_UNEXPLAINED] -=
			each * log(1 - erand48(books->random));
}

/* It needs the incidents in the order of their passes. */
static void count_raised_events(const struct baseline *b, const struct tail *tail,
				struct ledger *ledger)
{
	for_each_bit(column, b->clue_columns) {
		const struct sampled_pass *last = NULL;

		for_each_item(incident, tail->incidents, tail->incident_count) {
			if (!(incident->raised & BIT(column)))
				continue;
			ledger->column_extra[column] +=
				excess_at(b, incident->pass, incident->row, column);
			ledger->column_passes[column] += incident->pass != last;
			last = incident->pass;
		}
	}
}

int fill_ledger(const struct baseline *baseline, struct tail *tail, struct ledger *ledger,
		struct rawpmu_error *error)
{
	struct books *books = calloc(1, sizeof(*books));
	int result = 0;

	memset(ledger, 0, sizeof(*ledger));
	ledger->by_pass = calloc(tail->pass_count + 1, sizeof(*ledger->by_pass));
	if (books) {
		books->baseline = baseline;
		books->tail = tail;
		books->ledger = ledger;
	}
	if (!books || !ledger->by_pass || !set_limits(books)) {
		free(books);
		return out_of_memory(error);
	}
	/* These weights make it a Bayesian bootstrap. The seed is fixed, so answers repeat. */
	books->random[2] = 0x5eed;
	for (size_t i = 0; i < DRAWS * MIN(tail->pass_count, BATCHES); i++)
		books->batch_weights[i % DRAWS][i / DRAWS] = -log(1 - erand48(books->random));
	count_raised_events(baseline, tail, ledger);
	sort_into_groups(tail);
	for (size_t first = 0; !result && first < tail->incident_count; first += books->group.count)
		result = enter_group(books, first, error);
	enter_everyday_time(books);
	allow_for_the_unseen(books);
	free(books);
	return result;
}
