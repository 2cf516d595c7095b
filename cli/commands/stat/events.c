// SPDX-License-Identifier: MIT
/* What to count on each type of core. */
#include "probe/backends/perf_event.h"
#include "commands/stat/stat.h"
#include "common/support/text.h"

#include <string.h>

static const char software[] = "task-clock,context-switches,cpu-migrations,page-faults";
static const char software_of_cpus[] = "cpu-clock,context-switches,cpu-migrations,page-faults";
/* These leave a counter for the NMI watchdog. */
static const char hardware[] = "cycles,instructions,branches,branch-misses,cache-misses";
static const char *const details[] = {
	"cache-references,L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-load-misses,dTLB-load-misses,iTLB-load-misses",
};

/*
 * Adds those that are not there yet. Switches and migrations happen in the kernel, so :u would hide
 * them.
 */
static void add_missing(const struct stat_job *job, struct kind *kind, const char *text)
{
	struct event_list more = { 0 };
	struct rawpmu_error error;

	if (event_list_parse(&kind->catalog, text, job->default_modes, &more, &error))
		die_of(&error);
	for (size_t i = 0; i < more.count; i++)
		if (event_find_same(kind->events.events, kind->events.count, &more.events[i],
				    !event_is_hardware(&more.events[i])) < 0 &&
		    event_list_add(&kind->events, &more.events[i], &error))
			die_of(&error);
	event_list_free(&more);
}

static int parse_kind(struct stat_job *job, struct kind *kind, struct rawpmu_error *error)
{
	const char *clocks = job->of_cpus ? software_of_cpus : software;
	struct counter_set set = module_counters(&kind->catalog.cpu, true);
	int result = 0;

	kind->catalog.lenient = true;
	if (!job->events)
		add_missing(job, kind, clocks);
	if (job->events || !job->metrics)
		result = event_list_parse(&kind->catalog, job->events ? job->events : hardware,
					  job->default_modes, &kind->events, error);
	for (int level = 0; !result && level < MIN(job->detail, (int)ARRAY_SIZE(details)); level++)
		add_missing(job, kind, details[level]);
	kind->catalog.lenient = false;
	if (!result && job->metrics)
		result = metric_list_parse(&kind->catalog, job->metrics, &kind->metrics, error) ?:
				 metric_list_add_inputs(&kind->metrics, job->default_modes,
							&kind->events, error);
	set.no_kernel = job->default_modes == MODE_USER;
	if (set.gp)
		place_trim(&kind->events, &set, NULL, 0);
	kind->catalog.lenient = true;
	/* A script that names its events expects those lines and no more. */
	if (!result && (!job->separator || !job->events))
		add_missing(job, kind, clocks);
	kind->catalog.lenient = false;
	return result ? result :
			metric_list_implied(&kind->catalog, kind->events.events, kind->events.count,
					    &kind->implied, error);
}

static void note_caveats(struct stat_job *job, const struct kind *kind)
{
	const struct cpu *cpu = &kind->catalog.cpu;

	if (cpu->emulated)
		add_note(job, EMULATED_NOTE);
	for_each_item(event, kind->events.events, kind->events.count) {
		struct rawpmu_error reason;

		if (event->precise)
			die(STATUS_USAGE, "event '%s': :p is for sampling; see `rawpmu profile`",
			    event->name);
		if (cpu->gp && event->config & CONFIG_UNSUPPORTED &&
		    generic_find(cpu, generic_name(event->config & 0xff, NULL),
				 &(struct event){ 0 }, &reason))
			add_note(job, "%s", reason.text);
	}
	note_event_caveats(cpu, kind->events.events, kind->events.count, job->notes,
			   sizeof(job->notes));
	note_metric_caveats(&kind->metrics, job->notes, sizeof(job->notes));
}

struct kind *kind_of(const struct stat_job *job, const struct cpu *cpu)
{
	for (size_t i = 0; i < job->kind_count; i++)
		if (cpu_same_type(&job->kinds[i].catalog.cpu, cpu))
			return &job->kinds[i];
	return NULL;
}

void choose_events(struct stat_job *job, const struct host *host)
{
	struct rawpmu_error error = { 0 };

	job->default_modes = MODE_USER | (perf_may_count_kernel() ? MODE_KERNEL : 0);
	job->kinds = allocate(host->count, sizeof(*job->kinds));
	for_each_item(cpu, host->cpus, host->count) {
		struct kind *kind = &job->kinds[job->kind_count];
		bool wanted = job->pin != ANY_CPU ?
				      cpu->number == job->pin :
				      !job->of_cpus || mask_has(&job->cpus, cpu->number);

		if (!wanted || kind_of(job, cpu))
			continue;
		catalog_init(&kind->catalog, cpu);
		if (parse_kind(job, kind, &error))
			die(status_of(&error), "%s%s", error.text,
			    cpu->hybrid ? ". On a hybrid, --pin or -C keeps to one type of core" :
					  "");
		note_caveats(job, kind);
		job->kind_count++;
	}
}
