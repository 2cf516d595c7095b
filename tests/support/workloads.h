/* SPDX-License-Identifier: MIT */
/* Code whose counts are known. */
#ifndef TESTS_WORKLOADS_H
#define TESTS_WORKLOADS_H

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

/* 2 * turns + 1 instructions, of which turns are branches. */
#define LOOP(turns) __asm__ volatile("mov $" #turns ", %%ecx\n1: dec %%ecx\njnz 1b" ::: "ecx", "cc")

#endif
