// SPDX-License-Identifier: MIT
/* Tails whose right explanation is known, in a program with noisy counters. */
#include "tests/support/harness.h"
#include "tests/support/noisy_program.h"
#include "analysis/explain/explain.h"
#include "analysis/explain/prices.h"
#include "common/support/array.h"

enum { PASSES = 60000, COUNTED = BIT(REFERENCE) - BIT(CYCLES) };

#define CHANCE(p, share) (uniform(&(p)->random) < (share))
#define EXPECT_ABOUT(expected, seen, within)               \
	EXPECT_TRUE(fabs((expected) - (seen)) <= (within)) \
	TH_LOG("%g is not %g", (double)(seen), (double)(expected))

typedef void scenario(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now);

static struct rawpmu_error error;
static struct explanation e;

/* Each stage takes about 340 ns: 500 instructions, four data misses and a few other events. */
static struct program plain_program(unsigned int stages, uint64_t seed)
{
	struct program p = { seed,
			     stages,
			     .prices = { [INSTRUCTIONS] = 0.5, 14, 16, 14, 20 },
			     .time_spread = 0.02,
			     .gap_ns = 5000,
			     .tag_style = RANDOM_TAGS };

	for (unsigned int stage = 0; stage < stages; stage++) {
		p.means[stage][INSTRUCTIONS] = 500;
		p.means[stage][DATA] = 4;
		p.means[stage][BRANCH] = p.means[stage][CODE] = 1;
	}
	return p;
}

/* The passes are numbered through all the runs. */
static void record_run(struct synthetic *s, struct program *p, scenario *plant, uint32_t run,
		       uint64_t passes, uint32_t counted)
{
	start_stream(s, p, run, counted);
	for (uint64_t number = run * passes; number < (run + 1) * passes; number++) {
		struct made_pass pass = ordinary_pass(p, number);

		plant(p, &pass, number, s->now + (uint64_t)pass.gap_ns);
		write_pass(s, p, &pass, counted);
	}
}

static struct capture record(struct program p, scenario *plant, uint64_t passes, uint32_t counted)
{
	struct synthetic *s = synthetic_start(-1);

	record_run(s, &p, plant, 0, passes, counted);
	return synthetic_finish(s);
}

/* Leaves the answer in the global explanation, with its summaries freed. */
static void explain(struct capture *capture, unsigned int threads)
{
	struct selection all = select_all(capture, capture->regions);

	all.threads = threads;
	if (explain_tail(&all, 0, &e, &error))
		abort();
	explanation_free(&e);
}

static const struct finding *explain_program(struct program p, scenario *plant, uint32_t counted)
{
	struct capture capture = record(p, plant, PASSES, counted);

	explain(&capture, 1);
	capture_close(&capture);
	return e.why.findings.list;
}

static const char *pattern_names(void)
{
	static struct buffer names;

	buffer_free(&names);
	for_each_item(pattern, e.patterns.list, e.patterns.count)
		buffer_add_item(&names, pattern_name(pattern->kind));
	return buffer_text(&names);
}

static void in_kernel(struct made_pass *pass, unsigned int stage, double ns, uint64_t word)
{
	pass->stages[stage][NS] += ns;
	pass->stages[stage][KERNEL] += ns;
	pass->word += word;
}

static void uncounted_stall(struct program *p, struct made_pass *pass, uint64_t number,
			    uint64_t now)
{
	if (CHANCE(p, 0.02))
		add_events(pass->stages[p->stages / 2], CYCLES, 0, 900);
}

TEST(everyday_noise_is_not_blamed_for_a_stall)
{
	for (unsigned int stages = 1; stages <= 3; stages += 2) {
		const struct finding *first =
			explain_program(plain_program(stages, 1), uncounted_stall, COUNTED);

		EXPECT_EQ(TAIL_UNEXPLAINED, e.verdict);
		EXPECT_EQ(1U, e.why.findings.count);
		EXPECT_EQ(1 + stages / 2, first->row);
		EXPECT_FALSE(is_everyday_tail(&e));
		EXPECT_STREQ("", pattern_names());
	}
}

