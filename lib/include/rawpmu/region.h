/* SPDX-License-Identifier: MIT */
/*
 * The region probes. Include <rawpmu.h>, not this; a name that ends in _ is private.
 *
 * They read and fence as the span probes do, and keep the low halves of the counters in a private
 * record. The library copies that to the ring after the last read, so nothing inside the window
 * touches memory that a reader shares, and programs know nothing of the ring's layout.
 */
#ifndef RAWPMU_REGION_H
#define RAWPMU_REGION_H

/* clang-format off */

/*
 * Offsets in a region's handle, which is struct rawpmu_region in lib/probe/recorder/handle.h. It
 * starts with a copy of the session's handle, so the general path of span.h works on it too.
 *
 * A path selects the code that runs: 0 if no pass is open, 1 to 4 for the unrolled reads of four
 * counters down to one with lfence, 5 for the TSC alone, and 6 for the general path. Path 5 has no
 * disturbance word, so its last read needs no fence after it.
 */
#define RAWPMU_WORD_AT_		"416"	/* the address of the disturbance word */
#define RAWPMU_FAST_GENERATION_	"424"	/* the generation if every pass takes path 1; else 0 */
#define RAWPMU_GENERATION_	"428"	/* the generation of the settings in force */
#define RAWPMU_OPENING_		"432"	/* the two paths and the cursor at the start of a pass */
#define RAWPMU_SKIP_		"440"	/* the passes to leave out before the next sample */
#define RAWPMU_MARK_BYTES_	"448"	/* the size of one mark's readings */
/* The record of the open pass */
#define RAWPMU_WORDS_		"464"	/* the disturbance word at enter and at leave */
#define RAWPMU_TSCS_		"480"	/* the TSC at enter and at leave */
#define RAWPMU_PATH_		"504"	/* the path of enter and leave */
#define RAWPMU_MARK_PATH_	"505"	/* the path of the marks */
#define RAWPMU_CURSOR_		"508"	/* where in the readings the next mark goes */
#define RAWPMU_READINGS_	"512"	/* each counter at enter and at leave, and then the marks */
/* The ring's first page, which `rawpmu ctl` writes */
#define RAWPMU_RING_ON_		"69696"	/* 0 if recording is switched off */
#define RAWPMU_RING_GENERATION_	"69700"	/* changes with the settings, and is never 0 */

/* Reads into the record. The handle is operand 0, and edge is 0 at enter and 8 at leave. */
#define RAWPMU_PASS_WORD_(edge, general) \
	"mov " RAWPMU_WORD_AT_ "(%0), %%rax\n" \
	"mov (%%rax), %%rax\n" general \
	"mov %%rax, " RAWPMU_WORDS_ "+" edge "(%0)\n"
#define RAWPMU_PASS_TSC_(edge) \
	"rdtsc\n" \
	"mov %%eax, " RAWPMU_TSCS_ "+" edge "(%0)\n" \
	"mov %%edx, " RAWPMU_TSCS_ "+4+" edge "(%0)\n"

/* Stores the low half of counter n at first + n * step in the readings, plus any index register. */
#define RAWPMU_LOW_(n, first, step, index) \
	"mov " RAWPMU_INDEX_ "+8*" n "(%0), %%ecx\n" \
	"rdpmc\n" \
	"mov %%eax, " RAWPMU_READINGS_ "+" first "+" step "*" n "(%0" index ")\n"
/* Reads four counters with no branch. Label 10 + N is the entry point that reads only N. */
#define RAWPMU_LOW_UNROLLED_(first, step, index) \
	"14:" RAWPMU_LOW_("3", first, step, index) \
	"13:" RAWPMU_LOW_("2", first, step, index) \
	"12:" RAWPMU_LOW_("1", first, step, index) \
	"11:" RAWPMU_LOW_("0", first, step, index) \
	"10:"
/* Jumps to the entry point for a path from 1 to 4. The direction is "f" or "b". */
#define RAWPMU_TO_LOW_ENTRY_(path, direction) \
	"cmpb $3, " path "(%0)\n" \
	"ja 11" direction "\n" \
	"je 12" direction "\n" \
	"cmpb $2, " path "(%0)\n" \
	"je 13" direction "\n" \
	"jmp 14" direction "\n"
