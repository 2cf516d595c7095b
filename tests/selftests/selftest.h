/* SPDX-License-Identifier: GPL-2.0 */
/* What the selftests share. They run in the lab and on hardware, and skip what they cannot do. */
#ifndef SELFTEST_H
#define SELFTEST_H

#include "tests/support/harness.h"
#include "tests/support/workloads.h"
#include "support/support.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define NEED_MODULE()      \
	if (!has_module()) \
	SKIP(return, "the module is not loaded")
#define NEED_ROOT()    \
	if (geteuid()) \
	SKIP(return, "it needs root")
#define NEED_MSRS()                                \
	if (access("/dev/cpu/0/msr", R_OK | W_OK)) \
	SKIP(return, "it needs root and the msr module")
/* For tests that write MSRs, take CPUs offline or change settings. */
#define NEED_CONSENT()                                               \
	if (!getenv("LAB_CPU") && !getenv("RAWPMU_TEST_DISRUPTIVE")) \
	SKIP(return, "it disturbs the host: set RAWPMU_TEST_DISRUPTIVE=1")

#define EXPECT_REGISTERS(saved)                                         \
	do {                                                            \
		struct registers now_ = save_registers();               \
		for (int i_ = 0; i_ < MSR_NAMES; i_++)                  \
			EXPECT_EQ((saved).values[i_], now_.values[i_]); \
	} while (0)

#define OPEN(pmu, backend, events)                                     \
	do {                                                           \
		struct rawpmu_error error_;                            \
		(pmu) = open_on(test_cpu(), backend, events, &error_); \
		ASSERT_NE(NULL, pmu) TH_LOG("%s", error_.text);        \
	} while (0)

/* What clean spans around the code count for one event. */
#define COUNT_IN(span, pmu, event, ...)                                             \
	({                                                                          \
		int64_t values_[RUNS];                                              \
		int clean_ = 0;                                                     \
		for (int try_ = 0; try_ < 100 * RUNS && clean_ < RUNS; try_++)      \
			if (!FLAGS_OF(pmu, span, __VA_ARGS__))                      \
				values_[clean_++] = rawpmu_count(pmu, span, event); \
		agreed_value(values_, clean_);                                      \
	})
#define COUNT_OF(...)                          \
	({                                     \
		struct rawpmu_span span_;      \
		COUNT_IN(&span_, __VA_ARGS__); \
	})

#define FLAGS_OF(pmu, span, ...)         \
	({                               \
		rawpmu_begin(pmu, span); \
		__VA_ARGS__;             \
		rawpmu_end(pmu, span);   \
		rawpmu_flags(pmu, span); \
	})

#endif