static void nothing(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
}

TEST(the_far_end_of_everyday_variation_has_no_cause)
{
	struct program p = plain_program(1, 1);

	p.prices[DATA] = 100;
	explain_program(p, nothing, COUNTED);
	EXPECT_TRUE(is_everyday_tail(&e));
	EXPECT_EQ(1U, e.why.findings.count);
	EXPECT_EQ(CAUSE_DATA_MISSES, e.why.findings.everyday_cause);
}

TEST(prices_are_learned_in_spite_of_stalls_and_correlated_counts)
{
	static struct baseline baseline;
	static struct pass_sample sample;
	struct program p = plain_program(3, 1);
	struct summary_request request = { 0 };
	struct selection all;
	struct capture capture;
	struct summary summary;

	p.prices[INSTRUCTIONS] = 0.9;
	p.prices[DATA] = 55;
	p.prices[BRANCH] = 9;
	p.size_spread = 0.1;
	p.miss_spread = 0.4;
	capture = record(p, uncounted_stall, PASSES, COUNTED);
	all = select_all(&capture, capture.regions);
	ASSERT_EQ(0, summarise(&all, &request, &summary, &error));
	ASSERT_EQ(0, take_sample(&all, &summary,
				 &(struct sample_limits){ 2000, 2500, .tail_ns = 4000 }, &sample,
				 &error));
	describe_baseline(&sample, &baseline);
	ASSERT_EQ(0, learn_prices(&baseline, &error));
	for (int q = INSTRUCTIONS; q <= CODE; q++) {
		EXPECT_TRUE(baseline.prices[q].learned);
		EXPECT_ABOUT(p.prices[q], baseline.prices[q].ns, 0.05 * p.prices[q]);
	}
	/* This event never happens. */
	EXPECT_FALSE(baseline.prices[TLB].learned);
	EXPECT_ABOUT(event_costs[COST_TLB_MISS].usual, baseline.prices[TLB].ns, 0.5);
	sample_free(&sample);
	summary_free(&summary);
	capture_close(&capture);
}

/* Of 61 slow passes, 43 are interrupted in any stage, and 18 miss in the fourth. */
static void interrupts_and_misses(struct program *p, struct made_pass *pass, uint64_t number,
				  uint64_t now)
{
	if (number % 983 != 500)
		return;
	if (number / 983 % 10 < 7)
		in_kernel(pass, number % p->stages, 20000, RAWPMU_WORD_INTERRUPT);
	else
		add_events(pass->stages[3], DATA, 80, 20000);
}

TEST(a_cause_is_ranked_by_its_total_over_the_stages)
{
	const struct finding *found =
		explain_program(plain_program(8, 1), interrupts_and_misses, COUNTED);
	const struct kind *kinds = e.why.kinds.list;
	int percent = 0;

	EXPECT_EQ(CAUSE_INTERRUPTS, found[0].cause);
	EXPECT_EQ(0U, found[0].row);
	EXPECT_ABOUT(0.7, found[0].share, 0.02);
	EXPECT_TRUE(found[0].low > 0.55 && found[0].low < 0.65 && found[0].high > 0.75 &&
		    found[0].high < 0.85);
	EXPECT_EQ(CAUSE_DATA_MISSES, found[1].cause);
	EXPECT_EQ(4U, found[1].row);
	EXPECT_ABOUT(250, found[1].ns_each, 10);
	for_each_item(finding, found, e.why.findings.count)
		percent += finding->percent;
	EXPECT_EQ(100, percent);

	ASSERT_EQ(2U, e.why.kinds.count);
	EXPECT_TRUE(kinds[0].causes == BIT(CAUSE_INTERRUPTS) && kinds[0].passes == 43 &&
		    !kinds[0].row);
	EXPECT_TRUE(kinds[1].causes == BIT(CAUSE_DATA_MISSES) && kinds[1].passes == 18 &&
		    kinds[1].row == 4);
}

