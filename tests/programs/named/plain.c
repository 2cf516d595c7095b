// SPDX-License-Identifier: MIT
/* Functions of each kind that a name can mean. It can open no library and run no program. */
#include <stdio.h>

#define KEPT __attribute__((noinline, used))

int negate(int value);
int twin_calls(void);
int shared_name(int value);
int dispatched(int value);

volatile int total;

KEPT int negate(int value)
{
	total += value;
	return -value;
}

int negate_alias(int value) __attribute__((alias("negate")));

static KEPT void helper(void)
{
	total += 1;
}

static KEPT void unused(void)
{
	total += 2;
}

static inline __attribute__((always_inline)) void vanished(void)
{
	total += 3;
}

static inline __attribute__((always_inline, used)) void half_inlined(void)
{
	total += 4;
}

/* These have the names that a compiler would give them, whichever compiler this is. */
static KEPT void sole_clone(void) __asm__("sole.isra.0");
static KEPT void negate_clone(void) __asm__("negate.constprop.0");
static KEPT void split_part(void) __asm__("split.part.0");
static KEPT void split_cold(void) __asm__("split.cold");
static KEPT void rust_like(void) __asm__("_ZN4book5match17h0123456789abcdefE");

static void sole_clone(void)
{
	total += 5;
}

static void negate_clone(void)
{
	total += 6;
}

static void split_part(void)
{
	total += 7;
}

static void split_cold(void)
{
	total += 8;
}

static void rust_like(void)
{
	total += 9;
}

int main(void)
{
	void (*volatile indirectly)(void) = half_inlined;

	puts("main ran");
	for (int i = 1; i <= 3; i++)
		total += negate(i) + shared_name(i) + dispatched(i);
	helper();
	twin_calls();
	vanished();
	half_inlined();
	indirectly();
	sole_clone();
	split_part();
	rust_like();
	return 0;
}
