// SPDX-License-Identifier: MIT
/* What is counted, and counting it with perf where the module does not. */
#include "os/child.h"
#include "os/rings.h"
#include "probe/backends/perf_event.h"
#include "probe/session/session.h"
#include "commands/stat/stat.h"
#include "common/support/array.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <dirent.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

static void place(struct stat_job *job, struct target *t)
{
	struct counter_set set = module_counters(&t->kind->catalog.cpu, true);
	struct rawpmu_error error;
	int passes;

	set.cycles_only = 0;
	if (t->cpu != ANY_CPU && module_claim(job, t))
		set = device_counters(&t->claim);
	/*
	 * ref-cycles and the like have only one counter, so the watchdog cannot always be allowed
	 * for.
	 */
	else if (read_number_setting(0, "/proc/sys/kernel/nmi_watchdog") &&
		 place_events(t->placed.events, t->placed.count,
			      (struct counter_set[]){ beside_watchdog(set) }, EVENTS_MAX, NULL))
		set = beside_watchdog(set);
	passes = place_or_explain(&t->placed, &set, EVENTS_MAX, t->assignments, &error);
	if (passes < 0)
		die_of(&error);
	t->passes = passes;
	for (size_t i = 0; t->device >= 0 && i < t->placed.count; i++)
		t->tallies[t->positions[i]].supported = true;
}

static void add_target(struct stat_job *job, struct target t)
{
	const struct event_list *events = &t.kind->events;
	struct rawpmu_error error = { 0 };

	t.device = t.stopwatch = -1;
	t.tallies = allocate(events->count, sizeof(*t.tallies));
	t.reported = allocate(events->count, sizeof(*t.reported));
	t.fds = memset(allocate(events->count, sizeof(*t.fds)), -1, events->count * sizeof(*t.fds));
	t.positions = allocate(events->count, sizeof(*t.positions));
	t.assignments = allocate(events->count, sizeof(*t.assignments));
	for (size_t i = 0; t.hardware && i < events->count; i++) {
		if (events->events[i].config & CONFIG_SOFTWARE ||
		    require_pmu(&t.kind->catalog.cpu, &error) ||
		    !event_is_hardware(&events->events[i]))
			continue;
		t.positions[t.placed.count] = i;
		push(t.placed.events, t.placed.count, events->events[i]);
	}
	if (error.code)
		add_note(job, "%s", error.text);
	if (t.placed.count)
		place(job, &t);
	job->used_module |= t.device >= 0;
	push(job->targets, job->target_count, t);
}

static void add_thread(struct stat_job *job, pid_t thread)
{
	for (size_t k = 0; k < job->kind_count; k++)
		add_target(job, (struct target){ .kind = &job->kinds[k],
						 .cpu = ANY_CPU,
						 .thread = thread,
						 .hardware = job->pin == ANY_CPU,
						 .software = !k });
}

static void add_threads(struct stat_job *job)
{
	char *path = format_text("/proc/%d/task", job->pid);
	DIR *threads = opendir(path);
	uint64_t thread;

	if (!threads)
		die(STATUS_USAGE, "there is no process %d", job->pid);
	for (struct dirent *entry; (entry = readdir(threads));)
		if (parse_unsigned(entry->d_name, 10, &thread))
			add_thread(job, (pid_t)thread);
	closedir(threads);
	free(path);
}

void add_targets(struct stat_job *job, const struct host *host)
{
	if (job->of_cpus || job->pid)
		allow_many_files();
	for (const struct cpu *cpu = host->cpus; cpu < host->cpus + host->count; cpu++)
		if (cpu->number == job->pin || (job->of_cpus && mask_has(&job->cpus, cpu->number)))
			add_target(job, (struct target){ .kind = kind_of(job, cpu),
							 .cpu = cpu->number,
							 .thread = -1,
							 .hardware = true,
							 .software = job->of_cpus });
	if (job->pid)
		add_threads(job);
	else if (!job->of_cpus)
		add_thread(job, 0);
}

static void open_event(struct stat_job *job, struct target *t, size_t i, pid_t child)
{
	const struct event *events = t->kind->events.events;
	struct perf_event_attr attr;
	struct rawpmu_error error;
	int leader = -1;

	for (size_t j = i; events[i].group && j--;)
		leader = events[j].group == events[i].group && t->fds[j] >= 0 &&
					 event_is_hardware(&events[j]) ?
				 t->fds[j] :
				 leader;
	leader = event_is_hardware(&events[i]) ? leader : -1;
	perf_describe(&t->kind->catalog.cpu, &events[i], &attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = leader < 0;
	attr.inherit = t->cpu == ANY_CPU;
	attr.enable_on_exec = !t->thread && leader < 0;
	t->fds[i] = perf_open(&attr, t->thread ? t->thread : child, t->cpu, leader, events[i].name,
			      &error);
	t->tallies[i].supported |= t->fds[i] >= 0;
	job->used_perf |= t->fds[i] >= 0 && event_is_hardware(&events[i]);
	if (t->fds[i] >= 0 || error.code == ESRCH)
		return;
	/* A member of the group can count a CPU with the module, though perf gives them nothing. */
	if (error.code == ENODEV || (t->device >= 0 && status_of(&error) == STATUS_UNMEASURED))
		add_note(job, "%s",
			 error.code == ENODEV ?
				 "no PMU: the kernel's perf driver has no counters here" :
				 "no permission for perf's software events: see "
				 "kernel.perf_event_paranoid");
	else
		die(STATUS_UNMEASURED, "%s", error.text);
}

/*
 * When a child exits, perf may drop the time for which its event had last been waiting for a
 * counter, and so overstate the coverage. A software event never waits. It is opened and enabled
 * last, and read first, so that it never has more time than the others should.
 */
static void open_stopwatch(struct target *t, pid_t child)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
					.disabled = 1,
					.inherit = 1,
					.exclude_kernel = 1,
					.enable_on_exec = !t->thread };
	struct rawpmu_error error;

	t->stopwatch = perf_open(&attr, t->thread ? t->thread : child, ANY_CPU, -1, "time", &error);
	if (t->stopwatch < 0 && error.code != ESRCH && error.code != ENODEV)
		die(STATUS_UNMEASURED, "%s", error.text);
}

