/* SPDX-License-Identifier: MIT */
/*
 * The span probes. Include <rawpmu.h>, not this; a name that ends in _ is private.
 *
 * Each probe is one asm statement, so that every compiler, at every call site, puts the same
 * instructions inside the measured window, and one calibration holds for them all.
 *
 *	begin:	word, lfence, counters, TSC, lfence
 *	end:	lfence, TSC, counters, lfence, word
 *
 * rdpmc and rdtsc are not ordered. The inner fences keep the measured code from overlapping the
 * reads. The outer ones keep the reads between the two loads of the disturbance word, which
 * the kernel changes at each interrupt, fault and switch, so no disturbed read goes unnoticed.
 */
#ifndef RAWPMU_SPAN_H
#define RAWPMU_SPAN_H

#ifndef __x86_64__
#error "rawpmu's probes need x86-64. Define RAWPMU_DISABLE to build without them."
#endif

/* clang-format off */

/*
 * Offsets in a session's handle, which is struct rawpmu in lib/probe/session/handle.h.
 *
 * Its path selects the code that runs. It is 0 if the session is off, 1 + N for the unrolled reads
 * of N counters with lfence, where N is 0 to 4, and negative for the general path.
 */
#define RAWPMU_SPAN_PATH_	"0"
#define RAWPMU_BYTES_		"4"	/* 8 times the number of counters */
#define RAWPMU_FENCE_		"8"	/* enum rawpmu_fence */
#define RAWPMU_IS_PERF_		"12"	/* not 0 on the perf backend */
#define RAWPMU_INDEX_		"16"	/* each counter's ECX for rdpmc; bit 32 is set if in use */
#define RAWPMU_PAGE_		"208"	/* each counter's mapped perf page */
#define RAWPMU_LOCKS_		"400"	/* the sum of the pages' locks when the indexes were read */
#define RAWPMU_STATE_		"404"	/* perf's state bits for the disturbance word */
#define RAWPMU_READABLE_	"408"	/* the mask of the counters on which rdpmc cannot fault */
#define RAWPMU_THREAD_		"424"	/* the thread pointer of the session's thread */
#define RAWPMU_WORD_		"4096"	/* the disturbance word, in the module's page */

/*
 * Reads into the span, whose address is in %rsi. The handle's register is p, and edge is 0 at the
 * span's begin and 8 at its end.
 */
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

/* Reads four counters with no branch. Label 10 + N is the entry point that reads only N. */
#define RAWPMU_UNROLLED_(p, edge) \
	RAWPMU_COUNTER_(p, edge, "3") \
	"13:" RAWPMU_COUNTER_(p, edge, "2") \
	"12:" RAWPMU_COUNTER_(p, edge, "1") \
	"11:" RAWPMU_COUNTER_(p, edge, "0") \
	"10:"
/* Jumps to the entry point for fewer than four counters. The direction is "f" or "b". */
#define RAWPMU_TO_ENTRY_(p, direction) \
	"cmpl $3, " RAWPMU_SPAN_PATH_ "(" p ")\n" \
	"ja 13" direction "\n" \
	"je 12" direction "\n" \
	"cmpl $2, " RAWPMU_SPAN_PATH_ "(" p ")\n" \
	"je 11" direction "\n" \
	"jmp 10" direction "\n"

/*
 * The general path serves any fence, any number of counters, and perf. This loop runs its body for
 * each counter, from the last to the first, with %r8 at 8 times (the counter's number + 1).
 */
#define RAWPMU_EACH_(p, body) \
	"mov " RAWPMU_BYTES_ "(" p "), %%r8d\n" \
	"test %%r8d, %%r8d\n" \
	"jz 21f\n" \
	"20:" body \
	"sub $8, %%r8d\n" \
	"jnz 20b\n" \
	"21:"
#define RAWPMU_GENERAL_COUNTERS_(p, edge) \
	RAWPMU_EACH_(p, \
		"mov " RAWPMU_INDEX_ "-8(" p ",%%r8), %%ecx\n" \
		"rdpmc\n" RAWPMU_STORE_("24+" edge, ",%%r8,2"))
/* The session's fence. cpuid overwrites %rbx, which is kept in %r8 meanwhile. */
#define RAWPMU_GENERAL_FENCE_(p) \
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
/*
 * If the sum of the locks in %eax has changed, reads each counter's index from its page again. An
 * event that is on no readable counter reads counter 0 instead, and the state marks the word lost.
 */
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
		"bt %%edx, " RAWPMU_READABLE_ "(" p ")\n" \
		"jc 24f\n" \
		"xor %%ecx, %%ecx\n" \
		"movl $2, " RAWPMU_STATE_ "(" p ")\n" \
		"24: mov %%rcx, " RAWPMU_INDEX_ "-8(" p ",%%r8)\n") \
	"mov %%eax, " RAWPMU_LOCKS_ "(" p ")\n" \
	"25:"
