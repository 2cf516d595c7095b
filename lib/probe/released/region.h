/* SPDX-License-Identifier: MIT */
/*
 * The region probes that rawpmu 0.1.0 compiled into programs. The library runs this copy to measure
 * what they cost, so not one instruction or offset in it may change.
 */
#ifndef PROBE_RELEASED_REGION_H
#define PROBE_RELEASED_REGION_H

#include "probe/released/span.h"

/* clang-format off */

/*
 * Offsets in a region's handle, which is struct rawpmu_region in lib/probe/recorder/handle.h. It
 * starts with a copy of the session's handle, so the general path of span.h works on it too.
 *
 * A path selects the code that runs: 0 if no pass is open, 1 to 4 for the unrolled reads of four
 * counters down to one with lfence, 5 for the TSC alone, and 6 for the general path. Path 5 has no
 * disturbance word, so its last read needs no fence after it.
 */
#define RELEASED_WORD_AT		"416"	/* the address of the disturbance word */
#define RELEASED_FAST_GENERATION	"424"	/* the generation if every pass takes path 1; else 0 */
#define RELEASED_GENERATION	"428"	/* the generation of the settings in force */
#define RELEASED_OPENING		"432"	/* the two paths and the cursor at the start of a pass */
#define RELEASED_SKIP		"440"	/* the passes to leave out before the next sample */
#define RELEASED_MARK_BYTES	"448"	/* the size of one mark's readings */
/* The record of the open pass */
#define RELEASED_WORDS		"464"	/* the disturbance word at enter and at leave */
#define RELEASED_TSCS		"480"	/* the TSC at enter and at leave */
#define RELEASED_PATH		"504"	/* the path of enter and leave */
#define RELEASED_MARK_PATH	"505"	/* the path of the marks */
#define RELEASED_CURSOR		"508"	/* where in the readings the next mark goes */
#define RELEASED_READINGS	"512"	/* each counter at enter and at leave, and then the marks */
/* The ring's first page, which `rawpmu ctl` writes */
#define RELEASED_RING_ON		"69696"	/* 0 if recording is switched off */
#define RELEASED_RING_GENERATION	"69700"	/* changes with the settings, and is never 0 */

/* Reads into the record. The handle is operand 0, and edge is 0 at enter and 8 at leave. */
#define RELEASED_PASS_WORD(edge, general) \
	"mov " RELEASED_WORD_AT "(%0), %%rax\n" \
	"mov (%%rax), %%rax\n" general \
	"mov %%rax, " RELEASED_WORDS "+" edge "(%0)\n"
#define RELEASED_PASS_TSC(edge) \
	"rdtsc\n" \
	"mov %%eax, " RELEASED_TSCS "+" edge "(%0)\n" \
	"mov %%edx, " RELEASED_TSCS "+4+" edge "(%0)\n"

/* Stores the low half of counter n at first + n * step in the readings, plus any index register. */
#define RELEASED_LOW(n, first, step, index) \
	"mov " RELEASED_INDEX "+8*" n "(%0), %%ecx\n" \
	"rdpmc\n" \
	"mov %%eax, " RELEASED_READINGS "+" first "+" step "*" n "(%0" index ")\n"
/* Reads four counters with no branch. Label 10 + N is the entry point that reads only N. */
#define RELEASED_LOW_UNROLLED(first, step, index) \
	"14:" RELEASED_LOW("3", first, step, index) \
	"13:" RELEASED_LOW("2", first, step, index) \
	"12:" RELEASED_LOW("1", first, step, index) \
	"11:" RELEASED_LOW("0", first, step, index) \
	"10:"
/* Jumps to the entry point for a path from 1 to 4. The direction is "f" or "b". */
#define RELEASED_TO_LOW_ENTRY(path, direction) \
	"cmpb $3, " path "(%0)\n" \
	"ja 11" direction "\n" \
	"je 12" direction "\n" \
	"cmpb $2, " path "(%0)\n" \
	"je 13" direction "\n" \
	"jmp 14" direction "\n"
/* Reads any number of counters. Here edge is 0 at enter and 4 at leave. */
#define RELEASED_GENERAL_LOW(edge) \
	RELEASED_EACH("%0", \
		"mov " RELEASED_INDEX "-8(%0,%%r8), %%ecx\n" \
		"rdpmc\n" \
		"mov %%eax, " RELEASED_READINGS "-8+" edge "(%0,%%r8)\n")

/* Sets both paths and the cursor with one store, and leaves the path in %al. */
#define RELEASED_OPEN_PASS \
	"mov " RELEASED_OPENING "(%0), %%rax\n" \
	"mov %%rax, " RELEASED_PATH "(%0)\n"

/*
 * Jumps to @changed if the ring's settings are not those in force. A fork leaves both of the
 * handle's generations at 0, so a child always goes there, and the library turns it away.
 *
 * Labels: 2 a pass that is not skipped, 3 paths 1 to 4, 4 the fast path, 6 path 6, 9 done.
 */
