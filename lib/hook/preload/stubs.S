/* SPDX-License-Identifier: MIT */
/*
 * The stubs, which really call a hooked function. They keep every general register in both
 * directions, since gcc's -fipa-ra lets a caller rely on any that the function leaves alone.
 *
 * Each site has a whole stub of its own, so that its call has one target. A shared one was often
 * mispredicted when four functions took turns, which put 5 ns into the mean of their passes.
 */
#include "hook/call.h"
#include "probe/session/routines.inc"

.macro save registers:vararg
	.irp register, \registers
	mov %\register, .L\register(%rbp)
	.endr
.endm

.macro restore registers:vararg
	.irp register, \registers
	mov .L\register(%rbp), %\register
	.endr
.endm

.set .LRDI, CALL_AT_RDI
.set .LRSI, CALL_AT_RSI
.set .LRDX, CALL_AT_RDX
.set .LRCX, CALL_AT_RCX
.set .LR8, CALL_AT_R8
.set .LR9, CALL_AT_R9
.set .LRAX, CALL_AT_RAX
.set .LR10, CALL_AT_R10
.set .LR11, CALL_AT_R11

.macro function name
	.globl \name
	.hidden \name
	.type \name, @function
\name:
.endm

.macro in_frame
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
.endm

.macro out_of_frame
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
.endm

.macro store_tsc at
	rdtsc
	mov %eax, CALL_TSC + \at(%rbp)
	mov %edx, CALL_TSC + \at + 4(%rbp)
.endm

/* It starts with the region's handle in %rsi, and the disturbance word already read. */
.macro window kind, count, record, not_ours
	.if .Lsite == 0
	.pushsection .rodata
	.irp place, .Lwindow\@, .Lone_jump\@, .Ltwo_jumps\@, .Lthree_jumps\@
	.long \place - rawpmu_hook
	.endr
	.popsection
	.endif
	.p2align 4
.Lwindow\@:
	fence \kind
	read_counters \count, 0, %rsi, %rbp, CALL_READINGS, 8, 0
	store_tsc 0
	.if \kind == CPUID
	fence \kind
	.endif
	restore RAX, RCX, RDX, RSI, R8
	.if \kind == LFENCE
	fence \kind
	.endif
	call *CALL_TARGET(%rbp)
.Lreturned\@:
	save RAX, RCX, RDX, RSI, R8
	/* After a fork, or a coroutine's move to another thread, rdpmc might fault. */
	mov CALL_HANDLE(%rbp), %rsi
	mov %fs:0, %rax
	cmp HANDLE_THREAD(%rsi), %rax
	jne \not_ours
	fence \kind
	store_tsc 8
	read_counters \count, 0, %rsi, %rbp, CALL_READINGS + 4, 8, 0
	.if \count
	fence \kind
	.endif
	jmp \record

	/* Calibration calls these. They have no ret, so a function's own stays in its counts. */
.Lthree_jumps\@:
	jmp .Ltwo_jumps\@
.Ltwo_jumps\@:
	jmp .Lone_jump\@
.Lone_jump\@:
	jmp .Lreturned\@
.endm

.macro stub
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	in_frame
	sub $CALL_BYTES, %rsp
	save RDI, RSI, RDX, RCX, R8, R9, RAX, R10, R11
	lea hook_sites + SITE_BYTES * .Lsite(%rip), %rdi
	mov %rdi, CALL_SITE(%rbp)
	mov %rsp, %rdi
	call *hook_engine(%rip)
	test %rax, %rax
	jz .Lunmeasured\@
	mov %rax, %r9
	cmpl $USUAL_COPY, CALL_COPY_BYTES(%rbp)
	jne .Lcopy_unusual\@
	.set .Largument, USUAL_COPY
	.rept USUAL_COPY / 8
	.set .Largument, .Largument - 8
	push 16 + .Largument(%rbp)
	.endr
