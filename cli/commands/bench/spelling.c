// SPDX-License-Identifier: MIT
#include "commands/bench/spelling.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "os/messages.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define SPACE "[[:space:]]"
#define NAME "[[:alnum:]_.$@?]+"
#define BEFORE_WORD "(^|[^[:alnum:]_.$@\\])"
#define AFTER_WORD "([^[:alnum:]_.$@]|$)"
#define SIZES "byte|word|dword|fword|qword|mmword|tbyte|oword|xmmword|ymmword|zmmword"
#define REGISTER "([re]?([abcd]x|[sd]i|[sb]p|ip)|r[0-9]+[dwb]?)"
#define BIT_OPERATOR "(<<|>>|[|&^]|\\<(shl|shr|and|or|xor)\\>)"
#define ARITHMETIC "[[:alnum:]]" SPACE "*[-+*/]"

struct rule {
	enum syntax syntax; /* the only one to which it applies, or SYNTAX_GUESS for both */
	const char *pattern, *unless; /* for a statement without its labels; .unless may be NULL */
	const char *advice;
};

/* clang-format off */

/* `as` accepts these. In Intel's syntax, for one, it takes a bare "qword" for the number 8. */
static const struct rule misreadings[] = {
	{ SYNTAX_INTEL, "^[^.].*" BEFORE_WORD "(" SIZES ")" SPACE "*($|[^[:alnum:][:space:]_.$@]|"
	  SPACE "[c-gs]s:|" SPACE "[0-9])", NULL,
	  "a size needs 'ptr' and goes before an address, as in 'qword ptr [r14]'" },
	{ SYNTAX_INTEL, "^(call|j[a-z]+)" SPACE "+(near|far|short)" SPACE "*[[(+-]", NULL,
	  "write an indirect jump as 'jmp qword ptr [r14]', or with 'fword ptr' if it is far" },
	{ SYNTAX_INTEL, "^[^.].*" BEFORE_WORD "0+([1-9][0-9]+|[89])([^[:alnum:]_]|$)", NULL,
	  "a leading 0 makes a number octal: leave it out, or write 0x for hexadecimal" },
	{ SYNTAX_INTEL, "^[^.].*(^|[,[:space:]*])\\(" SPACE "*" REGISTER SPACE "*[,)]", "\\[",
	  "write an address as [r14], or in AT&T syntax as (%r14)" },
	{ SYNTAX_INTEL, "^(mov|add|adc|sub|sbb|and|or|xor|cmp|test|lea|imul|xchg|xadd|cmpxchg|"
	  "s[ah][lr]|ro[lr]|bs[fr]|bt[crs]?|(pop|lz|tz)cnt)[bwlq]" SPACE ".*,", "mm[0-9]",
	  "that suffix is AT&T's, whose operands go the other way: drop it, or write %rax and $1" },
	{ SYNTAX_INTEL, "^[^.][^[:space:]]*" SPACE ".*(" ARITHMETIC "[^,()]*" BIT_OPERATOR "|[]0-9]"
	  SPACE "*" BIT_OPERATOR "[^,()]*" ARITHMETIC ")", NULL,
	  "assemblers rank these operators differently: add parentheses" },
	{ SYNTAX_ATT, "^[^.].*\\[", NULL,
	  "this mixes two syntaxes: write 8(%r14), or [r14+8] with no % or $ anywhere" },
	{ SYNTAX_GUESS, "^\\.code(16|32)", NULL, "the snippet runs in 64-bit mode" },
};

