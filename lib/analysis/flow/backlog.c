// SPDX-License-Identifier: MIT
/*
 * From one message to the next, a queue's wait grows by the time that its thread took, less the
 * time between the two arrivals. Each part of that growth is a debt: a pass's time beyond the
 * usual, a gap's time beyond the usual, or usual work that came too fast. As the queue drains, all
 * its debts shrink together. So each wait is divided among what caused it, however long ago.
 */
#include "analysis/flow/backlog.h"
#include "analysis/flow/timeline.h"
#include "common/support/array.h"

#define FAIR_SHARE 0.1

/* A queue has a running debt of each kind before HOLDUP_SLOW_PASS, and a few to single holdups. */
enum { RUNNING = HOLDUP_SLOW_PASS, DEBTS = RUNNING + 6, RECENT = 8 };

struct debt {
	double ticks;
	uint32_t number; /* One more than its holdup's index, or 0 if that is not yet listed. */
};

/* The messages that wait for one thread at one hop. */
struct queue {
	struct debt debts[DEBTS];
	struct holdup running[RUNNING];
	struct growth {
		uint32_t passes;
		double peak;
	} growths[RUNNING];
	uint64_t burst_start;
	/* At its last pass with a known wait. The last two are its thread's totals. */
	bool has_history;
	uint64_t start_tsc, ready_tsc;
	double usual_work, small_excess;
};

/* A slow pass, or a long gap if it has no number. */
struct incident {
	uint64_t end_tsc;
	int64_t ticks;
	uint32_t number;
};

/* One thread, which may serve several hops. */
struct worker {
	struct queue *queues[MAX_HOPS];
	double usual_work, small_excess;
	struct incident recent[RECENT];
	unsigned int incident_count;
	struct holdup last_pass;
};

struct bookkeeper {
	struct flow *flow;
	struct charge *const *charges;
	struct blame *blame;
	double least;
	struct usual usual[MAX_HOPS];
	struct worker *workers;
	uint32_t *
		delayed_by[MAX_HOPS]; /* For each pass, the number of what delayed it most, or 0. */
	struct incident latest_slow[MAX_HOPS];
	uint32_t run;
	bool short_of_memory;
};

static uint32_t list_holdup(struct bookkeeper *b, const struct holdup *holdup)
{
	b->short_of_memory |= !array_push(b->blame->holdups, b->blame->count, *holdup);
	return b->short_of_memory ? 0 : b->blame->count;
}

/* Lists a running debt's holdup, or brings it up to date. Returns 0 if memory ran out. */
static uint32_t number_of(struct bookkeeper *b, struct queue *q, unsigned int at)
{
	struct debt *debt = &q->debts[at];

	if (at < RUNNING && debt->number) {
		q->running[at].ns = b->blame->holdups[debt->number - 1].ns;
		b->blame->holdups[debt->number - 1] = q->running[at];
	} else if (at < RUNNING) {
		debt->number = list_holdup(b, &q->running[at]);
	}
	return debt->number;
}

/* Returns the debt's holdup. @ticks may be negative, and a debt that was paid off starts afresh. */
static struct holdup *owe(struct queue *q, enum holdup_kind kind, const struct step *step,
			  double ticks)
{
	struct debt *debt = &q->debts[kind];

	if (!debt->ticks) {
		debt->number = 0;
		q->running[kind] = (struct holdup){ kind, step->hop, .index = step->index };
		q->growths[kind] = (struct growth){ 0 };
	}
	debt->ticks = MAX(debt->ticks + ticks, 0);
	return &q->running[kind];
}

/* Counts a pass, and returns whether the debt is at a new peak. Its holdup lasts until the peak. */
static bool has_grown(struct queue *q, enum holdup_kind kind)
{
	struct growth *growth = &q->growths[kind];

	growth->passes++;
	if (q->debts[kind].ticks <= growth->peak)
		return false;
	growth->peak = q->debts[kind].ticks;
	return true;
}

/* With no room, the smallest debt and the new one are merged, under the larger's name. */
static void owe_to(struct queue *q, uint32_t number, double ticks)
{
	struct debt *smallest = &q->debts[RUNNING];

	for (struct debt *debt = smallest; debt < q->debts + DEBTS; debt++) {
		if (debt->number == number) {
			debt->ticks += ticks;
			return;
		}
		smallest = debt->ticks < smallest->ticks ? debt : smallest;
	}
	*smallest = (struct debt){ smallest->ticks + ticks,
				   smallest->ticks > ticks ? smallest->number : number };
}

static void owe_gap(struct queue *q, const struct step *step, double excess, int64_t length)
{
	struct holdup *idle = owe(q, HOLDUP_IDLE_CONSUMER, step, excess);

	if (length > idle->ticks) {
		idle->ticks = length;
		idle->index = step->index;
	}
}

