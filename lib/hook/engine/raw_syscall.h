/* SPDX-License-Identifier: MIT */
/* For code that runs with the program's vector registers live, which libc is free to overwrite. */
#ifndef HOOK_ENGINE_RAW_SYSCALL_H
#define HOOK_ENGINE_RAW_SYSCALL_H

#include <stdint.h>
#include <sys/syscall.h>

/* Returns a negative errno value on failure. The last two arguments are mmap's for no file. */
static inline long raw_syscall(long number, uintptr_t first, uintptr_t second, uintptr_t third,
			       uintptr_t fourth)
{
	__asm__ volatile("mov %4, %%r10\nmov $-1, %%r8\nxor %%r9d, %%r9d\nsyscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third), "r"(fourth)
			 : "rcx", "r8", "r9", "r10", "r11", "cc", "memory");
	return number;
}

#endif
