// SPDX-License-Identifier: MIT
/* rawpmu list: searches the events, presets and metrics of each core type. */
#include "commands/list/listing.h"
#include "commands/list/system_events.h"
#include "options/options.h"
#include "os/host.h"
#include "os/memory.h"
#include "os/messages.h"
#include "view/cpu.h"
#include "view/text.h"
#include "analysis/system/bandwidth.h"
#include "analysis/system/extension.h"
#include "common/events/generic.h"
#include "common/events/presets.h"
#include "common/events/spec.h"
#include "common/metrics/builtin.h"
#include "common/metrics/metric.h"
#include "common/placement/excess.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct {
	const char *dump;
	int cpu;
	bool json;
} settings = { .cpu = ANY_CPU };

static const struct command_option options[] = {
	OPT_TEXT(0, "cpuid", "FILE", &settings.dump,
		 "list for the host where `cpuid -r` or `cpuid -1 -r` printed FILE"),
	OPT_CPU(&settings.cpu, "only that CPU, and so only its core type"),
	OPT_JSON(&settings.json),
	OPT_END,
};

static void list_event(struct listing *l, const char *name, const char *description, bool generic)
{
	SCOPED_TEXT(shown, format_text("%s", name));
	SCOPED_BUFFER(aside);
	struct rawpmu_error error;
	struct event event;
	bool refused = event_parse(&l->catalog, name, MODE_USER, &event, &error);

	/* A generic event that this CPU lacks is shown only to someone who searches for it. */
	if (!is_wanted(l, name, description, event.native) || (refused && generic && !*l->pattern))
		return;
	if (!refused)
		buffer_add(&aside, "%s%sr%" PRIx64, generic ? event.native : "",
			   generic ? ", " : "", event.config);
	start_entry(l, generic ? shown : make_lower(shown), buffer_text(&aside), description,
		    refused ? error.text : NULL);
	if (!l->json)
		return;
	json_string(l->json, "native", refused ? NULL : event.native);
	json_hex(l->json, "config", event.config, !refused);
	json_hex(l->json, "extra_value", event.extra_value, !refused && event.has_extra);
	json_close(l->json);
}

static void list_events(struct listing *l)
{
	const struct table *table = catalog_table(&l->catalog);
	const char *name, *description;

	start_section(l, "events", "Generic events");
	for (size_t i = 0; (name = generic_name(i, &description)); i++)
		list_event(l, name, description, true);
	l->heading = "Events of this model";
	for (size_t i = 0; i < table->event_count; i++) {
		struct table_event entry = table->events[i];

		if (entry.scope == SCOPE_CORE && is_wanted(l, entry.name, entry.description, ""))
			list_event(l, entry.name, entry.description, false);
	}
	end_section(l);
}

/* Shows the events that the preset would count on this CPU, with the module. */
static void list_preset(struct listing *l, const struct preset *preset)
{
	struct counter_set set = module_counters(&l->catalog.cpu, false);
	struct event_list events = { 0 };
	SCOPED_BUFFER(names);

	preset_expand(&l->catalog, preset->name, MODE_USER, &events, NULL);
	if (set.gp)
		place_drop_excess(&events, &set, NULL);
	start_entry(l, preset->name, "", preset->description, NULL);
	if (l->json) {
		json_array(l->json, "events");
		for_each_item(event, events.events, events.count)
			json_string(l->json, NULL, event->name);
		json_close(l->json);
		json_close(l->json);
	} else {
		for_each_item(event, events.events, events.count)
			buffer_add_item(&names, event->name);
		print_paragraph(stdout, "      = ", buffer_text(&names));
	}
	event_list_free(&events);
}

static void list_presets(struct listing *l)
{
	const struct preset *preset;

	start_section(l, "presets", "Presets");
	for (size_t i = 0; (preset = preset_at(i)); i++)
		if (is_wanted(l, preset->name, preset->description, ""))
			list_preset(l, preset);
	end_section(l);
}

