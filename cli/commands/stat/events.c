// SPDX-License-Identifier: MIT
#include "commands/stat/events.h"
#include "analysis/system/bandwidth.h"
#include "analysis/system/extension.h"
#include "commands/stat/refer.h"
#include "commands/stat/reshape.h"
#include "common/events/generic.h"
#include "common/events/list.h"
#include "common/events/rules.h"
#include "common/metrics/builtin.h"
#include "common/metrics/select.h"
#include "common/placement/counters.h"
#include "common/placement/excess.h"
#include "common/support/text.h"
#include "os/libpfm.h"
#include "os/memory.h"
#include "os/messages.h"
#include "probe/backends/perf_event.h"

static const char software_of_tasks[] = "task-clock,context-switches,cpu-migrations,page-faults";
static const char software_of_cpus[] = "cpu-clock,context-switches,cpu-migrations,page-faults";
/* The default events leave a counter for the NMI watchdog. */
static const char hardware[] = "cycles,instructions,branches,branch-misses,cache-misses";
static const char *const details[] = {
	"cache-references,L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-load-misses,dTLB-load-misses,iTLB-load-misses",
	"L1-icache-loads,dTLB-loads,iTLB-loads",
};

/* Only stat accepts software events, and generic events that the CPU lacks. */
static int parse_leniently(struct core_kind *kind, const char *text, unsigned int modes,
			   struct event_list *list, struct rawpmu_error *error)
{
	int result;

	kind->catalog.lenient = true;
	result = event_list_parse(&kind->catalog, text, modes, list, error);
	kind->catalog.lenient = false;
	return result;
}

/* Adds those of our own events that the kind lacks. A software event in any mode will do. */
static void add_missing(struct core_kind *kind, const char *text, unsigned int modes)
{
	struct event_list more = { 0 };
	struct rawpmu_error error;

	if (parse_leniently(kind, text, modes, &more, &error))
		die_of(&error);
	for_each_item(event, more.events, more.count)
		if (event_find_same(kind->events.events, kind->events.count, event,
				    !event_is_hardware(event)) < 0 &&
		    event_list_add(&kind->events, event, &error))
			die_of(&error);
	event_list_free(&more);
}

bool asks_for_bandwidth(const struct stat_request *request)
{
	SCOPED_TEXT(copy, format_text("%s", request->metrics ?: ""));
	char *rest;

	for (char *name = strtok_r(copy, ", \t\r\n", &rest); name;
	     name = strtok_r(NULL, ", \t\r\n", &rest))
		if (is_bandwidth_metric(name))
			return true;
	return false;
}

void imply_targets(struct stat_request *request)
{
	if (!asks_for_bandwidth(request) || request->task_count || request->pin != ANY_CPU ||
	    request->grouping == BY_THREAD || (!request->of_cpus && request->events))
		return;
	if (!request->of_cpus)
		request->cpus = online_cpus();
	request->of_cpus = true;
	if (!request->grouping && !request->compare)
		request->grouping = BY_SOCKET;
}

static int choose_metrics(struct core_kind *kind, const struct stat_request *request,
			  struct rawpmu_error *error)
{
	struct rawpmu_error reason = { 0 };
	int result = 0;

	if (asks_for_bandwidth(request))
		result = add_bandwidth_metrics(&kind->catalog, &reason, error);
	if (reason.code)
		die(STATUS_UNMEASURED, "cannot count memory bandwidth: %s", reason.text);
	if (!result && request->metrics)
		result = metric_list_parse(&kind->catalog, request->metrics, &kind->metrics, error);
	return result;
}

static void tell_uncore_apart(const struct event_list *events, bool *has_uncore, bool *has_other)
{
	for_each_item(event, events->events, events->count)
		*(event_is_uncore(event) ? has_uncore : has_other) |= !event_is_time(event);
}

/* Counting only the uncore need not interrupt every CPU, as our own software events would. */
static bool counts_only_uncore(const struct core_kind *kind)
{
	bool has_uncore = false, has_other = false;

	tell_uncore_apart(&kind->events, &has_uncore, &has_other);
	for_each_item(metric, kind->metrics.metrics, kind->metrics.count)
		tell_uncore_apart(&metric->inputs, &has_uncore, &has_other);
	return has_uncore && !has_other;
}

static int fill_kind(struct core_kind *kind, const struct stat_request *request, unsigned int modes,
		     struct rawpmu_error *error)
{
	const char *software = request->of_cpus ? software_of_cpus : software_of_tasks;
	struct counter_set counters = module_counters(&kind->catalog.cpu, true);
	bool defaults = !request->events && !request->no_defaults;
	SCOPED_TEXT(named, encode_libpfm_names(&kind->catalog, request->events ?: hardware));
	struct event_list *events = &kind->events;
	int result = choose_metrics(kind, request, error);

	if (result)
		return result;
	if (defaults && !counts_only_uncore(kind))
		add_missing(kind, software, modes);
	if (request->events || (defaults && !request->metrics))
		result = parse_leniently(kind, named, modes, events, error);
	for (int level = 0; !result && level < MIN(request->detail, (int)ARRAY_SIZE(details));
	     level++)
		add_missing(kind, details[level], modes);
	/* These would take a CPU from the module, since only perf can encode them. */
	if (!result && request->detail >= 3 && !request->of_cpus && request->pin == ANY_CPU)
		add_missing(kind, "L1-dcache-prefetches,L1-dcache-prefetch-misses", modes);
	result = result ?: metric_list_add_inputs(&kind->metrics, modes, events, error);
	if (result)
		return result;

