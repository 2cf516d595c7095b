// SPDX-License-Identifier: MIT
/*
 * A message's extra time is in its waits or in its own passes. The waits are traced to what held up
 * each queue. Slow passes, the message's own or those ahead of it, are then explained like any
 * other tail of their region.
 */
#include "analysis/explain/flows.h"
#include "analysis/explain/chosen.h"
#include "analysis/explain/delays.h"
#include "analysis/explain/tails.h"
#include "common/support/array.h"

/* A pass holds up a queue by itself if it is too slow by this part of the tail's start. */
#define SLOW_PASS_PART 0.1
/* The holdups that matter are the largest, up to this much of their kind's time. */
#define MATTERING_SHARE 0.95

struct work {
	const struct selection *messages;
	struct flow *flow;
	struct delays delays;
	struct blame blame;
	struct attribution *result, of_hop;
	uint32_t chosen[MOST_CHOSEN];
	/* The part of the remainder that nothing accounts for, by row, and the messages that have
	 * it. */
	double uncounted[MAX_ROWS];
	uint64_t uncounted_passes;
};

static int judge_chosen(struct work *w, unsigned int hop, size_t count, struct rawpmu_error *error)
{
	int result = attribute_chosen(w->messages, hop, w->chosen, count, &w->of_hop, error);

	w->result->measured |= w->of_hop.measured;
	return result;
}

static struct own_cause own_cause_of(const struct finding *f)
{
	return (struct own_cause){ f->share ? f->cause : CAUSE_UNEXPLAINED, f->row, f->column,
				   f->extra };
}

static int most_blamed_first(const void *first, const void *second)
{
	const struct holdup *a = first, *b = second;

	if (a->ns != b->ns)
		return a->ns < b->ns ? 1 : -1;
	return (a->index > b->index) - (a->index < b->index);
}

static void describe_worst(struct work *w, const struct holdup *worst, struct queueing *q)
{
	struct records *records = &w->flow->records[q->hop];
	const struct block *block = block_of(records, worst->index);
	const struct record *record = record_in(records, block, worst->index);

	q->stream = block->stream;
	q->tag = record->tag;
	q->passes = worst->passes;
	q->unix_ns = clock_unix_ns(&block->stream->clock, record->tsc[0]);
	q->ns = flow_ns(w->flow, worst->ticks);
	q->usual_ns = flow_ns(w->flow, w->blame.usual_ticks[q->hop]);
}

static int describe_holdups(struct work *w, double ns, struct queueing *q,
			    struct rawpmu_error *error)
{
	double listed_ns = 0;
	int result;

	for_each_item(holdup, w->blame.holdups, w->blame.count) {
		if (holdup->kind != q->kind || holdup->hop != q->hop ||
		    listed_ns >= MATTERING_SHARE * ns)
			continue;
		if (!q->times)
			describe_worst(w, holdup, q);
		if (q->times < MOST_CHOSEN)
			w->chosen[q->times] = holdup->index;
		q->times++;
		listed_ns += holdup->ns;
	}
	q->own.cause = q->of_all.cause = CAUSE_UNEXPLAINED;
	if (!has_own_cause(q))
		return 0;
	result = judge_chosen(w, q->hop, MIN(q->times, MOST_CHOSEN), error);
	q->own = own_cause_of(&w->of_hop.apart);
	q->of_all = own_cause_of(w->of_hop.findings.list);
	return result;
}

static int add_queueing(struct work *w, enum holdup_kind kind, unsigned int hop,
			struct rawpmu_error *error)
{
	struct finding f = { CAUSE_QUEUEING, .rival = CAUSE_UNEXPLAINED,
			     .queueing = { kind, .hop = hop } };
	double by_row[MAX_ROWS] = { 0 }, ns = 0;
	int result;

	for (unsigned int later = 0; later < w->flow->hop_count; later++) {
		ns += by_row[w->flow->hops[later].wait_row] = w->blame.ns[kind][hop][later];
		f.passes = MAX(f.passes, w->blame.messages[kind][hop][later]);
	}
	f.share = f.low = f.high = ns / w->delays.total_ns;
	if (f.share < LEAST_SHARE) {
		w->result->findings.minor += f.share;
		return 0;
	}
	divide_among_rows(&f, by_row, ns);
	result = describe_holdups(w, ns, &f.queueing, error);
	add_finding(&w->result->findings, &f);
	return result;
}

/* Takes a finding about a hop's slow passes, which are @share of the extra time, into the flow's
 * terms. */
