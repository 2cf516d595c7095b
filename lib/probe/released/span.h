/* SPDX-License-Identifier: MIT */
/*
 * The span probes that rawpmu 0.1.0 compiled into programs. The library runs this copy only to
 * measure what they cost, so not one instruction or offset in it may change.
 */
#ifndef PROBE_RELEASED_SPAN_H
#define PROBE_RELEASED_SPAN_H

#include <rawpmu.h>

/* clang-format off */

/*
 * Offsets in a session's handle, which is struct rawpmu in lib/probe/session/handle.h.
 *
 * Its path selects the code that runs. It is 0 if the session is off, 1 + N for the unrolled reads
 * of N counters with lfence, where N is 0 to 4, and negative for the general path.
 */
#define RELEASED_SPAN_PATH	"0"
#define RELEASED_BYTES		"4"	/* 8 times the number of counters */
#define RELEASED_FENCE		"8"	/* enum rawpmu_fence */
#define RELEASED_IS_PERF		"12"	/* not 0 on the perf backend */
#define RELEASED_INDEX		"16"	/* each counter's ECX for rdpmc; bit 32 is set if in use */
#define RELEASED_PAGE		"208"	/* each counter's mapped perf page */
#define RELEASED_LOCKS		"400"	/* the sum of the pages' locks when the indexes were read */
#define RELEASED_STATE		"404"	/* perf's state bits for the disturbance word */
#define RELEASED_READABLE	"408"	/* the mask of the counters on which rdpmc cannot fault */
#define RELEASED_THREAD		"424"	/* the thread pointer of the session's thread */
#define RELEASED_WORD		"4096"	/* the disturbance word, in the module's page */

/*
 * Reads into the span, whose address is in %rsi. The handle's register is p, and edge is 0 at the
 * span's begin and 8 at its end.
 */
#define RELEASED_STORE(offset, index) \
	"mov %%eax, " offset "(%%rsi" index ")\n" \
	"mov %%edx, 4+" offset "(%%rsi" index ")\n"
#define RELEASED_LOAD_WORD(p, edge) \
	"mov " RELEASED_WORD "(" p "), %%rax\n" \
	"mov %%rax, 8+" edge "(%%rsi)\n"
#define RELEASED_TSC(edge) \
	"rdtsc\n" RELEASED_STORE("24+" edge, "")
#define RELEASED_COUNTER(p, edge, n) \
	"mov " RELEASED_INDEX "+8*" n "(" p "), %%ecx\n" \
	"rdpmc\n" RELEASED_STORE("40+16*" n "+" edge, "")

/* Reads four counters with no branch. Label 10 + N is the entry point that reads only N. */
#define RELEASED_UNROLLED(p, edge) \
	RELEASED_COUNTER(p, edge, "3") \
	"13:" RELEASED_COUNTER(p, edge, "2") \
	"12:" RELEASED_COUNTER(p, edge, "1") \
	"11:" RELEASED_COUNTER(p, edge, "0") \
	"10:"
/* Jumps to the entry point for fewer than four counters. The direction is "f" or "b". */
#define RELEASED_TO_ENTRY(p, direction) \
	"cmpl $3, " RELEASED_SPAN_PATH "(" p ")\n" \
	"ja 13" direction "\n" \
	"je 12" direction "\n" \
	"cmpl $2, " RELEASED_SPAN_PATH "(" p ")\n" \
	"je 11" direction "\n" \
	"jmp 10" direction "\n"

/*
 * The general path serves any fence, any number of counters, and perf. This loop runs its body for
 * each counter, from the last to the first, with %r8 at 8 times (the counter's number + 1).
 */
#define RELEASED_EACH(p, body) \
	"mov " RELEASED_BYTES "(" p "), %%r8d\n" \
	"test %%r8d, %%r8d\n" \
	"jz 21f\n" \
	"20:" body \
	"sub $8, %%r8d\n" \
	"jnz 20b\n" \
	"21:"
#define RELEASED_GENERAL_COUNTERS(p, edge) \
	RELEASED_EACH(p, \
		"mov " RELEASED_INDEX "-8(" p ",%%r8), %%ecx\n" \
		"rdpmc\n" RELEASED_STORE("24+" edge, ",%%r8,2"))
/* The session's fence. cpuid overwrites %rbx, which is kept in %r8 meanwhile. */
#define RELEASED_GENERAL_FENCE(p) \
	"cmpl $1, " RELEASED_FENCE "(" p ")\n" \
	"jb 22f\n" \
	"je 23f\n" \
	"mov %%rbx, %%r8\n" \
	"xor %%eax, %%eax\n" \
	"cpuid\n" \
	"mov %%r8, %%rbx\n" \
	"jmp 23f\n" \
	"22: lfence\n" \
	"23:"

/* perf can move or reload one member of a group alone, so every page's lock is part of the word. */
#define RELEASED_SUM_LOCKS(p) \
	"xor %%eax, %%eax\n" \
	RELEASED_EACH(p, \
		"mov " RELEASED_PAGE "-8(" p ",%%r8), %%rdx\n" \
		"add 8(%%rdx), %%eax\n")
/*
 * If the sum of the locks in %eax has changed, reads each counter's index from its page again. An
 * event that is on no readable counter reads counter 0 instead, and the state marks the word lost.
 */
