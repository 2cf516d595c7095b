// SPDX-License-Identifier: MIT
/* A library with an exported function, a private one and an IFUNC. */
int shared_name(int value);

static volatile int sum;

static __attribute__((noinline)) int private_name(int value)
{
	return sum += value;
}

int shared_name(int value)
{
	return private_name(value) + 1;
}

static int chosen(int value)
{
	return sum -= value;
}

static __attribute__((used)) int (*choose(void))(int)
{
	return chosen;
}

int dispatched(int value) __attribute__((ifunc("choose")));
