/* SPDX-License-Identifier: MIT */
/* Families of tail to plant in a noisy program. Each says what is slow, when, and what is true. */
#ifndef TESTS_SUPPORT_TAIL_FAMILIES_H
#define TESTS_SUPPORT_TAIL_FAMILIES_H

#include "tests/support/noisy_program.h"
#include "analysis/explain/explain.h"

/* One member of a family. */
struct trial {
	struct program program;
	uint64_t passes, seed; /* The passes are those of each run. */
	unsigned int stage, other_stage;
	double share; /* Of the passes, that are slow. */
	double ns, spread; /* A slow pass's extra time, and the deviation of its log. */
	double dice; /* From 0 to 1, for whatever else the family leaves to chance. */
	uint64_t number, now; /* Of the pass that is being made. */
	double state;
};

typedef void plant_slowness(struct trial *t, struct made_pass *pass, double ns);
/* Returns how much of the slowness the pass gets: usually 0 or 1. */
typedef double choose_pass(struct trial *t, struct made_pass *pass);

#define CHANCE(t, share) (uniform(&(t)->program.random) < (share))

static void plant_events(struct trial *t, double *stage, enum quantity q, double ns, double price)
{
	double count = MAX(round(ns / price), 1);

	add_events(stage, q, count, count * price * (1 + 0.1 * gaussian(&t->program.random)));
}

/* The same code, run for longer, with its usual misses. */
static void more_work(struct trial *t, struct made_pass *pass, double ns)
{
	double usual = 0;

	for (int q = INSTRUCTIONS; q <= TLB; q++)
		usual += t->program.means[t->stage][q] * t->program.prices[q];
	add_work(&t->program, pass, t->stage, ns / usual, 1);
}

/* Other code, which runs at its own pace. */
static void other_work(struct trial *t, struct made_pass *pass, double ns)
{
	plant_events(t, pass->stages[t->stage], INSTRUCTIONS, ns,
		     t->program.prices[INSTRUCTIONS] * 0.5 * pow(5, t->dice));
}

static void near_misses(struct trial *t, struct made_pass *pass, double ns)
{
	plant_events(t, pass->stages[t->stage], DATA, ns, t->program.prices[DATA]);
}

/* Misses that go to memory, with the few instructions that make them. */
static void far_misses(struct trial *t, struct made_pass *pass, double ns)
{
	plant_events(t, pass->stages[t->stage], DATA, ns, 120 + 200 * t->dice);
	plant_events(t, pass->stages[t->stage], INSTRUCTIONS, ns / 30,
		     t->program.prices[INSTRUCTIONS]);
}

static void misses_anywhere(struct trial *t, struct made_pass *pass, double ns)
{
	plant_events(t, pass->stages[next_random(&t->program.random) % t->program.stages], DATA, ns,
		     30 + 150 * t->dice);
}

static void cold_code(struct trial *t, struct made_pass *pass, double ns)
{
	for (unsigned int stage = 0; stage < t->program.stages; stage++)
		plant_events(t, pass->stages[stage], CODE, ns / t->program.stages,
			     t->program.prices[CODE] * (1 + 2 * t->dice));
}

static void mispredictions(struct trial *t, struct made_pass *pass, double ns)
{
	plant_events(t, pass->stages[t->stage], BRANCH, ns,
		     t->program.prices[BRANCH] * (0.8 + t->dice));
}

static void tlb_misses(struct trial *t, struct made_pass *pass, double ns)
{
	plant_events(t, pass->stages[t->stage], TLB, ns,
		     t->program.prices[TLB] * (1 + 4 * t->dice));
}

static void shared_lines(struct trial *t, struct made_pass *pass, double ns)
{
	double *stage = pass->stages[t->stage], before = stage[DATA];

	plant_events(t, stage, DATA, ns, 80 + 120 * t->dice);
	stage[SHARED] += stage[DATA] - before;
}

/* The same misses, each of which waits longer. */
static void slower_memory(struct trial *t, struct made_pass *pass, double ns)
{
	for (unsigned int stage = 0; stage < t->program.stages; stage++)
		add_events(pass->stages[stage], DATA, 0,
			   pass->stages[stage][DATA] * MAX(ns / t->program.typical_ns, 2) * 100);
}

