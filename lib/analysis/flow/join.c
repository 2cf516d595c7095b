// SPDX-License-Identifier: MIT
/*
 * A pass can come only from the latest earlier use of its tag, or from a rival: an older use whose
 * message may still be on its way. With a rival it is ambiguous, and is not joined. The one
 * assumption is that a consumer takes one producer's messages in order, so a use is no rival once
 * the consumer has taken a later one. docs/flows.md has the rules.
 */
#include "analysis/flow/join.h"
#include "analysis/flow/sweep.h"
#include "common/support/array.h"
#include "common/support/hash.h"

enum { PRODUCER, CONSUMER };
enum { MOST_RIVALS = 64, ORPHANS = 4096, PREFETCHED = 64 };
/* So many passes are in doubt for each that a producer has lost, up to a limit. */
enum { DOUBTS_FOR_A_LOSS = 4, MOST_DOUBTS = 4096 };

/* What some pass has shown the program to do. Each makes more passes ambiguous. */
enum habit {
	FANS_OUT = 1, /* One pass leads to several. */
	REUSES_TAGS = 2,
	QUEUES_A_TAG_TWICE = 4, /* Two uses of a tag are on their way at once. */
	OVERTAKES = 8, /* A worker takes a message before another has taken an earlier one. */
};

/* The numbers below are those of uses. */
struct consumer {
	uint32_t *reached; /* For each producer, the latest use that this thread has taken. */
	uint32_t forgotten; /* The uses before this came before a gap in this thread's record. */
	uint32_t floor; /* It has gone past every use before this. */
	uint32_t until_new_floor;
	uint64_t doubts_cleared; /* It catches up with the joiner's .doubts. */
};

struct producer {
	uint32_t first, reached; /* Its first use, and the latest that any thread has taken. */
};

struct joiner {
	struct records *pair;
	uint32_t *earlier;
	struct link_counts counts;
	struct uses *uses;
	unsigned int habits, assumed; /* The second has those whose absence a join has relied on. */

	unsigned int *lanes; /* By the number of a thread's first stream. */
	unsigned int lane_counts[2], producers_seen;
	struct producer *producers;
	struct consumer *consumers;
	uint32_t *reached;

	uint32_t run, run_start, reuses;
	/* The producers' record has a gap before this use, and another until this time. */
	uint32_t after_gap;
	uint64_t gap_until, doubts;
	bool a_producer_ended;
	struct orphan {
		uint64_t tag, start_tsc;
	} orphans[ORPHANS];
};

static bool has_habit(struct joiner *j, enum habit habit)
{
	j->assumed |= habit & ~j->habits;
	return j->habits & habit;
}

/* Sampling by tag leaves out whole tags, so it leaves no gap in those that it keeps. */
static bool has_random_gaps(const struct block *block)
{
	return block->chunk->one_in > 1 && !block->stream->samples_by_tag;
}

static bool follows_loss(const struct step *step)
{
	return step->index == step->block->first && step->block->lost;
}

static void note_reversal(struct joiner *j, const struct step *step)
{
	struct orphan *orphan = &j->orphans[hash_of(step->tag) % ORPHANS];

	if (!orphan->start_tsc || orphan->tag != step->tag)
		return;
	j->counts.reversed++;
	j->counts.reversed_ticks =
		MAX(j->counts.reversed_ticks, step->start_tsc - orphan->start_tsc);
	orphan->start_tsc = 0;
}

/* Scattered tags miss the TLB too, and those misses overlap only if they come close together. */
static void prefetch_tags(struct joiner *j, const struct step *step)
{
	const struct block *block = step->block;
	uint32_t end = MIN(step->index + PREFETCHED, block->first + block->count);
	const char *record = (const char *)record_in(j->pair, block, step->index);

	for (uint32_t index = step->index; index < end; index++, record += block->record_bytes)
		uses_prefetch(j->uses, ((const struct record *)record)->tag);
}

static void produce(struct joiner *j, const struct step *step, struct sweep *sweep)
{
	const struct block *block = step->block;
	unsigned int lane = j->lanes[block->stream->thread];
	uint32_t number = uses_add(j->uses, step->tag, step->index, lane);
	bool ends_block = step->index + 1 == block->first + block->count;
	struct use *use = &j->uses->list[number];

	if (use->older < j->run_start)
		use->older = 0;
	j->habits |= use->older ? REUSES_TAGS : 0;
	j->reuses += !!use->older;
	if (j->producers[lane].first < j->run_start)
		j->producers[lane].first = number;
	j->producers_seen = MAX(j->producers_seen, lane + 1);
	if (follows_loss(step) || has_random_gaps(block))
		j->after_gap = number;
	j->doubts += follows_loss(step) ? DOUBTS_FOR_A_LOSS * block->lost : 0;
	if (has_random_gaps(block) || (block->precedes_loss && ends_block))
		j->gap_until = MAX(j->gap_until, next_start(sweep, step));
	j->a_producer_ended |= ends_block && block->next == NO_INDEX;
	if (j->counts.no_earlier && !use->older)
		note_reversal(j, step);
	j->counts.no_later++;
}

