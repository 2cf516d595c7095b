// SPDX-License-Identifier: GPL-2.0
/* The sets of a survey, on every CPU that has a table. */
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "analysis/capture/format.h"
#include "analysis/live/turn_length.h"
#include "common/events/list.h"
#include "common/metrics/select.h"
#include "common/placement/search.h"
#include "common/survey/survey.h"

enum { MOST_SETS = 8 };

static struct rawpmu_error error;

struct sets {
	struct survey survey;
	struct event_list of[SURVEY_MOST_PARTS];
};

static void sets_free(struct sets *sets)
{
	for (size_t i = 0; i < ARRAY_SIZE(sets->of); i++)
		event_list_free(&sets->of[i]);
	survey_free(&sets->survey);
}

static struct sets sets_for(struct cpu cpu, const char *own, struct counter_set counters)
{
	struct sets sets = { 0 };
	struct survey *survey = &sets.survey;

	survey_prepare(survey, catalog_for(cpu), &error);
	do {
		struct event_list *list = &sets.of[survey->turn++];

		event_list_parse(catalog_for(cpu), own, MODE_USER, list, &error);
		survey_fill(survey, list, counters, &error);
	} while (survey->turn < survey->sets);
	return sets;
}

/* Whether one set has every event of @wanted. */
static bool has_together(const struct sets *sets, const struct event *wanted, size_t count)
{
	for (const struct event_list *set = sets->of; set < sets->of + sets->survey.sets; set++) {
		size_t found = 0;

		for (size_t i = 0; i < count; i++)
			found += event_find_same(set->events, set->count, &wanted[i], false) >= 0;
		if (found == count)
			return true;
	}
	return false;
}

/* True too of a metric that the CPU lacks. */
static bool has_metric(struct cpu cpu, const struct sets *sets, const char *name)
{
	struct metric_list metrics = { 0 };
	struct event_list inputs = { 0 };
	bool has;

	metric_list_parse(catalog_for(cpu), name, &metrics, &error);
	metric_list_add_inputs(&metrics, MODE_USER, &inputs, &error);
	has = has_together(sets, inputs.events, inputs.count);
	metric_list_free(&metrics);
	event_list_free(&inputs);
	return has;
}

TEST(a_few_sets_that_fit_cover_every_cause_on_every_cpu)
{
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		struct counter_set counters = module_counters(&cpu, false);
		struct sets sets = sets_for(cpu, "", counters);
		struct event_list causes = { 0 };
		unsigned int without_instructions = 0;

		EXPECT_EQ(0U, sets.survey.left_out) TH_LOG("model %#x", cpu.model);
		EXPECT_LE(sets.survey.sets, MOST_SETS);
		for (unsigned int i = 0; i < sets.survey.sets; i++) {
			EXPECT_EQ(1U, place_events(sets.of[i].events, sets.of[i].count, &counters,
						   1, NULL));
			EXPECT_STREQ("cycles", sets.of[i].events[0].name);
			without_instructions += !!strcmp("instructions", sets.of[i].events[1].name);
		}
		/* Zen's top-down takes every counter. */
		EXPECT_EQ(cpu_is(&cpu, FROM(ZEN4, ZEN5)), without_instructions);
		ASSERT_EQ(0, event_list_parse(catalog_for(cpu), "@tail,@memory", MODE_USER, &causes,
					      &error));
		for (size_t i = 0; i < causes.count; i++)
			EXPECT_TRUE(has_together(&sets, &causes.events[i], 1));
		EXPECT_TRUE(has_metric(cpu, &sets, "topdown"));
		EXPECT_TRUE(has_metric(cpu, &sets, "l1d-miss-latency"));
		event_list_free(&causes);
		sets_free(&sets);
	}
}

static const char *left_out(struct cpu cpu, const char *own, struct counter_set counters)
{
	static struct buffer names;
	struct sets sets = sets_for(cpu, own, counters);

	buffer_free(&names);
	for_each_bit(part, sets.survey.left_out)
		buffer_add_item(&names, survey_part_name(&sets.survey, part));
	sets_free(&sets);
	return buffer_text(&names);
}

TEST(what_cannot_be_counted_is_named)
{
	struct cpu skylake = SKYLAKE_SP, milan = MILAN;
	struct counter_set intel = module_counters(&skylake, false);
	struct counter_set amd = module_counters(&milan, false);

	EXPECT_STREQ("l1d-miss-latency, topdown", left_out(skylake, "branches,r1c2", intel));
	intel.no_kernel = true;
	EXPECT_STREQ("cycles:k", left_out(skylake, "", intel));
	amd.by_perf = true;
	EXPECT_STREQ("l1d-miss-latency, L1-dcache-miss-cycles", left_out(milan, "", amd));
}

TEST(the_programs_own_events_stay_first_even_if_they_take_every_counter)
{
	static const char *const lists[] = { "branches", "branches,r1c2,r2c2,r4c2" };
	struct cpu cpu = SKYLAKE_SP;

	for (size_t n = 0; n < ARRAY_SIZE(lists); n++) {
		struct sets sets = sets_for(cpu, lists[n], module_counters(&cpu, false));

		/* User and kernel cycles can still take turns on the fixed counter. */
		EXPECT_EQ(n == 1, sets.survey.sets == 2);
		for (unsigned int i = 0; i < sets.survey.sets; i++) {
			EXPECT_STREQ("branches", sets.of[i].events[0].name);
			survey_remove_events(&sets.of[i]);
			EXPECT_EQ(n ? 4U : 1U, sets.of[i].count);
		}
		sets_free(&sets);
	}
}

static size_t turns_in(double seconds, double duration, size_t rings)
{
	double elapsed = 0;
	size_t turns = 0;

	while ((elapsed +=
		(1 + SETTLING_SHARE) * survey_turn_length(elapsed, duration, 5, rings)) <= seconds)
		turns++;
	return turns;
}

TEST(each_set_comes_round_again_and_a_year_fits_in_a_capture)
{
	const double year = 365 * 86400;

	EXPECT_GE(turns_in(0.5, 0.5, 1), 5U);
	EXPECT_GE(turns_in(2, 2, 1), 15U);
	EXPECT_GE(turns_in(60, 0, 100), 15U);
	for (size_t rings = 1; rings <= 1000; rings *= 10)
		EXPECT_LT((turns_in(year, 0, rings) + 2) * rings, (size_t)CAPTURE_MAX_STREAMS);
}

TEST_HARNESS_MAIN
