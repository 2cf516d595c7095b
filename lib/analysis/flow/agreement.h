/* SPDX-License-Identifier: MIT */
/* A wait is a difference between two CPUs' TSCs. This finds how far those can be apart. */
#ifndef ANALYSIS_FLOW_AGREEMENT_H
#define ANALYSIS_FLOW_AGREEMENT_H

#include "analysis/capture/capture.h"

enum agreement_source {
	AGREEMENT_ONE_CPU, /* Only one TSC was read. */
	AGREEMENT_BY_KERNEL, /* The TSC was the kernel's clock source. */
	AGREEMENT_MEASURED, /* Each thread's reading of the TSC and Unix time gives a bound. */
	AGREEMENT_UNKNOWN,
};

struct agreement {
	enum agreement_source source;
	double least_ns, most_ns; /* How far apart the TSCs are, if that was measured. */
};

/* Fails if the TSCs of the region's streams surely disagree by more than a microsecond. */
int check_agreement(const struct capture *capture, const struct captured_region *region,
		    struct agreement *agreement, struct rawpmu_error *error);

#endif
