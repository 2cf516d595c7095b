/* SPDX-License-Identifier: MIT */
/* Functions that must be refused, and never run. Without __PIC__, for a fixed address. */
#include "macros.h"

.macro STARTS_WITH name, first:vararg
FUNCTION \name
	\first
1:	ORDINARY
	ret
END \name
.endm

/* Something leads to .Linto_NAME, one byte in, where even a short jump would be in its way. */
.macro ENTERED name
FUNCTION \name
	nop
.Linto_\name:
	ORDINARY
	ret
END \name
.endm

FUNCTION tiny
	xor %eax, %eax
	ret
END tiny
FUNCTION tiny_after_endbr64
	endbr64
	xor %eax, %eax
	ret
END tiny_after_endbr64
STARTS_WITH returns_before_code, ret
BARE sizeless
	ORDINARY
	ret

STARTS_WITH undecodable, .byte 0x06
FUNCTION undecodable_later
	ORDINARY
	.byte 0x06
	ret
END undecodable_later
STARTS_WITH with_jrcxz, .byte 0x31, 0xc0, 0xe3, 6
STARTS_WITH with_loop, .byte 0x31, 0xc0, 0xe2, 6
STARTS_WITH with_xbegin, xbegin 1f
STARTS_WITH with_syscall, syscall
STARTS_WITH with_int3, int3
STARTS_WITH with_ud2, ud2
STARTS_WITH with_far_jump, ljmp *(%rdi)
STARTS_WITH with_16_bit_jump, .byte 0x66, 0xff, 0xe0
STARTS_WITH with_eip, lea 0(%eip), %eax
STARTS_WITH calls_early, call *%rsi
STARTS_WITH calls_by_red_zone, notrack call *-8(%rsp)
STARTS_WITH calls_next, call 1f
STARTS_WITH calls_thunk, call thunk
STARTS_WITH thunk, mov (%rsp), %rbx
STARTS_WITH reads_flags, adc %rsi, %rdi
#ifdef __PIC__
STARTS_WITH calls_dlsym, call dlsym@PLT
STARTS_WITH jumps_to_dlopen, jmp *dlopen@GOTPCREL(%rip)
STARTS_WITH text_relocation, movabs $tiny, %rax
#endif

FUNCTION pops_arguments
	ORDINARY
	ret $8
END pops_arguments

BARE sigreturn
	mov $15, %eax
	syscall
END_BARE sigreturn

FUNCTION cancellable
	ORDINARY
	syscall
.Lafter_syscall:
	ret
END cancellable

.macro LOOPS name, before, within
FUNCTION \name
	\before
1:	\within
	dec %edi
	ORDINARY
	jnz 1b
	ret
END \name
.endm
LOOPS loops_to_entry
LOOPS loops_to_endbr64, , endbr64
LOOPS loops_after_endbr64, endbr64
LOOPS loops_into_jump, "xor %eax, %eax"

FUNCTION loops_by_cold_part
	ORDINARY
	jz 1f
	ret
END loops_by_cold_part
	.cfi_startproc
1:	dec %edi
	jmp loops_by_cold_part
	.cfi_endproc

FUNCTION loops_by_table
	ORDINARY
#ifdef __PIC__
	lea .Lown_table(%rip), %rdx
	jmp *%rax
#else
	jmp *.Lown_table(, %rax, 8)
#endif
END loops_by_table

ENTERED jumped_into
ENTERED called_into
ENTERED taken_by_lea
ENTERED taken_by_data
ENTERED taken_by_later_data
ENTERED taken_by_immediate
ENTERED in_table
FUNCTION holds_symbol
	nop
inner_symbol:
	ORDINARY
	ret
END holds_symbol
FUNCTION holds_fde
	nop
	.cfi_endproc
	.cfi_startproc
	ORDINARY
	ret
END holds_fde
FUNCTION holds_landing_pad
	.cfi_lsda 0x1b, .Llsda
	nop
	ORDINARY
	ret
END holds_landing_pad

/* Each could take a short jump, but the only padding in reach is the first one's. */
	.skip 160, 0xc3
FUNCTION owns_padding
	mov %edi, %eax
.Linto_owner:
	ORDINARY
	ret
END owns_padding
FUNCTION lacks_padding
	mov %edi, %eax
.Linto_lacker:
	ORDINARY
	ret
.Lreached_padding:
	.skip 8, 0x90
	.skip 160, 0xc3
END lacks_padding

FUNCTION _start
	.cfi_undefined rip
	jz .Ljumped_to_only
	jmp .Linto_jumped_into
	jmp .Linto_owner
	jmp .Linto_lacker
	jmp .Lreached_padding
	call .Linto_called_into
	lea .Linto_taken_by_lea(%rip), %rax
	lea .Lafter_syscall(%rip), %rax
	lea .Ltable(%rip), %rax
#ifndef __PIC__
	mov $.Linto_taken_by_immediate, %eax
#endif
END _start

STARTS_WITH has_frame, .cfi_def_cfa_offset 32
STARTS_WITH signal_frame, .cfi_signal_frame
STARTS_WITH frameless.cold, nop
FUNCTION before_stripped_part
	.skip 16, 0xc3
END before_stripped_part
	.cfi_startproc
.Ljumped_to_only:
	ORDINARY
	ret
	.cfi_endproc
	.cfi_startproc
	ORDINARY
	jmp .Linto_owner
	.cfi_endproc

	.section .rodata
	.p2align 3
.Ltable: .long tiny - .Ltable, .Linto_in_table - .Ltable
#ifdef __PIC__
.Lown_table: .long loops_by_table - .Lown_table, 0
#else
.Lown_table: .quad loops_by_table, 0
#endif
/* No base or types, and one call site in LEB128: its start, length, landing pad and action. */
.Llsda:	.byte 0xff, 0xff, 0x01, 4, 3, 2, 1, 0

	.data
	.p2align 3
	.quad .Linto_taken_by_data, 0, .Linto_taken_by_later_data
