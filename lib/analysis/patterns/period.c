// SPDX-License-Identifier: MIT
/*
 * A periodic stall hits a pass only now and then, and its phase may wander. So the search uses the
 * gaps between nearby slow passes, which are whole numbers of periods. A periodogram of those gaps
 * proposes periods. Each is then tested against the other passes, which may have a rhythm too.
 */
#include "analysis/patterns/period.h"
#include "analysis/patterns/periodogram.h"
#include "common/support/array.h"
#include "common/support/median.h"

#include <math.h>

/* A pass is compared with several slow ones before it, since some are slow for other reasons. */
enum { LAGS = 3 };
enum { MOST_TESTED = 4096 };
/* Neighbours in a burst would keep to any shorter period. */
enum { FEWEST_PASSES_APART = 2 * LAGS };

#define MOST_BY_CHANCE 0.4 /* A rhythm that more of the other passes keep to is no rhythm. */

/* How far from a whole number of periods a gap may be, as a share of one period. */
static const double tolerances[] = { 0.002, 0.01, 0.04, 0.12 };
static const unsigned int tick_rates[] = { 100, 250, 300, 1000 };

/* One way to look at the slow passes. */
struct view {
	bool in_passes; /* Distances are in passes, and not in nanoseconds. */
	bool with_bursts;
};

/* A pass's distances to the slow passes before it or after it. An absent one is 0. */
struct distances {
	double to[LAGS];
	bool slow;
};

struct candidate {
	struct view view;
	double period, tolerance, strength;
	int lags;
};

struct work {
	struct search *search;
	struct view view;
	struct distances *distances, *tested; /* For every subject, and for those in the test. */
	size_t tested_count;
	struct gaps gaps; /* Between slow passes. */
	double shortest; /* The shortest period that can be told from the passes' own spacing. */
	struct candidate best;
};

static double distance_between(struct view view, const struct sampled_pass *earlier,
			       const struct sampled_pass *later)
{
	if (view.in_passes)
		return (double)(later->position - earlier->position);
	return (double)(int64_t)(later->start_tsc - earlier->start_tsc) * 1e6 /
	       (double)later->stream->tsc_khz;
}

static bool takes_part(struct view view, const struct subject *subject)
{
	return !subject->covered && (view.with_bursts || !subject->in_burst);
}

static void measure(struct work *w, bool backwards)
{
	const struct sampled_pass *recent[LAGS] = { NULL };

	for (size_t n = 0; n < w->search->count; n++) {
		size_t i = backwards ? n : w->search->count - 1 - n;
		const struct subject *subject = &w->search->subjects[i];
		const struct sampled_pass *pass = subject->pass;

		w->distances[i] = (struct distances){ .slow = subject->slow };
		for (int lag = 0; lag < LAGS && recent[lag] && same_thread(recent[lag], pass);
		     lag++)
			w->distances[i].to[lag] =
				backwards ? distance_between(w->view, recent[lag], pass) :
					    distance_between(w->view, pass, recent[lag]);
		if (subject->slow && takes_part(w->view, subject)) {
			memmove(recent + 1, recent,
				(LAGS - 1) * sizeof(const struct sampled_pass *));
			recent[0] = pass;
		}
	}
}

static void choose_tested(struct work *w)
{
	size_t seen[2] = { 0 };
	size_t strides[2] = { 1 + w->search->count / MOST_TESTED,
			      1 + w->search->slow_count / MOST_TESTED };

	w->tested_count = 0;
	for (size_t i = 0; i < w->search->count; i++) {
		const struct subject *subject = &w->search->subjects[i];
		const struct distances *d = &w->distances[i];

		/* A run that repeats an earlier one is no new evidence. */
		if (takes_part(w->view, subject) && subject->echoes == subject->in_burst &&
		    d->to[0] > 0 && !(seen[d->slow]++ % strides[d->slow]))
			w->tested[w->tested_count++] = *d;
	}
}

static void choose_gaps(struct work *w)
{
	size_t slow = 0, seen = 0, count = 0;
	int64_t gaps[MOST_GAPS];

	for_each_item(d, w->tested, w->tested_count)
		slow += d->slow;
	for_each_item(d, w->tested, w->tested_count) {
		if (!d->slow || seen++ % (1 + slow * LAGS / MOST_GAPS))
			continue;
		for (int lag = 0; lag < LAGS && count < MOST_GAPS; lag++)
			if (d->to[lag] >= 1 && d->to[lag] < 1e15)
				gaps[count++] = (int64_t)d->to[lag];
	}
	set_gaps(&w->gaps, gaps, count);
}

/* The median distance from one pass to the next. */
static double spacing_of(const struct search *search, struct view view)
{
	int64_t spacings[MOST_GAPS];
	size_t count = 0;

	for (size_t i = 1; i < search->count && count < MOST_GAPS;
	     i += 1 + search->count / MOST_GAPS) {
		const struct sampled_pass *a = search->subjects[i - 1].pass,
					  *b = search->subjects[i].pass;
		double each = distance_between(view, a, b) / (double)(b->position - a->position);

		if (same_thread(a, b) && each > 0 && each < 1e15)
			spacings[count++] = (int64_t)each;
	}
	return count ? MAX((double)median(spacings, count), 1) : 1;
}

