/* SPDX-License-Identifier: MIT */
/*
 * These make the call that was in a moved prologue. An unwinder must go on to the hooked function's
 * own frame, as if the call had been made there. So the frame here is empty, and its return address
 * is the site's .resume, which the expression finds through the jump's displacement.
 *
 * libgcc tells frames apart by their addresses, and so would take an empty one for its caller,
 * unless it is marked as a signal's. Its return address is then taken as exact, and so is one less.
 */
#include "hook/preload/sites.inc"

#define VAL_EXPRESSION_RIP 0x16, 16
#define RIP 0x80, 0
#define ROUND_DOWN(to) 0x09, 256 - (to), 0x1a
#define ADD(number) 0x23, number
#define ADD_DISPLACEMENT_THERE 0x12, 0x94, 4, 0x22
#define LOAD 0x06
#define LESS_ONE 0x31, 0x1c

	.text
	.balign CALL_ROUTINE_BYTES
function rawpmu_hook_calls
	.cfi_startproc
	.cfi_signal_frame
	.cfi_def_cfa %rsp, 0
	.cfi_escape VAL_EXPRESSION_RIP, 16, RIP, ROUND_DOWN(CALL_ROUTINE_BYTES), ADD(8), \
		ADD_DISPLACEMENT_THERE, ADD(4), LOAD, LESS_ONE
	.set .Lsite, 0
	.rept SITES
	call *SITE(SITE_CALLEE)
	jmp *SITE(SITE_RESUME)
	.set .Lsite, .Lsite + 1
	.balign CALL_ROUTINE_BYTES, 0xcc
	.endr
end_routines rawpmu_hook_calls
