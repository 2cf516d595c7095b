/* SPDX-License-Identifier: MIT */
/*
 * Whenever khugepaged merges a process's pages it interrupts every CPU, the measured ones too. So
 * the command turns transparent huge pages off for itself.
 */
#ifndef CLI_OS_HUGE_PAGES_H
#define CLI_OS_HUGE_PAGES_H

void forgo_huge_pages(void);
/* Children inherit the setting, so this is called before running the user's program. */
void restore_huge_pages(void);

#endif