static void few_far_misses(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
	if (!CHANCE(p, 0.002))
		return;
	add_events(pass->stages[1], DATA, 5, 1400);
	add_events(pass->stages[1], INSTRUCTIONS, 800, 400);
}

TEST(a_few_misses_that_go_to_memory_outweigh_their_instructions)
{
	const struct finding *first = explain_program(plain_program(3, 1), few_far_misses, COUNTED);

	EXPECT_EQ(CAUSE_DATA_MISSES, first->cause);
	EXPECT_TRUE(first->low < 0.78 && first->high > 0.7);
}

static void both_caches(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
	if (!CHANCE(p, 0.002))
		return;
	add_events(pass->stages[1], DATA, 30, 4000);
	add_events(pass->stages[1], CODE, 30, 400);
}

/* The two counts vary apart, so the times show which of them is the dear one. */
static void both_caches_apart(struct program *p, struct made_pass *pass, uint64_t number,
			      uint64_t now)
{
	double data = round(between(&p->random, 20, 200)),
	       code = round(between(&p->random, 20, 200));

	if (!CHANCE(p, 0.001))
		return;
	add_events(pass->stages[1], DATA, data, 14 * data);
	add_events(pass->stages[1], CODE, code, 200 * code);
}

TEST(causes_that_always_rise_together_cannot_be_told_apart)
{
	const struct finding *found = explain_program(plain_program(3, 1), both_caches, COUNTED);

	EXPECT_EQ(BIT(CAUSE_DATA_MISSES) | BIT(CAUSE_INSTRUCTION_MISSES),
		  BIT(found[0].cause) | BIT(found[1].cause));
	EXPECT_EQ(found[1].cause, found[0].rival);
	EXPECT_TRUE(found[0].low < 0.2 && found[0].high > 0.8);

	found = explain_program(plain_program(3, 1), both_caches_apart, COUNTED);
	EXPECT_EQ(CAUSE_INSTRUCTION_MISSES, found[0].cause);
	EXPECT_EQ(CAUSE_UNEXPLAINED, found[0].rival);
}

/* Two runs, of which each has events that the other lacks. */
static const struct finding *explain_survey(struct program p, scenario *plant)
{
	const uint32_t always = BIT(CYCLES) | BIT(INSTRUCTIONS),
		       sets[] = { always | BIT(DATA), always | BIT(BRANCH) | BIT(CODE) };
	struct synthetic *s = synthetic_start(-1);
	struct capture capture;

	for (uint32_t run = 0; run < ARRAY_SIZE(sets); run++)
		record_run(s, &p, plant, run, PASSES / 2, sets[run]);
	capture = synthetic_finish(s);
	explain(&capture, 1);
	capture_close(&capture);
	return e.why.findings.list;
}

/* Only one slow pass is in the second run, and this returns whether it is that one. */
static bool add_uneven_tail(struct program *p, struct made_pass *pass, uint64_t number)
{
	bool is_odd = number == PASSES / 2 + PASSES / 4;

	if (is_odd || (number < PASSES / 2 && CHANCE(p, 0.01))) {
		add_events(pass->stages[1], DATA, 32, 5000);
		add_events(pass->stages[1], INSTRUCTIONS, 200, 100);
	}
	return is_odd;
}

static void odd_pass_mispredicts_later(struct program *p, struct made_pass *pass, uint64_t number,
				       uint64_t now)
{
	if (add_uneven_tail(p, pass, number))
		add_events(pass->stages[2], BRANCH, 30, 480);
}

static void odd_pass_has_cold_code(struct program *p, struct made_pass *pass, uint64_t number,
				   uint64_t now)
{
	if (add_uneven_tail(p, pass, number))
		add_events(pass->stages[1], CODE, 60, 840);
}

