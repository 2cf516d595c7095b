// SPDX-License-Identifier: MIT
#include "common/events/table.h"
#include "common/events/errata.h"
#include "common/events/event.h"
#include "common/events/mapfile.h"
#include "common/support/array.h"
#include "common/support/buffer.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <dirent.h>

struct loading {
	struct table *table;
	const struct cpu *cpu;
};

static const char *member_or_empty(const struct json_object *object, const char *key)
{
	const char *value = json_member(object, key);

	return value ? value : "";
}

/* Reads a list of at most @room numbers, none above @limit. Returns how many, or -1 if invalid. */
static int read_numbers(const struct json_object *object, const char *key, uint64_t limit,
			uint64_t *values, int room)
{
	char text[160], *rest = text;
	int count = 0;

	memset(values, 0, room * sizeof(*values));
	if (!copy_text(text, sizeof(text), member_or_empty(object, key)))
		return -1;
	for (; *text && rest; count++)
		if (count == room || !parse_unsigned(trim(strsep(&rest, ",")), 0, &values[count]) ||
		    values[count] > limit)
			return -1;
	return count;
}

static bool read_config(const struct json_object *object, struct table_event *event)
{
	static const struct {
		const char *key;
		unsigned int shift, bits;
	} fields[] = { { "EdgeDetect", 18, 1 },
		       { "Invert", 23, 1 },
		       { "CounterMask", 24, 8 },
		       { "Equal", 36, 1 },
		       { "UMaskExt", 40, 8 } };
	uint64_t codes[2], umasks[4], value;

	if (read_numbers(object, "EventCode", 0xfff, codes, 2) < 0 ||
	    read_numbers(object, "UMask", 0xffff, umasks, 4) < 0 ||
	    read_numbers(object, "AnyThread", 1, &value, 1) < 0)
		return false;
	event->any_thread = value;
	event->second_code = codes[1];
	event->config = (codes[0] & 0xff) | codes[0] >> 8 << 32 | (umasks[0] & 0xff) << 8 |
			umasks[0] >> 8 << 40;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (read_numbers(object, fields[i].key, BIT(fields[i].bits) - 1, &value, 1) < 0)
			return false;
		event->config |= value << fields[i].shift;
	}
	return true;
}

static bool read_counters(const struct json_object *object, struct table_event *event)
{
	static const char fixed_prefix[] = "Fixed counter ";
	const char *text = member_or_empty(object, "Counter");
	uint64_t values[32];
	int count;

	if (has_prefix(text, fixed_prefix)) {
		if (!parse_unsigned(text + strlen(fixed_prefix), 10, values) || *values >= 16)
			return false;
		event->fixed = (int)*values;
		return true;
	}
	count = read_numbers(object, "Counter", 31, values, ARRAY_SIZE(values));
	for (int i = 0; i < count; i++)
		event->counters |= BIT(values[i]);
	return count >= 0 && json_member(object, "EventCode");
}

static bool read_extra(const struct json_object *object, struct table_event *event)
{
	uint64_t msrs[ARRAY_SIZE(event->extra_msrs)];
	int count = read_numbers(object, "MSRIndex", UINT32_MAX, msrs, ARRAY_SIZE(msrs));

	for (int i = 0; i < count; i++)
		event->extra_msrs[i] = msrs[i];
	return count >= 0 &&
	       read_numbers(object, "MSRValue", UINT64_MAX, &event->extra_value, 1) >= 0;
}

static enum scope scope_of(const char *unit, const struct cpu *cpu)
{
	if (!*unit || !strcmp(unit, "cpu") || !strcmp(unit, cpu->unit))
		return SCOPE_CORE;
	return has_prefix(unit, "cpu_") ? SCOPE_OTHER_CORE : SCOPE_UNCORE;
}

static int check_name(const char *name, struct rawpmu_error *error)
{
	if (name && strlen(name) >= EVENT_NAME_SIZE)
		return fail(error, EBADMSG, "'%.40s...' is longer than the limit of %d characters",
			    name, EVENT_NAME_SIZE - 1);
	return 0;
}

