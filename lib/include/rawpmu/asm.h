/* SPDX-License-Identifier: MIT */
/*
 * What the span and region probes share. Include <rawpmu.h>, not this.
 *
 * Each probe is one asm statement, so that every compiler, at every call site, puts the same
 * instructions inside the measured window, and one calibration holds for them all.
 *
 *	opening edge:	word, lfence, counters, TSC, lfence
 *	closing edge:	lfence, TSC, counters, lfence, word
 *
 * rdpmc and rdtsc are not ordered. The inner fences keep the measured code from overlapping the
 * reads. The outer ones keep the reads between the two loads of the disturbance word, which
 * the kernel changes at each interrupt, fault and switch, so no disturbed read goes unnoticed.
 *
 * The reads of four counters are inline, with no taken branch between the first and the last. For
 * any other session the probe jumps to straight-line code in the library, with the address to
 * return to in %r11. A call would overwrite the red zone, and code in a section of its own would
 * have no unwind information.
 */
#ifndef RAWPMU_ASM_H
#define RAWPMU_ASM_H

#ifndef __x86_64__
#error "rawpmu's probes need x86-64. Define RAWPMU_DISABLE to build without them."
#endif

#include "abi.h"

/* clang-format off */

/* `asm inline` keeps the length of the text from counting against inlining the caller. */
#if (defined(__clang__) && __clang_major__ >= 11) || (!defined(__clang__) && __GNUC__ >= 9)
#define RAWPMU_ASM_ __asm__ __volatile__ __inline__
#else
#define RAWPMU_ASM_ __asm__ __volatile__
#endif
/* A probe adds %rsi and %rdi to these, as clobbers or as operands. */
#define RAWPMU_CLOBBERS_ "rax", "rcx", "rdx", "r8", "r11", "cc", "memory"

/* An expression of the constants in abi.h as text, and as an offset from a register. */
#define RAWPMU_QUOTE_(text) #text
#define RAWPMU_TEXT_(expression) RAWPMU_QUOTE_(expression)
#define RAWPMU_AT_(offset, base) RAWPMU_TEXT_(offset) "(" base ")"

/* A label that is private to one copy of a probe, and its definition. */
#define RAWPMU_TO_(name) ".Lrawpmu_" #name "%="
#define RAWPMU_LABEL_(name) RAWPMU_TO_(name) ":\n"
#define RAWPMU_RETURN_TO_(name) "lea " RAWPMU_TO_(name) "(%%rip), %%r11\n"

/* Stores %edx:%eax at an offset from a register. */
#define RAWPMU_STORE_(offset, base) \
	"mov %%eax, " RAWPMU_AT_(offset, base) "\n" \
	"mov %%edx, " RAWPMU_AT_(offset + 4, base) "\n"
/*
 * Brings the line at an offset from %rsi into the cache, and its page into memory. lfence waits
 * for this as for any load, but it would not wait for a plain store.
 */
#define RAWPMU_TOUCH_(offset) "orl $0, " RAWPMU_AT_(offset, "%%rsi") "\n"

/* clang-format on */

/* A definition that is only ever inlined. Taking its address gives the library's symbol. */
#define RAWPMU_INLINE_ extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

#endif
