// SPDX-License-Identifier: MIT
/* A thinned capture, held to the whole one from which it was made. */
#include "tests/support/harness.h"
#include "tests/support/noisy_program.h"
#include "tests/support/repack.h"
#include "analysis/query/view.h"
#include "analysis/stats/report.h"
#include "rawpmu_device.h"

enum { PASSES = 30000, COUNTED = BIT(CYCLES) | BIT(INSTRUCTIONS) | BIT(DATA) | BIT(BRANCH) };

/* Some passes are slow, alone or in a run, and some are interrupted or have lost their counts. */
static struct capture whole_capture(uint64_t seed, int64_t *threshold_ns)
{
	struct program program = make_program(seed);
	struct synthetic *s = synthetic_start(-1);

	program.stages = MIN(program.stages, 3);
	program.tag_style = COUNTING_TAGS;
	s->counters_per_pass = seed % 3 ? 0 : 3;
	start_stream(s, &program, 0, COUNTED);
	*threshold_ns = 2 * (int64_t)program.typical_ns;
	for (uint64_t i = 0; i < PASSES; i++) {
		struct made_pass pass = ordinary_pass(&program, i);
		double luck = uniform(&program.random);

		if (luck < 0.003 || i % 5000 < 3)
			add_events(pass.stages[0], DATA, 50,
				   program.typical_ns * log_between(&program.random, 1, 100));
		pass.word = luck > 0.99 ? RAWPMU_WORD_INTERRUPT :
			    luck > 0.98 ? RAWPMU_WORD_MIGRATION :
					  0;
		write_pass(s, &program, &pass, COUNTED);
	}
	return synthetic_finish(s);
}

static struct report *report_of(const struct capture *capture, bool clean)
{
	static struct catalog catalog;
	struct selection selection = select_all(capture, capture->regions);
	struct report *report = malloc(sizeof(*report));

	selection.clean = clean;
	if (report_region(&selection, 20, "ipc", &catalog, report, NULL))
		abort();
	return report;
}

static void free_report(struct report *report)
{
	report_free(report);
	free(report);
}

static void compare_series(struct __test_metadata *_metadata, const struct series *whole,
			   const struct series *thin, int64_t exact_above)
{
	EXPECT_EQ(whole->count, thin->count);
	EXPECT_EQ(whole->min, thin->min);
	EXPECT_EQ(whole->max, thin->max);
	EXPECT_TRUE(whole->sum == thin->sum);
	for (int p = 0; p < REPORT_PERCENTILES; p++) {
		int64_t truth = whole->percentiles[p];

		EXPECT_LE(llabs(thin->percentiles[p] - truth),
			  truth > exact_above ? 0 : truth / 256);
	}
}

TEST(a_report_is_within_its_stated_error)
{
	for (uint64_t seed = 1; seed <= 6; seed++) {
		int64_t threshold;
		struct capture whole = whole_capture(seed, &threshold);
		struct capture thin = repack(&whole, threshold, 4, seed % 2);
		struct report *a = report_of(&whole, seed > 3), *b = report_of(&thin, seed > 3);
		double ipc = summary_metric(&a->summary, 1, a->metrics.metrics, NULL).value;

		EXPECT_LT(thin.regions->kept, PASSES / 10);
		EXPECT_EQ(PASSES, thin.regions->passes);
		EXPECT_EQ(a->summary.passes, b->summary.passes);
		EXPECT_EQ(a->summary.disturbed, b->summary.disturbed);
		EXPECT_EQ(0, memcmp(a->summary.flagged, b->summary.flagged,
				    sizeof(a->summary.flagged)));
		EXPECT_GT(a->summary.series->percentiles[3], threshold);
		for (unsigned int i = 0; i < a->region->rows * a->region->columns; i++)
			compare_series(_metadata, &a->summary.series[i], &b->summary.series[i],
				       i ? INT64_MAX : threshold);
		for (size_t i = 0; i < 20; i++)
			EXPECT_EQ(a->worst.passes[i]->sequence, b->worst.passes[i]->sequence);
		/* Only where passes read different counters does a metric rest on the sample. */
		EXPECT_TRUE(
			fabs(summary_metric(&b->summary, 1, b->metrics.metrics, NULL).value / ipc -
			     1) <= (seed % 3 ? 1e-12 : 0.1));
		free_report(a);
		free_report(b);
		capture_close(&thin);
		capture_close(&whole);
	}
}

