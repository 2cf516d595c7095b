// SPDX-License-Identifier: MIT
#include "analysis/patterns/course.h"
#include "analysis/patterns/bursts.h"
#include "common/support/histogram.h"
#include "common/support/median.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_WARM_UP 0.2 /* As a share of the passes. */
#define BRIEF 0.01
#define MILD 2.5 /* In times the median. */
#define LEAST_WARM_UP_ODDS 15
#define LEAST_LEVEL_CHANGE 1.05
/* A steady rise from nothing puts five times as many in the last third as in the first. */
#define LEAST_RATE_CHANGE 3

enum { LEAST_FOR_LEVEL = 32, MOST_FOR_LEVEL = 2048 };

static double progress_of(const struct subject *subject, bool from_start)
{
	return from_start ? run_progress(subject->pass) : 1 - run_progress(subject->pass);
}

/* The median time of the passes in a part of the run, and how far chance could move it. */
struct level {
	double ns, error;
};

static struct level level_between(const struct search *search, double from, double to)
{
	size_t count = 0, seen = 0;
	size_t stride = 1 + (size_t)((to - from) * (double)search->count / MOST_FOR_LEVEL);
	int64_t times[MOST_FOR_LEVEL], quartiles_apart;
	double middle;

	for_each_subject(subject, search) {
		double progress = progress_of(subject, true);

		if (subject->pass->at_random && progress >= from && progress < to &&
		    !(seen++ % stride) && count < MOST_FOR_LEVEL)
			times[count++] = (int64_t)subject->pass->values[0];
	}
	if (count < LEAST_FOR_LEVEL)
		return (struct level){ NAN, NAN };
	middle = (double)median(times, count);
	quartiles_apart = times[count * 3 / 4] - times[count / 4];
	return (struct level){ middle, (double)quartiles_apart / sqrt((double)count) };
}

static bool is_above(const struct search *search, struct level high, struct level low)
{
	const struct stream *stream = search->sample->region->first;
	double step_ns = (double)stream->tsc_step * 1e6 / (double)stream->tsc_khz;

	return high.ns > LEAST_LEVEL_CHANGE * low.ns &&
	       high.ns - low.ns > 4 * hypot(high.error, low.error) + step_ns + 1;
}

/* Whether the typical pass is slower towards that end. The end itself could be just a burst. */
static bool level_rises(const struct search *search, bool late)
{
	if (late)
		return is_above(search, level_between(search, 0.625, 0.875),
				level_between(search, 0, 0.25));
	return is_above(search, level_between(search, 0.125, 0.375),
			level_between(search, 0.75, 1));
}

/* A warm-up fades, so its last passes are above the ordinary but below the tail. */
static uint64_t settled_after(const struct pass_sample *sample, uint64_t passes)
{
	size_t bucket = bucket_of((int64_t)passes, POSITION_BITS);
	uint64_t all = 0, before = 0;

	for (size_t i = 0; i < POSITION_BUCKETS; i++) {
		all += sample->positions[i].passes;
		before += i < bucket ? sample->positions[i].passes : 0;
	}
	for (; bucket + 1 < POSITION_BUCKETS; bucket++) {
		const struct at_positions *here = &sample->positions[bucket];

		before += here->passes;
		if (2 * here->high <= here->passes ||
		    (double)before > LONGEST_WARM_UP * (double)all)
			break;
	}
	return MAX(passes, (uint64_t)bucket_at(bucket, POSITION_BITS).least);
}

/* Slow passes from @first to @last that come after ordinary ones are a burst that came early. */
static bool begins_at_start(const struct pass_sample *sample, int64_t first, int64_t last)
{
	int64_t start = (int64_t)sample->skipped;
	uint64_t passes = 0, high = 0;

	if (first - start <= 2 + (last - start) / 20)
		return true;
	for (size_t i = bucket_of(start, POSITION_BITS); i < bucket_of(first, POSITION_BITS); i++) {
		passes += sample->positions[i].passes;
		high += sample->positions[i].high;
	}
	return 2 * high > passes;
}

/* Of @positions, in order, the number of first passes that best sets the slow ones apart, or 0. */
static uint64_t best_warm_up(const int64_t *positions, size_t count,
			     const struct pass_sample *sample, struct evidence evidence)
{
	double best = 0, trials = evidence.slow;
	uint64_t passes = 0;
	int64_t first = -1;

	for (size_t i = 0; i < count && evidence.others_with <= LONGEST_WARM_UP * evidence.others;
	     i++) {
		int64_t position = positions[i] / 2;
		bool slow = positions[i] % 2;
		double strength;

		*(slow ? &evidence.slow_with : &evidence.others_with) += 1;
		if (!slow || (i + 1 < count && positions[i + 1] == positions[i]))
			continue;
		first = first < 0 ? position : first;
		strength = conviction_at(&evidence, trials, LEAST_WARM_UP_ODDS);
		if (strength > best && begins_at_start(sample, first, position)) {
			best = strength;
			passes = position + 1;
		}
	}
	return passes;
}

