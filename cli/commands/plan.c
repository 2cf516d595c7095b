// SPDX-License-Identifier: MIT
#include "os/host.h"
#include "common/metrics/metric.h"
#include "view/text.h"
#include "common/placement/place.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
	"Usage: rawpmu plan [-e EVENTS] [-M METRICS] [--cpuid FILE] [--cpu N] [--json]\n\n"
	"Shows the PMU, and the counter and the pass that each event would get. Touches no counter.\n\n"
	"  -e, --event LIST    events and presets (default: @default)\n"
	"  -M, --metrics LIST  metrics and groups, whose inputs are added to the events\n"
	"      --cpuid FILE    plan for the host where `cpuid -r` or `cpuid -1 -r` printed FILE\n"
	"      --cpu N         only that CPU, and so only its core type\n"
	"      --json          print JSON\n";

struct request {
	char *events, *metrics;
	bool json;
};

struct plan {
	struct catalog catalog;
	struct event_list events;
	struct metric_list metrics;
	struct assignment assignments[EVENTS_MAX];
	int passes;
	char notes[4096];
	struct rawpmu_error error;
};

static void note_limits(struct plan *plan)
{
	const struct cpu *cpu = &plan->catalog.cpu;
	size_t size = sizeof(plan->notes);

	if (cpu_is(cpu, ON_AMD) && cpu->gp)
		append(plan->notes, size,
		       "gp0 holds the CPU for the module, and counts only cycles\n");
	if (cpu->tsx_takes_counter3)
		append(plan->notes, size, "gp3 is left alone, since TSX corrupts it on this CPU\n");
	note_event_caveats(cpu, plan->events.events, plan->events.count, plan->notes, size);
	note_metric_caveats(&plan->metrics, plan->notes, size);
}

static void note_hybrid(struct plan *plan, const struct counter_set *common)
{
	const struct event_list *list = &plan->events;
	bool beyond = false;

	for (size_t i = 0; i < list->count; i++)
		beyond |= !((plan->assignments[i].fixed ? common->fixed : common->gp) >>
				    plan->assignments[i].index &
			    1);
	if (beyond)
		append(plan->notes, sizeof(plan->notes),
		       "this uses counters that other core types lack; %s\n",
		       place_events(list->events, list->count, common, plan->passes, NULL) ?
			       "a session will choose others" :
			       "a session needs RAWPMU_OPT_ALL_COUNTERS");
}

static int place(struct plan *plan)
{
	const struct cpu *cpu = &plan->catalog.cpu;
	struct counter_set common = module_counters(cpu, false), all = module_counters(cpu, true);
	int result;

	place_trim(&plan->events, &common, NULL, 0);
	result = place_or_explain(&plan->events, &all, EVENTS_MAX, plan->assignments, &plan->error);
	if (result < 0 || !plan->events.count)
		return MIN(result, 0);
	plan->passes = result;
	note_hybrid(plan, &common);
	return 0;
}

static void make_plan(struct plan *plan, const struct cpu *cpu, const struct request *request)
{
	const char *events = request->events		  ? request->events :
			     request->metrics || !cpu->gp ? "" :
							    "@default";
	struct rawpmu_error *error = &plan->error;

	catalog_init(&plan->catalog, cpu);
	if (event_list_parse(&plan->catalog, events, MODE_USER, &plan->events, error) ||
	    (request->metrics &&
	     (metric_list_parse(&plan->catalog, request->metrics, &plan->metrics, error) ||
	      metric_list_add_inputs(&plan->metrics, MODE_USER, &plan->events, error))))
		return;
	if (!cpu->gp && plan->events.count)
		set_error(error, ENODEV,
			  "no PMU: CPU %d has no counters to plan for; plan for another host "
			  "with --cpuid FILE",
			  cpu->number);
	else if (!place(plan))
		note_limits(plan);
}

static struct cell counter_name(const struct assignment *assignment, unsigned int offset)
{
	struct cell name;

	snprintf(name.text, sizeof(name.text), "%s%u", assignment->fixed ? "fixed" : "gp",
		 assignment->index + offset);
	return name;
}