static void in_kernel(double *stage, double ns)
{
	stage[NS] += ns;
	stage[KERNEL] += ns;
}

static void system_call(struct trial *t, struct made_pass *pass, double ns)
{
	in_kernel(pass->stages[t->stage], ns);
}

/* An interrupt strikes anywhere, and leaves a few lines cold. */
static void interrupt(struct trial *t, struct made_pass *pass, double ns)
{
	double *stage = pass->stages[next_random(&t->program.random) % t->program.stages];

	in_kernel(stage, ns);
	plant_events(t, stage, DATA, ns / 40, t->program.prices[DATA]);
	pass->word += RAWPMU_WORD_INTERRUPT;
}

static void page_fault(struct trial *t, struct made_pass *pass, double ns)
{
	in_kernel(pass->stages[t->stage], ns);
	pass->word += RAWPMU_WORD_FAULT;
}

/* Another thread runs, and the counters count it. */
static void preemption(struct trial *t, struct made_pass *pass, double ns)
{
	more_work(t, pass, 5 * ns);
	pass->word += RAWPMU_WORD_SWITCH + RAWPMU_WORD_INTERRUPT;
}

static void slow_clock(struct trial *t, struct made_pass *pass, double ns)
{
	for (unsigned int stage = 0; stage < t->program.stages; stage++) {
		double lost = pass->stages[stage][NS] * MIN(ns / t->program.typical_ns, 2);

		pass->stages[stage][NS] += lost;
		pass->stages[stage][REFERENCE] += lost;
	}
}

static void stall(struct trial *t, struct made_pass *pass, double ns)
{
	add_events(pass->stages[t->stage], CYCLES, 0, ns);
}

/* A stall so long that the few misses that follow it cannot be its cause. */
static void stall_with_misses(struct trial *t, struct made_pass *pass, double ns)
{
	stall(t, pass, ns + 20000);
	add_events(pass->stages[t->stage], DATA, 10, 10 * t->program.prices[DATA]);
}

static void two_in_one_pass(struct trial *t, struct made_pass *pass, double ns)
{
	mispredictions(t, pass, ns);
	plant_events(t, pass->stages[t->other_stage], DATA, ns / 2, 30 + 150 * t->dice);
}

static void two_kinds(struct trial *t, struct made_pass *pass, double ns)
{
	if (CHANCE(t, 0.8))
		in_kernel(pass->stages[t->other_stage], ns);
	else
		tlb_misses(t, pass, ns);
}

/* Now and then the host takes the CPU for far longer than any planted pass lasts. */
static void misses_and_outliers(struct trial *t, struct made_pass *pass, double ns)
{
	far_misses(t, pass, ns);
	if (t->state < 3 && t->number > t->passes / 4 * (uint64_t)(t->state + 1)) {
		stall(t, pass, 1e6);
		t->state++;
	}
}

static double at_random(struct trial *t, struct made_pass *pass)
{
	return CHANCE(t, t->share);
}

static double never(struct trial *t, struct made_pass *pass)
{
	return 0;
}

/* A rare type of message, in a field of the tag that the seed places. */
static double by_type(struct trial *t, struct made_pass *pass)
{
	unsigned int shift = 20 + t->seed % 41;
	bool slow = CHANCE(t, t->share);

	pass->tag &= ~(15ULL << shift);
	pass->tag |= (slow ? 9 : next_random(&t->program.random) % 9) << shift;
	return slow;
}

static double at_start(struct trial *t, struct made_pass *pass)
{
	double cold = t->share * (double)t->passes;

	return t->dice < 0.5 ? (double)t->number < cold : 2 * exp(-(double)t->number / cold);
}

static double after_idle(struct trial *t, struct made_pass *pass)
{
	bool slow = CHANCE(t, t->share);

	pass->gap_ns += slow * t->program.gap_ns * between(&t->program.random, 10, 100);
	return slow;
}

static double every_so_many(struct trial *t, struct made_pass *pass)
{
	return (t->number + t->seed) % ((uint64_t)(1 / t->share) | 1) == 0;
}

