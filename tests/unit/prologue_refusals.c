// SPDX-License-Identifier: MIT
/* What the mover makes of prologue/refused.S and prologue/arguments.S, linked in three ways. */
#include "tests/unit/prologue/files.h"

#include <kselftest_harness.h>

enum linking { SHARED = 1, FIXED = 2, ANY = SHARED | FIXED };

static const struct refusal {
	const char *name, *reason;
	enum linking linkings;
} refusals[] = {
	{ "tiny", "too short: a jump takes 5 bytes, and it has 3", ANY },
	{ "tiny_after_endbr64", "it has 3 after its endbr64", ANY },
	{ "returns_before_code", "too short: its first path ends at +1", ANY },
	{ "sizeless", "its size is unknown", ANY },
	{ "undecodable", "the bytes at +0 are no known instruction", ANY },
	{ "undecodable_later", "the bytes at +6 are no known instruction", ANY },
	{ "with_jrcxz", "the jrcxz at +2 must stay", ANY },
	{ "with_loop", "the loop at +2 must stay", ANY },
	{ "with_xbegin", "the xbegin at +0 must stay", ANY },
	{ "with_syscall", "the syscall at +0 must stay", ANY },
	{ "with_int3", "the int3 at +0 must stay", ANY },
	{ "with_ud2", "the ud2 at +0 must stay", ANY },
	{ "with_far_jump", "the jmp at +0 must stay", ANY },
	{ "with_16_bit_jump", "the jmp at +0 must stay", ANY },
	{ "with_eip", "the lea at +0 must stay", ANY },
	{ "calls_early", "would return into the jump", ANY },
	{ "calls_by_red_zone", "an operand that the return address could overwrite", ANY },
	{ "calls_next", "for the sake of its return address", ANY },
	{ "calls_thunk", "for the sake of its return address", ANY },
	{ "calls_dlsym", "the call at +0 is to dlopen or dlsym", SHARED },
	{ "jumps_to_dlopen", "it ends with a jump to dlopen", SHARED },
	{ "text_relocation", "the loader writes to", SHARED },
	{ "reads_flags", "it reads flags", ANY },
	{ "pops_arguments", "it pops its own arguments", ANY },
	{ "sigreturn", "it returns from a signal", ANY },
	{ "cancellable", "the address of its system call is used", ANY },
	{ "loops_to_entry", "jumped into: it has its own jump to +0", ANY },
	{ "loops_to_endbr64", "its own jump to +0", ANY },
	{ "loops_after_endbr64", "its own jump to +4", ANY },
	{ "loops_into_jump", "its own jump to +2", ANY },
	{ "loops_by_cold_part", "its own jump to +0", ANY },
	{ "loops_by_table", "its own jump table", ANY },
	{ "jumped_into", "jumped into: other code jumps to +1", ANY },
	{ "called_into", "a call leads to +1", ANY },
	{ "taken_by_lea", "the address of +1", ANY },
	{ "taken_by_data", "the address of +1", ANY },
	{ "taken_by_later_data", "the address of +1", ANY },
	{ "taken_by_immediate", "the address of +1", FIXED },
	{ "in_table", "a jump table leads to +1", ANY },
	{ "holds_symbol", "another symbol starts at +1", ANY },
	{ "holds_fde", "other unwind information starts at +1", ANY },
	{ "holds_landing_pad", "an exception lands at +1", ANY },
	{ "lacks_padding", "other code jumps to +2", ANY },
	{ "_start", "not entered by a call", ANY },
	{ "has_frame", "not entered by a call", ANY },
	{ "signal_frame", "not entered by a call", ANY },
	{ "frameless.cold", "it is a part of another", ANY },
	{ "reads_past_most", "it uses 1025 bytes", ANY },
	{ "reads_past_most_bare", "it uses 1025 bytes", ANY },
	{ "passes_on_too_many", "it uses 1025 bytes", ANY },
};

static const char *const with_usual_stack[] = {
	"takes_local", "takes_local_bare", "reads_to_usual", "reads_to_usual_bare", "passes_on_few",
	"ping",	       "owns_padding",
};

static const char *const with_most_stack[] = {
	"takes_arguments",   "takes_arguments_bare",  "indexes_arguments", "indexes_arguments_bare",
	"reads_past_usual",  "reads_past_usual_bare", "reads_to_most",	   "reads_to_most_bare",
	"reads_by_frame",    "reads_by_frame_bare",   "copies_rsp",	   "passes_on_many",
	"passes_on_unknown",
};

