// SPDX-License-Identifier: GPL-2.0
/* stat's arithmetic, with a fake clock and fake counters whose true counts are known. */
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "analysis/count/hint.h"
#include "analysis/count/meter.h"
#include "analysis/count/schedule.h"
#include "analysis/explain/explain.h"
#include "analysis/stats/costs.h"
#include "common/events/list.h"
#include "common/metrics/select.h"

#include <math.h>

#define US 1000LL
#define MS (1000 * US)
#define SECONDS (1000 * MS)

enum { EVENTS = 3, TSC_KHZ = 1000000, MOST_INTERVALS = 16 };

/* Counts in a nanosecond of work. The first is nearly the most that the meter allows for. */
static const int64_t rates[EVENTS] = { 63, 5, 1 };
static struct rawpmu_error error;

/* What happens in a run. Times are in nanoseconds from its start, and 0 means never. */
struct scene {
	int64_t length;
	unsigned int width; /* of the counters; 48 by default */
	bool multiplexed; /* Each event has a round of its own. */
	bool exact;
	int64_t interval;
	int64_t work_starts_at;
	int64_t held_at, held_for; /* The reader is held up once, while it waits... */
	bool held_in_read; /* ...or else just after the counters were read. */
	int64_t lost_at;
	int64_t programming; /* how long each change of the counters takes */
	int64_t stalled; /* the part of that for which the CPU does no work */
	int refusal; /* the errno value with which programming fails */
};

static struct {
	struct scene scene;
	int64_t now, work;
	double rounding; /* the sum of the waits of under a nanosecond, in seconds */
	unsigned int reads, turns[EVENTS];

	struct counting counting;
	struct metered_event events[EVENTS];
	struct meter meter;
	struct run_totals totals;

	struct {
		int64_t at, length, count;
	} intervals[MOST_INTERVALS];
	int interval_count;
} fake;

static void work_for(int64_t ns)
{
	int64_t from = MAX(fake.now, fake.scene.work_starts_at);

	fake.now += ns;
	fake.work += MAX(fake.now - from, 0);
}

static void hold_up_if_due(void)
{
	if (fake.scene.held_at && fake.now >= fake.scene.held_at) {
		fake.scene.held_at = 0;
		work_for(fake.scene.held_for);
	}
}

static bool is_lost(void)
{
	return fake.scene.lost_at && fake.now >= fake.scene.lost_at;
}

static double fake_now(void)
{
	return (double)fake.now / 1e9 + fake.rounding;
}

static int fake_program(struct meter *meter, struct rawpmu_error *reason)
{
	if (is_lost() || fake.scene.refusal)
		return fail(reason, is_lost() ? ENODEV : fake.scene.refusal, "refused");
	fake.turns[meter->round]++;
	if (fake.now) { /* The run's time starts once the first round has. */
		fake.now += fake.scene.stalled;
		work_for(fake.scene.programming - fake.scene.stalled);
	}
	for (int i = 0; i < EVENTS; i++)
		if (meter->events[i].round == meter->round)
			meter->events[i].mask = BIT(fake.scene.width) - 1;
	return 0;
}

/* Each counter starts just short of a wrap, and is never reset. */
static bool fake_read(struct meter *meter)
{
	if (is_lost())
		return false;
	fake.reads++;
	for (int i = 0; i < EVENTS; i++)
		if (meter->events[i].round == meter->round)
			meter->events[i].value = (rates[i] * fake.work - 7) & meter->events[i].mask;
	if (fake.scene.held_in_read)
		hold_up_if_due();
	return true;
}

static bool fake_wait(void *context, double seconds)
{
	int64_t ns = llround(seconds * 1e9), left = MAX(fake.scene.length - fake.now, 0);

	if (!ns)
		fake.rounding += seconds;
	work_for(MIN(ns, left));
	if (!fake.scene.held_in_read)
		hold_up_if_due();
	return fake.now >= fake.scene.length;
}

static double read_meter(void *context)
{
	meter_read(context);
	return meter_period(context);
}

static double rotate_meter(void *context)
{
	if (meter_rotate(context, &error))
		abort();
	return meter_period(context);
}

