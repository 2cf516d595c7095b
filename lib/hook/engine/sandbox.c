// SPDX-License-Identifier: MIT
#include "hook/engine/sandbox.h"
#include "common/support/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { MOST_STATUS_BYTES = 1 << 20 };

static bool had_filters, is_expected;
static long accepted;

/* Returns 0 if the kernel does not say, as before Linux 5.9. */
static long count_filters(void)
{
	static const char key[] = "\nSeccomp_filters:";
	const char *line = NULL;
	char *status = NULL;
	long count;

	if (!read_text_file("/proc/thread-self/status", MOST_STATUS_BYTES, &status, NULL))
		line = strstr(status, key);
	count = line ? strtol(line + strlen(key), NULL, 10) : 0;
	free(status);
	return count;
}

void accept_present_filters(void)
{
	had_filters = prctl(PR_GET_SECCOMP) > 0;
	accepted = had_filters ? count_filters() : 0;
}

void expect_filter(void)
{
	__atomic_store_n(&is_expected, true, __ATOMIC_RELAXED);
}

bool filter_is_expected(void)
{
	return __atomic_load_n(&is_expected, __ATOMIC_RELAXED);
}

bool is_sandboxed(void)
{
	if (filter_is_expected())
		return true;
	return had_filters ? count_filters() > accepted : prctl(PR_GET_SECCOMP) > 0;
}
