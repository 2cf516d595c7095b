// SPDX-License-Identifier: MIT
/* Our events as perf's -e wants them, each as precise as the kernel will have it. */
#include "os/host.h"
#include "probe/backends/perf_event.h"
#include "commands/profile/profile.h"
#include "common/support/text.h"

#include <unistd.h>

enum { NO_SKID = 2 }; /* as precise_ip; 3 would confine an event to one counter */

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

static int try_sampling(const struct profile *p, struct perf_event_attr *attr, const char *name,
			struct rawpmu_error *error)
{
	int fd;

	attr->disabled = 1;
	attr->sample_period = 1 << 20;
	fd = perf_open(attr, p->pid, -1, -1, name, error);
	if (fd >= 0)
		close(fd);
	return MIN(fd, 0);
}

static void ask_for_precision(const struct profile *p, struct catalog *catalog,
			      const struct event *event, struct perf_event_attr *attr)
{
	struct perf_event_attr precise = *attr;

	/* Linux passes precise cycles on to IBS, which cannot leave a mode out. The reader does. */
	if (cpu_is(&catalog->cpu, ON_AMD))
		precise.exclude_user = precise.exclude_kernel = precise.exclude_hv = 0;
	for (precise.precise_ip = can_be_precise(catalog, event) ? NO_SKID : 0; precise.precise_ip;
	     precise.precise_ip--) {
		if (!try_sampling(p, &precise, event->name, NULL)) {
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

/* Of what perf's parser allows in a name, with the modes as its suffix. */
static void name_for_perf(const struct event *event, char *name, size_t size)
{
	unsigned int modes;
	char *suffix;

	copy_text(name, size - 4, is_digit(*event->name) ? "_" : "");
	append(name, size - 4, "%s", event->name);
	suffix = strrchr(name, ':');
	if (suffix && parse_modes(suffix + 1, &modes, &(bool){ false }))
		*suffix = 0;
	for (char *at = name; *at; at++)
		if (!is_word_character(*at) && (at == name || !strchr(".-:=,", *at)))
			*at = '_';
	append(name, size, ":%s", modes_name(event->modes));
}

static char *spell_for_perf(const struct cpu *cpu, const struct event *event,
			    const struct perf_event_attr *attr)
{
	const char *pmu = !event_is_hardware(event) ? "software" : cpu->hybrid ? cpu->unit : "cpu";
	char name[EVENT_NAME_SIZE];

	name_for_perf(event, name, sizeof(name));
	return format_text("%s/config=0x%llx,config1=0x%llx,name='%s'/%s%.*s", pmu, attr->config,
			   attr->config1, name,
			   attr->exclude_kernel ? "u" :
			   attr->exclude_user	? "k" :
						  "",
			   (int)attr->precise_ip, "ppp");
}

/* Returns false if it needs a PMU that is not there. */
static bool request_event(struct profile *p, struct catalog *catalog, const struct event *event)
{
	struct perf_event_attr attr;
	struct rawpmu_error error;
	int result = -ENODEV;

	if (event->config & CONFIG_UNSUPPORTED && catalog->cpu.gp &&
	    generic_find(&catalog->cpu, generic_name(event->config & 0xff, NULL),
			 &(struct event){ 0 }, &error))
		die_of(&error);
	perf_describe(&catalog->cpu, event, &attr);
	if (catalog->cpu.gp || event->config & CONFIG_SOFTWARE)
		result = try_sampling(p, &attr, event->name, &error);
	if (result == -ENODEV && event->precise)
		die(STATUS_UNMEASURED, "%s cannot be sampled precisely: there is no PMU",
		    event->name);
	if (result == -ENODEV && !(event->config & CONFIG_SOFTWARE))
		return false;
	if (result)
		die(STATUS_UNMEASURED, "%s", error.text);
	if (p->perf_event_count == MAX_SAMPLED)
		die(STATUS_USAGE, "at most %d events can be sampled at once", MAX_SAMPLED);
	ask_for_precision(p, catalog, event, &attr);
	p->perf_events[p->perf_event_count++] = spell_for_perf(&catalog->cpu, event, &attr);
	p->samples_hardware |= event_is_hardware(event);
	return true;
}

static bool request_list(struct profile *p, struct catalog *catalog, const char *text)
{
	struct event_list list = { 0 };
	struct rawpmu_error error;
	bool all = true;

	if (event_list_parse(catalog, text, MODE_USER, &list, &error))
		die_of(&error);
	if (!list.count)
		die(STATUS_USAGE, "-e names no event");
	for (size_t i = 0; i < list.count; i++)
		all &= request_event(p, catalog, &list.events[i]);
	if (all)
		note_event_caveats(&catalog->cpu, list.events, list.count, p->notes,
				   sizeof(p->notes));
	event_list_free(&list);
	return all;
}

/* On a hybrid, that decides which type of core is sampled. */
static int cpu_to_describe(const struct profile *p)
{
	struct cpu_mask mask = allowed_cpus();
	int cpu = 0;

	if (p->cpu != ANY_CPU)
		return p->cpu;
	if (p->pid)
		sched_getaffinity(p->pid, sizeof(mask), mask.sets);
	while (cpu < MAX_CPUS - 1 && !mask_has(&mask, cpu))
		cpu++;
	return cpu;
}

void request_events(struct profile *p)
{
	struct host host = host_describe(NULL, cpu_to_describe(p));
	const struct cpu *cpu = host.cpus;
	struct catalog catalog;

	catalog_init(&catalog, cpu);
	catalog.lenient = true;
	p->has_pmu = request_list(p, &catalog, p->events ? p->events : "cycles") && cpu->gp;
	if (!p->perf_event_count) {
		add_note(p, "there is no PMU, so the software clock is sampled in place of %s",
			 p->events ? p->events : "cycles");
		request_list(p, &catalog, "cpu-clock");
	} else if (!p->has_pmu) {
		add_note(p, "there is no PMU, so only software events are sampled");
	}
	if (cpu->emulated)
		add_note(p, EMULATED_NOTE);
	if (cpu->hybrid && p->samples_hardware && p->cpu == ANY_CPU)
		add_note(p, "only %s cores are sampled; --cpu chooses the type",
			 uarch_name(cpu->uarch));
	catalog_free(&catalog);
	free(host.cpus);
}