/* Returns whether the metric can have a value. If not, @reason says why. */
static bool has_value(struct catalog *catalog, struct catalog_extension *extension,
		      const struct table_metric *source, struct rawpmu_error *reason)
{
	struct metric metric;
	bool compiled;

	catalog->extension = extension;
	compiled = !metric_compile(catalog, source, 0, &metric, reason);
	if (compiled)
		*reason = metric.missing;
	metric_free(&metric);
	return compiled && !reason->code;
}

/* If @refusal has a code, it stands for any reason that the formula would give. */
static void list_metric(struct listing *l, const struct table_metric *source,
			const struct rawpmu_error *refusal)
{
	struct rawpmu_error reason = *refusal;
	bool stat_only = false;

	if (!is_wanted(l, source->name, source->description, source->groups))
		return;
	if (!reason.code && !has_value(&l->catalog, NULL, source, &reason))
		stat_only = has_value(&l->catalog, &l->system.extension, source, &reason);
	/* A script picks the metrics for a session by their lack of a reason. */
	start_entry(l, source->name, source->groups, source->description,
		    reason.code		 ? reason.text :
		    stat_only && l->json ? ONLY_STAT :
					   NULL);
	if (l->json) {
		json_string(l->json, "formula", source->formula);
		json_string(l->json, "groups", source->groups);
		json_bool(l->json, "stat_only", stat_only);
		json_close(l->json);
	} else if (stat_only) {
		puts("      Only `rawpmu stat` counts it.");
	}
}

static void list_metrics(struct listing *l)
{
	const struct table *table = &l->catalog.table;
	struct rawpmu_error no_bandwidth, error, none = { 0 };
	struct table_metric builtin;

	l->catalog.extension = &l->system.extension;
	if (add_bandwidth_metrics(&l->catalog, &no_bandwidth, &error))
		die_of(&error);
	start_section(l, "metrics",
		      "Metrics (-M also takes a group in brackets, and topdown, topdown2 or "
		      "topdown3)");
	for (size_t i = 0; builtin_metric_at(&l->catalog.cpu, i, &builtin); i++)
		list_metric(l, &builtin, &none);
	for_each_item(metric, table->metrics, table->metric_count)
		if (!is_builtin_metric(metric->name))
			list_metric(l, metric,
				    is_bandwidth_metric(metric->name) ? &no_bandwidth : &none);
	end_section(l);
}

static void list_cpu(struct listing *l, const struct host *host, size_t index)
{
	system_init(&l->system);
	if (settings.dump)
		l->system.pmu_directory = NULL;
	catalog_init(&l->catalog, &host->cpus[index]);
	if (l->json) {
		json_object(l->json, NULL);
		json_cpu_members(l->json, &host->cpus[index]);
	} else {
		printf("%s", index ? "\n" : "");
		print_cpu_type(stdout, host, index);
	}
	list_events(l);
	list_presets(l);
	list_system_events(l, !index);
	list_metrics(l);
	if (l->json)
		json_close(l->json);
	if (l->catalog.problem.code)
		warn("only built-in names are listed, because %s", l->catalog.problem.text);
	catalog_free(&l->catalog);
	system_free(&l->system);
}

static int run(char **arguments)
{
	struct json json = { .out = stdout };
	struct listing listing = { .json = settings.json ? &json : NULL };
	struct host host;

	listing.pattern = *arguments ? trim(*arguments++) : "";
	refuse_arguments(arguments);
	host = host_describe(settings.dump, settings.cpu);
	if (listing.json) {
		json_object(&json, NULL);
		json_array(&json, "cpus");
	}
	for (size_t i = 0; i < host.count; i++)
		if (first_of_type(&host, i))
			list_cpu(&listing, &host, i);
	while (json.depth)
		json_close(&json);
	if (!listing.shown)
		warn("nothing matches '%s'", listing.pattern);
	free(host.cpus);
	return STATUS_DONE;
}

const struct command list_command = {
	.name = "list",
	.summary = "search the events and metrics",
	.usage = "rawpmu list [PATTERN] [--cpuid FILE] [--cpu N] [--json]",
	.description =
		"Lists the events, presets and metrics whose name, group or description holds PATTERN, in\n"
		"either case. With * or ? in it, PATTERN must match a whole name. A PATTERN with a colon,\n"
		"such as sched:, lists tracepoints too.",
	.options = options,
	.run = run,
};
