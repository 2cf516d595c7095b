// SPDX-License-Identifier: GPL-2.0
/* The inline probes, stepped through with a mock that answers rdpmc. */
#include "tests/support/harness.h"
#include "tests/support/trace.h"
#include "rawpmu_device.h"
#include "probe/session/session.h"

#include <sys/mman.h>

static struct session session = { .too_long = UINT64_MAX / 64, .tsc_khz = 1000000 };
static struct perf_event_mmap_page pages[2];
static uint64_t counters[64], *word;

static uint64_t mock_rdpmc(uint32_t index)
{
	/* The real one would fault. */
	if ((index & ~BIT(30)) >= 32)
		abort();
	return counters[index >> 25 | (index & 31)];
}

static struct rawpmu *mock(unsigned int count, enum rawpmu_fence fence, unsigned int width)
{
	struct rawpmu *pmu = handle_acquire();

	word = handle_word_page(pmu);
	trace.rdpmc = mock_rdpmc;
	session.handle = pmu;
	session.counters.count = count;
	*pmu = (struct rawpmu){ .bytes = 8 * count,
				.fence = fence,
				.session = &session,
				.thread = thread_pointer(),
				.path = count <= 4 && !fence ? SPAN_PATH_UNROLLED + (int)count :
							       SPAN_PATH_GENERAL };
	for (unsigned int i = 0; i < count; i++) {
		pmu->index[i] = INDEX_IN_USE | i;
		session.counters.masks[i] = width_mask(width);
	}
	return pmu;
}

static struct rawpmu_span span;

static __attribute__((noinline)) void trace_pair(const struct rawpmu *pmu)
{
	TRACE(rawpmu_begin(pmu, &span); rawpmu_end(pmu, &span));
}

TEST(order_of_reads_and_fences)
{
	static const char *const fences[] = { "F", "", "S" };

	for (unsigned int count = 0; count <= RAWPMU_MAX_COUNTERS; count++) {
		for (int fence = 0; fence < 3; fence++) {
			const char *f = fences[fence], *reads = "PPPPPPPPPPPPPPPPPPPPPPPP";
			char expected[128];

			snprintf(expected, sizeof(expected), "%s%.*sT%s%sT%.*s%s", f, count, reads,
				 f, f, count, reads, f);
			trace_pair(mock(count, fence, 48));
			EXPECT_STREQ(expected, trace.order);
		}
	}
}

TEST(instruction_budgets)
{
	static const unsigned int most[] = { 47, 53, 57, 63, 63 };
	struct rawpmu *pmu = NULL;

	for (unsigned int count = 0; count <= 4; count++) {
		trace_pair(pmu = mock(count, RAWPMU_FENCE_LFENCE, 48));
		EXPECT_LE(trace.instructions, most[count]);
		EXPECT_GE(trace.instructions, most[count] - 8);
	}
	TRACE(__asm__ volatile("" : : "r"(rawpmu_read(pmu, 0))));
	EXPECT_STREQ("P", trace.order);
	EXPECT_LE(trace.instructions, 8U);
}

TEST(a_null_session_reads_nothing)
{
	int64_t counts[2];

	trace_pair(NULL);
	EXPECT_STREQ("", trace.order);
	EXPECT_EQ(RAWPMU_INVALID, rawpmu_counts(NULL, &span, counts, 2));
	EXPECT_EQ(RAWPMU_NO_COUNT, counts[1]);
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_ns(NULL, &span));
	EXPECT_EQ((uint64_t)RAWPMU_NO_COUNT, rawpmu_read(NULL, 0));
	EXPECT_STREQ("none", rawpmu_backend(NULL));
	rawpmu_close(NULL);
}

static __attribute__((noinline)) void count_across(const struct rawpmu *pmu, uint64_t start,
						   uint64_t mask)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(counters); i++)
		counters[i] = start & mask;
	TRACE(rawpmu_begin(pmu, &span));
	for (unsigned int i = 0; i < ARRAY_SIZE(counters); i++)
		counters[i] = (start + 10 + i) & mask;
	TRACE(rawpmu_end(pmu, &span));
}

TEST(wrap_at_any_width)
{
	for (unsigned int width = 32; width <= 64; width++) {
		uint64_t mask = UINT64_MAX >> (64 - width),
			 starts[] = { mask - 4, BIT(31) - 5, BIT(32) - 5, BIT(47) - 5 };

		for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
			unsigned int count = 1 + (width + i) % 7;
			struct rawpmu *pmu = mock(count, RAWPMU_FENCE_LFENCE, width);

			count_across(pmu, starts[i], mask);
			for (unsigned int event = 0; event < count; event++)
				EXPECT_EQ(10 + event, rawpmu_count(pmu, &span, event));
			EXPECT_EQ(10, rawpmu_delta(pmu, 0, starts[i] & mask, counters[0]));
		}
	}
}

