// SPDX-License-Identifier: MIT
#include "commands/profile/request.h"
#include "common/events/catalog.h"
#include "common/events/generic.h"
#include "common/events/list.h"
#include "common/events/rules.h"
#include "common/support/text.h"
#include "os/host.h"
#include "os/libpfm.h"
#include "os/memory.h"
#include "os/messages.h"
#include "probe/backends/perf_event.h"

#include <unistd.h>

/* The precise_ip that asks for no skid. The next level would confine an event to one counter. */
enum { NO_SKID = 2 };

struct request {
	struct catalog catalog;
	pid_t pid;
	struct perf_events events;
	struct buffer *notes;
};

/* Before Ice Lake, an event without PEBS is accepted as precise and then gives no samples. */
static bool can_be_precise(struct catalog *catalog, const struct event *event)
{
	const struct cpu *cpu = &catalog->cpu;
	const struct table *table;

	if (!event_is_hardware(event))
		return false;
	if (event_is_cycles(cpu, event) ||
	    cpu_is(cpu, FROM(SUNNY_COVE, PANTHER_COVE) | FROM(GRACEMONT, ARCTIC_WOLF)))
		return true;
	table = catalog_table(catalog);
	for (size_t i = 0; table && i < table->event_count; i++)
		if (table->events[i].pebs && table->events[i].config == event->config)
			return true;
	return false;
}

static int try_sampling(pid_t pid, struct perf_event_attr *attr, const char *name,
			struct rawpmu_error *error)
{
	int fd;

	attr->disabled = 1;
	attr->sample_period = 1 << 20;
	fd = perf_open(attr, pid, -1, -1, name, error);
	if (fd >= 0)
		close(fd);
	return MIN(fd, 0);
}

/* Raises @attr to the highest precision that the kernel accepts. */
static void ask_for_precision(struct request *r, const struct event *event,
			      struct perf_event_attr *attr)
{
	struct perf_event_attr precise = *attr;
	struct catalog *catalog = &r->catalog;

	/* Precise cycles go to IBS, which cannot leave a mode out. tally_samples() does that. */
	if (cpu_is(&catalog->cpu, ON_AMD))
		precise.exclude_user = precise.exclude_kernel = precise.exclude_hv = 0;
	for (precise.precise_ip = can_be_precise(catalog, event) ? NO_SKID : 0; precise.precise_ip;
	     precise.precise_ip--) {
		if (!try_sampling(r->pid, &precise, event->name, NULL)) {
			*attr = precise;
			return;
		}
	}
	if (event->precise)
		die(STATUS_UNMEASURED,
		    "%s cannot be sampled precisely here. That takes PEBS on Intel; on AMD it takes "
		    "IBS, the event cycles, and the right to sample the kernel. Drop :p to go on",
		    event->name);
}

/* Returns the name in characters that perf's parser allows, with no suffix. The caller frees it. */
static char *name_for_perf(const struct event *event)
{
	char *name = format_text("%s%s", is_digit(*event->name) ? "_" : "", event->name);
	char *suffix = strrchr(name, ':');
	unsigned int modes;

	if (suffix && parse_modes(suffix + 1, &modes, &(bool){ false }))
		*suffix = 0;
	for (char *at = name; *at; at++)
		if (!is_word_character(*at) && (at == name || !strchr(".-:=,", *at)))
			*at = '_';
	return name;
}

/* The name ends in the modes that were asked for, since under IBS the attributes cannot say. */
static char *spell_for_perf(const struct cpu *cpu, const struct event *event,
			    const struct perf_event_attr *attr)
{
	const char *pmu = !event_is_hardware(event) ? "software" : cpu->hybrid ? cpu->unit : "cpu";
	const char *only_mode = attr->exclude_kernel ? "u" : attr->exclude_user ? "k" : "";
	char *name = name_for_perf(event);
	char *argument = format_text("%s/config=0x%llx,config1=0x%llx,name='%s:%s'/%s%.*s", pmu,
				     attr->config, attr->config1, name, modes_name(event->modes),
				     only_mode, (int)attr->precise_ip, "ppp");

	free(name);
	return argument;
}

