/* SPDX-License-Identifier: MIT */
/*
 * For how much of a program's CPU time each event had a counter. perf does not record that, so
 * rawpmu appends it to perf.data, past everything that perf's header points to.
 */
#ifndef ANALYSIS_PROFILE_COVERAGE_H
#define ANALYSIS_PROFILE_COVERAGE_H

#include "analysis/profile/perf_data.h"

#define COVERAGE_MAGIC "RAWPMUcv"

/* This ends the file. Before it is a pair for each of perf's ids: the id, and its time running. */
struct coverage_footer {
	uint64_t id_count; /* 0 if the times could not be read */
	double least; /* With less coverage than this, an event's samples misrepresent the run. */
	char magic[8];
};

/* All zeros stands for a file with no footer, of which nothing is known. */
struct coverage {
	bool present;
	double least;
	double shares[MAX_SHOWN_EVENTS]; /* for each column; NaN where it is unknown */
};

struct coverage coverage_of(const struct perf_data *data);
/* Whether the column's event lacked a counter, or may have, for too long to be trusted. */
bool is_starved(const struct coverage *coverage, unsigned int column);

#endif
