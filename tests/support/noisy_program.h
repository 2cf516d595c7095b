/* SPDX-License-Identifier: MIT */
/*
 * A made-up program whose counters have everyday noise, on a host with its own costs. A seed
 * decides its stages, its sizes, its prices, how its counts move together, its arrivals and its
 * tags.
 */
#ifndef TESTS_SUPPORT_NOISY_PROGRAM_H
#define TESTS_SUPPORT_NOISY_PROGRAM_H

#include "tests/support/synthetic.h"
#include "common/support/buffer.h"

#include <math.h>

enum quantity {
	NS,
	CYCLES,
	INSTRUCTIONS,
	DATA,
	BRANCH,
	CODE,
	TLB,
	KERNEL,
	REFERENCE,
	SHARED,
	FILLS,
	WAITS,
	QUANTITY_COUNT
};

static const char *const quantity_events[QUANTITY_COUNT] = {
	[CYCLES] = "cycles",
	[INSTRUCTIONS] = "instructions",
	[DATA] = "L1-dcache-load-misses",
	[BRANCH] = "branch-misses",
	[CODE] = "L1-icache-load-misses",
	[TLB] = "dTLB-load-misses",
	[KERNEL] = "cycles:k",
	[REFERENCE] = "ref-cycles",
	[SHARED] = "mem_load_l3_hit_retired.xsnp_hitm",
	[FILLS] = "L1-dcache-fills",
	[WAITS] = "L1-dcache-miss-cycles",
};

enum { MOST_STAGES = 12, MESSAGE_TYPES = 8 };
enum tag_style { COUNTING_TAGS, RANDOM_TAGS, TYPED_TAGS, TAG_STYLES };

struct program {
	uint64_t random;
	unsigned int stages;
	double means[MOST_STAGES][QUANTITY_COUNT], prices[QUANTITY_COUNT];
	double size_spread, miss_spread, price_spread, time_spread;
	double typical_ns, gap_ns;
	bool even_pace;
	enum tag_style tag_style;
};

struct made_pass {
	double stages[MOST_STAGES][QUANTITY_COUNT];
	double gap_ns;
	uint64_t tag, word;
};

static inline double between(uint64_t *random, double least, double most)
{
	return least + (most - least) * uniform(random);
}

static inline double log_between(uint64_t *random, double least, double most)
{
	return least * pow(most / least, uniform(random));
}

/* The sum of four uniform numbers is near enough to normal, and quick. */
static inline double gaussian(uint64_t *random)
{
	uint64_t bits = next_random(random);

	return ((double)((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) +
			 (bits >> 48)) /
			65536 -
		2) *
	       1.732;
}

static inline double poisson(uint64_t *random, double mean)
{
	double left, chance, count = 0;

	if (mean > 30)
		return MAX(round(mean + sqrt(mean) * gaussian(random)), 0);
	chance = exp(-mean);
	left = uniform(random) - chance;
	while (left > 0 && count < 100) {
		chance *= mean / ++count;
		left -= chance;
	}
	return count;
}

static inline struct program make_program(uint64_t seed)
{
	struct program p = { .random = seed };
	uint64_t *r = &p.random;

	p.stages = 1 + next_random(r) % MOST_STAGES;
	p.prices[INSTRUCTIONS] = log_between(r, 0.25, 1);
	p.prices[DATA] = log_between(r, 8, 60);
	p.prices[BRANCH] = between(r, 10, 30);
	p.prices[CODE] = log_between(r, 8, 40);
	p.prices[TLB] = log_between(r, 10, 50);
	for (unsigned int stage = 0; stage < p.stages; stage++) {
		double *means = p.means[stage];

		means[INSTRUCTIONS] = log_between(r, 100, 1500);
		for (int q = DATA; q <= TLB; q++)
			means[q] = means[INSTRUCTIONS] *
				   log_between(r, 0.0005, q == DATA ? 0.02 : 0.005);
		for (int q = INSTRUCTIONS; q <= TLB; q++)
			p.typical_ns += means[q] * p.prices[q];
	}
	p.size_spread = between(r, 0, 0.1);
	p.miss_spread = between(r, 0, 0.4);
	p.price_spread = between(r, 0, 0.3);
	p.time_spread = between(r, 0.005, 0.04);
	p.gap_ns = log_between(r, 2000, 100000);
	p.even_pace = next_random(r) % 2;
	p.tag_style = next_random(r) % TAG_STYLES;
	return p;
}

