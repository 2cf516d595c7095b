// SPDX-License-Identifier: MIT
#include "analysis/query/groups.h"
#include "analysis/flow/flow.h"
#include "common/support/array.h"
#include "common/support/hash.h"

enum { GROUP_SLOTS = 1024 };

struct census {
	struct sieve *sieve;
	const struct query *query;
	const struct captured_region *whole;
	size_t first_member; /* A message belongs to its last hop's stream. */
	uint16_t slots[GROUP_SLOTS]; /* One more than a group's number, or 0. */
	int result;
	struct rawpmu_error *error;
};

int sieve_bind(struct sieve *sieve, const struct query *query, const struct captured_region *whole,
	       const char **missing, struct rawpmu_error *error)
{
	for (unsigned int i = 0; i < query->key_count; i++) {
		*missing = query->keys[i];
		if (!find_operand(whole, query->keys[i], &sieve->keys[i]))
			return fail(error, ENOENT, "nothing is named '%s'", query->keys[i]);
	}
	return query->condition ?
		       condition_bind(query->condition, whole, &sieve->condition, missing, error) :
		       0;
}

static bool is_in_group(const struct captured_region *group, const struct pass *pass)
{
	const struct sieve *sieve = group->sieve;

	for (unsigned int i = 0; i < group->key_count; i++) {
		int64_t value;

		read_operand(&sieve->keys[i], pass, &value);
		if (value != group->keys[i].value)
			return false;
	}
	return true;
}

static bool keeps(const struct captured_region *group, const struct pass *pass)
{
	return is_in_group(group, pass) &&
	       condition_holds(&((const struct sieve *)group->sieve)->condition, pass);
}

static bool sieve_needs_table(const struct sieve *sieve, const struct query *query)
{
	for (unsigned int i = 0; i < query->key_count; i++)
		if (needs_table(&sieve->keys[i]))
			return true;
	return condition_needs_table(&sieve->condition);
}

static int add_group(struct census *c, const struct pass *pass)
{
	struct sieve *sieve = c->sieve;
	struct captured_region group = *c->whole;

	if (sieve->group_count == MAX_GROUPS)
		return fail(
			c->error, E2BIG,
			"region '%s' has more than the limit of %d groups: choose fewer passes with "
			"--where, or fewer bits with --field",
			region_title(c->whole), MAX_GROUPS);
	group.key_count = c->query->key_count;
	for (unsigned int i = 0; i < group.key_count; i++) {
		struct group_key *key = &group.keys[i];

		key->name = sieve->keys[i].kind == OPERAND_ATTACHED ?
				    group.attached_names[sieve->keys[i].at] :
				    c->query->keys[i];
		key->is_tag = sieve->keys[i].kind == OPERAND_TAG;
		key->known = read_operand(&sieve->keys[i], pass, &key->value);
	}
	group.condition = c->query->condition_text;
	group.sieve = sieve;
	group.keeps = keeps;
	group.keeps_by_table = sieve_needs_table(sieve, c->query);
	group.groups = sieve->message_groups;
	group.group = sieve->group_count + 1;
	group.passes = group.kept = 0;
	group.title = make_group_title(&group, c->whole->title);
	group.members = calloc(group.member_count, sizeof(*group.members));
	for (size_t i = 0; group.members && i < group.member_count; i++)
		group.members[i].stream = c->whole->members[i].stream;
	if (group.title && group.members && array_push(sieve->groups, sieve->group_count, group))
		return 0;
	free(group.title);
	free(group.members);
	return out_of_memory(c->error);
}

static struct captured_region *group_of(struct census *c, const struct pass *pass)
{
	uint64_t hash = 0;
	uint16_t *slot;

	for (unsigned int i = 0; i < c->query->key_count; i++) {
		int64_t value;

		read_operand(&c->sieve->keys[i], pass, &value);
		hash = hash_of(hash + (uint64_t)value);
	}
	while (*(slot = &c->slots[hash++ % GROUP_SLOTS]))
		if (is_in_group(&c->sieve->groups[*slot - 1], pass))
			return &c->sieve->groups[*slot - 1];
	c->result = add_group(c, pass);
	*slot = c->result ? 0 : c->sieve->group_count;
	return *slot ? &c->sieve->groups[*slot - 1] : NULL;
}

/* After a failure the rest of the file is only skimmed. */
static bool goes_on(const struct pass *pass, int64_t ns, void *census)
{
	(void)pass;
	(void)ns;
	return !((const struct census *)census)->result;
}

static void count_pass(const struct pass *pass, void *data)
{
	struct census *c = data;
	struct captured_region *group =
		condition_holds(&c->sieve->condition, pass) ? group_of(c, pass) : NULL;

	if (!group)
		return;
	group->kept++;
	group->passes += pass->weight;
	find_member(group->members + c->first_member, group->member_count - c->first_member,
		    pass->stream)
		->passes += pass->weight;
	if (c->sieve->message_groups)
		c->sieve->message_groups[pass->index] = group->group;
}

static int by_keys(const void *first, const void *second)
{
	const struct captured_region *a = first, *b = second;

	return compare_keys(a->keys, b->keys, a->key_count);
}

int sieve_find_groups(struct sieve *sieve, const struct query *query, const struct capture *capture,
		      const struct captured_region *whole, struct rawpmu_error *error)
{
	struct census census = { sieve, query, whole, .error = error };
	struct selection selection = select_all(capture, whole);
	int result;

	/* Putting a message together costs more than remembering its group. */
	if (whole->flow) {
		const struct captured_region *last =
			whole->flow->hops[whole->flow->hop_count - 1].region;

		census.first_member = whole->member_count - last->member_count;
		sieve->message_groups = calloc(last->passes + 1, sizeof(*sieve->message_groups));
		if (!sieve->message_groups)
			return out_of_memory(error);
	}
	selection.only_time = !sieve_needs_table(sieve, query);
	selection.screen = goes_on;
	selection.with_context = true;
	result = each_pass(&selection, count_pass, &census, error);
	if (sieve->group_count)
		qsort(sieve->groups, sieve->group_count, sizeof(*sieve->groups), by_keys);
	return result ? result : census.result;
}

void sieve_free(struct sieve *sieve)
{
	for_each_item(group, sieve->groups, sieve->group_count) {
		free(group->title);
		free(group->members);
	}
	free(sieve->groups);
	free(sieve->message_groups);
}
