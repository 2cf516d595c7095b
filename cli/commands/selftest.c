// SPDX-License-Identifier: MIT
#include "common/events/spec.h"
#include "common/cpu/tsc.h"
#include "common/support/switch_away.h"
#include "options/options.h"
#include "os/cpu_mask.h"
#include "os/memory.h"
#include "common/support/median.h"
#include "probe/session/session.h"
#include "view/findings.h"
#include "view/text.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static struct {
	int cpu;
	bool json;
} settings = { .cpu = ANY_CPU };

static const struct command_option options[] = {
	OPT_CPU(&settings.cpu, "the CPU (default: the last one that is allowed)"),
	OPT_JSON(&settings.json),
	OPT_END,
};

enum { RUNS = 301, TURNS = 1000, LOOP_INSTRUCTIONS = 2 * TURNS + 1, FLAG_TRIES = 5 };
enum { COST_NS, COST_CYCLES, COST_INSTRUCTIONS, COST_QUANTITIES };
enum { STATISTICS = 3 }; /* the least, the median and the 99th percentile */

struct test {
	struct checks checks;
	struct catalog catalog;
	struct rawpmu_opts opts;
	int64_t costs[FENCES][COST_QUANTITIES][STATISTICS]; /* of an empty span */
};

/* The commonest count of the loop, or its median. */
struct typical {
	int64_t value;
	double share; /* of the runs that gave the commonest count */
};

/* Real counters overcount now and then, so no single run can be judged. */
static struct typical count_loop(const struct rawpmu *pmu, unsigned int event, bool by_median)
{
	struct typical typical = { RAWPMU_NO_COUNT, 0 };
	int64_t values[RUNS];
	size_t clean = 0, longest = 0;

	for (int attempt = 0; attempt < 20 * RUNS && clean < RUNS; attempt++) {
		struct rawpmu_span span;

		rawpmu_begin(pmu, &span);
		__asm__ volatile("mov %0, %%ecx\n1: dec %%ecx\njnz 1b"
				 :
				 : "i"(TURNS)
				 : "ecx", "cc");
		rawpmu_end(pmu, &span);
		values[clean] = rawpmu_count(pmu, &span, event);
		clean += !rawpmu_flags(pmu, &span);
	}
	typical.value = clean ? median(values, clean) : RAWPMU_NO_COUNT;
	for (size_t start = 0, end = 0; !by_median && start < clean; start = end) {
		while (end < clean && values[end] == values[start])
			end++;
		if (end - start > longest)
			typical = (struct typical){ values[start], (double)(longest = end - start) /
									   (double)clean };
	}
	return typical;
}

static void judge_counter(struct test *t, const char *name, const struct rawpmu *pmu,
			  unsigned int event)
{
	const struct event *what = &pmu->session->events.events[event];
	bool exact = what->config == CONFIG_INSTRUCTIONS || !strcmp(what->name, "branches");
	int64_t expected = what->config == CONFIG_INSTRUCTIONS ? LOOP_INSTRUCTIONS : TURNS;
	struct typical typical = count_loop(pmu, event, !exact);

	if (exact)
		add_check(&t->checks, name, typical.value == expected ? GOOD : BAD,
			  "%s: %s in %.0f%% of the runs, and %s is right", what->name,
			  count_cell(typical.value).text, 100 * typical.share,
			  count_cell(expected).text);
	else
		add_check(&t->checks, name,
			  typical.value >= TURNS / 16 && typical.value <= 200L * TURNS ? GOOD : BAD,
			  "%s: %s for a loop of %d turns", what->name,
			  count_cell(typical.value).text, TURNS);
	suggest_fix(&t->checks, "do not trust this counter; in a VM, use bare metal");
}

/* Forces the event @text onto one counter. If opening finds that it miscounts, it has failed. */
static void check_counter(struct test *t, const char *kind, unsigned int index, const char *text)
{
	SCOPED_TEXT(name, format_text("%s%u", kind, index));
	bool fixed = *kind == 'f';
	struct rawpmu_error error;
	struct event event;
	struct rawpmu *pmu;

	event_parse(&t->catalog, text, MODE_USER, &event, NULL);
	event.fixed = fixed ? (int)index : -1;
	event.way_count = !fixed;
	event.ways[0].counters = BIT(index);
	pmu = session_open(NULL, &(struct event_list){ &event, 1, 0 }, &t->opts, &error);
	if (pmu)
		judge_counter(t, name, pmu, 0);
	else
		add_check(&t->checks, name, error.code == ENOSPC ? UNKNOWN : BAD, "%s", error.text);
	rawpmu_close(pmu);
}

