// SPDX-License-Identifier: MIT
/* Every field of up to 16 bits is tried, with each value that many slow passes have in it. */
#include "analysis/patterns/tag_bits.h"

#include <stdlib.h>

enum { WIDEST = 16, MOST_SLOW = 1024, MOST_OTHERS = 16384 };
/* A value is tried if one slow pass in this many has it. */
enum { ONE_IN = 10 };

/* A bit sticks if it changes this many times less often than it would at random. */
enum { STICKY_TIMES = 20, FEW_ERAS = 64 };

struct field {
	unsigned int low_bit, bits;
	uint64_t equals;
};

/* The tags of some of the witnesses. */
struct tags {
	uint64_t slow[MOST_SLOW], others[MOST_OTHERS];
	size_t slow_count, other_count;
	uint64_t varying;
	uint16_t seen[1 << WIDEST];
	struct field best;
	double strength;
};

static uint64_t mask_of(struct field field)
{
	return UINT64_MAX >> (64 - field.bits) << field.low_bit;
}

static uint64_t value_in(struct field field, uint64_t tag)
{
	return (tag & mask_of(field)) >> field.low_bit;
}

struct clock_bits find_clock_bits(const struct search *search)
{
	/* For each bit, how often it is set, changes from pass to pass, and breaks the count. */
	size_t pairs = 0, ones[64] = { 0 }, flips[64] = { 0 }, breaks[65] = { 0 }, broken = 0;
	bool counts = true;
	struct clock_bits clock = { 0 };

	for (size_t i = 1; i < search->count; i++) {
		const struct sampled_pass *a = search->subjects[i - 1].pass,
					  *b = search->subjects[i].pass;
		uint64_t slip = (b->tag - a->tag) - (b->position - a->position);

		if (!same_thread(a, b))
			continue;
		pairs++;
		breaks[slip ? __builtin_ctzll(slip) : 64]++;
		for_each_bit(bit, a->tag ^ b->tag)
			flips[bit]++;
		for_each_bit(bit, b->tag)
			ones[bit]++;
	}
	for (unsigned int bit = 0; bit < 64; bit++) {
		bool sticks = flips[bit] && flips[bit] * pairs * STICKY_TIMES <
						    2 * ones[bit] * (pairs - ones[bit]);

		broken += breaks[bit];
		counts &= broken <= pairs / 10 && 2 * breaks[bit] <= flips[bit];
		if (flips[bit] && counts)
			clock.counting |= BIT(bit);
		clock.sticky |= (uint64_t)sticks << bit;
		clock.eras |= (uint64_t)(sticks && flips[bit] < FEW_ERAS) << bit;
	}
	return clock;
}

static void gather(const struct search *search, struct tags *tags)
{
	size_t seen[2] = { 0 }, strides[2];
	struct evidence sides = count_fits(search);

	strides[true] = 1 + (size_t)sides.slow / MOST_SLOW;
	strides[false] = 1 + (size_t)sides.others / MOST_OTHERS;
	for_each_witness(subject, search) {
		uint64_t tag = subject->pass->tag;

		tags->varying |= tag ^ search->subjects->pass->tag;
		if (seen[subject->slow]++ % strides[subject->slow])
			continue;
		if (subject->slow)
			tags->slow[tags->slow_count++] = tag;
		else
			tags->others[tags->other_count++] = tag;
	}
}

static size_t count_equal(const uint64_t *tags, size_t count, struct field field)
{
	uint64_t mask = mask_of(field), wanted = field.equals << field.low_bit;
	size_t equal = 0;

	for (size_t i = 0; i < count; i++)
		equal += (tags[i] & mask) == wanted;
	return equal;
}

static void try_field(struct tags *tags, struct field field, double fields)
{
	for (size_t i = 0; i < tags->slow_count; i++)
		tags->seen[value_in(field, tags->slow[i])]++;
	for (size_t i = 0; i < tags->slow_count; i++) {
		struct evidence evidence = { .slow = (double)tags->slow_count,
					     .others = (double)tags->other_count };
		double strength, values;

		field.equals = value_in(field, tags->slow[i]);
		evidence.slow_with = tags->seen[field.equals];
		tags->seen[field.equals] = 0;
		if (evidence.slow_with < 3 || evidence.slow_with * ONE_IN < evidence.slow)
			continue;
		evidence.others_with = (double)count_equal(tags->others, tags->other_count, field);
		values = MIN(evidence.others / (evidence.others_with + 1), (double)BIT(field.bits));
		strength = conviction(&evidence, fields * MAX(values, 2));
		/* A wider field always fits the few slow passes a little better. */
		if (strength && strength - field.bits * 0.1 > tags->strength) {
			tags->strength = strength - field.bits * 0.1;
			tags->best = field;
		}
	}
}

/* Widens the field to whole bytes, or to the whole tag, if the same slow passes still match. */
static struct field round_field(const struct tags *tags, struct field field, uint64_t allowed)
{
	size_t matches = count_equal(tags->slow, tags->slow_count, field);
	struct field wider[] = { { .bits = 64 }, { .low_bit = field.low_bit / 8 * 8 } };
	const uint64_t *example = tags->slow;

	wider[1].bits = (field.low_bit + field.bits + 7) / 8 * 8 - wider[1].low_bit;
	while (value_in(field, *example) != field.equals)
		example++;
	for (size_t i = 0; i < ARRAY_SIZE(wider); i++) {
		wider[i].equals = value_in(wider[i], *example);
		if (!(mask_of(wider[i]) & tags->varying & ~allowed) &&
		    count_equal(tags->slow, tags->slow_count, wider[i]) == matches)
			return wider[i];
	}
	return field;
}

static void try_every_field(struct tags *tags, uint64_t allowed)
{
	uint64_t ends = tags->varying & allowed;
	double count = __builtin_popcountll(ends);

	for_each_bit(low, ends) {
		for_each_bit(high, ends >> low & (BIT(WIDEST) - 1)) {
			struct field field = { low, .bits = high + 1 };

			if (!(mask_of(field) & tags->varying & ~allowed))
				try_field(tags, field, count * MIN(count, WIDEST));
		}
	}
}

bool find_value(struct search *search, uint64_t allowed, struct pattern *pattern)
{
	struct tags *tags = search_allocate(search, 0, sizeof(*tags));
	struct field field = { 0 };

	if (!tags)
		return false;
	gather(search, tags);
	try_every_field(tags, allowed);
	if (tags->strength)
		field = round_field(tags, tags->best, allowed);
	free(tags);
	if (!field.bits)
		return false;
	*pattern =
		(struct pattern){ .kind = PATTERN_VALUE,
				  .value = { field.low_bit, field.bits, .equals = field.equals } };
	for_each_subject(subject, search)
		subject->fits = value_in(field, subject->pass->tag) == field.equals;
	measure_fits(search, pattern);
	return true;
}
