// SPDX-License-Identifier: MIT
#include "commands/record/turns.h"
#include "analysis/live/control.h"
#include "analysis/live/turn_length.h"
#include "common/survey/survey.h"
#include "os/change_events.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/rings.h"

#include <inttypes.h>
#include <string.h>

enum { SECONDS_TO_END = 5, MOST_REQUESTS_TO_END = 3 };

static bool is_counting(const struct live_ring *r)
{
	return ring_is_running(r) && r->stream.layout.counters;
}

static bool has_answered(const struct live_ring *r)
{
	return __atomic_load_n(&r->ring->answered, __ATOMIC_ACQUIRE) == r->settings->request;
}

void require_counters(const struct live *live)
{
	for (size_t i = 0; i < live->count; i++)
		if (is_counting(live->rings[i]))
			return;
	if (live->with_dead)
		die(STATUS_UNMEASURED,
		    "process %d has ended, so it cannot be surveyed. Without --survey its last "
		    "passes are saved",
		    live->pid);
	die(STATUS_UNMEASURED,
	    "process %d counts no events, so it cannot be surveyed: the notes in `rawpmu ctl -p %d "
	    "--json` say why. Without --survey its times are recorded",
	    live->pid, live->pid);
}

static double turn_length(const struct turns *t, double now)
{
	return survey_turn_length(now - t->began, t->duration, t->survey->sets, t->rings);
}

/* A change of events empties the caches, and the slow passes after it would pass for the tail. */
bool is_settling(const struct turns *t, struct live_ring *r)
{
	double now = seconds_now();

	if (!t->turn || !survey_turn_of(&r->stream))
		return false;
	if (!r->unwanted_until)
		r->unwanted_until = now + SETTLING_SHARE * turn_length(t, now);
	return now < r->unwanted_until;
}

static int ask_for(struct live *live, unsigned int turn, ring_filter *wanted,
		   struct rawpmu_error *error)
{
	SCOPED_TEXT(request, format_text(SURVEY_REQUEST "%u", turn));

	return live_request_events_of(live, wanted, request, error);
}

static void stop_if_refused(struct turns *t, const struct live *live)
{
	for (size_t i = 0; i < live->count && !t->survey->failed; i++) {
		const struct live_ring *r = live->rings[i];
		struct rawpmu_error answer;

		if (!is_counting(r) || !r->settings->request || !has_answered(r) ||
		    !live_read_answer(live, r->stream.tid, &answer) || !answer.code)
			continue;
		warn("the survey stops, because thread %" PRIu64 " cannot change its events: %s",
		     r->stream.tid,
		     strstr(answer.text, SURVEY_REQUEST) ? "its librawpmu is too old for a survey" :
							   refusal_text(&answer));
		t->survey->failed = true;
	}
}

/* A turn's time runs from its first saved pass, so that a program with few passes misses no set. */
static bool turn_is_over(struct turns *t, const struct live *live, double now)
{
	bool was_passed_by = false;

	for (size_t i = 0; i < live->count && !t->counting_since; i++) {
		const struct live_ring *r = live->rings[i];

		if (!is_counting(r))
			continue;
		if (survey_turn_of(&r->stream) != t->turn) {
			/* The thread is new, or could not start these events. */
			was_passed_by |= has_answered(r);
		} else if (r->passes) {
			t->counting_since = now;
			t->survey->sets = MAX(survey_sets_of(&r->stream), 1);
		}
	}
	if (t->counting_since)
		return now - t->counting_since >= turn_length(t, now);
	return was_passed_by && now - t->asked_at >= MAX(USUAL_TURN, turn_length(t, now));
}

void take_turns(struct turns *t, struct live *live)
{
	double now = seconds_now();
	struct rawpmu_error error;

	if (t->turn)
		stop_if_refused(t, live);
	else
		t->began = now;
	if (t->survey->failed || (t->turn && !turn_is_over(t, live, now)))
		return;
	t->asked_at = now;
	t->rings = live->usable;
	t->counting_since = 0;
	if (!ask_for(live, ++t->turn, is_counting, &error))
		return;
	warn("the survey stops: %s", error.text);
	t->survey->failed = true;
}

/* Whether the ring's thread is in the survey, or has yet to see a request that may put it there. */
static bool is_unrestored(const struct live_ring *r)
{
	return is_counting(r) && (survey_turn_of(&r->stream) || !has_answered(r));
}

/* A thread that is asked during a change takes the request for the one that it is answering. */
static bool needs_asking_again(const struct live_ring *r)
{
	return is_unrestored(r) && has_answered(r);
}

static const struct live_ring *find_ring(const struct live *live, ring_filter *wanted)
{
	for (size_t i = 0; i < live->count; i++)
		if (wanted(live->rings[i]))
			return live->rings[i];
	return NULL;
}

bool end_turns(pid_t pid)
{
	struct live live = { .pid = pid, .writable = true };
	double deadline = seconds_now() + SECONDS_TO_END;
	struct rawpmu_error error = { 0 };
	const struct live_ring *r;
	bool stuck;

	/* One scan can miss a ring that is being replaced, so two must find nothing. */
	for (int requests = 0, clean = 0; clean < 2 && !error.code && seconds_now() < deadline;) {
		ring_filter *wanted = requests ? needs_asking_again : is_unrestored;

		live_scan(&live);
		clean = find_ring(&live, is_unrestored) ? 0 : clean + 1;
		if (find_ring(&live, wanted)) {
			if (requests++ == MOST_REQUESTS_TO_END)
				break;
			ask_for(&live, 0, wanted, &error);
		}
		sleep_for(0.002);
	}
	r = find_ring(&live, error.code ? is_unrestored : needs_asking_again);
	stuck = r;
	if (stuck)
		warn("thread %" PRIu64
		     " still has the survey's events%s%s; `rawpmu ctl -e` changes "
		     "them",
		     r->stream.tid, error.code ? ": " : "", error.text);
	else if ((r = find_ring(&live, is_unrestored)))
		warn("thread %" PRIu64
		     " will go back to its own events before its next recorded pass",
		     r->stream.tid);
	live_close(&live);
	return !stuck;
}