/* perf chooses the counters, so it is given as many events as it will take. */
static void check_perf_counters(struct test *t)
{
	struct rawpmu_error error = { 0 };
	struct rawpmu *pmu = NULL;

	for (int copies = __builtin_popcount(t->checks.cpu.gp); !pmu && copies && error.code != EIO;
	     copies--) {
		char *events = NULL;

		add_to_list(&events, "cycles,instructions");
		for (int i = 0; i < copies; i++)
			add_to_list(&events, "branches");
		pmu = rawpmu_open(events, &t->opts, &error);
		free(events);
	}
	for (unsigned int i = 0; pmu && i < rawpmu_event_count(pmu); i++)
		judge_counter(t, "counter", pmu, i);
	if (!pmu)
		add_check(&t->checks, "counter", BAD, "%s", error.text);
	rawpmu_close(pmu);
}

static void check_counters(struct test *t)
{
	/* Fixed counters 4 and 5 count stalls, and a loop need not have any. */
	static const char *const fixed_events[] = { "instructions", "cycles", "ref-cycles", "slots",
						    NULL,	    NULL,     "r0700" };
	const struct cpu *cpu = &t->checks.cpu;

	for_each_bit(i, cpu->gp)
		check_counter(t, "gp", i, cpu_is(cpu, ON_AMD) && !i ? "cycles" : "branches");
	for_each_bit(i, cpu->fixed)
		if (i < ARRAY_SIZE(fixed_events) && fixed_events[i])
			check_counter(t, "fixed", i, fixed_events[i]);
}

static volatile sig_atomic_t alarmed;

static void on_alarm(int signal)
{
	alarmed = signal;
}

/* Causes the disturbance that @flag reports. Returns false if it needs a CPU that is not there. */
static bool provoke(unsigned int flag, int cpu)
{
	struct cpu_mask others = online_cpus();
	volatile char *page;

	if (flag == RAWPMU_INTERRUPTED) {
		alarmed = 0;
		signal(SIGALRM, on_alarm);
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 2000 }, NULL);
		while (!alarmed)
			;
	} else if (flag == RAWPMU_FAULTED) {
		page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		*page = 1;
		munmap((void *)page, 1);
	} else if (flag == RAWPMU_PREEMPTED) {
		switch_away();
	} else {
		CPU_CLR_S(cpu, sizeof(others), others.sets);
		return move_to(&others) && move_to_cpu(cpu);
	}
	return true;
}

static void check_flags(struct test *t, const struct rawpmu *pmu)
{
	static const char *const names[] = { "interrupted", "faulted", "preempted", "migrated" };
	struct rawpmu_span span;
	int clean = 0;

	for (unsigned int bit = 0; bit < ARRAY_SIZE(names); bit++) {
		int seen = 0, tries = 0;

		for (bool possible = rawpmu_flags_known(pmu) & BIT(bit);
		     possible && tries < FLAG_TRIES; tries += possible) {
			rawpmu_begin(pmu, &span);
			possible = provoke(BIT(bit), t->checks.cpu.number);
			rawpmu_end(pmu, &span);
			seen += !!(rawpmu_flags(pmu, &span) & BIT(bit));
		}
		add_check(&t->checks, names[bit],
			  !tries	? UNKNOWN :
			  seen == tries ? GOOD :
					  BAD,
			  tries ? "flagged %d times of %d" :
				  "this backend cannot see it, or there is no other CPU",
			  seen, tries);
	}
	for (int run = 0; run < RUNS; run++) {
		rawpmu_begin(pmu, &span);
		rawpmu_end(pmu, &span);
		clean += !rawpmu_flags(pmu, &span);
	}
	add_check(&t->checks, "clean", 2 * clean > RUNS ? GOOD : BAD,
		  "%d of %d empty spans have no flag", clean, RUNS);
}

static void measure_probe(struct test *t, enum rawpmu_fence fence)
{
	static int64_t values[COST_QUANTITIES][RUNS];
	struct rawpmu_opts opts = t->opts;
	struct rawpmu *pmu;
	size_t clean = 0;

	opts.fence = fence;
	pmu = rawpmu_open("@default", &opts, NULL);
	for (int attempt = 0; pmu && attempt < 20 * RUNS && clean < RUNS; attempt++) {
		struct rawpmu_span span;

		rawpmu_begin(pmu, &span);
		rawpmu_end(pmu, &span);
		values[COST_NS][clean] =
			ticks_to_ns(MAX(rawpmu_raw_ticks(pmu, &span), 0), pmu->session->tsc_khz);
		values[COST_CYCLES][clean] = rawpmu_raw_count(pmu, &span, 0);
		values[COST_INSTRUCTIONS][clean] = rawpmu_raw_count(pmu, &span, 1);
		clean += !rawpmu_flags(pmu, &span);
	}
	for (int q = 0; q < COST_QUANTITIES; q++) {
		int64_t middle = median(values[q], clean),
			figures[] = { values[q][0], middle, values[q][clean * 99 / 100] };

		for (int i = 0; i < STATISTICS; i++)
			t->costs[fence][q][i] = clean ? figures[i] : RAWPMU_NO_COUNT;
	}
	rawpmu_close(pmu);
}

