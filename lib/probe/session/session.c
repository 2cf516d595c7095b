// SPDX-License-Identifier: MIT
#include "probe/session/session.h"
#include "probe/session/calibrate.h"
#include "probe/session/choose.h"
#include "probe/session/memory_limit.h"
#include "probe/session/options.h"
#include "probe/session/pinning.h"
#include "common/cpu/tsc.h"
#include "common/events/rules.h"
#include "common/support/affinity.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <x86intrin.h>

enum { LEAST_NOTED_STEP_NS = 3 };

/* In order of preference. */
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

/* Sets *@only to the backend that the program or the environment names, or to NULL for any. */
static int find_named_backend(const char *name, const struct backend **only,
			      struct rawpmu_error *error)
{
	SCOPED_BUFFER(copy);

	*only = NULL;
	if (!name)
		name = secure_getenv("RAWPMU_BACKEND");
	buffer_add(&copy, "%s", name ? name : "");
	if (copy.failed)
		return out_of_memory(error);
	name = trim(copy.bytes);
	if (!*name || same_name(name, "auto"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (same_name(name, backends[i]->name))
			*only = backends[i];
	if (!*only)
		return fail(error, EINVAL, "unknown backend '%s': choose module, perf or time",
			    name);
	return 0;
}

/* This comes before any allocation, since an allocator may read the clock and so the TSC. */
static int require_tsc(struct rawpmu_error *error)
{
	int mode = PR_TSC_ENABLE;

	prctl(PR_GET_TSC, &mode);
	if (mode != PR_TSC_ENABLE)
		return fail(error, EPERM, "rdtsc is forbidden to this thread, by PR_SET_TSC");
	return 0;
}

/* Describes the running counters in the handle, and turns the probes on. */
static void enable_probes(struct session *s)
{
	const struct counters *counters = &s->counters;
	struct counter_table *table = &s->handle->table;
	uint64_t narrowest = UINT64_MAX;

	s->fence = s->opts.fence;
	if (s->fence == RAWPMU_FENCE_LFENCE && counters->weak_lfence) {
		s->fence = RAWPMU_FENCE_SERIALIZE;
		buffer_add_note(&s->notes.draft,
				"lfence does not serialise on this CPU, so the probes use cpuid");
	}
	for (unsigned int i = 0; i < counters->count; i++) {
		narrowest = MIN(narrowest, counters->masks[i]);
		if (counters->is_perf)
			table->page[i] = counters->pages[i];
		else
			table->index[i] = INDEX_IN_USE | counters->rdpmc[i];
	}
	s->too_long = narrowest / MOST_PER_TICK;
	table->fence = s->fence;
	table->bytes = counters->count * sizeof(*table->index);
	table->is_perf = counters->is_perf;
	table->readable = counters->readable;
	table->locks = LOCKS_UNKNOWN;
	handle_enable(s->handle);
}

/* Has the session's backend count its events, and calibrates the probes on them. */
static int start_counting(struct session *s, struct rawpmu_error *error)
{
	const struct counter_request request = {
		.cpu = &s->catalog.cpu,
		.events = &s->events,
		.survey = s->survey.turn ? &s->survey : NULL,
		.all_counters = s->opts.flags & RAWPMU_OPT_ALL_COUNTERS,
		.word_page = handle_word_page(s->handle),
		.word_offset = (char *)handle_word(s->handle) - (char *)handle_word_page(s->handle),
		.notes = &s->notes.draft,
	};
	int result;

	handle_disable(s->handle);
	result = s->backend->start(&s->counters, &request, error);
	if (result)
		return result;
	enable_probes(s);
	return session_calibrate(s, error);
}

/* The probes go off first, since rdpmc faults once the backend has stopped. */
static void stop_counting(struct session *s)
{
	handle_reset(s->handle);
	s->backend->stop(&s->counters);
	s->counters.count = s->counters.flags_known = 0;
	s->counters.is_perf = false;
}

static int add_events(struct event_list *to, const struct event_list *from,
		      struct rawpmu_error *error)
{
	int result = 0;

	for (size_t i = 0; i < from->count && !result; i++)
		result = event_list_add(to, &from->events[i], error);
	return result;
}

/* A backend gets a copy of the events to remove from. If it fails, its notes are dropped too. */
static int try_backend(struct session *s, const struct backend *backend,
		       const struct event_list *wanted, struct rawpmu_error *error)
{
	int result;

	s->backend = backend;
	s->handle = handle_word_offset(s->handle, backend->word_offset);
	s->events.count = 0;
	result = add_events(&s->events, wanted, error);
	if (!result)
		result = start_counting(s, error);
	if (result) {
		stop_counting(s);
		notes_discard(&s->notes);
	}
	return result;
}

/* Starts @only, or if that is NULL the first backend that works. */
static int choose_backend(struct session *s, const struct backend *only, struct rawpmu_error *error)
{
	struct event_list wanted = s->events;
	int result = -ENODEV;

	s->events = (struct event_list){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(backends) && result; i++) {
		if (only && only != backends[i])
			continue;
		result = notes_publish(&s->notes, error);
		if (result)
			break;
		result = try_backend(s, backends[i], &wanted, error);
		/* Falling back would quietly leave uncounted the events that do not fit. */
		if (only || result == -ENOSPC)
			break;
		if (result)
			buffer_add_note(&s->notes.draft, "%s backend passed over: %s",
					backends[i]->name, error->text);
	}
	event_list_free(&wanted);
	return result;
}

/* Notes what may make the results wrong, and publishes all the notes so far. */
static int publish_caveats(struct session *s, struct rawpmu_error *error)
{
	const struct cpu *cpu = &s->catalog.cpu;
	struct buffer *notes = &s->notes.draft;

	if (cpu->emulated)
		buffer_add_note(notes, EMULATED_NOTE);
	else if (cpu->hypervisor && s->counters.count)
		buffer_add_note(notes, "the PMU is virtual: reads may trap, and the host's work "
				       "is not flagged");
	if (!cpu->invariant_tsc && !cpu->hypervisor)
		buffer_add_note(notes, "the TSC is not invariant, so times are wrong when the "
				       "frequency changes");
	if (ticks_to_ns((int64_t)s->tsc_step, s->tsc_khz) >= LEAST_NOTED_STEP_NS)
		buffer_add_note(notes,
				"the TSC advances in steps of %" PRId64 " ns, so one time can be "
				"wrong by that much; for a shorter path, use the mean of many",
				ticks_to_ns((int64_t)s->tsc_step, s->tsc_khz));
	add_event_caveats(cpu, s->events.events, s->counters.count, notes);
	return notes_publish(&s->notes, error);
}

/* After a failed change of events. The time backend needs nothing, so it is the last resort. */
static void resume_counting(struct session *s)
{
	struct rawpmu_error error;

	if (!start_counting(s, &error))
		return;
	buffer_add_note(&s->notes.draft, "counting stopped at a change of events: %s", error.text);
	stop_counting(s);
	s->backend = &time_backend;
	start_counting(s, &error);
}

static int replace_events(struct session *s, const char *more, unsigned int turn,
			  struct rawpmu_error *error)
{
	unsigned int old_turn = s->survey.turn;
	struct event_list old = s->events;
	bool stopped = false;
	int result;

	if (s->counters.has_claim && descriptor_get(&s->counters.device) < 0)
		return fail(error, EBADF,
			    "the program has closed the session's descriptor of " RAWPMU_DEVICE
			    ", which a change of events needs");
	s->events = (struct event_list){ 0 };
	s->survey.turn = turn;
	result = session_choose_events(s, more, error);
	if (!result) {
		stopped = true;
		s->changed_at = __rdtsc();
		result = start_counting(s, error);
	}
	if (!result)
		result = publish_caveats(s, error);
	if (!result) {
		event_list_free(&old);
		return 0;
	}
	event_list_free(&s->events);
	s->events = old;
	s->survey.turn = old_turn;
	if (stopped)
		resume_counting(s);
	notes_publish(&s->notes, NULL);
	return result;
}

int session_change_events(struct session *s, const char *events, struct rawpmu_error *error)
{
	unsigned int turn;
	char *copy;
	int result;

	if (is_survey_request(events, &turn))
		return turn == s->survey.turn ? 0 : replace_events(s, s->more_events, turn, error);
	copy = strdup(events);
	result = copy ? replace_events(s, copy, 0, error) : out_of_memory(error);
	free(result ? copy : s->more_events);
	if (!result)
		s->more_events = copy;
	return result;
}

static int choose_first_events(struct session *s, struct rawpmu_error *error)
{
	const char *more = secure_getenv("RAWPMU_EVENTS");

	if (more && !(s->more_events = strdup(more)))
		return out_of_memory(error);
	is_survey_request(secure_getenv("RAWPMU_SURVEY"), &s->survey.turn);
	return session_choose_events(s, more, error);
}

static int set_up(struct session *s, const char *events, const struct event_list *parsed,
		  const struct backend *only, struct rawpmu_error *error)
{
	struct cpu cpu;
	int result;

	cpu_identify(&cpu);
	/* An emulator counts in instructions, which would look like steps. */
	s->tsc_step = cpu.emulated ? 1 : tsc_measure_step();
	catalog_init(&s->catalog, &cpu);
	if ((events && !(s->named_events = strdup(events))) ||
	    (s->opts.metrics && !(s->named_metrics = strdup(s->opts.metrics))))
		return out_of_memory(error);
	if (parsed)
		result = add_events(&s->events, parsed, error);
	else
		result = choose_first_events(s, error);
	if (!result)
		result = choose_backend(s, only, error);
	if (result)
		return result;
	s->tsc_khz = s->counters.tsc_khz ? s->counters.tsc_khz : tsc_measure_khz();
	s->ns_per_tick = (1000000ULL << NS_PER_TICK_BITS) / s->tsc_khz;
	s->opts.backend = s->opts.metrics = NULL;
	result = publish_caveats(s, error);
	if (result)
		stop_counting(s);
	return result;
}

static void free_session(struct session *s)
{
	event_list_free(&s->events);
	catalog_free(&s->catalog);
	notes_free(&s->notes);
	free(s->named_events);
	free(s->named_metrics);
	free(s->more_events);
	survey_free(&s->survey);
	pthread_mutex_destroy(&s->catalog_lock);
	free(s);
}

static struct session *new_session(const struct rawpmu_opts *opts)
{
	struct session *s = calloc(1, sizeof(*s));

	if (!s || !(s->handle = handle_acquire())) {
		free(s);
		return NULL;
	}
	s->handle->session = s;
	s->handle->thread = thread_pointer();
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
	bool moved = false;
	struct session *s;

	error = error ? error : &unwanted;
	if (read_opts(given, &opts, error) || require_tsc(error) ||
	    find_named_backend(opts.backend, &only, error))
		goto failed;
	s = new_session(&opts);
	if (!s) {
		set_error(error, ENOMEM, "out of memory");
		goto failed;
	}
	sched_getaffinity(0, sizeof(affinity), affinity);
	if (!pin_calling_thread(&opts, &moved, error) && !set_up(s, events, parsed, only, error)) {
		error->code = 0;
		*error->text = 0;
		return s->handle;
	}
	if (moved)
		sched_setaffinity(0, sizeof(affinity), affinity);
	handle_release(s->handle);
	free_session(s);
failed:
	name_memory_limit(error);
	errno = error->code;
	return NULL;
}

void session_add_note(struct session *s, const char *format, ...)
{
	SCOPED_BUFFER(line);
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(&line, format, arguments);
	va_end(arguments);
	if (line.failed)
		return;
	buffer_add_note(&s->notes.draft, "%s", buffer_text(&line));
	notes_publish(&s->notes, NULL);
}

void session_close(struct session *s)
{
	stop_counting(s);
	handle_release(s->handle);
	free_session(s);
}

void session_end(struct session *s)
{
	handle_reset(s->handle);
	s->backend->stop(&s->counters);
	pthread_mutex_lock(&s->catalog_lock);
	catalog_free(&s->catalog);
	pthread_mutex_unlock(&s->catalog_lock);
}

void session_abandon(struct session *s)
{
	handle_abandon(s->handle);
	free_session(s);
}
