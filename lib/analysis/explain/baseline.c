// SPDX-License-Identifier: MIT
#include "analysis/explain/baseline.h"
#include "common/support/array.h"

#define SLOWER_CLOCK 0.9 /* Below this share of its usual frequency, the core has slowed. */
#define PRIOR_DOUBT 0.6

/* In a shorter time, the errors of the probes' calibration would distort a ratio. */
enum { LEAST_CYCLES_FOR_RATIO = 200 };

static unsigned int user_column(const struct captured_region *region, const char *generic)
{
	unsigned int column = column_of(region, generic, MODE_USER);

	return column ? column : column_of(region, generic, MODE_USER | MODE_KERNEL);
}

static void measure_column(struct baseline *b, unsigned int column)
{
	for (unsigned int row = 0; row < b->region->rows; row++)
		b->scatters[row * b->region->columns + column] =
			measure_scatter(b->sample, row, column);
}

static double mean_of(const struct baseline *b, unsigned int row, unsigned int column)
{
	return scatter_at(b, row, column)->mean;
}

/* Makes ref-cycles what they would have been with the ordinary number of cycles. */
static void derive_frequency(struct baseline *b, struct pass_sample *sample)
{
	unsigned int reference = user_column(b->region, "ref-cycles"), columns = b->region->columns;
	unsigned int cycles = reference ? column_of(b->region, "cycles",
						    b->region->events.events[reference - 1].modes) :
					  0;
	double rate;

	if (!cycles)
		return;
	rate = mean_of(b, 0, cycles) / mean_of(b, 0, reference);
	if (!(rate > 0) || mean_of(b, 0, reference) < LEAST_CYCLES_FOR_RATIO)
		return;
	for_each_item(pass, sample->passes, sample->count) {
		for (unsigned int row = 0; row < b->region->rows; row++) {
			float *values = &pass->values[(size_t)row * columns];
			double lost = excess_at(b, pass, row, reference) -
				      excess_at(b, pass, row, cycles) / rate;

			if (fabs(lost) <= (1 - SLOWER_CLOCK) * values[reference])
				lost = 0;
			values[reference] = (float)(mean_of(b, row, reference) + lost);
		}
	}
	b->clues[reference] = (struct clue){ CAUSE_FREQUENCY, COST_KERNEL_CYCLE };
	measure_column(b, reference);
}

/* Makes miss cycles what the ordinary number of misses would have taken at this pass's latency. */
static void derive_latency(struct baseline *b, struct pass_sample *sample)
{
	unsigned int waits = user_column(b->region, "L1-dcache-miss-cycles"),
		     fills = user_column(b->region, "L1-dcache-fills"),
		     columns = b->region->columns;

	fills = fills ? fills : user_column(b->region, "L1-dcache-load-misses");
	if (!waits || !fills)
		return;
	for_each_item(pass, sample->passes, sample->count) {
		for (unsigned int row = 0; row < b->region->rows; row++) {
			float *values = &pass->values[(size_t)row * columns];

			if (values[fills] < 1 && !isnan(values[waits]))
				values[waits] = (float)mean_of(b, row, waits);
			else
				values[waits] *=
					(float)(MAX(mean_of(b, row, fills), 0) / values[fills]);
		}
	}
	b->clues[waits] = (struct clue){ CAUSE_SLOWER_MEMORY, COST_MISS_CYCLE };
	b->miss_cycles = waits;
	measure_column(b, waits);
}

static void measure_clock(struct baseline *b)
{
	unsigned int cycles = user_column(b->region, "cycles");
	double tick_ns = 1e6 / (double)b->region->first->tsc_khz;
	double counted = cycles ? mean_of(b, 0, cycles) : NAN;

	if (b->user_cycles && b->kernel_cycles && !isnan(mean_of(b, 0, b->kernel_cycles)))
		counted += mean_of(b, 0, b->kernel_cycles);
	b->ns_per_cycle = counted >= LEAST_CYCLES_FOR_RATIO ?
				  MIN(MAX(mean_of(b, 0, 0) / counted, tick_ns / 2), 2 * tick_ns) :
				  tick_ns;
}

static void set_prior_prices(struct baseline *b)
{
	for (unsigned int column = 1; column < b->region->columns; column++) {
		const struct clue *clue = &b->clues[column];
		const struct cost *cost = &event_costs[clue->cost];
		double unit = clue->cause == CAUSE_FREQUENCY ?
				      1e6 / (double)b->region->first->tsc_khz :
				      b->ns_per_cycle;

		/* The kernel's cycles say all there is to say of its time. */
		if (clue->cause == CAUSE_UNEXPLAINED || isnan(mean_of(b, 0, column)) ||
		    (clue->cause == CAUSE_KERNEL && b->kernel_cycles && column != b->kernel_cycles))
			continue;
		b->clue_columns |= BIT(column);
		b->prices[column] =
			(struct price){ cost->usual * unit, cost->least * unit, cost->most * unit,
					.doubt = cost->most > cost->least ? PRIOR_DOUBT : 0 };
	}
}

void describe_baseline(struct pass_sample *sample, struct baseline *b)
{
	const struct captured_region *region = sample->region;

	*b = (struct baseline){ sample, region, .instructions = user_column(region, "instructions"),
				.user_cycles = column_of(region, "cycles", MODE_USER) };
	measure_column(b, 0);
	for (unsigned int column = 1; column < region->columns; column++) {
		b->clues[column] = clue_of(&region->first->cpu, &region->events.events[column - 1]);
		measure_column(b, column);
		if (b->clues[column].cost == COST_KERNEL_CYCLE && !b->kernel_cycles)
			b->kernel_cycles = column;
	}
	derive_frequency(b, sample);
	derive_latency(b, sample);
	measure_clock(b);
	set_prior_prices(b);
}

double unpriced_ns(const struct baseline *b, const struct sampled_pass *pass, unsigned int row)
{
	double ns = excess_at(b, pass, row, 0);

	for_each_bit(column, b->clue_columns) {
		double excess = excess_at(b, pass, row, column);

		ns -= isnan(excess) ? 0 : excess * b->prices[column].ns;
	}
	return ns;
}

bool has_stage_counts(const struct baseline *b, const struct sampled_pass *pass)
{
	const struct record_layout *layout = &pass->stream->layout;

	return b->region->rows > 2 && !isnan(excess_at(b, pass, 1, 0)) &&
	       (layout->mark_counters || !layout->counters);
}
