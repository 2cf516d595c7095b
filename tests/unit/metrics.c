// SPDX-License-Identifier: GPL-2.0
/* Formulas, the reasons for a missing value, and every metric of every table. */
#include "tests/fixtures/published_counts.h"
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "common/events/list.h"
#include "common/metrics/evaluate.h"
#include "common/metrics/metric.h"
#include "common/metrics/select.h"
#include "common/placement/search.h"

#include <locale.h>
#include <math.h>

static struct rawpmu_error error;

static double evaluate(struct cpu cpu, const char *formula, const char *events,
		       const double *counts)
{
	struct event_list list = { 0 };
	struct metric metric = { 0 };
	double value = NAN;

	*error.text = 0;
	if (!event_list_parse(catalog_for(cpu), events, MODE_USER, &list, &error) &&
	    !metric_from_text(catalog_for(cpu), formula, &metric, &error))
		value = metric_evaluate(
			&metric, &(struct readings){ list.events, counts, list.count, 2, NAN },
			&error);
	metric_free(&metric);
	event_list_free(&list);
	return value;
}

#define COUNTS(...) ((const double[]){ __VA_ARGS__ })
#define EXPECT_NEAR(expected, call)                           \
	do {                                                  \
		double value_ = (call);                       \
		EXPECT_TRUE(fabs(value_ - (expected)) < 1e-9) \
		TH_LOG("%g: %s", value_, error.text);         \
	} while (0)
#define EXPECT_NO_VALUE(call, reason)           \
	do {                                    \
		EXPECT_TRUE(isnan(call));       \
		EXPECT_HAS(error.text, reason); \
	} while (0)

TEST(arithmetic)
{
	static const struct {
		const char *formula;
		double value;
	} cases[] = {
		{ "1 + 2 * 3 - 8 / 4 / 2", 6 },
		{ "-(1.5e1 - -.5) * 2", -31 },
		{ "7 % 4", 3 },
		{ "min(3, max(1, 2)) + d_ratio(1, 4)", 2.25 },
		{ "1 if 2 > 3 else 4 if 1 < 2 else 5", 4 },
		{ "1 > 0 & 0 | 1 ^ 1", 0 },
		{ "1 / 0 if 0 else duration_time", 2 },
		{ "nonsense if has_event(nonsense) else has_event(cycles)", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_NEAR(cases[i].value, evaluate(SKYLAKE_SP, cases[i].formula, "", NULL));
}

TEST(a_host_programs_locale_changes_nothing)
{
	static const char *const locales[] = { "de_DE.UTF-8", "tr_TR.UTF-8" };

	for (size_t i = 0; i < ARRAY_SIZE(locales); i++) {
		ASSERT_NE(NULL, setlocale(LC_ALL, locales[i])) TH_LOG("install locales-all");
		EXPECT_NEAR(3.75, evaluate(i ? SKYLAKE_SP : ICE_LAKE, "1.5 * IPC",
					   "INSTRUCTIONS,CYCLES", COUNTS(5, 2)));
		EXPECT_NEAR(5, evaluate(i ? SKYLAKE_SP : ICE_LAKE, "idq.mite_uops", "IDQ.MITE_UOPS",
					COUNTS(5)));
		EXPECT_STREQ(locales[i], setlocale(LC_ALL, NULL));
	}
}

TEST(inputs_are_found_by_what_they_count)
{
	EXPECT_NEAR(2.5,
		    evaluate(SKYLAKE_SP, "ipc", "r3c,branches,INST_RETIRED:ANY", COUNTS(4, 0, 10)));
	EXPECT_NEAR(2.5, evaluate(GENOA, "ipc", "cycles:k,instructions:k", COUNTS(4, 10)));
	EXPECT_NEAR(0.5, evaluate(GENOA, "ipc:k", "cycles,instructions,cycles:k,instructions:k",
				  COUNTS(1, 1, 4, 2)));
	EXPECT_NEAR(20,
		    evaluate(GENOA, "branch_mpki", "instructions,branch-misses", COUNTS(500, 10)));
	EXPECT_NEAR(7, evaluate(SKYLAKE_SP, "cache-references-cache\\-misses",
				"cache-misses,cache-references", COUNTS(3, 10)));
	EXPECT_NEAR(3, evaluate(SKYLAKE_SP, "cpu@uops_issued.any\\,cmask\\=1@", "r10e,r100010e",
				COUNTS(9, 3)));
}

TEST(no_value_comes_with_its_reason)
{
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "ipc", "instructions", COUNTS(1)),
			"not counted: cycles");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "ipc", "instructions,cycles", COUNTS(1, 0)),
			"divides by zero");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "max(ipc, 0)", "instructions,cycles", COUNTS(NAN, 1)),
			"instructions has no count");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "ipc", "instructions:u,cycles:uk", COUNTS(1, 1)),
			"different privilege levels");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "cycles:k / cycles:u", "cycles:k,cycles",
				 COUNTS(1, 1)),
			"mix privilege levels");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "cycles:k / cycles", "cycles:k,cycles", COUNTS(1, 1)),
			"mix privilege levels");
	EXPECT_NO_VALUE(evaluate(ALDER_LAKE_E, "cpu_core@cycles@ / 2", "cycles", COUNTS(1)),
			"core type");
	EXPECT_NO_VALUE(evaluate(GENOA, "llc-miss-ratio", "", NULL), "uncore");
	EXPECT_NO_VALUE(evaluate(ARROW_LAKE_P, "1 + cpu_core@mem_load_retired.l2_hit@R", "", NULL),
			"PEBS");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "1 + mem_load_retired.l2_hit:R", "", NULL), "PEBS");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "1 * #num_packages", "", NULL), "whole system");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "icp", "", NULL), "did you mean");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "(1 +", "", NULL), "ends where");
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, "1 2", "", NULL),
			"expected an operator at character 3");
}

