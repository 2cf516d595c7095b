// SPDX-License-Identifier: GPL-2.0
/* The region probes, stepped through with a mock that answers rdpmc. */
#include "tests/support/harness.h"
#include "probe/recorder/choice.h"
#include "probe/recorder/state.h"
#include "tests/support/mock_pmu.h"

#include <execinfo.h>

static struct region region = { .session = &session, .random = 1 };

/* As during calibration, there is no ring, and each pass stays in the private record. */
static struct rawpmu_region *mock_region(struct record_layout layout)
{
	struct recorder *r = recorder_acquire(&region);

	region.recorder = r;
	region.layout = layout;
	recorder_configure(r, &session, &layout);
	control_of(r)->settings.on = control_of(r)->settings.generation = 1;
	region.settings = settings_word(control_of(r));
	settle_region(&region);
	return &r->handle;
}

static struct rawpmu_region *three_stages(unsigned int count, unsigned int mark_count)
{
	return mock_region((struct record_layout){ count, mark_count, .marks = 2 });
}

static __attribute__((noinline)) void empty_pass(struct rawpmu_region *handle)
{
	rawpmu_enter(handle);
	rawpmu_mark(handle);
	rawpmu_mark(handle);
	rawpmu_leave(handle, 7);
	__asm__ volatile("");
}

static __attribute__((noinline)) void trace_pass(struct rawpmu_region *handle)
{
	TRACE(empty_pass(handle));
}

static void advance_counters(unsigned int stage)
{
	for (unsigned int i = 0; i < RAWPMU_MAX_COUNTERS; i++)
		counters[i] += 100 * stage + i;
}

static __attribute__((noinline)) void counted_pass(struct rawpmu_region *handle)
{
	TRACE(rawpmu_enter(handle));
	advance_counters(0);
	TRACE(rawpmu_mark(handle));
	advance_counters(1);
	TRACE(rawpmu_mark(handle));
	advance_counters(2);
	TRACE(rawpmu_leave(handle, 7));
}

TEST(order_of_reads_and_fences)
{
	static const char *const fences[] = { "F", "", "S" };

	for (unsigned int i = 0; i < (RAWPMU_MAX_COUNTERS + 1) * FENCES * 2; i++) {
		int count = (int)i / 2 / FENCES, at_marks = i % 2 ? count : 0,
		    fence = i / 2 % FENCES;
		const char *f = fences[fence], *reads = "PPPPPPPPPPPPPPPPPPPPPPPP";
		char mark[64], expected[256];

		snprintf(mark, sizeof(mark), "%sT%.*s%s", f, at_marks, reads, f);
		snprintf(expected, sizeof(expected), "C%s%.*sT%s%s%s%sT%.*s%sC", f, count, reads, f,
			 mark, mark, f, count, reads, count || fence ? f : "");
		mock(count, (enum rawpmu_fence)fence, 48);
		trace_pass(three_stages(count, at_marks));
		trace.order[strlen(expected)] = 0;
		EXPECT_STREQ(expected, trace.order);
	}
}

TEST(each_count_lands_in_its_place)
{
	for (unsigned int i = 0; i < RAWPMU_MAX_COUNTERS * FENCES * 2; i++) {
		unsigned int count = 1 + i / 2 / FENCES;
		enum rawpmu_fence fence = (enum rawpmu_fence)(i / 2 % FENCES);
		struct rawpmu_region *handle;

		if (i % 2)
			mock_perf(count, fence);
		else
			mock(count, fence, 48);
		counted_pass(handle = three_stages(count, count));
		EXPECT_EQ(0U,
			  record_flags(&handle->record, &region.layout, i % 2) & ~RAWPMU_TOO_LONG);
		for (unsigned int stage = 0; stage < 3; stage++)
			for (unsigned int event = 0; event < count; event++)
				ASSERT_EQ(100 * stage + event,
					  record_difference(&handle->record, &region.layout, stage,
							    stage + 1, 1 + event));
	}
}

TEST(no_jump_is_taken_inside_the_window)
{
	trace.with_jumps = true;
	mock(4, RAWPMU_FENCE_LFENCE, 48);
	trace_pass(three_stages(4, 4));
	EXPECT_HAS(trace.order, "PPPPTF"
				"FTPPPPF"
				"FTPPPPF"
				"FTPPPP");
	mock_perf(4, RAWPMU_FENCE_LFENCE);
	trace_pass(three_stages(4, 4));
	EXPECT_HAS(trace.order, "PPPPTF"
				"FTPPPPF"
				"FTPPPPF"
				"FTPPPP");
}

