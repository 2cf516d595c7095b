/* SPDX-License-Identifier: MIT */
/* For files that do not include them yet: */
#include "common/placement/clash.h"
#include "common/placement/excess.h"
