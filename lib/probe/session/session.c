// SPDX-License-Identifier: MIT
/* Opening and closing a session. */
#include "probe/session/session.h"
#include "probe/recorder/region.h"
#include "common/support/text.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <x86intrin.h>

enum { AFFINITY_SETS = 8 };

static const struct backend *const backends[] = { &module_backend, &perf_backend, &time_backend };

static int read_opts(const struct rawpmu_opts *given, struct rawpmu_opts *opts,
		     struct rawpmu_error *error)
{
	int result = read_options(given, opts, sizeof(*opts), "rawpmu_opts", error);

	if (result)
		return result;
	if ((unsigned int)opts->fence > RAWPMU_FENCE_SERIALIZE)
		return fail(error, EINVAL, "opts.fence is %d, which is no RAWPMU_FENCE_*",
			    opts->fence);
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
	return *only ? 0 :
		       fail(error, EINVAL, "unknown backend '%s': choose module, perf or time",
			    copy);
}

static int pin(int cpu, struct rawpmu_error *error)
{
	cpu_set_t set[AFFINITY_SETS] = { 0 };

	cpu = cpu == -1 ? sched_getcpu() : cpu;
	if (cpu >= 0)
		CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		return fail(error, EINVAL,
			    "cannot pin the thread to CPU %d: it does not exist, is "
			    "offline, or is outside this process's cpuset",
			    cpu);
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
		add_note(s, "lfence does not serialise on this CPU, so the probes use cpuid");
	}
	for (unsigned int i = 0; i < s->counters; i++)
		narrowest = MIN(narrowest, s->masks[i]);
	s->too_long = narrowest / MOST_PER_TICK;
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

static int run_backend(struct session *s, struct rawpmu_error *error)
{
	int result;

	s->hot->shape = SHAPE_OFF;
	memset(s->hot->index, 0, sizeof(s->hot->index));
	result = s->backend->open(s, error);
	if (result)
		return result;
	switch_on(s);
	return session_calibrate(s, error);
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
		result = run_backend(s, error);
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
		/*
		 * Events that do not fit are the caller's to change, and are never quietly not
		 * counted.
		 */
		if (only || result == -ENOSPC)
			break;
		if (result)
			add_note(s, "%s backend passed over: %s", backends[i]->name, error->text);
	}
	event_list_free(&wanted);
	return result;
}

static void note_caveats(struct session *s)
{
	const struct cpu *cpu = &s->catalog.cpu;

	if (cpu->emulated)
		add_note(s, EMULATED_NOTE);
	else if (cpu->hypervisor && s->counters)
		add_note(s,
			 "the PMU is virtual: reads may trap, and the host's work is not flagged");
	if (!cpu->invariant_tsc && !cpu->hypervisor)
		add_note(s, "the TSC is not invariant, so times are wrong when the frequency "
			    "changes");
	note_event_caveats(cpu, s->events.events, s->counters, s->notes, sizeof(s->notes));
}

int session_change_events(struct session *s, const char *events, struct rawpmu_error *error)
{
	struct event_list old = s->events;
	int result;

	s->events = (struct event_list){ 0 };
	result = session_choose_events(s, events, error);
	if (!result) {
		s->changed_at = __rdtsc();
		result = run_backend(s, error);
	}
	if (!result) {
		event_list_free(&old);
		note_caveats(s);
		return 0;
	}
	event_list_free(&s->events);
	s->events = old;
	if (s->hot->shape == SHAPE_OFF || result == -EIO || result == -EAGAIN) {
		struct rawpmu_error again;

		if (run_backend(s, &again)) {
			add_note(s, "counting stopped at a change of events: %s", again.text);
			stop_backend(s);
			s->backend = &time_backend;
			run_backend(s, &again);
		}
	}
	return result;
}

static int start(struct session *s, const char *events, const struct event_list *parsed,
		 const struct backend *only, struct rawpmu_error *error)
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
	if ((events && !(s->named_events = strdup(events))) ||
	    (s->opts.metrics && !(s->named_metrics = strdup(s->opts.metrics))))
		return out_of_memory(error);
	for (size_t i = 0; parsed && i < parsed->count && !result; i++)
		result = event_list_add(&s->events, &parsed->events[i], error);
	if (!parsed)
		result = session_choose_events(s, secure_getenv("RAWPMU_EVENTS"), error);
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
	free(s->named_events);
	free(s->named_metrics);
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
	s->hot->thread = thread_pointer();
	s->opts = *opts;
	pthread_mutex_init(&s->catalog_lock, NULL);
	return s;
}

struct rawpmu *session_open(const char *events, const struct event_list *parsed,
			    const struct rawpmu_opts *given, struct rawpmu_error *error)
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
	if (!start(s, events, parsed, only, error)) {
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

struct rawpmu *rawpmu_open(const char *events, const struct rawpmu_opts *opts,
			   struct rawpmu_error *error)
{
	return session_open(events, NULL, opts, error);
}

void rawpmu_close(struct rawpmu *pmu)
{
	struct session *s = session_of(pmu);

	if (!s)
		return;
	regions_close(s);
	stop_backend(s);
	free_session(s);
}
