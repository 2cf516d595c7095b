// SPDX-License-Identifier: MIT
/*
 * Each thread read its own CPU's TSC and Unix time together when it made its region. If the TSCs
 * agree, all those pairs lie on the recorder's curve. Without that curve they are compared with
 * one another, but then a setting of the clock looks the same, so that is no ground to refuse.
 */
#include "analysis/flow/agreement.h"
#include "common/support/array.h"

#include <math.h>

enum { MOST_DISAGREEMENT_NS = 1000 };
enum { UNSTATED_UNCERTAINTY_NS = 5000 }; /* For a pair of rawpmu 0.1.0. */

/* The extremes of the intervals in which the offsets of one run's TSCs lie. */
struct spread {
	const struct stream *first, *ahead, *behind;
	double lowest, highest, highest_low, lowest_high;
	bool several_cpus;
};

static double own_error_ns(const struct stream *stream)
{
	return stream->clock.start.uncertainty ?
		       (double)stream->clock.start.uncertainty / 2 * 1e6 / (double)stream->tsc_khz :
		       UNSTATED_UNCERTAINTY_NS;
}

static bool began_while_recording(const struct stream *stream)
{
	const struct clock *clock = &stream->clock;

	return clock->count > 1 && clock->start.unix_ns >= clock->pairs->unix_ns &&
	       clock->start.unix_ns <= clock->pairs[clock->count - 1].unix_ns;
}

static bool share_a_tsc(const struct stream *a, const struct stream *b)
{
	return a == b || (a->pinned && b->pinned && a->cpu.number == b->cpu.number);
}

static void add_stream(struct spread *s, const struct stream *stream, bool by_recorder)
{
	const struct clock_pair *own = &stream->clock.start;
	struct clock reference = stream->clock;
	double offset, error;

	if (!s->first)
		*s = (struct spread){ stream,
				      stream,
				      stream,
				      INFINITY,
				      -INFINITY,
				      -INFINITY,
				      .lowest_high = INFINITY };
	s->several_cpus |= !share_a_tsc(s->first, stream);
	reference.start = by_recorder ? *reference.pairs : s->first->clock.start;
	reference.count *= by_recorder;
	offset = (double)(int64_t)((uint64_t)clock_unix_ns(&reference, own->tsc) - own->unix_ns);
	error = clock_error_ns(&reference, own->tsc) + own_error_ns(stream);
	s->ahead = offset - error > s->highest_low ? stream : s->ahead;
	s->behind = offset + error < s->lowest_high ? stream : s->behind;
	s->lowest = MIN(s->lowest, offset - error);
	s->highest = MAX(s->highest, offset + error);
	s->highest_low = MAX(s->highest_low, offset - error);
	s->lowest_high = MIN(s->lowest_high, offset + error);
}

static int conclude(const struct capture *capture, const struct spread *runs, bool by_recorder,
		    struct agreement *a, struct rawpmu_error *error)
{
	for_each_item(s, runs, capture->runs) {
		if (!s->several_cpus)
			continue;
		a->source = AGREEMENT_MEASURED;
		a->least_ns = MAX(a->least_ns, s->highest_low - s->lowest_high);
		a->most_ns = MAX(a->most_ns, s->highest - s->lowest);
		if (by_recorder && a->least_ns > MOST_DISAGREEMENT_NS)
			return fail(error, ETIME,
				    "the CPUs' TSCs disagree, so waits cannot be measured: that of "
				    "region '%s' on CPU %d is at least %.0f ns ahead of that of "
				    "'%s' on CPU %d. See the clock source in `rawpmu doctor`",
				    s->ahead->name, s->ahead->cpu.number, a->least_ns,
				    s->behind->name, s->behind->cpu.number);
	}
	return 0;
}

int check_agreement(const struct capture *capture, const struct captured_region *region,
		    struct agreement *a, struct rawpmu_error *error)
{
	struct spread *runs = calloc(capture->runs, sizeof(*runs));
	bool by_recorder = true, by_kernel = true, has_pairs = true;
	int result;

	*a = (struct agreement){ .source = AGREEMENT_ONE_CPU };
	if (!runs)
		return out_of_memory(error);
	for_each_item(member, region->members, region->member_count) {
		by_recorder &= began_while_recording(member->stream);
		by_kernel &= !strcmp(stream_value(member->stream, "clocksource"), "tsc");
		has_pairs &= member->stream->clock.start.unix_ns && !member->stream->clock.erratic;
	}
	for_each_item(member, region->members, region->member_count)
		add_stream(&runs[member->stream->run], member->stream, by_recorder);
	result = conclude(capture, runs, by_recorder, a, error);
	free(runs);
	if (a->source == AGREEMENT_MEASURED && by_kernel && !(by_recorder && a->least_ns > 0))
		*a = (struct agreement){ .source = AGREEMENT_BY_KERNEL };
	else if (a->source == AGREEMENT_MEASURED && !has_pairs)
		*a = (struct agreement){ .source = AGREEMENT_UNKNOWN };
	return result;
}