static const char *const fence_names[] = { "lfence", "none", "serialize" };

static void print_costs(const struct test *t)
{
	struct grid grid = { .alignment = "lrrrrrrrrr" };

	grid_headings(&grid, "an empty span, uncorrected|ns: min|p50|p99|cycles: "
			     "min|p50|p99|instructions: min|p50|p99");
	for (int fence = 0; fence < FENCES; fence++) {
		grid_add(&grid, "fence: %s", fence_names[fence]);
		for (int q = 0; q < COST_QUANTITIES; q++)
			for (int i = 0; i < STATISTICS; i++)
				grid_add(&grid, "%s", count_cell(t->costs[fence][q][i]).text);
	}
	putchar('\n');
	grid_print(&grid, stdout, "");
}

static void json_costs(const struct test *t, struct json *json)
{
	static const char *const quantities[] = { "ns", "cycles", "instructions" },
				 *const statistics[] = { "min", "p50", "p99" };

	json_object(json, "probe_costs");
	for (int fence = 0; fence < FENCES; fence++) {
		json_object(json, fence_names[fence]);
		for (int q = 0; q < COST_QUANTITIES; q++) {
			json_object(json, quantities[q]);
			for (int i = 0; i < STATISTICS; i++)
				json_count(json, statistics[i], t->costs[fence][q][i]);
			json_close(json);
		}
		json_close(json);
	}
	json_close(json);
}

/*
 * Returns whether the backend has counters. Opening does not check the count of branches, so asking
 * only for those keeps it from passing over the broken PMU that this command should report.
 */
static bool choose_backend(struct test *t)
{
	struct rawpmu_error error;
	struct rawpmu *pmu = rawpmu_open("branches", &t->opts, &error);
	bool counts;

	if (!pmu)
		die_of(&error);
	t->opts.backend = rawpmu_backend(pmu);
	counts = pmu->session->counters.count;
	add_check(&t->checks, "backend", counts ? GOOD : UNKNOWN, "%s", t->opts.backend);
	for (const char *line = rawpmu_notes(pmu); *line;
	     line += strcspn(line, "\n") + !!strchr(line, '\n'))
		add_check(&t->checks, "note", WARNING, "%.*s", (int)strcspn(line, "\n"), line);
	if (counts)
		check_flags(t, pmu);
	rawpmu_close(pmu);
	return counts;
}

static int run(char **arguments)
{
	static struct test t;
	struct json json = { .out = stdout };
	enum status status;
	bool counts;

	refuse_arguments(arguments);
	t.checks = checks_for_cpu(settings.cpu);
	unsetenv("RAWPMU_EVENTS");
	t.opts = (struct rawpmu_opts){ .size = sizeof(t.opts),
				       .pin = true,
				       .cpu = t.checks.cpu.number };
	catalog_init(&t.catalog, &t.checks.cpu);
	counts = choose_backend(&t);
	for (enum rawpmu_fence fence = 0; fence < (int)FENCES; fence++)
		measure_probe(&t, fence);
	t.opts.flags = RAWPMU_OPT_ALL_COUNTERS;
	if (counts && !strcmp(t.opts.backend, "module"))
		check_counters(&t);
	else if (counts)
		check_perf_counters(&t);

	if (settings.json) {
		json_object(&json, NULL);
		json_string(&json, "backend", t.opts.backend);
	}
	status = print_checks(&t.checks, settings.json ? &json : NULL);
	if (settings.json)
		json_costs(&t, &json);
	else
		print_costs(&t);
	while (json.depth)
		json_close(&json);
	catalog_free(&t.catalog);
	return counts ? status : STATUS_UNMEASURED;
}

const struct command selftest_command = {
	.name = "selftest",
	.summary = "check that the counters give known answers",
	.usage = "rawpmu selftest [--cpu N] [--json]",
	.description =
		"Runs code of known length on every counter, provokes each disturbance flag, and measures the\n"
		"probes with each fence. If you run it on physical hardware, please send us its --json.",
	.options = options,
	.epilogue = "The status is 1 if a check fails, and 3 if there are no counters to check.",
	.run = run,
};