static bool is_in_step(const struct distances *d, const struct candidate *c)
{
	for (int lag = 0; lag < c->lags; lag++)
		if (distance_off_period(d->to[lag], c->period) <= c->tolerance * c->period)
			return true;
	return false;
}

/* Periods are tried longest first, since every fraction of a true period fits about as well. */
static void test_period(struct work *w, double period, struct candidate *best)
{
	struct candidate c = { w->view, .period = refine_period(&w->gaps, period) }, found = { 0 };

	if (c.view.in_passes && fabs(c.period - round(c.period)) < 0.001 * c.period)
		c.period = round(c.period);
	if (c.period < w->shortest)
		return;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(tolerances); i++) {
		struct evidence evidence = { 0 };

		c.tolerance = tolerances[i / 2];
		c.lags = i % 2 ? LAGS : 1;
		for_each_item(d, w->tested, w->tested_count)
			if (d->to[c.lags - 1] > 0)
				add_evidence(&evidence, d->slow, is_in_step(d, &c));
		c.strength = conviction(&evidence, 8.0 * FREQUENCIES);
		if (c.strength > found.strength &&
		    evidence.others_with <= MOST_BY_CHANCE * evidence.others)
			found = c;
	}
	if (found.strength > 1.1 * best->strength)
		*best = found;
}

static unsigned int tick_rate_of(const struct candidate *c)
{
	for (size_t i = 0; i < ARRAY_SIZE(tick_rates) && !c->view.in_passes; i++)
		if (fabs(c->period * tick_rates[i] / 1e9 - 1) < 0.002)
			return tick_rates[i];
	return 0;
}

/* Two ticks out of step, such as a guest's and its host's, mimic a fraction of their period. */
static void try_tick(struct work *w, double period, struct candidate *best)
{
	struct candidate tick = { 0 };

	if (!period_stands_out(&w->gaps, period))
		return;
	test_period(w, period, &tick);
	if (tick.strength > 1.1 * best->strength ||
	    (tick.strength && !tick_rate_of(best) &&
	     w->gaps.lengths[w->gaps.count / 2] >= 2 * period &&
	     distance_off_period(period, best->period) < tolerances[1] * period))
		*best = tick;
}

static struct candidate search_view(struct work *w)
{
	double periods[MOST_PROPOSALS];
	struct candidate best = { 0 };
	size_t count;

	w->shortest = FEWEST_PASSES_APART * spacing_of(w->search, w->view);
	measure(w, true);
	choose_tested(w);
	choose_gaps(w);
	count = propose_periods(&w->gaps, w->shortest, periods);
	for (size_t i = 0; i < count; i++)
		test_period(w, periods[i], &best);
	/* A program that seldom runs meets so few ticks that they are beyond the periodogram. */
	for (size_t i = 0; i < ARRAY_SIZE(tick_rates) && !w->view.in_passes; i++)
		try_tick(w, 1e9 / tick_rates[i], &best);
	return best;
}

/* If passes come at an even pace, both units fit. A count is then the plainer, but for a tick. */
static double merit_of(const struct candidate *c)
{
	if (tick_rate_of(c))
		return 1.5 * c->strength;
	return c->view.in_passes && c->period == round(c->period) ? 1.2 * c->strength : c->strength;
}

static void describe(struct work *w, struct pattern *pattern)
{
	bool sees_interrupts = w->search->sample->region->flags_known & RAWPMU_INTERRUPTED;
	size_t fitting = 0, interrupted = 0;

	w->view = w->best.view;
	for (int backwards = 0; backwards < 2; backwards++) {
		measure(w, backwards);
		for (size_t i = 0; i < w->search->count; i++) {
			struct subject *subject = &w->search->subjects[i];

			subject->fits = (backwards && subject->fits) ||
					is_in_step(&w->distances[i], &w->best);
		}
	}
	for_each_witness(subject, w->search) {
		fitting += subject->slow && subject->fits;
		interrupted += subject->slow && subject->fits &&
			       subject->pass->flags & RAWPMU_INTERRUPTED;
	}
	*pattern = (struct pattern){ .kind = PATTERN_PERIODIC,
				     .period = { w->best.period, w->view.in_passes,
						 .interrupted = 2 * interrupted > fitting } };
	if (!sees_interrupts || pattern->period.interrupted)
		pattern->period.tick_hz = tick_rate_of(&w->best);
	if (!w->view.with_bursts)
		include_followers(w->search, pattern);
	measure_fits(w->search, pattern);
}

bool find_period(struct search *search, struct pattern *pattern)
{
	struct work *w = search_allocate(search, 0, sizeof(*w));
	struct distances *distances =
		search_allocate(search, 2 * search->count, sizeof(*distances));
	/* With some passes left out at random, their number says nothing. */
	bool can_count = search->sample->region->first->one_in <= 1, found = false;

	if (w && distances) {
		w->search = search;
		w->distances = distances;
		w->tested = distances + search->count;
		for (int i = 0; i < (search->burst_within ? 4 : 2); i++) {
			struct candidate c = { 0 };

			w->view = (struct view){ .in_passes = i % 2, .with_bursts = i / 2 };
			if (can_count || !w->view.in_passes)
				c = search_view(w);
			w->best = merit_of(&c) > merit_of(&w->best) ? c : w->best;
		}
		found = w->best.strength;
		if (found)
			describe(w, pattern);
	}
	free(distances);
	free(w);
	return found;
}
