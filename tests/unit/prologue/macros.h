/* SPDX-License-Identifier: MIT */
/* Assembler macros for the functions whose prologues are moved. */
/* clang-format off */

/* A function as a careless author writes it: it has a size, but no unwind information. */
.macro BARE name
	.p2align 4, 0xcc
	.globl \name
	.hidden \name
	.type \name, @function
\name:
.endm

.macro END_BARE name
	.size \name, . - \name
.endm

.macro FUNCTION name
	BARE \name
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	END_BARE \name
.endm

.macro SAVE operand
	push \operand
	.cfi_adjust_cfa_offset 8
.endm

.macro RESTORE operand
	pop \operand
	.cfi_adjust_cfa_offset -8
.endm

/* Six bytes that could be moved, in three instructions. */
.macro ORDINARY
	mov %edi, %eax
	add %eax, %eax
	add %edi, %eax
.endm

	.section .note.GNU-stack, "", @progbits
	.text
