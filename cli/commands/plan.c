// SPDX-License-Identifier: MIT
/* rawpmu plan: shows the counter and the round that each event would get on each core type. */
#include "options/options.h"
#include "os/host.h"
#include "os/libpfm.h"
#include "os/memory.h"
#include "os/messages.h"
#include "view/cpu.h"
#include "view/text.h"
#include "common/events/list.h"
#include "common/events/rules.h"
#include "common/metrics/select.h"
#include "common/placement/clash.h"
#include "common/placement/excess.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct {
	char *events, *metrics;
	const char *dump;
	int cpu;
	bool json;
} settings = { .cpu = ANY_CPU };

static const struct command_option options[] = {
	OPT_EVENTS(&settings.events, "events and presets (default: @default)"),
	OPT_METRICS(&settings.metrics, "metrics and groups, whose inputs are added to the events"),
	OPT_TEXT(0, "cpuid", "FILE", &settings.dump,
		 "plan for the host where `cpuid -r` or `cpuid -1 -r` printed FILE"),
	OPT_CPU(&settings.cpu, "only that CPU, and so only its core type"),
	OPT_JSON(&settings.json),
	OPT_END,
};

/* The plan for one core type. The output calls a round a pass. */
struct plan {
	struct catalog catalog;
	struct event_list events;
	struct metric_list metrics;
	struct assignment assignments[EVENTS_MAX];
	int rounds;
	struct buffer notes;
	struct rawpmu_error error; /* why there is no plan; .code is 0 if there is one */
};

static void note_limits(struct plan *plan)
{
	const struct cpu *cpu = &plan->catalog.cpu;
	struct buffer *notes = &plan->notes;

	if (cpu_is(cpu, ON_AMD) && cpu->gp)
		buffer_add_note(notes, "gp0 holds the CPU for the module, and counts only cycles");
	if (cpu->tsx_takes_counter3)
		buffer_add_note(notes, "gp3 is left alone, since TSX corrupts it on this CPU");
	add_event_caveats(cpu, plan->events.events, plan->events.count, notes);
	add_metric_caveats(&plan->metrics, notes);
}

static bool stays_within(const struct plan *plan, const struct counter_set *set)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		const struct assignment *assignment = &plan->assignments[i];

		if (!((assignment->fixed ? set->fixed : set->gp) & BIT(assignment->index)))
			return false;
	}
	return true;
}

/* A plan may use all of this core type's counters, but by default a session uses only @common. */
static void note_hybrid(struct plan *plan, const struct counter_set *common)
{
	const struct event_list *list = &plan->events;

	if (!stays_within(plan, common))
		buffer_add_note(&plan->notes, "this uses counters that other core types lack; %s",
				place_events(list->events, list->count, common, plan->rounds,
					     NULL) ?
					"a session will choose others" :
					"a session needs RAWPMU_OPT_ALL_COUNTERS");
}

static int place(struct plan *plan)
{
	const struct cpu *cpu = &plan->catalog.cpu;
	struct counter_set common = module_counters(cpu, false), all = module_counters(cpu, true);
	int result;

	place_drop_excess(&plan->events, &common, NULL);
	result = place_or_explain(&plan->events, &all, EVENTS_MAX, plan->assignments, &plan->error);
	if (result < 0 || !plan->events.count)
		return MIN(result, 0);
	plan->rounds = result;
	note_hybrid(plan, &common);
	return 0;
}

static void make_plan(struct plan *plan, const struct cpu *cpu)
{
	const char *events = settings.events		  ? settings.events :
			     settings.metrics || !cpu->gp ? "" :
							    "@default";
	struct rawpmu_error *error = &plan->error;

	catalog_init(&plan->catalog, cpu);
	SCOPED_TEXT(encoded, encode_libpfm_names(&plan->catalog, events));

	if (event_list_parse(&plan->catalog, encoded, MODE_USER, &plan->events, error) ||
	    (settings.metrics &&
	     (metric_list_parse(&plan->catalog, settings.metrics, &plan->metrics, error) ||
	      metric_list_add_inputs(&plan->metrics, MODE_USER, &plan->events, error))))
		return;
	if (!cpu->gp && plan->events.count)
		set_error(error, ENODEV,
			  "no PMU: CPU %d has no counters to plan for; plan for another host "
			  "with --cpuid FILE",
			  cpu->number);
	else if (!place(plan))
		note_limits(plan);
	if (plan->notes.failed)
		die_of_memory();
}

