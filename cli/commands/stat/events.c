// SPDX-License-Identifier: MIT
#include "commands/stat/events.h"
#include "commands/stat/refer.h"
#include "common/events/generic.h"
#include "common/events/list.h"
#include "common/events/rules.h"
#include "common/metrics/select.h"
#include "common/placement/counters.h"
#include "common/placement/excess.h"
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

static int fill_kind(struct core_kind *kind, const struct stat_request *request, unsigned int modes,
		     struct rawpmu_error *error)
{
	const char *software = request->of_cpus ? software_of_cpus : software_of_tasks;
	struct counter_set counters = module_counters(&kind->catalog.cpu, true);
	bool defaults = !request->events && !request->no_defaults;
	int result = 0;

	if (defaults)
		add_missing(kind, software, modes);
	if (request->events || (defaults && !request->metrics))
		result = parse_leniently(kind, request->events ?: hardware, modes, &kind->events,
					 error);
	for (int level = 0; !result && level < MIN(request->detail, (int)ARRAY_SIZE(details));
	     level++)
		add_missing(kind, details[level], modes);
	if (!result && request->metrics)
		result = metric_list_parse(&kind->catalog, request->metrics, &kind->metrics, error);
	if (!result && request->metrics)
		result = metric_list_add_inputs(&kind->metrics, modes, &kind->events, error);
	if (result)
		return result;

	counters.no_kernel = modes == MODE_USER;
	if (counters.gp)
		place_drop_excess(&kind->events, &counters, NULL);
	/* A script that names its events expects those lines and no more. */
	if (!prints_rows(request) && !request->no_defaults)
		add_missing(kind, software, modes);
	return metric_list_implied(&kind->catalog, kind->events.events, kind->events.count,
				   &kind->implied, error);
}

static void refuse_precise_events(const struct core_kind *kind)
{
	for_each_item(event, kind->events.events, kind->events.count)
		if (event->precise)
			die(STATUS_USAGE, "event '%s': :p is for sampling; see `rawpmu profile`",
			    event->name);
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
		struct rawpmu_error reason;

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

static void add_kind(struct stat_job *job, const struct cpu *cpu, unsigned int modes)
{
	struct counting *counting = &job->counting;
	struct rawpmu_error error = { 0 };
	struct core_kind kind = { 0 };

	catalog_init(&kind.catalog, cpu);
	if (fill_kind(&kind, job->request, modes, &error))
		die(status_of(&error), "%s%s", error.text,
		    cpu->hybrid ? ". On a hybrid, --pin or -C keeps to one type of core" : "");
	refuse_precise_events(&kind);
	refuse_other_modes(&kind, job->request->modes);
	note_caveats(&kind, &counting->notes);
	push(counting->kinds, counting->kind_count, kind);
}

void choose_events(struct stat_job *job, const struct host *host)
{
	unsigned int modes = job->request->modes ?:
				     MODE_USER | (perf_may_count_kernel() ? MODE_KERNEL : 0);

	for_each_item(cpu, host->cpus, host->count)
		if (!kind_of(&job->counting, cpu))
			add_kind(job, cpu, modes);
}
