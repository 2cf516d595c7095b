// SPDX-License-Identifier: GPL-2.0
/* The events that only stat counts, encoded for a made-up tree of PMUs. */
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "analysis/system/bandwidth.h"
#include "analysis/system/describe.h"
#include "analysis/system/extension.h"
#include "common/events/list.h"
#include "common/metrics/evaluate.h"
#include "common/metrics/select.h"
#include "common/support/array.h"

#include <ftw.h>
#include <sys/stat.h>

#define BASIC "format/event=config:0-7 format/umask=config:8-15 cpumask=0,28 "
#define MIB(name) "events/" name ".scale=6.103515625e-5 events/" name ".unit=MiB "
#define GRANITE_RAPIDS intel_cpu(6, 0xad, 0, 0xff, 0xf)

FIXTURE(host)
{
	char directory[32];
	struct system system;
	struct catalog catalog;
	struct buffer said;
	unsigned int last_type;
};

FIXTURE_SETUP(host)
{
	strcpy(self->directory, "/tmp/rawpmu-pmus-XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->directory));
	self->last_type = 19;
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static void forget_cpu(FIXTURE_DATA(host) * self)
{
	catalog_free(&self->catalog);
	system_free(&self->system);
}

FIXTURE_TEARDOWN(host)
{
	forget_cpu(self);
	buffer_free(&self->said);
	nftw(self->directory, remove_file, 8, FTW_DEPTH);
}

static void use_cpu(FIXTURE_DATA(host) * self, struct cpu cpu)
{
	forget_cpu(self);
	system_init(&self->system);
	self->system.pmu_directory = self->directory;
	catalog_init(&self->catalog, &cpu);
	self->catalog.extension = &self->system.extension;
}

/* @files is a list of PATH=TEXT, after spaces. The PMUs' types count up from 20. */
static void add_pmu(FIXTURE_DATA(host) * self, const char *name, const char *files)
{
	static const char *const folders[] = { "", "format", "events" };
	char text[1024], path[256], *rest;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		snprintf(path, sizeof(path), "%s/%s/%s", self->directory, name, folders[i]);
		mkdir(path, 0700);
	}
	snprintf(text, sizeof(text), "type=%u %s", ++self->last_type, files);
	for (char *file = strtok_r(text, " ", &rest); file; file = strtok_r(NULL, " ", &rest)) {
		FILE *out;

		snprintf(path, sizeof(path), "%s/%s/%s", self->directory, name, strsep(&file, "="));
		out = fopen(path, "w");
		if (!out)
			abort();
		fprintf(out, "%s\n", file);
		fclose(out);
	}
}

/* Says "type:config[+config1]" for each part, with " | " between events. */
static const char *say_events(FIXTURE_DATA(host) * self, const struct event_list *list)
{
	for_each_item(event, list->events, list->count) {
		buffer_add(&self->said, "%s", event == list->events ? "" : " |");
		if (!event->system)
			buffer_add(&self->said, " core:%llx", (long long)event->config);
		for (size_t i = 0; event->system && i < event->system->part_count; i++) {
			struct perf_event_attr attr;

			describe_system_part(event, &event->system->parts[i], &attr);
			buffer_add(&self->said, " %u:%llx", attr.type, attr.config);
			if (attr.config1)
				buffer_add(&self->said, "+%llx", attr.config1);
		}
	}
	return buffer_text(&self->said) + !!self->said.length;
}

/* Returns the encodings or the error. The next call overwrites the text. */
static const char *encode(FIXTURE_DATA(host) * self, const char *text)
{
	static struct rawpmu_error error;
	struct event_list list = { 0 };
	const char *said = error.text;

	buffer_free(&self->said);
	if (!event_list_parse(&self->catalog, text, MODE_USER, &list, &error))
		said = say_events(self, &list);
	event_list_free(&list);
	return said;
}

/* Returns the inputs' encodings and then the metrics, if each input counts 1,000 in 2 seconds. */
static const char *measure(FIXTURE_DATA(host) * self, const char *names)
{
	static struct rawpmu_error reason;
	struct metric_list metrics = { 0 };
	struct event_list events = { 0 };
	double counts[EVENTS_MAX];
	bool failed;

	buffer_free(&self->said);
	failed = add_bandwidth_metrics(&self->catalog, &reason, &reason) || reason.code ||
		 metric_list_parse(&self->catalog, names, &metrics, &reason) ||
		 metric_list_add_inputs(&metrics, MODE_USER, &events, &reason);
	say_events(self, &events);
	for (size_t i = 0; i < events.count; i++)
		counts[i] = 1000 * (events.events[i].system ? events.events[i].system->scale : 1);
	for_each_item(metric, metrics.metrics, metrics.count) {
		struct readings readings = { events.events, counts, events.count, .seconds = 2 };

		buffer_add(&self->said, " = %g", metric_evaluate(metric, &readings, NULL));
	}
	event_list_free(&events);
	metric_list_free(&metrics);
	return failed ? reason.text : buffer_text(&self->said) + 1;
}

/* The expected codes are those that Linux's drivers give to cas_count_read and cas_count_write. */
TEST_F(host, bandwidth_on_intels_servers)
{
	add_pmu(self, "uncore_imc_0", BASIC);
	add_pmu(self, "uncore_imc_1", BASIC);
	add_pmu(self, "uncore_imc_free_running_0", BASIC "events/data_read=event=0xff");
	use_cpu(self, BROADWELL_WITHOUT_SMT);
	EXPECT_STREQ("20:304 21:304 | 20:c04 21:c04 = 32000 = 32000",
		     measure(self, "memory-bandwidth"));
	use_cpu(self, SKYLAKE_SP);
	EXPECT_STREQ("20:304 21:304 | 20:c04 21:c04 = 32000 = 32000",
		     measure(self, "memory-bandwidth"));
	use_cpu(self, ICE_LAKE);
	EXPECT_STREQ("20:f04 21:f04 | 20:3004 21:3004 = 32000 = 32000",
		     measure(self, "memory-bandwidth"));
	use_cpu(self, SAPPHIRE_RAPIDS);
	EXPECT_STREQ("20:cf05 21:cf05 | 20:f005 21:f005 = 32000 = 32000",
		     measure(self, "memory-bandwidth"));
	use_cpu(self, GRANITE_RAPIDS);
	EXPECT_STREQ("20:f005 21:f005 | 20:f006 21:f006 = 64000",
		     measure(self, "Memory_Write_Bandwidth"));
}

TEST_F(host, bandwidth_on_intels_desktops)
{
	add_pmu(self, "uncore_imc",
		BASIC
		"events/data_reads=event=0x01 events/data_writes=event=0x02 " MIB("data_reads")
			MIB("data_writes"));
	use_cpu(self, intel_cpu(6, 0x9e, 0, 0xf, 0x7));
	EXPECT_STREQ("20:1 | 20:2 = 32000 = 32000", measure(self, "memory-bandwidth"));
	for (int i = 0; i < 2; i++)
		add_pmu(self, i ? "uncore_imc_free_running_1" : "uncore_imc_free_running_0",
			BASIC "events/data_read=event=0xff,umask=0x20 " MIB(
				"data_read") "events/data_write=event=0xff,umask=0x30 " MIB("data_write"));
	use_cpu(self, ALDER_LAKE_E);
	EXPECT_STREQ("21:20ff 22:20ff | 21:30ff 22:30ff = 32000 = 32000",
		     measure(self, "memory-bandwidth"));
}

TEST_F(host, bandwidth_that_cannot_be_counted_has_a_reason)
{
	use_cpu(self, GENOA);
	EXPECT_HAS(measure(self, "memory-bandwidth"),
		   "no PMU amd_umc: try `sudo modprobe amd_uncore`");
	use_cpu(self, MILAN);
	EXPECT_HAS(measure(self, "memory-bandwidth"), "-M nps1_die_to_dram");
	use_cpu(self, SKYLAKE_SP);
	EXPECT_HAS(measure(self, "memory-bandwidth"),
		   "no PMU uncore_imc: try `sudo modprobe intel_uncore`");
	use_cpu(self, ALDER_LAKE_E);
	EXPECT_HAS(measure(self, "memory-bandwidth"),
		   "no PMU uncore_imc: try `sudo modprobe intel_uncore`");
}

TEST_F(host, fields_go_where_the_kernel_says)
{
	add_pmu(self, "uncore_cha_0",
		"cpumask=0 format/event=config:0-7 format/umask=config:8-15,32-63 "
		"format/thresh=config:24-31 format/filter_tid=config1:0-9");
	add_pmu(self, "uncore_iio_0",
		BASIC "format/ch_mask=config:36-47 format/fc_mask=config:48-50");
	add_pmu(self, "uncore_upi_0", BASIC);
	use_cpu(self, SAPPHIRE_RAPIDS);
	EXPECT_STREQ("20:c817fe00000135", encode(self, "UNC_CHA_TOR_INSERTS.IA_MISS_DRD"));
	EXPECT_STREQ("20:c817fe02000135+3",
		     encode(self, "cha/thresh=2,unc_cha_tor_inserts.ia_miss_drd,filter_tid=3/"));
	EXPECT_STREQ("20:135", encode(self, "unc_cha_tor_inserts.ia_miss_drd/umask=1/"));
	EXPECT_STREQ("21:7001000000483", encode(self, "unc_iio_data_req_of_cpu.mem_read.part0"));
	EXPECT_STREQ("20:1234+5 | 20:1234",
		     encode(self, "uncore_cha/config=0x1234,config1=5/, cha_0/r1234/"));
	EXPECT_HAS(encode(self, "upi/event=1,umask=0x100/"),
		   "too wide for the 8 bits that uncore_upi_0 has");
	EXPECT_HAS(encode(self, "upi/evnt=1/"), "no event or term 'evnt'");
	EXPECT_HAS(encode(self, "upi/event=1,umask=one/"), "needs a decimal or 0x number");
	EXPECT_HAS(encode(self, "unc_m_cas_count.rd"), "no PMU uncore_imc");
	EXPECT_HAS(encode(self, "nothing/event=1/"), "no PMU nothing");
}

TEST_F(host, a_name_finds_every_pmu_of_one_kind)
{
	const char *files = BASIC "events/clockticks=event=0xff events/reads=event=4,umask=3";

	add_pmu(self, "uncore_imc_2", files);
	add_pmu(self, "uncore_imc_10", files);
	add_pmu(self, "uncore_imc_free_running_0", BASIC "events/clockticks=event=0xff");
	use_cpu(self, SKYLAKE_SP);
	EXPECT_STREQ("20:304 21:304 | 20:304 21:304 | 20:304 21:304 | 20:304 21:304 | 21:304",
		     encode(self,
			    "imc/reads/ uncore_imc/READS/ *imc*/event=reads/ reads imc_10/reads/"));
	EXPECT_HAS(encode(self, "clockticks"), "their counts do not add up");
	EXPECT_HAS(encode(self, "imc/reads,clockticks/"), "a second event");
}

TEST_F(host, a_formula_knows_how_many_pmus_it_adds_up)
{
	add_pmu(self, "uncore_imc_0", BASIC);
	for (int i = 0; i < 2; i++)
		add_pmu(self, i ? "uncore_cha_1" : "uncore_cha_0", BASIC);
	use_cpu(self, SAPPHIRE_RAPIDS);
	self->system.sockets_in_a_line = 5;
	/* In GHz: the ticks over the PMUs, the sockets and the seconds. */
	EXPECT_STREQ("21:1 22:1 = 5e-08", measure(self, "uncore_frequency"));
	use_cpu(self, SAPPHIRE_RAPIDS);
	self->system.sockets_in_a_line = 0;
	EXPECT_HAS(measure(self, "uncore_frequency"), "nan");
}

TEST_F(host, perfs_modifiers_are_told_from_libpfms)
{
	struct perf_event_attr attr = { 0 };
	struct event_list list = { 0 };

	use_cpu(self, SKYLAKE_SP);
	EXPECT_STREQ("core:3c | core:3c | core:c0 | core:184010e",
		     encode(self,
			    "cycles:I,cycles:e,{instructions:ppp}:WS,UOPS_ISSUED:ANY:c=1:i:e"));
	EXPECT_STREQ("core:4010e | core:8001c2 | core:10e",
		     encode(self, "uops_issued.any:e,r1c2:I,{uops_issued.any}:e"));
	EXPECT_HAS(encode(self, "cycles:h"), "no hypervisor mode");
	EXPECT_HAS(encode(self, "MEM_LOAD_RETIRED:L1_MIS"),
		   "did you mean mem_load_retired.l1_miss");
	ASSERT_EQ(0, event_list_parse(&self->catalog, "{cpu/r3c,name=x/kH,branches:G}:D", MODE_USER,
				      &list, NULL));
	EXPECT_STREQ("x", list.events[0].name);
	EXPECT_EQ(MODE_KERNEL, list.events[0].modes);
	describe_modifiers(&list.events[0], true, &attr);
	EXPECT_TRUE(attr.pinned && attr.exclude_guest && !attr.exclude_host);
	EXPECT_STREQ("branches:G", list.events[1].name);
	describe_modifiers(&list.events[1], false, &attr);
	EXPECT_TRUE(!attr.pinned && !attr.exclude_guest && attr.exclude_host);
	event_list_free(&list);
}

TEST_F(host, the_kernel_encodes_breakpoints_and_the_other_cache_events)
{
	use_cpu(self, SKYLAKE_SP);
	EXPECT_STREQ(
		"3:6 | 3:10106 | 3:200 | 5:0+1000 | core:3c",
		encode(self,
		       "node-loads,node-store-misses,cpu/l1d-prefetch/,mem:0x1000/8:w,cycles"));
	EXPECT_HAS(encode(self, "mem:main"), "mem:ADDRESS");
}

TEST_HARNESS_MAIN
