// SPDX-License-Identifier: GPL-2.0
/*
 * Every size, offset and number that a released program or module has compiled in. A line may be
 * added here, but no number may ever change.
 */
#include "tests/support/harness.h"
#include "probe/recorder/handle.h"

#define SIZE(type, bytes) EXPECT_EQ((size_t)(bytes), sizeof(struct type))
#define AT(type, member, offset) EXPECT_EQ((size_t)(offset), offsetof(struct type, member))
#define IS(name, value) EXPECT_EQ((uint64_t)(value), (uint64_t)(name))
/* The header has the offset as text, for the assembler. */
#define PROBED(text, type, member, offset)   \
	do {                                 \
		EXPECT_STREQ(#offset, text); \
		AT(type, member, offset);    \
	} while (0)

TEST(ioctls)
{
	IS(RAWPMU_IOC_CLAIM, 0xba70);
	IS(RAWPMU_IOC_PROGRAM, 0xba71);
	IS(RAWPMU_IOC_READ, 0xba72);
	IS(RAWPMU_REFUSED_MALFORMED, 1);
	IS(RAWPMU_REFUSED_OWNED, 6);
	IS(RAWPMU_REFUSED_LOST, 11);
	IS(RAWPMU_REFUSED_MSR, 15);
	IS(RAWPMU_COUNTER_FIXED, 1);
	IS(RAWPMU_MODE_USER, 1);
	IS(RAWPMU_MODE_KERNEL, 2);
	SIZE(rawpmu_refusal, 16);
	AT(rawpmu_refusal, reason, 0);
	AT(rawpmu_refusal, entry, 4);
	AT(rawpmu_refusal, detail, 8);
	SIZE(rawpmu_claim, 64);
	AT(rawpmu_claim, size, 0);
	AT(rawpmu_claim, cpu, 4);
	AT(rawpmu_claim, cycles_modes, 8);
	AT(rawpmu_claim, gp, 16);
	AT(rawpmu_claim, fixed, 20);
	AT(rawpmu_claim, cycles, 24);
	AT(rawpmu_claim, held_gp, 28);
	AT(rawpmu_claim, held_fixed, 32);
	AT(rawpmu_claim, features, 36);
	AT(rawpmu_claim, tsc_khz, 40);
	AT(rawpmu_claim, refusal, 48);
	SIZE(rawpmu_counter, 32);
	AT(rawpmu_counter, config, 0);
	AT(rawpmu_counter, extra_value, 8);
	AT(rawpmu_counter, extra_msr, 16);
	AT(rawpmu_counter, kind, 20);
	AT(rawpmu_counter, index, 21);
	AT(rawpmu_counter, modes, 22);
	AT(rawpmu_counter, width, 23);
	AT(rawpmu_counter, rdpmc, 24);
	SIZE(rawpmu_program, 792);
	AT(rawpmu_program, count, 4);
	AT(rawpmu_program, refusal, 8);
	AT(rawpmu_program, counters, 24);
	SIZE(rawpmu_read, 216);
	AT(rawpmu_read, refusal, 8);
	AT(rawpmu_read, values, 24);
}

TEST(the_modules_page)
{
	AT(rawpmu_page, word, 0);
	AT(rawpmu_page, smi_count, 8);
	IS(RAWPMU_WORD_AWAY, 1);
	IS(RAWPMU_WORD_LOST, 2);
	IS(RAWPMU_WORD_STOPPED, 4);
	IS(RAWPMU_WORD_FAULT, BIT(4));
	IS(RAWPMU_WORD_INTERRUPT, BIT(22));
	IS(RAWPMU_WORD_SWITCH, BIT(40));
	IS(RAWPMU_WORD_MIGRATION, BIT(54));
}

TEST(the_ring)
{
	SIZE(ring, 4096);
	AT(ring, magic, 0);
	AT(ring, version, 8);
	AT(ring, record_bytes, 12);
	AT(ring, capacity, 16);
	AT(ring, data_offset, 24);
	AT(ring, description_bytes, 28);
	AT(ring, on, 64);
	AT(ring, generation, 68);
	AT(ring, one_in, 72);
	AT(ring, request, 76);
	AT(ring, head, 256);
	AT(ring, smis, 264);
	AT(ring, finished, 272);
	AT(ring, answered, 276);
	AT(ring, foreign_passes, 280);
	AT(ring, answer, 1024);
	AT(ring, events, 2048);
	SIZE(record, 48);
	AT(record, word, 0);
	AT(record, tsc, 16);
	AT(record, tag, 32);
	AT(record, cursor, 44);
}

TEST(what_the_span_probes_touch)
{
	PROBED(RAWPMU_SPAN_PATH_, rawpmu, path, 0);
	PROBED(RAWPMU_BYTES_, rawpmu, bytes, 4);
	PROBED(RAWPMU_FENCE_, rawpmu, fence, 8);
	PROBED(RAWPMU_IS_PERF_, rawpmu, is_perf, 12);
	PROBED(RAWPMU_INDEX_, rawpmu, index, 16);
	PROBED(RAWPMU_PAGE_, rawpmu, page, 208);
	PROBED(RAWPMU_LOCKS_, rawpmu, locks, 400);
	PROBED(RAWPMU_STATE_, rawpmu, state, 404);
	PROBED(RAWPMU_READABLE_, rawpmu, readable, 408);
	PROBED(RAWPMU_THREAD_, rawpmu, thread, 424);
	EXPECT_STREQ("4096", RAWPMU_WORD_);
	IS(HANDLE_BYTES, 4096);
	IS(RAWPMU_FENCE_NONE, 1);
	IS(RAWPMU_FENCE_SERIALIZE, 2);
	SIZE(rawpmu_span, 448);
	AT(rawpmu_span, session, 0);
	AT(rawpmu_span, word, 8);
	AT(rawpmu_span, tsc, 24);
	AT(rawpmu_span, count, 40);
}

TEST(what_the_region_probes_touch)
{
	PROBED(RAWPMU_WORD_AT_, rawpmu_region, word, 416);
	PROBED(RAWPMU_FAST_GENERATION_, rawpmu_region, fast_generation, 424);
	PROBED(RAWPMU_GENERATION_, rawpmu_region, generation, 428);
	PROBED(RAWPMU_OPENING_, rawpmu_region, opening, 432);
	PROBED(RAWPMU_SKIP_, rawpmu_region, skip, 440);
	PROBED(RAWPMU_MARK_BYTES_, rawpmu_region, mark_bytes, 448);
	PROBED(RAWPMU_WORDS_, rawpmu_region, record.word, 464);
	PROBED(RAWPMU_TSCS_, rawpmu_region, record.tsc, 480);
	PROBED(RAWPMU_PATH_, rawpmu_region, record.path, 504);
	PROBED(RAWPMU_MARK_PATH_, rawpmu_region, record.mark_path, 505);
	PROBED(RAWPMU_CURSOR_, rawpmu_region, record.cursor, 508);
	PROBED(RAWPMU_READINGS_, rawpmu_region, readings, 512);
	EXPECT_STREQ("69696", RAWPMU_RING_ON_);
	EXPECT_STREQ("69700", RAWPMU_RING_GENERATION_);
	IS(REGION_PRIVATE_BYTES, 69632);
	IS(PATH_FOUR, 1);
	IS(PATH_TSC, 5);
	IS(PATH_GENERAL, 6);
}

TEST(the_headers_constants)
{
	IS(RAWPMU_INTERRUPTED, 1);
	IS(RAWPMU_FAULTED, 2);
	IS(RAWPMU_PREEMPTED, 4);
	IS(RAWPMU_MIGRATED, 8);
	IS(RAWPMU_TOO_LONG, 16);
	IS(RAWPMU_INVALID, 32);
	IS(RAWPMU_NO_COUNT, BIT(63));
	IS(RAWPMU_OPT_ALL_COUNTERS, 1);
	IS(RAWPMU_REGION_TSC_MARKS, 1);
	IS(RAWPMU_REGION_OFF, 2);
}

TEST_HARNESS_MAIN
