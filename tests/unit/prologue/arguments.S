/* SPDX-License-Identifier: MIT */
/* Functions that use their stack arguments in different ways. They never run. */
#include "macros.h"

/* USUAL is USUAL_STACK_BYTES: an assembler cannot read its enum, so make passes it. */

/* The first stack argument is at 40(%rsp). NAME_bare is the same with no unwind information. */
.macro USES name, use:vararg
FUNCTION \name
	SAVE %rbx
	sub $24, %rsp
	.cfi_adjust_cfa_offset 24
	\use
	add $24, %rsp
	.cfi_adjust_cfa_offset -24
	RESTORE %rbx
	ret
END \name

BARE \name\()_bare
	push %rbx
	sub $24, %rsp
	jrcxz 1f
	add $24, %rsp
	pop %rbx
	ret
1:	\use
	ud2
END_BARE \name\()_bare
.endm

USES takes_local, lea 8(%rsp), %rdi
USES takes_arguments, lea 40(%rsp), %rdi
USES indexes_arguments, mov 40(%rsp, %rdi, 8), %rax
USES reads_to_usual, mov 40 + USUAL - 8(%rsp), %rax
USES reads_past_usual, movups 40 + USUAL - 8(%rsp), %xmm0
USES reads_to_most, mov 40 + 1016(%rsp), %rax
USES reads_past_most, mov 40 + 1017(%rsp), %rax

FUNCTION reads_by_frame
	SAVE %rbp
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	and $-32, %rsp
	mov 16 + USUAL(%rbp), %al
	ud2
END reads_by_frame

BARE reads_by_frame_bare
	push %rbp
	mov %rsp, %rbp
	and $-32, %rsp
	mov 16 + USUAL(%rbp), %al
	ud2
END_BARE reads_by_frame_bare

FUNCTION copies_rsp
	mov %rsp, %rax
	mov 500(%rax), %rax
	ret
END copies_rsp

.macro TAIL_CALL name, target
FUNCTION \name
	ORDINARY
	jmp \target
END \name
.endm
TAIL_CALL passes_on_few, reads_to_usual
TAIL_CALL passes_on_many, reads_past_usual
TAIL_CALL passes_on_too_many, reads_past_most
TAIL_CALL passes_on_unknown, *%rsi
/* Two functions that end in each other are not one function's loop. */
TAIL_CALL ping, pong
TAIL_CALL pong, ping
