/* SPDX-License-Identifier: MIT */
/*
 * The region probes. Include <rawpmu.h>, not this; a name that ends in _ is private.
 *
 * They keep the low halves of the counters in a private record. The library copies that to the
 * ring after the last read, so nothing inside the window touches memory that a reader shares.
 *
 * Each probe loads the region's state once, and goes on only if that holds the calling thread's
 * pointer. So another thread writes nothing, and a signal handler cannot change a probe's course
 * half way. The region arrives in %rdi, which the probe before has overwritten, so the compiler
 * always spends one instruction on it, whether it is in a register or in memory.
 */
#ifndef RAWPMU_REGION_H
#define RAWPMU_REGION_H

#include "asm.h"

/* clang-format off */

/* Stores the low half of counter n at first + n * step from the register `to`. */
#define RAWPMU_LOW_(region, n, to, first, step) \
	"mov " RAWPMU_AT_(RAWPMU_INDEXES_ + 8 * n, region) ", %%ecx\n" \
	"rdpmc\n" \
	"mov %%eax, " RAWPMU_AT_(first + n * step, to) "\n"
#define RAWPMU_FOUR_LOW_(region, to, first, step) \
	RAWPMU_LOW_(region, 3, to, first, step) RAWPMU_LOW_(region, 2, to, first, step) \
	RAWPMU_LOW_(region, 1, to, first, step) RAWPMU_LOW_(region, 0, to, first, step)
/* Sets the flags: below for no counters, equal for four inline, above for the library. */
#define RAWPMU_COMPARE_ROUTE_(route, region) \
	"cmpb $" RAWPMU_TEXT_(RAWPMU_ROUTE_INLINE_) ", " RAWPMU_AT_(route, region) "\n"

/*
 *	if (!region || region->state == ring->settings)		switched off, or not sampled
 *		return;
 *	if (region->state != thread + ring->settings)		a pass is open, ctl wants something,
 *		goto unready;					or this is another thread
 *	region->state = thread;
 *	start the record, and touch its lines;
 *	word, lfence, counters, TSC, lfence;
 *
 * A state that is greater by RAWPMU_STATE_LIBRARY_ goes to the library's routine. That opens the
 * pass and comes back at `opened`, or does the whole of enter and comes back at `done`.
 */
#define RAWPMU_ENTER_ASM_(handle, unready) RAWPMU_ASM_ goto( \
	"test %[region], %[region]\n" \
	"jz " RAWPMU_TO_(skip) "\n" \
	"mov " RAWPMU_AT_(RAWPMU_STATE_, "%[region]") ", %%rax\n" \
	"sub " RAWPMU_AT_(RAWPMU_SETTINGS_, "%[region]") ", %%rax\n" \
	"lea " RAWPMU_AT_(RAWPMU_READINGS_, "%[region]") ", %%rsi\n" \
	"cmp %%fs:0, %%rax\n" \
	"je " RAWPMU_TO_(ready) "\n" \
	"test %%rax, %%rax\n" \
RAWPMU_LABEL_(skip) \
	"jz " RAWPMU_TO_(done) "\n" \
	"sub $" RAWPMU_TEXT_(RAWPMU_STATE_LIBRARY_) ", %%rax\n" \
	"cmp %%fs:0, %%rax\n" \
	"jne %l[" #unready "]\n" \
	RAWPMU_RETURN_TO_(opened) \
	"lea " RAWPMU_TO_(done) " - " RAWPMU_TO_(opened) "(%%r11), %%r8\n" \
	"jmp *" RAWPMU_AT_(RAWPMU_PREPARE_, "%[region]") "\n" \
RAWPMU_LABEL_(ready) \
	"mov %%rax, " RAWPMU_AT_(RAWPMU_STATE_, "%[region]") "\n" \
