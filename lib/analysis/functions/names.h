/* SPDX-License-Identifier: MIT */
/* Symbols, and the names by which people know them. */
#ifndef ANALYSIS_FUNCTIONS_NAMES_H
#define ANALYSIS_FUNCTIONS_NAMES_H

#include "common/support/base.h"

/* What a suffix such as .isra.0 says that the compiler made of a function. */
enum derivation {
	ORIGINAL,
	CLONE, /* all of it, perhaps with other arguments */
	PART, /* what remained when its start was inlined */
	COLD_PART, /* its unlikely paths, which are jumped to */
};

enum likeness {
	UNLIKE,
	ALIKE_IN_PART, /* the typed name leaves out a namespace, a class or a const */
	ALIKE,
};

/* A typed name, made ready to be compared with many symbols. */
struct typed_name {
	const char *text;
	char *tidied;
	char *identifier; /* A mangled symbol cannot match unless it holds this. */
	bool has_template_arguments;
};

/* Whether the symbol looks like one of C++ or of Rust. */
bool is_mangled_name(const char *symbol);
/* Returns the symbol's name as in its source, which the caller frees; NULL if memory ran out. */
char *demangle(const char *symbol);
/* The same, with no return type, template arguments, parameters or suffix. */
char *bare_name(const char *symbol);
/* *@base_length becomes the length of @symbol without its suffix. */
enum derivation derivation_of(const char *symbol, size_t *base_length);

/* @text must outlast @name. Returns false if memory ran out. */
bool typed_name_init(struct typed_name *name, const char *text);
void typed_name_free(struct typed_name *name);
/* A clone is like its original's name. A part is like only its own. */
enum likeness likeness_of(const struct typed_name *name, const char *symbol);

#endif
