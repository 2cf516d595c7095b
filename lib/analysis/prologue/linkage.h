/* SPDX-License-Identifier: MIT */
/* The addresses that a file's symbols and dynamic relocations name. */
#ifndef ANALYSIS_PROLOGUE_LINKAGE_H
#define ANALYSIS_PROLOGUE_LINKAGE_H

#include "analysis/prologue/image.h"

int mark_linkage(struct image *image);

#endif