/* Only the part of an incident that came after the message was ready has delayed it. */
static void owe_incidents(const struct worker *w, struct queue *q, const struct timed_pass *p)
{
	for (unsigned int n = 1; n <= MIN(w->incident_count, RECENT); n++) {
		const struct incident *incident = &w->recent[(w->incident_count - n) % RECENT];
		int64_t overlap = ticks_between(p->step->start_tsc - p->wait, incident->end_tsc);

		if (incident->end_tsc <= q->start_tsc || overlap <= 0)
			break;
		overlap = MIN(overlap, incident->ticks);
		if (incident->number)
			owe_to(q, incident->number, (double)overlap);
		else
			owe_gap(q, p->step, (double)overlap, overlap);
	}
}

static void owe_small_excess(const struct worker *w, struct queue *q, const struct timed_pass *p)
{
	struct holdup *slower =
		owe(q, HOLDUP_SLOWER_PASSES, p->step, w->small_excess - q->small_excess);

	if (has_grown(q, HOLDUP_SLOWER_PASSES))
		slower->passes = q->growths[HOLDUP_SLOWER_PASSES].passes;
	if (w->last_pass.ticks > slower->ticks) {
		slower->ticks = w->last_pass.ticks;
		slower->index = w->last_pass.index;
		slower->hop = w->last_pass.hop;
	}
}

static uint32_t upstream_holdup(const struct bookkeeper *b, const struct step *step)
{
	uint32_t earlier = step->hop ? b->flow->hops[step->hop].earlier[step->index] : NO_INDEX;

	return earlier == NO_INDEX ? 0 : b->delayed_by[step->hop - 1][earlier];
}

/*
 * Messages also come too fast when an earlier hop lets go of its own backlog, and when another
 * worker of this hop is stuck. That is no burst.
 */
static void owe_arrivals(struct bookkeeper *b, const struct worker *w, struct queue *q,
			 const struct timed_pass *p)
{
	uint64_t ready = p->step->start_tsc - p->wait;
	double surplus = w->usual_work - q->usual_work - (double)ticks_between(q->ready_tsc, ready);
	const struct incident *stuck = &b->latest_slow[p->step->hop];
	uint32_t other = stuck->end_tsc > p->step->start_tsc ? stuck->number :
							       upstream_holdup(b, p->step);
	struct holdup *burst;

	if (other && surplus > 0) {
		owe_to(q, other, surplus);
		return;
	}
	if (!q->debts[HOLDUP_BURST].ticks)
		q->burst_start = q->ready_tsc;
	burst = owe(q, HOLDUP_BURST, p->step, surplus);
	if (has_grown(q, HOLDUP_BURST)) {
		burst->passes = 1 + q->growths[HOLDUP_BURST].passes;
		burst->ticks = MAX(ticks_between(q->burst_start, ready), 0);
	}
}

/* Makes the debts add up to @excess. */
static void settle(struct queue *q, const struct step *step, double excess)
{
	double total = 0, unknown = q->debts[HOLDUP_UNKNOWN].ticks;

	for (unsigned int i = 0; i < DEBTS; i++)
		total += q->debts[i].ticks;
	/* Rounding and jitter leave a little over at every step, which must not add up. */
	if (total > excess && unknown)
		total += q->debts[owe(q, HOLDUP_UNKNOWN, step, excess - total)->kind].ticks -
			 unknown;
	if (total <= excess) {
		owe(q, HOLDUP_UNKNOWN, step, excess - total);
		return;
	}
	for (unsigned int i = 0; i < DEBTS; i++)
		q->debts[i].ticks *= excess / total;
}

static void add_debts(struct bookkeeper *b, const struct worker *w, struct queue *q,
		      const struct timed_pass *p, double excess)
{
	bool found_it_empty = p->gap == RAWPMU_NO_COUNT ? p->starts_thread : p->wait < p->gap;

	if (found_it_empty || p->gap == RAWPMU_NO_COUNT)
		memset(q->debts, 0, sizeof(q->debts));
	if (found_it_empty) {
		owe_gap(q, p->step, excess, p->wait);
	} else if (p->gap != RAWPMU_NO_COUNT) {
		owe_gap(q, p->step, (double)(p->gap - b->usual[p->step->hop].gap), p->gap);
		owe_incidents(w, q, p);
		if (q->has_history) {
			owe_small_excess(w, q, p);
			owe_arrivals(b, w, q, p);
		}
	}
	settle(q, p->step, excess);
}

static void pay(struct bookkeeper *b, struct queue *q, const struct step *step, double excess)
{
	const struct charge *charge = &b->charges[step->hop][step->index];
	double shares[HOLDUP_KINDS][MAX_HOPS] = { 0 };

	for (unsigned int i = 0; i < DEBTS; i++) {
		uint32_t number = q->debts[i].ticks ? number_of(b, q, i) : 0;
		struct holdup *holdup = number ? &b->blame->holdups[number - 1] : NULL;

		if (!holdup)
			continue;
		holdup->ns += charge->ns * q->debts[i].ticks / excess;
		shares[holdup->kind][holdup->hop] += q->debts[i].ticks / excess;
	}
	for (int kind = 0; kind < HOLDUP_KINDS; kind++) {
		for (unsigned int hop = 0; hop < b->flow->hop_count; hop++) {
			b->blame->ns[kind][hop][step->hop] += charge->ns * shares[kind][hop];
			if (shares[kind][hop] >= FAIR_SHARE)
				b->blame->messages[kind][hop][step->hop] += charge->messages;
		}
	}
}

