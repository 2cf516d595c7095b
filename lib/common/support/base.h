/* SPDX-License-Identifier: MIT */
/* What nearly every file needs. A function that can fail returns 0 or a negative errno value. */
#ifndef COMMON_SUPPORT_BASE_H
#define COMMON_SUPPORT_BASE_H

#include <errno.h>
#include <rawpmu.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Declares @bit, which takes the number of each set bit of @mask, lowest first. */
#define for_each_bit(bit, mask)                                                   \
	for (uint64_t left_##bit = (mask), bit;                                   \
	     left_##bit && ((bit) = (uint64_t)__builtin_ctzll(left_##bit), true); \
	     left_##bit &= left_##bit - 1)

/*
 * Fills in @error, unless it is NULL. Its old text may be one of the arguments. The ABI fixes the
 * text's size, so a longer message is cut and ends in "...".
 */
void set_error(struct rawpmu_error *error, int code, const char *format, ...) PRINTF(3);

/* Calls set_error() and yields -code. As a macro, it lets analysers see that this is never 0. */
#define fail(error, code, ...)                        \
	({                                            \
		int code_ = (code);                   \
		set_error(error, code_, __VA_ARGS__); \
		code_ > 0 ? -code_ : -EIO;            \
	})
#define out_of_memory(error) fail(error, ENOMEM, "out of memory")

/* strerror(), safe in any thread and in English under any locale. */
const char *errno_text(int code);

#endif
