// SPDX-License-Identifier: MIT
/* Opening and closing a session. */
#include "session.h"
#include "metrics/metric.h"
#include "support/text.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { OPTS_MAX_BYTES = 4096, AFFINITY_SETS = 8 };

static const struct backend *const backends[] = { &module_backend, &perf_backend, &time_backend };

void session_note(struct session *session, const char *format, ...)
{
	char line[sizeof(((struct rawpmu_error *)0)->text) + 64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (!strstr(session->notes, line))
		append(session->notes, sizeof(session->notes), "%s\n", line);
}

/* A newer program's options are accepted as long as it has left the new ones at zero. */
static int read_opts(const struct rawpmu_opts *given, struct rawpmu_opts *opts,
		     struct rawpmu_error *error)
{
	*opts = (struct rawpmu_opts){ 0 };
	if (!given)
		return 0;
	if (given->size < sizeof(*opts) || given->size > OPTS_MAX_BYTES)
		return fail(error, EINVAL, "opts.size is %zu: set it to sizeof(struct rawpmu_opts)",
			    given->size);
	for (size_t i = sizeof(*opts); i < given->size; i++)
		if (((const char *)given)[i])
			return fail(error, E2BIG, "opts has a member that librawpmu " RAWPMU_VERSION
				    " does not know: upgrade the library");
	*opts = *given;
	if ((unsigned int)opts->fence > RAWPMU_FENCE_SERIALIZE)
		return fail(error, EINVAL, "opts.fence is %d, which is no RAWPMU_FENCE_*", opts->fence);
	if (opts->flags & ~RAWPMU_OPT_ALL_COUNTERS)
		return fail(error, EINVAL, "opts.flags has unknown bits: %#x", opts->flags);
	return 0;
}

static int choose_backend(const char *name, const struct backend **only, struct rawpmu_error *error)
{
	char copy[32];

	*only = NULL;
	if (!name)
		name = secure_getenv("RAWPMU_BACKEND");
	copy_text(copy, sizeof(copy), name ? skip_space(name) : "");
	if (!*trim(copy) || same_name(copy, "auto"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (same_name(copy, backends[i]->name))
			*only = backends[i];
	return *only ? 0 : fail(error, EINVAL, "unknown backend '%s': choose module, perf or time", copy);
}

static int pin(int cpu, struct rawpmu_error *error)
{
	cpu_set_t set[AFFINITY_SETS] = { 0 };

	cpu = cpu == -1 ? sched_getcpu() : cpu;
	if (cpu >= 0)
		CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		return fail(error, EINVAL, "cannot pin the thread to CPU %d: it does not exist, is "
			    "offline, or is outside this process's cpuset", cpu);
	return 0;
}

/* The environment chooses the events if the program did not, and otherwise adds to them. */
static int parse_events(struct session *s, const char *named, struct rawpmu_error *error)
{
	const char *from_environment = secure_getenv("RAWPMU_EVENTS");
	struct event_list more = { 0 };
	int result = 0;

	if (from_environment && !*skip_space(from_environment))
		from_environment = NULL;
	if (named || !from_environment)
		result = event_list_parse(&s->catalog, named ? named : s->opts.metrics ? "" : "@default",
					  MODE_USER, &s->events, error);
	if (result || !from_environment)
		return result;
	more.serial = s->events.serial;
	result = event_list_parse(&s->catalog, from_environment, MODE_USER, &more, error);
	if (result)
		result = fail(error, -result, "RAWPMU_EVENTS: %s", error->text);
	for (size_t i = 0, own = s->events.count; i < more.count && !result; i++) {
		more.events[i].optional = named;
		if (event_find_same(s->events.events, own, &more.events[i], false) < 0)
			result = event_list_add(&s->events, &more.events[i], error);
	}
	event_list_free(&more);
	return result;
}

/* Optional events go last, so that they give way to the inputs and never move them. */
static int add_metric_inputs(struct session *s, struct rawpmu_error *error)
{
	struct metric_list metrics = { 0 };
	int result = metric_list_parse(&s->catalog, s->opts.metrics, &metrics, error);

	if (!result)
		result = metric_list_add_inputs(&metrics, MODE_USER, &s->events, error);
	for (size_t i = 0; i < metrics.count; i++) {
		const struct metric *metric = &metrics.metrics[i];

		if (metric->missing.code)
			session_note(s, "%s will have no value: %s", metric->name, metric->missing.text);
		if (metric->assumes_idle_sibling)
			session_note(s, "on this CPU the metrics hold only while the sibling thread is idle");
	}
	metric_list_free(&metrics);
	for (size_t i = 0, left = s->events.count; left--;) {
		struct event event = s->events.events[i];

		if (!event.optional) {
			i++;
			continue;
		}
		event_list_remove(&s->events, i);
		s->events.events[s->events.count++] = event;
	}
	return result;
}

static int check_events(const struct event_list *list, struct rawpmu_error *error)
{
	size_t required = 0;

	for (size_t i = 0; i < list->count; i++) {
		required += !list->events[i].optional && !list->events[i].preset;
		if (list->events[i].precise)
			return fail(error, EINVAL, "event '%s': :p is for sampling, and a session counts",
				    list->events[i].name);
	}
	if (required > RAWPMU_MAX_COUNTERS)
		return fail(error, ENOSPC, "too many events: %zu, and a span has room for %d. Drop some, "
			    "or measure in several passes (see `rawpmu plan`)", required, RAWPMU_MAX_COUNTERS);
	return 0;
}

static void switch_on(struct session *s)
{
	struct rawpmu *hot = s->hot;
	uint64_t narrowest = UINT64_MAX;
	bool ladder;

	s->fence = s->opts.fence;
	if (s->fence == RAWPMU_FENCE_LFENCE && s->weak_lfence) {
		s->fence = RAWPMU_FENCE_SERIALIZE;
		session_note(s, "lfence does not serialise on this CPU, so the probes use cpuid");
	}
	for (unsigned int i = 0; i < s->counters; i++)
		narrowest = MIN(narrowest, s->masks[i]);
	/* No event counts as many as 64 in a tick. */
	s->too_long = narrowest / 64;
	ladder = !hot->is_perf && s->fence == RAWPMU_FENCE_LFENCE && s->counters <= LADDER_COUNTERS;
	hot->fence = s->fence;
	hot->bytes = s->counters * sizeof(*hot->index);
	hot->shape = ladder ? (int32_t)s->counters + 1 : SHAPE_GENERAL;
}

static void stop_backend(struct session *s)
{
	hot_reset(s->hot);
	s->backend->close(s);
	s->counters = 0;
	memset(s->masks, 0, sizeof(s->masks));
}

/* A backend trims the events, so each starts from its own copy. */
static int try_backend(struct session *s, const struct backend *backend,
		       const struct event_list *wanted, struct rawpmu_error *error)
{
	size_t notes = strlen(s->notes);
	int result = 0;

	s->backend = backend;
	s->events.count = 0;
	for (size_t i = 0; i < wanted->count && !result; i++)
		result = event_list_add(&s->events, &wanted->events[i], error);
	if (!result)
		result = backend->open(s, error);
	if (!result) {
		switch_on(s);
		result = session_calibrate(s, error);
	}
	if (result) {
		stop_backend(s);
		s->notes[notes] = 0;
	}
	return result;
}

static int start_backend(struct session *s, const struct backend *only, struct rawpmu_error *error)
{
	struct event_list wanted = s->events;
	int result = -ENODEV;

	s->events = (struct event_list){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(backends) && result; i++) {
		if (only && only != backends[i])
			continue;
		result = try_backend(s, backends[i], &wanted, error);
		/* Events that do not fit are the caller's to change, and are never quietly not counted. */
		if (only || result == -ENOSPC)
			break;
		if (result)
			session_note(s, "%s backend passed over: %s", backends[i]->name, error->text);
	}
	event_list_free(&wanted);
	return result;
}

static void note_caveats(struct session *s)
{
	const struct cpu *cpu = &s->catalog.cpu;

	if (cpu->emulated)
		session_note(s, "the CPU is emulated: only counts of instructions and branches are real");
	else if (cpu->hypervisor && s->counters)
		session_note(s, "the PMU is virtual: reads may trap, and the host's work is not flagged");
	if (!cpu->invariant_tsc && !cpu->hypervisor)
		session_note(s, "the TSC is not invariant, so times are wrong when the frequency changes");
	for (unsigned int i = 0; i < s->counters; i++) {
		const char *caveat = event_caveat(cpu, &s->events.events[i]);

		if (caveat)
			session_note(s, "%s %s", s->events.events[i].name, caveat);
	}
}

static int start(struct session *s, const char *events, const struct backend *only,
		 struct rawpmu_error *error)
{
	int tsc_mode = PR_TSC_ENABLE, result = s->opts.pin ? pin(s->opts.cpu, error) : 0;
	struct cpu cpu;

	if (result)
		return result;
	prctl(PR_GET_TSC, &tsc_mode);
	if (tsc_mode != PR_TSC_ENABLE)
		return fail(error, EPERM, "rdtsc is forbidden to this thread, by PR_SET_TSC");
	cpu_identify(&cpu);
	catalog_init(&s->catalog, &cpu);
	result = parse_events(s, events, error);
	if (!result && s->opts.metrics)
		result = add_metric_inputs(s, error);
	if (!result)
		result = check_events(&s->events, error);
	if (!result)
		result = start_backend(s, only, error);
	if (result)
		return result;
	if (!s->tsc_khz)
		s->tsc_khz = tsc_measure_khz();
	s->opts.backend = s->opts.metrics = NULL;
	note_caveats(s);
	return 0;
}

static void free_session(struct session *s)
{
	hot_release(s->hot);
	event_list_free(&s->events);
	catalog_free(&s->catalog);
	pthread_mutex_destroy(&s->catalog_lock);
	free(s);
}

static struct session *new_session(const struct rawpmu_opts *opts)
{
	struct session *s = calloc(1, sizeof(*s));

	if (!s || !(s->hot = hot_acquire())) {
		free(s);
		return NULL;
	}
	s->hot->session = s;
	s->opts = *opts;
	pthread_mutex_init(&s->catalog_lock, NULL);
	return s;
}

struct rawpmu *rawpmu_open(const char *events, const struct rawpmu_opts *given,
			   struct rawpmu_error *error)
{
	cpu_set_t affinity[AFFINITY_SETS];
	struct rawpmu_error unwanted;
	const struct backend *only;
	struct rawpmu_opts opts;
	struct session *s;

	error = error ? error : &unwanted;
	if (read_opts(given, &opts, error) || choose_backend(opts.backend, &only, error))
		goto failed;
	s = new_session(&opts);
	if (!s) {
		set_error(error, ENOMEM, "out of memory");
		goto failed;
	}
	sched_getaffinity(0, sizeof(affinity), affinity);
	if (!start(s, events, only, error)) {
		error->code = 0;
		*error->text = 0;
		return s->hot;
	}
	if (opts.pin)
		sched_setaffinity(0, sizeof(affinity), affinity);
	free_session(s);
failed:
	errno = error->code;
	return NULL;
}

void rawpmu_close(struct rawpmu *pmu)
{
	struct session *s = session_of(pmu);

	if (!s)
		return;
	stop_backend(s);
	free_session(s);
}