/* Leaves the module's word in %rax, or with perf makes one from the locks and the state. */
#define RAWPMU_GENERAL_WORD_(p, reindex) \
	"cmpl $0, " RAWPMU_IS_PERF_ "(" p ")\n" \
	"je 26f\n" \
	RAWPMU_SUM_LOCKS_(p) reindex \
	"shl $32, %%rax\n" \
	"mov " RAWPMU_STATE_ "(" p "), %%edx\n" \
	"or %%rdx, %%rax\n" \
	"26:"

/* `asm inline` keeps the length of this text from counting against inlining the caller. */
#if (defined(__clang__) && __clang_major__ >= 11) || (!defined(__clang__) && __GNUC__ >= 9)
#define RAWPMU_ASM_ __asm__ __volatile__ __inline__
#else
#define RAWPMU_ASM_ __asm__ __volatile__
#endif
#define RAWPMU_CLOBBERS_ "rax", "rcx", "rdx", "rsi", "r8", "cc", "memory"

/*
 * Both ends of the span are stored to first, so that no page of it faults inside the window.
 * Another thread would read the counters of its own CPU, so its span gets no session.
 *
 * Labels: 2 another thread, 3 fewer than four counters, 4 four counters, 9 done.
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
	"cmpl $5, " RAWPMU_SPAN_PATH_ "(%1)\n" \
	"je 4f\n" \
	"cmpl $0, " RAWPMU_SPAN_PATH_ "(%1)\n" \
	"jg 3f\n" \
	"je 9f\n" \
	"mov " RAWPMU_BYTES_ "(%1), %%eax\n" \
	"mov %1, 32(%%rsi,%%rax,2)\n" \
	"mov " RAWPMU_WORD_ "(%1), %%rax\n" RAWPMU_GENERAL_WORD_("%1", RAWPMU_REINDEX_("%1")) \
	"mov %%rax, 8(%%rsi)\n" \
	RAWPMU_GENERAL_FENCE_("%1") RAWPMU_GENERAL_COUNTERS_("%1", "0") RAWPMU_TSC_("0") \
	RAWPMU_GENERAL_FENCE_("%1") \
	"jmp 9f\n" \
	"2: movq $0, (%%rsi)\n" \
	"jmp 9f\n" \
	"3:" RAWPMU_LOAD_WORD_("%1", "0") "lfence\n" RAWPMU_TO_ENTRY_("%1", "f") \
	"4:" RAWPMU_LOAD_WORD_("%1", "0") "lfence\n" RAWPMU_UNROLLED_("%1", "0") RAWPMU_TSC_("0") \
	"lfence\n" \
	"9:" \
	: "=m"(*(span)) : "r"(pmu) : RAWPMU_CLOBBERS_)

/*
 * The handle comes from the span, or the compiler might reload it inside the window. Its path is
 * tested again because a fork may have wiped it. With four counters, no branch is taken before the
 * reads.
 *
 * Labels: 3 fewer than four counters, 4 the general path or off, 9 done.
 */
#define RAWPMU_END_(span) RAWPMU_ASM_( \
	"lea %0, %%rsi\n" \
	"mov (%%rsi), %%rdi\n" \
	"test %%rdi, %%rdi\n" \
	"jz 9f\n" \
	"cmpl $5, " RAWPMU_SPAN_PATH_ "(%%rdi)\n" \
	"jne 3f\n" \
	"lfence\n" RAWPMU_TSC_("8") RAWPMU_UNROLLED_("%%rdi", "8") \
	"lfence\n" RAWPMU_LOAD_WORD_("%%rdi", "8") \
	"jmp 9f\n" \
	"3: cmpl $0, " RAWPMU_SPAN_PATH_ "(%%rdi)\n" \
	"jle 4f\n" \
	"lfence\n" RAWPMU_TSC_("8") RAWPMU_TO_ENTRY_("%%rdi", "b") \
	"4: je 9f\n" \
	RAWPMU_GENERAL_FENCE_("%%rdi") RAWPMU_TSC_("8") RAWPMU_GENERAL_COUNTERS_("%%rdi", "8") \
	RAWPMU_GENERAL_FENCE_("%%rdi") \
	"mov " RAWPMU_WORD_ "(%%rdi), %%rax\n" RAWPMU_GENERAL_WORD_("%%rdi", "") \
	"mov %%rax, 16(%%rsi)\n" \
	"9:" \
	: "+m"(*(span)) : : "rdi", RAWPMU_CLOBBERS_)

/* One rdpmc, or RAWPMU_NO_COUNT if the handle is NULL or the event's index is not in use. */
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

/* A definition that is only ever inlined. Taking its address gives the library's symbol. */
#define RAWPMU_INLINE_ extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

/* The library defines RAWPMU_OUT_OF_LINE_ where it makes those symbols. */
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
