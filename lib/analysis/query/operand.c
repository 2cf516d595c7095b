// SPDX-License-Identifier: MIT
#include "analysis/query/operand.h"
#include "analysis/flow/flow.h"
#include "common/support/text.h"

#include <string.h>

/* A name is looked for as it was typed, and then in any case of letters. */
static const char *after_name(const char *text, const char *name, bool exact)
{
	size_t length = strlen(name);

	return (exact ? !strncmp(text, name, length) : has_prefix(text, name)) ? text + length :
										 NULL;
}

static bool is_name(const char *text, const char *name, bool exact)
{
	const char *rest = after_name(text, name, exact);

	return rest && !*rest;
}

/* What follows "name." in @text, or NULL. */
static const char *after_dot(const char *text, const char *name, bool exact)
{
	const char *rest = after_name(text, name, exact);

	return rest && *rest == '.' ? rest + 1 : NULL;
}

static bool find_value(const struct captured_region *region, const char *name, bool exact,
		       struct operand *operand)
{
	*operand = (struct operand){ .kind = OPERAND_ATTACHED };
	for (; operand->at < region->attached_count; operand->at++)
		if (is_name(name, region->attached_names[operand->at], exact))
			return true;
	for (unsigned int i = 0; region->flow && i < region->flow->hop_count; i++) {
		const struct hop *hop = &region->flow->hops[i];
		const char *rest = after_dot(name, hop->region->first->name, exact);

		for (unsigned int own = 0; rest && own < hop->region->attached_count; own++) {
			operand->at = hop->first_value + own;
			if (is_name(rest, hop->region->attached_names[own], exact))
				return true;
		}
	}
	return false;
}

/* A stage's name alone means its time. */
static bool find_cell(const struct captured_region *region, const char *name, bool exact,
		      struct operand *operand)
{
	for (unsigned int row = 0; row < region->rows; row++) {
		const char *rest = name;

		if (row && is_name(name, row_name(region, row), exact))
			rest = "ns";
		else if (row && !(rest = after_dot(name, row_name(region, row), exact)))
			continue;
		for (unsigned int column = 0; column < region->columns; column++) {
			*operand = (struct operand){ OPERAND_CELL, row * region->columns + column,
						     !column };
			if (same_name(rest, column_name(region, column)) ||
			    same_name(rest, column_title(region, column)))
				return true;
		}
	}
	return false;
}

bool find_operand(const struct captured_region *region, const char *name, struct operand *operand)
{
	for (int exact = 1; exact >= 0; exact--)
		if (find_value(region, name, exact, operand) ||
		    find_cell(region, name, exact, operand))
			return true;
	*operand = (struct operand){ .kind = same_name(name, "tid") ? OPERAND_TID :
					     same_name(name, "run") ? OPERAND_RUN :
								      OPERAND_TAG };
	return operand->kind != OPERAND_TAG || same_name(name, "tag");
}

static void add_once(struct buffer *names, const char *name)
{
	const char *list = buffer_text(names);

	for (const char *at = list; (at = strstr(at, name)) && *at; at++)
		if ((at == list || at[-1] == ' ') && (!at[strlen(name)] || at[strlen(name)] == ','))
			return;
	buffer_add_item(names, name);
}

void list_operands(const struct captured_region *region, struct buffer *names)
{
	for (unsigned int i = 0; i < region->attached_count; i++)
		add_once(names, region->attached_names[i]);
	add_once(names, "tag");
	add_once(names, "tid");
	add_once(names, "run");
	for (unsigned int column = 0; column < region->columns; column++)
		add_once(names, column_name(region, column));
	for (unsigned int row = 1; row < region->rows; row++)
		add_once(names, row_name(region, row));
}
