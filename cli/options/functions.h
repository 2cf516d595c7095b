/* SPDX-License-Identifier: MIT */
/* The options with which `record` and `profile` hook a program's functions. */
#ifndef CLI_OPTIONS_FUNCTIONS_H
#define CLI_OPTIONS_FUNCTIONS_H

#include "analysis/functions/spec.h"
#include "common/hooking/protocol.h"
#include "options/options.h"

struct function_request {
	struct function_spec specs[MOST_HOOKS];
	struct hook_options options[MOST_HOOKS];
	unsigned int count;
};

/* What those options have asked for. It is complete after check_asked_functions(). */
extern struct function_request asked_functions;

/* clang-format off */
#define OPT_FUNCTIONS \
	OPT_CALL(0, "function", "NAME", take_function, \
		 "make each call of this function a pass: a symbol, a C++ name or an\n" \
		 "address, with @LIBRARY to say whose it is. It may be repeated."), \
	OPT_CALL(0, "tag", "WHAT", take_tag, \
		 "tag those passes with call (the default), result or arg1 to arg6; add\n" \
		 ":32 for an int. Give one for all the functions, or one for each.")
#define OPT_FENCE \
	OPT_CALL(0, "fence", "KIND", take_fence, \
		 "around those calls: lfence (the default), none or serialize")
/* clang-format on */

/* Exits if the options do not go together. */
void check_asked_functions(bool has_command);

/* Only the rows above use these. */
void take_function(const char *text);
void take_tag(const char *text);
void take_fence(const char *text);

#endif
