/* SPDX-License-Identifier: MIT */
/*
 * The span probes. Include <rawpmu.h>, not this; a name that ends in _ is private.
 *
 * Each edge is one asm statement, so that every compiler, at every call site, puts the same
 * instructions inside the window, and one calibration holds for them all.
 *
 *	begin:	word, lfence, counters, TSC, lfence
 *	end:	lfence, TSC, counters, lfence, word
 *
 * rdpmc and rdtsc are not ordered. The inner fences keep the measured code from overlapping the
 * reads. The outer ones keep the reads between the two loads of the disturbance word, so that
 * whatever disturbs a read has changed the word.
 */
#ifndef RAWPMU_SPAN_H
#define RAWPMU_SPAN_H

#ifndef __x86_64__
#error "rawpmu's probes need x86-64. Define RAWPMU_DISABLE to build without them."
#endif

/* clang-format off */

/*
 * Offsets in a session, which lib/hot.h mirrors. The shape is 0 when the session is off, 1 more
 * than the number of counters for up to four of them with lfence, and negative for all else.
 */
#define RAWPMU_SHAPE_	"0"
#define RAWPMU_BYTES_	"4"	/* 8 for each counter */
#define RAWPMU_FENCE_	"8"
#define RAWPMU_IS_PERF_	"12"
#define RAWPMU_INDEX_	"16"	/* for each counter, ECX for rdpmc and a high half that is not 0 */
#define RAWPMU_PAGE_	"208"	/* for each counter, perf's mapped page */
#define RAWPMU_LOCKS_	"400"	/* the sum of their locks when the indexes were read */
#define RAWPMU_STATE_	"404"
#define RAWPMU_SAFE_	"408"	/* the counters on which rdpmc cannot fault */
#define RAWPMU_THREAD_	"424"	/* the thread pointer of its owner */
#define RAWPMU_WORD_	"4096"

/* In these, p is the session's register, %rsi is the span, and edge is 0 or 8. */
#define RAWPMU_STORE_(offset, index) \
	"mov %%eax, " offset "(%%rsi" index ")\n" \
	"mov %%edx, 4+" offset "(%%rsi" index ")\n"
#define RAWPMU_LOAD_WORD_(p, edge) \
	"mov " RAWPMU_WORD_ "(" p "), %%rax\n" \
	"mov %%rax, 8+" edge "(%%rsi)\n"
#define RAWPMU_TSC_(edge) \
	"rdtsc\n" RAWPMU_STORE_("24+" edge, "")
#define RAWPMU_COUNTER_(p, edge, n) \
	"mov " RAWPMU_INDEX_ "+8*" n "(" p "), %%ecx\n" \
	"rdpmc\n" RAWPMU_STORE_("40+16*" n "+" edge, "")

/* Four counters fall through the ladder with no branch, and fewer jump into it. */
#define RAWPMU_LADDER_(p, edge) \
	RAWPMU_COUNTER_(p, edge, "3") \
	"13:" RAWPMU_COUNTER_(p, edge, "2") \
	"12:" RAWPMU_COUNTER_(p, edge, "1") \
	"11:" RAWPMU_COUNTER_(p, edge, "0") \
	"10:"
#define RAWPMU_TO_RUNG_(p, way) \
	"cmpl $3, " RAWPMU_SHAPE_ "(" p ")\n" \
	"ja 13" way "\n" \
	"je 12" way "\n" \
	"cmpl $2, " RAWPMU_SHAPE_ "(" p ")\n" \
	"je 11" way "\n" \
	"jmp 10" way "\n"

/* The general path: any fence, any number of counters, and perf. */
#define RAWPMU_EACH_(p, body) \
	"mov " RAWPMU_BYTES_ "(" p "), %%r8d\n" \
	"test %%r8d, %%r8d\n" \
	"jz 21f\n" \
	"20:" body \
	"sub $8, %%r8d\n" \
	"jnz 20b\n" \
	"21:"
#define RAWPMU_ANY_COUNTERS_(p, edge) \
	RAWPMU_EACH_(p, \
		"mov " RAWPMU_INDEX_ "-8(" p ",%%r8), %%ecx\n" \
		"rdpmc\n" RAWPMU_STORE_("24+" edge, ",%%r8,2"))
