// SPDX-License-Identifier: GPL-2.0
/*
 * Every size, offset and number that a released program or module has compiled in. A line may be
 * added here, but no number may ever change.
 */
#include "tests/support/harness.h"
#include "probe/recorder/handle.h"
#include "probe/released/region.h"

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
	IS(RAWPMU_CLAIM_SIZE_VER0, 64);
	IS(RAWPMU_PROGRAM_SIZE_VER0, 792);
	IS(RAWPMU_READ_SIZE_VER0, 216);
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
	AT(ring, version_1_settings, 64);
	AT(ring, settings, 184);
	AT(ring_settings, on, 0);
	AT(ring_settings, generation, 4);
	AT(ring_settings, one_in, 8);
	AT(ring_settings, request, 12);
	AT(ring, head, 256);
	AT(ring, smis, 264);
	AT(ring, finished, 272);
	AT(ring, answered, 276);
	AT(ring, unrecorded.foreign, 280);
	AT(ring, unrecorded.nested, 288);
	AT(ring, unrecorded.abandoned, 296);
	AT(ring, unrecorded.unmatched, 304);
	AT(ring, answer, 1024);
	AT(ring, events, 2048);
	SIZE(record, 48);
	AT(record, word, 0);
	AT(record, tsc, 16);
	AT(record, tag, 32);
	AT(record, opener, 42);
	AT(record, cursor, 44);
}

TEST(what_the_released_span_probes_touch)
{
	PROBED(RELEASED_SPAN_PATH, rawpmu, table.path, 0);
	PROBED(RELEASED_BYTES, rawpmu, table.bytes, 4);
	PROBED(RELEASED_FENCE, rawpmu, table.fence, 8);
	PROBED(RELEASED_IS_PERF, rawpmu, table.is_perf, 12);
	PROBED(RELEASED_INDEX, rawpmu, table.index, 16);
	PROBED(RELEASED_PAGE, rawpmu, table.page, 208);
	PROBED(RELEASED_LOCKS, rawpmu, table.locks, 400);
	PROBED(RELEASED_STATE, rawpmu, table.state, 404);
	PROBED(RELEASED_READABLE, rawpmu, table.readable, 408);
	PROBED(RELEASED_THREAD, rawpmu, thread, 424);
	EXPECT_STREQ("4096", RELEASED_WORD);
	IS(HANDLE_BYTES, 4096);
	IS(RAWPMU_FENCE_NONE, 1);
	IS(RAWPMU_FENCE_SERIALIZE, 2);
	SIZE(rawpmu_span, 448);
	AT(rawpmu_span, session, 0);
	AT(rawpmu_span, word, 8);
	AT(rawpmu_span, tsc, 24);
	AT(rawpmu_span, count, 40);
}

TEST(what_the_released_region_probes_touch)
{
	PROBED(RELEASED_WORD_AT, rawpmu_region, word, 416);
	PROBED(RELEASED_FAST_GENERATION, rawpmu_region, fast_generation, 424);
	PROBED(RELEASED_GENERATION, rawpmu_region, generation, 428);
	PROBED(RELEASED_OPENING, rawpmu_region, released_opening, 432);
	PROBED(RELEASED_SKIP, rawpmu_region, skip, 440);
	PROBED(RELEASED_MARK_BYTES, rawpmu_region, mark_bytes, 448);
	PROBED(RELEASED_WORDS, rawpmu_region, record.word, 464);
	PROBED(RELEASED_TSCS, rawpmu_region, record.tsc, 480);
	PROBED(RELEASED_PATH, rawpmu_region, record.path, 504);
	PROBED(RELEASED_MARK_PATH, rawpmu_region, record.mark_path, 505);
	PROBED(RELEASED_CURSOR, rawpmu_region, record.cursor, 508);
	PROBED(RELEASED_READINGS, rawpmu_region, readings, 512);
	EXPECT_STREQ("69696", RELEASED_RING_ON);
	EXPECT_STREQ("69700", RELEASED_RING_GENERATION);
	IS(REGION_PRIVATE_BYTES, 69632);
	IS(PATH_FOUR, 1);
	IS(PATH_TSC, 5);
	IS(PATH_GENERAL, 6);
}

/* The library checks its own structures against these as it compiles. */
TEST(what_the_probes_have_compiled_in)
{
	IS(RAWPMU_ROUTE_NONE_, 0);
	IS(RAWPMU_ROUTE_INLINE_, 1);
	IS(RAWPMU_ROUTE_LIBRARY_, 2);
	IS(RAWPMU_SPAN_VIEW_, 0);
	IS(RAWPMU_SPAN_WORD_, 8);
	IS(RAWPMU_SPAN_TSC_, 24);
	IS(RAWPMU_SPAN_COUNTS_, 40);
	IS(RAWPMU_BEGIN_TAIL_, 11);
	IS(RAWPMU_INDEX_BYTES_, 4);
	IS(RAWPMU_IS_PERF_, 12);
	IS(RAWPMU_INDEXES_, 16);
	IS(RAWPMU_PERF_PAGES_, 208);
	IS(RAWPMU_PERF_LOCKS_, 400);
	IS(RAWPMU_PERF_STATE_, 404);
	IS(RAWPMU_PERF_READABLE_, 408);
	IS(RAWPMU_LFENCE_VIEW_, 0x240);
	IS(RAWPMU_OTHER_VIEW_, 0x280);
	IS(RAWPMU_VIEW_BITS_, 0xc0);
	IS(RAWPMU_WORD_PAGE_, 4096);
	IS(RAWPMU_VIEW_TIME_ONLY_, 4);
	IS(RAWPMU_VIEW_THREAD_, 8);
	IS(RAWPMU_VIEW_BEGIN_, 16);
	IS(RAWPMU_VIEW_END_, 24);
	IS(RAWPMU_VIEW_FIRST_, 32);
	IS(RAWPMU_VIEW_INDEXES_, 40);
	IS(RAWPMU_PREPARE_, -120);
	IS(RAWPMU_ENTER_READS_, -112);
	IS(RAWPMU_MARK_READS_, -104);
	IS(RAWPMU_LEAVE_READS_, -96);
	IS(RAWPMU_PERF_WORD_, -88);
	IS(RAWPMU_STATE_, -56);
	IS(RAWPMU_WORD_POINTER_, -48);
	IS(RAWPMU_RECORD_WORDS_, -8);
	IS(RAWPMU_MARK_BYTES_, -4);
	IS(RAWPMU_ROUTE_, 0);
	IS(RAWPMU_MARK_ROUTE_, 1);
	IS(RAWPMU_IS_ON_, 2);
	IS(RAWPMU_OPENING_, 456);
	IS(RAWPMU_READINGS_, 512);
	IS(RAWPMU_SETTINGS_, 69696);
	IS(RAWPMU_RECORD_WORD_, -48);
	IS(RAWPMU_RECORD_TSC_, -32);
	IS(RAWPMU_RECORD_OPENING_, -8);
	IS(RAWPMU_RECORD_CURSOR_, -4);
	IS(RAWPMU_STATE_LIBRARY_, 2);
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
