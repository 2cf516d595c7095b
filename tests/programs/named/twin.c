// SPDX-License-Identifier: MIT
/* A second static function with the name of one in plain.c, which is called twice. */
int twin_calls(void);

static volatile int calls;

static __attribute__((noinline)) void helper(void)
{
	calls++;
}

int twin_calls(void)
{
	helper();
	helper();
	return calls;
}
