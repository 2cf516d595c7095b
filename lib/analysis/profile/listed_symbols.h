/* SPDX-License-Identifier: MIT */
/* Functions that are listed as text: a JIT compiler's, and the kernel's. */
#ifndef ANALYSIS_PROFILE_LISTED_SYMBOLS_H
#define ANALYSIS_PROFILE_LISTED_SYMBOLS_H

#include "analysis/profile/binary.h"

/* Each fills in the binary's functions or its problem, and returns 0 or -ENOMEM. */
int read_jit_map(struct binary *binary);
int read_kernel_symbols(struct binary *binary, const struct provenance *provenance);

#endif
