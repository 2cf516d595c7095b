// SPDX-License-Identifier: MIT
#include "os/host.h"
#include "common/metrics/metric.h"
#include "view/text.h"
#include "common/placement/place.h"
#include "common/support/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
	"Usage: rawpmu list [PATTERN] [--cpuid FILE] [--cpu N] [--json]\n\n"
	"Lists the events, presets and metrics whose name, group or description holds PATTERN, in\n"
	"either case. With * or ? in it, PATTERN must match a whole name.\n\n"
	"      --cpuid FILE  list for the host where `cpuid -r` or `cpuid -1 -r` printed FILE\n"
	"      --cpu N       only that CPU, and so only its core type\n"
	"      --json        print JSON\n";

struct listing {
	struct catalog catalog;
	const char *pattern;
	struct json *json; /* NULL for text */
	const char *heading; /* printed before the section's first entry */
	size_t shown;
};

static bool matches(const struct listing *l, const char *name, const char *description,
		    const char *more)
{
	if (strpbrk(l->pattern, "*?"))
		return !fnmatch(l->pattern, name, FNM_CASEFOLD);
	return contains(name, l->pattern) || contains(description, l->pattern) ||
	       contains(more, l->pattern);
}

static void start_section(struct listing *l, const char *key, const char *heading)
{
	l->heading = heading;
	if (l->json)
		json_array(l->json, key);
}

static void end_section(const struct listing *l)
{
	if (l->json)
		json_close(l->json);
}

/* In JSON, the entry is left open for more members. */
static void start_entry(struct listing *l, const char *name, const char *aside,
			const char *description, const char *reason)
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

static void list_event(struct listing *l, const char *name, const char *description, bool generic)
{
	char aside[2 * EVENT_NAME_SIZE] = "", shown[EVENT_NAME_SIZE];
	struct rawpmu_error error;
	struct event event;
	bool refused = event_parse(&l->catalog, name, MODE_USER, &event, &error);

	if (!matches(l, name, description, event.native) || (refused && generic && !*l->pattern))
		return;
	copy_text(shown, sizeof(shown), name);
	for (char *at = shown; !generic && *at; at++)
		*at = lower(*at);
	if (!refused)
		append(aside, sizeof(aside), "%s%sr%llx", generic ? event.native : "",
		       generic ? ", " : "", (unsigned long long)event.config);
	start_entry(l, shown, aside, description, refused ? error.text : NULL);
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

		if (entry.scope == SCOPE_CORE && matches(l, entry.name, entry.description, ""))
			list_event(l, entry.name, entry.description, false);
	}
	end_section(l);
}

static void list_presets(struct listing *l)
{
	struct counter_set set = module_counters(&l->catalog.cpu, false);
	const struct preset *preset;

	start_section(l, "presets", "Presets");
	for (size_t i = 0; (preset = preset_at(i)); i++) {
		struct event_list events = { 0 };
		char names[2048] = "";

		if (!matches(l, preset->name, preset->description, ""))
			continue;
		preset_expand(&l->catalog, preset->name, MODE_USER, &events, NULL);
		if (set.gp)
			place_trim(&events, &set, NULL, 0);
		for (size_t e = 0; e < events.count; e++)
			append(names, sizeof(names), "%s%s", e ? (l->json ? "\n" : ", ") : "",
			       events.events[e].name);
		event_list_free(&events);
		start_entry(l, preset->name, "", preset->description, NULL);
		if (!l->json) {
			print_paragraph(stdout, "      = ", names);
			continue;
		}
		json_lines(l->json, "events", names);
		json_close(l->json);
	}
	end_section(l);
}

static void list_metric(struct listing *l, struct table_metric source)
{
	struct rawpmu_error error;
	struct metric metric;
	const char *reason;

	if (!matches(l, source.name, source.description, source.groups))
		return;
	if (metric_compile(&l->catalog, &source, 0, &metric, &error))
		reason = error.text;
	else
		reason = metric.missing.code ? metric.missing.text : NULL;
	start_entry(l, source.name, source.groups, source.description, reason);
	if (l->json) {
		json_string(l->json, "formula", source.formula);
		json_string(l->json, "groups", source.groups);
		json_close(l->json);
	}
	metric_free(&metric);
}

static void list_metrics(struct listing *l)
{
	const struct table *table = catalog_table(&l->catalog);
	struct table_metric builtin;

	start_section(l, "metrics",
		      "Metrics (-M also takes a group in brackets, and topdown, topdown2 or "
		      "topdown3)");
	for (size_t i = 0; builtin_metric_at(&l->catalog.cpu, i, &builtin); i++)
		list_metric(l, builtin);
	for (size_t i = 0; i < table->metric_count; i++)
		if (!is_builtin_metric(table->metrics[i].name))
			list_metric(l, table->metrics[i]);
	end_section(l);
}

static void list_cpu(struct listing *l, const struct host *host, size_t index)
{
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
	list_metrics(l);
	end_section(l);
	if (l->catalog.problem.code)
		warn("only built-in names are listed, because %s", l->catalog.problem.text);
	catalog_free(&l->catalog);
}

static int run(int argc, char **argv)
{
	enum { OPTION_CPUID = FIRST_LONG_OPTION, OPTION_CPU };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "cpuid", required_argument, NULL, OPTION_CPUID },
		{ "cpu", required_argument, NULL, OPTION_CPU },
		{ 0 },
	};
	struct json json = { .out = stdout };
	struct listing listing = { 0 };
	const char *dump = NULL;
	int option, only = ANY_CPU;
	struct host host;

	while ((option = next_option(argc, argv, "", options)) >= 0) {
		if (option == OPTION_CPUID)
			dump = optarg;
		else if (option == OPTION_CPU)
			only = (int)number_option("--cpu", optarg, 0, MAX_CPUS - 1);
		else
			listing.json = &json;
	}
	listing.pattern = optind < argc ? trim(argv[optind++]) : "";
	refuse_extra_arguments(argc, argv);
	host = host_describe(dump, only);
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

const struct command list_command = { "list", "search the events and metrics", help, run };