/* Before Linux 6.2 software events have a clock of their own, which drifts at each switch. */
static bool events_share_a_clock(void)
{
	struct utsname host;

	return !uname(&host) && strverscmp(host.release, "6.2") >= 0;
}

static double read_stopwatch(const struct stat_job *job, const struct target *t)
{
	bool waited = job->claim_seen || job->kind_count > 1 || (t->passes > 1 && !job->exact);
	uint64_t values[2];

	if (t->stopwatch < 0 || !(waited || events_share_a_clock()) ||
	    read(t->stopwatch, values, sizeof(values)) != sizeof(values))
		return 0;
	return (double)values[1];
}

/* In user mode alone these would read 0, which is not the same as unknown. */
static bool is_hidden_by_modes(const struct event *event)
{
	return !(event->modes & MODE_KERNEL) &&
	       (event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_CONTEXT_SWITCHES) ||
		event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_CPU_MIGRATIONS));
}

void open_targets(struct stat_job *job, pid_t child, int pass)
{
	for (struct target *t = job->targets; t < job->targets + job->target_count; t++) {
		for (size_t i = 0; t->software && pass <= 0 && i < t->kind->events.count; i++) {
			if (is_hidden_by_modes(&t->kind->events.events[i]))
				add_note(job,
					 "switches and migrations happen in kernel mode, which is "
					 "not being counted");
			else if (t->kind->events.events[i].config & CONFIG_SOFTWARE)
				open_event(job, t, i, child);
		}
		for (size_t i = 0; t->device < 0 && i < t->placed.count; i++)
			if (pass == EVERY_PASS || (int)t->assignments[i].round == pass)
				open_event(job, t, t->positions[i], child);
		if (t->cpu == ANY_CPU && t->placed.count)
			open_stopwatch(t, child);
	}
}

void start_targets(struct stat_job *job, int pass)
{
	for (struct target *t = job->targets; t < job->targets + job->target_count; t++) {
		if (t->device >= 0 && pass < (int)t->passes)
			module_start(job, t, MAX(pass, 0));
		for (size_t i = 0; t->thread && i < t->kind->events.count; i++)
			if (t->fds[i] >= 0)
				ioctl(t->fds[i], PERF_EVENT_IOC_ENABLE, 0);
		if (t->thread && t->stopwatch >= 0)
			ioctl(t->stopwatch, PERF_EVENT_IOC_ENABLE, 0);
	}
}

static void read_events(const struct stat_job *job, struct target *t)
{
	double ran = read_stopwatch(job, t);

	for (size_t i = 0; i < t->kind->events.count; i++) {
		double least = event_is_hardware(&t->kind->events.events[i]) ? ran : 0;
		uint64_t values[3];

		if (t->fds[i] >= 0 && read(t->fds[i], values, sizeof(values)) == sizeof(values))
			t->tallies[i] = (struct tally){ (double)values[0],
							MAX((double)values[1], least),
							(double)values[2], true };
	}
}

double read_targets(struct stat_job *job, bool rotate)
{
	double soonest = 3600;

	for (struct target *t = job->targets; t < job->targets + job->target_count; t++) {
		double due = t->counting ? module_read(job, t, rotate) : soonest;

		soonest = MIN(soonest, due);
		/*
		 * Reading a perf event interrupts its CPU, so that waits until the values are
		 * wanted.
		 */
		if (!rotate)
			read_events(job, t);
	}
	return soonest;
}

void close_targets(struct stat_job *job)
{
	for (struct target *t = job->targets; t < job->targets + job->target_count; t++) {
		t->counting = false;
		if (t->stopwatch >= 0)
			close(t->stopwatch);
		t->stopwatch = -1;
		for (size_t i = 0; i < t->kind->events.count; i++) {
			if (t->fds[i] < 0)
				continue;
			close(t->fds[i]);
			t->fds[i] = -1;
			/* The next descriptor counts from zero. */
			t->reported[i] = (struct tally){ 0 };
		}
	}
}

void free_targets(struct stat_job *job)
{
	for (struct target *t = job->targets; t < job->targets + job->target_count; t++) {
		module_release(t);
		event_list_free(&t->placed);
		free(t->tallies);
		free(t->reported);
		free(t->fds);
		free(t->positions);
		free(t->assignments);
	}
	for (struct kind *kind = job->kinds; kind < job->kinds + job->kind_count; kind++) {
		metric_list_free(&kind->metrics);
		metric_list_free(&kind->implied);
		event_list_free(&kind->events);
		catalog_free(&kind->catalog);
	}
	free(job->targets);
	free(job->kinds);
}
