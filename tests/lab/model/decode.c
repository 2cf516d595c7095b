// SPDX-License-Identifier: GPL-2.0-or-later
/* Just enough of the x86-64 encoding to tell apart the instructions that the model treats. */
#include "model.h"

#include <string.h>

static bool is_prefix(uint8_t byte)
{
	return (byte & 0xf0) == 0x40 ||
	       (byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte));
}

static enum instruction decode_two_bytes(uint8_t opcode)
{
	switch (opcode) {
	case 0x05: /* syscall */
	case 0x07: /* sysret */
		return INSN_DIRECT;
	case 0x30:
		return INSN_WRMSR;
	case 0x31:
		return INSN_RDTSC;
	case 0x32:
		return INSN_RDMSR;
	case 0x33:
		return INSN_RDPMC;
	case 0x80 ... 0x8f:
		return INSN_CONDITIONAL;
	case 0xa2:
		return INSN_CPUID;
	default:
		return INSN_PLAIN;
	}
}

enum instruction decode(const uint8_t *bytes, size_t size)
{
	bool repeated = false;
	uint8_t next;

	for (; size > 1 && is_prefix(*bytes); bytes++, size--)
		repeated |= *bytes == 0xf2 || *bytes == 0xf3;
	next = size > 1 ? bytes[1] : 0;

	switch (*bytes) {
	case 0x0f:
		return decode_two_bytes(next);
	case 0x6c ... 0x6f:
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
		return repeated ? INSN_REPEATED : INSN_PLAIN;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return INSN_CONDITIONAL;
	case 0xc2 ... 0xc3:
	case 0xca ... 0xcb:
	case 0xcf:
	case 0xe8 ... 0xe9:
	case 0xeb:
		return INSN_DIRECT;
	case 0xcc ... 0xcd:
		return INSN_TRAP;
	case 0xff:
		next = next >> 3 & 7;
		return next >= 2 && next <= 5 ? INSN_INDIRECT : INSN_PLAIN;
	default:
		return INSN_PLAIN;
	}
}

bool may_be_int3(const uint8_t *bytes, size_t size)
{
	/* The others begin the nops, calls and jumps that are patched in, and never stand alone. */
	return size == 1 && (*bytes == INT3 || is_prefix(*bytes) ||
			     (*bytes && strchr("\x0f\xe8\xe9\xeb", *bytes)));
}

bool is_branch(enum instruction instruction)
{
	return instruction == INSN_CONDITIONAL || instruction == INSN_INDIRECT ||
	       instruction == INSN_DIRECT;
}

static bool stays_in_registers_0f(uint8_t opcode, bool no_memory)
{
	switch (opcode) {
	case 0x1f: /* nop */
		return true;
	case 0x40 ... 0x4f: /* cmov */
	case 0x90 ... 0x9f: /* set */
	case 0xaf: /* imul */
	case 0xb6 ... 0xb7: /* movzx */
	case 0xbe ... 0xbf: /* movsx */
		return no_memory;
	default:
		return false;
	}
}

bool always_completes(const uint8_t *bytes, size_t size, enum level level)
{
	bool no_memory;

	for (; size > 1 && (*bytes == 0x66 || (*bytes & 0xf0) == 0x40); bytes++, size--)
		;
	if (*bytes == 0x0f)
		return size > 2 && stays_in_registers_0f(bytes[1], bytes[2] >= 0xc0);
	no_memory = size > 1 && bytes[1] >= 0xc0;
	switch (*bytes) {
	case 0x00 ... 0x0e:
	case 0x10 ... 0x3f: /* arithmetic: four forms with an operand byte, then two on rax */
		return *bytes % 8 < 4 ? no_memory : *bytes % 8 < 6;
	case 0x50 ... 0x5f: /* push and pop: the kernel's stack is always there */
		return level == KERNEL;
	case 0x63: /* movsxd */
	case 0x80 ... 0x81: /* arithmetic with a constant */
	case 0x83 ... 0x8b: /* the same, test, xchg and mov */
	case 0xc0 ... 0xc1: /* shifts */
	case 0xd0 ... 0xd3:
		return no_memory;
	case 0x8d: /* lea */
		return !no_memory;
	case 0x90: /* nop */
	case 0xa8 ... 0xa9: /* test */
	case 0xb0 ... 0xbf: /* mov of a constant */
		return true;
	case 0xf7: /* not and neg */
		return no_memory && (bytes[1] & 0x30) == 0x10;
	default:
		return false;
	}
}
