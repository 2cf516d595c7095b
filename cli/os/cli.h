/* SPDX-License-Identifier: MIT */
/* Going away: only os/host.h still includes this. */
#ifndef CLI_OS_CLI_H
#define CLI_OS_CLI_H

#include "os/clock.h"
#include "os/memory.h"
#include "os/messages.h"

#include <stdio.h>

#endif