TEST(one_odd_pass_does_not_stand_for_those_that_read_other_events)
{
	scenario *const odd[] = { odd_pass_mispredicts_later, odd_pass_has_cold_code };

	for (size_t i = 0; i < ARRAY_SIZE(odd); i++) {
		const struct finding *first = explain_survey(plain_program(3, 1), odd[i]);

		EXPECT_EQ(CAUSE_DATA_MISSES, first->cause);
		EXPECT_ABOUT(0.96, first->share, 0.04);
	}
}

/* The slow passes cost about what the priors say, so they enter the fit and decide it. */
static void steady_but_for_mispredictions(struct program *p, struct made_pass *pass,
					  uint64_t number, uint64_t now)
{
	double more = CHANCE(p, 0.005) ? poisson(&p->random, 48) : 0;

	add_events(pass->stages[0], INSTRUCTIONS, 100 + 7 * more,
		   between(&p->random, 25, 27) + 2.05 * more);
	add_events(pass->stages[0], BRANCH, more, 16 * more);
}

TEST(the_fit_holds_when_only_some_runs_count_an_event)
{
	for (uint64_t seed = 1; seed <= 3; seed++) {
		const struct finding *first =
			explain_survey((struct program){ seed, .stages = 1, .gap_ns = 5000 },
				       steady_but_for_mispredictions);

		EXPECT_EQ(CAUSE_MISPREDICTIONS, first->cause);
		EXPECT_ABOUT(16 / 18.05, first->share, 0.06);
	}
}

static void work_that_faults(struct program *p, struct made_pass *pass, uint64_t number,
			     uint64_t now)
{
	if (!CHANCE(p, 0.002))
		return;
	add_events(pass->stages[0], INSTRUCTIONS, 600000, 400000);
	in_kernel(pass, 0, 100000, RAWPMU_WORD_FAULT);
}

TEST(a_flag_takes_no_more_than_the_kernels_time)
{
	/* Without cycles:k, that is the time which cycles:u leaves over. */
	const uint32_t choices[] = { COUNTED, COUNTED & ~BIT(KERNEL) };

	for_each_item(counted, choices, ARRAY_SIZE(choices)) {
		const struct finding *found =
			explain_program(plain_program(1, 1), work_that_faults, *counted);

		EXPECT_EQ(CAUSE_INSTRUCTIONS, found[0].cause);
		EXPECT_EQ(CAUSE_PAGE_FAULTS, found[1].cause);
		EXPECT_ABOUT(0.2, found[1].share, 0.01);
	}
}

static void cold_start(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
	if (number < 300)
		add_events(pass->stages[0], CODE, 40, 3000);
	if (CHANCE(p, 0.002))
		add_events(pass->stages[1], DATA, 12, 1500);
}

TEST(a_warm_up_does_not_hide_the_steady_tail)
{
	const struct finding *first = explain_program(plain_program(3, 1), cold_start, COUNTED);

	EXPECT_STREQ("warm-up", pattern_names());
	EXPECT_ABOUT(300, (double)e.set_aside, 20);
	EXPECT_TRUE(e.why.apart.cause == CAUSE_INSTRUCTION_MISSES && e.why.apart.row == 1);
	EXPECT_TRUE(first->cause == CAUSE_DATA_MISSES && first->row == 2);
}

/* A busy sibling thread halves the pace now and then, and happens to do so at the start. */
static void busy_sibling(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
	if (number < 3000 || number / 400 % 23 == 17)
		add_work(p, pass, 0, 1, 1);
}

TEST(the_first_of_many_slow_spells_is_no_warm_up)
{
	explain_program(plain_program(1, 1), busy_sibling, 0);
	EXPECT_EQ(NULL, pattern_of(&e.patterns, PATTERN_WARM_UP));
	EXPECT_NE(NULL, pattern_of(&e.patterns, PATTERN_BURST));
}

static void very_rare(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
	if (CHANCE(p, 0.0003))
		add_events(pass->stages[1], DATA, 100, 30000);
}

TEST(a_tail_beyond_p99_9_is_found)
{
	EXPECT_EQ(CAUSE_DATA_MISSES,
		  explain_program(plain_program(12, 1), very_rare, COUNTED)->cause);
	EXPECT_GT(e.percentile, PERCENTILE(99.9));
}