/* `as` rejects these, or takes them for symbols, unless the snippet has defined such names. */
static const struct rule foreign[] = {
	{ SYNTAX_GUESS, BEFORE_WORD "([0-9][[:xdigit:]_]*h|0h[[:xdigit:]]+)" AFTER_WORD, NULL,
	  "write a hexadecimal number as 0xff" },
	{ SYNTAX_GUESS, BEFORE_WORD "([01]{2,}[by]|[0-9]+[dqot]|0[dqoty][0-9]+|[0-9][[:alnum:]]*_"
	  "[[:alnum:]_]+)" AFTER_WORD, NULL, "write a number as 255, 0xff or 0b11111111" },
	{ SYNTAX_GUESS, "^[a-z][a-z0-9]*" SPACE "+[a-z][^%]*,.*\\$[[:xdigit:]]", NULL,
	  "in Intel's syntax a number has no $: write 16 or 0x10" },
	{ SYNTAX_INTEL, "\\<[tyz]word\\>", NULL,
	  "write 'tbyte ptr', 'ymmword ptr' or 'zmmword ptr'" },
	{ SYNTAX_INTEL, "\\<(strict|near|" SIZES ")" SPACE "+[a-z]", "\\<(ptr|bcst)\\>",
	  "leave the size out, or write 'qword ptr [r14]'; {disp8} or {disp32} picks an encoding" },
	{ SYNTAX_INTEL, "\\<(rel|abs)\\>", NULL, "write [rip + label] for [rel label]" },
	{ SYNTAX_INTEL, "\\[" SPACE "*[c-gs]s:", NULL, "write fs:[r14] for [fs:r14]" },
	{ SYNTAX_INTEL, "\\<st[0-7]\\>", NULL, "write st(1) for st1" },
	{ SYNTAX_INTEL, "\\<r[0-9]+l\\>", NULL, "write r8b for r8l" },
	{ SYNTAX_GUESS, "^(times|%rep|rept|repeat)\\>|^[0-9]+" SPACE "*\\*" SPACE "*\\|", NULL,
	  "to repeat, write '.rept 3; nop; .endr'" },
	{ SYNTAX_GUESS, "^\\|[0-9]", NULL, "write '.nops 8' for a nop of 8 bytes" },
	{ SYNTAX_GUESS, "^(" NAME SPACE "+)?(d[bwdq]|res[bwdq])\\>", NULL,
	  "write .byte, .word, .long or .quad for db, dw, dd or dq, and .skip to reserve bytes" },
	{ SYNTAX_GUESS, "\\<equ\\>|^%(define|assign)\\>", "^\\.", "write '.set name, 5'" },
	{ SYNTAX_GUESS, "^%macro\\>|^" NAME SPACE "+macro\\>", NULL,
	  "write '.macro name; nop; .endm'" },
	{ SYNTAX_GUESS, "^align\\>", NULL, "write '.balign 16', or use --align" },
	{ SYNTAX_GUESS, "^\\[?(bits|use64|default|section|segment|global|extern|public|end|\\.code|"
	  "\\.model)\\>|\\<(proc|endp)\\>", NULL, "leave this out: a snippet is only instructions" },
	{ SYNTAX_GUESS, "@[@bf]\\>|^@@", NULL, "write '1:', and jump to 1b or 1f" },
	{ SYNTAX_GUESS, "^pfc_(start|stop)", NULL,
	  "counting cannot be paused: put what is not to be counted in --init" },
	{ SYNTAX_GUESS, "//", NULL, "a comment starts with #" },
};

/* clang-format on */

/* Returns a copy in which the comments are spaces, and strings and characters are zeros. */
static char *without_comments(const char *text)
{
	char *code = check_allocation(strdup(text));

	for (char *at = code, *end; *at; at = end) {
		char fill = *at == '"' || *at == '\'' ? '0' : ' ';

		end = at + 1;
		if (*at == '#') {
			end = strchrnul(at, '\n');
		} else if (has_prefix(at, "/*")) {
			end = strstr(at + 2, "*/");
			end = end ? end + 2 : strchr(at, 0);
		} else if (*at == '"') {
			while (*end && *end != '"' && *end != '\n')
				end += *end == '\\' && end[1] ? 2 : 1;
			end += *end == '"';
		} else if (*at == '\'' && *end) {
			end += *end == '\\' && end[1] ? 2 : 1;
			end += *end == '\'';
		} else {
			continue;
		}
		for (; at < end; at++)
			*at = (char)(*at == '\n' ? '\n' : fill);
	}
	return code;
}

enum syntax guess_syntax(const char *text)
{
	char *code = without_comments(text);
	enum syntax syntax = SYNTAX_INTEL;

	for (const char *at = code; (at = strpbrk(at, "%$")); at++)
		if (*at == '%' ? is_word_character(at[1]) && !is_digit(at[1]) : is_digit(at[1]))
			syntax = SYNTAX_ATT;
	free(code);
	return syntax;
}

