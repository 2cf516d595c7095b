/* SPDX-License-Identifier: MIT */
/* The span probes. Include <rawpmu.h>, not this; a name that ends in _ is private. */
#ifndef RAWPMU_SPAN_H
#define RAWPMU_SPAN_H

#include "asm.h"

/* clang-format off */

/* These read into the span at %rsi. The edge is 0 at its begin and 8 at its end. */
#define RAWPMU_SPAN_LOAD_WORD_(view, edge) \
	"mov " RAWPMU_AT_(RAWPMU_WORD_PAGE_ - RAWPMU_LFENCE_VIEW_, view) ", %%rax\n" \
	"mov %%rax, " RAWPMU_AT_(RAWPMU_SPAN_WORD_ + edge, "%%rsi") "\n"
#define RAWPMU_SPAN_READ_(view, n, edge) \
	"mov " RAWPMU_AT_(RAWPMU_VIEW_INDEXES_ + 4 * n, view) ", %%ecx\n" \
	"rdpmc\n" RAWPMU_STORE_(RAWPMU_SPAN_COUNTS_ + 16 * n + edge, "%%rsi")
/* Counter 3's index must be in %ecx already. */
#define RAWPMU_SPAN_READ_FOUR_(view, edge) \
	"rdpmc\n" RAWPMU_STORE_(RAWPMU_SPAN_COUNTS_ + 16 * 3 + edge, "%%rsi") \
	RAWPMU_SPAN_READ_(view, 2, edge) RAWPMU_SPAN_READ_(view, 1, edge) \
	RAWPMU_SPAN_READ_(view, 0, edge)

/*
 *	if (!pmu || another thread opened it)
 *		return span->session = NULL;
 *	if (there are counters but not four, or the fence is not lfence)
 *		view->begin(span), which comes back at `tsc` with lfence, and otherwise at `done`;
 *	touch the span's lines;
 *	span->session = view;
 *	word, lfence, four counters or none;
 * tsc:	TSC, lfence;
 *
 * `tsc` is RAWPMU_BEGIN_TAIL_ bytes before `done`. `loop` counts %rcx down, and jumps unless that
 * makes it 0.
 *
 * A session of librawpmu 0.1.0 has no views. Naming a later symbol adds no code, and makes the
 * dynamic linker refuse that library.
 */
#define RAWPMU_BEGIN_ASM_(check, pmu, span) RAWPMU_ASM_( \
	".globl rawpmu_ready_\n" \
	check \
	"mov %%fs:0, %%rcx\n" \
	"sub " RAWPMU_AT_(RAWPMU_VIEW_THREAD_, "%[view]") ", %%rcx\n" \
	"jz " RAWPMU_TO_(four) "\n" \
	"loop " RAWPMU_TO_(not_library) "\n" \
	"mov %[view], %%rdi\n" \
	RAWPMU_RETURN_TO_(done) \
	"jmp *" RAWPMU_AT_(RAWPMU_VIEW_BEGIN_, "%%rdi") "\n" \
RAWPMU_LABEL_(not_library) \
	"loop " RAWPMU_TO_(no_session) "\n" \
	RAWPMU_TOUCH_(0) RAWPMU_TOUCH_(32) \
	"mov %[view], " RAWPMU_AT_(RAWPMU_SPAN_VIEW_, "%%rsi") "\n" \
	RAWPMU_SPAN_LOAD_WORD_("%[view]", 0) \
	"lfence\n" \
	"jmp " RAWPMU_TO_(tsc) "\n" \
RAWPMU_LABEL_(no_session) \
	"andq $0, " RAWPMU_AT_(RAWPMU_SPAN_VIEW_, "%%rsi") "\n" \
	"jmp " RAWPMU_TO_(done) "\n" \
RAWPMU_LABEL_(four) \
	RAWPMU_TOUCH_(0) RAWPMU_TOUCH_(48) RAWPMU_TOUCH_(96) \
	"mov %[view], " RAWPMU_AT_(RAWPMU_SPAN_VIEW_, "%%rsi") "\n" \
	RAWPMU_SPAN_LOAD_WORD_("%[view]", 0) \
	"mov " RAWPMU_AT_(RAWPMU_VIEW_FIRST_, "%[view]") ", %%ecx\n" \
	"lfence\n" RAWPMU_SPAN_READ_FOUR_("%[view]", 0) \
RAWPMU_LABEL_(tsc) \
	"rdtsc\n" RAWPMU_STORE_(RAWPMU_SPAN_TSC_, "%%rsi") \
	"lfence\n" \
RAWPMU_LABEL_(done) \
	: "=m"(*(span)) RAWPMU_SPAN_OPERAND_(span), \
	  [view] "r"((uintptr_t)(pmu) + RAWPMU_LFENCE_VIEW_) \
	: "rdi", RAWPMU_CLOBBERS_)
/* The optimiser is told that %rsi is overwritten. Without it, nothing stays in a register anyway. */
#ifdef __OPTIMIZE__
#define RAWPMU_SPAN_OPERAND_(span) , "=S"(span) : "1"(span)
#else
#define RAWPMU_SPAN_OPERAND_(span) : "S"(span)
#endif
#define RAWPMU_CHECK_FOR_NULL_ \
	"cmp $" RAWPMU_TEXT_(RAWPMU_LFENCE_VIEW_) ", %[view]\n" \
	"je " RAWPMU_TO_(no_session) "\n"

