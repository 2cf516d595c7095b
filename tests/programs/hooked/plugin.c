// SPDX-License-Identifier: MIT
/* A library whose constructor and destructor each call both of its functions once. */
#include "modes.h"

HOOKED long plugin_plain(long value)
{
	return value + 1000;
}

static long chosen(long value)
{
	return value + 2000;
}

static __attribute__((used)) long (*choose(void))(long)
{
	return chosen;
}

long plugin_indirect(long value) __attribute__((ifunc("choose")));

static __attribute__((constructor, destructor)) void call_both(void)
{
	require(plugin_plain(7) == 1007 && plugin_indirect(7) == 2007);
}
