// SPDX-License-Identifier: GPL-2.0
/* The join of random pipelines, against what really happened and against the rules by brute force.
 */
#include "tests/support/harness.h"
#include "tests/support/pipelines.h"
#include "analysis/flow/flow.h"

enum { TICKS = 300, MOST_PASSES = 16384, NOBODY = -1, AMBIGUOUS = -2 };

/* The chances are in percent. */
struct design {
	uint64_t tags; /* They repeat after so many, unless this is 0. */
	unsigned int runs, workers[PIPELINE_HOPS];
	unsigned int none, several, stall, loss, overlap;
	bool own_queues; /* Each worker has one. Otherwise the first that is free takes the message.
			  */
};

/* A pass's value is its place here. */
static struct known {
	struct made_pass pass;
	int sender, by_rules, by_flow;
	unsigned int successors;
	bool taken, doubtful;
} passes[MOST_PASSES];
static int count;

static bool chance(uint64_t *random, unsigned int percent)
{
	return next_random(random) % 100 < percent;
}

static unsigned int choose_worker(const struct design *d, unsigned int hop, const uint64_t *free_at,
				  uint64_t *random)
{
	unsigned int first = 0;

	for (unsigned int i = 1; i < d->workers[hop]; i++)
		first = free_at[i] < free_at[first] ? i : first;
	return d->own_queues ? next_random(random) % d->workers[hop] : first;
}

static int next_to_leave(int from, int to, const bool *sent)
{
	int next = NOBODY;

	for (int i = from; i < to; i++)
		if (!sent[i] && (next == NOBODY || passes[i].pass.end < passes[next].pass.end))
			next = i;
	return next;
}

static void add_pass(const struct design *d, struct made_pass pass, int sender, uint64_t *free_at,
		     uint64_t *random)
{
	pass.worker = choose_worker(d, pass.hop, free_at, random);
	pass.start = MAX(pass.start, free_at[pass.worker] + 1);
	/* No two workers start together, so the order of the passes is beyond doubt. */
	pass.start += (pass.worker - pass.start) % MOST_WORKERS;
	pass.end = pass.start + 30 + next_random(random) % 40;
	pass.end += pass.hop && chance(random, d->stall) ? next_random(random) % 20000 : 0;
	pass.type = count;
	/* Losses come in stretches, as when a ring overflows. */
	pass.lost = chance(random, count && passes[count - 1].pass.lost ? 70 : d->loss);
	free_at[pass.worker] = pass.end;
	passes[count++] = (struct known){ pass, .sender = sender };
}

static void simulate_run(const struct design *d, unsigned int run, uint64_t *random)
{
	uint64_t free_at[PIPELINE_HOPS][MOST_WORKERS] = { 0 };
	bool sent[MOST_PASSES] = { 0 };
	int from = count;

	for (uint64_t i = 0; i < TICKS; i++)
		add_pass(d,
			 (struct made_pass){ d->tags ? i % d->tags : i * 4096, 1000 + 500 * i,
					     .run = run },
			 NOBODY, free_at[0], random);
	for (unsigned int hop = 1; hop < PIPELINE_HOPS; hop++) {
		int to = count;

		for (int sender; (sender = next_to_leave(from, to, sent)) != NOBODY;) {
			const struct made_pass *before = &passes[sender].pass;
			uint64_t ready = chance(random, d->overlap) ? before->end - 20 :
								      before->end + 10;

			sent[sender] = true;
			for (int n = chance(random, d->none)	? 0 :
				     chance(random, d->several) ? 2 :
								  1;
			     n; n--)
				add_pass(d,
					 (struct made_pass){ before->tag, ready, .hop = hop,
							     .run = run },
					 sender, free_at[hop], random);
		}
		from = to;
	}
}

