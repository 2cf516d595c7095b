/* SPDX-License-Identifier: MIT */
/* The sections and entries of the list, as text or as JSON. */
#ifndef CLI_COMMANDS_LIST_LISTING_H
#define CLI_COMMANDS_LIST_LISTING_H

#include "analysis/system/system.h"
#include "view/json.h"

struct listing {
	struct catalog catalog;
	struct system system; /* It extends the catalog for what only stat counts. */
	const char *pattern;
	struct json *json; /* NULL for text */
	const char *heading; /* the section's, until its first entry is printed */
	size_t shown; /* entries so far */
};

/* Whether the pattern asks for an entry. @more is any other text that is searched. */
bool is_wanted(const struct listing *l, const char *name, const char *description,
	       const char *more);
void start_section(struct listing *l, const char *key, const char *heading);
void end_section(const struct listing *l);
/*
 * Prints what every entry has. @aside goes in brackets after the name, and @reason, unless NULL,
 * says why the entry is not available. In JSON, the caller adds members and closes the object.
 */
void start_entry(struct listing *l, const char *name, const char *aside, const char *description,
		 const char *reason);

#endif