static uint64_t tick_word;

/* A tick that comes between two passes is not seen. */
static void ticking(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
	if ((now + 1000) % 4000000 < 1000)
		in_kernel(pass, 0, 5000, tick_word);
}

TEST(the_timer_tick_is_named_only_if_it_interrupts)
{
	struct program p = plain_program(3, 1);

	p.gap_ns = 2000;
	for (int interrupts = 0; interrupts < 2; interrupts++) {
		tick_word = interrupts ? RAWPMU_WORD_INTERRUPT : 0;
		explain_program(p, ticking, 0);
		EXPECT_STREQ("periodic", pattern_names());
		EXPECT_ABOUT(4e6, e.patterns.list->period.length, 1000);
		EXPECT_EQ(interrupts ? 250U : 0U, e.patterns.list->period.tick_hz);
	}
}

/* The host takes the CPU at random moments. The pass after that is cold, wherever it struck. */
static void busy_host(struct program *p, struct made_pass *pass, uint64_t number, uint64_t now)
{
	if (CHANCE(p, 0.0001))
		add_events(pass->stages[0], CYCLES, 0, 1e6);
	if (CHANCE(p, 0.0001 * p->gap_ns / 340)) {
		pass->gap_ns += 1e6;
		add_events(pass->stages[0], CYCLES, 0, 2000);
	}
}

static void busy_host_and_idling(struct program *p, struct made_pass *pass, uint64_t number,
				 uint64_t now)
{
	busy_host(p, pass, number, now);
	if (CHANCE(p, 0.01)) {
		pass->gap_ns += 1e6;
		add_events(pass->stages[0], CYCLES, 0, 2000);
	}
}

TEST(a_gap_that_the_host_made_is_not_idling)
{
	explain_program(plain_program(1, 1), busy_host, 0);
	EXPECT_STREQ("", pattern_names());
	explain_program(plain_program(1, 1), busy_host_and_idling, 0);
	EXPECT_STREQ("after-idle", pattern_names());
}

static void slow_type_under_noise(struct program *p, struct made_pass *pass, uint64_t number,
				  uint64_t now)
{
	bool cancel = CHANCE(p, 0.02);

	pass->tag = (cancel ? 7ULL : next_random(&p->random) % 7) << 56 | number;
	add_events(pass->stages[0], CYCLES, 0, cancel * 1000 + CHANCE(p, 0.002) * 20000);
}

TEST(a_pattern_just_below_the_hosts_noise_is_found)
{
	const struct pattern *found = e.patterns.list;

	explain_program(plain_program(1, 1), slow_type_under_noise, 0);
	EXPECT_STREQ("value", pattern_names());
	EXPECT_TRUE(found->value.low_bit == 56 && found->value.bits == 8 &&
		    found->value.equals == 7);
	EXPECT_LT(found->other_tail, e.percentile);
	EXPECT_GT(found->other_tail, 0U);
}

/* The capture is large enough to be sampled, and to have several slices for each thread. */
TEST(any_number_of_threads_gives_the_same_answer)
{
	static struct explanation alone;
	struct capture capture = record(plain_program(2, 1), cold_start, 250000, COUNTED);

	explain(&capture, 1);
	alone = e;
	explain(&capture, 5);
	EXPECT_EQ(CAUSE_DATA_MISSES, e.why.findings.list->cause);
	EXPECT_EQ(alone.threshold_ns, e.threshold_ns);
	EXPECT_EQ(alone.set_aside, e.set_aside);
	ASSERT_EQ(alone.why.findings.count, e.why.findings.count);
	for (size_t i = 0; i < e.why.findings.count; i++) {
		const struct finding *a = &alone.why.findings.list[i], *b = &e.why.findings.list[i];

		EXPECT_TRUE(a->share == b->share && a->low == b->low && a->passes == b->passes);
	}
	capture_close(&capture);
}

TEST_HARNESS_MAIN
