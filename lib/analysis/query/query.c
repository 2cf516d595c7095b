// SPDX-License-Identifier: MIT
#include "analysis/query/query.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

typedef int item_adder(struct query *query, char *item, struct rawpmu_error *error);

static int add_each(struct query *query, const char *list, item_adder *add,
		    struct rawpmu_error *error)
{
	char *copy = strdup(list), *rest = copy;
	int result = copy ? 0 : out_of_memory(error);
	bool empty = true;

	for (char *item; !result && (item = strsep(&rest, ",\n"));) {
		item = trim(item);
		empty &= !*item;
		result = *item ? add(query, item, error) : 0;
	}
	free(copy);
	return result || !empty ? result : fail(error, EINVAL, "it needs a name");
}

/* Reads "tag[HIGH:LOW]" or "tag[BIT]". The two ends may come in either order. */
static bool parse_bits(char *text, uint64_t ends[2])
{
	char *open = strchr(text, '['), *close = strrchr(text, ']'), *colon;

	if (!open || !close || close < open || *skip_space(close + 1))
		return false;
	*open++ = *close = 0;
	colon = strchr(open, ':');
	if (colon)
		*colon++ = 0;
	open = trim(open);
	return same_name(trim(text), "tag") && parse_unsigned(open, 10, &ends[0]) &&
	       parse_unsigned(colon ? trim(colon) : open, 10, &ends[1]);
}

static int add_field(struct query *query, char *item, struct rawpmu_error *error)
{
	char *equals = strchr(item, '=');
	uint64_t ends[2], low, high;

	if (query->field_count == MAX_FIELDS)
		return fail(error, E2BIG, "too many fields: the limit is %d", MAX_FIELDS);
	if (!equals || equals == item || !parse_bits(equals + 1, ends))
		return fail(error, EINVAL, "a field is like type=tag[63:56]");
	*equals = 0;
	item = trim(item);
	low = MIN(ends[0], ends[1]);
	high = MAX(ends[0], ends[1]);
	if (high > 63 || high - low == 63)
		return fail(error, EINVAL, "a field is some of the bits from 0 to 63, and not all");
	if (strlen(item) > NAME_MAX_BYTES || is_listed("tag,ns", ',', item))
		return fail(error, EINVAL,
			    "a field's name has at most %d bytes, and is not tag or ns",
			    NAME_MAX_BYTES);
	for (unsigned int i = 0; i < query->field_count; i++)
		if (!strcmp(query->fields[i].name, item))
			return fail(error, EINVAL, "two fields are named '%s'", item);
	query->fields[query->field_count] = (struct tag_field){ strdup(item), low, high - low + 1 };
	return query->fields[query->field_count++].name ? 0 : out_of_memory(error);
}

static int add_key(struct query *query, char *item, struct rawpmu_error *error)
{
	for (unsigned int i = 0; i < query->key_count; i++)
		if (!strcmp(query->keys[i], item))
			return 0;
	if (query->key_count == MAX_GROUP_KEYS)
		return fail(error, E2BIG, "too many names: the limit is %d", MAX_GROUP_KEYS);
	query->keys[query->key_count] = strdup(item);
	return query->keys[query->key_count++] ? 0 : out_of_memory(error);
}

int query_add_fields(struct query *query, const char *list, struct rawpmu_error *error)
{
	return add_each(query, list, add_field, error);
}

int query_add_keys(struct query *query, const char *list, struct rawpmu_error *error)
{
	return add_each(query, list, add_key, error);
}

/* The new condition is parsed alone first, so that its brackets cannot pair with those added here.
 */
int query_add_condition(struct query *query, const char *text, struct rawpmu_error *error)
{
	struct buffer all = { 0 };
	int result;

	if (!query->condition && !(query->condition = malloc(sizeof(*query->condition))))
		return out_of_memory(error);
	result = condition_parse(text, query->condition, error);
	if (result)
		return result;
	if (query->condition_text)
		buffer_add(&all, "(%s) && (%s)", query->condition_text, text);
	else
		buffer_add(&all, "%s", text);
	free(query->condition_text);
	query->condition_text = buffer_take(&all);
	return query->condition_text ?
		       condition_parse(query->condition_text, query->condition, error) :
		       out_of_memory(error);
}

void query_free(struct query *query)
{
	for (unsigned int i = 0; i < query->field_count; i++)
		free((char *)query->fields[i].name);
	for (unsigned int i = 0; i < query->key_count; i++)
		free(query->keys[i]);
	free(query->condition_text);
	free(query->condition);
	*query = (struct query){ 0 };
}
