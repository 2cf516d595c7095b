/* SPDX-License-Identifier: MIT */
/* How a guest speaks to the PMU model: CPUID with this leaf, and the request in ECX. */
#ifndef LAB_CONTROL_H
#define LAB_CONTROL_H

#define LAB_LEAF 0x4c414200

enum lab_request {
	LAB_START = 1, /* boot is over: count, and be strict */
	LAB_AUDIT, /* every user of the PMU is gone: report any counter that still runs */
};

#endif
