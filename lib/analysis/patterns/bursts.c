// SPDX-License-Identifier: MIT
/*
 * If more passes are slow than the tail holds, it takes only a few from each burst. So a neighbour
 * that is only near the tail is tried as well.
 */
#include "analysis/patterns/bursts.h"

#define MOST_BY_CHANCE 0.25 /* A reach that finds a neighbour for more passes is too long. */

enum { REACHES = 14 }; /* From 1 pass, doubling. */

static void sweep(struct search *search, bool nearly, bool forwards)
{
	const struct pass_sample *sample = search->sample;
	const struct sampled_pass *last = NULL;
	size_t done = 0;

	for (size_t i = 0; i < sample->count && done < search->count; i++) {
		const struct sampled_pass *pass =
			&sample->passes[forwards ? i : sample->count - 1 - i];
		struct subject *subject =
			&search->subjects[forwards ? done : search->count - 1 - done];

		if (subject->pass == pass) {
			uint64_t *distance = forwards ? subject->since_slow : subject->until_slow;

			distance[nearly] = !last || !same_thread(last, pass) ? UINT64_MAX :
					   forwards ? pass->position - last->position :
						      last->position - pass->position;
			done++;
		}
		if (pass->band >= (nearly ? BAND_NEAR : BAND_TAIL))
			last = pass;
	}
}

void measure_distances(struct search *search)
{
	for (int nearly = 0; nearly < 2; nearly++) {
		sweep(search, nearly, true);
		sweep(search, nearly, false);
	}
}

/*
 * Adds the evidence of the thread that starts at subject @first, and returns its number of
 * subjects. A slower thread or run is not a burst, so each has as much of the other passes as of
 * the slow.
 */
static size_t add_thread(const struct search *search, size_t first, bool nearly,
			 struct evidence evidence[REACHES])
{
	const struct subject *subjects = search->subjects + first;
	double others_each =
		(double)(search->count - search->slow_count) / (double)search->slow_count;
	struct evidence own[REACHES] = { 0 };
	size_t count = 0;

	for (; first + count < search->count && same_thread(subjects->pass, subjects[count].pass);
	     count++)
		for (int i = 0; i < REACHES && !subjects[count].covered; i++)
			add_evidence(&own[i], subjects[count].slow,
				     subjects[count].since_slow[nearly] <= BIT(i));
	for (int i = 0; i < REACHES && own->others; i++) {
		evidence[i].slow += own[i].slow;
		evidence[i].slow_with += own[i].slow_with;
		evidence[i].others += own[i].slow * others_each;
		evidence[i].others_with +=
			own[i].slow * others_each * own[i].others_with / own[i].others;
	}
	return count;
}

/* Only the earlier neighbour is evidence, or a single pair would count twice. */
static uint64_t best_reach(const struct search *search, bool nearly)
{
	struct evidence evidence[REACHES] = { 0 };
	uint64_t reach = 0;
	double best = 0;

	for (size_t first = 0; first < search->count;)
		first += add_thread(search, first, nearly, evidence);
	for (int i = 0; i < REACHES; i++) {
		double strength = conviction(&evidence[i], REACHES);

		if (strength > best &&
		    evidence[i].others_with <= MOST_BY_CHANCE * evidence[i].others) {
			best = strength;
			reach = BIT(i);
		}
	}
	return reach;
}

/* A gap inside a burst can exceed the reach, so echoes reach to half the mean gap. */
void mark_bursts(struct search *search)
{
	const struct pass_sample *sample = search->sample;
	double mean_gap = (double)(search->count - search->slow_count) *
			  sample->weights[BAND_ORDINARY] / (double)search->slow_count;

	search->burst_within = best_reach(search, false);
	if (!search->burst_within)
		return;
	for_each_subject(subject, search)
		subject->echoes = subject->in_burst =
			subject->slow && (double)subject->since_slow[0] <=
						 MAX(mean_gap / 2, (double)search->burst_within);
}

bool has_bursts(const struct search *search)
{
	return best_reach(search, false) || best_reach(search, true);
}

void find_bursts(struct search *search)
{
	struct pattern pattern = { .kind = PATTERN_BURST };
	uint64_t tight = best_reach(search, false), loose = best_reach(search, true);
	bool nearly = loose && (!tight || loose < tight);

	pattern.burst.nearly = nearly;
	pattern.burst.within = nearly ? loose : tight;
	if (!pattern.burst.within)
		return;
	for_each_subject(subject, search)
		subject->fits = MIN(subject->since_slow[nearly], subject->until_slow[nearly]) <=
				pattern.burst.within;
	report_fits(search, &pattern);
}
