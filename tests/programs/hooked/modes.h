/* SPDX-License-Identifier: MIT */
/* What the programs that the tests of `record --function` hook have in common. */
#ifndef HOOKED_MODES_H
#define HOOKED_MODES_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* The compiler cannot inline, clone or see into a weak function, so every call is made. */
#define HOOKED __attribute__((noinline, weak))

#define require(condition) \
	((condition) ? (void)0 : errx(99, "%s:%d: not so: %s", __FILE__, __LINE__, #condition))

/* Makes a value look used and changed, which also keeps the call before it from being a jump. */
#define opaque(value) __asm__ volatile("" : "+r"(value) : : "memory")

struct mode {
	const char *name;
	void (*run)(long number);
};

/* Defines what `PROGRAM NAME [NUMBER]` does. */
#define MODE(name)                                                                      \
	static void name(long number);                                                  \
	static const struct mode name##_mode                                            \
		__attribute__((used, section("modes"), aligned(16))) = { #name, name }; \
	static void name(long number)

#ifdef __cplusplus
extern "C" {
#endif

/* The function to hook where any would do. It returns 3 * @value + 1. */
long work(long value);
void call_work(long times);
/* Waits for the thread too. A @stack_bytes of 0 gives the default. */
void run_thread(void *(*start)(void *), long argument, size_t stack_bytes);
/* A thread's start routine, for call_work(). */
void *worker(void *times);
/* Standard output is the same with and without hooks. A figure that may differ goes here. */
void tell(const char *name, long figure);

#ifdef __cplusplus
}
#endif

#endif