static void keep_interval(void *context, double at, double length)
{
	struct run_totals totals;

	if (fake.interval_count == MOST_INTERVALS ||
	    run_totals_init(&totals, &fake.counting, &error))
		abort();
	run_totals_add(&totals, length);
	fake.intervals[fake.interval_count].at = llround(at * 1e3) * MS;
	fake.intervals[fake.interval_count].length = llround(length * 1e3) * MS;
	fake.intervals[fake.interval_count++].count = llround(totals.groups->figures[0].sum);
	run_totals_free(&totals);
}

/* Starts again with one kind of these events, and no source. */
static struct core_kind *use_events(const char *events)
{
	struct core_kind *kind = calloc(1, sizeof(*kind));

	run_totals_free(&fake.totals);
	counting_free(&fake.counting);
	memset(&fake, 0, sizeof(fake));
	if (!kind)
		abort();
	fake.counting = (struct counting){ .kinds = kind, .kind_count = 1 };
	catalog_init(&kind->catalog, (struct cpu[]){ SKYLAKE_SP });
	kind->catalog.lenient = true;
	if (event_list_parse(&kind->catalog, events, MODE_USER, &kind->events, &error))
		abort();
	kind->catalog.lenient = false;
	return kind;
}

static struct source *add_source(int cpu)
{
	struct source *source;

	if (counting_add_source(&fake.counting, fake.counting.kinds, cpu, &source, &error))
		abort();
	for (size_t i = 0; i < source->kind->events.count; i++)
		source->tallies[i].supported = true;
	source->rounds = 1;
	return source;
}

static void set_up(struct scene scene)
{
	static const struct meter_ops ops = { fake_now, fake_program, fake_read };

	use_events("instructions,branches,branch-misses");
	fake.scene = scene;
	fake.scene.width = scene.width ?: 48;
	fake.counting.exact = scene.exact;
	for (int i = 0; i < EVENTS; i++)
		fake.events[i] =
			(struct metered_event){ .index = i, .round = scene.multiplexed * i };
	fake.meter = (struct meter){ .ops = &ops,
				     .counting = &fake.counting,
				     .source = add_source(1),
				     .events = fake.events,
				     .event_count = EVENTS,
				     .tsc_khz = TSC_KHZ };
	fake.meter.source->rounds = scene.multiplexed ? EVENTS : 1;
}

static double follow(void)
{
	static const struct schedule_ops ops = { fake_now, fake_wait, read_meter, rotate_meter,
						 keep_interval };

	return follow_run(&ops, &fake.meter, fake_now(), (double)fake.scene.interval / 1e9);
}

static void add_run(double elapsed)
{
	if (!fake.totals.counting && run_totals_init(&fake.totals, &fake.counting, &error))
		abort();
	run_totals_add(&fake.totals, elapsed);
}

static void play(struct scene scene)
{
	set_up(scene);
	if (meter_start(&fake.meter, 0, &error))
		abort();
	add_run(follow());
}

static const struct figure *figure(int event)
{
	return &fake.totals.groups->figures[event];
}

static int64_t total(int event)
{
	return llround(figure_mean(figure(event)));
}

/* In hundredths of a percent, as the report shows it. */
static int64_t coverage(int event)
{
	return llround(1e4 * figure_coverage(figure(event)));
}

/* By how many hundredths of a percent the total is above the truth. */
static int64_t excess(int event)
{
	return llround(1e4 * ((double)total(event) / (double)(rates[event] * fake.work) - 1));
}

static const char *notes(void)
{
	return buffer_text(&fake.counting.notes);
}

TEST(totals_outlast_twenty_wraps_at_each_width)
{
	static const unsigned int widths[] = { 36, 40, 48 };

	for (size_t w = 0; w < ARRAY_SIZE(widths); w++) {
		int64_t length = 20 * (int64_t)BIT(widths[w]) / rates[0];

		play((struct scene){ .length = length, .width = widths[w] });
		for (int i = 0; i < EVENTS; i++) {
			EXPECT_EQ(rates[i] * length, total(i));
			EXPECT_EQ(10000, coverage(i));
			EXPECT_FALSE(figure(i)->scaled);
		}
		EXPECT_STREQ("", notes());
	}
}

/* A read interrupts the measured CPU. Three more come at the start and the end. */
TEST(counters_are_read_no_more_often_than_their_width_needs)
{
	play((struct scene){ .length = 95 * SECONDS });
	EXPECT_EQ(9 + 3, fake.reads);
	play((struct scene){ .length = BIT(36) / 64 + MS, .width = 36 });
	EXPECT_EQ(8 + 3, fake.reads);
	EXPECT_EQ(1, fake.turns[0]);
}

