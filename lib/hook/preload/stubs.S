/* SPDX-License-Identifier: MIT */
/*
 * The stubs, which really call a hooked function. They keep every general register in both
 * directions, since gcc's -fipa-ra lets a caller rely on any that the function leaves alone.
 *
 * Each site has a whole stub of its own, so that its call has one target. A shared one was often
 * mispredicted when four functions took turns, which put 5 ns into the mean of their passes.
 */
#include "hook/preload/sites.inc"

#define HOOKED(member) THREAD_FUNCTIONS + HOOKED_BYTES * .Lsite + member(%rdx)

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
	shl $32, %rdx
	or %rdx, %rax
	mov %rax, CALL_TSC + \at(%rbp)
.endm

.macro load_thread_to_rdx
	mov hook_engine + ENGINE_THREAD(%rip), %rax
	mov %fs:(%rax), %rdx
.endm

.macro call_engine function
	lea SITE(0), %rdi
	mov %rdi, CALL_SITE(%rbp)
	lea -CALL_BYTES(%rbp), %rdi
	call *hook_engine + \function(%rip)
.endm

/* It starts with the region's handle in %rsi, and the disturbance word already read. */
.macro window kind, count, end, not_ours
	.if .Lsite == 0
	.pushsection .rodata
	.irp place, .Lwindow\@, .Lone_jump\@, .Ltwo_jumps\@, .Lthree_jumps\@
	.long \place - rawpmu_hook
	.endr
	.popsection
	.endif
	.set .Lneeds_r8, \kind == CPUID || \count > MOST_UNROLLED
	.p2align 4
.Lwindow\@:
	.if .Lneeds_r8
	save R8
	.endif
	fence \kind
	read_counters \count, 0, %rsi, %rbp, CALL_READINGS, 8, 0
	store_tsc 0
	.if \kind == CPUID
	fence \kind
	.endif
	restore RAX, RCX, RDX, RSI
	.if .Lneeds_r8
	restore R8
	.endif
	.if \kind == LFENCE
	fence \kind
	.endif
	call *SITE(SITE_MOVED)
.Lreturned\@:
	save RAX, RCX, RDX, RSI
	/* After a fork, or a coroutine's move to another thread, rdpmc might fault. */
	mov CALL_HANDLE(%rbp), %rsi
	mov %fs:0, %rax
	cmp HANDLE_THREAD(%rsi), %rax
	jne \not_ours
	.if .Lneeds_r8
	save R8
	.endif
	fence \kind
	store_tsc 8
	read_counters \count, 0, %rsi, %rbp, CALL_READINGS + 4, 8, 0
	.if \count
	fence \kind
	.endif
	.if .Lneeds_r8
	restore R8
	.endif
	jmp \end

	/* Calibration calls these. They have no ret, so a function's own stays in its counts. */
.Lthree_jumps\@:
	jmp .Ltwo_jumps\@
.Ltwo_jumps\@:
	jmp .Lone_jump\@
.Lone_jump\@:
	jmp .Lreturned\@
.endm

/*
 * Does as call_begin() would for a call that is inside no other, and whose arguments are in one
 * page. It leaves the handle in %rsi and the window in %rcx.
 */
.macro begin_usual_call unusual
	load_thread_to_rdx
	mov HOOKED(HOOKED_HANDLE), %rsi
	test %rsi, %rsi
	jz \unusual
	mov RAWPMU_SETTINGS_(%rsi), %rax
	xor HOOKED(HOOKED_USUAL_SETTINGS), %rax
	mov THREAD_DEPTH(%rdx), %ecx
	or %rcx, %rax
	jnz \unusual
	lea 15 + USUAL_COPY(%rbp), %eax
	test $PAGE_BYTES - USUAL_COPY, %eax
	jz \unusual
	lea .Lstubs_end(%rip), %rax
	sub 8(%rbp), %rax
	cmp $.Lstubs_end - rawpmu_hook, %rax
	jb \unusual

	mov $1 << .Lsite % 32, %eax
	mov %rax, CALL_TAIL_CALLERS(%rbp)	/* and a depth of 0 */
	mov THREAD_CALLS(%rdx), %eax
	inc %eax
	mov %eax, CALL_CALLS(%rbp)
	bts $32, %rax
	mov %rax, THREAD_CALLS(%rdx)		/* and a depth of 1 */
	mov %rsp, THREAD_OPEN(%rdx)
	mov $1, %eax
	xadd %rax, HANDLE_CALLS_BEGUN(%rsi)
	inc %rax
	mov %rax, CALL_TAG(%rbp)
	mov %rsi, CALL_HANDLE(%rbp)
	mov HOOKED(HOOKED_WINDOW), %rcx
.endm

.macro push_usual_arguments
	.set .Largument, USUAL_COPY
	.rept USUAL_COPY / 8
	.set .Largument, .Largument - 8
	push 16 + .Largument(%rbp)
	.endr
.endm

.macro load_word_to_rax
	mov RAWPMU_WORD_POINTER_(%rsi), %rax
	mov (%rax), %rax
.endm

/* The same for any call. The room for arguments is the site's, but less is copied at a stack's end. */
.macro begin_any_call has_word
	save RDI, R8, R9, R10, R11
	call_engine ENGINE_CALL_BEGIN
	test %rax, %rax
	jz .Lunmeasured\@
	mov %rax, %r9
	mov CALL_COPY_BYTES(%rbp), %rcx
	mov SITE(SITE_STACK_BYTES), %eax
	lea -2 * USUAL_COPY(%rax, %rcx), %edx
	test %edx, %edx
	jnz .Lcopy_unusual\@
	push_usual_arguments
