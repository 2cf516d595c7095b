/* SPDX-License-Identifier: MIT */
/* A function of each shape that can be moved: long f(long number, long (*callee)(long)). */
#include "macros.h"

FUNCTION plain
	ORDINARY
	ret
END plain

FUNCTION with_endbr64
	endbr64
	ORDINARY
	ret
END with_endbr64

BARE without_cfi
	ORDINARY
	ret
END_BARE without_cfi

BARE without_size
	.cfi_startproc
	ORDINARY
	ret
	.cfi_endproc

FUNCTION loads_relative
	mov seven(%rip), %rax
	add %rdi, %rax
	ret
END loads_relative

/* The displacement is not the last part of the instruction. */
FUNCTION compares_relative
	xor %eax, %eax
	cmpq $7, seven(%rip)
	sete %al
	ret
END compares_relative

/* The longest instruction there is, as late as it can start. */
FUNCTION longest
	endbr64
	mov %edi, %eax
	add %eax, %eax
	.byte 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
	ret
END longest

FUNCTION branches_short
	test %edi, %edi
	jz 1f
	lea 5(%rdi), %eax
	ret
1:	mov $9, %eax
	ret
END branches_short

FUNCTION branches_near
	test %edi, %edi
	jz 1f
	lea 5(%rdi), %eax
	ret
	.skip 200, 0xcc
1:	mov $9, %eax
	ret
END branches_near

FUNCTION branches_twice
	test %edi, %edi
	jz 1f
	js 2f
	lea 5(%rdi), %eax
	ret
1:	mov $9, %eax
	ret
2:	mov $11, %eax
	ret
END branches_twice

FUNCTION returns
	mov %edi, %eax
	add %eax, %eax
	ret
END returns

FUNCTION branches_or_returns
	and %edi, %eax
	jz 1f
	ret
1:	mov $9, %eax
	ret
END branches_or_returns

FUNCTION jumps_near
	inc %edi
	.byte 0xe9 /* an assembler would choose a short jump if it could */
	.long plain - . - 4
END jumps_near

FUNCTION jumps_over_padding
	jmp 1f
	.skip 6, 0x90
1:	lea 5(%rdi), %eax
	ret
END jumps_over_padding

FUNCTION jumps_by_register
	inc %rdi
	jmp *%rsi
END jumps_by_register

FUNCTION jumps_by_pointer
	jmp *pointer(%rip)
END jumps_by_pointer

/* The rest of a function that has pushed one word and made a call. */
.macro AFTER_CALL name
	RESTORE %rcx
	add $100, %rax
	ret
END \name
.endm

FUNCTION calls
	SAVE %rsi
	call plain
	AFTER_CALL calls

FUNCTION calls_by_register
	SAVE %rsi
	inc %edi
	call *%rsi
	AFTER_CALL calls_by_register

FUNCTION calls_by_pointer
	SAVE %rsi
	call *pointer(%rip)
	AFTER_CALL calls_by_pointer

FUNCTION calls_by_stack
	SAVE %rsi
	nop
	call *(%rsp)
	AFTER_CALL calls_by_stack

FUNCTION calls_by_deeper_stack
	SAVE %rsi
	SAVE %rdi
	notrack call *8(%rsp)
	RESTORE %rcx
	AFTER_CALL calls_by_deeper_stack

FUNCTION branches_or_calls
	test %edi, %edi
	jz 1f
	call plain
	inc %eax
	ret
1:	mov $9, %eax
	ret
END branches_or_calls

FUNCTION branches_or_calls_by_register
	test %edi, %edi
	jz 1f
	call *%rsi
	inc %eax
	ret
1:	mov $9, %eax
	ret
END branches_or_calls_by_register

/* As in glibc's memmove: a checking variant falls through its padding, and a sibling jumps in. */
FUNCTION sibling
	lea 1(%rdi), %rax
	jmp 1f
END sibling
FUNCTION falls_through
	inc %rdi
	.skip 13, 0x90
END falls_through
FUNCTION borrows_padding
	mov %rdi, %rax
1:	add $1000, %rax
	.skip 6, 0x90
	ret
END borrows_padding

FUNCTION has_padding
	mov %rdi, %rax
2:	add $2000, %rax
	ret
END has_padding
FUNCTION other_sibling
	lea 1(%rdi), %rax
	jmp 2b
END other_sibling

/* What the hook does for a moved call. */
BARE call_routine
	call *routine_callee(%rip)
	jmp *routine_resume(%rip)
END_BARE call_routine

/* long single_step(long number, long (*callee)(long), const void *function) */
BARE single_step
	mov $-1, %rax
	pushf
	pushf
	orl $0x100, (%rsp)
	popf
	call *%rdx
	popf
	ret
END_BARE single_step

	.data
seven:	.quad 7
pointer: .quad plain