/* Whether the first @part of the run is only one end of a drift, with no cliff after it. */
static bool goes_on_falling(const struct search *search, double part)
{
	const struct pass_sample *sample = search->sample;
	double next_ns = level_between(search, part + 0.05, part + 0.15).ns;

	return 4 * (next_ns - (double)sample->median_ns) >=
		       (double)(sample->near_ns - sample->median_ns) &&
	       is_above(search, level_between(search, 0.375, 0.625),
			level_between(search, 0.75, 1));
}

void find_warm_up(struct search *search)
{
	int64_t *positions = search_allocate(search, search->count, sizeof(*positions));
	struct evidence sides = { .slow = (double)search->slow_count,
				  .others = (double)(search->count - search->slow_count) };
	struct pattern pattern = { .kind = PATTERN_WARM_UP };
	double part;

	if (!positions)
		return;
	/* The lowest bit says whether the pass is slow. */
	for (size_t i = 0; i < search->count; i++)
		positions[i] = (int64_t)(2 * search->subjects[i].pass->position +
					 search->subjects[i].slow);
	sort_counts(positions, search->count);
	pattern.warm_up.passes = best_warm_up(positions, search->count, search->sample, sides);
	free(positions);
	if (!pattern.warm_up.passes)
		return;
	pattern.warm_up.settled = settled_after(search->sample, pattern.warm_up.passes);
	for_each_subject(subject, search)
		subject->fits = subject->pass->position < pattern.warm_up.passes;
	part = count_fits(search).others_with / sides.others;
	if (goes_on_falling(search, part))
		return;
	pattern.warm_up.mild = part > BRIEF && level_between(search, 0, part).ns <
						       MILD * (double)search->sample->median_ns;
	measure_fits(search, &pattern);
	cover_fits(search);
	/* On a host that is often that slow, it is only the first of the bursts. */
	if (pattern.warm_up.mild && has_bursts(search))
		for_each_subject(subject, search)
			subject->covered = false;
	else
		report_pattern(search, &pattern);
}

/* Sets .fits for the passes in that part of the run, and counts them with their echoes. */
static struct evidence fit_end(struct search *search, bool late, double part)
{
	struct evidence evidence = { 0 };

	for_each_subject(subject, search) {
		subject->fits = progress_of(subject, !late) < part;
		if (!subject->covered)
			add_evidence(&evidence, subject->slow, subject->fits);
	}
	return evidence;
}

/* Whether separate slow passes, or separate bursts, grow more frequent towards that end. */
static bool rate_rises(const struct search *search, bool late)
{
	struct evidence ends = { 0 };

	for_each_witness(subject, search) {
		double progress = progress_of(subject, !late);

		if (progress < 1 / 3.0 || progress > 2 / 3.0)
			add_evidence(&ends, subject->slow, progress < 0.5);
	}
	return conviction_at(&ends, 2, LEAST_RATE_CHANGE);
}

/* Whether most slow passes crowd the last quarter, and are still coming when the run ends. */
static bool lasts_to_the_end(const struct search *search)
{
	double slow = 0, crowd = 0, distances = 0, nearest = 1;

	for_each_subject(subject, search) {
		double distance = progress_of(subject, false);

		if (!subject->slow || subject->covered)
			continue;
		slow++;
		crowd += distance < 0.25;
		distances += distance < 0.25 ? distance : 0;
		nearest = MIN(nearest, distance);
	}
	return crowd >= 0.75 * slow && crowd > 0 && nearest <= 8 * distances / crowd / crowd &&
	       distances / crowd > 0.001;
}

static bool find_drift_towards(struct search *search, bool late)
{
	static const double parts[] = { 0.5, 0.25, 0.1 };
	struct pattern pattern = { .kind = PATTERN_DRIFT, .drift.late = late };
	bool more_often = rate_rises(search, late);
	size_t count = ARRAY_SIZE(parts);
	double best = 0;

	for (size_t i = 0; i < count; i++) {
		struct evidence evidence = fit_end(search, late, parts[i]);
		double strength = more_often ? evidence_strength(&evidence) :
					       conviction(&evidence, 2.0 * (double)count);

		if (strength > best && 2 * evidence.slow_with > evidence.slow &&
		    evidence_odds(&evidence) >= LEAST_RATE_CHANGE) {
			best = strength;
			pattern.drift.part = parts[i];
		}
	}
	pattern.drift.of_all = best && level_rises(search, late);
	if (!best || !(more_often || pattern.drift.of_all || (late && lasts_to_the_end(search))))
		return false;
	pattern.drift.first_ns = level_between(search, 0, 0.1).ns;
	pattern.drift.last_ns = level_between(search, 0.9, 1).ns;
	fit_end(search, late, pattern.drift.part);
	report_fits(search, &pattern);
	return true;
}

bool find_drift(struct search *search)
{
	return find_drift_towards(search, true) || find_drift_towards(search, false);
}