/* A timer, which the next pass serves. In half the trials it is set afresh then, and so drifts. */
static double on_timer(struct trial *t, struct made_pass *pass)
{
	double start = (double)t->now + pass->gap_ns;

	if (start < t->state)
		return 0;
	t->state = (t->dice < 0.5 || !t->state ? start : t->state) +
		   (t->program.gap_ns + t->program.typical_ns) / t->share;
	return 1;
}

static double growing(struct trial *t, struct made_pass *pass)
{
	return pow((double)t->number / (double)t->passes, 1 + t->dice);
}

/* At least six bursts, of at least three passes. */
static double in_bursts(struct trial *t, struct made_pass *pass)
{
	double length = MAX(t->share * (double)t->passes / 6 * t->dice * t->dice, 3);

	if (t->state <= 0 && CHANCE(t, t->share / length))
		t->state = length;
	return t->state-- > 0;
}

static double same_inputs(struct trial *t, struct made_pass *pass)
{
	uint64_t input = t->seed * 1000003 + t->number;

	pass->tag = t->program.tag_style == COUNTING_TAGS ? t->number : next_random(&input);
	input = next_random(&input);
	return uniform(&input) < t->share;
}

enum recording {
	EVERY_COUNTER,
	NO_KERNEL_COUNTER,
	WITH_LATENCY,
	SOME_COUNTERS,
	SURVEY,
	NO_COUNTER
};
enum { NO_PATTERN = -1 };