RAWPMU_LABEL_(opened) \
	"mov " RAWPMU_AT_(RAWPMU_OPENING_ - RAWPMU_READINGS_, "%%rsi") ", %%rax\n" \
	"mov %%rax, " RAWPMU_AT_(RAWPMU_RECORD_OPENING_, "%%rsi") "\n" \
	RAWPMU_TOUCH_(8) \
	"mov " RAWPMU_AT_(RAWPMU_WORD_POINTER_, "%[region]") ", %%rax\n" \
	"mov (%%rax), %%rax\n" \
	"mov %%rax, " RAWPMU_AT_(RAWPMU_RECORD_WORD_, "%%rsi") "\n" \
	"lfence\n" \
	RAWPMU_COMPARE_ROUTE_(RAWPMU_ROUTE_, "%[region]") \
	"je " RAWPMU_TO_(four) "\n" \
	"jb " RAWPMU_TO_(tsc) "\n" \
	RAWPMU_RETURN_TO_(tsc) \
	"jmp *" RAWPMU_AT_(RAWPMU_ENTER_READS_, "%[region]") "\n" \
RAWPMU_LABEL_(four) \
	RAWPMU_FOUR_LOW_("%[region]", "%%rsi", 0, 8) \
RAWPMU_LABEL_(tsc) \
	"rdtsc\n" RAWPMU_STORE_(RAWPMU_RECORD_TSC_, "%%rsi") \
	"lfence\n" \
RAWPMU_LABEL_(done) \
	: : [region] "r"(handle) : "rsi", "rdi", RAWPMU_CLOBBERS_ : unready)

/*
 * A mark is inside the window from end to end, so it cannot jump over its own unusual paths. It
 * branches to these, of which the linker keeps one copy. The first is for a state that is not the
 * thread's pointer, which is in %rax.
 */
#define RAWPMU_STUB_(name) \
	".weak " name "\n.hidden " name "\n.type " name ", @function\n" name ":\n"
__asm__(".ifndef rawpmu_mark_unusual_\n"
	".pushsection .text.rawpmu_mark_unusual_, \"axG\", @progbits, rawpmu_mark_unusual_, comdat\n"
	RAWPMU_STUB_("rawpmu_mark_unusual_")
	".cfi_startproc\n"
	".cfi_def_cfa %rsp, 0\n"
	".cfi_register %rip, %r11\n"
	"add $" RAWPMU_TEXT_(RAWPMU_STATE_LIBRARY_) ", %rax\n"
	"cmp " RAWPMU_AT_(RAWPMU_STATE_, "%rdi") ", %rax\n"
	"je rawpmu_mark_library_\n"
	"jmp *%r11\n"
	".size rawpmu_mark_unusual_, . - rawpmu_mark_unusual_\n"
	RAWPMU_STUB_("rawpmu_mark_library_")
	"jmp *" RAWPMU_AT_(RAWPMU_MARK_READS_, "%rdi") "\n"
	".size rawpmu_mark_library_, . - rawpmu_mark_library_\n"
	".cfi_endproc\n"
	".popsection\n"
	".endif\n");

/*
 *	if (!region || region->state != thread)
 *		return;
 *	lfence, TSC, counters, at the record's cursor;
 *	advance the cursor, lfence;
 *
 * Only the cursor's low 16 bits place the mark. The region has that much room, so too many marks
 * need no check here, and the reader sees them in the cursor.
 */
#define RAWPMU_MARK_ASM_(handle) RAWPMU_ASM_( \
	"test %%rdi, %%rdi\n" \
	"jz " RAWPMU_TO_(done) "\n" \
	RAWPMU_RETURN_TO_(done) \
	"mov %%fs:0, %%rax\n" \
	"cmp " RAWPMU_AT_(RAWPMU_STATE_, "%%rdi") ", %%rax\n" \
	"jne rawpmu_mark_unusual_\n" \
	"lfence\n" \
	"rdtsc\n" \
	"movzwl " RAWPMU_AT_(RAWPMU_READINGS_ + RAWPMU_RECORD_CURSOR_, "%%rdi") ", %%esi\n" \
	"lea " RAWPMU_AT_(RAWPMU_READINGS_, "%%rdi,%%rsi") ", %%rsi\n" \
	"mov %%eax, (%%rsi)\n" \
	"mov " RAWPMU_AT_(RAWPMU_MARK_BYTES_, "%%rdi") ", %%eax\n" \
	"add %%eax, " RAWPMU_AT_(RAWPMU_READINGS_ + RAWPMU_RECORD_CURSOR_, "%%rdi") "\n" \
	RAWPMU_COMPARE_ROUTE_(RAWPMU_MARK_ROUTE_, "%%rdi") \
	"jb " RAWPMU_TO_(fence) "\n" \
	"ja rawpmu_mark_library_\n" \
	RAWPMU_FOUR_LOW_("%%rdi", "%%rsi", 4, 4) \
