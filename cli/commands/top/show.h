/* SPDX-License-Identifier: MIT */
/* Prints an interval that has lasted @seconds. */
#ifndef CLI_COMMANDS_TOP_SHOW_H
#define CLI_COMMANDS_TOP_SHOW_H

#include "commands/top/tally.h"

void show_table(const struct tally *tally, double seconds);
void show_json(const struct tally *tally, double seconds);

#endif
