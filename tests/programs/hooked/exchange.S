/* SPDX-License-Identifier: MIT */
/* A caller and a callee that pass each other every register. See registers.c. */

#define GENERAL rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
#define XSAVE_AREA 128

.macro load state
	mov	xsave_mask(%rip), %eax
	xor	%edx, %edx
	xrstor64 \state + XSAVE_AREA(%rip)
	offset = 0
	.irp register, GENERAL
	mov	\state + offset(%rip), %\register
	offset = offset + 8
	.endr
.endm

.macro store state
	offset = 0
	.irp register, GENERAL
	mov	%\register, \state + offset(%rip)
	offset = offset + 8
	.endr
	mov	xsave_mask(%rip), %eax
	xor	%edx, %edx
	xsave64	\state + XSAVE_AREA(%rip)
.endm

	.text
	.globl	exchange_registers
	.type	exchange_registers, @function
exchange_registers:
	store	callee_saw
	push	%rbp
	load	callee_gives
	pop	%rbp
	ret
	.size	exchange_registers, . - exchange_registers

	.globl	call_with_every_register
	.type	call_with_every_register, @function
call_with_every_register:
	push	%rax
	store	original
	load	caller_gives
	call	exchange_registers
	store	caller_saw
	load	original
	pop	%rax
	ret
	.size	call_with_every_register, . - call_with_every_register

	.section .note.GNU-stack, "", @progbits