static void free_plan(struct plan *plan)
{
	buffer_free(&plan->notes);
	event_list_free(&plan->events);
	metric_list_free(&plan->metrics);
	catalog_free(&plan->catalog);
	free(plan);
}

/* The name of the assigned counter or, with an @offset of 1, of its partner in an AMD pair. */
static struct cell counter_name(const struct assignment *assignment, unsigned int offset)
{
	struct cell name;

	snprintf(name.text, sizeof(name.text), "%s%u", assignment->fixed ? "fixed" : "gp",
		 assignment->index + offset);
	return name;
}

static void print_round(const struct plan *plan, unsigned int round)
{
	struct grid grid = { .alignment = "llllll" };

	printf("\n  Pass %u of %d\n", round + 1, plan->rounds);
	grid_headings(&grid, "counter|event|mode|config|extra MSR|native event");
	for (size_t i = 0; i < plan->events.count; i++) {
		const struct event *event = &plan->events.events[i];
		const struct assignment *assignment = &plan->assignments[i];

		if (assignment->round != round)
			continue;
		grid_add(&grid, "%s%s%s", counter_name(assignment, 0).text,
			 event->paired ? "+" : "",
			 event->paired ? counter_name(assignment, 1).text : "");
		grid_add(&grid, "%s", event->name);
		grid_add(&grid, "%s", modes_name(event->modes));
		grid_add(&grid, "0x%" PRIx64, assignment->config);
		if (assignment->extra_msr)
			grid_add(&grid, "%#x=0x%" PRIx64, assignment->extra_msr,
				 event->extra_value);
		else
			grid_add(&grid, "-");
		grid_add(&grid, "%s", same_name(event->native, event->name) ? "" : event->native);
	}
	grid_print(&grid, stdout, "    ");
}

static void print_metric(const struct metric *metric)
{
	char *lead =
		format_text("    %*s%s: ", 2 * (int)MAX(metric->level, 1) - 2, "", metric->name);
	SCOPED_BUFFER(text);

	if (metric->missing.code)
		buffer_add(&text, "no value: %s", metric->missing.text);
	for (size_t i = 0; !metric->missing.code && i < metric->inputs.count; i++)
		buffer_add_item(&text, metric->inputs.events[i].name);
	print_paragraph(stdout, make_printable(lead), buffer_text(&text));
	free(lead);
}

static void print_pmu(const struct cpu *cpu)
{
	SCOPED_BUFFER(line);

	if (!cpu->gp) {
		printf("  No PMU\n");
		return;
	}
	buffer_add(&line, "%d programmable counters (", __builtin_popcount(cpu->gp));
	buffer_add_ranges(&line, cpu->gp);
	buffer_add(&line, "), %d fixed", __builtin_popcount(cpu->fixed));
	if (cpu->fixed) {
		buffer_add(&line, " (");
		buffer_add_ranges(&line, cpu->fixed);
		buffer_add(&line, ")");
	}
	printf("  PMU version %u: %s, %u bits\n", cpu->version, buffer_text(&line), cpu->width);
}

static void print_notes(const struct buffer *notes)
{
	SCOPED_TEXT(lines, format_text("%s", buffer_text(notes)));
	char *rest;

	printf("%s", *lines ? "\n" : "");
	for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		print_paragraph(stdout, "  Note: ", line);
}

static void print_plan(const struct plan *plan)
{
	print_pmu(&plan->catalog.cpu);
	for (int round = 0; round < plan->rounds; round++)
		print_round(plan, round);
	if (plan->error.code)
		return;
	printf("%s", plan->metrics.count ? "\n  Metrics and their inputs\n" : "");
	for (size_t i = 0; i < plan->metrics.count; i++)
		print_metric(&plan->metrics.metrics[i]);
	print_notes(&plan->notes);
}

static void json_assignment(struct json *json, const struct event *event,
			    const struct assignment *assignment, size_t position)
{
	json_object(json, NULL);
	json_string(json, "event", event->name);
	json_count(json, "position", (int64_t)position);
	json_string(json, "native", *event->native ? event->native : NULL);
	json_string(json, "modes", modes_name(event->modes));
	json_string(json, "counter", counter_name(assignment, 0).text);
	json_string(json, "merged_counter",
		    event->paired ? counter_name(assignment, 1).text : NULL);
	json_hex(json, "config", assignment->config, true);
	json_hex(json, "extra_msr", assignment->extra_msr, assignment->extra_msr);
	json_hex(json, "extra_value", event->extra_value, assignment->extra_msr);
	json_close(json);
}