/* At 36 bits a counter can wrap in 1,074 ms, and is read every 134 ms. */
static const struct scene narrow = { .length = 10 * SECONDS, .width = 36, .held_at = SECONDS };
#define NARROW_PERIOD ((int64_t)BIT(36) / 64 / 8)

TEST(a_reader_that_is_held_up_for_less_than_a_wrap_loses_nothing)
{
	struct scene scene = narrow;

	scene.held_for = 930 * MS;
	play(scene);
	EXPECT_EQ(rates[0] * 10 * SECONDS, total(0));
	EXPECT_STREQ("", notes());
}

TEST(time_in_which_a_counter_may_have_wrapped_is_left_out_and_not_scaled)
{
	struct scene scene = narrow;
	int64_t counted = 8 * SECONDS - NARROW_PERIOD;

	scene.held_for = 2 * SECONDS;
	play(scene);
	for (int i = 0; i < EVENTS; i++) {
		EXPECT_EQ(rates[i] * counted, total(i));
		EXPECT_EQ(7866, coverage(i));
		EXPECT_FALSE(figure(i)->scaled);
	}
	EXPECT_STREQ(
		"warning: stat was held up for so long that a counter of CPU 1 may have wrapped "
		"unseen; that time was not counted\n",
		notes());
}

TEST(a_hold_up_inside_a_read_spoils_the_time_on_both_sides_of_it)
{
	struct scene scene = narrow;

	scene.held_for = 2 * SECONDS;
	scene.held_in_read = true;
	play(scene);
	EXPECT_EQ(rates[0] * (8 * SECONDS - 2 * NARROW_PERIOD), total(0));
	EXPECT_HAS(notes(), "may have wrapped unseen");
}

TEST(rotation_estimates_a_steady_rate_exactly)
{
	play((struct scene){ .length = 3 * SECONDS, .multiplexed = true, .width = 36 });
	for (int i = 0; i < EVENTS; i++) {
		EXPECT_EQ(rates[i] * 3 * SECONDS, total(i));
		EXPECT_EQ(100, fake.turns[i]);
		EXPECT_EQ(3333, coverage(i));
		EXPECT_TRUE(figure(i)->scaled);
	}
	EXPECT_HAS(notes(), "events were multiplexed");
	EXPECT_HAS(notes(), "under 50%");
}

TEST(a_hold_up_inside_a_read_does_not_skew_the_rounds)
{
	play((struct scene){ .length = 3 * SECONDS,
			     .multiplexed = true,
			     .held_at = 100 * MS,
			     .held_for = 600 * MS,
			     .held_in_read = true });
	for (int i = 0; i < EVENTS; i++)
		EXPECT_EQ(rates[i] * 3 * SECONDS, total(i));
}

TEST(a_round_that_never_had_its_turn_is_unknown)
{
	play((struct scene){ .length = 15 * MS, .multiplexed = true });
	EXPECT_EQ(rates[1] * 15 * MS, total(1));
	EXPECT_EQ(0, figure(2)->runs);
	EXPECT_EQ(0, coverage(2));
}

TEST(slow_programming_lowers_the_coverage_but_not_the_estimate)
{
	play((struct scene){ .length = 3600 * MS, .multiplexed = true, .programming = 2 * MS });
	for (int i = 0; i < EVENTS; i++) {
		EXPECT_EQ(rates[i] * fake.work, total(i));
		EXPECT_EQ(278, (coverage(i) + 5) / 10);
	}
}

/*
 * No counter runs during a change, so nothing shows how much of it the CPU spent in the reader's
 * interrupts. An estimate is high by that time's share of the work.
 */
TEST(estimates_are_high_by_the_time_for_which_programming_stalls_the_cpu)
{
	struct scene scene = { .length = 30 * SECONDS, .multiplexed = true };

	scene.programming = scene.stalled = 10 * US;
	play(scene);
	EXPECT_EQ(10, excess(0));
	scene.programming = scene.stalled = 500 * US;
	play(scene);
	EXPECT_EQ(500, excess(0));
}