static bool has_gone_past(const struct joiner *j, const struct consumer *c, uint32_t number)
{
	return number < c->forgotten || number < c->reached[j->uses->list[number].lane];
}

/* The floor only shortens the search for rivals, so it may be stale. */
static void refresh_floor(const struct joiner *j, struct consumer *c)
{
	uint32_t floor = j->uses->count;

	if (c->until_new_floor--)
		return;
	c->until_new_floor = j->producers_seen;
	for (unsigned int lane = 0; lane < j->producers_seen; lane++)
		if (j->producers[lane].first >= j->run_start)
			floor = MIN(floor, MAX(c->reached[lane], j->producers[lane].first));
	c->floor = MAX(floor, c->forgotten);
}

static void reach(struct joiner *j, struct consumer *c, uint32_t number)
{
	unsigned int lane = j->uses->list[number].lane;

	c->reached[lane] = MAX(c->reached[lane], number);
	j->producers[lane].reached = MAX(j->producers[lane].reached, number);
}

struct rivals {
	uint32_t oldest; /* 0 if there are none. */
	bool several_threads, too_many;
};

/* A use that has been taken may lead to more passes, until the queue has moved on. */
static bool may_lead_to_more(struct joiner *j, uint32_t number)
{
	return has_habit(j, FANS_OUT) &&
	       (number == j->producers[j->uses->list[number].lane].reached ||
		has_habit(j, OVERTAKES));
}

/*
 * A use that can lead to nothing more is cut out of the list. If the order has not held for
 * @latest, it rules out no use that is still to be taken.
 */
static struct rivals find_rivals(struct joiner *j, const struct consumer *c, uint32_t latest,
				 bool in_order)
{
	struct use *list = j->uses->list, *newer = &list[latest];
	uint32_t floor = in_order ? MAX(c->floor, 1) : 1;
	struct rivals rivals = { 0 };
	unsigned int seen = 0;

	for (uint32_t number; seen < MOST_RIVALS && (number = newer->older) >= floor;) {
		struct use *use = &list[number];

		if (use->taken && !may_lead_to_more(j, number)) {
			newer->older = use->older;
			continue;
		}
		seen++;
		newer = use;
		if (has_gone_past(j, c, number) && (in_order || use->taken))
			continue;
		rivals.oldest = number;
		rivals.several_threads |= use->lane != list[latest].lane;
		rivals.too_many = seen == MOST_RIVALS;
		j->habits |= use->taken ? 0 : QUEUES_A_TAG_TWICE;
	}
	return rivals;
}

/* Whether the pass may come from a later use of its tag, which is not in the capture. */
static bool may_be_anothers(struct joiner *j, const struct step *step, uint32_t latest,
			    bool in_order)
{
	return (latest < j->after_gap || step->start_tsc < j->gap_until ||
		(!in_order && (j->uses->list[latest].taken || j->a_producer_ended))) &&
	       has_habit(j, REUSES_TAGS);
}

/* Whether it may come from an older use that was lost, and is still ahead in the queue. */
static bool may_be_a_lost_ones(struct joiner *j, struct consumer *c)
{
	if (c->doubts_cleared == j->doubts)
		return false;
	c->doubts_cleared = j->doubts - MIN(j->doubts - c->doubts_cleared, MOST_DOUBTS) + 1;
	return has_habit(j, QUEUES_A_TAG_TWICE);
}

/*
 * An ambiguous pass still shows that its thread has come at least as far as the oldest rival. So
 * when a queue that held a tag twice has drained, there are no rivals left.
 */
static void account_for_oldest(struct joiner *j, struct consumer *c, const struct rivals *rivals)
{
	struct use *oldest = &j->uses->list[rivals->oldest];

	if (rivals->too_many)
		return;
	if (!rivals->several_threads)
		reach(j, c, rivals->oldest);
	if (!has_habit(j, OVERTAKES) && !(rivals->several_threads && has_habit(j, FANS_OUT)))
		oldest->taken = true;
}

static bool is_sure(struct joiner *j, struct consumer *c, const struct step *step, uint32_t latest)
{
	struct use *use = &j->uses->list[latest];
	bool in_order = latest >= c->reached[use->lane];
	struct rivals rivals = find_rivals(j, c, latest, in_order);

	if (rivals.oldest) {
		use->doubtful = true;
		if (in_order)
			account_for_oldest(j, c, &rivals);
		return false;
	}
	if (may_be_anothers(j, step, latest, in_order) || may_be_a_lost_ones(j, c))
		return false;
	j->habits |= in_order && latest < j->producers[use->lane].reached ? OVERTAKES : 0;
	reach(j, c, latest);
	use->taken = true;
	return !use->doubtful;
}