/*
 *	view = span->session;
 *	if (the fence is not lfence)
 *		return view ? view->end(span) : nothing;
 *	lfence, TSC;
 *	if (the reads are not inline and there are any)
 *		return view->end(span);
 *	four counters, lfence, word;
 *
 * The view comes from the span, or the compiler might reload the session inside the window. Begin
 * overwrote %rsi, so the compiler always spends one instruction on the span's address, wherever the
 * span is. A fork may have wiped the view, and then nothing more is read.
 */
#define RAWPMU_END_ASM_(span) RAWPMU_ASM_( \
	"mov " RAWPMU_AT_(RAWPMU_SPAN_VIEW_, "%%rsi") ", %%rdi\n" \
	"test $" RAWPMU_TEXT_(RAWPMU_VIEW_BITS_) ", %%dil\n" \
	"jle " RAWPMU_TO_(other_fence) "\n" \
	"lfence\n" \
	"rdtsc\n" RAWPMU_STORE_(RAWPMU_SPAN_TSC_ + 8, "%%rsi") \
	"mov " RAWPMU_AT_(RAWPMU_VIEW_FIRST_, "%%rdi") ", %%rcx\n" \
	"jrcxz " RAWPMU_TO_(library) "\n" \
	RAWPMU_SPAN_READ_FOUR_("%%rdi", 8) \
	"lfence\n" \
RAWPMU_LABEL_(word) \
	RAWPMU_SPAN_LOAD_WORD_("%%rdi", 8) \
	"jmp " RAWPMU_TO_(done) "\n" \
RAWPMU_LABEL_(no_view)	/* the span holds NULL, or the handle itself if an older probe began it */ \
	"test %%rdi, %%rdi\n" \
	"jz " RAWPMU_TO_(done) "\n" \
	"add $" RAWPMU_TEXT_(RAWPMU_OTHER_VIEW_) ", %%rdi\n" \
RAWPMU_LABEL_(other_fence) \
	"jz " RAWPMU_TO_(no_view) "\n" \
RAWPMU_LABEL_(library) \
	"mov " RAWPMU_AT_(RAWPMU_VIEW_END_, "%%rdi") ", %%rcx\n" \
	"jrcxz " RAWPMU_TO_(no_routine) "\n" \
	RAWPMU_RETURN_TO_(done) \
	"jmp *%%rcx\n" \
RAWPMU_LABEL_(no_routine) \
	"cmp %%ecx, " RAWPMU_AT_(RAWPMU_VIEW_TIME_ONLY_, "%%rdi") "\n" \
	"jne " RAWPMU_TO_(word) "\n" \
RAWPMU_LABEL_(done) \
	: : "S"(span) : "rdi", RAWPMU_CLOBBERS_)

/*
 *	return pmu && pmu->index[event] ? rdpmc(pmu->index[event]) : RAWPMU_NO_COUNT;
 */
#define RAWPMU_READ_(pmu, event, value) RAWPMU_ASM_( \
	"test %[session], %[session]\n" \
	"jnz " RAWPMU_TO_(read) "\n" \
RAWPMU_LABEL_(no_count) \
	"movabs $0x8000000000000000, %%rax\n" \
	"jmp " RAWPMU_TO_(done) "\n" \
RAWPMU_LABEL_(read) \
	"mov %[index], %%rcx\n" \
	"jrcxz " RAWPMU_TO_(no_count) "\n" \
	"rdpmc\n" \
	"shl $32, %%rdx\n" \
	"or %%rdx, %%rax\n" \
RAWPMU_LABEL_(done) \
	: "=a"(value) \
	: [session] "r"(pmu), \
	  [index] "m"(*(const char *)((uintptr_t)(pmu) + RAWPMU_INDEXES_ + sizeof(uint64_t) * (event))) \
	: "rcx", "rdx", "cc")

/* clang-format on */

/* The library defines RAWPMU_SYMBOLS_ where it makes these into symbols. */
#ifndef RAWPMU_SYMBOLS_
RAWPMU_INLINE_ void rawpmu_begin(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	if (__builtin_constant_p(!pmu) && pmu)
		RAWPMU_BEGIN_ASM_("", pmu, span);
	else
		RAWPMU_BEGIN_ASM_(RAWPMU_CHECK_FOR_NULL_, pmu, span);
}

RAWPMU_INLINE_ void rawpmu_end(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	(void)pmu;
	RAWPMU_END_ASM_(span);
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
#define rawpmu_begin(pmu, span)                                                       \
	__extension__({                                                               \
		const struct rawpmu *rawpmu_pmu_ = (pmu);                             \
		struct rawpmu_span *rawpmu_span_ = (span);                            \
		RAWPMU_BEGIN_ASM_(RAWPMU_CHECK_FOR_NULL_, rawpmu_pmu_, rawpmu_span_); \
	})
#define rawpmu_end(pmu, span)          \
	__extension__({                \
		RAWPMU_END_ASM_(span); \
		(void)(pmu);           \
	})
#endif
#endif

#endif
