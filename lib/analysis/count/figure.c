// SPDX-License-Identifier: MIT
#include "analysis/count/figure.h"
#include "analysis/diff/compare.h"

#include <math.h>

/* This is Welford's method, which keeps a small spread among large counts. */
void figure_add(struct figure *figure, double value)
{
	double from_old_mean = figure->runs ? value - figure_mean(figure) : 0;

	figure->sum += value;
	figure->runs++;
	figure->squares += from_old_mean * (value - figure_mean(figure));
}

void figure_extend(struct figure *figure, const struct figure *part)
{
	figure->sum += part->sum;
	figure->runs |= part->runs;
	figure->enabled += part->enabled;
	figure->running += part->running;
	figure->supported |= part->supported;
	figure->scaled |= part->scaled;
	figure->elsewhere = part->elsewhere;
	figure->cpus = part->cpus;
}

double figure_mean(const struct figure *figure)
{
	return figure->runs ? figure->sum / figure->runs : NAN;
}

double figure_error(const struct figure *figure)
{
	return figure->runs > 1 ? sqrt(figure->squares / (figure->runs - 1) / figure->runs) : NAN;
}

double figure_coverage(const struct figure *figure)
{
	if (figure->enabled)
		return MIN(figure->running / figure->enabled, 1);
	return figure->supported ? 1 : NAN;
}

/* The relative variance of a ratio is the sum of the relative variances of its two sides. */
struct ratio figure_ratio(const struct figure *a, const struct figure *b)
{
	double base = figure_mean(a), value = base > 0 ? figure_mean(b) / base : NAN;
	struct estimate from_a = { .variance = pow(figure_error(a) * value / base, 2),
				   .runs = a->runs };
	struct estimate from_b = { .variance = pow(figure_error(b) / base, 2), .runs = b->runs };

	if (isnan(from_a.variance + from_b.variance))
		return (struct ratio){ value, NAN };
	return (struct ratio){ value, change_between(&from_a, &from_b).high };
}