/* Returns false if the event needs a PMU and there is none. */
static bool request_event(struct request *r, const struct event *event)
{
	const struct cpu *cpu = &r->catalog.cpu;
	struct perf_event_attr attr;
	struct rawpmu_error error;
	int result = -ENODEV;

	/* Looking an unsupported generic event up again gives the reason why this PMU lacks it. */
	if (event->config & CONFIG_UNSUPPORTED && cpu->gp &&
	    generic_find(cpu, generic_name(event->config & 0xff, NULL), &(struct event){ 0 },
			 &error))
		die_of(&error);
	if (event->needs_module && cpu->gp)
		die(STATUS_UNMEASURED, "%s " NEEDS_MODULE ", so it cannot be sampled", event->name);
	perf_describe(cpu, event, &attr);
	if (cpu->gp || event->config & CONFIG_SOFTWARE)
		result = try_sampling(r->pid, &attr, event->name, &error);
	if (result == -ENODEV && event->precise)
		die(STATUS_UNMEASURED, "%s cannot be sampled precisely: there is no PMU",
		    event->name);
	if (result == -ENODEV && !(event->config & CONFIG_SOFTWARE))
		return false;
	if (result)
		die(STATUS_UNMEASURED, "%s", error.text);
	if (r->events.count == MAX_SAMPLED)
		die(STATUS_USAGE, "at most %d events can be sampled at once", MAX_SAMPLED);
	ask_for_precision(r, event, &attr);
	r->events.arguments[r->events.count++] = spell_for_perf(cpu, event, &attr);
	r->events.hardware_count += event_is_hardware(event);
	return true;
}

/* Returns false if any event was left out for want of a PMU. */
static bool request_list(struct request *r, const char *text)
{
	SCOPED_TEXT(encoded, encode_libpfm_names(&r->catalog, text));
	struct event_list list = { 0 };
	struct rawpmu_error error;
	bool all = true;

	if (event_list_parse(&r->catalog, encoded, MODE_USER, &list, &error))
		die_of(&error);
	if (!list.count)
		die(STATUS_USAGE, "-e names no event");
	for (size_t i = 0; i < list.count; i++)
		all &= request_event(r, &list.events[i]);
	if (all)
		add_event_caveats(&r->catalog.cpu, list.events, list.count, r->notes);
	event_list_free(&list);
	return all;
}

/* Returns the first CPU on which the process may run, or on which we may if @pid is 0. */
static int first_cpu_of(pid_t pid)
{
	struct cpu_mask mask = allowed_cpus();
	int cpu = 0;

	if (pid)
		sched_getaffinity(pid, sizeof(mask), mask.sets);
	while (cpu < MAX_CPUS - 1 && !mask_has(&mask, cpu))
		cpu++;
	return cpu;
}

struct perf_events request_events(const char *list, pid_t pid, int cpu, struct buffer *notes)
{
	/* On a hybrid, this one CPU decides which type of core is sampled. */
	struct host host = host_describe(NULL, cpu == ANY_CPU ? first_cpu_of(pid) : cpu);
	struct request r = { .pid = pid, .notes = notes };
	const struct cpu *core = host.cpus;

	list = list ?: "cycles";
	catalog_init(&r.catalog, core);
	r.catalog.lenient = true;
	r.events.has_pmu = request_list(&r, list) && core->gp;
	if (!r.events.count) {
		buffer_add_note(notes,
				"there is no PMU, so the software clock is sampled in place of %s",
				list);
		request_list(&r, "cpu-clock");
	} else if (!r.events.has_pmu) {
		buffer_add_note(notes, "there is no PMU, so only software events are sampled");
	}
	if (core->emulated)
		buffer_add_note(notes, EMULATED_NOTE);
	r.events.counters = __builtin_popcountll(core->gp);
	r.events.of_one_core_type = core->hybrid && r.events.hardware_count && cpu == ANY_CPU;
	if (r.events.of_one_core_type)
		buffer_add_note(notes, "only %s cores are sampled; --cpu chooses the type",
				uarch_name(core->uarch));
	catalog_free(&r.catalog);
	free(host.cpus);
	return r.events;
}

void perf_events_free(struct perf_events *events)
{
	for (unsigned int i = 0; i < events->count; i++)
		free(events->arguments[i]);
}
