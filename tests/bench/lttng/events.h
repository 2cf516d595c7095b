/* SPDX-License-Identifier: MIT */
/* A pass as two LTTng-UST events. LTTng includes this several times, to generate their code. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER peer
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/lttng/events.h"

#if !defined(TESTS_BENCH_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TESTS_BENCH_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(peer, enter, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(peer, leave, LTTNG_UST_TP_ARGS(uint64_t, tag),
			   LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, tag, tag)))

#define TWO_EVENTS(tag)                    \
	lttng_ust_tracepoint(peer, enter); \
	lttng_ust_tracepoint(peer, leave, tag)
#define EVENTS_ARE_ON() lttng_ust_tracepoint_enabled(peer, leave)

#endif

#include <lttng/tracepoint-event.h>
