// SPDX-License-Identifier: MIT
#include "common/metrics/select.h"
#include "common/events/generic.h"
#include "common/events/list.h"
#include "common/metrics/builtin.h"
#include "common/metrics/evaluate.h"
#include "common/support/array.h"
#include "common/support/suggest.h"
#include "common/support/text.h"

#include <stdio.h>

struct selection {
	struct catalog *catalog;
	struct metric_list *list;
	unsigned int modes;
	struct rawpmu_error *error;
};

static bool list_has(const struct metric_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (same_metric_name(list->metrics[i].name, name))
			return true;
	return false;
}

/* Compiles @source and adds it to the list, unless a metric of that name is there already. */
static int add_metric(const struct selection *s, const struct table_metric *source,
		      unsigned int level)
{
	struct metric_list *list = s->list;
	struct metric metric;
	int result = metric_compile(s->catalog, source, s->modes, &metric, s->error);

	metric.level = level;
	if (!result && s->modes)
		result = add_modes_suffix(metric.name, s->modes, s->error);
	if (result)
		result = fail(s->error, -result, "metric %s: %s", source->name, s->error->text);
	else if (list_has(list, metric.name))
		result = 0;
	else if (list->count == METRICS_MAX)
		result = fail(s->error, E2BIG, "too many metrics: the limit is %d", METRICS_MAX);
	else if (!array_push(list->metrics, list->count, metric))
		result = out_of_memory(s->error);
	else
		return 0;
	metric_free(&metric);
	return result;
}

/*
 * Adds the children of @parent in the top-down tree, each followed by its own. The tables put a
 * node in a group for its level, such as TopdownL2, and in one for its parent, PARENT_group.
 */
static int add_topdown(const struct selection *s, const char *parent, unsigned int level,
		       unsigned int deepest)
{
	const struct table *table = catalog_table(s->catalog);
	char tag[32], group[EVENT_NAME_SIZE + sizeof("_group")];
	int result = 0;

	snprintf(tag, sizeof(tag), "%sL%u",
		 cpu_is(&s->catalog->cpu, ON_AMD) ? "Pipeline" : "Topdown", level);
	snprintf(group, sizeof(group), "%s_group", parent);
	for (size_t i = 0; level <= deepest && !result && i < table->metric_count; i++) {
		struct table_metric node = table->metrics[i];

		if (!is_listed(node.groups, ';', tag) || has_prefix(node.name, "tma_info") ||
		    (level > 1 && !is_listed(node.groups, ';', group)))
			continue;
		result = add_metric(s, &node, level);
		if (!result)
			result = add_topdown(s, node.name, level + 1, deepest);
	}
	return result;
}

/* Returns the levels that "topdown", "topdown2" or "topdown-3" asks for; 0 for other names. */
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
	SCOPED_BUFFER(hint);
	struct table_metric builtin;

	if (topdown_depth(name) && catalog->problem.code)
		return fail(error, ENOENT, "top-down needs the event tables, but %s",
			    catalog->problem.text);
	if (topdown_depth(name))
		return fail(error, EOPNOTSUPP, "%s has no top-down metrics%s",
			    uarch_name(catalog->cpu.uarch),
			    cpu_is(&catalog->cpu, ON_AMD) ? ": AMD's start with Zen 4" :
							    " in its table");
	if (!catalog->extension && is_bandwidth_metric(name))
		return fail(error, EOPNOTSUPP, "%s belongs to the whole socket, so " ONLY_STAT,
			    name);
	suggest(&suggestions, "topdown");
	for (size_t i = 0; builtin_metric_at(&catalog->cpu, i, &builtin); i++)
		suggest(&suggestions, builtin.name);
	for (size_t i = 0; i < table->metric_count; i++)
		suggest(&suggestions, table->metrics[i].name);
	if (!buffer_add_suggestions(&hint, &suggestions))
		buffer_add(&hint, "; `rawpmu list` shows the names%s",
			   catalog->problem.code ? "." : "");
	if (catalog->problem.code)
		buffer_add(&hint, " Only built-in metrics work, because %s", catalog->problem.text);
	return fail(error, ENOENT, "unknown metric '%s' on %s%s", name,
		    uarch_name(catalog->cpu.uarch), buffer_text(&hint));
}

static int add_named(const struct selection *s, const char *name)
{
	const struct table *table;
	struct table_metric source;
	bool found = false;
	int result = 0;

	if (metric_lookup(s->catalog, name, false, &source))
		return add_metric(s, &source, 0);
	table = catalog_table(s->catalog);
	for (size_t i = 0; i < table->metric_count && !result; i++) {
		source = table->metrics[i];
		if (topdown_depth(name)) {
			if (is_listed(source.groups, ';', "TopdownL1") ||
			    is_listed(source.groups, ';', "PipelineL1"))
				return add_topdown(s, "", 1, topdown_depth(name));
		} else if (is_listed(source.groups, ';', name)) {
			found = true;
			result = add_metric(s, &source, 0);
		}
	}
	return found ? result : refuse_unknown(s->catalog, name, s->error);
}

/* Cuts ":uk" or the like off the end of @text, and returns those modes or 0. */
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
		size_t length = 0;
		char *name;

		while (text[length] && text[length] != ',' &&
		       skip_space(text + length) == text + length)
			length++;
		name = strndup(text, length);
		if (!name)
			return out_of_memory(error);
		text += MAX(length, 1);
		s.modes = take_modes(name);
		if (length)
			result = add_named(&s, name);
		free(name);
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

static bool counts_miss_latency(const struct cpu *cpu, const struct event *events, size_t count)
{
	struct event waits = { 0 };

	return !generic_find(cpu, "L1-dcache-miss-cycles", &waits, NULL) &&
	       event_find_same(events, count, &waits, true) >= 0;
}

int metric_list_implied(struct catalog *catalog, const struct event *events, size_t count,
			struct metric_list *list, struct rawpmu_error *error)
{
	struct selection s = { .catalog = catalog, .list = list, .error = error };
	struct table_metric source;
	bool with_bytes = counts_miss_latency(&catalog->cpu, events, count);
	int positions[EVENTS_MAX];

	for (size_t i = 0; builtin_metric_at(&catalog->cpu, i, &source); i++) {
		size_t before = list->count;
		/* cpi only repeats ipc. Bytes repeat a count, and are news only beside latency. */
		bool repeats = same_name(source.name, "cpi") ||
			       (contains(source.scale, UNIT_BYTES) && !with_bytes);
		int result = repeats ? 0 : add_metric(&s, &source, 0);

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

			if (!input.system)
				input.modes = metric->modes ? metric->modes : default_modes;
			result = needs_suffix ? add_modes_suffix(input.name, input.modes, error) :
						0;
			if (result)
				return result;
			found = event_find_same(events->events, events->count, &input, false);
			result = found < 0 ? event_list_add(events, &input, error) : 0;
			if (result)
				return result;
			/* A metric needs this event now, so it must not be dropped. */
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

void metric_list_free(struct metric_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		metric_free(&list->metrics[i]);
	free(list->metrics);
	*list = (struct metric_list){ 0 };
}