static const struct family {
	const char *name;
	plant_slowness *plant;
	enum cause cause;
	choose_pass *choose;
	int pattern;
	enum recording recording;
	uint64_t other_causes; /* These are planted too, but are smaller. */
} families[] = {
#define CAUSE_FAMILY(plant, cause, ...) { #plant, plant, cause, at_random, NO_PATTERN, __VA_ARGS__ }
#define PATTERN_FAMILY(choose, pattern, plant, cause, ...) \
	{ #choose, plant, cause, choose, pattern, __VA_ARGS__ }
	CAUSE_FAMILY(more_work, CAUSE_INSTRUCTIONS, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(other_work, CAUSE_INSTRUCTIONS, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(near_misses, CAUSE_DATA_MISSES, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(far_misses, CAUSE_DATA_MISSES, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(misses_anywhere, CAUSE_DATA_MISSES, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(misses_and_outliers, CAUSE_DATA_MISSES, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(cold_code, CAUSE_INSTRUCTION_MISSES, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(mispredictions, CAUSE_MISPREDICTIONS, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(tlb_misses, CAUSE_TLB_MISSES, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(shared_lines, CAUSE_COHERENCE, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(slower_memory, CAUSE_SLOWER_MEMORY, .recording = WITH_LATENCY),
	CAUSE_FAMILY(near_misses, CAUSE_DATA_MISSES, .recording = WITH_LATENCY),
	CAUSE_FAMILY(system_call, CAUSE_KERNEL, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(interrupt, CAUSE_INTERRUPTS, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(page_fault, CAUSE_PAGE_FAULTS, .recording = NO_KERNEL_COUNTER),
	CAUSE_FAMILY(preemption, CAUSE_PREEMPTION, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(slow_clock, CAUSE_FREQUENCY, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(stall, CAUSE_UNEXPLAINED, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(stall_with_misses, CAUSE_UNEXPLAINED, .recording = EVERY_COUNTER),
	CAUSE_FAMILY(two_in_one_pass, CAUSE_MISPREDICTIONS, .other_causes = BIT(CAUSE_DATA_MISSES)),
	CAUSE_FAMILY(two_kinds, CAUSE_KERNEL, .other_causes = BIT(CAUSE_TLB_MISSES)),
	CAUSE_FAMILY(far_misses, CAUSE_DATA_MISSES, .recording = SOME_COUNTERS),
	CAUSE_FAMILY(stall, CAUSE_UNEXPLAINED, .recording = SOME_COUNTERS),
	CAUSE_FAMILY(shared_lines, CAUSE_COHERENCE, .recording = SURVEY),
	{ "nothing", stall, CAUSE_UNEXPLAINED, never, NO_PATTERN, .recording = EVERY_COUNTER },
	PATTERN_FAMILY(by_type, PATTERN_VALUE, stall, CAUSE_UNEXPLAINED, .recording = NO_COUNTER),
	PATTERN_FAMILY(at_start, PATTERN_WARM_UP, cold_code, CAUSE_INSTRUCTION_MISSES,
		       .recording = EVERY_COUNTER),
	PATTERN_FAMILY(after_idle, PATTERN_AFTER_IDLE, stall, CAUSE_UNEXPLAINED,
		       .recording = NO_COUNTER),
	PATTERN_FAMILY(every_so_many, PATTERN_PERIODIC, stall, CAUSE_UNEXPLAINED,
		       .recording = NO_COUNTER),
	PATTERN_FAMILY(on_timer, PATTERN_PERIODIC, stall, CAUSE_UNEXPLAINED,
		       .recording = NO_COUNTER),
	PATTERN_FAMILY(growing, PATTERN_DRIFT, near_misses, CAUSE_DATA_MISSES,
		       .recording = EVERY_COUNTER),
	PATTERN_FAMILY(in_bursts, PATTERN_BURST, stall, CAUSE_UNEXPLAINED, .recording = NO_COUNTER),
	PATTERN_FAMILY(same_inputs, PATTERN_SAME_TAG, stall, CAUSE_UNEXPLAINED,
		       .recording = NO_COUNTER),
};

static const char *const recording_names[] = {
	"", ", no cycles:k", ", @latency", ", 3 counters a pass", ", survey", ", no counters",
};

static uint32_t counted_in_run(enum recording recording, unsigned int run)
{
	const uint32_t basics = BIT(CYCLES) | BIT(INSTRUCTIONS), every = BIT(FILLS) - BIT(CYCLES);
	const uint32_t latency = basics | BIT(FILLS) | BIT(WAITS);
	const uint32_t turns[] = { basics | BIT(DATA) | BIT(BRANCH) | BIT(KERNEL),
				   basics | BIT(DATA) | BIT(SHARED),
				   basics | BIT(CODE) | BIT(TLB) | BIT(REFERENCE) };
	const uint32_t counted[] = { every,	 every & ~BIT(KERNEL),
				     latency,	 BIT(REFERENCE) - BIT(CYCLES),
				     turns[run], 0 };

	return counted[recording];
}

static struct trial make_trial(const struct family *family, uint64_t seed)
{
	struct trial t = { make_program(seed * ARRAY_SIZE(families) +
					(uint64_t)(family - families)),
			   .seed = seed };
	uint64_t *r = &t.program.random;

	t.passes = (uint64_t)between(r, 30000, 50000);
	t.stage = next_random(r) % t.program.stages;
	t.other_stage = next_random(r) % t.program.stages;
	t.share = log_between(r, 0.001, 0.05);
	t.ns = MAX(t.program.typical_ns, 300) * log_between(r, 1, 6);
	t.spread = between(r, 0, 0.3);
	t.dice = uniform(r);
	return t;
}

static struct capture record_trial(const struct family *family, struct trial *t)
{
	unsigned int runs = family->recording == SURVEY || family->pattern == PATTERN_SAME_TAG ? 3 :
												 1;
	struct synthetic *s = synthetic_start(-1);

	s->counters_per_pass = family->recording == SOME_COUNTERS ? 3 : 0;
	t->passes /= runs;
	for (unsigned int run = 0; run < runs; run++) {
		uint32_t counted = counted_in_run(family->recording, run);

		start_stream(s, &t->program, run, counted);
		for (t->number = 0; t->number < t->passes; t->number++) {
			struct made_pass pass = ordinary_pass(&t->program, t->number);
			double part;

			t->now = s->now;
			part = family->choose(t, &pass);
			if (part > 0.01)
				family->plant(
					t, &pass,
					part * t->ns *
						exp(t->spread * gaussian(&t->program.random)));
			write_pass(s, &t->program, &pass, counted);
		}
	}
	return synthetic_finish(s);
}

#endif
