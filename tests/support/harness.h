/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's kselftest harness, and what our tests add to it. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "common/support/base.h"

#include <kselftest_harness.h>
#include <time.h>

#define EXPECT_HAS(text, part)                                                                \
	do {                                                                                  \
		EXPECT_NE(NULL, strstr(text, part)) TH_LOG("'%s' is not in: %s", part, text); \
	} while (0)

#endif
