// SPDX-License-Identifier: MIT
#include "analysis/functions/names.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

/* libstdc++'s demangler is declared here because its header does not compile as C. */
char *cxa_demangle(const char *name, char *buffer, size_t *length,
		   int *status) __asm__("__cxa_demangle");
enum { DEMANGLER_OUT_OF_MEMORY = -1 };
/* So is libiberty's for Rust, because distributions put its header in different places. */
char *rust_demangle(const char *name, int options);

#define ANONYMOUS "(anonymous namespace)::"
#define OPERATOR "operator"
enum { RUST_HASH_DIGITS = 16 };

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

bool is_mangled_name(const char *symbol)
{
	return starts_with(symbol, "_Z") || starts_with(symbol, "_R");
}

/* Rust's legacy names are also valid as C++, so Rust goes first. */
static char *demangle_start(const char *symbol, size_t length)
{
	char *plain = strndup(symbol, length), *readable;
	int status = 0;

	if (!plain || !is_mangled_name(plain))
		return plain;
	readable = rust_demangle(plain, 0) ?: cxa_demangle(plain, NULL, NULL, &status);
	if (!readable && status != DEMANGLER_OUT_OF_MEMORY)
		return plain;
	free(plain);
	return readable;
}

char *demangle(const char *symbol)
{
	return demangle_start(symbol, strcspn(symbol, "@"));
}

enum derivation derivation_of(const char *symbol, size_t *base_length)
{
	static const char *const clones[] = { ".isra.", ".constprop.", ".lto_priv.",
					      ".llvm.", ".__uniq.",    ".specialized." };
	enum derivation result = ORIGINAL;

	*base_length = strlen(symbol);
	for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++) {
		enum derivation step = !strcmp(dot, ".cold") || starts_with(dot, ".cold.") ?
					       COLD_PART :
				       starts_with(dot, ".part.") ? PART :
								    ORIGINAL;

		for (size_t i = 0; i < ARRAY_SIZE(clones); i++)
			step = starts_with(dot, clones[i]) ? CLONE : step;
		if (step && !result)
			*base_length = dot - symbol;
		result = MAX(result, step);
	}
	return result;
}

static bool is_operator(const char *text, const char *at)
{
	return starts_with(at, OPERATOR) && !is_word_character(at[strlen(OPERATOR)]) &&
	       (at == text || !is_word_character(at[-1]));
}

static const char *find_operator(const char *text)
{
	while (*text && !is_operator(text, text))
		do
			text++;
		while (is_word_character(text[-1]) && is_word_character(*text));
	return text;
}

/* Drops ABI tags, anonymous namespaces, Rust's hash, and spaces that part no two words. */
static void tidy(char *text)
{
	char *to = text, *hash = strrchr(text, ':');

	if (hash && hash > text && starts_with(hash - 1, "::h") &&
	    strspn(hash + 2, "0123456789abcdef") == RUST_HASH_DIGITS && !hash[2 + RUST_HASH_DIGITS])
		hash[-1] = 0;
	for (const char *at = text; *at;) {
		if (starts_with(at, "[abi:") && strchr(at, ']')) {
			at = strchr(at, ']') + 1;
		} else if (starts_with(at, ANONYMOUS)) {
			at += strlen(ANONYMOUS);
		} else if (is_space(*at)) {
			at++;
			if (to > text && is_word_character(to[-1]) &&
			    (is_word_character(*at) || starts_with(at, ANONYMOUS)))
				*to++ = ' ';
		} else {
			*to++ = *at++;
			if (to - text >= 6 && !memcmp(to - 6, "(void)", 6)) {
				to -= 4;
				to[-1] = ')';
			}
		}
	}
	*to = 0;
}

/* Where the parameter list opens, or the end if there is none. */
static size_t parameters_at(const char *text)
{
	const char *close = strrchr(text, ')');
	int depth = 0;

	if (!close || strchr(close, ':'))
		return strlen(text);
	for (size_t i = close - text + 1; i--;) {
		depth += (text[i] == ')') - (text[i] == '(');
		if (!depth)
			return i;
	}
	return strlen(text);
}

/* The parameters keep theirs, and the angle brackets of an operator's name are not such. */
static void drop_template_arguments(char *text)
{
	const char *end = text + parameters_at(text), *at = text;
	char *to = text;

	for (int depth = 0; at < end; at++) {
		if (!depth && is_operator(text, at)) {
			size_t length = strlen(OPERATOR) + strspn(at + strlen(OPERATOR), "<>=-");

			while (--length)
				*to++ = *at++;
			*to++ = *at;
		} else if (*at == '<' || (depth && *at == '>')) {
			depth += *at == '<' ? 1 : -1;
		} else if (!depth && starts_with(at, "::<")) {
			at++;
		} else if (!depth) {
			*to++ = *at;
		}
	}
	memmove(to, end, strlen(end) + 1);
}

