// SPDX-License-Identifier: MIT
#include "analysis/patterns/same_tag.h"
#include "common/support/array.h"

/* The runs in which a tag was slow. Two different runs are enough to know. */
struct slow_tag {
	uint64_t tag;
	unsigned int first_run, last_run;
};

static int by_tag(const void *first, const void *second)
{
	const struct slow_tag *a = first, *b = second;

	return (a->tag > b->tag) - (a->tag < b->tag);
}

/* Fills in @tags, in order and with each tag once, and returns how many there are. */
static size_t list_slow_tags(const struct pass_sample *sample, bool nearly, struct slow_tag *tags)
{
	size_t count = 0, distinct = 0;

	for_each_item(pass, sample->passes, sample->count)
		if (pass->band >= (nearly ? BAND_NEAR : BAND_TAIL))
			tags[count++] = (struct slow_tag){ pass->tag, pass->stream->run,
							   pass->stream->run };
	qsort(tags, count, sizeof(*tags), by_tag);
	for (size_t i = 0; i < count; i++) {
		struct slow_tag *last;

		if (!distinct || tags[distinct - 1].tag != tags[i].tag)
			tags[distinct++] = tags[i];
		last = &tags[distinct - 1];
		last->first_run = MIN(last->first_run, tags[i].first_run);
		last->last_run = MAX(last->last_run, tags[i].last_run);
	}
	return distinct;
}

static const struct slow_tag *look_up(const struct slow_tag *tags, size_t count,
				      const struct subject *subject)
{
	return bsearch(&(struct slow_tag){ .tag = subject->pass->tag }, tags, count, sizeof(*tags),
		       by_tag);
}

/* Sets .fits. Two runs that share a slow tag are one piece of evidence, so counts are halved. */
static double try_same_tags(struct search *search, bool nearly)
{
	struct evidence evidence = { 0 };

	for_each_subject(subject, search) {
		subject->fits = subject->slow_in_other_run[nearly];
		if (!subject->covered &&
		    !(subject->slow && subject->since_slow[0] <= search->burst_within))
			add_evidence(&evidence, subject->slow, subject->fits);
	}
	evidence.slow /= 2;
	evidence.slow_with /= 2;
	return conviction(&evidence, 2);
}

static bool has_several_runs(const struct search *search)
{
	for_each_subject(subject, search)
		if (subject->pass->stream->run != search->subjects->pass->stream->run)
			return true;
	return false;
}

void mark_same_tags(struct search *search)
{
	struct slow_tag *tags;
	size_t count = 0;

	if (!has_several_runs(search))
		return;
	tags = search_allocate(search, search->sample->count, sizeof(*tags));
	for (int nearly = 1; tags && nearly >= 0; nearly--) {
		count = list_slow_tags(search->sample, nearly, tags);
		for_each_subject(subject, search) {
			const struct slow_tag *slow = look_up(tags, count, subject);
			unsigned int run = subject->pass->stream->run;

			subject->slow_in_other_run[nearly] =
				slow && (slow->first_run != run || slow->last_run != run);
		}
	}
	if (tags && try_same_tags(search, false))
		for_each_subject(subject, search)
			subject->echoes |= subject->slow &&
					   look_up(tags, count, subject)->first_run <
						   subject->pass->stream->run;
	free(tags);
}

void find_same_tags(struct search *search)
{
	struct pattern pattern = { .kind = PATTERN_SAME_TAG };
	double tight = try_same_tags(search, false), loose = try_same_tags(search, true);
	float slowest = 0;

	if (!tight && !loose)
		return;
	pattern.same_tag.nearly = loose > tight;
	try_same_tags(search, pattern.same_tag.nearly);
	for_each_subject(subject, search) {
		if (subject->fits && !subject->covered && subject->pass->values[0] > slowest) {
			slowest = subject->pass->values[0];
			pattern.same_tag.example = subject->pass->tag;
		}
	}
	report_fits(search, &pattern);
	cover_fits(search);
}
