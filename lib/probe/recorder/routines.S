/* SPDX-License-Identifier: MIT */
/*
 * The region probes' routines. Those for enter have the record's readings at %rsi, and those for
 * mark and leave have the handle at %rdi.
 */
#include "probe/session/routines.inc"

#define HANDLE (-RAWPMU_READINGS_)
#define CURSOR (RAWPMU_READINGS_ + RAWPMU_RECORD_CURSOR_)

/* Loads the lines of the record and of the indexes, and fetches the code of the later probes. */
.macro warm_up
	mov HANDLE + RAWPMU_RECORD_WORDS_(%rsi), %ecx
.Lnext_line\@:
	orl $0, RAWPMU_RECORD_WORD_ - 8(%rsi, %rcx, 8)
	sub $8, %ecx
	jg .Lnext_line\@
	mov HANDLE + RAWPMU_INDEX_BYTES_(%rsi), %ecx
.Lnext_indexes\@:
	mov HANDLE + RAWPMU_INDEXES_ - 8(%rsi, %rcx), %edx
	sub $64, %ecx
	jg .Lnext_indexes\@
	.irp routine, RAWPMU_MARK_READS_, RAWPMU_LEAVE_READS_
	mov HANDLE + \routine(%rsi), %rdx
	prefetcht1 (%rdx)
	prefetcht1 64(%rdx)
	.endr
.endm

/* On perf, the probe's pointer to the disturbance word leads to the one that is made here. */
.macro update_perf_word
	cmpl $0, HANDLE + RAWPMU_IS_PERF_(%rsi)
	je .Lnot_perf\@
	sum_locks MOST_UNROLLED + 1, HANDLE, %rsi
	follow_perf HANDLE, %rsi
	make_perf_word HANDLE, %rsi
	mov %rax, HANDLE + RAWPMU_PERF_WORD_(%rsi)
.Lnot_perf\@:
.endm

.macro store_tsc at, base
	rdtsc
	mov %eax, RAWPMU_RECORD_TSC_ + \at(\base)
	mov %edx, RAWPMU_RECORD_TSC_ + \at + 4(\base)
.endm

/* For the whole of enter, %rax has the thread's pointer, and %r8 the address of the probe's end. */
.macro enter_routine kind, count
	entry
.if \kind != LFENCE
	mov %r8, %r11
	add $RAWPMU_STATE_LIBRARY_, %rax
	mov %rax, HANDLE + RAWPMU_STATE_(%rsi)
	mov HANDLE + RAWPMU_OPENING_(%rsi), %rax
	mov %rax, RAWPMU_RECORD_OPENING_(%rsi)
	.if \kind == CPUID
	warm_up
	.endif
	.if \count
	update_perf_word
	.endif
	mov HANDLE + RAWPMU_WORD_POINTER_(%rsi), %rax
	mov (%rax), %rax
	mov %rax, RAWPMU_RECORD_WORD_(%rsi)
	fence \kind
.endif
	read_counters \count, HANDLE, %rsi, %rsi, 0, 8, 0
.if \kind != LFENCE
	store_tsc 0, %rsi
	fence \kind
.endif
	return
.endm

.macro mark_routine kind, count
	entry
.if \kind != LFENCE
	fence \kind
	rdtsc
	movzwl CURSOR(%rdi), %esi
	lea RAWPMU_READINGS_(%rdi, %rsi), %rsi
	mov %eax, (%rsi)
	mov RAWPMU_MARK_BYTES_(%rdi), %eax
	add %eax, CURSOR(%rdi)
.endif
	read_counters \count, 0, %rdi, %rsi, 4, 4, 0
	fence \kind
	return
.endm

.macro leave_routine kind, count
	entry
.if \kind != LFENCE
	fence \kind
	store_tsc RAWPMU_READINGS_ + 8, %rdi
.endif
	read_counters \count, 0, %rdi, %rdi, RAWPMU_READINGS_ + 4, 8, 0
	fence \kind
	return
.endm

start_table pass_routines
start_routines rawpmu_pass_routine
.irp kind, LFENCE, UNFENCED, CPUID
.irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	enter_routine \kind, \count
	mark_routine \kind, \count
	leave_routine \kind, \count
.endr
.endr

start_table pass_preparation
	.text
	entry
	mov %rax, HANDLE + RAWPMU_STATE_(%rsi)
	warm_up
	update_perf_word
	return

start_table values_reset
	.text
	entry
	movabs $1 << 63, %rcx
	.irp index, 0, 1, 2, 3
	mov %rcx, HANDLE + RAWPMU_VALUES_ + 8 * \index(%rsi)
	.endr
	jmp *HANDLE + RAWPMU_OPEN_PASS_(%rsi)
end_routines rawpmu_pass_routine