#define RELEASED_REINDEX(p) \
	"cmp " RELEASED_LOCKS "(" p "), %%eax\n" \
	"je 25f\n" \
	"movl $0, " RELEASED_STATE "(" p ")\n" \
	RELEASED_EACH(p, \
		"mov " RELEASED_PAGE "-8(" p ",%%r8), %%rdx\n" \
		"mov 12(%%rdx), %%ecx\n" \
		"dec %%ecx\n" \
		"mov %%ecx, %%edx\n" \
		"shr $25, %%edx\n"		/* a fixed counter's bit 30 becomes 32 */ \
		"or %%ecx, %%edx\n" \
		"and $63, %%edx\n" \
		"bts $32, %%rcx\n" \
		"bt %%edx, " RELEASED_READABLE "(" p ")\n" \
		"jc 24f\n" \
		"xor %%ecx, %%ecx\n" \
		"movl $2, " RELEASED_STATE "(" p ")\n" \
		"24: mov %%rcx, " RELEASED_INDEX "-8(" p ",%%r8)\n") \
	"mov %%eax, " RELEASED_LOCKS "(" p ")\n" \
	"25:"
/* Leaves the module's word in %rax, or with perf makes one from the locks and the state. */
#define RELEASED_GENERAL_WORD(p, reindex) \
	"cmpl $0, " RELEASED_IS_PERF "(" p ")\n" \
	"je 26f\n" \
	RELEASED_SUM_LOCKS(p) reindex \
	"shl $32, %%rax\n" \
	"mov " RELEASED_STATE "(" p "), %%edx\n" \
	"or %%rdx, %%rax\n" \
	"26:"

#define RELEASED_CLOBBERS "rax", "rcx", "rdx", "rsi", "r8", "cc", "memory"

/*
 * Both ends of the span are stored to first, so that no page of it faults inside the window.
 * Another thread would read the counters of its own CPU, so its span gets no session.
 *
 * Labels: 2 another thread, 3 fewer than four counters, 4 four counters, 9 done.
 */
#define RELEASED_BEGIN(pmu, span) RAWPMU_ASM_( \
	"lea %0, %%rsi\n" \
	"mov %1, (%%rsi)\n" \
	"mov %1, 96(%%rsi)\n" \
	"test %1, %1\n" \
	"jz 9f\n" \
	"mov %%fs:0, %%rax\n" \
	"cmp %%rax, " RELEASED_THREAD "(%1)\n" \
	"jne 2f\n" \
	"cmpl $5, " RELEASED_SPAN_PATH "(%1)\n" \
	"je 4f\n" \
	"cmpl $0, " RELEASED_SPAN_PATH "(%1)\n" \
	"jg 3f\n" \
	"je 9f\n" \
	"mov " RELEASED_BYTES "(%1), %%eax\n" \
	"mov %1, 32(%%rsi,%%rax,2)\n" \
	"mov " RELEASED_WORD "(%1), %%rax\n" RELEASED_GENERAL_WORD("%1", RELEASED_REINDEX("%1")) \
	"mov %%rax, 8(%%rsi)\n" \
	RELEASED_GENERAL_FENCE("%1") RELEASED_GENERAL_COUNTERS("%1", "0") RELEASED_TSC("0") \
	RELEASED_GENERAL_FENCE("%1") \
	"jmp 9f\n" \
	"2: movq $0, (%%rsi)\n" \
	"jmp 9f\n" \
	"3:" RELEASED_LOAD_WORD("%1", "0") "lfence\n" RELEASED_TO_ENTRY("%1", "f") \
	"4:" RELEASED_LOAD_WORD("%1", "0") "lfence\n" RELEASED_UNROLLED("%1", "0") RELEASED_TSC("0") \
	"lfence\n" \
	"9:" \
	: "=m"(*(span)) : "r"(pmu) : RELEASED_CLOBBERS)

/*
 * The handle comes from the span, or the compiler might reload it inside the window. Its path is
 * tested again because a fork may have wiped it. With four counters, no branch is taken before the
 * reads.
 *
 * Labels: 3 fewer than four counters, 4 the general path or off, 9 done.
 */
#define RELEASED_END(span) RAWPMU_ASM_( \
	"lea %0, %%rsi\n" \
	"mov (%%rsi), %%rdi\n" \
	"test %%rdi, %%rdi\n" \
	"jz 9f\n" \
	"cmpl $5, " RELEASED_SPAN_PATH "(%%rdi)\n" \
	"jne 3f\n" \
	"lfence\n" RELEASED_TSC("8") RELEASED_UNROLLED("%%rdi", "8") \
	"lfence\n" RELEASED_LOAD_WORD("%%rdi", "8") \
	"jmp 9f\n" \
	"3: cmpl $0, " RELEASED_SPAN_PATH "(%%rdi)\n" \
	"jle 4f\n" \
	"lfence\n" RELEASED_TSC("8") RELEASED_TO_ENTRY("%%rdi", "b") \
	"4: je 9f\n" \
	RELEASED_GENERAL_FENCE("%%rdi") RELEASED_TSC("8") RELEASED_GENERAL_COUNTERS("%%rdi", "8") \
	RELEASED_GENERAL_FENCE("%%rdi") \
	"mov " RELEASED_WORD "(%%rdi), %%rax\n" RELEASED_GENERAL_WORD("%%rdi", "") \
	"mov %%rax, 16(%%rsi)\n" \
	"9:" \
	: "+m"(*(span)) : : "rdi", RELEASED_CLOBBERS)

/* clang-format on */

#endif