#define RELEASED_ENTER(region, changed) RAWPMU_ASM_ goto( \
	"test %0, %0\n" \
	"jz 9f\n" \
	"cmpl $0, " RELEASED_RING_ON "(%0)\n" \
	"je 9f\n" \
	"mov " RELEASED_RING_GENERATION "(%0), %%eax\n" \
	"cmp " RELEASED_FAST_GENERATION "(%0), %%eax\n" \
	"je 4f\n" \
	"cmp " RELEASED_GENERATION "(%0), %%eax\n" \
	"jne %l1\n" \
	"cmpq $0, " RELEASED_SKIP "(%0)\n" \
	"je 2f\n" \
	"decq " RELEASED_SKIP "(%0)\n" \
	"movl $0, " RELEASED_PATH "(%0)\n" \
	"jmp 9f\n" \
	"2:" RELEASED_OPEN_PASS \
	"cmp $5, %%al\n" \
	"jb 3f\n" \
	"ja 6f\n" \
	"lfence\n" \
	"jmp 10f\n" \
	"6:" \
	RELEASED_PASS_WORD("0", RELEASED_GENERAL_WORD("%0", RELEASED_REINDEX("%0"))) \
	RELEASED_GENERAL_FENCE("%0") RELEASED_GENERAL_LOW("0") RELEASED_PASS_TSC("0") \
	RELEASED_GENERAL_FENCE("%0") \
	"jmp 9f\n" \
	"3:" RELEASED_PASS_WORD("0", "") "lfence\n" RELEASED_TO_LOW_ENTRY(RELEASED_PATH, "f") \
	"4:" RELEASED_OPEN_PASS RELEASED_PASS_WORD("0", "") \
	"lfence\n" RELEASED_LOW_UNROLLED("0", "8", "") RELEASED_PASS_TSC("0") "lfence\n" \
	"9:" \
	: : "r"(region) : RELEASED_CLOBBERS : changed)

/*
 * A mark goes where the cursor's low 16 bits say. The region has that much room, so too many marks
 * need no check here, and the reader sees them in the cursor.
 */
#define RELEASED_MARK_TSC \
	"rdtsc\n" \
	"movzwl " RELEASED_CURSOR "(%0), %%esi\n" \
	"mov %%eax, " RELEASED_READINGS "(%0,%%rsi)\n"
#define RELEASED_NEXT_MARK \
	"mov " RELEASED_MARK_BYTES "(%0), %%eax\n" \
	"add %%eax, " RELEASED_CURSOR "(%0)\n"
/* Labels: 2 any path but 1, 4 paths 0 and 2 to 4, 6 path 6, 7 and 8 its loop, 9 done. */
#define RELEASED_MARK(region) RAWPMU_ASM_( \
	"test %0, %0\n" \
	"jz 9f\n" \
	"cmpb $1, " RELEASED_MARK_PATH "(%0)\n" \
	"jne 2f\n" \
	"lfence\n" RELEASED_MARK_TSC RELEASED_LOW_UNROLLED("4", "4", ",%%rsi") \
	RELEASED_NEXT_MARK "lfence\n" \
	"jmp 9f\n" \
	"4: cmpb $0, " RELEASED_MARK_PATH "(%0)\n" \
	"je 9f\n" \
	"lfence\n" RELEASED_MARK_TSC RELEASED_TO_LOW_ENTRY(RELEASED_MARK_PATH, "b") \
	"6:" RELEASED_GENERAL_FENCE("%0") RELEASED_MARK_TSC \
	"mov " RELEASED_MARK_BYTES "(%0), %%r8d\n" \
	"add %0, %%rsi\n" \
	"jmp 8f\n" \
	"7: mov " RELEASED_INDEX "-8(%0,%%r8,2), %%ecx\n" \
	"rdpmc\n" \
	"mov %%eax, " RELEASED_READINGS "(%%rsi,%%r8)\n" \
	"8: sub $4, %%r8d\n" \
	"jg 7b\n" \
	RELEASED_NEXT_MARK RELEASED_GENERAL_FENCE("%0") \
	"jmp 9f\n" \
	"2: cmpb $5, " RELEASED_MARK_PATH "(%0)\n" \
	"jb 4b\n" \
	"ja 6b\n" \
	"lfence\n" RELEASED_MARK_TSC \
	"addl $4, " RELEASED_CURSOR "(%0)\n" \
	"lfence\n" \
	"9:" \
	: : "r"(region) : RELEASED_CLOBBERS)

/* Jumps to @closed if no pass is open. Labels: 3 paths above 1, 4 path 6, 5 path 5, 9 done. */
#define RELEASED_LEAVE(region, closed) RAWPMU_ASM_ goto( \
	"test %0, %0\n" \
	"jz %l1\n" \
	"cmpb $1, " RELEASED_PATH "(%0)\n" \
	"jb %l1\n" \
	"ja 3f\n" \
	"lfence\n" RELEASED_PASS_TSC("8") RELEASED_LOW_UNROLLED("4", "8", "") \
	"lfence\n" RELEASED_PASS_WORD("8", "") \
	"jmp 9f\n" \
	"3: cmpb $5, " RELEASED_PATH "(%0)\n" \
	"ja 4f\n" \
	"lfence\n" RELEASED_PASS_TSC("8") \
	"je 5f\n" RELEASED_TO_LOW_ENTRY(RELEASED_PATH, "b") \
	"5: movq $0, " RELEASED_WORDS "+8(%0)\n" \
	"jmp 9f\n" \
	"4:" RELEASED_GENERAL_FENCE("%0") RELEASED_PASS_TSC("8") RELEASED_GENERAL_LOW("4") \
	RELEASED_GENERAL_FENCE("%0") RELEASED_PASS_WORD("8", RELEASED_GENERAL_WORD("%0", "")) \
	"9:" \
	: : "r"(region) : RELEASED_CLOBBERS : closed)

/* clang-format on */

static inline __attribute__((always_inline)) void released_enter(struct rawpmu_region *region)
{
again:
	RELEASED_ENTER(region, changed);
	return;
changed:
	if (rawpmu_sync_(region))
		goto again;
}

static inline __attribute__((always_inline)) void released_mark(struct rawpmu_region *region)
{
	RELEASED_MARK(region);
}

static inline __attribute__((always_inline)) void released_leave(struct rawpmu_region *region,
								 uint64_t tag)
{
	RELEASED_LEAVE(region, closed);
	rawpmu_publish_(region, tag);
closed:;
}

#endif