#define EXPECT_REASON(reason, name, call)             \
	do {                                          \
		const char *text = call;              \
		EXPECT_NE(NULL, strstr(text, reason)) \
		TH_LOG("%s: %s", name, text);         \
	} while (0)

FIXTURE(linked)
{
	struct file file;
	struct moved_prologue moved;
};

FIXTURE_VARIANT(linked)
{
	const char *suffix;
	enum linking linking;
};

FIXTURE_VARIANT_ADD(linked, shared){ "-shared", SHARED };
FIXTURE_VARIANT_ADD(linked, with_packed_relocations){ "-packed", SHARED };
FIXTURE_VARIANT_ADD(linked, at_a_fixed_address){ "-fixed", FIXED };

FIXTURE_SETUP(linked)
{
	self->file = file_open(variant->suffix);
}

FIXTURE_TEARDOWN(linked)
{
	file_close(&self->file);
}

TEST_F(linked, each_refusal_has_its_reason)
{
	for (const struct refusal *r = refusals; r < refusals + ARRAY_SIZE(refusals); r++)
		if (r->linkings & variant->linking)
			EXPECT_REASON(r->reason, r->name, move(&self->file, r->name, &self->moved));
}

TEST_F(linked, an_address_must_be_that_of_a_function)
{
	const struct file *file = &self->file;
	uint64_t before = symbol_of(file, "before_stripped_part").st_value;

	EXPECT_REASON("in the middle", "middle", move_at(file, before + 1, 0, &self->moved));
	EXPECT_REASON("a part of another", "cold", move_at(file, before + 16, 0, &self->moved));
	EXPECT_REASON("a part of another", "rejoins", move_at(file, before + 23, 0, &self->moved));
	EXPECT_REASON("not in its file's code", "null", move_at(file, 0, 16, &self->moved));
	EXPECT_REASON("not in its file's code", "huge", move_at(file, before, -1, &self->moved));
}

TEST_F(linked, more_stack_is_copied_where_more_may_be_read)
{
	for (size_t i = 0; i < ARRAY_SIZE(with_usual_stack); i++) {
		ASSERT_STREQ("moved", move(&self->file, with_usual_stack[i], &self->moved));
		EXPECT_EQ(USUAL_STACK_BYTES, self->moved.stack_bytes)
		TH_LOG("%s", with_usual_stack[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(with_most_stack); i++) {
		ASSERT_STREQ("moved", move(&self->file, with_most_stack[i], &self->moved));
		EXPECT_EQ(MOST_STACK_BYTES, self->moved.stack_bytes)
		TH_LOG("%s", with_most_stack[i]);
	}
}

TEST_F(linked, a_truncated_file_is_refused)
{
	GElf_Sym symbol = symbol_of(&self->file, "ping");

	for (size_t size = 1; size < self->file.size; size += 97) {
		struct file cut = file_from(self->file.bytes, size);

		EXPECT_REASON("its file cannot be read", "cut",
			      move_at(&cut, symbol.st_value, symbol.st_size, &self->moved));
		file_close(&cut);
	}
}

/* Any answer will do, but for a crash. DAMAGED_FILES asks for a longer run. */
TEST_F_TIMEOUT(linked, a_damaged_file_does_no_harm, 3600)
{
	static const char *const names[] = { "ping",
					     "owns_padding",
					     "lacks_padding",
					     "loops_by_table",
					     "holds_landing_pad",
					     "reads_by_frame",
					     "reads_by_frame_bare" };
	long rounds = strtol(getenv("DAMAGED_FILES") ?: "300", NULL, 10);
	unsigned short seed[3] = { 1 };
	GElf_Sym symbols[ARRAY_SIZE(names)];
	char *bytes = malloc(self->file.size);

	ASSERT_NE(NULL, bytes);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		symbols[i] = symbol_of(&self->file, names[i]);
	for (long round = 0; round < rounds; round++) {
		struct file damaged;

		memcpy(bytes, self->file.bytes, self->file.size);
		for (long i = 0; i <= round % 32; i++)
			bytes[nrand48(seed) % self->file.size] = (char)nrand48(seed);
		damaged = file_from(bytes, self->file.size);
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			move_at(&damaged, symbols[i].st_value, round % 2 ? symbols[i].st_size : 0,
				&self->moved);
		file_close(&damaged);
	}
	free(bytes);
}

TEST_HARNESS_MAIN
