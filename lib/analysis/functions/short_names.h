/* SPDX-License-Identifier: MIT */
/* Names of C++ and Rust functions, cut down to fit a table. */
#ifndef ANALYSIS_FUNCTIONS_SHORT_NAMES_H
#define ANALYSIS_FUNCTIONS_SHORT_NAMES_H

/*
 * Leaves out as much of a demangled name as it takes to fit: the return type, nested template
 * arguments, all of them, and then the parameters. The caller frees the result, which may be NULL.
 */
char *short_name(const char *name);

#endif
