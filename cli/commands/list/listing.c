// SPDX-License-Identifier: MIT
#include "commands/list/listing.h"
#include "common/support/text.h"
#include "view/escape.h"
#include "view/text.h"

#include <fnmatch.h>
#include <string.h>

bool is_wanted(const struct listing *l, const char *name, const char *description, const char *more)
{
	if (strpbrk(l->pattern, "*?"))
		return !fnmatch(l->pattern, name, FNM_CASEFOLD);
	return contains(name, l->pattern) || contains(description, l->pattern) ||
	       contains(more, l->pattern);
}

void start_section(struct listing *l, const char *key, const char *heading)
{
	l->heading = heading;
	if (l->json)
		json_array(l->json, key);
}

void end_section(const struct listing *l)
{
	if (l->json)
		json_close(l->json);
}

void start_entry(struct listing *l, const char *name, const char *aside, const char *description,
		 const char *reason)
{
	l->shown++;
	if (l->json) {
		json_object(l->json, NULL);
		json_string(l->json, "name", name);
		json_string(l->json, "description", description);
		json_string(l->json, "reason", reason);
		return;
	}
	if (l->heading)
		printf("\n%s\n", l->heading);
	l->heading = NULL;
	print_safely(stdout, "  %s%s%s%s\n", name, *aside ? "  [" : "", aside, *aside ? "]" : "");
	if (*description)
		print_paragraph(stdout, "      ", description);
	if (reason)
		print_paragraph(stdout, "      Not available: ", reason);
}
