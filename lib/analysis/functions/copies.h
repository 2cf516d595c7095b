/* SPDX-License-Identifier: MIT */
/* The copies that a compiler has made of a function, whose calls a hook does not see. */
#ifndef ANALYSIS_FUNCTIONS_COPIES_H
#define ANALYSIS_FUNCTIONS_COPIES_H

#include "analysis/functions/object.h"
#include "common/support/buffer.h"

/* Each of these adds a few names to an empty list, as in "a, b, c and others". */

/* The clones and parts of @symbol, which is at @address. */
void list_clones(const struct object *object, const char *symbol, uint64_t address,
		 struct buffer *list);
/*
 * The functions into which the one at @address was inlined. It reads that function's compilation
 * unit, and then others for as long as that is quick.
 */
void list_inliners_of_address(const struct object *object, uint64_t address, struct buffer *list);
/* The same by a typed name. Each DWARF entry that it reads is taken from *@budget. */
void list_inliners_of_name(const struct object *object, const char *name, long *budget,
			   struct buffer *list);

#endif
