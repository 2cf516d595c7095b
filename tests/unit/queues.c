// SPDX-License-Identifier: GPL-2.0
/* What explain says held up the queues of made-up pipelines, with random arrivals and times. */
#include "tests/support/harness.h"
#include "tests/support/pipelines.h"
#include "analysis/explain/explain.h"
#include "analysis/query/view.h"
#include "common/support/array.h"

#include <math.h>

enum { MESSAGES = 6000, PLANTED = 3000, STALL_NS = 300000, SLOW_TYPE = 7 };
enum fault { NONE, STALL, STALLS, BURST, SLEEP, SLOWER, SLOW_MESSAGES };

struct scenario {
	const char *name;
	enum fault fault;
	unsigned int hop;
	enum holdup_kind behind;
	unsigned int workers, one_in;
	bool slow_last_hop, arrivals, one_thread, makes_no_order;
};

static const struct scenario scenarios[] = {
	{ "a stall", STALL, 1, .behind = HOLDUP_SLOW_PASS },
	{ "a stall in the last hop", STALL, 2, .behind = HOLDUP_SLOW_PASS },
	{ "a stall that sends nothing on", STALL, 1, HOLDUP_SLOW_PASS, .makes_no_order = true },
	{ "a stall before a slower hop", STALL, 1, HOLDUP_SLOW_PASS, .slow_last_hop = true },
	{ "a stall in the first hop", STALL, 0, HOLDUP_SLOW_PASS, .arrivals = true },
	{ "a stall of one of two workers", STALL, 1, HOLDUP_SLOW_PASS, .workers = 2 },
	{ "a stall on one thread", STALL, 2, HOLDUP_SLOW_PASS, .arrivals = true,
	  .one_thread = true },
	{ "stalls that fill p99.9 themselves", STALLS, 1, .behind = HOLDUP_SLOW_PASS },
	{ "a stall that sampling hides", STALL, 1, HOLDUP_UNKNOWN, .one_in = 2 },
	{ "a burst", BURST, 1, .behind = HOLDUP_BURST },
	{ "a burst for two workers", BURST, 1, HOLDUP_BURST, .workers = 2 },
	{ "a sleep", SLEEP, 1, .behind = HOLDUP_IDLE_CONSUMER },
	{ "a sleep before a slower hop", SLEEP, 1, HOLDUP_IDLE_CONSUMER, .slow_last_hop = true },
	{ "a sleep in the first hop", SLEEP, 0, HOLDUP_IDLE_CONSUMER, .arrivals = true },
	{ "slower passes", SLOWER, 1, .behind = HOLDUP_SLOWER_PASSES },
};

/* Two workers are each so slow that one cannot keep up. */
static uint64_t length_of(const struct scenario *s, const struct made_pass *pass, uint64_t *random)
{
	double usual = pass->hop == 1		     ? (s->workers ? 3000 : 600) :
		       pass->hop && s->slow_last_hop ? 1300 :
						       150;
	uint64_t ns = (uint64_t)(usual * (0.6 - 0.4 * log(uniform(random))));

	if (pass->hop != s->hop)
		return ns;
	if (s->fault == STALL && pass->tag == PLANTED)
		return STALL_NS * (s->workers ? 3 : 1);
	if (s->fault == STALLS && pass->type == SLOW_TYPE)
		return STALL_NS / 5;
	if (s->fault == SLOW_MESSAGES && pass->type >= SLOW_TYPE)
		return STALL_NS / 100;
	return s->fault == SLOWER && pass->tag - PLANTED < 200 ? 6 * ns : ns;
}

static uint64_t gap_before(const struct scenario *s, uint64_t tag, uint64_t *random)
{
	if (s->fault == BURST && tag - PLANTED < 400)
		return 0;
	return s->fault == SLOW_MESSAGES ? 10000 : (uint64_t)(-2000 * log(uniform(random)));
}

static int64_t type_of(const struct scenario *s, uint64_t *random)
{
	if (next_random(random) % 300)
		return (int64_t)(next_random(random) % SLOW_TYPE);
	return SLOW_TYPE + (s->fault == SLOW_MESSAGES ? (int64_t)(next_random(random) % 1000) : 0);
}

static struct capture simulate(const struct scenario *s, uint64_t random)
{
	struct pipeline *p = pipeline_start(-1, 500);
	uint64_t now = 1000, free_at[PIPELINE_HOPS][2] = { 0 };

