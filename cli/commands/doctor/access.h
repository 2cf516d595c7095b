/* SPDX-License-Identifier: MIT */
/* What could keep the module, or perf, from counting on a CPU. */
#ifndef CLI_COMMANDS_DOCTOR_ACCESS_H
#define CLI_COMMANDS_DOCTOR_ACCESS_H

#include "view/findings.h"

void check_access(struct checks *checks);

#endif
