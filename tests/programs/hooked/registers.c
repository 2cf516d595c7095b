// SPDX-License-Identifier: MIT
/* Checks that no register changes between a caller and its callee, in either direction. */
#include "modes.h"

#include <cpuid.h>
#include <errno.h>
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

enum { WITH_AVX_512 = 0xe7, XSAVE_LEAF = 0xd, RBP = 6 };

struct state {
	uint64_t general[15];
	union {
		struct {
			uint16_t x87_control, x87_status, x87_tags;
			uint8_t last_x87_instruction[18];
			uint32_t mxcsr, mxcsr_mask;
			uint8_t x87[8][16], xmm[16][16], unused[96];
			uint64_t components;
		};
		uint8_t xsave[4096];
	} __attribute__((aligned(64)));
};

/* exchange.S uses these. */
struct state original, caller_gives, callee_saw, callee_gives, caller_saw;
uint32_t xsave_mask;
void call_with_every_register(void);

/* Returns the size of an AVX or AVX-512 part of the area, or 0 if the CPU has none. */
static unsigned int find_component(unsigned int component, unsigned int *offset)
{
	unsigned int bytes, ecx, edx;

	__cpuid_count(XSAVE_LEAF, component, bytes, *offset, ecx, edx);
	return xsave_mask & 1U << component ? bytes : 0;
}

static void scramble(void *memory, size_t bytes)
{
	static uint32_t seed;

	for (uint8_t *byte = memory; bytes--; byte++)
		*byte = (seed = seed * 1664525 + 1013904223) >> 24;
}

/* Two values are on the x87 stack, as for a complex result. */
static void invent(struct state *state, unsigned int rounding)
{
	scramble(state->general, sizeof(state->general));
	scramble(state->xmm, sizeof(state->xmm));
	scramble(state->x87[0], 10);
	scramble(state->x87[1], 10);
	state->x87_control = 0x37f | rounding << 10;
	state->x87_status = 6 << 11;
	state->x87_tags = 0xc0;
	state->mxcsr = 0x1f80 | rounding << 13 | rounding;
	state->components = xsave_mask;
	for (unsigned int component = 2, offset; component < 8; component++) {
		unsigned int bytes = find_component(component, &offset);

		scramble(state->xsave + offset, bytes);
	}
}

static void compare(const struct state *given, const struct state *seen)
{
	require(!memcmp(given->general, seen->general, sizeof(seen->general)));
	require(!memcmp(given->xmm, seen->xmm, sizeof(seen->xmm)));
	require(!memcmp(given->x87[0], seen->x87[0], 10));
	require(!memcmp(given->x87[1], seen->x87[1], 10));
	require(given->x87_control == seen->x87_control);
	require(given->x87_status == seen->x87_status);
	require(given->x87_tags == seen->x87_tags);
	require(given->mxcsr == seen->mxcsr);
	for (unsigned int component = 2, offset; component < 8; component++) {
		unsigned int bytes = find_component(component, &offset);

		require(!memcmp(given->xsave + offset, seen->xsave + offset, bytes));
	}
}

static __attribute__((target("xsave"))) uint32_t enabled_components(void)
{
	return _xgetbv(0) & WITH_AVX_512;
}

MODE(registers)
{
	xsave_mask = enabled_components();
	for (long i = 0; i < number; i++) {
		invent(&caller_gives, 1);
		invent(&callee_gives, 2);
		memset(&callee_saw, 0, sizeof(callee_saw));
		memset(&caller_saw, 0, sizeof(caller_saw));
		errno = EDOM;
		call_with_every_register();
		require(errno == EDOM);
		/* The hook has a frame, which the callee sees in place of its caller's. */
		callee_saw.general[RBP] = callee_gives.general[RBP] = caller_gives.general[RBP];
		compare(&caller_gives, &callee_saw);
		compare(&callee_gives, &caller_saw);
	}
}
