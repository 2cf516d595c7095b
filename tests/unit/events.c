// SPDX-License-Identifier: GPL-2.0
/* Spellings, refusals, and every event of every table. */
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "common/events/generic.h"
#include "common/events/list.h"
#include "common/events/presets.h"
#include "common/events/rules.h"
#include "common/events/spec.h"
#include "common/placement/clash.h"
#include "common/placement/excess.h"
#include "common/support/text.h"

/* Returns "config[+extra]:modes" for each event, or the error. The next call overwrites it. */
static const char *encode(struct cpu cpu, const char *text)
{
	static struct buffer result;
	struct rawpmu_error error;
	struct event_list list = { 0 };

	buffer_free(&result);
	if (event_list_parse(catalog_for(cpu), text, MODE_USER, &list, &error)) {
		buffer_add(&result, "%s", error.text);
		list.count = 0;
	}
	for (size_t i = 0; i < list.count; i++) {
		const struct event *event = &list.events[i];

		buffer_add(&result, "%s%llx", i ? " " : "", (long long)event->config);
		if (event->has_extra)
			buffer_add(&result, "+%llx", (long long)event->extra_value);
		buffer_add(&result, ":%s", modes_name(event->modes));
	}
	event_list_free(&list);
	return buffer_text(&result);
}