static char *skip_labels(char *statement)
{
	for (char *at = statement = trim(statement); *at; at++) {
		if (*at == ':')
			at = (statement = trim(at + 1)) - 1;
		else if (!is_word_character(*at) && !strchr(".$", *at))
			break;
	}
	return statement;
}

/* Prints the advice for the first statement that breaks @rule, and returns whether one does. */
static bool apply(const struct rule *rule, const struct source *source)
{
	char *code = without_comments(source->text), *rest = code, *line;
	enum syntax syntax = source->syntax;
	const int flags = REG_EXTENDED | REG_ICASE | REG_NOSUB;
	regex_t pattern, unless;
	bool broken = false;

	if (regcomp(&pattern, rule->pattern, flags) ||
	    regcomp(&unless, rule->unless ?: "^$", flags))
		check_allocation(NULL);
	for (long number = 1; !broken && (line = strsep(&rest, "\n")); number++) {
		for (char *statement; !broken && (statement = strsep(&line, ";"));) {
			statement = skip_labels(statement);
			if (has_prefix(statement, ".att_syntax"))
				syntax = SYNTAX_ATT;
			else if (has_prefix(statement, ".intel_syntax"))
				syntax = SYNTAX_INTEL;
			broken = (!rule->syntax || rule->syntax == syntax) &&
				 !regexec(&pattern, statement, 0, NULL, 0) &&
				 regexec(&unless, statement, 0, NULL, 0);
			if (broken)
				warn("%s, line %ld, '%.*s': %s", source->origin, number,
				     (int)strlen(statement), source->text + (statement - code),
				     rule->advice);
		}
	}
	regfree(&pattern);
	regfree(&unless);
	free(code);
	return broken;
}

/*
 * To NASM and MASM ';' starts a comment, and a comment can be a valid instruction. One that is laid
 * out as their comments are is refused. Where either could be meant, the user is told which it is.
 */
static void check_semicolons(const struct source *source)
{
	char *code = without_comments(source->text), *rest = trim(code), *line;
	bool several_lines = strchr(rest, '\n'), told = false;
	bool intel = source->syntax == SYNTAX_INTEL;
	long number = 1;

	for (const char *at = source->text; at < source->text + (rest - code); at++)
		number += *at == '\n';
	for (; (line = strsep(&rest, "\n")); number++) {
		char *mark = strchr(line, ';'), *after = mark ? mark + strspn(mark, "; \t\r") : "";
		size_t gap = 0;

		if (!*after)
			continue;
		while (mark - gap > line && is_space(*(mark - gap - 1)))
			gap++;
		if (mark - gap == line ||
		    (intel && gap && (several_lines || gap > 1 || mark[-1] == '\t')))
			die(STATUS_USAGE,
			    "%s, line %ld, '%s': " ADVICE_ON_COMMENTS
			    ". If this is an instruction, give it a line of its own",
			    source->origin, number, trim(mark));
		if (intel && (gap || several_lines) && !told) {
			warn("%s, line %ld: '%s' is taken as code: " ADVICE_ON_COMMENTS,
			     source->origin, number, trim(after));
			told = true;
		}
	}
	free(code);
}

/* To `as` these are comments, so it would assemble both sides of an #if. */
static void refuse_preprocessor(const struct source *source)
{
	regex_t directive;

	if (regcomp(&directive, "^[ \t]*#(if|ifdef|ifndef|define|include)\\>",
		    REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
		check_allocation(NULL);
	if (!regexec(&directive, source->text, 0, NULL, 0))
		die(STATUS_USAGE,
		    "%s is not preprocessed: write .if, .set or .include for #if, "
		    "#define or #include",
		    source->origin);
	regfree(&directive);
}

void refuse_misreadings(const struct source *source)
{
	bool misread = false;

	refuse_preprocessor(source);
	check_semicolons(source);
	for (size_t i = 0; i < ARRAY_SIZE(misreadings); i++)
		misread |= apply(&misreadings[i], source);
	if (!misread)
		return;
	suggest_spellings(source);
	die(STATUS_USAGE, "%s is refused, since `as` might take it for something else",
	    source->origin);
}

void suggest_spellings(const struct source *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		apply(&foreign[i], source);
}