.Lcopied\@:
	mov CALL_HANDLE(%rbp), %rsi
	load_word_to_rax
	cmpl $0, RAWPMU_IS_PERF_(%rsi)
	je .Lnot_perf\@
	sum_locks MOST_UNROLLED + 1, 0, %rsi
	follow_perf 0, %rsi
	make_perf_word 0, %rsi
.Lnot_perf\@:
	mov %r9, %rcx
	restore RDI, R8, R9, R10, R11
	jmp \has_word

.Lcopy_unusual\@:
	sub %rax, %rsp
	shr $3, %ecx
	lea 16(%rbp), %rsi
	mov %rsp, %rdi
	rep movsq
	jmp .Lcopied\@

.Lunmeasured\@:
	restore RDI, RSI, RDX, RCX, R8, R9, R10, R11, RAX
	leave
	out_of_frame
	jmp *SITE(SITE_MOVED)
	in_frame
.endm

.macro copy_word from, to
	mov \from, %rax
	mov %rax, \to - CALL_WORD(%rcx)
.endm

/* Does as call_end() would for a call that had none inside it, if no housekeeping is due. */
.macro end_usual_call unusual
	load_thread_to_rdx
	mov CALL_CALLS(%rbp), %eax
	cmp THREAD_CALLS(%rdx), %eax
	jne \unusual
	mov HANDLE_THREAD(%rsi), %rax
	inc %rax				/* busy */
	cmp RAWPMU_STATE_(%rsi), %rax
	je \unusual
	mov %rax, RAWPMU_STATE_(%rsi)
	mov HANDLE_SLOT(%rsi), %rcx
	mov RAWPMU_LIMITS_(%rsi), %rax
	or RAWPMU_LIMITS_ + 8(%rsi), %rax	/* one of the two is 0 */
	cmp %rax, %rcx
	jb .Lhas_room\@
	mov HANDLE_IDLE(%rsi), %rax
	mov %rax, RAWPMU_STATE_(%rsi)
	jmp \unusual

.Lhas_room\@:
	load_word_to_rax
	mov %rax, 8(%rcx)
	mov CALL_DEPTH(%rbp), %eax
	mov %eax, THREAD_DEPTH(%rdx)
	copy_word CALL_WORD(%rbp), CALL_WORD
	copy_word CALL_TSC(%rbp), CALL_TSC
	copy_word (CALL_TSC + 8)(%rbp), (CALL_TSC + 8)
	copy_word RAWPMU_OPENING_(%rsi), (CALL_TAG + 8)
	mov SITE(SITE_TAG_ON_RETURN), %rax
	mov (%rbp, %rax), %rax
	and SITE(SITE_TAG_MASK), %rax
	mov %rax, CALL_TAG - CALL_WORD(%rcx)
	mov RAWPMU_INDEX_BYTES_(%rsi), %edx
	lea CALL_READINGS - CALL_WORD(%rcx, %rdx), %rax
	mov %rax, HANDLE_SLOT(%rsi)
	test %edx, %edx
	jz .Lhas_readings\@
.Lnext_reading\@:
	mov CALL_READINGS - 4(%rbp, %rdx), %eax
	mov %eax, CALL_READINGS - CALL_WORD - 4(%rcx, %rdx)
	sub $4, %edx
	jnz .Lnext_reading\@
.Lhas_readings\@:
	prefetchw 256(%rcx)
	incq HANDLE_HEAD(%rsi)
	incq HANDLE_CALLS_ENDED(%rsi)
	mov HANDLE_IDLE(%rsi), %rax
	mov %rax, RAWPMU_STATE_(%rsi)
.endm

.macro stub
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	in_frame
	sub $CALL_BYTES, %rsp
	save RAX, RCX, RDX, RSI
	begin_usual_call .Lunusual_begin\@
	push_usual_arguments
	load_word_to_rax
.Lhas_word\@:
	mov %rax, CALL_WORD(%rbp)
	/* The window must not be the first to load a line, even one that has been stored to. */
	mov %fs:0, %rax
	mov HANDLE_THREAD(%rsi), %rax
	mov SITE(SITE_MOVED), %rax
	mov CALL_AT_RSI(%rbp), %rax
	mov CALL_HANDLE(%rbp), %rax
	mov -8(%rsp), %rax
	jmp *%rcx

.Lend\@:
	end_usual_call .Lunusual_end\@
.Lreturn\@:
	restore RAX, RCX, RDX, RSI
	leave
	out_of_frame
	ret

	in_frame
.Lunusual_begin\@:
	begin_any_call .Lhas_word\@
.Lunusual_end\@:
	save RDI, R8, R9, R10, R11
	call_engine ENGINE_CALL_END
	restore RDI, R8, R9, R10, R11
	jmp .Lreturn\@

	.irp kind, LFENCE, UNFENCED, CPUID
	.irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	window \kind, \count, .Lend\@, .Lreturn\@
	.endr
	.endr
	.cfi_endproc
.endm

	.section .rodata
	.balign 4
	.globl hook_windows, hook_stubs_bytes
	.hidden hook_windows, hook_stubs_bytes
hook_stubs_bytes:
	.long .Lstubs_end - rawpmu_hook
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
.Lstubs_end:
	.size rawpmu_hook, . - rawpmu_hook
	.section .note.GNU-stack, "", @progbits