TEST(spellings_that_mean_the_same)
{
	static const char *const spellings[] = {
		"cycle_activity.stalls_l3_miss",
		"CYCLE_ACTIVITY.STALLS_L3_MISS",
		"CYCLE_ACTIVITY:STALLS_L3_MISS",
		"spr::cycle_activity:stalls_l3_miss:u=1:k=0",
		"CYCLE_ACTIVITY.STALLS_L3_MISS:USER",
		"r60006a3",
		"R0x060006A3:U",
		"cpu/event=0xa3,umask=6,cmask=6,name=x/u",
		"cpu/ cmask = 6,\r\n umask=0x06, event=163 /",
		"cpu/config=0x60006a3/:u",
		"cpu/r6a3,cmask=6/",
		"cpu/cycle_activity.stalls_l3_miss,name='a,b/c'/",
		"cpu_core/cycle_activity.stalls_total,umask=6,cmask=6/",
		"r6a3:c=6",
		"r6a3:c6",
		"r65306a3",
		"cpu/config=0x65106a3/",
		"{r60006a3}",
		"\xef\xbb\xbf\r\n\t r60006a3 ,\r\n\r\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		EXPECT_STREQ("60006a3:u", encode(SAPPHIRE_RAPIDS, spellings[i]));
}

TEST(lists_groups_and_modes)
{
	EXPECT_STREQ("3c:u c0:k c4:uk", encode(SKYLAKE_SP, "cycles, instructions:k\nbranches:uk,"));
	EXPECT_STREQ("3c:k c0:u 1c2:k c5:u",
		     encode(SKYLAKE_SP,
			    "{ cycles,instructions:u, cpu/event=0xc2,umask=1/ }:k branch-misses"));
	EXPECT_STREQ("3c:k c0:k 412e:k c5:k", encode(SKYLAKE_SP, "@DEFAULT:k"));
	EXPECT_STREQ("c0:u 3c:u 412e:u c5:u", encode(SKYLAKE_SP, "instructions,@default"));
	EXPECT_STREQ("184010e:k", encode(SKYLAKE_SP, "UOPS_ISSUED:ANY:c=1:i:e:k"));
	EXPECT_STREQ("18d1:u", encode(SKYLAKE_SP, "MEM_LOAD_RETIRED:L1_MISS:L2_MISS"));
}

TEST(a_cache_event_has_all_of_perfs_spellings)
{
	const char *const spellings[] = { "LLC-misses", "llc-miss", "LLC-read-misses",
					  "LLC-misses-loads", "cpu/LLC-loads-miss/" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		EXPECT_STREQ("1b7+3ffc020001:u", encode(SKYLAKE_SP, spellings[i]));
	EXPECT_STREQ("81d0:u 82d0:u e49:u c5:u",
		     encode(SKYLAKE_SP, "l1d,L1-data-write-ops,d-tlb-stores-miss,bpu-misses"));
}

TEST(one_name_on_different_cpus)
{
	EXPECT_STREQ("10e:u", encode(ICE_LAKE, "uops_issued.any"));
	EXPECT_STREQ("1ae:u", encode(SAPPHIRE_RAPIDS, "uops_issued.any"));
	EXPECT_STREQ("412e:u 1b7+3ffc020001:u", encode(SKYLAKE_SP, "cache-misses,LLC-load-misses"));
	EXPECT_STREQ("964:u 1060:u", encode(MILAN, "cache-misses,L1-icache-load-misses"));
	EXPECT_STREQ("1000000c7:u", encode(MILAN, "cpu/event=0x1c7/"));
	EXPECT_STREQ("1000001a0:u", encode(GENOA, "de_no_dispatch_per_slot.no_ops_from_frontend"));
	EXPECT_STREQ("100000001c4:u", encode(ARROW_LAKE_P, "cpu/event=0xc4,umask=0x101/"));
	EXPECT_STREQ("c0:u 3c:u 300:u 400:u",
		     encode(ICE_LAKE, "inst_retired.any cpu_clk_unhalted.thread ref-cycles slots"));
	EXPECT_STREQ("3c:u 412e:u 1c2:u", encode(UNKNOWN_INTEL, "cycles,cache-misses,r01c2"));
}

TEST(refusals)
{
	const struct {
		struct cpu cpu;
		const char *text, *reason;
	} cases[] = {
		{ SKYLAKE_SP, "cycle_activity.stalls_l3_mis",
		  "did you mean cycle_activity.stalls_l3_miss" },
		{ SKYLAKE_SP, "L1-dcache-load-mises", "did you mean L1-dcache-load-misses" },
		{ ICE_LAKE, "uops_retired.retire_slots", "did you mean uops_retired.slots?" },
		{ SKYLAKE_SP, "cycles,,instructions", "empty item" },
		{ SKYLAKE_SP, "cpu/event=0x3c,umask=0x100/", "too wide for the field's 8 bits" },
		{ SKYLAKE_SP, "cpu/event=0x1c7/", "too wide" },
		{ MILAN, "cpu/event=0x1000/", "too wide for the field's 12 bits" },
		{ SKYLAKE_SP, "cpu/event=0x3c,inv=2/", "too wide" },
		{ SKYLAKE_SP, "cpu/event=0xc6,umask=1,frontend=0x1000000/", "too wide" },
		{ SKYLAKE_SP, "r10000000000000000", "at most 64 bits" },
		{ SKYLAKE_SP, "r5b00c0", "sets bits 0x80000," },
		{ SKYLAKE_SP, "node-loads", "only `rawpmu stat`" },
		{ SKYLAKE_SP, "L2-load-misses", "last-level cache" },
		{ SKYLAKE_SP, "LLC-", "unknown event" },
		{ SKYLAKE_SP, "cycles:H", "unknown modifier 'H'" },
		{ SKYLAKE_SP, "cpu/event=0x3c,event=0xc0/", "given twice" },
		{ SKYLAKE_SP, "cpu/umask=1/", "names no event" },
		{ SKYLAKE_SP, "cpu/event=0x3c", "closing /" },
		{ SKYLAKE_SP, "cpu/event=0x3c,offcore_rsp=1/", "takes no extra value" },
		{ SKYLAKE_SP, "cpu/event=0xb7,umask=1,frontend=1/", "does not go with" },
		{ SKYLAKE_SP, "r01b7", "offcore_rsp=" },
		{ SKYLAKE_SP, "offcore_response", "offcore_rsp=" },
		{ SKYLAKE_SP, "cpu_clk_unhalted.thread_any", "sibling" },
		{ SKYLAKE_SP, "mem_trans_retired.load_latency_gt_4", "PEBS" },
		{ SKYLAKE_SP, "unc_m_cas_count.rd", "uncore" },
		{ SKYLAKE_SP, "uncore_imc/event=4/", "uncore" },
		{ GENOA, "l3_lookup_state.l3_miss", "uncore" },
		{ GENOA, "LLC-load-misses", "dram-fills" },
		{ SKYLAKE_SP, "page-faults", "software event" },
		{ SKYLAKE_SP, "slots", "Skylake has no event for slots" },
		{ ICE_LAKE, "topdown-retiring", "PERF_METRICS" },
		{ ICE_LAKE, "r8000", "PERF_METRICS" },
		{ ICE_LAKE, "cpu/slots,cmask=1/", "fixed counter" },
		{ ALDER_LAKE_E, "idq.dsb_uops", "another core type (cpu_core)" },
		{ ALDER_LAKE_E, "cpu_core/cycles/", "core type cpu_core" },
		{ UNKNOWN_INTEL, "uops_issued.any", "has no table for GenuineIntel family 21" },
		{ SKYLAKE_SP, "{cycles,{instructions}}", "cannot nest" },
		{ SKYLAKE_SP, "{cycles", "lacks its }" },
		{ SKYLAKE_SP, "cycles}", "} with no {" },
		{ SKYLAKE_SP, "{}", "empty" },
		{ SKYLAKE_SP, "cycles:z", "unknown modifier 'z'" },
		{ SKYLAKE_SP, "@cash", "@cache" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_HAS(encode(cases[i].cpu, cases[i].text), cases[i].reason);
}

TEST(what_the_tables_get_wrong_is_corrected_or_refused)
{
	EXPECT_STREQ("100000000c4:u 100000000c5:u 100000000d1:u c4:u",
		     encode(ARROW_LAKE_P,
			    "br_inst_retired.cond_taken_fwd,br_misp_retired.cond_taken_fwd,"
			    "mem_load_retired.l1_hit_l1,br_inst_retired.all_branches"));
	EXPECT_STREQ("40000000044:u 100000000c4:u 8000000000c5:u 100000000d1:u 100000000d3:u",
		     encode(PANTHER_LAKE_P,
			    "mem_store_retired.memside_cache,br_inst_retired.far_branch,"
			    "br_misp_retired.all_branches_tpebs,mem_load_retired.l1_hit_l1,"
			    "mem_load_l3_miss_retired.memside_cache"));
	EXPECT_STREQ("100000000c2:u", encode(PANTHER_LAKE_E, "uops_retired.x87"));
	EXPECT_STREQ("60c7:u", encode(SKYLAKE_SP, "fp_arith_inst_retired.8_flops"));
	EXPECT_HAS(encode(NOVA_LAKE_P, "br_inst_retired.far_branch"), "lost its second unit mask");
	EXPECT_HAS(encode(amd_cpu(0x1a, 0x50), "fp_ret_sse_avx_ops.packed_half_flops"),
		   "the encoding of another event");
}

/* With no unit mask, an event is all of its kind. Any narrower name for it is a wrong count. */
TEST(no_narrow_event_is_encoded_as_all_branches)
{
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		const struct table *table = catalog_table(catalog_for(cpu));

		for (size_t i = 0; cpu_is(&cpu, ON_INTEL) && i < table->event_count; i++) {
			const struct table_event *entry = &table->events[i];

			if (entry->scope != SCOPE_CORE || entry->flaw ||
			    (entry->config != 0xc4 && entry->config != 0xc5))
				continue;
			EXPECT_TRUE(contains(entry->name, ".all_branches"))
			TH_LOG("%s in %s", entry->name, table->directory);
		}
	}
}

TEST(an_event_that_shares_anothers_encoding_has_a_caveat)
{
	struct catalog *catalog = catalog_for(BROADWELL_WITHOUT_SMT);
	struct event_list list = { 0 };
	SCOPED_BUFFER(notes);

	ASSERT_EQ(0,
		  event_list_parse(catalog,
				   "br_inst_retired.near_call_r3,br_inst_retired.near_call_r3:uk",
				   MODE_USER, &list, NULL));
	add_event_caveats(&catalog->cpu, list.events, 1, &notes);
	EXPECT_EQ(0U, notes.length);
	add_event_caveats(&catalog->cpu, list.events, 2, &notes);
	EXPECT_HAS(buffer_text(&notes), "counts the kernel's calls too");
	event_list_free(&list);
}

static uint32_t counters_for(struct cpu cpu, const char *text)
{
	struct event event;

	if (event_parse(catalog_for(cpu), text, MODE_USER, &event, NULL))
		return 0;
	return event_counters(&event) & 0xff;
}

TEST(the_counters_that_appear_with_smt_off)
{
	EXPECT_EQ(0xffU, counters_for(SKYLAKE_WITHOUT_SMT, "cycle_activity.stalls_total"));
	EXPECT_EQ(0x0fU, counters_for(SKYLAKE_WITHOUT_SMT, "cycle_activity.stalls_mem_any"));
	EXPECT_EQ(0x0fU, counters_for(SKYLAKE_WITHOUT_SMT, "r140014a3"));
	EXPECT_EQ(0x0fU, counters_for(SKYLAKE_WITHOUT_SMT, "br_inst_retired.all_branches_pebs"));
	EXPECT_EQ(0x0fU, counters_for(BROADWELL_WITHOUT_SMT, "branches"));
	EXPECT_EQ(0xffU, counters_for(BROADWELL_WITHOUT_SMT, "branches:uk"));
	EXPECT_EQ(0xffU, counters_for(BROADWELL_WITHOUT_SMT, "uops_issued.any:uk"));
	EXPECT_EQ(0x0fU, counters_for(BROADWELL_WITHOUT_SMT, "uops_issued.any:uk:c=1:i"));
	EXPECT_EQ(0x0fU, counters_for(BROADWELL_WITHOUT_SMT, "idq_uops_not_delivered.core:uk"));
	EXPECT_EQ(0x0fU, counters_for(BROADWELL_WITHOUT_SMT, "fp_arith_inst_retired.scalar:uk"));
}

TEST(limits)
{
	static char text[EVENT_LIST_MAX_BYTES + 2];

	memset(text, 'a', EVENT_NAME_SIZE);
	EXPECT_HAS(encode(SKYLAKE_SP, text), "limit of 191 characters");
	for (size_t i = 0; i < sizeof(text) - 1; i++)
		text[i] = "rc0,"[i % 4];
	EXPECT_HAS(encode(SKYLAKE_SP, text), "limit of 32768 bytes");
	text[4UL * (EVENTS_MAX + 1)] = 0;
	EXPECT_HAS(encode(SKYLAKE_SP, text), "the limit is 256");
}

TEST(a_table_with_too_long_a_name_is_refused)
{
	static const char *const keys[] = { "EventName", "MetricName" };
	struct cpu cpu = SKYLAKE_SP;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct rawpmu_error error;
		struct table table = { 0 };
		struct buffer json = { 0 };

		buffer_add(&json, "[{\"EventCode\": \"1\", \"%s\": \"%0*d\"}]", keys[i],
			   EVENT_NAME_SIZE, 0);
		ASSERT_EQ(-EBADMSG, table_add_json(&table, &cpu, buffer_take(&json), &error));
		EXPECT_HAS(error.text, "limit of 191 characters");
		table_free(&table);
	}
}

TEST(a_suffix_is_added_whole_or_refused)
{
	char name[EVENT_NAME_SIZE] = "";

	memset(name, 'a', EVENT_NAME_SIZE - 3);
	EXPECT_EQ(-E2BIG, add_modes_suffix(name, MODE_USER | MODE_KERNEL, NULL));
	EXPECT_EQ(0, add_modes_suffix(name, MODE_KERNEL, NULL));
	EXPECT_STREQ("a:k", name + EVENT_NAME_SIZE - 4);
}

static bool is_fair_refusal(const char *reason)
{
	return strstr(reason, "PEBS") || strstr(reason, "AnyThread") ||
	       strstr(reason, "would count something else") ||
	       has_prefix(reason, "event 'offcore_response'");
}

TEST(every_core_event_of_every_table)
{
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		struct catalog *catalog = catalog_for(cpu);
		const struct table *table = catalog_table(catalog);
		struct counter_set set = module_counters(&cpu, true);
		size_t placed = 0;

		for (size_t i = 0; i < table->event_count; i++) {
			struct rawpmu_error error;
			struct event event;
			bool worked;

			if (table->events[i].scope != SCOPE_CORE)
				continue;
			worked = !event_parse(catalog, table->events[i].name, MODE_USER, &event,
					      &error) &&
				 place_or_explain(&(struct event_list){ &event, 1, 0 }, &set, 1,
						  NULL, &error) == 1;
			placed += worked;
			EXPECT_TRUE(worked || is_fair_refusal(error.text))
			TH_LOG("%s: %s", table->directory, error.text);
		}
		EXPECT_GT(placed, 50U)
		TH_LOG("family %u model %#x: %s", cpu.family, cpu.model, catalog->problem.text);
	}
}

/* generic.c has its own encodings, which must equal the table's for the same native name. */
TEST(generic_events_agree_with_the_tables)
{
	struct cpu cpu;
	int compared = 0;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		const char *name;

		for (size_t i = 0; (name = generic_name(i, NULL)); i++) {
			struct event generic, native;

			if (event_parse(catalog_for(cpu), name, MODE_USER, &generic, NULL) ||
			    event_parse(catalog_for(cpu), generic.native, MODE_USER, &native, NULL))
				continue;
			compared++;
			EXPECT_EQ(0, event_find_same(&generic, 1, &native, false))
			TH_LOG("%s on model %#x is %llx, but %s is %llx", name, cpu.model,
			       (long long)generic.config, generic.native, (long long)native.config);
		}
	}
	EXPECT_GT(compared, 400);
}

