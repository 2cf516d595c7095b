/* SPDX-License-Identifier: MIT */
/* Divides the extra time of a group of incidents among the causes. */
#ifndef ANALYSIS_EXPLAIN_DIVISION_H
#define ANALYSIS_EXPLAIN_DIVISION_H

#include "analysis/explain/group.h"

enum { DRAWS = 200 };

/* Each set of shares adds up to 1. */
struct division {
	double shares[PARTS_OF_TIME];
	double draws[DRAWS]
		    [PARTS_OF_TIME]; /* Other divisions that fit, each as likely as the next. */
	double by_column[MAX_COLUMNS]; /* The share that is put down to each event. */
};

/* A group that is @slight is divided more roughly. @random is the state of erand48(). */
int divide_group(const struct baseline *baseline, const struct group *group, bool slight,
		 unsigned short random[3], struct division *division, struct rawpmu_error *error);

#endif
