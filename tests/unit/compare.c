// SPDX-License-Identifier: GPL-2.0
/*
 * How often diff raises a false alarm, and how often it finds a real change, in 100 seeded trials
 * of a million passes a side.
 */
#include "tests/support/harness.h"
#include "tests/support/synthetic.h"
#include "analysis/diff/diff.h"

#include <math.h>

enum { TRIALS = 100, RUNS = 5, PASSES = 200000, SHAPES = 1 << 16 };

static double normal(uint64_t *random)
{
	return sqrt(-2 * log(uniform(random))) * cos(2 * M_PI * uniform(random));
}

/* The build that is being simulated. @shift stretches the slowest half of one percent. */
static struct {
	uint64_t seed;
	double shift;
} build;

/*
 * One run of passes of about 400 ns, with a long tail. Each run is off by 3% or so, drifts by up to
 * 4%, and has bursts of some 500 passes that are a third slower.
 */
static void simulate_run(struct pass *pass, pass_visitor *visit, void *data)
{
	static double shapes[SHAPES];
	uint64_t seed = build.seed;
	double level = 1 + 0.03 * normal(&seed), drift = 0.08 * (uniform(&seed) - 0.5) / PASSES;
	bool burst = false;

	for (int i = 0; !shapes[SHAPES - 1]; i++)
		shapes[i] = 350 * pow((i + 0.5) / SHAPES, -0.2);
	for (int i = 0; i < PASSES; i++) {
		uint64_t random = next_random(&seed), shape = random % SHAPES;

		level += drift;
		burst ^= burst ? (random >> 32) % 500 == 0 : (random >> 32) % 20000 == 0;
		pass->values[0] = (int64_t)(shapes[shape] * level * (burst ? 1.33 : 1) *
					    (shape < SHAPES / 200 ? build.shift : 1));
		visit(pass, data);
	}
	build.seed = seed;
}

static int supply_run(const struct selection *selection, pass_visitor *visit, void *data)
{
	struct pass pass = { .stream = selection->capture->streams[selection->run], .weight = 1 };

	simulate_run(&pass, visit, data);
	return 0;
}

static void write_pass(const struct pass *pass, void *synthetic)
{
	synthetic_pass(synthetic, &(uint64_t){ pass->values[0] }, 0);
}

/* The trials would write 14 GB of captures, so they hand their passes straight to the analysis. */
enum route { DIRECTLY, THROUGH_A_FILE };

static struct estimate estimate_build(uint64_t seed, double shift, enum route route)
{
	static const struct statistic p999 = { 0, 0, PERCENTILE(99.9) };
	struct synthetic *s = synthetic_start(-1);
	struct estimate estimate;
	struct capture capture;
	struct selection all;

	build.seed = seed;
	build.shift = shift;
	for (uint32_t run = 0; run < RUNS; run++) {
		synthetic_stream(s, run, 0, "");
		if (route == THROUGH_A_FILE)
			simulate_run(&(struct pass){ 0 }, write_pass, s);
	}
	capture = synthetic_finish(s);
	all = select_all(&capture, capture.regions);
	if (route == DIRECTLY) {
		all.source = supply_run;
		for (uint32_t run = 0; run < RUNS; run++)
			capture.regions->members[run].passes = PASSES;
	}
	if (estimate_statistics(&all, &p999, 1, &estimate, &(struct rawpmu_error){ 0 }))
		abort();
	capture_close(&capture);
	return estimate;
}

TEST(the_trials_estimate_as_a_capture_does)
{
	struct estimate direct = estimate_build(2, 1.2, DIRECTLY);
	struct estimate from_file = estimate_build(2, 1.2, THROUGH_A_FILE);

	EXPECT_EQ(RUNS, direct.runs);
	EXPECT_TRUE(direct.value == from_file.value);
	EXPECT_TRUE(direct.variance == from_file.variance);
}

FIXTURE(trials)
{
	int unused;
};
FIXTURE_SETUP(trials)
{
}
FIXTURE_TEARDOWN(trials)
{
}

/* Only a test with a fixture can ask for more time. */
TEST_F_TIMEOUT(trials, false_alarms_and_power, 600)
{
	const struct limit tenth = { true, true, .amount = 0.1 }, any = { true, true, .amount = 0 };
	int alarms = 0, alarms_at_zero = 0, found = 0;

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		struct estimate old = estimate_build(3 * trial, 1, DIRECTLY),
				same = estimate_build(3 * trial + 1, 1, DIRECTLY);
		struct estimate worse = estimate_build(3 * trial + 2, 1.2, DIRECTLY);

		alarms += judge(&old, &same, &tenth, false) == OUTCOME_FAILED;
		alarms_at_zero += judge(&old, &same, &any, false) == OUTCOME_FAILED;
		found += judge(&old, &worse, &tenth, false) == OUTCOME_FAILED;
	}
	TH_LOG("false alarms: %d at +10%%, %d at +0%%; shifts found: %d", alarms, alarms_at_zero,
	       found);
	EXPECT_LE(alarms, 5);
	EXPECT_LE(alarms_at_zero, 5);
	EXPECT_GE(found, 95);
}

TEST(verdicts)
{
	const struct estimate old = { 100, 4, .runs = 5 }, few = { 200, 4, .runs = 2 },
			      none = { 0 };
	const struct limit over = { true, true, .amount = 0.1 },
			   under = { false, false, .amount = -10 };

	EXPECT_EQ(OUTCOME_PASSED,
		  judge(&old, &(struct estimate){ 102, 4, .runs = 5 }, &over, false));
	EXPECT_EQ(OUTCOME_INCONCLUSIVE,
		  judge(&old, &(struct estimate){ 108, 4, .runs = 5 }, &over, false));
	EXPECT_EQ(OUTCOME_FAILED,
		  judge(&old, &(struct estimate){ 112, 4, .runs = 5 }, &over, false));
	EXPECT_EQ(OUTCOME_INCONCLUSIVE,
		  judge(&old, &(struct estimate){ 112, 400, .runs = 5 }, &over, false));
	EXPECT_EQ(OUTCOME_FAILED,
		  judge(&old, &(struct estimate){ 80, 4, .runs = 5 }, &under, false));
	EXPECT_EQ(OUTCOME_PASSED,
		  judge(&old, &(struct estimate){ 120, 4, .runs = 5 }, &under, false));
	EXPECT_EQ(OUTCOME_INCONCLUSIVE, judge(&old, &few, &over, false));
	EXPECT_EQ(OUTCOME_FAILED, judge(&old, &few, &over, true));
	EXPECT_EQ(OUTCOME_UNMEASURED, judge(&old, &none, &over, true));
}

TEST(a_bad_rule_is_an_error_and_is_not_added)
{
	struct rawpmu_error error;
	struct diff diff = { 0 };

	EXPECT_EQ(-EINVAL, diff_add_rule(&diff, "path.ns.p99 >= 1", &error));
	EXPECT_STREQ("use > or <", error.text);
	EXPECT_EQ(-EINVAL, diff_add_rule(&diff, "path.p99 > 1", &error));
	ASSERT_EQ(0, diff_add_rule(&diff, " a<b.ns.p99.9 < -5% ", &error));
	ASSERT_EQ(1, diff.rule_count);
	EXPECT_STREQ("a<b.ns", diff.rules->subject);
	EXPECT_EQ(PERCENTILE(99.9), diff.rules->statistics[OLD].percentile);
	EXPECT_TRUE(!diff.rules->limit.upper && diff.rules->limit.relative);
	EXPECT_TRUE(diff.rules->limit.amount == -0.05);
	diff_free(&diff);
}

TEST_HARNESS_MAIN
