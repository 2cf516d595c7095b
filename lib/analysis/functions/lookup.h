/* SPDX-License-Identifier: MIT */
/* The functions of one file that a spec may mean. */
#ifndef ANALYSIS_FUNCTIONS_LOOKUP_H
#define ANALYSIS_FUNCTIONS_LOOKUP_H

#include "analysis/functions/object.h"
#include "analysis/functions/spec.h"

struct match {
	char *symbol; /* "" for an address that has none */
	char *source; /* as in struct symbol */
	uint64_t address;
	bool is_ifunc, is_exported;
	bool is_stand_in; /* a compiler's clone, where the name that was typed has no code */
};

/* A match hides those of lower rank. A library's private functions lack RANK_PUBLIC. */
enum { RANK_WHOLE_NAME = 1, RANK_PUBLIC = 2 };

/* Those of the file's best rank, one for each address. They outlast the object. */
struct matches {
	struct match *list;
	size_t count;
	unsigned int rank;
	bool has_withheld; /* glibc has a private function of the name, for a spec that names glibc.
			    */
};

/* Returns 0 or -ENOMEM. An address always matches: check_function() judges it. */
int look_up(const struct object *object, const struct function_spec *spec, bool is_program,
	    struct matches *matches);
void matches_free(struct matches *matches);

/* Whether the spec may mean a function that @object does not export. */
bool may_mean_private(const struct function_spec *spec, const struct object *object);

#endif