/* Reads any number of counters. Here edge is 0 at enter and 4 at leave. */
#define RAWPMU_GENERAL_LOW_(edge) \
	RAWPMU_EACH_("%0", \
		"mov " RAWPMU_INDEX_ "-8(%0,%%r8), %%ecx\n" \
		"rdpmc\n" \
		"mov %%eax, " RAWPMU_READINGS_ "-8+" edge "(%0,%%r8)\n")

/* Sets both paths and the cursor with one store, and leaves the path in %al. */
#define RAWPMU_OPEN_PASS_ \
	"mov " RAWPMU_OPENING_ "(%0), %%rax\n" \
	"mov %%rax, " RAWPMU_PATH_ "(%0)\n"

/*
 * Jumps to @changed if the ring's settings are not those in force. A fork leaves both of the
 * handle's generations at 0, so a child always goes there, and the library turns it away.
 *
 * Labels: 2 a pass that is not skipped, 3 paths 1 to 4, 4 the fast path, 6 path 6, 9 done.
 */
#define RAWPMU_ENTER_(region, changed) RAWPMU_ASM_ goto( \
	"test %0, %0\n" \
	"jz 9f\n" \
	"cmpl $0, " RAWPMU_RING_ON_ "(%0)\n" \
	"je 9f\n" \
	"mov " RAWPMU_RING_GENERATION_ "(%0), %%eax\n" \
	"cmp " RAWPMU_FAST_GENERATION_ "(%0), %%eax\n" \
	"je 4f\n" \
	"cmp " RAWPMU_GENERATION_ "(%0), %%eax\n" \
	"jne %l1\n" \
	"cmpq $0, " RAWPMU_SKIP_ "(%0)\n" \
	"je 2f\n" \
	"decq " RAWPMU_SKIP_ "(%0)\n" \
	"movl $0, " RAWPMU_PATH_ "(%0)\n" \
	"jmp 9f\n" \
	"2:" RAWPMU_OPEN_PASS_ \
	"cmp $5, %%al\n" \
	"jb 3f\n" \
	"ja 6f\n" \
	"lfence\n" \
	"jmp 10f\n" \
	"6:" \
	RAWPMU_PASS_WORD_("0", RAWPMU_GENERAL_WORD_("%0", RAWPMU_REINDEX_("%0"))) \
	RAWPMU_GENERAL_FENCE_("%0") RAWPMU_GENERAL_LOW_("0") RAWPMU_PASS_TSC_("0") \
	RAWPMU_GENERAL_FENCE_("%0") \
	"jmp 9f\n" \
	"3:" RAWPMU_PASS_WORD_("0", "") "lfence\n" RAWPMU_TO_LOW_ENTRY_(RAWPMU_PATH_, "f") \
	"4:" RAWPMU_OPEN_PASS_ RAWPMU_PASS_WORD_("0", "") \
	"lfence\n" RAWPMU_LOW_UNROLLED_("0", "8", "") RAWPMU_PASS_TSC_("0") "lfence\n" \
	"9:" \
	: : "r"(region) : RAWPMU_CLOBBERS_ : changed)

/*
 * A mark goes where the cursor's low 16 bits say. The region has that much room, so too many marks
 * need no check here, and the reader sees them in the cursor.
 */
#define RAWPMU_MARK_TSC_ \
	"rdtsc\n" \
	"movzwl " RAWPMU_CURSOR_ "(%0), %%esi\n" \
	"mov %%eax, " RAWPMU_READINGS_ "(%0,%%rsi)\n"
#define RAWPMU_NEXT_MARK_ \
	"mov " RAWPMU_MARK_BYTES_ "(%0), %%eax\n" \
	"add %%eax, " RAWPMU_CURSOR_ "(%0)\n"
