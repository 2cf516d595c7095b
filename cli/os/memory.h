/* SPDX-License-Identifier: MIT */
/* Allocation that cannot fail: a command has no use for half an answer, so it exits instead. */
#ifndef CLI_OS_MEMORY_H
#define CLI_OS_MEMORY_H

#include "common/support/array.h"
#include "common/support/buffer.h"

void die_of_memory(void) __attribute__((noreturn));
/* Returns @allocation, or exits if it is NULL. */
void *check_allocation(void *allocation) __attribute__((returns_nonnull));
/* An array of zeros. @count may be 0. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
#define push(array, count, item) (array_push(array, count, item) ? (void)0 : die_of_memory())

/* These three return a string that the caller frees. take_text() empties the buffer. */
char *format_text(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
char *vformat_text(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));
char *take_text(struct buffer *buffer) __attribute__((returns_nonnull));

static inline void free_text(char **text)
{
	free(*text);
}

/* Declares a string that is freed when its scope ends. */
#define SCOPED_TEXT(name, allocated) char *name __attribute__((cleanup(free_text))) = (allocated)

#endif