static int add_entry(const struct json_object *object, void *data, struct rawpmu_error *error)
{
	const struct loading *loading = data;
	struct table *table = loading->table;
	struct table_event event = {
		.name = json_member(object, "EventName"),
		.description = member_or_empty(object, "BriefDescription"),
		.unit = member_or_empty(object, "Unit"),
		.deprecated = json_member(object, "Deprecated"),
		.pebs = is_listed("1,2", ',', member_or_empty(object, "PEBS")),
		.fixed = -1,
	};
	struct table_metric metric = {
		.name = json_member(object, "MetricName"),
		.formula = member_or_empty(object, "MetricExpr"),
		.description = event.description,
		.groups = member_or_empty(object, "MetricGroup"),
		.scale = member_or_empty(object, "ScaleUnit"),
	};

	if (check_name(event.name, error) || check_name(metric.name, error))
		return -EBADMSG;
	event.scope = scope_of(event.unit, loading->cpu);
	if (metric.name && event.scope != SCOPE_OTHER_CORE && !table->has_uncore &&
	    !array_push(table->metrics, table->metric_count, metric))
		return out_of_memory(error);
	if (!event.name)
		return 0;
	if (event.scope == SCOPE_CORE &&
	    !(read_config(object, &event) && read_counters(object, &event) &&
	      read_extra(object, &event)))
		return fail(error, EBADMSG,
			    "a field of %.100s is missing, or is no number in range", event.name);
	if (event.scope == SCOPE_CORE)
		correct_table_event(loading->cpu, &event);
	return array_push(table->events, table->event_count, event) ? 0 : out_of_memory(error);
}

static int add_text(struct table *table, char *text, json_visitor *visit, void *data,
		    struct rawpmu_error *error)
{
	if (!array_push(table->texts, table->text_count, text)) {
		free(text);
		return out_of_memory(error);
	}
	return json_each_object(text, visit, data, error);
}

int table_add_json(struct table *table, const struct cpu *cpu, char *text,
		   struct rawpmu_error *error)
{
	return add_text(table, text, add_entry, &(struct loading){ table, cpu }, error);
}

static int load_file(struct table *table, const char *name, json_visitor *visit, void *data,
		     struct rawpmu_error *error)
{
	SCOPED_BUFFER(path);
	char *text;
	int result;

	buffer_add(&path, "%s/%s", table->directory, name);
	if (path.failed)
		return out_of_memory(error);
	result = read_text_file(path.bytes, TABLE_FILE_MAX_BYTES, &text, error);
	if (result)
		return result;
	result = add_text(table, text, visit, data, error);
	if (result == -EBADMSG)
		return fail(error, EBADMSG, "%s is damaged: %s; `make events` fetches it again",
			    path.bytes, error->text);
	return result;
}

/* Skips metricgroups.json, which has another shape, and the dot files that editors leave. */
static int is_table_file(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return *entry->d_name != '.' && suffix && same_name(suffix, ".json") &&
	       !contains(entry->d_name, "metricgroups");
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int load_files(struct table *table, bool uncore, json_visitor *visit, void *data,
		      struct rawpmu_error *error)
{
	struct dirent **files;
	int count = scandir(table->directory, &files, is_table_file, by_name), result = 0;

	if (count < 0)
		return fail(error, errno, "cannot read %s: %s", table->directory,
			    errno_text(errno));
	for (int i = 0; i < count; i++) {
		if (!result && has_prefix(files[i]->d_name, "uncore") == uncore)
			result = load_file(table, files[i]->d_name, visit, data, error);
		free(files[i]);
	}
	free(files);
	return result;
}

int table_load(struct table *table, const struct cpu *cpu, struct rawpmu_error *error)
{
	int result = table_locate(cpu, &table->directory, error);

	if (!result)
		result =
			load_files(table, false, add_entry, &(struct loading){ table, cpu }, error);
	if (!result && !table->event_count)
		result = fail(error, EBADMSG, "%s holds no events", table->directory);
	if (result)
		table_free(table);
	return result;
}

void table_load_uncore(struct table *table, const struct cpu *cpu)
{
	struct rawpmu_error ignored;

	if (table->has_uncore || !table->directory)
		return;
	table->has_uncore = true;
	load_files(table, true, add_entry, &(struct loading){ table, cpu }, &ignored);
}

int table_visit(struct table *table, const struct cpu *cpu, json_visitor *visit, void *data,
		struct rawpmu_error *error)
{
	int result = table_locate(cpu, &table->directory, error);

	if (!result)
		result = load_files(table, false, visit, data, error);
	return result ? result : load_files(table, true, visit, data, error);
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->text_count; i++)
		free(table->texts[i]);
	free(table->texts);
	free(table->events);
	free(table->metrics);
	free(table->directory);
	*table = (struct table){ 0 };
}

const struct table_event *table_find_event(const struct table *table, const char *name)
{
	const struct table_event *found = NULL;

	for (size_t i = 0; i < table->event_count; i++)
		if (same_name(table->events[i].name, name) &&
		    (!found || table->events[i].scope < found->scope))
			found = &table->events[i];
	return found;
}
