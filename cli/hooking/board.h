/* SPDX-License-Identifier: MIT */
/* The recorder's end of the memory that it shares with the hooked processes of one run. */
#ifndef CLI_HOOKING_BOARD_H
#define CLI_HOOKING_BOARD_H

#include "common/hooking/protocol.h"

/* Returns its descriptor. Exits if it cannot be made. */
int board_open(void);
/* Opens it again for a process, with the lock that shows that the process lives. Or returns -1. */
int board_lend(int board);
/* Whether any process that it was lent to, or a forked child of one, still has it. */
bool board_is_held(int board);
/* Adds its counts to @sum's, marks the run as over, and closes it. */
void board_close(int board, struct hook_board *sum);

#endif
