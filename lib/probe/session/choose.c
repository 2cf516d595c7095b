// SPDX-License-Identifier: MIT
#include "probe/session/choose.h"
#include "common/events/list.h"
#include "common/metrics/select.h"
#include "common/support/text.h"

/* The environment chooses the events if the program did not, and otherwise adds to them. */
static int parse_events(struct session *s, const char *from_environment, struct rawpmu_error *error)
{
	const char *named = s->named_events;
	struct event_list more = { 0 };
	int result = 0;

	if (from_environment && !*skip_space(from_environment))
		from_environment = NULL;
	if (named || !from_environment)
		result = event_list_parse(&s->catalog,
					  named		   ? named :
					  s->named_metrics ? "" :
							     "@default",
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

/* The backend, which knows the counters, puts the turn's events in place of cycles. */
static int prepare_survey(struct session *s, struct rawpmu_error *error)
{
	int result = survey_prepare(&s->survey, &s->catalog, error);

	if (!result && s->named_events)
		result = event_list_parse(&s->catalog, s->named_events, MODE_USER, &s->events,
					  error);
	if (result || s->events.count || s->named_metrics)
		return result;
	result = event_list_parse(&s->catalog, "cycles", MODE_USER, &s->events, error);
	if (!result)
		s->events.events->optional = s->events.events->surveyed = true;
	return result;
}

/* Optional events may be removed later. From the end, that does not renumber any other event. */
static void move_optional_events_last(struct event_list *list)
{
	for (size_t i = 0, left = list->count; left--;) {
		struct event event = list->events[i];

		if (!event.optional) {
			i++;
			continue;
		}
		event_list_remove(list, i);
		list->events[list->count++] = event;
	}
}

static int add_metric_inputs(struct session *s, struct rawpmu_error *error)
{
	struct metric_list metrics = { 0 };
	int result = metric_list_parse(&s->catalog, s->named_metrics, &metrics, error);

	if (!result)
		result = metric_list_add_inputs(&metrics, MODE_USER, &s->events, error);
	for (size_t i = 0; i < metrics.count; i++) {
		const struct metric *metric = &metrics.metrics[i];

		if (metric->missing.code)
			buffer_add_note(&s->notes.draft, "%s will have no value: %s", metric->name,
					metric->missing.text);
	}
	add_metric_caveats(&metrics, &s->notes.draft);
	metric_list_free(&metrics);
	move_optional_events_last(&s->events);
	return result;
}

static int check_events(const struct event_list *list, struct rawpmu_error *error)
{
	size_t required = 0;

	for (size_t i = 0; i < list->count; i++) {
		required += !list->events[i].optional && !list->events[i].preset;
		if (list->events[i].precise)
			return fail(error, EINVAL,
				    "event '%s': :p is for sampling, and a session counts",
				    list->events[i].name);
	}
	if (required > RAWPMU_MAX_COUNTERS)
		return fail(error, ENOSPC,
			    "too many events: %zu, and a span has room for %d. Drop some, "
			    "or measure in several passes (see `rawpmu plan`)",
			    required, RAWPMU_MAX_COUNTERS);
	return 0;
}

int session_choose_events(struct session *s, const char *more, struct rawpmu_error *error)
{
	int result;

	pthread_mutex_lock(&s->catalog_lock);
	result = s->survey.turn ? prepare_survey(s, error) : parse_events(s, more, error);
	if (!result && s->named_metrics)
		result = add_metric_inputs(s, error);
	pthread_mutex_unlock(&s->catalog_lock);
	return result ? result : check_events(&s->events, error);
}