static void note_message(const struct pass *message, void *unused)
{
	struct known *later = &passes[message->hops[1]->attached[0]];
	const struct made_pass *earlier = &passes[message->attached[0]].pass;
	const int64_t times[] = { later->pass.end - earlier->start, earlier->end - earlier->start,
				  later->pass.start - earlier->end,
				  later->pass.end - later->pass.start };

	later->by_flow = memcmp(times, message->values, sizeof(times)) ? MOST_PASSES :
									 earlier->type;
}

static struct capture capture_of(const struct design *d, uint64_t seed)
{
	struct pipeline *p = pipeline_start(-1, 1 + seed % 400);

	count = 0;
	for (unsigned int run = 0; run < d->runs; run++)
		simulate_run(d, run, &seed);
	for (int i = 0; i < count; i++)
		pipeline_add(p, &passes[i].pass);
	return pipeline_finish(p);
}

/* Sets .by_flow in the passes of @hop. */
static struct link_counts join_by_flow(const struct capture *capture, unsigned int hop)
{
	struct rawpmu_error error;
	struct link_counts counts;
	struct selection all;
	struct flow *flow;

	for (int i = 0; i < count; i++)
		passes[i].by_flow = NOBODY;
	if (flow_open(capture, hop == 1 ? "a,b" : "b,c", &flow, &error))
		abort();
	all = select_all(capture, &flow->region);
	if (each_pass(&all, note_message, NULL, &error))
		abort();
	counts = flow->hops[1].link;
	flow_close(flow);
	return counts;
}

/* The rules of docs/flows.md, with a search of every pass for each question. They assume no loss.
 */

static bool fans_out, reuses_tags, overtakes;
static int order[MOST_PASSES], reached[MOST_WORKERS][MOST_WORKERS];

static int by_start(const void *first, const void *second)
{
	const struct made_pass *a = &passes[*(const int *)first].pass,
			       *b = &passes[*(const int *)second].pass;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->hop != b->hop ? (int)a->hop - (int)b->hop : (int)a->worker - (int)b->worker;
}

static int reached_by_any(unsigned int producer)
{
	int newest = NOBODY;

	for (int consumer = 0; consumer < MOST_WORKERS; consumer++)
		newest = MAX(newest, reached[consumer][producer]);
	return newest;
}

static bool is_rival(int at, unsigned int consumer, bool in_order)
{
	const struct known *use = &passes[order[at]];
	bool gone_past = at < reached[consumer][use->pass.worker];

	if (use->taken)
		return fans_out && !gone_past &&
		       (overtakes || at == reached_by_any(use->pass.worker));
	return !in_order || !gone_past;
}

static void reach(int at, unsigned int consumer)
{
	int *its = &reached[consumer][passes[order[at]].pass.worker];

	*its = MAX(*its, at);
}

static bool has_ended(int at, int total, unsigned int hop)
{
	unsigned int before = 0, after = 0;

	for (int i = 0; i < total; i++)
		if (passes[order[i]].pass.hop == hop)
			*(i < at ? &before : &after) |= BIT(passes[order[i]].pass.worker);
	return before & ~after;
}

static int sender_by_rules(int at, int total)
{
	const struct made_pass *pass = &passes[order[at]].pass;
	int latest = NOBODY, oldest_rival = NOBODY;
	bool in_order = true, one_thread = true;
	struct known *use;

	for (int i = at - 1; i >= 0; i--) {
		const struct made_pass *other = &passes[order[i]].pass;

		if (other->hop == pass->hop || other->tag != pass->tag)
			continue;
		if (latest == NOBODY) {
			latest = i;
			in_order = i >= reached[pass->worker][other->worker];
		} else if (is_rival(i, pass->worker, in_order)) {
			oldest_rival = i;
			one_thread &= other->worker == passes[order[latest]].pass.worker;
		}
	}
	if (latest == NOBODY)
		return NOBODY;
	use = &passes[order[latest]];
	if (oldest_rival != NOBODY) {
		use->doubtful = true;
		if (in_order && one_thread)
			reach(oldest_rival, pass->worker);
		passes[order[oldest_rival]].taken |= in_order && !overtakes &&
						     (one_thread || !fans_out);
		return AMBIGUOUS;
	}
	if (!in_order && reuses_tags && (use->taken || has_ended(at, total, use->pass.hop)))
		return AMBIGUOUS;
	overtakes |= in_order && latest < reached_by_any(use->pass.worker);
	reach(latest, pass->worker);
	use->taken = true;
	if (use->doubtful)
		return AMBIGUOUS;
	fans_out |= use->successors++;
	return order[latest];
}

