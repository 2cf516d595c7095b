/* SPDX-License-Identifier: MIT */
/* What makes the measurements on a CPU vary. */
#ifndef CLI_COMMANDS_DOCTOR_NOISE_H
#define CLI_COMMANDS_DOCTOR_NOISE_H

#include "view/findings.h"

void check_noise(struct checks *checks);

#endif