/* The work starts late, as it does after a slow exec. */
static const struct scene slow_start = { .length = 1200 * MS,
					 .multiplexed = true,
					 .work_starts_at = 300 * MS };

TEST(a_slow_start_that_the_rounds_share_leaves_the_estimates_exact)
{
	play(slow_start);
	for (int i = 0; i < EVENTS; i++)
		EXPECT_EQ(rates[i] * 900 * MS, total(i));
}

TEST(a_slow_start_that_falls_to_one_round_skews_every_estimate)
{
	set_up(slow_start);
	ASSERT_EQ(0, meter_start(&fake.meter, 0, &error));
	work_for(slow_start.work_starts_at);
	add_run(follow());
	EXPECT_EQ(-3333, excess(0));
	EXPECT_EQ(3333, excess(1));
	EXPECT_EQ(3333, excess(2));
}

TEST(the_time_after_a_claim_is_lost_is_left_out_and_not_scaled)
{
	play((struct scene){ .length = 40 * SECONDS, .lost_at = 25 * SECONDS });
	EXPECT_EQ(rates[0] * 20 * SECONDS, total(0));
	EXPECT_EQ(5000, coverage(0));
	EXPECT_STREQ(
		"CPU 1 was lost to hotplug, suspend or a pinned perf event; the time after that "
		"was not counted\n",
		notes());

	play((struct scene){ .length = 3 * SECONDS, .multiplexed = true, .lost_at = 305 * MS });
	for (int i = 0; i < EVENTS; i++) {
		EXPECT_EQ(rates[i] * 100 * MS, total(i));
		EXPECT_FALSE(figure(i)->scaled);
	}
}

/* Each round has an execution of a second. */
static void play_exactly(int64_t lost_at)
{
	set_up((struct scene){ .multiplexed = true, .exact = true, .lost_at = lost_at });
	for (int round = 0; round < EVENTS; round++) {
		fake.scene.length += SECONDS;
		if (meter_start(&fake.meter, round, &error))
			abort();
		follow();
	}
	add_run(1);
}

TEST(exact_rounds_do_not_rotate)
{
	play_exactly(0);
	for (int i = 0; i < EVENTS; i++) {
		EXPECT_EQ(rates[i] * SECONDS, total(i));
		EXPECT_EQ(10000, coverage(i));
		EXPECT_EQ(1, fake.turns[i]);
	}
	EXPECT_STREQ("", notes());
}

TEST(an_exact_round_after_a_lost_claim_is_unknown_and_not_zero)
{
	play_exactly(1500 * MS);
	EXPECT_EQ(rates[0] * SECONDS, total(0));
	EXPECT_EQ(0, figure(2)->runs);
	EXPECT_EQ(0, coverage(2));
}

TEST(any_other_refusal_is_an_error)
{
	set_up((struct scene){ .refusal = EIO });
	EXPECT_EQ(-EIO, meter_start(&fake.meter, 0, &error));
	EXPECT_STREQ("refused", error.text);
}

TEST(intervals_tile_the_run)
{
	static const int64_t lengths[] = { 3 * SECONDS, 3 * SECONDS, 3 * SECONDS, SECONDS };
	int64_t at = 0;

	play((struct scene){ .length = 10 * SECONDS, .width = 36, .interval = 3 * SECONDS });
	ASSERT_EQ(4, fake.interval_count);
	for (int i = 0; i < 4; i++) {
		at += lengths[i];
		EXPECT_EQ(at, fake.intervals[i].at);
		EXPECT_EQ(lengths[i], fake.intervals[i].length);
		EXPECT_EQ(rates[0] * lengths[i], fake.intervals[i].count);
	}
}

TEST(each_interval_is_scaled_by_its_own_coverage)
{
	play((struct scene){ .length = 90 * MS,
			     .multiplexed = true,
			     .interval = 45 * MS,
			     .work_starts_at = 45 * MS });
	ASSERT_EQ(2, fake.interval_count);
	EXPECT_EQ(0, fake.intervals[0].count);
	EXPECT_EQ(rates[0] * 45 * MS, fake.intervals[1].count);
}

/* A thread that perf counted for half of its time. */
static void count_half_a_thread(unsigned int rounds, bool claim_seen)
{
	struct source *thread;

	use_events("instructions");
	thread = add_source(-1);
	thread->rounds = rounds;
	thread->tallies[0] = (struct tally){ 100, .enabled = 2, .running = 1, .supported = true };
	fake.counting.claim_seen = claim_seen;
	add_run(1);
}