static void join_run_by_rules(unsigned int hop, unsigned int run)
{
	int total = 0;

	memset(reached, NOBODY, sizeof(reached));
	for (int i = 0; i < count; i++) {
		if (passes[i].pass.run != run || passes[i].pass.hop - (hop - 1) > 1)
			continue;
		passes[i].successors = passes[i].taken = passes[i].doubtful = false;
		order[total++] = i;
	}
	qsort(order, total, sizeof(*order), by_start);
	for (int at = 0; at < total; at++) {
		struct known *known = &passes[order[at]];

		if (known->pass.hop == hop)
			known->by_rules = sender_by_rules(at, total);
		for (int i = 0; i < at && known->pass.hop != hop; i++)
			reuses_tags |= passes[order[i]].pass.hop != hop &&
				       passes[order[i]].pass.tag == known->pass.tag;
	}
}

/* It starts again whenever it has learned something about the program. */
static void join_by_rules(const struct design *d, unsigned int hop)
{
	fans_out = reuses_tags = overtakes = false;
	for (int known = -1; known != fans_out + reuses_tags + overtakes;) {
		known = fans_out + reuses_tags + overtakes;
		for (unsigned int run = 0; run < d->runs; run++)
			join_run_by_rules(hop, run);
	}
}

static struct design random_design(uint64_t *random)
{
	struct design d = { .tags = chance(random, 40) ? 0 : 12 + next_random(random) % 100,
			    .runs = 1 + chance(random, 30),
			    .none = chance(random, 50) ? 25 : 0,
			    .several = chance(random, 40) ? 15 : 0,
			    .stall = chance(random, 60) ? 1 : 0,
			    .overlap = chance(random, 50) ? 30 : 0,
			    .own_queues = chance(random, 50) };

	for (int hop = 0; hop < PIPELINE_HOPS; hop++)
		d.workers[hop] = chance(random, 50) ? 1 : 2 + next_random(random) % 3;
	return d;
}

static uint64_t trials(uint64_t usual)
{
	return getenv("TRIALS") ? strtoull(getenv("TRIALS"), NULL, 10) : usual;
}

TEST(the_join_is_that_of_the_rules_by_brute_force)
{
	uint64_t ambiguous = 0;

	for (uint64_t seed = 1; seed <= trials(60); seed++) {
		uint64_t random = seed;
		struct design d = random_design(&random);
		struct capture capture = capture_of(&d, random);

		for (unsigned int hop = 1; hop < PIPELINE_HOPS; hop++) {
			struct link_counts found = join_by_flow(&capture, hop), wanted = { 0 };
			int differ = 0;

			join_by_rules(&d, hop);
			for (const struct known *k = passes; k < passes + count; k++) {
				wanted.no_later += k->pass.hop == hop - 1 && !k->successors;
				wanted.several_later += k->pass.hop == hop - 1 && k->successors > 1;
				if (k->pass.hop != hop)
					continue;
				differ += k->by_flow != MAX(k->by_rules, NOBODY);
				wanted.joined += k->by_rules >= 0;
				wanted.ambiguous += k->by_rules == AMBIGUOUS;
				wanted.overlapping += k->by_rules >= 0 &&
						      k->pass.start < passes[k->by_rules].pass.end;
			}
			EXPECT_TRUE(!differ && !memcmp(&found, &wanted, sizeof(found)))
			TH_LOG("seed %lu, hop %u: %d passes differ", seed, hop, differ);
			ambiguous += found.ambiguous;
		}
		capture_close(&capture);
	}
	EXPECT_GT(ambiguous, 0U);
}

