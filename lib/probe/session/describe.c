// SPDX-License-Identifier: MIT
/* What a program can ask about its session. */
#include "probe/session/session.h"
#include "common/metrics/evaluate.h"
#include "common/metrics/select.h"

#include <math.h>

const char *rawpmu_version(void)
{
	return RAWPMU_VERSION;
}

const char *rawpmu_backend(const struct rawpmu *pmu)
{
	return session_of(pmu) ? pmu->session->backend->name : "none";
}

const char *rawpmu_notes(const struct rawpmu *pmu)
{
	return session_of(pmu) ? notes_text(&pmu->session->notes) : "";
}

unsigned int rawpmu_flags_known(const struct rawpmu *pmu)
{
	return session_of(pmu) ? pmu->session->counters.flags_known : 0;
}

unsigned int rawpmu_event_count(const struct rawpmu *pmu)
{
	return session_of(pmu) ? pmu->session->events.count : 0;
}

const char *rawpmu_event_name(const struct rawpmu *pmu, unsigned int event)
{
	return event < rawpmu_event_count(pmu) ? pmu->session->events.events[event].name : "";
}

double rawpmu_metric(const struct rawpmu *pmu, const char *text, const int64_t *counts,
		     struct rawpmu_error *error)
{
	struct session *s = session_of(pmu);
	double values[RAWPMU_MAX_COUNTERS], value = NAN;
	struct rawpmu_error unwanted;
	struct metric metric;
	int result;

	error = error ? error : &unwanted;
	if (!s || !text || !counts) {
		set_error(error, EINVAL, "there is no %s",
			  !s	? "session" :
			  !text ? "metric" :
				  "count");
		return NAN;
	}
	for (size_t i = 0; i < s->events.count; i++)
		values[i] = counts[i] == RAWPMU_NO_COUNT ? NAN : (double)counts[i];
	pthread_mutex_lock(&s->catalog_lock);
	result = metric_from_text(&s->catalog, text, &metric, error);
	pthread_mutex_unlock(&s->catalog_lock);
	if (!result) {
		error->code = 0;
		*error->text = 0;
		value = metric_evaluate(&metric,
					&(struct readings){ s->events.events, values,
							    s->events.count, NAN, NAN },
					error);
	}
	metric_free(&metric);
	return value;
}