/* Without a table the rules decide, and they must never allow what a table forbids. */
TEST(built_in_constraints_are_no_looser_than_the_tables)
{
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		const struct table *table = catalog_table(catalog_for(cpu));

		for (size_t i = 0; cpu_is(&cpu, ON_BIG) && i < table->event_count; i++) {
			const struct table_event *entry = &table->events[i];

			/* Event 0xcd and total_cycles_ps are only for sampling. */
			if (entry->scope != SCOPE_CORE || !entry->counters ||
			    (entry->config & 0xff) == 0xcd ||
			    same_name(entry->name, "inst_retired.total_cycles_ps"))
				continue;
			EXPECT_EQ(0U,
				  counters_by_rule(&cpu, entry->config) & cpu.gp & ~entry->counters)
			TH_LOG("%s (%llx, counters %x) in %s", entry->name,
			       (long long)entry->config, entry->counters, table->directory);
		}
	}
}

TEST(every_preset_fits_one_round_everywhere)
{
	const struct preset *preset;
	struct cpu cpu;

	for (size_t n = 0; nth_cpu(n, &cpu); n++) {
		for (size_t i = 0; (preset = preset_at(i)); i++) {
			struct counter_set set = module_counters(&cpu, false);
			struct event_list list = { 0 };

			ASSERT_EQ(0, event_list_parse(catalog_for(cpu), preset->name, MODE_USER,
						      &list, NULL));
			place_drop_excess(&list, &set, NULL);
			EXPECT_EQ(1U, place_events(list.events, list.count, &set, 9, NULL));
			EXPECT_GE(list.count, 3U)
			TH_LOG("%s on model %#x", preset->name, cpu.model);
			event_list_free(&list);
		}
	}
}

TEST_HARNESS_MAIN