.Lcopied\@:
	/* The window needs the thread's pointer, and must not be the first to load its line. */
	mov %fs:0, %rax
	mov CALL_HANDLE(%rbp), %rsi
	cmpl $0, RAWPMU_IS_PERF_(%rsi)
	jne .Lperf\@
	mov RAWPMU_WORD_POINTER_(%rsi), %rax
	mov (%rax), %rax
.Lhas_word\@:
	mov %rax, CALL_WORD(%rbp)
	mov %r9, %rax
	restore RDI, R9, R10, R11
	jmp *%rax

.Lperf\@:
	sum_locks MOST_UNROLLED + 1, 0, %rsi
	follow_perf 0, %rsi
	make_perf_word 0, %rsi
	jmp .Lhas_word\@

	/* The room is the site's, but fewer bytes are copied where the stack ends. */
.Lcopy_unusual\@:
	mov CALL_SITE(%rbp), %rcx
	mov SITE_STACK_BYTES(%rcx), %ecx
	sub %rcx, %rsp
	mov CALL_COPY_BYTES(%rbp), %ecx
	shr $3, %ecx
	lea 16(%rbp), %rsi
	mov %rsp, %rdi
	rep movsq
	jmp .Lcopied\@

	/* The target is in the red zone, which signals leave alone. */
.Lunmeasured\@:
	restore RDI, RSI, RDX, RCX, R8, R9, RAX, R10, R11
	leave
	out_of_frame
	jmp *CALL_TARGET - 8(%rsp)

	in_frame
.Lrecord\@:
	save RDI, R9, R10, R11
	lea -CALL_BYTES(%rbp), %rdi
	call *hook_engine + 8(%rip)
	restore RDI, R9, R10, R11
.Lnot_ours\@:
	restore RAX, RCX, RDX, RSI, R8
	leave
	out_of_frame
	ret

	in_frame
	.irp kind, LFENCE, UNFENCED, CPUID
	.irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	window \kind, \count, .Lrecord\@, .Lnot_ours\@
	.endr
	.endr
	.cfi_endproc
.endm

	.section .rodata
	.balign 4
	.globl hook_windows
	.hidden hook_windows
hook_windows:

	.text
	.balign 64
function rawpmu_hook
	.set .Lsite, 0
	.rept SITES
	stub
	.set .Lsite, .Lsite + 1
	.balign 64, 0xcc
	.endr
	.size rawpmu_hook, . - rawpmu_hook

/*
 * These make the call that was in a moved prologue. An unwinder must go on to the hooked function's
 * own frame, as if the call had been made there. So the frame here is empty, and its return address
 * is the site's .resume, which the expression finds through the jump's displacement.
 *
 * libgcc tells frames apart by their addresses, and so would take an empty one for its caller,
 * unless it is marked as a signal's. Its return address is then taken as exact, and so is one less.
 */
#define VAL_EXPRESSION_RIP 0x16, 16
#define RIP 0x80, 0
#define ROUND_DOWN(to) 0x09, 256 - (to), 0x1a
#define ADD(number) 0x23, number
#define ADD_DISPLACEMENT_THERE 0x12, 0x94, 4, 0x22
#define LOAD 0x06
#define LESS_ONE 0x31, 0x1c

	.balign CALL_ROUTINE_BYTES
function rawpmu_hook_calls
	.cfi_startproc
	.cfi_signal_frame
	.cfi_def_cfa %rsp, 0
	.cfi_escape VAL_EXPRESSION_RIP, 16, RIP, ROUND_DOWN(CALL_ROUTINE_BYTES), ADD(8), \
		ADD_DISPLACEMENT_THERE, ADD(4), LOAD, LESS_ONE
	.set .Lsite, 0
	.rept SITES
	call *hook_sites + SITE_BYTES * .Lsite + SITE_CALLEE(%rip)
	jmp *hook_sites + SITE_BYTES * .Lsite + SITE_RESUME(%rip)
	.set .Lsite, .Lsite + 1
	.balign CALL_ROUTINE_BYTES, 0xcc
	.endr
end_routines rawpmu_hook_calls
