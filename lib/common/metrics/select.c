// SPDX-License-Identifier: MIT
/* From what a user types after -M to a list of metrics. */
#include "common/metrics/metric.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <stdio.h>

struct selection {
	struct catalog *catalog;
	struct metric_list *list;
	unsigned int modes;
	struct rawpmu_error *error;
};

static int add(const struct selection *s, const struct table_metric *source, unsigned int level)
{
	struct metric_list *list = s->list;
	struct metric metric;
	int result = metric_compile(s->catalog, source, s->modes, &metric, s->error);
	bool wanted = !result;

	metric.level = level;
	if (s->modes)
		append(metric.name, sizeof(metric.name), ":%s", modes_name(s->modes));
	for (size_t i = 0; i < list->count; i++)
		wanted &= !same_metric_name(list->metrics[i].name, metric.name);
	if (result)
		result = fail(s->error, -result, "metric %s: %s", source->name, s->error->text);
	else if (wanted && list->count == METRICS_MAX)
		result = fail(s->error, E2BIG, "too many metrics: the limit is %d", METRICS_MAX);
	else if (wanted && !array_push(list->metrics, list->count, metric))
		result = out_of_memory(s->error);
	if (result || !wanted)
		metric_free(&metric);
	return result;
}

/* In the tables, a node is in the group of its level, and in one that is named for its parent. */
static int add_topdown(const struct selection *s, const char *parent, unsigned int level,
		       unsigned int deepest)
{
	const struct table *table = catalog_table(s->catalog);
	char tag[32], group[EVENT_NAME_SIZE];
	int result = 0;

	snprintf(tag, sizeof(tag), "%sL%u",
		 cpu_is(&s->catalog->cpu, ON_AMD) ? "Pipeline" : "Topdown", level);
	snprintf(group, sizeof(group), "%s_group", parent);
	for (size_t i = 0; level <= deepest && !result && i < table->metric_count; i++) {
		struct table_metric node = table->metrics[i];

		if (!is_listed(node.groups, ';', tag) || has_prefix(node.name, "tma_info") ||
		    (level > 1 && !is_listed(node.groups, ';', group)))
			continue;
		result = add(s, &node, level);
		if (!result)
			result = add_topdown(s, node.name, level + 1, deepest);
	}
	return result;
}

/* "topdown", "topdown2", "topdown-3" and so on give that many levels. Anything else gives 0. */
static unsigned int topdown_depth(const char *name)
{
	if (!has_prefix(name, "topdown"))
		return 0;
	name += strlen("topdown");
	if (!*name)
		return 1;
	name += *name == '-' || *name == '_';
	return *name >= '1' && *name <= '3' && !name[1] ? *name - '0' : 0;
}

static int refuse_unknown(struct catalog *catalog, const char *name, struct rawpmu_error *error)
{
	const struct table *table = catalog_table(catalog);
	struct suggestions suggestions = { .typed = name };
	char hint[sizeof(error->text)] = "";
	struct table_metric builtin;

	if (topdown_depth(name) && catalog->problem.code)
		return fail(error, ENOENT, "top-down needs the event tables, but %s",
			    catalog->problem.text);
	if (topdown_depth(name))
		return fail(error, EOPNOTSUPP, "%s has no top-down metrics%s",
			    uarch_name(catalog->cpu.uarch),
			    cpu_is(&catalog->cpu, ON_AMD) ? ": AMD's start with Zen 4" :
							    " in its table");
	suggest(&suggestions, "topdown");
	for (size_t i = 0; builtin_metric_at(&catalog->cpu, i, &builtin); i++)
		suggest(&suggestions, builtin.name);
	for (size_t i = 0; i < table->metric_count; i++)
		suggest(&suggestions, table->metrics[i].name);
	if (!append_suggestions(&suggestions, hint, sizeof(hint)))
		append(hint, sizeof(hint), "; `rawpmu list` shows the names.");
	if (catalog->problem.code)
		append(hint, sizeof(hint), " Only built-in metrics work, because %s",
		       catalog->problem.text);
	return fail(error, ENOENT, "unknown metric '%s' on %s%s", name,
		    uarch_name(catalog->cpu.uarch), hint);
}

static int add_named(const struct selection *s, const char *name)
{
	const struct table *table;
	struct table_metric source;
	bool found = false;
	int result = 0;

	if (metric_lookup(s->catalog, name, false, &source))
		return add(s, &source, 0);
	table = catalog_table(s->catalog);
	for (size_t i = 0; i < table->metric_count && !result; i++) {
		source = table->metrics[i];
		if (topdown_depth(name)) {
			if (is_listed(source.groups, ';', "TopdownL1") ||
			    is_listed(source.groups, ';', "PipelineL1"))
				return add_topdown(s, "", 1, topdown_depth(name));
		} else if (is_listed(source.groups, ';', name)) {
			found = true;
			result = add(s, &source, 0);
		}
	}
	return found ? result : refuse_unknown(s->catalog, name, s->error);
}

