// SPDX-License-Identifier: MIT
/*
 * An event need not cost in the tail what it costs in an ordinary pass: its misses may go to memory
 * where the others hit the next cache. So prices are drawn at random, each either near the learned
 * one or anywhere within its bounds, and a draw is weighed by how well it accounts for the time.
 * If several divisions do that equally well, the draws disagree, and the intervals are wide.
 */
#include "analysis/explain/division.h"
#include "common/support/array.h"

#define OVERLAPPED 0.25
/* Other code runs at another pace: the chance of that, and the deviation of the price's log. */
#define OTHER_CODE 0.3
#define OTHER_CODE_DOUBT 0.6
#define TOTAL_ERROR 0.08 /* How closely the prices should add up to the time. */
/* The likelihood that something uncounted took the rest. It loses to any plausible price. */
#define UNCOUNTED_LIKELIHOOD 0.001
/* How much the price of a true cause varies from pass to pass, and the most that is credible. */
#define USUAL_MISFIT 0.15
#define MOST_MISFIT 0.5
#define SAME_MIX 1.5 /* More work may bring up to this many times its ordinary share of misses. */
#define MATERIAL 0.25

enum { TRIALS = 4000, ROUGH_TRIALS = 400, MOST_DEGREES = 4, MOST_COMPARED = 64 };

struct trial {
	double weight;
	double shares[PARTS_OF_TIME];
};

struct problem {
	const struct baseline *baseline;
	const struct group *group;
	const struct incident *leader;
	unsigned short *random;
	uint64_t open_columns; /* The raised events whose price is in doubt. */
	double settled[PARTS_OF_TIME]; /* The shares that are not. */
	double left; /* The share that the open events may account for. */
	enum cause rest; /* What takes the time that nothing else does. */
	double brought[MAX_COLUMNS]; /* The rate that comes with the extra instructions anyway. */
};

static double normal(unsigned short *random)
{
	double radius = sqrt(-2 * log(1 - erand48(random)));

	return radius * cos(2 * M_PI * erand48(random));
}

static enum cause cause_of(const struct problem *p, unsigned int column)
{
	enum cause cause = p->baseline->clues[column].cause;

	if (cause == CAUSE_KERNEL && p->leader->flag != CAUSE_UNEXPLAINED)
		return p->leader->flag;
	/* Without the extra work there would have been none of its misses either. */
	if (p->leader->is_work && cause != CAUSE_KERNEL && cause != CAUSE_FREQUENCY)
		return CAUSE_INSTRUCTIONS;
	return cause;
}

static double settle(struct problem *p, enum cause cause, double share)
{
	share = MIN(MAX(share, 0), p->left);
	p->settled[cause] += share;
	p->left -= share;
	return share;
}

static void find_brought(struct problem *p)
{
	const struct baseline *b = p->baseline;
	unsigned int row = p->leader->row;
	double more = b->instructions ? p->group->rates[b->instructions].raised /
						MAX(scatter_at(b, row, b->instructions)->mean, 1) :
					0;

	for_each_bit(column, b->clue_columns & ~BIT(b->instructions)) {
		const struct rate *rate = &p->group->rates[column];
		double expected = more * scatter_at(b, row, column)->mean;

		if (b->prices[column].doubt && rate->raised + rate->everyday <= SAME_MIX * expected)
			p->brought[column] = MAX(rate->raised + rate->everyday, 0);
	}
}

static double share_at_usual_prices(const struct problem *p)
{
	double share = 0;

	for_each_bit(column, p->open_columns)
		share += p->group->rates[column].raised * p->baseline->prices[column].ns;
	return share;
}

/*
 * With no count of the kernel's cycles, a flag takes the time that was not in user mode. If the
 * counters claim that an interrupt took no time, or say nothing, it takes what is left.
 */
static void settle_flag(struct problem *p)
{
	const struct baseline *b = p->baseline;
	const struct rate *user = &p->group->rates[b->user_cycles];
	double outside = 1 - (user->raised + user->everyday) * b->ns_per_cycle;

	if (p->leader->flag == CAUSE_UNEXPLAINED || p->group->raised & BIT(b->kernel_cycles))
		return;
	if (user->readers && (outside >= MATERIAL || share_at_usual_prices(p) >= MATERIAL))
		settle(p, p->leader->flag, outside);
	else
		p->rest = p->leader->flag;
}

