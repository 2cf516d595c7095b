// SPDX-License-Identifier: MIT
/*
 * Linked into the sanitized command, so that what counts as a leak does not depend on stale
 * pointers on the stack. The check runs when main() returns. A call of exit() abandons what its
 * callers were about to free.
 */
#include <stdbool.h>

const char *__lsan_default_options(void);
int __lsan_is_turned_off(void);
void __real_exit(int status) __attribute__((noreturn));
void __wrap_exit(int status) __attribute__((noreturn));

static bool exited_early;

const char *__lsan_default_options(void)
{
	return "use_stacks=0:use_registers=0";
}

int __lsan_is_turned_off(void)
{
	return exited_early;
}

void __wrap_exit(int status)
{
	exited_early = true;
	__real_exit(status);
}
