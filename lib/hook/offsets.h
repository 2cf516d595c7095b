/* SPDX-License-Identifier: MIT */
/* What the stubs know of the structures. engine/offsets.c checks each against its member. */
#ifndef HOOK_OFFSETS_H
#define HOOK_OFFSETS_H

/* clang-format off */
#define SITES			35	/* for the functions, and to calibrate each number of detours */
#define CALL_ROUTINE_BYTES	16
#define USUAL_COPY		64
#define PAGE_BYTES		4096

/* struct site */
#define SITE_BYTES		64
#define SITE_MOVED		0
#define SITE_TAG_MASK		8
#define SITE_TAG_ON_RETURN	16
#define SITE_CALLEE		24
#define SITE_RESUME		32
#define SITE_STACK_BYTES	40

/* struct call, from the frame pointer. With the two words above, it keeps a stack's alignment. */
#define CALL_BYTES		368
#define CALL_WORD		(-368)
#define CALL_TSC		(-352)
#define CALL_TAG		(-336)
#define CALL_READINGS		(-320)
#define CALL_SITE		(-128)
#define CALL_COPY_BYTES		(-112)
#define CALL_AT_RDI		(-96)
#define CALL_AT_RSI		(-88)
#define CALL_AT_RDX		(-80)
#define CALL_AT_RCX		(-72)
#define CALL_AT_R8		(-64)
#define CALL_AT_R9		(-56)
#define CALL_AT_R10		(-48)
#define CALL_AT_R11		(-40)
#define CALL_AT_RAX		(-32)
#define CALL_HANDLE		(-24)
#define CALL_TAIL_CALLERS	(-16)
#define CALL_DEPTH		(-12)
#define CALL_CALLS		(-8)

/* struct engine */
#define ENGINE_THREAD		0
#define ENGINE_CALL_BEGIN	8
#define ENGINE_CALL_END		16

/* struct thread, and struct hooked */
#define THREAD_CALLS		0
#define THREAD_DEPTH		4
#define THREAD_OPEN		8
#define THREAD_FUNCTIONS	520
#define HOOKED_BYTES		32
#define HOOKED_HANDLE		0
#define HOOKED_USUAL_SETTINGS	8
#define HOOKED_WINDOW		16

/* Around a region's handle, beside those in rawpmu/abi.h */
#define HANDLE_THREAD		(-72)
#define HANDLE_SLOT		(-40)
#define HANDLE_IDLE		(-16)
#define HANDLE_HEAD		69768
#define HANDLE_CALLS_BEGUN	69896
#define HANDLE_CALLS_ENDED	69904
/* clang-format on */

#endif
