/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program that was built against the first release. It shares no structure with the tests, so it
 * knows only what the released headers told it.
 */
#ifndef TESTS_SELFTESTS_RELEASED_PROGRAM_H
#define TESTS_SELFTESTS_RELEASED_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>

struct rawpmu;

/* Pins the thread to @cpu. Returns NULL and sets errno on failure. */
struct rawpmu *released_open(const char *backend, const char *events, int fence, int cpu);
/* One span of 2,001 instructions and 1,000 branches. Returns its flags. */
unsigned int released_span(const struct rawpmu *pmu, int64_t counts[2], int64_t *raw_ticks);
/* The difference of two bare reads of event 0, around the same code. */
int64_t released_bare_reads(const struct rawpmu *pmu);
/*
 * Makes a region with these @flags and .one_in, and runs passes that are tagged from 0. Their three
 * stages are 20 nops, 201 instructions with 100 branches, and 3 nops. It cancels a pass after
 * each.
 */
bool released_passes(struct rawpmu *pmu, unsigned int flags, unsigned int one_in, int passes);

#endif
