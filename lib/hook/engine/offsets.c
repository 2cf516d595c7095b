// SPDX-License-Identifier: MIT
#include "hook/engine/state.h"

#define AT(type, member, offset) \
	_Static_assert((int)offsetof(struct type, member) == (offset), #type "." #member)
#define IN_CALL(member, offset) AT(call, member, CALL_BYTES + (offset))
#define HANDLE ((int)offsetof(struct recorder, handle))
#define IN_RING(member, offset) AT(ring, member, HANDLE + (offset) - REGION_PRIVATE_BYTES)

_Static_assert(SITES == MOST_HOOKS + MOST_DETOURS && USUAL_COPY == USUAL_STACK_BYTES, "limits");
_Static_assert(sizeof(struct site) == SITE_BYTES && sizeof(struct hooked) == HOOKED_BYTES, "sizes");
_Static_assert(sizeof(struct call) % 64 == 0, "a vector among the arguments stays aligned");
_Static_assert(sizeof(struct thread) <= PAGE_BYTES, "it has one page");

AT(site, moved, SITE_MOVED);
AT(site, tag_mask, SITE_TAG_MASK);
AT(site, tag_on_return, SITE_TAG_ON_RETURN);
AT(site, callee, SITE_CALLEE);
AT(site, resume, SITE_RESUME);
AT(site, stack_bytes, SITE_STACK_BYTES);

IN_CALL(record.word, CALL_WORD);
IN_CALL(record.tsc, CALL_TSC);
IN_CALL(record.tag, CALL_TAG);
IN_CALL(readings, CALL_READINGS);
IN_CALL(site, CALL_SITE);
IN_CALL(copy_bytes, CALL_COPY_BYTES);
IN_CALL(arguments, CALL_AT_RDI);
IN_CALL(r10, CALL_AT_R10);
IN_CALL(rax, CALL_AT_RAX);
IN_CALL(handle, CALL_HANDLE);
IN_CALL(tail_callers, CALL_TAIL_CALLERS);
IN_CALL(depth, CALL_DEPTH);
IN_CALL(calls, CALL_CALLS);
IN_CALL(callers_frame, 0);

AT(engine, thread_offset, ENGINE_THREAD);
AT(engine, call_begin, ENGINE_CALL_BEGIN);
AT(engine, call_end, ENGINE_CALL_END);

AT(thread, calls, THREAD_CALLS);
AT(thread, depth, THREAD_DEPTH);
AT(thread, open, THREAD_OPEN);
AT(thread, functions, THREAD_FUNCTIONS);
AT(hooked, handle, HOOKED_HANDLE);
AT(hooked, usual_settings, HOOKED_USUAL_SETTINGS);
AT(hooked, window, HOOKED_WINDOW);

AT(recorder, thread, HANDLE + HANDLE_THREAD);
AT(recorder, slot, HANDLE + HANDLE_SLOT);
AT(recorder, idle, HANDLE + HANDLE_IDLE);
IN_RING(head, HANDLE_HEAD);
IN_RING(calls_begun, HANDLE_CALLS_BEGUN);
IN_RING(calls_ended, HANDLE_CALLS_ENDED);