	counters.no_kernel = modes == MODE_USER;
	if (counters.gp)
		place_drop_excess(events, &counters, NULL);
	/* A script that names its events expects those lines and no more. */
	if (!prints_rows(request) && !request->no_defaults && !counts_only_uncore(kind))
		add_missing(kind, software, modes);
	return metric_list_implied(&kind->catalog, events->events, events->count, &kind->implied,
				   error);
}

/* perf would count cycles:k in user mode under --all-user, and still call it cycles:k. */
static void refuse_other_modes(const struct core_kind *kind, unsigned int modes)
{
	for_each_item(event, kind->events.events, kind->events.count)
		if (modes && event->modes != modes && event_is_hardware(event))
			refer_to_perf("the modes of event '%s' contradict --all-%s", event->name,
				      modes == MODE_USER ? "user" : "kernel");
}

static void note_caveats(const struct core_kind *kind, struct buffer *notes)
{
	const struct cpu *cpu = &kind->catalog.cpu;

	if (cpu->emulated)
		buffer_add_note(notes, EMULATED_NOTE);
	for_each_item(event, kind->events.events, kind->events.count) {
		const char *suffix = strchr(event->name, ':') ?: "";
		struct rawpmu_error reason;

		if (!event->modifiers && event_is_hardware(event) &&
		    (!strcmp(suffix, ":e") || !strcmp(suffix, ":I")))
			buffer_add_note(
				notes,
				"in %s, %s means %s, as in libpfm; for perf's meaning, put it "
				"after a group's braces",
				event->name, suffix, suffix[1] == 'e' ? "edge" : "invert");
		if (event->system && event->system->source == FROM_TRACEPOINTS &&
		    !(event->modes & MODE_KERNEL))
			buffer_add_note(notes,
					"kernel mode is not being counted, so a tracepoint has "
					"only the hits that come straight from user mode");
		/* Looking an unsupported event up again gives the reason. */
		if (cpu->gp && event->config & CONFIG_UNSUPPORTED &&
		    catalog_check_generic(cpu, generic_name(event->config & 0xff, NULL), &reason))
			buffer_add_note(notes, "%s", reason.text);
	}
	add_event_caveats(cpu, kind->events.events, kind->events.count, notes);
	add_metric_caveats(&kind->metrics, notes);
}

struct core_kind *kind_of(const struct counting *counting, const struct cpu *cpu)
{
	for (size_t i = 0; i < counting->kind_count; i++)
		if (cpu_same_type(&counting->kinds[i].catalog.cpu, cpu))
			return &counting->kinds[i];
	return NULL;
}

static void refuse_events(const struct cpu *cpu, const struct rawpmu_error *error)
{
	const char *advice = cpu->hybrid ? ". On a hybrid, --pin or -C keeps to one type of core" :
					   "";

	/* A suggestion is of more use than the same misspelling given to perf. */
	if (status_of(error) != STATUS_USAGE || contains(error->text, "did you mean"))
		die(status_of(error), "%s%s", error->text, advice);
	refer_to_perf("%s%s", error->text, advice);
}

static void add_kind(struct stat_job *job, const struct cpu *cpu, unsigned int modes)
{
	struct counting *counting = &job->counting;
	struct rawpmu_error error = { 0 };
	struct core_kind kind = { 0 };

	catalog_init(&kind.catalog, cpu);
	kind.catalog.extension = &job->system.extension;
	if (fill_kind(&kind, job->request, modes, &error))
		refuse_events(cpu, &error);
	reshape_events(&kind, job->request);
	refuse_other_modes(&kind, job->request->modes);
	note_caveats(&kind, &counting->notes);
	push(counting->kinds, counting->kind_count, kind);
}

static void describe_system(struct system *system, const struct stat_request *request,
			    const struct host *host)
{
	struct cpu_mask unnamed = online_cpus();
	SCOPED_BUFFER(types);

	system_init(system);
	for (size_t i = 0; i < host->count; i++)
		if (host->cpus[i].hybrid && first_of_type(host, i))
			buffer_add(&types, "%s,", host->cpus[i].unit);
	copy_text(system->core_types, sizeof(system->core_types), buffer_text(&types));
	mask_remove_all(&unnamed, &request->cpus);
	if (request->grouping == BY_SOCKET || (!request->grouping && request->pin != ANY_CPU))
		system->sockets_in_a_line = 1;
	else if (request->grouping || (request->of_cpus && mask_last(&unnamed) != ANY_CPU))
		system->sockets_in_a_line = system->sockets_in_a_line == 1 && !request->grouping;
}

void choose_events(struct stat_job *job, const struct host *host)
{
	unsigned int modes = job->request->modes ?:
				     MODE_USER | (perf_may_count_kernel() ? MODE_KERNEL : 0);

	describe_system(&job->system, job->request, host);
	for_each_item(cpu, host->cpus, host->count)
		if (!kind_of(&job->counting, cpu))
			add_kind(job, cpu, modes);
}