TEST(a_pass_that_perf_moves_is_flagged)
{
	struct rawpmu_region *handle;

	mock_perf(4, RAWPMU_FENCE_LFENCE);
	handle = mock_region((struct record_layout){ .counters = 4 });
	TRACE(rawpmu_enter(handle));
	perf_moves(3, 1 + 5);
	TRACE(rawpmu_leave(handle, 0));
	EXPECT_TRUE(record_flags(&handle->record, &region.layout, true) & RAWPMU_PREEMPTED);
}

TEST(two_counters_of_seven_take_eight_reads_and_each_has_its_turn)
{
	const struct record_layout layout = { 2, 2, 2, .chosen_from = 7 };

	for (int perf = 0; perf < 2; perf++) {
		struct rawpmu_region *handle;
		uint32_t seen = 0;

		if (perf)
			mock_perf(7, RAWPMU_FENCE_LFENCE);
		else
			mock(7, RAWPMU_FENCE_LFENCE, 48);
		handle = mock_region(layout);
		for (int pass = 0; pass < 40; pass++) {
			uint32_t events;

			region_choose_at_random(&region);
			counted_pass(handle);
			seen |= events = record_events(&handle->record, &layout);
			EXPECT_EQ(300, record_difference(&handle->record, &layout, 0, 3, 1));
			EXPECT_EQ(300 + 3 * __builtin_ctz(events - 1),
				  record_difference(&handle->record, &layout, 0, 3, 2));
		}
		EXPECT_EQ(0x7fU, seen);
		trace_pass(handle);
		EXPECT_EQ(8U, trace_count('P'));
	}
}

TEST(every_choice_of_counters_is_as_likely)
{
	unsigned int times[1 << 7] = { 0 };

	mock(7, RAWPMU_FENCE_LFENCE, 48);
	mock_region((struct record_layout){ .counters = 4, .chosen_from = 7 });
	for (int i = 0; i < 20 * 1000; i++) {
		region_choose_at_random(&region);
		times[region.chosen]++;
	}
	for (unsigned int mask = 0; mask < ARRAY_SIZE(times); mask++)
		EXPECT_LE(abs((int)times[mask] -
			      (mask & 1 && __builtin_popcount(mask) == 4 ? 1000 : 0)),
			  times[mask] ? 120 : 0);
}

static struct {
	void *caller; /* a return address that every backtrace must reach */
	unsigned int complete, cut_short;
} unwound;

static void unwind(void)
{
	void *frames[32];
	int count = backtrace(frames, ARRAY_SIZE(frames));

	while (count && frames[count - 1] != unwound.caller)
		count--;
	*(count ? &unwound.complete : &unwound.cut_short) += 1;
}

static void toggle_trap_flag(int signal, siginfo_t *info, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];

	*flags ^= 0x100;
}

/* TRACE() moves the stack pointer behind the unwinder's back, so a signal turns stepping on and
 * off. */
static __attribute__((noinline)) void unwind_throughout(struct rawpmu *pmu,
							struct rawpmu_region *handle)
{
	struct rawpmu_span span;

	unwound.caller = __builtin_return_address(0);
	raise(SIGUSR1);
	rawpmu_begin(pmu, &span);
	empty_pass(handle);
	rawpmu_end(pmu, &span);
	raise(SIGUSR1);
	__asm__ volatile("");
}

TEST(the_stack_unwinds_from_every_instruction)
{
	static const unsigned int counts[] = { 0, 2, 4, 7, 12 };

	backtrace(&unwound.caller, 1); /* loads the unwinder */
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_sigaction = toggle_trap_flag, .sa_flags = SA_SIGINFO },
		  NULL);
	trace_reset();
	trace.before_each = unwind;
	for (unsigned int i = 0; i < ARRAY_SIZE(counts) * FENCES; i++) {
		struct rawpmu *pmu = mock(counts[i / FENCES], (enum rawpmu_fence)(i % FENCES), 48);

		unwind_throughout(pmu, three_stages(counts[i / FENCES], counts[i / FENCES]));
	}
	EXPECT_EQ(0U, unwound.cut_short);
	EXPECT_GT(unwound.complete, 2000U);
}

TEST_HARNESS_MAIN
