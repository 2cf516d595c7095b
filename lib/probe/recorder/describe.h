/* SPDX-License-Identifier: MIT */
/* A ring's description: all that a reader needs to make sense of its records. */
#ifndef PROBE_RECORDER_DESCRIBE_H
#define PROBE_RECORDER_DESCRIBE_H

#include "probe/recorder/region.h"

/*
 * Returns "key=value" strings, each ending in a NUL, and stores their total size in @bytes. The
 * caller frees them. NULL means that memory ran out. docs/capture-format.md lists the keys.
 */
char *region_describe(const struct region *region, size_t *bytes);

#endif