/* Adds @count events that take @ns of user time. */
static inline void add_events(double *stage, enum quantity q, double count, double ns)
{
	stage[q] += count;
	stage[NS] += ns;
	stage[CYCLES] += q == CYCLES ? ns - count : ns;
	stage[REFERENCE] += ns;
	if (q == DATA) {
		stage[FILLS] += count;
		stage[WAITS] += 1.5 * ns;
	}
}

/* Adds @times the ordinary work of a stage. @mood scales its misses. */
static inline void add_work(struct program *p, struct made_pass *pass, unsigned int stage,
			    double times, double mood)
{
	double instructions =
		round(p->means[stage][INSTRUCTIONS] * times * (1 + 0.01 * gaussian(&p->random)));

	add_events(pass->stages[stage], INSTRUCTIONS, instructions,
		   instructions * p->prices[INSTRUCTIONS] *
			   (1 + p->time_spread * gaussian(&p->random)));
	for (int q = DATA; q <= TLB; q++) {
		double count = poisson(&p->random, p->means[stage][q] * times * mood);

		if (count)
			add_events(pass->stages[stage], q, count,
				   p->prices[q] * MAX(count + p->price_spread * sqrt(count) *
								      gaussian(&p->random),
						      0));
	}
}

static inline struct made_pass ordinary_pass(struct program *p, uint64_t number)
{
	double size = exp(p->size_spread * gaussian(&p->random)),
	       mood = exp(p->miss_spread * gaussian(&p->random));
	struct made_pass pass = { .tag = number };

	for (unsigned int stage = 0; stage < p->stages; stage++)
		add_work(p, &pass, stage, size, mood);
	pass.gap_ns = p->even_pace ? p->gap_ns : -p->gap_ns * log(uniform(&p->random));
	if (p->tag_style == RANDOM_TAGS)
		pass.tag = next_random(&p->random);
	if (p->tag_style == TYPED_TAGS)
		pass.tag |= next_random(&p->random) % MESSAGE_TYPES << 56;
	return pass;
}

/* @counted is a mask of quantities. */
static inline void start_stream(struct synthetic *s, const struct program *p, uint32_t run,
				uint32_t counted)
{
	SCOPED_BUFFER(events);

	for_each_bit(q, counted)
		buffer_add(&events, "%s%s", events.length ? "," : "", quantity_events[q]);
	synthetic_stream(s, run, p->stages, buffer_text(&events));
}

/* Keeps the first of the @counted quantities and others at random, as counters_per_pass does. */
static inline uint32_t choose_counters(struct synthetic *s, struct program *p, uint32_t counted)
{
	uint32_t read = 0, index = 0;

	s->chosen = 1;
	while ((uint32_t)__builtin_popcount(s->chosen) < s->counters_per_pass)
		s->chosen |= 1U << next_random(&p->random) % (uint32_t)__builtin_popcount(counted);
	for_each_bit(q, counted)
		read |= (s->chosen >> index++ & 1) << q;
	return read;
}

static inline void write_pass(struct synthetic *s, struct program *p, const struct made_pass *pass,
			      uint32_t counted)
{
	uint64_t values[MOST_STAGES * QUANTITY_COUNT] = { 0 }, *next = values, end;

	counted = s->counters_per_pass ? choose_counters(s, p, counted) : counted;
	end = s->now += (uint64_t)pass->gap_ns;
	for (unsigned int stage = 0; stage < p->stages; stage++) {
		end += (uint64_t)llround(pass->stages[stage][NS]);
		for_each_bit(q, counted | BIT(NS))
			*next++ = (uint64_t)llround(pass->stages[stage][q]);
	}
	s->tag = &pass->tag;
	synthetic_pass(s, values, pass->word);
	s->tag = NULL;
	s->now = end;
}

#endif
