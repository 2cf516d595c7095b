// SPDX-License-Identifier: MIT
#include "analysis/patterns/search.h"

#include <math.h>
#include <stdlib.h>

#define FALSE_ALARMS 0.001 /* The chance that one search finds a pattern where there is none. */
#define LEAST_SHARE 0.1
/* Every host's own noise has some pattern in time, so those need a larger share. */
#define LEAST_SHARE_IN_TIME 0.25
#define BRIEF_WARM_UP 0.001
/* Random interrupts favour longer passes, so a small imbalance says nothing of the program. */
#define LEAST_ODDS 5

void *search_allocate(struct search *search, size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);

	search->short_of_memory |= !memory;
	return memory;
}

struct evidence count_fits(const struct search *search)
{
	struct evidence evidence = { 0 };

	for_each_witness(subject, search)
		add_evidence(&evidence, subject->slow, subject->fits);
	return evidence;
}

double conviction_at(const struct evidence *evidence, double trials, double least_odds)
{
	double strength;

	if (evidence->slow_with < 3 || evidence_surplus(evidence) < LEAST_SHARE * evidence->slow ||
	    evidence_odds(evidence) < least_odds)
		return 0;
	strength = evidence_strength(evidence);
	return strength >= log(trials / FALSE_ALARMS) ? strength : 0;
}

double conviction(const struct evidence *evidence, double trials)
{
	return conviction_at(evidence, trials, LEAST_ODDS);
}

void measure_fits(const struct search *search, struct pattern *pattern)
{
	struct evidence all = { 0 };

	for_each_subject(subject, search)
		add_evidence(&all, subject->slow, subject->fits && !subject->covered);
	pattern->share = all.slow_with / all.slow;
	pattern->others = all.others_with / all.others;
}

void report_pattern(struct search *search, const struct pattern *pattern)
{
	bool is_programs = pattern->kind == PATTERN_VALUE || pattern->kind == PATTERN_SAME_TAG ||
			   (pattern->kind == PATTERN_WARM_UP && pattern->others < BRIEF_WARM_UP);

	if (pattern->share >= (is_programs ? LEAST_SHARE : LEAST_SHARE_IN_TIME))
		add_pattern(search->found, pattern);
}

void report_fits(struct search *search, struct pattern *pattern)
{
	measure_fits(search, pattern);
	report_pattern(search, pattern);
}

void include_followers(struct search *search, struct pattern *pattern)
{
	bool last_fits = false;
	size_t followers = 0;

	for_each_subject(subject, search) {
		if (!subject->slow)
			continue;
		if (last_fits && !subject->fits && subject->since_slow[0] <= search->burst_within) {
			subject->fits = true;
			followers++;
		}
		last_fits = subject->fits;
	}
	pattern->with_followers = followers;
}

void cover_fits(struct search *search)
{
	for_each_subject(subject, search)
		subject->covered |= subject->fits;
}