#define RAWPMU_ANY_FENCE_(p) \
	"cmpl $1, " RAWPMU_FENCE_ "(" p ")\n" \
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
#define RAWPMU_SUM_LOCKS_(p) \
	"xor %%eax, %%eax\n" \
	RAWPMU_EACH_(p, \
		"mov " RAWPMU_PAGE_ "-8(" p ",%%r8), %%rdx\n" \
		"add 8(%%rdx), %%eax\n")
/* An event that is on no counter, or on an unsafe one, reads counter 0 and marks the word lost. */
#define RAWPMU_REINDEX_(p) \
	"cmp " RAWPMU_LOCKS_ "(" p "), %%eax\n" \
	"je 25f\n" \
	"movl $0, " RAWPMU_STATE_ "(" p ")\n" \
	RAWPMU_EACH_(p, \
		"mov " RAWPMU_PAGE_ "-8(" p ",%%r8), %%rdx\n" \
		"mov 12(%%rdx), %%ecx\n" \
		"dec %%ecx\n" \
		"mov %%ecx, %%edx\n" \
		"shr $25, %%edx\n"		/* a fixed counter's bit 30 becomes 32 */ \
		"or %%ecx, %%edx\n" \
		"and $63, %%edx\n" \
		"bts $32, %%rcx\n" \
		"bt %%edx, " RAWPMU_SAFE_ "(" p ")\n" \
		"jc 24f\n" \
		"xor %%ecx, %%ecx\n" \
		"movl $2, " RAWPMU_STATE_ "(" p ")\n" \
		"24: mov %%rcx, " RAWPMU_INDEX_ "-8(" p ",%%r8)\n") \
	"mov %%eax, " RAWPMU_LOCKS_ "(" p ")\n" \
	"25:"
/* Given the module's word in %rax. */
#define RAWPMU_ANY_WORD_(p, reindex) \
	"cmpl $0, " RAWPMU_IS_PERF_ "(" p ")\n" \
	"je 26f\n" \
	RAWPMU_SUM_LOCKS_(p) reindex \
	"shl $32, %%rax\n" \
	"mov " RAWPMU_STATE_ "(" p "), %%edx\n" \
	"or %%rdx, %%rax\n" \
	"26:"

/* The compiler is to weigh these by the path that runs, not by their text. */
#if (defined(__clang__) && __clang_major__ >= 11) || (!defined(__clang__) && __GNUC__ >= 9)
#define RAWPMU_ASM_ __asm__ __volatile__ __inline__
#else
#define RAWPMU_ASM_ __asm__ __volatile__
#endif
#define RAWPMU_CLOBBERS_ "rax", "rcx", "rdx", "rsi", "r8", "cc", "memory"

/*
 * Both ends of the span are stored to first, so that no page of it faults inside the window.
 * Another thread would read the counters of its own CPU, so its span gets no session.
 */
#define RAWPMU_BEGIN_(pmu, span) RAWPMU_ASM_( \
	"lea %0, %%rsi\n" \
	"mov %1, (%%rsi)\n" \
	"mov %1, 96(%%rsi)\n" \
	"test %1, %1\n" \
	"jz 9f\n" \
	"mov %%fs:0, %%rax\n" \
	"cmp %%rax, " RAWPMU_THREAD_ "(%1)\n" \
	"jne 2f\n" \
	"cmpl $5, " RAWPMU_SHAPE_ "(%1)\n" \
	"je 4f\n" \
	"cmpl $0, " RAWPMU_SHAPE_ "(%1)\n" \
	"jg 3f\n" \
	"je 9f\n" \
	"mov " RAWPMU_BYTES_ "(%1), %%eax\n" \
	"mov %1, 32(%%rsi,%%rax,2)\n" \
	"mov " RAWPMU_WORD_ "(%1), %%rax\n" RAWPMU_ANY_WORD_("%1", RAWPMU_REINDEX_("%1")) \
	"mov %%rax, 8(%%rsi)\n" \
	RAWPMU_ANY_FENCE_("%1") RAWPMU_ANY_COUNTERS_("%1", "0") RAWPMU_TSC_("0") \
	RAWPMU_ANY_FENCE_("%1") \
	"jmp 9f\n" \
	"2: movq $0, (%%rsi)\n" \
	"jmp 9f\n" \
	"3:" RAWPMU_LOAD_WORD_("%1", "0") "lfence\n" RAWPMU_TO_RUNG_("%1", "f") \
	"4:" RAWPMU_LOAD_WORD_("%1", "0") "lfence\n" RAWPMU_LADDER_("%1", "0") RAWPMU_TSC_("0") \
	"lfence\n" \
	"9:" \
	: "=m"(*(span)) : "r"(pmu) : RAWPMU_CLOBBERS_)