TEST(correction_can_go_negative)
{
	struct rawpmu *pmu = mock(1, RAWPMU_FENCE_LFENCE, 48);

	session.overhead[PROBE_INLINE].counts[0] = 13;
	count_across(pmu, 0, UINT64_MAX);
	EXPECT_EQ(-3, rawpmu_count(pmu, &span, 0));
	EXPECT_EQ(10, rawpmu_raw_count(pmu, &span, 0));
}

TEST(spans_that_are_too_long_unfinished_or_foreign)
{
	struct rawpmu *pmu = mock(1, RAWPMU_FENCE_LFENCE, 32);

	session.too_long = width_mask(32) / 64;
	trace_pair(pmu);
	EXPECT_EQ(0U, rawpmu_flags(pmu, &span));
	EXPECT_EQ(RAWPMU_INVALID, rawpmu_flags(handle_acquire(), &span));
	span.tsc[1] += BIT(26);
	EXPECT_EQ(RAWPMU_TOO_LONG, rawpmu_flags(pmu, &span));
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_count(pmu, &span, 0));
	EXPECT_GT(rawpmu_ns(pmu, &span), (int64_t)BIT(26));

	trace_pair(pmu);
	TRACE(rawpmu_begin(pmu, &span));
	EXPECT_EQ(RAWPMU_INVALID, rawpmu_flags(pmu, &span));
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_ticks(pmu, &span));
}

TEST(a_carry_between_the_words_counts_is_no_flag)
{
	const uint64_t full = ~RAWPMU_WORD_STATE;

	EXPECT_EQ(RAWPMU_FAULTED, flags_between(false, full, full + RAWPMU_WORD_FAULT));
	EXPECT_EQ(RAWPMU_INTERRUPTED, flags_between(false, full, full + RAWPMU_WORD_INTERRUPT));
	EXPECT_EQ(RAWPMU_PREEMPTED, flags_between(false, full, full + RAWPMU_WORD_SWITCH));
	EXPECT_EQ(RAWPMU_MIGRATED, flags_between(false, full, full + RAWPMU_WORD_MIGRATION));
	EXPECT_EQ(RAWPMU_MIGRATED, flags_between(false, RAWPMU_WORD_AWAY, 0));
	EXPECT_EQ(RAWPMU_INVALID, flags_between(false, RAWPMU_WORD_LOST, RAWPMU_WORD_LOST));
	EXPECT_EQ(RAWPMU_INVALID, flags_between(false, 0, RAWPMU_WORD_STOPPED));
}

static void perf_moves(int member, uint32_t index)
{
	pages[member].index = index;
	pages[member].lock += 2;
}

TEST(perf_moves_one_member_of_the_group)
{
	struct rawpmu *pmu = mock(2, RAWPMU_FENCE_LFENCE, 48);

	pmu->path = SPAN_PATH_GENERAL;
	pmu->is_perf = pmu->locks = 1;
	pmu->readable = 0x70000003f;
	for (int i = 0; i < 2; i++)
		pmu->page[i] = &pages[i];
	perf_moves(0, 1 + BIT(30) + 1);
	perf_moves(1, 1 + 3);
	count_across(pmu, 0, UINT64_MAX);
	EXPECT_EQ(10 + 33, rawpmu_count(pmu, &span, 0));
	EXPECT_EQ(10 + 3, rawpmu_count(pmu, &span, 1));

	TRACE(rawpmu_begin(pmu, &span));
	perf_moves(1, 1 + 5);
	TRACE(rawpmu_end(pmu, &span));
	EXPECT_EQ(RAWPMU_PREEMPTED, rawpmu_flags(pmu, &span));
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_count(pmu, &span, 0));
	count_across(pmu, 0, UINT64_MAX);
	EXPECT_EQ(10 + 5, rawpmu_count(pmu, &span, 1));

	/* Off every counter, and then on one that another core type lacks. */
	for (uint32_t index = 0; index <= 8; index += 8) {
		perf_moves(1, index);
		trace_pair(pmu);
		EXPECT_EQ(RAWPMU_INVALID, rawpmu_flags(pmu, &span));
		EXPECT_EQ((uint64_t)RAWPMU_NO_COUNT, rawpmu_read(pmu, 1));
	}
}

TEST_HARNESS_MAIN