static void settle_the_certain(struct problem *p, struct division *division)
{
	const struct baseline *b = p->baseline;
	double everyday = 0, with_work = 0, noise = 0;

	find_brought(p);
	for_each_bit(column, b->clue_columns) {
		const struct rate *rate = &p->group->rates[column];
		double price = b->prices[column].ns;

		*(p->brought[column] || p->leader->is_work ? &with_work : &everyday) +=
			rate->everyday * price;
		if (rate->raised > 0 && b->prices[column].doubt)
			p->open_columns |= BIT(column);
		else
			division->by_column[column] =
				settle(p, cause_of(p, column), rate->raised * price);
	}
	settle_flag(p);
	settle(p, CAUSE_INSTRUCTIONS, with_work);
	/* Prices that are only priors must not squeeze out an event that is really raised. */
	settle(p, EVERYDAY, MIN(everyday, p->open_columns ? p->left / 2 : p->left));
	if (p->open_columns || p->rest != CAUSE_UNEXPLAINED)
		return;
	for_each_item(incident, p->group->incidents, p->group->count)
		noise += 4 * b->unpriced_sd[incident->row] / incident->ns / (double)p->group->count;
	if (p->left <= noise)
		settle(p, EVERYDAY, p->left);
}

/*
 * How likely the passes' times are at these prices. A true cause is large where the time is large,
 * and one that only comes with it need not be. The counts' everyday noise is allowed for.
 */
static double fit_of(const struct problem *p, const double *prices)
{
	const struct baseline *b = p->baseline;
	size_t count = MIN(p->group->count, MOST_COMPARED);
	double sum = 0, squares = 0, noise = 0, misfit = MOST_MISFIT * MOST_MISFIT;

	for (size_t i = 0; prices && i < count; i++) {
		const struct incident *incident = &p->group->incidents[i * p->group->count / count];
		double left = unpriced_ns(b, incident->pass, incident->row),
		       variance = pow(b->unpriced_sd[incident->row], 2);

		for_each_bit(column, p->open_columns) {
			double more = prices[column] - b->prices[column].ns;

			left -= more * excess_at(b, incident->pass, incident->row, column);
			variance += more * more * scatter_at(b, incident->row, column)->variance;
		}
		sum += left / incident->ns;
		squares += pow(left / incident->ns, 2);
		noise += variance / pow(incident->ns, 2) * (1 + 3 / sqrt((double)count));
	}
	if (prices)
		misfit = MIN(MAX((squares - sum * sum / (double)count - noise) / (double)count, 0),
			     misfit);
	return pow(1 + misfit / pow(USUAL_MISFIT, 2), -(double)MIN(count - 1, MOST_DEGREES) / 2);
}

static bool all_were_read(const struct problem *p)
{
	for_each_bit(column, p->open_columns)
		if (p->group->rates[column].readers != (double)p->group->count ||
		    p->group->rates[column].raised_readers != (double)p->group->count)
			return false;
	return true;
}

/* The chance that a price in the tail is unrelated to the ordinary one. */
static double chance_to_differ(const struct clue *clue)
{
	switch (clue->cost) {
	case COST_L1_DATA_MISS:
	case COST_L1_CODE_MISS:
	case COST_MISS_CYCLE:
		return 0.5; /* Nothing says how far these went. */
	case COST_INSTRUCTION:
	case COST_MISPREDICTION:
	case COST_TLB_MISS:
		return 0.04;
	default:
		return 0.2;
	}
}

static double draw_price(const struct problem *p, unsigned int column, bool may_differ)
{
	const struct price *price = &p->baseline->prices[column];
	enum cause cause = p->baseline->clues[column].cause;
	bool steady = cause == CAUSE_INSTRUCTIONS || cause == CAUSE_MISPREDICTIONS ||
		      cause == CAUSE_TLB_MISSES;
	double doubt = price->doubt;

	if (may_differ && erand48(p->random) < chance_to_differ(&p->baseline->clues[column])) {
		/* Misses that overlap are cheap, but they seldom make a tail. */
		double least = erand48(p->random) < OVERLAPPED ? price->least :
								 MAX(price->ns / 2, price->least);

		return least * pow(price->most / least, erand48(p->random));
	}
	if (may_differ && steady && erand48(p->random) < OTHER_CODE)
		doubt = OTHER_CODE_DOUBT;
	return MIN(price->ns * exp(doubt * normal(p->random)), price->most);
}

/* A normal density with heavier tails, so that the best of some bad draws still wins. */
static double closeness(double log_ratio)
{
	return 0.4 / TOTAL_ERROR * pow(1 + pow(log_ratio / TOTAL_ERROR, 2) / 8, -4.5);
}

