/* SPDX-License-Identifier: MIT */
/* The spellings of NASM, MASM and nanoBench, which GNU as rejects or takes for something else. */
#ifndef CLI_COMMANDS_BENCH_SPELLING_H
#define CLI_COMMANDS_BENCH_SPELLING_H

#include "commands/bench/assemble.h"

#define ADVICE_ON_COMMENTS "';' separates instructions, and a comment starts with #"

struct source {
	const char *text;
	const char *origin; /* the option or the file that gave it */
	enum syntax syntax;
};

/* AT&T's if a %register or a $number is outside the comments and strings, and otherwise Intel's. */
enum syntax guess_syntax(const char *text);
/* Exits, with the spelling to use, if `as` could assemble @source to what was not meant. */
void refuse_misreadings(const struct source *source);
/* For a snippet that does not assemble: prints the spelling to use for each foreign one in it. */
void suggest_spellings(const struct source *source);

#endif