/* Cuts ":uk" or the like off the end of @text. */
static unsigned int take_modes(char *text)
{
	char *colon = strrchr(text, ':');
	unsigned int modes = 0;
	bool precise = false;

	if (!colon || !parse_modes(colon + 1, &modes, &precise) || precise)
		return 0;
	*colon = 0;
	return modes;
}

int metric_list_parse(struct catalog *catalog, const char *text, struct metric_list *list,
		      struct rawpmu_error *error)
{
	struct selection s = { .catalog = catalog, .list = list, .error = error };
	int result = 0;

	if (strnlen(text, EVENT_LIST_MAX_BYTES + 1) > EVENT_LIST_MAX_BYTES)
		return fail(error, E2BIG, "the metric list is longer than the limit of %d bytes",
			    EVENT_LIST_MAX_BYTES);
	while (!result && *(text = skip_space(text))) {
		char name[EVENT_NAME_SIZE];
		size_t length = 0;

		while (text[length] && text[length] != ',' &&
		       skip_space(text + length) == text + length)
			length++;
		copy_text(name, MIN(length + 1, sizeof(name)), text);
		text += MAX(length, 1);
		s.modes = take_modes(name);
		if (length)
			result = add_named(&s, name);
	}
	return result;
}

int metric_from_text(struct catalog *catalog, const char *text, struct metric *metric,
		     struct rawpmu_error *error)
{
	struct table_metric source = { "the formula", text, "", "", "" }, named;
	char copy[EVENT_NAME_SIZE], *name;
	unsigned int modes;

	if (!copy_text(copy, sizeof(copy), text))
		return metric_compile(catalog, &source, 0, metric, error);
	name = trim(copy);
	modes = take_modes(name);
	if (metric_lookup(catalog, name, false, &named))
		return metric_compile(catalog, &named, modes, metric, error);
	if (strpbrk(name, " \t\n+*/()<>@.\\") || generic_canonical(name) || is_digit(*name))
		return metric_compile(catalog, &source, 0, metric, error);
	*metric = (struct metric){ 0 };
	if (topdown_depth(name))
		return fail(error, EINVAL, "%s is a group; `rawpmu plan -M %s` names its metrics",
			    name, name);
	return refuse_unknown(catalog, name, error);
}

int metric_list_implied(struct catalog *catalog, const struct event *events, size_t count,
			struct metric_list *list, struct rawpmu_error *error)
{
	struct selection s = { .catalog = catalog, .list = list, .error = error };
	struct table_metric source;
	int positions[EVENTS_MAX];

	for (size_t i = 0; builtin_metric_at(&catalog->cpu, i, &source); i++) {
		size_t before = list->count;
		int result = same_name(source.name, "cpi") ? 0 : add(&s, &source, 0);

		if (result)
			return result;
		if (list->count > before &&
		    metric_match(&list->metrics[before], events, count, positions, NULL))
			metric_free(&list->metrics[--list->count]);
	}
	return 0;
}

int metric_list_add_inputs(const struct metric_list *list, unsigned int default_modes,
			   struct event_list *events, struct rawpmu_error *error)
{
	for (size_t m = 0; m < list->count; m++) {
		const struct metric *metric = &list->metrics[m];

		for (size_t i = 0; !metric->missing.code && i < metric->inputs.count; i++) {
			struct event input = metric->inputs.events[i];
			bool needs_suffix = !input.modes && metric->modes &&
					    metric->modes != default_modes;
			int found, result;

			input.modes = metric->modes ? metric->modes : default_modes;
			if (needs_suffix)
				append(input.name, sizeof(input.name), ":%s",
				       modes_name(input.modes));
			found = event_find_same(events->events, events->count, &input, false);
			result = found < 0 ? event_list_add(events, &input, error) : 0;
			if (result)
				return result;
			/* It is needed now, so it no longer gives way. */
			if (found >= 0) {
				events->events[found].preset = 0;
				events->events[found].optional = false;
			}
		}
	}
	return 0;
}

void add_metric_caveats(const struct metric_list *list, struct buffer *notes)
{
	for_each_item(metric, list->metrics, list->count)
		if (metric->assumes_idle_sibling)
			buffer_add_note(notes,
					"on this CPU the metrics hold only while the sibling "
					"thread is idle");
}

void note_metric_caveats(const struct metric_list *list, char *notes, size_t size)
{
	for_each_item(metric, list->metrics, list->count)
		if (metric->assumes_idle_sibling)
			append_note(notes, size,
				    "on this CPU the metrics hold only while the sibling "
				    "thread is idle");
}

void metric_list_free(struct metric_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		metric_free(&list->metrics[i]);
	free(list->metrics);
	*list = (struct metric_list){ 0 };
}