struct seen {
	int64_t ns[PASSES], idle_ticks[PASSES];
	uint32_t visits[PASSES], weights[PASSES];
};

static void note_pass(const struct pass *pass, void *data)
{
	struct seen *seen = data;

	if (pass->sequence != pass->tag || pass->position != pass->tag || pass->tag >= PASSES)
		abort();
	seen->ns[pass->tag] = pass->values[0];
	seen->idle_ticks[pass->tag] = pass->idle_ticks;
	seen->weights[pass->tag] = pass->weight;
	seen->visits[pass->tag]++;
}

static struct seen *see_all(const struct capture *capture)
{
	struct selection all = select_all(capture, capture->regions);
	struct seen *seen = calloc(1, sizeof(*seen));

	all.with_context = true;
	if (each_pass(&all, note_pass, seen, NULL))
		abort();
	return seen;
}

/* The chunks end often, so that much context lies in the chunk before its slow pass's. */
TEST(each_slow_pass_and_its_context_is_kept_once)
{
	static const unsigned int contexts[] = { 0, 1, 7, 200, MOST_CONTEXT };
	int64_t threshold;
	struct capture whole = whole_capture(1, &threshold);
	struct seen *all = see_all(&whole);

	for_each_item(context, contexts, ARRAY_SIZE(contexts)) {
		struct capture thin = repack(&whole, threshold, *context, true);
		struct seen *kept = see_all(&thin);
		uint64_t weights = 0, next_slow = INT32_MAX;

		for (size_t i = PASSES; i--;) {
			next_slow = all->ns[i] > threshold ? i : next_slow;
			weights += kept->weights[i];
			ASSERT_EQ(next_slow - i <= *context || kept->weights[i], kept->visits[i]);
			ASSERT_TRUE(next_slow != i || kept->weights[i] == 1);
			ASSERT_TRUE(!kept->visits[i] || kept->ns[i] == all->ns[i]);
			ASSERT_TRUE(!kept->visits[i] || all->idle_ticks[i] == RAWPMU_NO_COUNT ||
				    kept->idle_ticks[i] == all->idle_ticks[i]);
		}
		EXPECT_EQ(PASSES, weights);
		free(kept);
		capture_close(&thin);
	}
	free(all);
	capture_close(&whole);
}

/* The strata start at 16 passes, so a sample of every 16th would see one group alone. */
TEST(groups_are_estimated_fairly_though_they_come_round_in_step)
{
	struct query query = { .fields = { { "low", 0, 2 } }, { "low" }, 1, 1 };
	int64_t threshold;
	struct capture whole = whole_capture(2, &threshold),
		       thin = repack(&whole, threshold, 8, false);
	struct capture_view view;
	uint64_t passes = 0;

	ASSERT_EQ(0, view_open(&view, &thin, &query, NULL, NULL));
	ASSERT_EQ(4, thin.region_count);
	for_each_item(group, thin.regions, thin.region_count) {
		struct selection all = select_all(&thin, group);
		struct summary summary;

		ASSERT_EQ(0, summarise(&all, &(struct summary_request){ 0 }, &summary, NULL));
		EXPECT_EQ(group->passes, summary.passes);
		EXPECT_LT(llabs((int64_t)group->passes - PASSES / 4), PASSES / 25);
		passes += group->passes;
		summary_free(&summary);
	}
	EXPECT_EQ(PASSES, passes);
	view_close(&view, &thin);
	capture_close(&thin);
	capture_close(&whole);
}

TEST_HARNESS_MAIN