TEST(time_on_a_claimed_cpu_is_scaled_over_only_with_multiplexing)
{
	count_half_a_thread(1, false);
	EXPECT_EQ(200, total(0));
	count_half_a_thread(1, true);
	EXPECT_EQ(100, total(0));
	EXPECT_HAS(notes(), "claimed was not counted; the counts cover only the share");
	count_half_a_thread(2, true);
	EXPECT_EQ(200, total(0));
	EXPECT_HAS(notes(), "claimed was not counted; the scaling takes that time");
}

TEST(cpus_are_scaled_one_by_one_and_added_by_label)
{
	static const struct tally tallies[] = { { 10, 4, 1, true, .checked = true },
						{ 10, 4, 2, true, .checked = true },
						{ 0, 4, 0, true, .checked = true },
						{ 7, 4, 4, true, .checked = true } };

	use_events("instructions");
	for (int cpu = 0; cpu < 4; cpu++) {
		struct source *source = add_source(cpu);

		snprintf(source->label, sizeof(source->label), "S%d", cpu / 3);
		source->tallies[0] = tallies[cpu];
	}
	add_run(1);
	ASSERT_EQ(2, fake.totals.group_count);
	EXPECT_EQ(3, fake.totals.groups[0].cpus);
	EXPECT_EQ(40 + 20, total(0));
	EXPECT_EQ(7, llround(fake.totals.groups[1].figures->sum));
	EXPECT_HAS(notes(), "never got a counter on some CPUs");
}

TEST(notes_of_any_number_of_cpus_arrive_whole)
{
	set_up((struct scene){ .lost_at = 1 });
	work_for(1);
	for (int cpu = 0; cpu < 256; cpu++) {
		fake.meter.source = add_source(cpu);
		ASSERT_EQ(0, meter_start(&fake.meter, 0, &error));
	}
	EXPECT_HAS(notes(), "CPU 255 was lost to hotplug, suspend or a pinned perf event; the time "
			    "after that was not counted\n");
}

TEST(a_small_spread_among_large_counts_is_kept)
{
	struct figure runs = { 0 };

	EXPECT_TRUE(isnan(figure_mean(&runs)));
	figure_add(&runs, 1e15 - 3);
	EXPECT_TRUE(isnan(figure_error(&runs)));
	figure_add(&runs, 1e15 + 3);
	EXPECT_EQ(1000000000000000, llround(figure_mean(&runs)));
	EXPECT_EQ(3000, llround(1000 * figure_error(&runs)));
}

TEST(a_ratio_has_a_margin_from_two_runs_on)
{
	struct figure a = { 0 }, b = { 0 };

	figure_add(&a, 100);
	figure_add(&b, 190);
	EXPECT_TRUE(isnan(figure_ratio(&a, &b).margin));
	figure_add(&a, 100);
	figure_add(&b, 210);
	EXPECT_EQ(2000, llround(1000 * figure_ratio(&a, &b).value));
	/* A standard error of 0.1, times Student's 12.7 for one degree of freedom. */
	EXPECT_EQ(127, llround(100 * figure_ratio(&a, &b).margin));
}

static struct readiness looked;

/* The hint and its evidence for a thread that counted these, or "none". */
static const char *hint_for(const char *events, const double *counts, double elapsed)
{
	static struct buffer text;
	struct core_kind *kind = use_events(events);
	struct source *thread = add_source(-1);
	SCOPED_BUFFER(evidence);
	struct hint hint;

	if (metric_list_implied(&kind->catalog, kind->events.events, kind->events.count,
				&kind->implied, &error))
		return error.text;
	for (size_t i = 0; i < kind->events.count; i++)
		thread->tallies[i] = (struct tally){ counts[i], 1, 1, true, .checked = true };
	add_run(elapsed);
	fake.totals.readiness = looked;
	hint = find_hint(&fake.totals, &evidence);
	if (!hint.limit)
		return "none";
	buffer_free(&text);
	buffer_add(&text, "%s: %s", hint.limit, buffer_text(&evidence));
	return buffer_text(&text);
}

