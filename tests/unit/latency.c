// SPDX-License-Identifier: GPL-2.0
/* The preset @latency and its metrics, on every CPU that has a table. */
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "common/events/list.h"
#include "common/events/rules.h"
#include "common/events/spec.h"
#include "common/metrics/evaluate.h"
#include "common/metrics/select.h"
#include "common/placement/excess.h"

#include <math.h>

#define HAS_LATENCY (ON_BIG | FROM(ZEN3, ZEN5))

static struct rawpmu_error error;

static struct event_list latency_events(const struct cpu *cpu)
{
	struct counter_set set = module_counters(cpu, false);
	struct event_list list = { 0 };

	event_list_parse(catalog_for(*cpu), "@latency", MODE_USER, &list, &error);
	place_drop_excess(&list, &set, NULL);
	return list;
}

static double value_of(const struct cpu *cpu, const char *name, const struct event_list *list,
		       const double *counts)
{
	struct metric metric;
	double value = NAN;

	if (!metric_from_text(catalog_for(*cpu), name, &metric, &error))
		value = metric_evaluate(
			&metric, &(struct readings){ list->events, counts, list->count, NAN, NAN },
			&error);
	metric_free(&metric);
	return value;
}

TEST(the_preset_gives_the_latency_or_a_note_says_why_not)
{
	const double counts[RAWPMU_MAX_COUNTERS] = { 1, 1, 600, 10, 5 };
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		struct event_list list = latency_events(&cpu);
		double latency = value_of(&cpu, "l1d-miss-latency", &list, counts);
		SCOPED_BUFFER(notes);

		add_event_caveats(&cpu, list.events, list.count, &notes);
		if (cpu_is(&cpu, HAS_LATENCY)) {
			EXPECT_STREQ("L1-dcache-miss-cycles", list.events[2].name);
			EXPECT_STREQ("L1-dcache-fills", list.events[3].name);
			EXPECT_EQ(cpu.uarch == UARCH_ZEN3, list.events[2].paired);
			EXPECT_TRUE(latency == (cpu_is(&cpu, FROM(HASWELL, SUNNY_COVE)) ? 40 : 60))
			TH_LOG("model %#x: %g, %s", cpu.model, latency, error.text);
		} else {
			EXPECT_TRUE(isnan(latency));
			EXPECT_HAS(error.text, "Zen 3 and later");
			EXPECT_HAS(buffer_text(&notes), "has no event for L1-dcache-miss-cycles");
		}
		event_list_free(&list);
	}
}

TEST(the_generic_names_have_the_tables_encodings_and_keep_to_their_counters)
{
	static const char *const names[] = { "L1-dcache-miss-cycles", "L1-dcache-fills" };
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		for (size_t i = 0; cpu_is(&cpu, HAS_LATENCY) && i < ARRAY_SIZE(names); i++) {
			struct event ours, theirs;
			const char *native = ours.native;

			ASSERT_EQ(0,
				  event_parse(catalog_for(cpu), names[i], MODE_USER, &ours, NULL));
			if (i && cpu.uarch == UARCH_ZEN3)
				native = "ls_any_fills_from_sys:lcl_l2:int_cache:ext_cache_local:"
					 "mem_io_local:ext_cache_remote:mem_io_remote";
			ASSERT_EQ(0,
				  event_parse(catalog_for(cpu), native, MODE_USER, &theirs, &error))
			TH_LOG("%s", error.text);
			EXPECT_EQ(theirs.config, ours.config);
			EXPECT_EQ(0U, event_counters(&ours) & cpu.gp & ~event_counters(&theirs))
			TH_LOG("%s on model %#x", native, cpu.model);
		}
	}
}

TEST(each_metric_has_its_events_or_names_the_cpu_that_lacks_them)
{
	static const struct {
		const char *name;
		uint32_t uarchs;
	} metrics[] = {
		{ "l2-miss-latency", FROM(HASWELL, LION_COVE) },
		{ "llc-miss-latency", FROM(SKYLAKE, LION_COVE) },
		{ "misses-in-parallel", ON_BIG | FROM(ZEN4, ZEN5) },
		{ "bytes-from-l2", HAS_LATENCY },
		{ "bytes-from-l3", HAS_LATENCY },
		{ "bytes-from-memory", ON_INTEL | HAS_LATENCY },
	};
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		bool is_sunny_client = cpu.uarch == UARCH_SUNNY_COVE && cpu.model != 0x6a;
		int positions[EVENTS_MAX];
		struct event_list all = { 0 };

		event_list_parse(catalog_for(cpu), "@latency", MODE_USER, &all, &error);
		for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
			bool has = cpu_is(&cpu, metrics[i].uarchs) &&
				   !(is_sunny_client && strstr(metrics[i].name, "llc"));
			struct metric metric;

			ASSERT_EQ(0, metric_from_text(catalog_for(cpu), metrics[i].name, &metric,
						      &error));
			EXPECT_EQ(has,
				  !metric_match(&metric, all.events, all.count, positions, &error))
			TH_LOG("%s on model %#x: %s", metrics[i].name, cpu.model, error.text);
			if (!has)
				EXPECT_HAS(error.text, uarch_name(cpu.uarch));
			metric_free(&metric);
		}
		event_list_free(&all);
	}
}

TEST(bytes_are_implied_only_beside_the_latency)
{
	static const char *const lists[] = { "cache-misses", "cache-misses,L1-dcache-miss-cycles" };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct catalog *catalog = catalog_for(SKYLAKE_SP);
		struct metric_list implied = { 0 };
		struct event_list list = { 0 };

		ASSERT_EQ(0, event_list_parse(catalog, lists[i], MODE_USER, &list, &error));
		ASSERT_EQ(0,
			  metric_list_implied(catalog, list.events, list.count, &implied, &error));
		EXPECT_EQ(i, implied.count);
		metric_list_free(&implied);
		event_list_free(&list);
	}
}

TEST_HARNESS_MAIN
