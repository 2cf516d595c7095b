// SPDX-License-Identifier: MIT
#include "os/hook_directory.h"

const char hook_directory[] = HOOK_DIR;