#define HINT(...) \
	hint_for("cycles,instructions,cache-misses,branch-misses", (double[]){ __VA_ARGS__ }, 1)

TEST(a_hint_needs_one_large_cause_that_is_well_ahead)
{
	EXPECT_STREQ("memory-bound: IPC 0.50, with 10.0 cache misses per thousand instructions",
		     HINT(2e9, 1e9, 1e7, 1e6));
	EXPECT_STREQ("mispredicting: IPC 1.00, with 30.0 mispredictions per thousand instructions",
		     HINT(1e9, 1e9, 1e5, 3e7));
	EXPECT_STREQ("compute-bound: IPC 3.00, with few misses of the kinds counted",
		     HINT(1e9, 3e9, 1e4, 1e4));
	EXPECT_STREQ("none", HINT(1e9, 1e9, 3e6, 2.5e7)); /* two causes of a size */
	EXPECT_STREQ("none", HINT(1e9, 2e9, 1e7, 0)); /* overlapped misses */
	EXPECT_STREQ("none", HINT(2e5, 1e5, 1e3, 0)); /* too little */
}

TEST(a_sleeper_is_not_cpu_bound_and_a_short_run_gets_no_hint)
{
	EXPECT_STREQ("not CPU-bound: it ran for 2% of the elapsed time",
		     hint_for("task-clock", (double[]){ MS }, 0.05));
	EXPECT_STREQ("none", hint_for("task-clock", (double[]){ MS }, 0.049));
	EXPECT_STREQ("none", hint_for("task-clock", (double[]){ 16 * MS }, 0.05));
}

/* The hint for a second with @busy on a CPU, in which @ready of 30 looks found it ready. */
static const char *idle_hint(double busy, int ready, bool unknown)
{
	const char *hint;

	looked = (struct readiness){ 1, 1.0 / 30, ready / 30.0, unknown };
	hint = hint_for("task-clock", (double[]){ busy * 1000 * MS }, 1);
	looked = (struct readiness){ 0 };
	return hint;
}

TEST(waiting_for_a_cpu_is_told_from_sleeping)
{
	EXPECT_STREQ("waiting for a CPU: it ran for 20% of the elapsed time, was ready but kept "
		     "waiting for about 80%, and slept for 0%",
		     idle_hint(0.2, 30, false));
	EXPECT_HAS(idle_hint(0.5, 30, false), "waiting for a CPU: it ran for 50%");
	EXPECT_HAS(idle_hint(0, 30, false), "waiting for a CPU: it ran for 0%");
	EXPECT_HAS(idle_hint(0.2, 7, false), "not CPU-bound");
	EXPECT_HAS(idle_hint(0.2, 18, false),
		   "off the CPU: it ran for 20% of the elapsed time, was");
	EXPECT_HAS(idle_hint(0.2, 0, true), "cannot be told");
	EXPECT_STREQ("none", idle_hint(0.5, 17, false));
	EXPECT_STREQ("none", idle_hint(0.9, 30, false));
	EXPECT_STREQ("none", idle_hint(3.5, 30, false));
}

/* The hint names a cause from a quarter of the cycles on, which shows the cost that it uses. */
TEST(explain_and_the_hint_use_one_table_of_costs)
{
	static const struct {
		const char *events, *limit;
		enum costly_event cost;
	} cases[] = {
		{ "cycles,instructions,cache-misses", "memory-bound", COST_CACHE_MISS },
		{ "cycles,instructions,branch-misses", "mispredicting", COST_MISPREDICTION },
		{ "cycles,instructions,L1-icache-load-misses", "front-end-bound",
		  COST_L1_CODE_MISS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct cost *cost = &event_costs[cases[i].cost];
		double quarter = 1e9 / 4 / cost->usual;
		const char *below =
			hint_for(cases[i].events, (double[]){ 1e9, 1e9, quarter - 1 }, 1);
		const struct core_kind *kind = fake.counting.kinds;
		struct clue clue = clue_of(&kind->catalog.cpu, &kind->events.events[2]);
		const char *above;

		EXPECT_EQ(cases[i].cost, clue.cost);
		EXPECT_STREQ("none", below);
		above = hint_for(cases[i].events, (double[]){ 1e9, 1e9, quarter + 1 }, 1);
		EXPECT_HAS(above, cases[i].limit);
	}
}

TEST_HARNESS_MAIN