static void link_to(struct joiner *j, const struct step *step, struct use *use)
{
	j->earlier[step->index] = use->index;
	j->counts.joined++;
	j->counts.overlapping += step->start_tsc < record_at(j->pair, use->index)->tsc[1];
	j->counts.no_later -= !use->successors;
	j->counts.several_later += use->successors == 1;
	j->habits |= use->successors ? FANS_OUT : 0;
	use->successors = MIN(use->successors + 1, 2);
}

static void consume(struct joiner *j, const struct step *step)
{
	struct consumer *c = &j->consumers[j->lanes[step->block->stream->thread]];
	uint32_t latest = uses_find(j->uses, step->tag);

	j->earlier[step->index] = NO_INDEX;
	/* The passes that were lost have probably taken the older uses so far. */
	if (follows_loss(step) && !has_habit(j, QUEUES_A_TAG_TWICE))
		c->forgotten = j->uses->count + 1;
	refresh_floor(j, c);
	if (latest < j->run_start) {
		j->counts.no_earlier++;
		j->orphans[hash_of(step->tag) % ORPHANS] =
			(struct orphan){ step->tag, step->start_tsc };
	} else if (is_sure(j, c, step, latest)) {
		link_to(j, step, &j->uses->list[latest]);
	} else {
		j->counts.ambiguous++;
	}
}

/* The uses of earlier runs stay, but every number that refers to one is below .run_start. */
static void start_run(struct joiner *j, uint32_t run)
{
	j->run = run;
	j->run_start = j->uses->count + 1;
	j->gap_until = 0;
	j->a_producer_ended = false;
	memset(j->orphans, 0, sizeof(j->orphans));
}

static bool join_once(struct joiner *j)
{
	size_t producers = j->lane_counts[PRODUCER] + 1, consumers = j->lane_counts[CONSUMER] + 1;
	struct sweep sweep;
	bool ready = sweep_start(&sweep, j->pair, 2);

	uses_clear(j->uses);
	j->producers = calloc(producers, sizeof(*j->producers));
	j->consumers = calloc(consumers, sizeof(*j->consumers));
	j->reached = calloc(producers * consumers, sizeof(*j->reached));
	ready &= j->producers && j->consumers && j->reached;
	for (size_t i = 0; ready && i < consumers; i++)
		j->consumers[i].reached = j->reached + i * producers;
	j->counts = (struct link_counts){ 0 };
	j->doubts = j->reuses = j->assumed = j->after_gap = j->producers_seen = 0;
	start_run(j, 0);
	for (const struct step *step; ready && (step = sweep_next(&sweep));) {
		if (step->run != j->run)
			start_run(j, step->run);
		if (step->hop == PRODUCER && (step->index - step->block->first) % PREFETCHED == 0)
			prefetch_tags(j, step);
		if (step->hop == PRODUCER)
			produce(j, step, &sweep);
		else
			consume(j, step);
	}
	free(j->reached);
	free(j->consumers);
	free(j->producers);
	sweep_end(&sweep);
	return ready;
}

/* Numbers the threads of each run from 0. */
static int assign_lanes(struct joiner *j, int side, struct rawpmu_error *error)
{
	const struct capture *capture = j->pair->capture;
	unsigned int *in_run = calloc(capture->runs, sizeof(*in_run));
	size_t region = j->pair[side].count ? j->pair[side].blocks->stream->region : SIZE_MAX;

	if (!in_run)
		return out_of_memory(error);
	for (size_t i = 0; i < capture->stream_count; i++) {
		const struct stream *stream = capture->streams[i];

		if (stream->region != region || stream->thread != i || !stream->thread_passes)
			continue;
		j->lanes[i] = in_run[stream->run]++;
		j->lane_counts[side] = MAX(j->lane_counts[side], in_run[stream->run]);
	}
	free(in_run);
	if (j->lane_counts[side] > FLOW_MAX_THREADS)
		return fail(error, E2BIG, "region '%s' has more than a flow's limit of %d threads",
			    j->pair[side].blocks->stream->name, FLOW_MAX_THREADS);
	return 0;
}

int join_pair(struct records *pair, struct uses *uses, uint32_t *earlier,
	      struct link_counts *counts, struct rawpmu_error *error)
{
	unsigned int *lanes = calloc(pair->capture->stream_count, sizeof(*lanes));
	struct joiner *j = calloc(1, sizeof(*j));
	int result = j && lanes ? 0 : out_of_memory(error);

	if (!result) {
		j->pair = pair;
		j->uses = uses;
		j->earlier = earlier;
		j->lanes = lanes;
		result = assign_lanes(j, PRODUCER, error) ?: assign_lanes(j, CONSUMER, error);
	}
	/* A habit may show only after a join has relied on its absence. Then all is done again. */
	for (bool again = !result; again;) {
		result = join_once(j) ? 0 : out_of_memory(error);
		again = !result && j->habits & j->assumed;
	}
	if (!result)
		*counts = j->counts;
	/* A tag that comes round again would look reversed at the start of a capture. */
	if (!result && j->reuses > uses->count / 4)
		counts->reversed = counts->reversed_ticks = 0;
	free(lanes);
	free(j);
	return result;
}