	p->one_thread = s->one_thread;
	p->one_in = s->one_in;
	p->by_tag = s->one_in;
	for (uint64_t tag = 0; tag < MESSAGES; tag++) {
		struct made_pass pass = { tag, .end = now += gap_before(s, tag, &random),
					  type_of(s, &random) };

		for (; pass.hop < PIPELINE_HOPS; pass.hop++) {
			uint64_t *workers = free_at[s->one_thread ? 0 : pass.hop];
			bool is_planted = tag == PLANTED && pass.hop == s->hop;

			/* The last hop has a thread for each worker, so that no message overtakes
			 * another. */
			if (pass.hop == 1)
				pass.worker = s->workers && workers[1] < workers[0];
			pass.arrival = s->arrivals && !pass.hop ? now : 0;
			pass.start = MAX(pass.end + 80, workers[pass.worker] + 20);
			pass.start += s->fault == SLEEP && is_planted ? STALL_NS : 0;
			pass.end = workers[pass.worker] = pass.start + length_of(s, &pass, &random);
			if (!s->one_in || tag % s->one_in)
				pipeline_add(p, &pass);
			if (s->makes_no_order && is_planted)
				break;
		}
	}
	return pipeline_finish(p);
}

static struct explanation e;
static struct capture capture;
static struct capture_view view;

static void explain(const struct scenario *s, uint64_t seed, const char *flow)
{
	struct rawpmu_error error;
	struct selection all;

	capture = simulate(s, seed);
	if (view_open(&view, &capture, &(struct query){ .flow = flow }, NULL, &error))
		abort();
	all = select_all(&capture, &capture.regions[flow ? 0 : 1]);
	if (explain_tail(&all, 0, &e, &error))
		abort();
}

static void forget(void)
{
	explanation_free(&e);
	view_close(&view, &capture);
	capture_close(&capture);
}

static uint64_t trials(void)
{
	return getenv("TRIALS") ? strtoull(getenv("TRIALS"), NULL, 10) : 2;
}

static bool names_the_place(const struct scenario *s, const struct queueing *q)
{
	if (s->behind == HOLDUP_UNKNOWN || s->fault == STALLS)
		return s->fault != STALLS || (q->ns == STALL_NS / 5 && q->times > 1);
	if (s->fault == STALL || s->fault == SLEEP)
		return q->tag == PLANTED && q->ns >= STALL_NS && q->times == 1;
	return q->tag + 50 - PLANTED < 270 && q->passes >= 150;
}

TEST(each_holdup_is_told_from_the_others)
{
	for_each_item(s, scenarios, ARRAY_SIZE(scenarios)) {
		uint64_t right = 0, with_patterns = 0;

		for (uint64_t seed = 1; seed <= trials(); seed++) {
			const struct finding *first = e.why.findings.list;
			int percent = 0;

			explain(s, seed, "a,b,c");
			right += e.verdict == TAIL_EXPLAINED && first->cause == CAUSE_QUEUEING &&
				 first->share > 0.7 && first->queueing.kind == s->behind &&
				 first->queueing.hop == s->hop &&
				 names_the_place(s, &first->queueing);
			with_patterns += s->fault != STALLS && e.patterns.count;
			for_each_item(finding, e.why.findings.list, e.why.findings.count)
				percent += finding->percent;
			EXPECT_EQ(100, percent);
			forget();
		}
		EXPECT_TRUE(right == trials() && !with_patterns)
		TH_LOG("%s: %lu right, and %lu with a pattern", s->name, right, with_patterns);
	}
}

TEST(the_messages_that_start_the_queues_show_the_pattern)
{
	explain(&(struct scenario){ .fault = STALLS, .hop = 1 }, 1, "a,b,c");
	ASSERT_GT(e.patterns.count, 0U);
	EXPECT_STREQ("type", e.patterns.list->value.name);
	EXPECT_EQ(SLOW_TYPE, e.patterns.list->value.least);
	EXPECT_EQ(SLOW_TYPE, e.patterns.list->value.most);
	EXPECT_GT(e.patterns.list->share, 0.9);
	forget();
}

TEST(a_messages_own_slow_pass_is_no_queueing_and_a_range_of_values_is_found)
{
	for (int in_flow = 0; in_flow < 2; in_flow++) {
		explain(&(struct scenario){ .fault = SLOW_MESSAGES, .hop = 1 }, 1,
			in_flow ? "a,b,c" : NULL);
		EXPECT_EQ(CAUSE_UNEXPLAINED, e.why.findings.list->cause);
		EXPECT_EQ(in_flow ? 3U : 0U, e.why.findings.list->row);
		ASSERT_GT(e.patterns.count, 0U);
		EXPECT_GE(e.patterns.list->value.least, SLOW_TYPE);
		EXPECT_EQ(INT64_MAX, e.patterns.list->value.most);
		forget();
	}
}

TEST(values_that_have_nothing_to_do_with_the_time_show_no_pattern)
{
	for (uint64_t seed = 1; seed <= 2 * trials(); seed++) {
		explain(&(struct scenario){ .fault = NONE }, seed, seed % 2 ? "a,b,c" : NULL);
		EXPECT_EQ(NULL, pattern_of(&e.patterns, PATTERN_VALUE)) TH_LOG("seed %lu", seed);
		forget();
	}
}

TEST_HARNESS_MAIN
