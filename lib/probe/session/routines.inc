/* SPDX-License-Identifier: MIT */
/*
 * Assembler macros for the routines that the probes jump to. There is one routine for each fence
 * and number of counters, so that none has a loop or a test inside the window. A routine may
 * overwrite %rax, %rcx, %rdx and %r8, and returns to the address in %r11.
 *
 * An argument pair "at, base" says that the handle is at that offset from that register.
 */
#include "probe/session/routines.h"
#include <cet.h>
#include <rawpmu/abi.h>

/* In enum rawpmu_fence, struct perf_event_mmap_page and the disturbance word */
#define LFENCE 0
#define UNFENCED 1
#define CPUID 2
#define PAGE_LOCK 8
#define PAGE_INDEX 12
#define WORD_LOST 2

/* The probe's frame is intact, so an unwinder needs only to be told where the return address is. */
.macro start_routines name
	.text
	.balign 64
	.type \name, @function
\name:
	.cfi_startproc
	.cfi_def_cfa %rsp, 0
	.cfi_register %rip, %r11
.endm

.macro end_routines name
	.cfi_endproc
	.size \name, . - \name
	.section .note.GNU-stack, "", @progbits
.endm

.macro start_table name
	.section .data.rel.ro, "aw"
	.balign 8
	.globl \name
	.hidden \name
\name:
.endm

/* Starts a routine, and appends its address to the table. */
.macro entry
.Lentry\@:
	.pushsection .data.rel.ro, "aw"
	.quad .Lentry\@
	.popsection
	_CET_ENDBR
.endm

.macro return
	notrack jmp *%r11
.endm

.macro fence kind
.if \kind == LFENCE
	lfence
.elseif \kind == CPUID
	mov %rbx, %r8
	.cfi_register %rbx, %r8
	xor %eax, %eax
	cpuid
	mov %r8, %rbx
	.cfi_same_value %rbx
.endif
.endm

/*
 * Reads @count counters, from the last to the first. Counter n goes to first + n * step from @to,
 * and its high half too if @whole. Past MOST_UNROLLED, the handle says how many there are.
 */
.macro read_counters count, at, base, to, first, step, whole
.if \count <= MOST_UNROLLED
	.set .Lcounter, \count
	.rept \count
	.set .Lcounter, .Lcounter - 1
	mov \at + RAWPMU_INDEXES_ + 8 * .Lcounter(\base), %ecx
	rdpmc
	mov %eax, \first + \step * .Lcounter(\to)
	.if \whole
	mov %edx, \first + \step * .Lcounter + 4(\to)
	.endif
	.endr
.else
	mov \at + RAWPMU_INDEX_BYTES_(\base), %r8d
	shr $1, %r8d
.Lnext_counter\@:
	mov \at + RAWPMU_INDEXES_ - 8(\base, %r8, 2), %ecx
	rdpmc
	mov %eax, \first - \step(\to, %r8, \step / 4)
	.if \whole
	mov %edx, \first - \step + 4(\to, %r8, \step / 4)
	.endif
	sub $4, %r8d
	jnz .Lnext_counter\@
.endif
.endm

/* Leaves the sum in %eax. perf can move one member of a group alone, so every page's lock counts. */
.macro sum_locks count, at, base
	xor %eax, %eax
.if \count <= MOST_UNROLLED
	.set .Lcounter, 0
	.rept \count
	mov \at + RAWPMU_PERF_PAGES_ + 8 * .Lcounter(\base), %rdx
	add PAGE_LOCK(%rdx), %eax
	.set .Lcounter, .Lcounter + 1
	.endr
.else
	mov \at + RAWPMU_INDEX_BYTES_(\base), %ecx
.Lnext_lock\@:
	mov \at + RAWPMU_PERF_PAGES_ - 8(\base, %rcx), %rdx
	add PAGE_LOCK(%rdx), %eax
	sub $8, %ecx
	jnz .Lnext_lock\@
.endif
.endm

/*
 * If the sum in %eax has changed, reads each counter's index from its page again. An event that is
 * on no readable counter reads counter 0 instead, and the state marks the word as lost.
 */
.macro follow_perf at, base
	cmp \at + RAWPMU_PERF_LOCKS_(\base), %eax
	je .Lunmoved\@
	movl $0, \at + RAWPMU_PERF_STATE_(\base)
	mov \at + RAWPMU_INDEX_BYTES_(\base), %r8d
.Lnext_page\@:
	mov \at + RAWPMU_PERF_PAGES_ - 8(\base, %r8), %rdx
	mov PAGE_INDEX(%rdx), %ecx
	dec %ecx
	mov %ecx, %edx
	shr $25, %edx		/* a fixed counter's bit 30 becomes 32 */
	or %ecx, %edx
	and $63, %edx
	bts $32, %rcx		/* INDEX_IN_USE */
	bt %edx, \at + RAWPMU_PERF_READABLE_(\base)
	jc .Lreadable\@
	xor %ecx, %ecx
	movl $WORD_LOST, \at + RAWPMU_PERF_STATE_(\base)
.Lreadable\@:
	mov %rcx, \at + RAWPMU_INDEXES_ - 8(\base, %r8)
	sub $8, %r8d
	jnz .Lnext_page\@
	mov %eax, \at + RAWPMU_PERF_LOCKS_(\base)
.Lunmoved\@:
.endm

/* Makes a disturbance word in %rax from the sum in %eax. */
.macro make_perf_word at, base
	shl $32, %rax
	mov \at + RAWPMU_PERF_STATE_(\base), %edx
	or %rdx, %rax
.endm