struct score {
	int right, wrong, missed;
};

static struct score score_of(const struct design *d, uint64_t seed, unsigned int hop)
{
	struct capture capture = capture_of(d, seed);
	struct score score = { 0 };

	join_by_flow(&capture, hop);
	for (const struct known *k = passes; k < passes + count; k++) {
		if (k->pass.hop != hop || k->pass.lost)
			continue;
		score.right += k->by_flow == k->sender;
		score.wrong += k->by_flow != k->sender && k->by_flow != NOBODY;
		score.missed += k->by_flow == NOBODY && !passes[k->sender].pass.lost;
	}
	capture_close(&capture);
	return score;
}

TEST(no_pass_is_joined_to_the_wrong_one)
{
	struct score all = { 0 };

	for (uint64_t seed = 1; seed <= trials(150); seed++) {
		uint64_t random = seed;
		struct design d = random_design(&random);

		d.loss = seed % 3 ? 0 : 1;
		for (unsigned int hop = 1; hop < PIPELINE_HOPS; hop++) {
			struct score score = score_of(&d, random, hop);

			EXPECT_EQ(0, score.wrong) TH_LOG("seed %lu, hop %u", seed, hop);
			all.right += score.right;
			all.missed += score.missed;
			all.wrong += score.wrong;
		}
	}
	TH_LOG("%d right, %d wrong and %d left out", all.right, all.wrong, all.missed);
}

TEST(every_pass_is_joined_unless_its_tag_is_on_its_way_twice)
{
	static const struct design designs[] = {
		{ 0, 2, { 3, 4, 2 }, 25, 15, 1, 1, 30, true },
		{ 0, 1, { 1, 1, 1 }, 25, 15, 1, 1, 30, false },
		{ 40, 2, { 1, 1, 1 }, 25, 15, 0, 0, 30, false },
		{ 100, 1, { 1, 3, 1 }, 25, 15, 0, 0, 30, true },
		{ 1, 1, { 1, 1, 1 }, 0, 0, 0, 0, 0, false },
	};

	for (size_t i = 0; i < 10 * ARRAY_SIZE(designs); i++) {
		struct score score = score_of(&designs[i % ARRAY_SIZE(designs)], i, 1);

		EXPECT_TRUE(score.right > TICKS / 2 && !score.wrong && !score.missed)
		TH_LOG("trial %zu: %d right, %d wrong, %d missed", i, score.right, score.wrong,
		       score.missed);
	}
}

/* The stall puts each of 8 tags in the queue several times, and the queue has drained by 100. */
TEST(joining_resumes_when_a_queue_that_held_a_tag_twice_has_drained)
{
	struct pipeline *p = pipeline_start(-1, 64);
	uint64_t free_at = 0;
	struct link_counts counts;
	struct capture capture;

	for (count = 0; count < 400; count += 2) {
		uint64_t start = 1000 + 500 * (uint64_t)count;
		struct made_pass tick = { count / 2 % 8, start, start + 50, .type = count },
				 order = tick;

		order.hop = 1;
		order.type++;
		order.start = MAX(tick.end, free_at);
		order.end = free_at = order.start + (count == 100 ? 30000 : 100);
		passes[count].pass = tick;
		passes[count + 1].pass = order;
		pipeline_add(p, &tick);
		pipeline_add(p, &order);
	}
	capture = pipeline_finish(p);
	counts = join_by_flow(&capture, 1);
	for (int i = 1; i < count; i += 2)
		EXPECT_TRUE(passes[i].by_flow == i - 1 ||
			    (i > 101 && i < 200 && passes[i].by_flow == NOBODY));
	EXPECT_EQ(200U, counts.joined + counts.ambiguous);
	EXPECT_GT(counts.ambiguous, 20U);
	capture_close(&capture);
}

TEST_HARNESS_MAIN
