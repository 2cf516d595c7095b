/* SPDX-License-Identifier: MIT */
/* Steps through code with the trap flag, to see which instructions it really runs. */
#ifndef TESTS_TRACE_H
#define TESTS_TRACE_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

static struct {
	/*
	 * A letter for each rdpmc (P), rdtsc (T), lfence (F), cpuid (S), syscall (Y) and call (C).
	 */
	char order[512];
	unsigned int instructions;
	/* If it is set, this answers rdpmc, and the host needs no PMU. */
	uint64_t (*rdpmc)(uint32_t index);
	void (*before_each)(void); /* If it is set, this runs before each instruction. */
	bool with_jumps; /* The order also has a J for each taken jump. */
	const uint8_t *previous;
} trace;

static char trace_letter(const uint8_t *code)
{
	static const struct {
		const char *bytes;
		char letter;
	} known[] = { { "\x0f\x33", 'P' }, { "\x0f\x31", 'T' }, { "\x0f\xae\xe8", 'F' },
		      { "\x0f\xa2", 'S' }, { "\x0f\x05", 'Y' }, { "\xe8", 'C' },
		      { "\xf0", 'L' } };

	for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++)
		if (!strncmp((const char *)code, known[i].bytes, strlen(known[i].bytes)))
			return known[i].letter;
	return 0;
}

/* Whether the instruction at @from is a jump, and went to @to instead of the next one. */
static bool trace_jumped(const uint8_t *from, const uint8_t *to)
{
	if ((from[0] & 0xf0) == 0x70 || from[0] == 0xe2 || from[0] == 0xe3)
		return to != from + 2;
	if (from[0] == 0x0f && (from[1] & 0xf0) == 0x80)
		return to != from + 6;
	from += *from == 0x3e; /* notrack */
	from += (*from & 0xf0) == 0x40;
	return from[0] == 0xe9 || from[0] == 0xeb || (from[0] == 0xff && (from[1] >> 3 & 7) == 4);
}

static void trace_add(char letter)
{
	size_t length = strlen(trace.order);

	if (length < sizeof(trace.order) - 1)
		trace.order[length] = letter;
}

static void trace_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal, (void)info;
	if (trace.before_each)
		trace.before_each();
	for (;; registers[REG_RIP] += 2) {
		const uint8_t *code = (const uint8_t *)registers[REG_RIP];
		char letter = trace_letter(code);
		uint64_t value;

		trace.instructions++;
		if (trace.with_jumps && trace.previous && trace_jumped(trace.previous, code))
			trace_add('J');
		trace.previous = code;
		trace_add(letter);
		/* A hypervisor's cpuid loses the trap that should follow it. */
		if (letter == 'S' && trace.rdpmc)
			continue;
		if (letter != 'P' || !trace.rdpmc)
			return;
		value = trace.rdpmc((uint32_t)registers[REG_RCX]);
		registers[REG_RAX] = (uint32_t)value;
		registers[REG_RDX] = (greg_t)(value >> 32);
	}
}

static inline void trace_reset(void)
{
	struct sigaction action = { .sa_sigaction = trace_step, .sa_flags = SA_SIGINFO };

	memset(trace.order, 0, sizeof(trace.order));
	trace.instructions = 0;
	trace.previous = NULL;
	sigaction(SIGTRAP, &action, NULL);
}

static inline unsigned int trace_count(char letter)
{
	unsigned int count = 0;

	for (const char *at = trace.order; *at; at++)
		count += *at == letter;
	return count;
}

/* The stack pointer steps over the red zone. Turning the flag off takes five traps. */
#define TRAP_FLAG(change)                                                                 \
	__asm__ volatile("lea -128(%%rsp), %%rsp\npushf\n" change ", (%%rsp)\npopf\nlea " \
			 "128(%%rsp), %%rsp" ::                                           \
				 : "memory", "cc")
#define TRACE(...)                         \
	do {                               \
		trace_reset();             \
		TRAP_FLAG("orl $0x100");   \
		__VA_ARGS__;               \
		TRAP_FLAG("andl $~0x100"); \
		trace.instructions -= 5;   \
	} while (0)

#endif
