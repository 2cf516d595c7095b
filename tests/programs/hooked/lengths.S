/* SPDX-License-Identifier: MIT */
/*
 * Functions of known length. Each takes a number and the address of leaf(). The comments count
 * instructions and branches.
 */

.macro function name
	.p2align 4
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro additions count
	.rept	\count
	add	$1, %rax
	.endr
.endm

.macro calling name, callee
function \name
	sub	$8, %rsp
	.cfi_adjust_cfa_offset 8
	call	\callee
	add	$8, %rsp
	.cfi_adjust_cfa_offset -8
	ret
end \name
.endm

	.text
/* 4 and 1 */
function leaf
	additions 3
	ret
end leaf

/* 101 and 1 */
function straight
	additions 100
	ret
end straight

/* 12 and 1 */
function with_endbr
	endbr64
	additions 10
	ret
end with_endbr

/* For 0, 3 and 2. Otherwise 8 and 2. */
function early_branch
	test	%edi, %edi
	jz	1f
	additions 5
1:	ret
end early_branch

/* 8 and 3 */
calling early_call, leaf
calling early_indirect_call, *%rsi

/* 5 and 2 */
function only_a_jump
	{disp32} jmp leaf
end only_a_jump

/* 2 and 1. It gets the larger copy of the stack. */
function far_argument
	mov	400(%rsp), %rax
	ret
end far_argument

	.section .note.GNU-stack, "", @progbits
