/* SPDX-License-Identifier: MIT */
/*
 * The offsets and values that the probes have compiled in. The inline probes, the library's
 * assembly and the checks on its structures all take them from here. They are private to rawpmu,
 * but programs contain them, so none may change.
 */
#ifndef RAWPMU_ABI_H
#define RAWPMU_ABI_H

/* clang-format off */

/* A route says where the code is that reads a probe's counters. */
#define RAWPMU_ROUTE_NONE_	0	/* there are none to read */
#define RAWPMU_ROUTE_INLINE_	1	/* in the probe, which reads four */
#define RAWPMU_ROUTE_LIBRARY_	2	/* in a routine of the library's */

/* In struct rawpmu_span. A reading has 8 bytes, and the one at the end follows that at the begin. */
#define RAWPMU_SPAN_VIEW_	0
#define RAWPMU_SPAN_WORD_	8
#define RAWPMU_SPAN_TSC_	24
#define RAWPMU_SPAN_COUNTS_	40
#define RAWPMU_BEGIN_TAIL_	11	/* the bytes of code in the begin probe after its counters */

/* In a session's handle, and also in a region's */
#define RAWPMU_INDEX_BYTES_	4	/* 8 times the number of counters */
#define RAWPMU_IS_PERF_		12	/* not 0 on the perf backend */
#define RAWPMU_INDEXES_		16	/* each counter's ECX for rdpmc, in 8 bytes; 0 if unused */
#define RAWPMU_PERF_PAGES_	208	/* each counter's mapped perf page */
#define RAWPMU_PERF_LOCKS_	400	/* the sum of the pages' locks when the indexes were read */
#define RAWPMU_PERF_STATE_	404	/* perf's state bits for the disturbance word */
#define RAWPMU_PERF_READABLE_	408	/* the mask of the counters on which rdpmc cannot fault */

/*
 * In a session's handle. A view is all that the span probes need of it, in one cache line, and a
 * span remembers which view began it. The low byte of a view's address tells the two apart.
 */
#define RAWPMU_LFENCE_VIEW_	0x240	/* for sessions that fence with lfence */
#define RAWPMU_OTHER_VIEW_	0x280	/* for the other fences, and the exported probes */
#define RAWPMU_VIEW_BITS_	0xc0
#define RAWPMU_WORD_PAGE_	4096	/* the disturbance word */

/* In a view */
#define RAWPMU_VIEW_TIME_ONLY_	4	/* 1 if the end needs only the TSC and the word */
#define RAWPMU_VIEW_THREAD_	8	/* the owner's thread pointer, less 1 for .begin or 2 for time only */
#define RAWPMU_VIEW_BEGIN_	16	/* the library's routine for the begin */
#define RAWPMU_VIEW_END_	24	/* the one for the end, or 0 */
#define RAWPMU_VIEW_FIRST_	32	/* counter 3's index if the reads are inline; else 0 */
#define RAWPMU_VIEW_INDEXES_	40	/* the indexes of counters 0 to 2, in 4 bytes each */

/* Around a region's handle */
#define RAWPMU_PREPARE_		-120	/* the library's routine for the start of enter */
#define RAWPMU_ENTER_READS_	-112	/* its routines for the counters at enter, */
#define RAWPMU_MARK_READS_	-104	/* at a mark */
#define RAWPMU_LEAVE_READS_	-96	/* and at leave */
#define RAWPMU_PERF_WORD_	-88	/* the word that is made from perf's pages */
#define RAWPMU_STATE_		-56	/* see lib/probe/recorder/handle.h */
#define RAWPMU_WORD_POINTER_	-48	/* the address of the disturbance word */
#define RAWPMU_LIMITS_		-32	/* two words; with zeros, the library looks at the next pass */
#define RAWPMU_RECORD_WORDS_	-8	/* the size of a record, in units of 8 bytes */
#define RAWPMU_MARK_BYTES_	-4	/* the size of one mark's readings */
#define RAWPMU_ROUTE_		0	/* a byte: the route of enter and leave */
#define RAWPMU_MARK_ROUTE_	1	/* a byte: the route of the marks */
#define RAWPMU_IS_ON_		2	/* a byte: 0 if recording is switched off */
#define RAWPMU_OPENING_		456	/* the record's last 8 bytes at the start of a pass */
#define RAWPMU_READINGS_	512	/* each counter at enter and at leave, and then the marks */
#define RAWPMU_VALUES_		66568	/* the open pass's values */
#define RAWPMU_ARRIVAL_		66600	/* its arrival time */
#define RAWPMU_OPEN_PASS_	66608	/* the routine that opens a pass once its values are reset */
#define RAWPMU_SETTINGS_	69696	/* the ring's switch and generation, which `rawpmu ctl` writes */

/* In the open pass's record, from the start of its readings */
#define RAWPMU_RECORD_WORD_	-48
#define RAWPMU_RECORD_TSC_	-32
#define RAWPMU_RECORD_OPENING_	-8
#define RAWPMU_RECORD_ARRIVED_	-5	/* a byte: 1 if the pass has an arrival time */
#define RAWPMU_RECORD_CURSOR_	-4	/* where in the readings the next mark goes */

/* Added to a region's state when the probe must go straight to the library's routine. */
#define RAWPMU_STATE_LIBRARY_	2

/* clang-format on */

#endif
