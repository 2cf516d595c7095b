/* SPDX-License-Identifier: MIT */
/* The FDEs of .eh_frame and their landing pads, neither of which libdw lists. */
#ifndef ANALYSIS_PROLOGUE_EH_FRAME_H
#define ANALYSIS_PROLOGUE_EH_FRAME_H

#include "analysis/prologue/image.h"

/* Appends the span of each FDE to the array, and marks its start and its landing pads. */
int read_eh_frame(struct image *image, struct span **fdes, size_t *count);

#endif