RAWPMU_LABEL_(fence) \
	"lfence\n" \
RAWPMU_LABEL_(done) \
	: "+D"(handle) : : "rsi", RAWPMU_CLOBBERS_)

/*
 *	if (!region || switched off)
 *		goto nothing;
 *	if (region->state != thread)
 *		goto closed;
 *	lfence, TSC, counters, lfence;		and rawpmu_record_() loads the word
 *
 * A state that is greater by RAWPMU_STATE_LIBRARY_ has the library's routine do all the reading.
 */
#define RAWPMU_LEAVE_ASM_(handle, closed, nothing) RAWPMU_ASM_ goto( \
	"test %%rdi, %%rdi\n" \
	"jz " RAWPMU_TO_(skip) "\n" \
	"mov %%fs:0, %%rax\n" \
	"sub " RAWPMU_AT_(RAWPMU_STATE_, "%%rdi") ", %%rax\n" \
	"jnz " RAWPMU_TO_(unusual) "\n" \
	"lfence\n" \
	"rdtsc\n" RAWPMU_STORE_(RAWPMU_READINGS_ + RAWPMU_RECORD_TSC_ + 8, "%%rdi") \
	RAWPMU_COMPARE_ROUTE_(RAWPMU_ROUTE_, "%%rdi") \
	"jne " RAWPMU_TO_(not_four) "\n" \
	RAWPMU_FOUR_LOW_("%%rdi", "%%rdi", RAWPMU_READINGS_ + 4, 8) \
	"lfence\n" \
	"jmp " RAWPMU_TO_(done) "\n" \
RAWPMU_LABEL_(unusual) \
	"cmpb $0, " RAWPMU_AT_(RAWPMU_IS_ON_, "%%rdi") "\n" \
RAWPMU_LABEL_(skip) \
	"jz %l[" #nothing "]\n" \
	"cmp $-" RAWPMU_TEXT_(RAWPMU_STATE_LIBRARY_) ", %%rax\n" \
	"jne %l[" #closed "]\n" \
RAWPMU_LABEL_(not_four) \
	"jb " RAWPMU_TO_(done) "\n" \
	RAWPMU_RETURN_TO_(done) \
	"jmp *" RAWPMU_AT_(RAWPMU_LEAVE_READS_, "%%rdi") "\n" \
RAWPMU_LABEL_(done) \
	: : "D"(handle) : "rsi", RAWPMU_CLOBBERS_ : closed, nothing)

/* clang-format on */

RAWPMU_INLINE_ void rawpmu_enter_(struct rawpmu_region *region)
{
again:
	RAWPMU_ENTER_ASM_(region, unready);
	return;
unready:
	if (rawpmu_ready_(region))
		goto again;
}

/* A guard's members may be in memory, and so are loaded only after the window. */
RAWPMU_INLINE_ void rawpmu_guard_leave_inline_(struct rawpmu_region *region, const uint64_t *tag,
					       const uint64_t *ticket)
{
	RAWPMU_LEAVE_ASM_(region, closed, nothing);
	rawpmu_guard_record_(region, *tag, *ticket);
	return;
closed:
	rawpmu_leave_closed_(region, *tag);
nothing:;
}

/* The library defines RAWPMU_SYMBOLS_ where it makes these into symbols. */
#ifndef RAWPMU_SYMBOLS_
RAWPMU_INLINE_ void rawpmu_enter(struct rawpmu_region *region)
{
	rawpmu_enter_(region);
}

RAWPMU_INLINE_ void rawpmu_mark(struct rawpmu_region *region)
{
	RAWPMU_MARK_ASM_(region);
}

RAWPMU_INLINE_ void rawpmu_leave(struct rawpmu_region *region, uint64_t tag)
{
	RAWPMU_LEAVE_ASM_(region, closed, nothing);
	rawpmu_record_(region, tag);
	return;
closed:
	rawpmu_leave_closed_(region, tag);
nothing:;
}
#endif

#endif
