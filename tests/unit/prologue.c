// SPDX-License-Identifier: MIT
/* Moved prologues, run one instruction at a time against their originals. See prologue/movable.S.
 */
#include "tests/unit/prologue/files.h"

#include <kselftest_harness.h>
#include <signal.h>
#include <sys/mman.h>

long plain(long number);
void call_routine(void);
long single_step(long number, long (*callee)(long), uint64_t function);
uint64_t routine_callee, routine_resume;

/* In the program's own data, it is within a displacement's reach of the code. */
static uint8_t placed[4096] __attribute__((aligned(4096)));

static volatile struct {
	uint64_t start, end; /* of the bytes that a hook would have overwritten */
	int steps, steps_in_patch;
} trace;

static const struct shape {
	const char *name;
	int detours;
} shapes[] = {
	{ "plain", 1 },
	{ "with_endbr64", 1 },
	{ "without_cfi", 1 },
	{ "without_size", 1 },
	{ "loads_relative", 1 },
	{ "compares_relative", 1 },
	{ "longest", 1 },
	{ "branches_short", 1 },
	{ "branches_near", 1 },
	{ "branches_twice", 1 },
	{ "returns", 1 },
	{ "branches_or_returns", 1 },
	{ "jumps_near", 1 },
	{ "jumps_over_padding", 1 },
	{ "jumps_by_register", 1 },
	{ "jumps_by_pointer", 1 },
	{ "calls", 2 },
	{ "calls_by_register", 3 },
	{ "calls_by_pointer", 3 },
	{ "calls_by_stack", 3 },
	{ "calls_by_deeper_stack", 3 },
	{ "branches_or_calls", 2 },
	{ "branches_or_calls_by_register", 3 },
	{ "borrows_padding", 1 },
	{ "has_padding", 1 },
};

static void count_step(int signal, siginfo_t *info, void *context)
{
	uint64_t rip = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	trace.steps++;
	trace.steps_in_patch += rip >= trace.start && rip < trace.end;
}

static long run(uint64_t function, long number)
{
	trace.steps = trace.steps_in_patch = 0;
	return single_step(number, plain, function);
}

static bool place(const struct moved_prologue *moved, uint64_t bias)
{
	uint64_t address = (uint64_t)placed;

	routine_callee = moved->call.callee ? bias + moved->call.callee :
					      address + moved->call.callee_at;
	routine_resume = bias + moved->call.resume;
	trace.start = bias + (moved->short_jump_at ?: moved->jump_at);
	trace.end = trace.start + (moved->short_jump_at ? SHORT_JUMP_BYTES : JUMP_BYTES);
	return !mprotect(placed, sizeof(placed), PROT_READ | PROT_WRITE) &&
	       place_prologue(moved, bias, (uint64_t)call_routine, address, placed) &&
	       !mprotect(placed, sizeof(placed), PROT_READ | PROT_EXEC);
}

FIXTURE(own_file)
{
	struct file file;
	uint64_t bias;
};

FIXTURE_SETUP(own_file)
{
	struct sigaction action = { .sa_sigaction = count_step, .sa_flags = SA_SIGINFO };

	self->file = file_open("");
	self->bias = (uint64_t)plain - symbol_of(&self->file, "plain").st_value;
	ASSERT_EQ(0, sigaction(SIGTRAP, &action, NULL));
}

FIXTURE_TEARDOWN(own_file)
{
	file_close(&self->file);
}

TEST_F(own_file, every_path_gives_the_same_result_and_adds_the_same_jumps)
{
	for (const struct shape *shape = shapes; shape < shapes + ARRAY_SIZE(shapes); shape++) {
		struct moved_prologue moved;

		TH_LOG("%s", shape->name);
		ASSERT_STREQ("moved", move(&self->file, shape->name, &moved));
		EXPECT_EQ(shape->detours, moved.detours);
		EXPECT_EQ(0, memcmp(moved.original, (void *)(self->bias + moved.entry),
				    moved.original_bytes));
		ASSERT_TRUE(place(&moved, self->bias));
		for (long number = -1; number <= 2; number++) {
			long result = run(self->bias + moved.entry, number);
			int steps = trace.steps;

			EXPECT_NE(0, trace.steps_in_patch);
			EXPECT_EQ(result, run((uint64_t)placed, number));
			EXPECT_EQ(steps + moved.detours, trace.steps);
			EXPECT_EQ(0, trace.steps_in_patch);
		}
	}
}

TEST_F(own_file, endbr64_stays_and_is_copied)
{
	struct moved_prologue moved;

	ASSERT_STREQ("moved", move(&self->file, "with_endbr64", &moved));
	EXPECT_EQ(moved.entry + 4, moved.jump_at);
	EXPECT_EQ(0, moved.short_jump_at);
	EXPECT_EQ(0, memcmp(moved.code, "\xf3\x0f\x1e\xfa", 4));
}

TEST_F(own_file, a_short_jump_leads_to_padding_that_nothing_runs)
{
	static const char *const names[] = { "sibling", "falls_through", "borrows_padding",
					     "has_padding", "other_sibling" };
	GElf_Sym sibling = symbol_of(&self->file, "sibling");
	struct moved_prologue borrower, owner;

	ASSERT_STREQ("moved", move(&self->file, "borrows_padding", &borrower));
	ASSERT_STREQ("moved", move(&self->file, "has_padding", &owner));
	EXPECT_EQ(borrower.entry, borrower.short_jump_at);
	EXPECT_EQ(sibling.st_value + sibling.st_size, borrower.jump_at);
	EXPECT_EQ(owner.entry, owner.short_jump_at);
	EXPECT_EQ(owner.entry + symbol_of(&self->file, "has_padding").st_size, owner.jump_at);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(names); i++) {
		trace.start = self->bias + (i % 2 ? owner : borrower).jump_at;
		trace.end = trace.start + JUMP_BYTES;
		run(self->bias + symbol_of(&self->file, names[i / 2]).st_value, 1);
		EXPECT_EQ(0, trace.steps_in_patch);
	}
}

TEST_HARNESS_MAIN