/* With @uncounted, the events cost what they usually do, and something else takes the rest. */
static void run_trial(const struct problem *p, bool uncounted, struct trial *trial,
		      double *by_column)
{
	double prices[MAX_COLUMNS], total = 0, scale;
	double target = p->left * p->group->coverage;

	for_each_bit(column, p->open_columns) {
		const struct rate *rate = &p->group->rates[column];

		prices[column] = draw_price(p, column, !uncounted);
		by_column[column] = prices[column] * rate->raised *
				    (rate->doubt ? exp(rate->doubt * normal(p->random)) : 1);
		total += by_column[column];
	}
	scale = uncounted ? MIN(target / total, 1) : target / total;
	if (p->rest != CAUSE_UNEXPLAINED)
		trial->weight = uncounted;
	else if (uncounted)
		trial->weight = total < target ? UNCOUNTED_LIKELIHOOD : 0;
	else
		trial->weight = closeness(log(scale));
	if (trial->weight > UNCOUNTED_LIKELIHOOD / 10)
		trial->weight *= all_were_read(p) ? fit_of(p, uncounted ? NULL : prices) : 1;
	else
		trial->weight *= all_were_read(p) ? fit_of(p, NULL) : 1;

	memcpy(trial->shares, p->settled, sizeof(trial->shares));
	trial->shares[p->rest] += p->left;
	for_each_bit(column, p->open_columns) {
		double share = by_column[column] *=
			MIN(scale, p->baseline->prices[column].most / prices[column]);
		double with_work = MIN(share, p->brought[column] * p->baseline->prices[column].ns);

		trial->shares[p->rest] = MAX(trial->shares[p->rest] - share, 0);
		trial->shares[CAUSE_INSTRUCTIONS] += with_work;
		trial->shares[cause_of(p, column)] += share - with_work;
	}
}

/* Systematic resampling, in a shuffled order so that the draws of two groups are unrelated. */
static void resample(const struct trial *trials, size_t count, double total, unsigned short *random,
		     struct division *division)
{
	double reached = trials->weight;
	size_t at = 0;

	for (size_t draw = 0; draw < DRAWS; draw++) {
		size_t place = (size_t)nrand48(random) % (draw + 1);

		while (at + 1 < count && reached < total * ((double)draw + 0.5) / DRAWS)
			reached += trials[++at].weight;
		memmove(division->draws[draw], division->draws[place], sizeof(trials->shares));
		memcpy(division->draws[place], trials[at].shares, sizeof(trials->shares));
	}
}

static void weigh_trials(const struct problem *p, struct trial *trials, size_t count,
			 struct division *division)
{
	double total = 0, by_column[MAX_COLUMNS];

	for (size_t i = 0; i < count; i++) {
		/* An eighth of the trials stand for the whole case that something is uncounted. */
		bool uncounted = i % 8 == 0;

		run_trial(p, uncounted, &trials[i], by_column);
		trials[i].weight = MAX(trials[i].weight * (uncounted ? 7 : 1), 1e-200);
		total += trials[i].weight;
		for_each_bit(column, p->open_columns)
			division->by_column[column] += trials[i].weight * by_column[column];
	}
	for_each_bit(column, p->open_columns)
		division->by_column[column] /= total;
	for_each_item(trial, trials, count)
		for (int part = 0; part < PARTS_OF_TIME; part++)
			division->shares[part] += trial->weight / total * trial->shares[part];
	resample(trials, count, total, p->random, division);
}

int divide_group(const struct baseline *baseline, const struct group *group, bool slight,
		 unsigned short random[3], struct division *division, struct rawpmu_error *error)
{
	struct problem p = { baseline, group,	  group->incidents,
			     random,   .left = 1, .rest = CAUSE_UNEXPLAINED };
	size_t count = slight ? ROUGH_TRIALS : TRIALS;
	struct trial *trials;

	memset(division, 0, sizeof(*division));
	settle_the_certain(&p, division);
	if (!p.open_columns || p.left <= 0) {
		settle(&p, p.rest, p.left);
		memcpy(division->shares, p.settled, sizeof(p.settled));
		for (int draw = 0; draw < DRAWS; draw++)
			memcpy(division->draws[draw], p.settled, sizeof(p.settled));
		return 0;
	}
	trials = calloc(count, sizeof(*trials));
	if (!trials)
		return out_of_memory(error);
	weigh_trials(&p, trials, count, division);
	free(trials);
	return 0;
}
