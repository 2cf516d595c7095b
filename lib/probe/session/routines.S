/* SPDX-License-Identifier: MIT */
/* The span probes' routines. The span is at %rsi, and a view of the session at %rdi. */
#include "probe/session/routines.inc"

#define OTHER_VIEW (RAWPMU_OTHER_VIEW_ - RAWPMU_LFENCE_VIEW_)

/*
 * Loads each line of the span that @count counters fill. The span is aligned to 8, so an access
 * that straddles two of its words, every 72 bytes, misses no line.
 */
.macro touch_span count
	orl $0, (%rsi)
.if \count <= MOST_UNROLLED
	.set .Llast, RAWPMU_SPAN_COUNTS_ + 16 * \count - 9
	.set .Loffset, 71
	.rept .Llast / 71
	.if .Loffset < .Llast
	orl $0, .Loffset(%rsi)
	.endif
	.set .Loffset, .Loffset + 72
	.endr
	orl $0, .Llast(%rsi)
.else
	mov RAWPMU_INDEX_BYTES_ - RAWPMU_LFENCE_VIEW_(%rdi), %ecx
	lea RAWPMU_SPAN_COUNTS_ - 8(, %rcx, 2), %ecx
.Lnext_line\@:
	orl $0, (%rsi, %rcx)
	sub $64, %ecx
	jg .Lnext_line\@
.endif
.endm

.macro store_word edge, perf, count, at
.if \perf
	sum_locks \count, \at, %rdi
	.if \edge == 0
	follow_perf \at, %rdi
	.endif
	make_perf_word \at, %rdi
.else
	mov \at + RAWPMU_WORD_PAGE_(%rdi), %rax
.endif
	mov %rax, RAWPMU_SPAN_WORD_ + \edge(%rsi)
.endm

.macro store_tsc edge
	rdtsc
	mov %eax, RAWPMU_SPAN_TSC_ + \edge(%rsi)
	mov %edx, RAWPMU_SPAN_TSC_ + \edge + 4(%rsi)
.endm

/* With no fence, no load would be waited for, so the span is touched only to map its last page. */
.macro begin kind, perf, count
	entry
.if (\kind == UNFENCED) && (\count <= MOST_UNROLLED)
	orl $0, RAWPMU_SPAN_COUNTS_ + 16 * \count - 8(%rsi)
.else
	touch_span \count
.endif
.if \kind == LFENCE
	mov %rdi, RAWPMU_SPAN_VIEW_(%rsi)
	sub $RAWPMU_BEGIN_TAIL_, %r11
.else
	lea OTHER_VIEW(%rdi), %rax
	mov %rax, RAWPMU_SPAN_VIEW_(%rsi)
.endif
	store_word 0, \perf, \count, -RAWPMU_LFENCE_VIEW_
	fence \kind
	read_counters \count, -RAWPMU_LFENCE_VIEW_, %rdi, %rsi, RAWPMU_SPAN_COUNTS_, 16, 1
.if \kind != LFENCE
	store_tsc 0
	fence \kind
.endif
	return
.endm

.macro end_reads kind, perf, count, at
	read_counters \count, \at, %rdi, %rsi, RAWPMU_SPAN_COUNTS_ + 8, 16, 1
	fence \kind
	store_word 8, \perf, \count, \at
	return
.endm

.macro end kind, perf, count
	entry
	fence \kind
	store_tsc 8
.if \kind == LFENCE
	sub $OTHER_VIEW, %rdi
	entry
	end_reads \kind, \perf, \count, -RAWPMU_LFENCE_VIEW_
.else
	end_reads \kind, \perf, \count, -RAWPMU_OTHER_VIEW_
	.pushsection .data.rel.ro, "aw"
	.quad 0
	.popsection
.endif
.endm

start_table span_routines
start_routines rawpmu_span_routine
.irp kind, LFENCE, UNFENCED, CPUID
.irp perf, 0, 1
.irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	begin \kind, \perf, \count
	end \kind, \perf, \count
.endr
.endr
.endr
end_routines rawpmu_span_routine
