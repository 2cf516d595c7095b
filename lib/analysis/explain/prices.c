// SPDX-License-Identifier: MIT
/*
 * A stage's time is regressed on its counts, over a random sample of passes. Each round leaves out
 * the stages that the last round's prices fit badly, so a stall cannot pull them. The prices stay
 * within their bounds, and an event that hardly varies keeps its prior. Each sum runs over the
 * passes that have both of its counts, so no pass needs to have them all.
 */
#include "analysis/explain/prices.h"
#include "common/support/array.h"

#define OUTLIER_SIGMAS 3.5
#define LEAST_DOUBT 0.12 /* However good the fit, time is not quite linear in the counts. */
#define MOST_LEARNED_DOUBT 0.4

enum { ROUNDS = 6, SWEEPS = 200, MOST_STAGES_SEEN = 16384, LEAST_TOGETHER = 20 };

struct fit {
	struct baseline *baseline;
	uint64_t free_columns;
	double offsets[MAX_ROWS];
	double products[MAX_COLUMNS][MAX_COLUMNS], together[MAX_COLUMNS][MAX_COLUMNS];
	double with_residual[MAX_COLUMNS];
	struct {
		double count, sum, squares;
	} residuals[MAX_ROWS];
};

static double least_sd(const struct baseline *b)
{
	const struct stream *stream = b->region->first;

	return MAX((double)stream->tsc_step * 1e6 / (double)stream->tsc_khz / 2, 1);
}

static void add_to_sums(struct fit *f, const struct sampled_pass *pass, unsigned int row,
			double residual)
{
	double weight = pow(f->baseline->unpriced_sd[row], -2), excess[MAX_COLUMNS];
	uint64_t known = 0;

	for_each_bit(column, f->free_columns) {
		excess[column] = excess_at(f->baseline, pass, row, column);
		known |= (uint64_t)!isnan(excess[column]) << column;
	}
	for_each_bit(one, known) {
		f->with_residual[one] += weight * excess[one] * residual;
		for_each_bit(other, known) {
			f->products[one][other] += weight * excess[one] * excess[other];
			f->together[one][other]++;
		}
	}
}

static void observe(struct fit *f, const struct sampled_pass *pass, unsigned int row, bool for_sums,
		    bool first_round)
{
	const struct baseline *b = f->baseline;
	double residual = unpriced_ns(b, pass, row) - f->offsets[row];

	/* The prior may be far off, so at first an ordinary time is enough to be believed. */
	if (!(fabs(first_round ? excess_at(b, pass, row, 0) : residual) <=
	      OUTLIER_SIGMAS * b->unpriced_sd[row]))
		return;
	f->residuals[row].count++;
	f->residuals[row].sum += residual;
	f->residuals[row].squares += residual * residual;
	if (for_sums)
		add_to_sums(f, pass, row, residual);
}

static void observe_sample(struct fit *f, bool first_round)
{
	const struct baseline *b = f->baseline;
	size_t seen = 0, stride = 1 + b->sample->count * b->region->rows / MOST_STAGES_SEEN / 2;

	memset(f->products, 0, sizeof(f->products));
	memset(f->together, 0, sizeof(f->together));
	memset(f->with_residual, 0, sizeof(f->with_residual));
	memset(f->residuals, 0, sizeof(f->residuals));
	for_each_item(pass, b->sample->passes, b->sample->count) {
		bool by_stage;

		if (!pass->at_random || seen++ % stride)
			continue;
		by_stage = has_stage_counts(b, pass);
		for (unsigned int row = 0; row < b->region->rows; row++)
			observe(f, pass, row, by_stage == (row > 0), first_round);
	}
}

/* An entry of the normal equations. Scaling it up for missing counts can make them diverge. */
static double product_of(const struct fit *f, unsigned int one, unsigned int other)
{
	return f->together[one][other] < LEAST_TOGETHER ? 0 : f->products[one][other];
}

static double mean_product(const struct fit *f, unsigned int one, unsigned int other)
{
	return product_of(f, one, other) / MAX(f->together[one][other], 1);
}

static double prior_of(const struct baseline *b, unsigned int column)
{
	return event_costs[b->clues[column].cost].usual * b->ns_per_cycle;
}

/* Coordinate descent. The prior counts as one more observation, with a wide error. */
static void solve(struct fit *f)
{
	struct baseline *b = f->baseline;
	double changes[MAX_COLUMNS] = { 0 };

	for (int sweep = 0; sweep < SWEEPS; sweep++) {
		for_each_bit(one, f->free_columns) {
			const struct price *price = &b->prices[one];
			double prior = prior_of(b, one), pull = pow(prior, -2);
			double left =
				f->together[one][one] < LEAST_TOGETHER ? 0 : f->with_residual[one];

			for_each_bit(other, f->free_columns & ~BIT(one))
				left -= product_of(f, one, other) * changes[other];
			changes[one] = (left + pull * (prior - price->ns)) /
				       (product_of(f, one, one) + pull);
			changes[one] = MIN(MAX(changes[one], price->least - price->ns),
					   price->most - price->ns);
		}
	}
	for_each_bit(column, f->free_columns)
		b->prices[column].ns += changes[column];
}

static void update_scatter(struct fit *f)
{
	for (unsigned int row = 0; row < f->baseline->region->rows; row++) {
		double count = f->residuals[row].count, mean = f->residuals[row].sum / count;

		if (count < 2)
			continue;
		f->offsets[row] += mean;
		f->baseline->unpriced_sd[row] =
			MAX(sqrt(MAX(f->residuals[row].squares / count - mean * mean, 0)),
			    least_sd(f->baseline));
	}
}

/* Events that rise and fall together leave the price of each in more doubt. */
static void judge_price(const struct fit *f, unsigned int column)
{
	struct price *price = &f->baseline->prices[column];
	double alone = product_of(f, column, column), overlap = 0, doubt;

	for_each_bit(other, f->free_columns & ~BIT(column)) {
		double both = mean_product(f, column, column) * mean_product(f, other, other);

		if (both > 0)
			overlap = MAX(overlap, pow(mean_product(f, column, other), 2) / both);
	}
	doubt = 1 / sqrt(alone * MAX(1 - overlap, 0)) / price->ns;
	price->learned = doubt <= MOST_LEARNED_DOUBT;
	if (price->learned)
		price->doubt = hypot(doubt, LEAST_DOUBT);
}

int learn_prices(struct baseline *b, struct rawpmu_error *error)
{
	struct fit *f = calloc(1, sizeof(*f));

	if (!f)
		return out_of_memory(error);
	f->baseline = b;
	for_each_bit(column, b->clue_columns)
		f->free_columns |= (uint64_t)(b->prices[column].doubt > 0) << column;
	for (unsigned int row = 0; row < b->region->rows; row++)
		b->unpriced_sd[row] = fmax(sqrt(scatter_at(b, row, 0)->variance), least_sd(b));
	for (int round = 0; round < ROUNDS; round++) {
		observe_sample(f, !round);
		solve(f);
		if (round)
			update_scatter(f);
	}
	for_each_bit(column, f->free_columns)
		judge_price(f, column);
	free(f);
	return 0;
}