static void json_metric(struct json *json, const struct metric *metric)
{
	json_object(json, NULL);
	json_string(json, "name", metric->name);
	json_count(json, "level", metric->level ? metric->level : RAWPMU_NO_COUNT);
	json_array(json, "inputs");
	for (size_t i = 0; !metric->missing.code && i < metric->inputs.count; i++)
		json_string(json, NULL, metric->inputs.events[i].name);
	json_close(json);
	json_string(json, "reason", metric->missing.code ? metric->missing.text : NULL);
	json_close(json);
}

static void json_plan(struct json *json, const struct cpu *cpu, const struct plan *plan)
{
	json_object(json, NULL);
	json_cpu_members(json, cpu);
	json_count(json, "version", cpu->gp ? cpu->version : RAWPMU_NO_COUNT);
	json_count(json, "width", cpu->gp ? cpu->width : RAWPMU_NO_COUNT);
	json_count(json, "programmable", __builtin_popcount(cpu->gp));
	json_array(json, "fixed");
	for_each_bit(index, cpu->fixed)
		json_unsigned(json, NULL, index);
	json_close(json);
	json_array(json, "passes");
	for (int round = 0; round < plan->rounds; round++) {
		json_array(json, NULL);
		for (size_t i = 0; i < plan->events.count; i++)
			if ((int)plan->assignments[i].round == round)
				json_assignment(json, &plan->events.events[i],
						&plan->assignments[i], i);
		json_close(json);
	}
	json_close(json);
	json_array(json, "metrics");
	for (size_t i = 0; i < plan->metrics.count; i++)
		json_metric(json, &plan->metrics.metrics[i]);
	json_close(json);
	json_lines(json, "notes", buffer_text(&plan->notes));
	json_string(json, "error", plan->error.code ? plan->error.text : NULL);
	json_close(json);
}

static void print_plans(const struct host *host, struct plan **plans)
{
	struct json json = { .out = stdout };

	if (settings.json) {
		json_object(&json, NULL);
		json_array(&json, "cpus");
		for (size_t i = 0; i < host->count; i++)
			json_plan(&json, &host->cpus[i], plans[i]);
		json_close(&json);
		json_close(&json);
	}
	for (size_t i = 0; !settings.json && i < host->count; i++) {
		if (!first_of_type(host, i))
			continue;
		printf("%s", i ? "\n" : "");
		print_cpu_type(stdout, host, i);
		print_plan(plans[i]);
	}
}

/* CPUs of one core type share a plan. A failure for one type does not hide another's plan. */
static int plan_host(const struct host *host)
{
	struct plan **plans = allocate(host->count, sizeof(struct plan *));
	int status = STATUS_DONE;
	bool any_worked = false;

	for (size_t i = 0; i < host->count; i++) {
		for (size_t j = 0; j < i && !plans[i]; j++)
			if (cpu_same_type(&host->cpus[j], &host->cpus[i]))
				plans[i] = plans[j];
		if (!plans[i])
			make_plan(plans[i] = allocate(1, sizeof(struct plan)), &host->cpus[i]);
		any_worked |= !plans[i]->error.code;
	}
	if (any_worked)
		print_plans(host, plans);
	for (size_t i = 0; i < host->count; i++) {
		struct plan *plan = plans[i];

		if (!first_of_type(host, i))
			continue;
		if (plan->error.code) {
			warn("%s%s", plan->error.text,
			     any_worked ? " (--cpu N plans for one core type)" : "");
			status = status_of(&plan->error);
		}
		free_plan(plan);
	}
	free(plans);
	return status;
}

static int run(char **arguments)
{
	struct host host;
	int status;

	refuse_arguments(arguments);
	host = host_describe(settings.dump, settings.cpu);
	status = plan_host(&host);
	free(host.cpus);
	return status;
}

const struct command plan_command = {
	.name = "plan",
	.summary = "show where a set of events would be placed",
	.usage = "rawpmu plan [-e EVENTS] [-M METRICS] [--cpuid FILE] [--cpu N] [--json]",
	.description =
		"Shows the PMU, and the counter and the pass that each event would get. Touches no counter.",
	.options = options,
	.run = run,
};
