/* SPDX-License-Identifier: MIT */
/* What --flow, --field, --where and --by ask for. view.h applies it to a capture. */
#ifndef ANALYSIS_QUERY_QUERY_H
#define ANALYSIS_QUERY_QUERY_H

#include "analysis/query/condition.h"

/* All zeros asks for the regions as they were recorded. */
struct query {
	const char *flow; /* The regions' names, with commas. */
	struct tag_field fields[MAX_FIELDS];
	char *keys[MAX_GROUP_KEYS];
	unsigned int field_count, key_count;
	char *condition_text;
	struct condition *condition;
};

/* Adds each field of a list such as "type=tag[63:56],side=tag[0]". */
int query_add_fields(struct query *query, const char *list, struct rawpmu_error *error);
/* Adds each name of a list to those that make the groups. */
int query_add_keys(struct query *query, const char *list, struct rawpmu_error *error);
/* A pass must meet every condition that has been added. */
int query_add_condition(struct query *query, const char *text, struct rawpmu_error *error);
void query_free(struct query *query);

static inline bool query_selects(const struct query *query)
{
	return query->condition || query->key_count;
}

#endif
