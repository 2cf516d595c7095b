// SPDX-License-Identifier: MIT
#include "analysis/explain/incidents.h"
#include "analysis/stats/evidence.h"
#include "common/support/array.h"

#define UNUSUAL_SIGMAS 3
#define FLAG_STRENGTH 3 /* See evidence_strength(). */
#define FLAG_ODDS 3
#define WORK_TIMES_TYPICAL 3

/* Flags in order of precedence: a page fault or a switch brings interrupts with it. */
static const struct {
	unsigned int flags;
	enum cause cause;
} flag_causes[] = {
	{ RAWPMU_PREEMPTED, CAUSE_PREEMPTION },
	{ RAWPMU_MIGRATED, CAUSE_PREEMPTION },
	{ RAWPMU_FAULTED, CAUSE_PAGE_FAULTS },
	{ RAWPMU_INTERRUPTED, CAUSE_INTERRUPTS },
};

/* A flag that ordinary passes have about as often says nothing about the tail. */
static unsigned int telling_flags(const struct pass_sample *sample, const struct tail *tail)
{
	unsigned int telling = 0;

	for_each_item(known, flag_causes, ARRAY_SIZE(flag_causes)) {
		struct evidence e = { .slow = (double)tail->pass_count };

		for_each_item(slow, tail->passes, tail->pass_count)
			e.slow_with += !!(slow->pass->flags & known->flags);
		for_each_item(pass, sample->passes, sample->count) {
			if (!pass->at_random || pass->band != BAND_ORDINARY)
				continue;
			e.others++;
			e.others_with += !!(pass->flags & known->flags);
		}
		if (evidence_strength(&e) >= FLAG_STRENGTH && evidence_odds(&e) >= FLAG_ODDS)
			telling |= known->flags;
	}
	return telling;
}

static enum cause cause_of_flags(unsigned int flags)
{
	for_each_item(known, flag_causes, ARRAY_SIZE(flag_causes))
		if (flags & known->flags)
			return known->cause;
	return CAUSE_UNEXPLAINED;
}

static uint64_t columns_read(const struct baseline *b, const struct sampled_pass *pass)
{
	uint64_t read = 0;

	for (unsigned int column = 1; column < b->region->columns; column++)
		read |= (uint64_t)!isnan(excess_at(b, pass, 0, column)) << column;
	return read;
}

static bool is_work(const struct baseline *b, const struct sampled_pass *pass, double least_extra)
{
	double extra = b->instructions ? excess_at(b, pass, 0, b->instructions) : 0;

	return extra > 0 && extra * b->prices[b->instructions].ns >= least_extra &&
	       extra >= WORK_TIMES_TYPICAL * scatter_at(b, 0, b->instructions)->mean;
}

/* The mask of the stages that took unusually long, or of row 0 if they leave out too much. */
static uint64_t choose_rows(const struct baseline *b, const struct slow_pass *slow)
{
	const struct scatter *whole = scatter_at(b, 0, 0);
	double left = slow->extra_ns;
	uint64_t rows = 0;

	if (!has_stage_counts(b, slow->pass))
		return BIT(0);
	for (unsigned int row = 1; row < b->region->rows; row++) {
		const struct scatter *time = scatter_at(b, row, 0);
		double extra = excess_at(b, slow->pass, row, 0);

		if (extra > MAX(UNUSUAL_SIGMAS * sqrt(time->variance), 1) &&
		    extra + time->mean > time->common) {
			rows |= BIT(row);
			left -= extra;
		}
	}
	if (!rows || left > slow->extra_ns / 2 ||
	    (left > slow->extra_ns / 4 &&
	     left > MAX(UNUSUAL_SIGMAS * sqrt(whole->variance), whole->common - whole->mean)))
		return BIT(0);
	return rows;
}

static bool add_incidents(const struct baseline *b, struct tail *tail, size_t index,
			  unsigned int flags, double least_extra)
{
	struct slow_pass *slow = &tail->passes[index];
	struct incident incident = { slow->pass, index,
				     .flag = cause_of_flags(slow->pass->flags & flags) };
	/* After a switch, the counts include those of other threads. */
	bool switched = incident.flag == CAUSE_PREEMPTION;
	uint64_t read = switched ? 0 : columns_read(b, slow->pass);

	incident.has_counts = read;
	incident.is_work = read && is_work(b, slow->pass, least_extra);
	tail->always_read &= read ? read : UINT64_MAX;
	slow->everyday_ns = slow->extra_ns;
	for_each_bit(row, switched ? BIT(0) : choose_rows(b, slow)) {
		incident.row = row;
		incident.ns = excess_at(b, slow->pass, row, 0);
		slow->everyday_ns = MAX(slow->everyday_ns - incident.ns, 0);
		if (!array_push(tail->incidents, tail->incident_count, incident))
			return false;
	}
	return true;
}

static bool is_judged(const struct sampled_pass *pass, const struct judged *judged)
{
	return pass->band == BAND_TAIL && pass->position < judged->end &&
	       (!judged->only || (pass->stream->thread == judged->only->thread &&
				  pass->position == judged->only->position));
}

int find_incidents(const struct baseline *b, const struct judged *judged, struct tail *tail,
		   struct rawpmu_error *error)
{
	double least_extra = INFINITY;
	unsigned int flags;

	*tail = (struct tail){ .least_passes = judged->least_passes, .always_read = UINT64_MAX };
	for_each_item(pass, b->sample->passes, b->sample->count) {
		struct slow_pass slow = { pass, .extra_ns = excess_at(b, pass, 0, 0) };

		if (!is_judged(pass, judged) || !(slow.extra_ns > 0))
			continue;
		least_extra = MIN(least_extra, slow.extra_ns);
		if (!array_push(tail->passes, tail->pass_count, slow))
			return out_of_memory(error);
	}
	flags = telling_flags(b->sample, tail);
	for (size_t i = 0; i < tail->pass_count; i++)
		if (!add_incidents(b, tail, i, flags, least_extra))
			return out_of_memory(error);
	return 0;
}

void tail_free(struct tail *tail)
{
	free(tail->passes);
	free(tail->incidents);
}