static struct finding in_flow(const struct hop *hop, struct finding f, double share,
			      double messages_each)
{
	double by_row[MAX_ROWS] = { 0 }, placed = 0;

	for (unsigned int row = 1; row < hop->region->rows; row++)
		placed += by_row[hop->row + row] = f.by_row[row];
	by_row[hop->row] = MAX(1 - placed, 0);
	f.row = hop->row;
	divide_among_rows(&f, by_row, 1);
	f.share *= share;
	f.low *= share;
	f.high *= share;
	f.column = hop->columns[f.column];
	f.passes = (uint64_t)llround((double)f.passes * messages_each);
	return f;
}

static void add_uncounted(struct work *w, const struct finding *f, double share)
{
	w->result->findings.uncounted += share;
	w->uncounted_passes += f->passes;
	for (unsigned int row = 0; row < MAX_ROWS; row++)
		w->uncounted[row] += share * f->by_row[row];
}

static int add_own_causes(struct work *w, unsigned int number, struct rawpmu_error *error)
{
	const struct slow_work *work = &w->delays.work[number];
	const struct findings *found = &w->of_hop.findings;
	struct findings *all = &w->result->findings;
	double share = work->ns / w->delays.total_ns;
	size_t count = MIN(work->count, MOST_CHOSEN);
	int result;

	if (share < LEAST_SHARE) {
		all->minor += share;
		return 0;
	}
	for (size_t i = 0; i < count; i++)
		w->chosen[i] = work->passes[i * work->count / count];
	result = judge_chosen(w, number, count, error);
	w->result->unread |= w->of_hop.unread;
	for (size_t i = 0; i < found->count && !result; i++) {
		struct finding f = in_flow(&w->flow->hops[number], found->list[i], share,
					   (double)work->count / (double)count);

		if (f.cause == CAUSE_UNEXPLAINED)
			add_uncounted(w, &f, share * found->uncounted);
		else if (f.share >= LEAST_SHARE)
			add_finding(all, &f);
		else
			all->minor += f.share;
	}
	all->minor += share * found->minor;
	return result;
}

/* Whatever has not been placed by now is everyday variation. */
static void finish(struct work *w, uint64_t messages)
{
	struct findings *all = &w->result->findings;
	struct finding rest = { CAUSE_UNEXPLAINED, 1, .rival = CAUSE_UNEXPLAINED };

	for_each_item(finding, all->list, all->count)
		rest.share -= finding->share;
	rest.share = rest.low = rest.high = MAX(rest.share, 0);
	all->everyday = MAX(rest.share - all->uncounted - all->minor, 0);
	rest.passes = all->uncounted > all->everyday ? w->uncounted_passes : messages;
	divide_among_rows(&rest, w->uncounted, all->uncounted);
	add_remainder(all, &rest);
	if (w->delays.beyond_limit_ns > w->delays.total_ns / 4)
		all->limited_to_ns = w->delays.limit_ns;
}

static int find_causes(struct work *w, int64_t least_ns, struct rawpmu_error *error)
{
	int result = find_holdups(w->flow, w->delays.waits, least_ns, &w->blame, error);

	if (!result && w->blame.count)
		qsort(w->blame.holdups, w->blame.count, sizeof(*w->blame.holdups),
		      most_blamed_first);
	for (unsigned int hop = 0; hop < w->flow->hop_count && !result; hop++) {
		for (int kind = 0; kind < HOLDUP_KINDS && !result; kind++)
			result = add_queueing(w, kind, hop, error);
		if (!result)
			result = add_own_causes(w, hop, error);
	}
	return result;
}

int attribute_flow(const struct selection *messages, const struct summary *typical,
		   const struct summary *tail, int64_t threshold_ns, struct attribution *a,
		   struct rawpmu_error *error)
{
	int64_t extra_ns = threshold_ns - typical->series->percentiles[AT_MEDIAN];
	struct work *w = calloc(1, sizeof(*w));
	struct selection slow = *messages;
	int result;

	memset(a, 0, sizeof(*a));
	a->findings.everyday_cause = CAUSE_UNEXPLAINED;
	if (!w)
		return out_of_memory(error);
	w->messages = messages;
	w->flow = messages->region->flow;
	w->result = a;
	slow.least_ns = threshold_ns;
	result = find_delays(&slow, typical, tail, &w->delays, error);
	if (!result && w->delays.total_ns > 0) {
		result = find_causes(w, (int64_t)(SLOW_PASS_PART * (double)extra_ns), error);
		finish(w, tail->passes);
	}
	delays_free(&w->delays);
	free(w->blame.holdups);
	free(w);
	return result;
}