TEST(limits)
{
	static char text[EXPR_MAX_BYTES + 2];

	memset(text, '(', 1000);
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, text, "", NULL), "nests deeper than the limit of 64");
	for (size_t i = 0; i < sizeof(text) - 1; i++)
		text[i] = "1+"[i % 2];
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, text, "", NULL), "limit of 16384 bytes");
	text[1001] = 0;
	EXPECT_NO_VALUE(evaluate(SKYLAKE_SP, text, "", NULL), "limit of 256 operators");
}

TEST(topdown_comes_from_ordinary_events)
{
	const char *events = "slots,uops_retired.slots,idq_uops_not_delivered.core,"
			     "topdown.backend_bound_slots,int_misc.uop_dropping,"
			     "topdown.memory_bound_slots,topdown.br_mispredict_slots";
	const double *counts = COUNTS(2000, 500, 420, 900, 20, 600, 160);

	EXPECT_NEAR(0.25, evaluate(SAPPHIRE_RAPIDS, "tma_retiring", events, counts));
	EXPECT_NEAR(0.20, evaluate(SAPPHIRE_RAPIDS, "tma_frontend_bound", events, counts));
	EXPECT_NEAR(0.45, evaluate(SAPPHIRE_RAPIDS, "tma_backend_bound", events, counts));
	EXPECT_NEAR(0.10, evaluate(SAPPHIRE_RAPIDS, "tma_bad_speculation", events, counts));
	EXPECT_NEAR(0.15, evaluate(SAPPHIRE_RAPIDS, "tma_core_bound", events, counts));
	EXPECT_NEAR(0.02, evaluate(SAPPHIRE_RAPIDS, "tma_machine_clears", events, counts));
	EXPECT_NEAR(0.25, evaluate(SKYLAKE_SP, "tma_retiring", "cycles,uops_retired.retire_slots",
				   COUNTS(100, 100)));
	EXPECT_NEAR(0.5, evaluate(GENOA, "retiring", "cycles,ex_ret_ops", COUNTS(100, 300)));
}