char *bare_name(const char *symbol)
{
	const char *start;
	size_t length;
	char *name;

	derivation_of(symbol, &length);
	name = demangle_start(symbol, length);
	if (!name || !is_mangled_name(symbol))
		return name;
	drop_template_arguments(name);
	tidy(name);
	name[parameters_at(name)] = 0;
	for (start = find_operator(name); start > name && !strchr(" *&", start[-1]);)
		start--;
	return memmove(name, start, strlen(start) + 1);
}

/* Operators, and some names in std, are mangled as abbreviations. */
static char *last_identifier(const char *tidied)
{
	size_t end = strcspn(tidied, "<([{"), start = end;

	if (*find_operator(tidied) || strstr(tidied, "std::"))
		return strdup("");
	while (start && is_word_character(tidied[start - 1]))
		start--;
	return strndup(tidied + start, end - start);
}

bool typed_name_init(struct typed_name *name, const char *text)
{
	char *without = strdup(text);

	*name = (struct typed_name){ .text = text, .tidied = strdup(text) };
	if (without && name->tidied) {
		drop_template_arguments(without);
		name->has_template_arguments = strcmp(without, text) != 0;
		tidy(name->tidied);
		name->identifier = last_identifier(name->tidied);
	}
	free(without);
	return name->identifier;
}

void typed_name_free(struct typed_name *name)
{
	free(name->tidied);
	free(name->identifier);
}

/* Compares @typed with the end of the first @length bytes of @full. */
static enum likeness compare_ends(const char *typed, const char *full, size_t length)
{
	size_t typed_length = strlen(typed), start = length - typed_length;

	if (typed_length > length || memcmp(full + start, typed, typed_length) != 0)
		return UNLIKE;
	if (!start)
		return ALIKE;
	if (find_operator(full) < full + start && !*find_operator(typed))
		return UNLIKE;
	if (full[start - 1] == ':')
		return ALIKE_IN_PART;
	/* Anything but a scope that comes before the name is a return type. */
	return strchr(" *&>", full[start - 1]) ? ALIKE : UNLIKE;
}

/* Tries @full without its parameters, then whole, and then without a const after them. */
static enum likeness compare_forms(const char *typed, const char *full)
{
	enum likeness result = compare_ends(typed, full, parameters_at(full));
	const char *close = strrchr(full, ')');

	if (result || !close || !strchr(typed, '('))
		return result;
	result = compare_ends(typed, full, strlen(full));
	if (!result && compare_ends(typed, full, close + 1 - full))
		return ALIKE_IN_PART;
	return result;
}

static enum likeness compare_demangled(const struct typed_name *name, const char *symbol,
				       size_t length)
{
	char *full = demangle_start(symbol, length);
	enum likeness result;

	if (!full)
		return UNLIKE;
	if (!name->has_template_arguments)
		drop_template_arguments(full);
	tidy(full);
	/* A thunk's name, or a guard's, ends in that of another function. */
	if (starts_with(symbol, "_ZT") || starts_with(symbol, "_ZG"))
		result = strcmp(name->tidied, full) ? UNLIKE : ALIKE;
	else if (starts_with(name->tidied, "::"))
		result = compare_forms(name->tidied + 2, full) == ALIKE ? ALIKE : UNLIKE;
	else
		result = compare_forms(name->tidied, full);
	free(full);
	return result;
}

enum likeness likeness_of(const struct typed_name *name, const char *symbol)
{
	bool is_mangled = is_mangled_name(symbol);
	enum derivation derivation;
	size_t length;

	if (!strcmp(name->text, symbol))
		return ALIKE;
	if (!starts_with(symbol, name->text) && !(is_mangled && strstr(symbol, name->identifier)))
		return UNLIKE;
	derivation = derivation_of(symbol, &length);
	if (is_mangled && strstr(name->tidied, "[clone"))
		return compare_demangled(name, symbol, strlen(symbol));
	if (derivation > CLONE)
		return UNLIKE;
	if (length == strlen(name->text) && starts_with(symbol, name->text))
		return ALIKE;
	return is_mangled ? compare_demangled(name, symbol, length) : UNLIKE;
}
