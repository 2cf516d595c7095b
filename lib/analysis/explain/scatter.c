// SPDX-License-Identifier: MIT
#include "analysis/explain/scatter.h"
#include "common/support/array.h"
#include "common/support/median.h"

#include <math.h>

#define CLUSTER_SIGMAS 3.7
#define COMMON_QUANTILE 0.99
#define MODERATE_SPREAD 0.4 /* A standard deviation, as a share of the mean. */
#define RAREST 0.002 /* An event that the sample never saw may still have this mean. */

enum { MOST_VALUES = 4096, LEAST_VALUES = 8, ROUNDS = 5 };

/* The signed root of the deviance: of a negative binomial, or of a Poisson count scaled down. */
static double sigmas_with(double mean, double variance, double count)
{
	double deviance, shape;

	/* Taking off the probes' own cost can leave a count below zero. */
	count = MAX(count - MIN(mean, 0), 0);
	mean = MAX(mean, RAREST);
	variance = MAX(variance, MIN(mean, 0.25));
	deviance = count > 0 ? count * log(count / mean) : 0;
	if (variance > 1.01 * mean) {
		shape = mean * mean / (variance - mean);
		deviance -= (count + shape) * log((count + shape) / (mean + shape));
	} else {
		deviance = (deviance - (count - mean)) * mean / variance;
	}
	return copysign(sqrt(2 * MAX(deviance, 0)), count - mean);
}

double sigmas_above(const struct scatter *s, double count)
{
	return sigmas_with(s->mean, s->variance, count);
}

double capped_sigmas(const struct scatter *s, double count)
{
	return MIN(MAX(sigmas_above(s, count), -CAPPED_SIGMAS), CAPPED_SIGMAS);
}

double sigmas_above_moderate(const struct scatter *s, double count)
{
	double moderate = s->mean + pow(MODERATE_SPREAD * s->mean, 2);

	return sigmas_with(s->mean, MIN(s->variance, moderate), count);
}

static size_t gather(const struct pass_sample *sample, unsigned int row, unsigned int column,
		     enum band highest, int64_t values[MOST_VALUES])
{
	size_t count = 0, random = MIN(sample->count, (size_t)MOST_VALUES * 16);

	/* A large prime as the step visits every pass once, in an order unrelated to time. */
	for (size_t i = 0; i < random && count < MOST_VALUES; i++) {
		const struct sampled_pass *pass = &sample->passes[i * 2654435761U % sample->count];
		double value = sampled_value(sample, pass, row, column);

		if (pass->at_random && pass->band <= highest && !isnan(value))
			values[count++] = (int64_t)MAX(MIN(value, 1e18), -1e18);
	}
	sort_counts(values, count);
	return count;
}

static void take_moments(struct scatter *s, const int64_t *values, size_t count)
{
	double sum = 0, squares = 0;

	for_each_item(value, values, count) {
		sum += (double)*value - s->median;
		squares += pow((double)*value - s->median, 2);
	}
	s->mean = s->median + sum / (double)count;
	s->variance = MAX(squares / (double)count - pow(sum / (double)count, 2), 0);
}

/* The cluster starts narrow and grows, so that a second kind of pass stays outside it. */
static void find_cluster(struct scatter *s, const int64_t *values, size_t count)
{
	size_t first = count / 2, end = first + 1, sixth = count / 6;

	s->mean = s->median;
	s->variance = pow(MIN(s->median - (double)values[sixth],
			      (double)values[count - 1 - sixth] - s->median),
			  2);
	for (int round = 0; round < ROUNDS; round++) {
		double reach = CLUSTER_SIGMAS * sqrt(s->variance) + 2;

		while (first && (double)values[first - 1] >= s->mean - reach)
			first--;
		while (end < count && ((double)values[end] <= s->mean + reach ||
				       sigmas_above(s, (double)values[end]) <= CLUSTER_SIGMAS))
			end++;
		take_moments(s, values + first, end - first);
	}
}

static void describe_ordinary(struct scatter *s, const int64_t *values, size_t count)
{
	double squares = 0, sigmas = 0;

	s->common = count ? (double)values[(size_t)(COMMON_QUANTILE * (double)count)] : s->median;
	for (size_t i = 0; i < count; i++) {
		if (!i || values[i] != values[i - 1])
			sigmas = capped_sigmas(s, (double)values[i]);
		s->mean_sigmas += sigmas / (double)count;
		squares += sigmas * sigmas / (double)count;
	}
	s->sd_sigmas = sqrt(MAX(squares - s->mean_sigmas * s->mean_sigmas, 1));
}

struct scatter measure_scatter(const struct pass_sample *sample, unsigned int row,
			       unsigned int column)
{
	int64_t values[MOST_VALUES];
	size_t count = gather(sample, row, column, BAND_TAIL, values), up_to = count / 2;
	struct scatter s = { 0 };

	if (count < LEAST_VALUES)
		return (struct scatter){ NAN, NAN, NAN, NAN, NAN, NAN, NAN };
	s.median = (double)values[up_to];
	while (up_to < count && values[up_to] == values[count / 2])
		up_to++;
	s.to_median = (double)up_to / (double)count;
	find_cluster(&s, values, count);
	count = gather(sample, row, column, BAND_ORDINARY, values);
	describe_ordinary(&s, values, count);
	return s;
}