static double published_percent(const struct published *run, const char *metric)
{
	const struct cpu cpus[] = {
		[ON_ZEN_4] = GENOA,
		[ON_ZEN_5] = amd_cpu(0x1a, 0x02),
		[ON_SKYLAKE] = intel_cpu(6, 0x9e, 0, 0xf, 0x7),
		[ON_GRACEMONT] = ALDER_LAKE_E,
		[ON_GOLDEN_COVE] = intel_cpu(6, 0x97, CORE_PERFORMANCE, 0xff, 0xf),
	};
	double counts[ARRAY_SIZE(run->counts)] = { 0 };
	SCOPED_BUFFER(events);

	for (size_t i = 0; run->counts[i].name; i++) {
		buffer_add(&events, "%s%s", i ? "," : "", run->counts[i].name);
		counts[i] = run->counts[i].value;
	}
	return 100 * evaluate(cpus[run->cpu], metric, buffer_text(&events), counts);
}

/* perf counted some events more than once, in turns, and the fixture has one count of each. */
TEST(topdown_agrees_with_perf_on_real_counts)
{
	unsigned int figures = 0, close = 0;

	for (const struct published *run = published; run < published + ARRAY_SIZE(published);
	     run++) {
		for (const struct published_figure *perfs = run->percents; perfs->name; perfs++) {
			double ours = published_percent(run, perfs->name);

			EXPECT_TRUE(fabs(ours - perfs->value) <= 1.2)
			TH_LOG("%s is %g, not %g: %s", perfs->name, ours, perfs->value, error.text);
			close += fabs(ours - perfs->value) <= 0.1;
			figures++;
		}
	}
	EXPECT_EQ(79U, figures);
	EXPECT_GE(close, 69U);
}

static bool has_node(const struct metric_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->metrics[i].name, name))
			return true;
	return false;
}

TEST(every_topdown_node_has_its_inputs)
{
	static const char *const leaves[] = { "tma_l1_bound",	"tma_l2_bound",	   "tma_l3_bound",
					      "tma_dram_bound", "tma_store_bound", "tma_mite" };
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		struct counter_set set = module_counters(&cpu, true);
		struct metric_list all = { 0 }, first = { 0 };
		struct event_list inputs = { 0 };

		/* The tables of the very newest models have no metrics yet. */
		if (!cpu_is(&cpu, FROM(HASWELL, LION_COVE) | FROM(ZEN4, ZEN5)) || cpu.model == 0xcc)
			continue;
		ASSERT_EQ(0, metric_list_parse(catalog_for(cpu), "topdown3", &all, &error))
		TH_LOG("model %#x: %s", cpu.model, error.text);
		EXPECT_GE(all.count, 12U);
		for (size_t i = 0; i < all.count; i++) {
			EXPECT_EQ(0, all.metrics[i].missing.code)
			TH_LOG("model %#x, %s: %s", cpu.model, all.metrics[i].name,
			       all.metrics[i].missing.text);
		}
		for (size_t i = 0; cpu_is(&cpu, ON_BIG) && i < ARRAY_SIZE(leaves); i++)
			EXPECT_TRUE(
				has_node(&all, leaves[i]) ||
				(strstr(leaves[i], "dram") && has_node(&all, "tma_l3_miss_bound")));

		/* Level 1 fits in one round, so a span can measure it. */
		ASSERT_EQ(0, metric_list_parse(catalog_for(cpu), "topdown", &first, &error));
		ASSERT_EQ(0, metric_list_add_inputs(&first, MODE_USER, &inputs, &error));
		EXPECT_EQ(cpu_is(&cpu, ON_AMD) ? 5U : 4U, first.count);
		EXPECT_EQ(1U, place_events(inputs.events, inputs.count, &set, 9, NULL))
		TH_LOG("model %#x", cpu.model);
		metric_list_free(&all);
		metric_list_free(&first);
		event_list_free(&inputs);
	}
}

TEST(every_formula_of_every_table_compiles)
{
	size_t compiled = 0;
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		const struct table *table = catalog_table(catalog_for(cpu));

		for (size_t i = 0; i < table->metric_count; i++, compiled++) {
			struct table_metric source = table->metrics[i];
			struct metric metric;

			EXPECT_EQ(0, metric_compile(catalog_for(cpu), &source, 0, &metric, &error))
			TH_LOG("%s in %s: %s", source.name, table->directory, error.text);
			metric_free(&metric);
		}
	}
	EXPECT_GT(compiled, 4000U);
}

TEST_HARNESS_MAIN