/*
 * The session comes from the span, or the compiler might reload it inside the window. Its shape is
 * tested again because a fork may have wiped it. No branch is taken on the way to four counters.
 */
#define RAWPMU_END_(span) RAWPMU_ASM_( \
	"lea %0, %%rsi\n" \
	"mov (%%rsi), %%rdi\n" \
	"test %%rdi, %%rdi\n" \
	"jz 9f\n" \
	"cmpl $5, " RAWPMU_SHAPE_ "(%%rdi)\n" \
	"jne 3f\n" \
	"lfence\n" RAWPMU_TSC_("8") RAWPMU_LADDER_("%%rdi", "8") \
	"lfence\n" RAWPMU_LOAD_WORD_("%%rdi", "8") \
	"jmp 9f\n" \
	"3: cmpl $0, " RAWPMU_SHAPE_ "(%%rdi)\n" \
	"jle 4f\n" \
	"lfence\n" RAWPMU_TSC_("8") RAWPMU_TO_RUNG_("%%rdi", "b") \
	"4: je 9f\n" \
	RAWPMU_ANY_FENCE_("%%rdi") RAWPMU_TSC_("8") RAWPMU_ANY_COUNTERS_("%%rdi", "8") \
	RAWPMU_ANY_FENCE_("%%rdi") \
	"mov " RAWPMU_WORD_ "(%%rdi), %%rax\n" RAWPMU_ANY_WORD_("%%rdi", "") \
	"mov %%rax, 16(%%rsi)\n" \
	"9:" \
	: "+m"(*(span)) : : "rdi", RAWPMU_CLOBBERS_)

#define RAWPMU_READ_(pmu, event, value) RAWPMU_ASM_( \
	"test %1, %1\n" \
	"jnz 3f\n" \
	"2: movabs $0x8000000000000000, %%rax\n" \
	"jmp 9f\n" \
	"3: mov %2, %%rcx\n" \
	"jrcxz 2b\n" \
	"rdpmc\n" \
	"shl $32, %%rdx\n" \
	"or %%rdx, %%rax\n" \
	"9:" \
	: "=a"(value) \
	: "r"(pmu), "m"(*(const uint64_t *)((uintptr_t)(pmu) + 16 + sizeof(uint64_t) * (event))) \
	: "rcx", "rdx", "cc")

/* clang-format on */

#define RAWPMU_INLINE_ extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

#ifndef RAWPMU_OUT_OF_LINE_
RAWPMU_INLINE_ void rawpmu_begin(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	RAWPMU_BEGIN_(pmu, span);
}

RAWPMU_INLINE_ void rawpmu_end(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	(void)pmu;
	RAWPMU_END_(span);
}

RAWPMU_INLINE_ uint64_t rawpmu_read(const struct rawpmu *pmu, unsigned int event)
{
	uint64_t value = (uint64_t)RAWPMU_NO_COUNT;

	if (event < RAWPMU_MAX_COUNTERS && !(__builtin_constant_p(!pmu) && !pmu))
		RAWPMU_READ_(pmu, event, value);
	return value;
}

/* Without the optimiser, an inlined call leaves instructions of its own inside the window. */
#ifndef __OPTIMIZE__
#define rawpmu_begin(pmu, span)                           \
	__extension__({                                   \
		const struct rawpmu *rawpmu_pmu_ = (pmu); \
		RAWPMU_BEGIN_(rawpmu_pmu_, span);         \
	})
#define rawpmu_end(pmu, span)      \
	__extension__({            \
		RAWPMU_END_(span); \
		(void)(pmu);       \
	})
#endif
#endif

#endif