/* Returns the number of what the pass waited for most, or 0 if its wait was short. */
static uint32_t account_for_wait(struct bookkeeper *b, const struct worker *w, struct queue *q,
				 const struct timed_pass *p, double excess)
{
	unsigned int largest = 0;

	if (excess > 0)
		add_debts(b, w, q, p, excess);
	else
		memset(q->debts, 0, sizeof(q->debts));
	q->has_history = true;
	q->start_tsc = p->step->start_tsc;
	q->ready_tsc = p->step->start_tsc - p->wait;
	q->usual_work = w->usual_work;
	q->small_excess = w->small_excess;
	if (excess > 0 && b->charges[p->step->hop][p->step->index].messages)
		pay(b, q, p->step, excess);
	if (excess < b->least)
		return 0;
	for (unsigned int i = 1; i < DEBTS; i++)
		largest = q->debts[i].ticks > q->debts[largest].ticks ? i : largest;
	return number_of(b, q, largest);
}

static void remember(struct worker *w, struct incident incident)
{
	w->recent[w->incident_count++ % RECENT] = incident;
}

/* Returns the pass's own number if it is slow, and otherwise 0. */
static uint32_t account_for_work(struct bookkeeper *b, struct worker *w, const struct timed_pass *p)
{
	const struct usual *usual = &b->usual[p->step->hop];
	double excess = (double)p->length - usual->mean_length;
	struct holdup pass = { HOLDUP_SLOW_PASS, p->step->hop, p->step->index, 1,
			       .ticks = p->length };
	struct incident *slow = &b->latest_slow[p->step->hop];

	if (p->gap != RAWPMU_NO_COUNT && (double)(p->gap - usual->gap) >= b->least)
		remember(w, (struct incident){ p->step->start_tsc, .ticks = p->gap - usual->gap });
	w->usual_work += usual->mean_length + (double)usual->gap;
	w->last_pass = pass;
	if (excess < MAX(b->least, usual->mean_length)) {
		w->small_excess += excess;
		return 0;
	}
	w->last_pass.ticks = 0;
	*slow = (struct incident){ p->step->start_tsc + p->length, (int64_t)excess,
				   list_holdup(b, &pass) };
	remember(w, *slow);
	return slow->number;
}

static void visit(const struct timed_pass *p, void *data)
{
	struct bookkeeper *b = data;
	const struct step *step = p->step;
	struct worker *w = &b->workers[p->thread];
	struct queue **queue = &w->queues[step->hop];
	uint32_t waited_for = 0, own;
	double excess = 0;

	b->short_of_memory |= !*queue && !(*queue = calloc(1, sizeof(**queue)));
	if (b->short_of_memory)
		return;
	if (step->run != b->run)
		memset(b->latest_slow, 0, sizeof(b->latest_slow));
	b->run = step->run;
	if (p->wait != RAWPMU_NO_COUNT) {
		excess = (double)(p->wait - b->usual[step->hop].least_wait);
		waited_for = account_for_wait(b, w, *queue, p, excess);
	} else if (p->gap == RAWPMU_NO_COUNT) {
		**queue = (struct queue){ 0 };
	}
	own = account_for_work(b, w, p);
	if (step->hop + 1 < b->flow->hop_count)
		b->delayed_by[step->hop][step->index] = own && (double)p->length > excess ?
								own :
							waited_for ?:
								     upstream_holdup(b, step);
}

int find_holdups(struct flow *flow, struct charge *const *charges, int64_t least_ns,
		 struct blame *blame, struct rawpmu_error *error)
{
	struct bookkeeper b = { flow, charges, blame,
				.least = MAX((double)least_ns / flow->ns_per_tick, 1) };
	size_t threads = flow->region.member_count;
	int result = find_usual(flow, b.usual, error);

	memset(blame, 0, sizeof(*blame));
	b.workers = calloc(threads, sizeof(*b.workers));
	b.short_of_memory = !b.workers;
	for (unsigned int hop = 0; hop < flow->hop_count; hop++) {
		blame->usual_ticks[hop] = b.usual[hop].length;
		b.delayed_by[hop] = calloc((size_t)flow->records[hop].count + 1, sizeof(uint32_t));
		b.short_of_memory |= !b.delayed_by[hop];
	}
	if (!result && !b.short_of_memory)
		result = follow_timeline(flow, visit, &b, error);
	for (unsigned int hop = 0; hop < flow->hop_count; hop++) {
		free(b.delayed_by[hop]);
		for (size_t i = 0; b.workers && i < threads; i++)
			free(b.workers[i].queues[hop]);
	}
	free(b.workers);
	return !result && b.short_of_memory ? out_of_memory(error) : result;
}
