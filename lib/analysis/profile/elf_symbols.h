/* SPDX-License-Identifier: MIT */
/* The functions of an ELF file: its symbols, the labels of its assembly, and its PLT's entries. */
#ifndef ANALYSIS_PROFILE_ELF_SYMBOLS_H
#define ANALYSIS_PROFILE_ELF_SYMBOLS_H

#include "analysis/profile/extents.h"

struct Dwfl_Module;

/* Both leave their list sorted, and return 0 or -ENOMEM. The names last as long as @module. */
int read_elf_functions(struct Dwfl_Module *module, struct extents *functions);
/* Each entry gets the name of the function that it jumps to. */
int read_plt_entries(struct Dwfl_Module *module, const struct extents *functions,
		     struct extents *entries);

#endif
