// SPDX-License-Identifier: MIT
/*
 * On this host: whether a cold run is cold. Each body is executed singly: warm, after its lines
 * have been flushed to memory, and wiped. A multiply's known time shows that single executions are
 * true.
 */
#include "tests/bench/last_result.h"

#include <random>
#include <x86intrin.h>

enum { LINE = 64, PAGE = 4096, LOADS = 64, CODE_LINES = 64, BRANCHES = 256 };

alignas(PAGE) static char pages[LOADS][PAGE];
static void *lines[LOADS];
static bool pattern[BRANCHES];

static void *chase()
{
	void *at = lines[0];

	for (int i = 0; i < LOADS; i++)
		at = *static_cast<void **>(at);
	return at;
}

static __attribute__((noinline, aligned(LINE))) void straight_code()
{
	__asm__ volatile(".rept %c0; .nops 8; .endr" : : "i"(CODE_LINES * LINE / 8));
}

static void branch_on_pattern()
{
	for (bool taken : pattern)
		__asm__ volatile("test %0, %0; jnz 1f; nop; 1:" : : "r"(taken));
}

template <int count> static void multiply()
{
	uint64_t x = 3;

	__asm__ volatile(".rept %c1; imul %0, %0; .endr" : "+r"(x) : "i"(count));
}

static void flush_data()
{
	for (void *line : lines)
		_mm_clflush(line);
}

static void flush_code()
{
	for (size_t i = 0; i <= CODE_LINES; i++)
		_mm_clflush(reinterpret_cast<char *>(straight_code) + i * LINE);
}

template <class SetUp, class Body> static result single(SetUp set_up, Body body, bool cold = false)
{
	return last_result([&](rawpmu_suite &suite) {
		suite.cold = cold;
		suite.seconds = 2;
		suite.run("", set_up, body);
	});
}

/* The set-up executes the body, so that each wipe has something to undo. */
template <class Chill, class Body> static void show(const char *name, Chill chill, Body body)
{
	auto train = [&] {
		for (int i = 0; i < 50; i++)
			body();
	};

	printf("  %-36s %8.1f %8.1f %8.1f\n", name, single(train, body).ns, single(chill, body).ns,
	       single(train, body, true).ns);
}

template <int count> static void show_multiplies()
{
	result r = single([] {}, [] { multiply<count>(); });

	printf("  %-36d %8.1f %8.1f %8.1f\n", count, r.ns, r.median, r.mean);
}

int main()
{
	std::minstd_rand random;
	auto new_pattern = [&] {
		for (bool &taken : pattern)
			taken = random() >> 16 & 1;
	};

	for (int i = 0; i < LOADS; i++)
		lines[i] = &pages[i][i * LINE];
	std::shuffle(lines, lines + LOADS, random);
	for (int i = 0; i < LOADS; i++)
		*static_cast<void **>(lines[i]) = lines[(i + 1) % LOADS];
	new_pattern();

	puts("On this host, in ns. The control flushes the lines, or draws new branches:");
	printf("  %-36s %8s %8s %8s\n", "", "warm", "control", "cold");
	show("nothing", [] {}, [] {});
	show("64 dependent loads, a page each", flush_data, [] { rawpmu_keep(chase()); });
	show("4 KiB of nops", flush_code, [] { straight_code(); });
	show("256 branches in a fixed pattern", new_pattern, [] { branch_on_pattern(); });
	printf("  %-36s %8s %8s %8s\n", "dependent multiplies, executed once", "ns", "median",
	       "mean");
	show_multiplies<4>();
	show_multiplies<8>();
	show_multiplies<16>();
	show_multiplies<400>();
	return 0;
}