/* Labels: 2 any path but 1, 4 paths 0 and 2 to 4, 6 path 6, 7 and 8 its loop, 9 done. */
#define RAWPMU_MARK_(region) RAWPMU_ASM_( \
	"test %0, %0\n" \
	"jz 9f\n" \
	"cmpb $1, " RAWPMU_MARK_PATH_ "(%0)\n" \
	"jne 2f\n" \
	"lfence\n" RAWPMU_MARK_TSC_ RAWPMU_LOW_UNROLLED_("4", "4", ",%%rsi") \
	RAWPMU_NEXT_MARK_ "lfence\n" \
	"jmp 9f\n" \
	"4: cmpb $0, " RAWPMU_MARK_PATH_ "(%0)\n" \
	"je 9f\n" \
	"lfence\n" RAWPMU_MARK_TSC_ RAWPMU_TO_LOW_ENTRY_(RAWPMU_MARK_PATH_, "b") \
	"6:" RAWPMU_GENERAL_FENCE_("%0") RAWPMU_MARK_TSC_ \
	"mov " RAWPMU_MARK_BYTES_ "(%0), %%r8d\n" \
	"add %0, %%rsi\n" \
	"jmp 8f\n" \
	"7: mov " RAWPMU_INDEX_ "-8(%0,%%r8,2), %%ecx\n" \
	"rdpmc\n" \
	"mov %%eax, " RAWPMU_READINGS_ "(%%rsi,%%r8)\n" \
	"8: sub $4, %%r8d\n" \
	"jg 7b\n" \
	RAWPMU_NEXT_MARK_ RAWPMU_GENERAL_FENCE_("%0") \
	"jmp 9f\n" \
	"2: cmpb $5, " RAWPMU_MARK_PATH_ "(%0)\n" \
	"jb 4b\n" \
	"ja 6b\n" \
	"lfence\n" RAWPMU_MARK_TSC_ \
	"addl $4, " RAWPMU_CURSOR_ "(%0)\n" \
	"lfence\n" \
	"9:" \
	: : "r"(region) : RAWPMU_CLOBBERS_)

/* Jumps to @closed if no pass is open. Labels: 3 paths above 1, 4 path 6, 5 path 5, 9 done. */
#define RAWPMU_LEAVE_(region, closed) RAWPMU_ASM_ goto( \
	"test %0, %0\n" \
	"jz %l1\n" \
	"cmpb $1, " RAWPMU_PATH_ "(%0)\n" \
	"jb %l1\n" \
	"ja 3f\n" \
	"lfence\n" RAWPMU_PASS_TSC_("8") RAWPMU_LOW_UNROLLED_("4", "8", "") \
	"lfence\n" RAWPMU_PASS_WORD_("8", "") \
	"jmp 9f\n" \
	"3: cmpb $5, " RAWPMU_PATH_ "(%0)\n" \
	"ja 4f\n" \
	"lfence\n" RAWPMU_PASS_TSC_("8") \
	"je 5f\n" RAWPMU_TO_LOW_ENTRY_(RAWPMU_PATH_, "b") \
	"5: movq $0, " RAWPMU_WORDS_ "+8(%0)\n" \
	"jmp 9f\n" \
	"4:" RAWPMU_GENERAL_FENCE_("%0") RAWPMU_PASS_TSC_("8") RAWPMU_GENERAL_LOW_("4") \
	RAWPMU_GENERAL_FENCE_("%0") RAWPMU_PASS_WORD_("8", RAWPMU_GENERAL_WORD_("%0", "")) \
	"9:" \
	: : "r"(region) : RAWPMU_CLOBBERS_ : closed)

/* clang-format on */

/* These two are shared by the inline probes and by the library's symbols. */
RAWPMU_INLINE_ void rawpmu_enter_(struct rawpmu_region *region)
{
again:
	RAWPMU_ENTER_(region, changed);
	return;
changed:
	if (rawpmu_sync_(region))
		goto again;
}

RAWPMU_INLINE_ void rawpmu_cancel_(struct rawpmu_region *region)
{
	if (region)
		__asm__ __volatile__("movl $0, " RAWPMU_PATH_ "(%0)" : : "r"(region) : "memory");
}

#ifndef RAWPMU_OUT_OF_LINE_
RAWPMU_INLINE_ void rawpmu_enter(struct rawpmu_region *region)
{
	rawpmu_enter_(region);
}

RAWPMU_INLINE_ void rawpmu_mark(struct rawpmu_region *region)
{
	RAWPMU_MARK_(region);
}

RAWPMU_INLINE_ void rawpmu_leave(struct rawpmu_region *region, uint64_t tag)
{
	RAWPMU_LEAVE_(region, closed);
	rawpmu_publish_(region, tag);
closed:;
}

RAWPMU_INLINE_ void rawpmu_cancel(struct rawpmu_region *region)
{
	rawpmu_cancel_(region);
}
#endif

#endif
