// SPDX-License-Identifier: GPL-2.0
/* The span probes, stepped through with a mock that answers rdpmc. */
#include "tests/support/harness.h"
#include "probe/released/span.h"
#include "probe/session/called.h"
#include "tests/support/mock_pmu.h"

#include <sys/mman.h>

CALLED_PROBE(begin);
CALLED_PROBE(end);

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
			/* With no counter after it, the last fence would order nothing. */
			if (!count && fence == RAWPMU_FENCE_LFENCE)
				expected[strlen(expected) - 1] = 0;
			trace_pair(mock(count, fence, 48));
			EXPECT_STREQ(expected, trace.order);
		}
	}
}

TEST(instruction_budgets)
{
	struct rawpmu *pmu = NULL;

	/* This includes the compiler's addresses, and the check for NULL. */
	for (unsigned int count = 0; count <= 8; count++) {
		trace_pair(pmu = mock(count, RAWPMU_FENCE_LFENCE, 48));
		EXPECT_LE(trace.instructions, count == 4 ? 64 : 44 + 8 * count);
		EXPECT_GE(trace.instructions, 30 + 8 * count);
	}
	TRACE(__asm__ volatile("" : : "r"(rawpmu_read(pmu, 0))));
	EXPECT_STREQ("P", trace.order);
	EXPECT_LE(trace.instructions, 8U);
}

TEST(no_jump_is_taken_inside_the_window)
{
	trace.with_jumps = true;
	trace_pair(mock(4, RAWPMU_FENCE_LFENCE, 48));
	EXPECT_HAS(trace.order, "PPPPTFFTPPPP");
	for (unsigned int count = 0; count <= RAWPMU_MAX_COUNTERS; count++) {
		trace_pair(mock(count, RAWPMU_FENCE_LFENCE, 48));
		EXPECT_HAS(trace.order, "TFFT");
	}
	trace_pair(mock(7, RAWPMU_FENCE_LFENCE, 48));
	EXPECT_HAS(trace.order, "PPPPPPPJTFFTJJPPPPPPP");
}

static struct {
	char *start;
	uint64_t lines; /* the mask of those from .start that were loaded before any read */
} watched;

/* Each fault shows an address that is touched. The next step protects the page again. */
static void note_touch(int signal, siginfo_t *info, void *context)
{
	const uint8_t *code = (const uint8_t *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	size_t at = (size_t)((char *)info->si_addr - watched.start);

	/* Only `orl $0` loads. */
	if (*code == 0x83 && !strpbrk(trace.order, "PT"))
		watched.lines |= BIT(at / 64) | BIT((at + 3) / 64);
	mprotect(watched.start, 4096, PROT_READ | PROT_WRITE);
}

static void protect_watched(void)
{
	mprotect(watched.start, 4096, PROT_NONE);
}

/* A line that is first loaded inside the window would add a cache miss to the result. */
TEST(every_line_of_the_span_is_loaded_before_the_first_read)
{
	watched.start = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV,
		  &(struct sigaction){ .sa_sigaction = note_touch, .sa_flags = SA_SIGINFO }, NULL);
	trace.before_each = protect_watched;
	for (unsigned int count = 0; count <= RAWPMU_MAX_COUNTERS; count++) {
		for (size_t offset = 0; offset < 64; offset += 8) {
			size_t end = offset + offsetof(struct rawpmu_span, count[count]);
			struct rawpmu *pmu = mock(count, RAWPMU_FENCE_LFENCE, 48);

			watched.lines = 0;
			TRACE(rawpmu_begin(pmu, (struct rawpmu_span *)(watched.start + offset)));
			EXPECT_EQ(BIT((end + 63) / 64) - 1, watched.lines)
			TH_LOG("%u counters at offset %zu", count, offset);
		}
	}
}

static __attribute__((noinline)) void begin_as(enum probe_kind kind, const struct rawpmu *pmu)
{
	if (kind == PROBE_RELEASED)
		TRACE(RELEASED_BEGIN(pmu, &span));
	else if (kind == PROBE_INLINE)
		TRACE(rawpmu_begin(pmu, &span));
	else
		TRACE(called_begin(pmu, &span));
}

static __attribute__((noinline)) void end_as(enum probe_kind kind, const struct rawpmu *pmu)
{
	if (kind == PROBE_RELEASED)
		TRACE(RELEASED_END(&span));
	else if (kind == PROBE_INLINE)
		TRACE(rawpmu_end(pmu, &span));
	else
		TRACE(called_end(pmu, &span));
}

/* A released end cannot know a later begin, and must then leave the span invalid. */
TEST(a_span_can_begin_with_one_kind_of_probe_and_end_with_another)
{
	for (unsigned int i = 0; i < 8 * FENCES * PROBE_KINDS * PROBE_KINDS; i++) {
		unsigned int count = i % 8, first = i / 8 / FENCES % PROBE_KINDS,
			     second = i / 8 / FENCES / PROBE_KINDS;
		struct rawpmu *pmu = mock(count, (enum rawpmu_fence)(i / 8 % FENCES), 48);
		bool ends = first != PROBE_INLINE || second != PROBE_RELEASED;

		*(uint64_t *)handle_word(pmu) = RAWPMU_WORD_SWITCH;
		begin_as(first, pmu);
		for (unsigned int event = 0; event < count; event++)
			counters[event] += 5 + event;
		end_as(second, pmu);
		EXPECT_EQ(ends, !(rawpmu_flags(pmu, &span) & RAWPMU_INVALID));
		EXPECT_TRUE(!ends || !rawpmu_flags(pmu, &span));
		for (unsigned int event = 0; event < count; event++)
			EXPECT_EQ(ends ? 5 + (int64_t)event : RAWPMU_NO_COUNT,
				  rawpmu_count(pmu, &span, event));
	}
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
			unsigned int count = 1 + (width + i) % 11;
			struct rawpmu *pmu = mock(count, (enum rawpmu_fence)(width % 3), width);

			count_across(pmu, starts[i], mask);
			for (unsigned int event = 0; event < count; event++)
				EXPECT_EQ(10 + event, rawpmu_count(pmu, &span, event));
			EXPECT_EQ(10, rawpmu_delta(pmu, 0, starts[i] & mask, counters[0]));
		}
	}
}

TEST(four_counts_at_once_are_those_of_one_at_a_time)
{
	struct rawpmu *pmu = mock(4, RAWPMU_FENCE_LFENCE, 48);
	int64_t counts[4];

	pmu->short_span = BIT(40);
	for (unsigned int i = 0; i < 4; i++)
		pmu->overhead[i] = session.overhead[PROBE_INLINE].counts[i] = 8 + 2 * i;
	count_across(pmu, BIT(32) - 5, UINT64_MAX);
	EXPECT_EQ(0U, rawpmu_counts(pmu, &span, counts, 4));
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(2 - i, counts[i]);
	span.tsc[1] += BIT(40);
	span.count[3][1] += BIT(40);
	EXPECT_EQ(0U, rawpmu_counts(pmu, &span, counts, 4));
	EXPECT_EQ((int64_t)BIT(40) - 1, counts[3]);
	span.tsc[1] -= BIT(40);
	span.word[0] = span.word[1] = RAWPMU_WORD_LOST;
	EXPECT_EQ(RAWPMU_INVALID, rawpmu_counts(pmu, &span, counts, 4));
	EXPECT_EQ(RAWPMU_NO_COUNT, counts[0]);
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

TEST(perf_moves_one_member_of_the_group)
{
	struct rawpmu *pmu = mock_perf(2, RAWPMU_FENCE_LFENCE);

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