static void print_pass(const struct plan *plan, unsigned int pass)
{
	struct grid grid = { .alignment = "llllll" };

	printf("\n  Pass %u of %d\n", pass + 1, plan->passes);
	grid_headings(&grid, "counter|event|mode|config|extra MSR|native event");
	for (size_t i = 0; i < plan->events.count; i++) {
		const struct event *event = &plan->events.events[i];
		const struct assignment *assignment = &plan->assignments[i];

		if (assignment->round != pass)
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
	char text[4096] = "";

	if (metric->missing.code)
		append(text, sizeof(text), "no value: %s", metric->missing.text);
	for (size_t i = 0; !metric->missing.code && i < metric->inputs.count; i++)
		append(text, sizeof(text), "%s%s", i ? ", " : "", metric->inputs.events[i].name);
	print_paragraph(stdout, make_printable(lead), text);
	free(lead);
}

static void print_plan(struct plan *plan)
{
	const struct cpu *cpu = &plan->catalog.cpu;
	char gp[128] = "", fixed[128] = "", *rest;

	append_ranges(gp, sizeof(gp), cpu->gp);
	append_ranges(fixed, sizeof(fixed), cpu->fixed);
	if (cpu->gp)
		printf("  PMU version %u: %d programmable counters (%s), %d fixed%s%s%s, %u bits\n",
		       cpu->version, __builtin_popcount(cpu->gp), gp,
		       __builtin_popcount(cpu->fixed), *fixed ? " (" : "", fixed, *fixed ? ")" : "",
		       cpu->width);
	else
		printf("  No PMU\n");
	for (int pass = 0; pass < plan->passes; pass++)
		print_pass(plan, pass);
	if (plan->error.code)
		return;
	printf("%s", plan->metrics.count ? "\n  Metrics and their inputs\n" : "");
	for (size_t i = 0; i < plan->metrics.count; i++)
		print_metric(&plan->metrics.metrics[i]);
	printf("%s", *plan->notes ? "\n" : "");
	for (char *line = strtok_r(plan->notes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		print_paragraph(stdout, "  Note: ", line);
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
	for (int pass = 0; pass < plan->passes; pass++) {
		json_array(json, NULL);
		for (size_t i = 0; i < plan->events.count; i++)
			if ((int)plan->assignments[i].round == pass)
				json_assignment(json, &plan->events.events[i],
						&plan->assignments[i], i);
		json_close(json);
	}
	json_close(json);
	json_array(json, "metrics");
	for (size_t i = 0; i < plan->metrics.count; i++)
		json_metric(json, &plan->metrics.metrics[i]);
	json_close(json);
	json_lines(json, "notes", plan->notes);
	json_string(json, "error", plan->error.code ? plan->error.text : NULL);
	json_close(json);
}

static void print_plans(const struct host *host, struct plan **plans, bool as_json)
{
	struct json json = { .out = stdout };

	if (as_json) {
		json_object(&json, NULL);
		json_array(&json, "cpus");
		for (size_t i = 0; i < host->count; i++)
			json_plan(&json, &host->cpus[i], plans[i]);
		json_close(&json);
		json_close(&json);
	}
	for (size_t i = 0; !as_json && i < host->count; i++) {
		if (!first_of_type(host, i))
			continue;
		printf("%s", i ? "\n" : "");
		print_cpu_type(stdout, host, i);
		print_plan(plans[i]);
	}
}

/* One core type's refusal still leaves the other's plan worth seeing. */
static int plan_host(const struct host *host, const struct request *request)
{
	struct plan **plans = allocate(host->count, sizeof(struct plan *));
	int status = STATUS_DONE;
	bool any_worked = false;

	for (size_t i = 0; i < host->count; i++) {
		for (size_t j = 0; j < i && !plans[i]; j++)
			if (cpu_same_type(&host->cpus[j], &host->cpus[i]))
				plans[i] = plans[j];
		if (!plans[i])
			make_plan(plans[i] = allocate(1, sizeof(struct plan)), &host->cpus[i],
				  request);
		any_worked |= !plans[i]->error.code;
	}
	if (any_worked)
		print_plans(host, plans, request->json);
	for (size_t i = 0; i < host->count; i++) {
		struct plan *plan = plans[i];

		if (!first_of_type(host, i))
			continue;
		if (plan->error.code) {
			warn("%s%s", plan->error.text,
			     any_worked ? " (--cpu N plans for one core type)" : "");
			status = status_of(&plan->error);
		}
		event_list_free(&plan->events);
		metric_list_free(&plan->metrics);
		catalog_free(&plan->catalog);
		free(plan);
	}
	free(plans);
	return status;
}

static int run(int argc, char **argv)
{
	enum { OPTION_CPUID = FIRST_LONG_OPTION, OPTION_CPU };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "event", required_argument, NULL, 'e' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "cpuid", required_argument, NULL, OPTION_CPUID },
		{ "cpu", required_argument, NULL, OPTION_CPU },
		{ 0 },
	};
	struct request request = { 0 };
	const char *dump = NULL;
	int option, only = ANY_CPU, status;
	struct host host;

	while ((option = next_option(argc, argv, "e:M:", options)) >= 0) {
		if (option == 'e' || option == 'M')
			add_to_list(option == 'e' ? &request.events : &request.metrics, optarg);
		else if (option == OPTION_CPUID)
			dump = optarg;
		else if (option == OPTION_CPU)
			only = (int)number_option("--cpu", optarg, 0, MAX_CPUS - 1);
		else
			request.json = true;
	}
	refuse_extra_arguments(argc, argv);
	host = host_describe(dump, only);
	status = plan_host(&host, &request);
	free(host.cpus);
	free(request.events);
	free(request.metrics);
	return status;
}

const struct command plan_command = { "plan", "show where a set of events would be placed", help,
				      run };
