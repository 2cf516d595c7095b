// SPDX-License-Identifier: MIT
#include "analysis/capture/window.h"
#include "common/support/time_unit.h"

#include <stdio.h>
#include <time.h>

#define SECOND 1000000000LL
#define DAY (86400 * SECOND)
/* Sums of times and offsets up to this cannot overflow. It is in the year 2116. */
#define LATEST ((int64_t)BIT(62) - 1)

enum moment_kind { MOMENT_NONE, MOMENT_OFFSET, MOMENT_TIME_OF_DAY, MOMENT_DATED };

struct typed_moment {
	enum moment_kind kind;
	struct tm fields;
	int64_t ns; /* The offset, or the fraction of a second. */
	bool has_zone;
	long zone; /* In seconds east of UTC. */
};

static const char *parse_fraction(const char *text, int64_t *ns)
{
	int64_t unit = SECOND;

	if ((*text != '.' && *text != ',') || !is_digit(text[1]))
		return text;
	while (is_digit(*++text))
		*ns += (*text - '0') * (unit /= 10);
	return text;
}

static const char *parse_zone(const char *text, struct typed_moment *m)
{
	struct tm zone = { 0 };

	text = skip_space(text);
	m->has_zone = *text;
	if (!*text || lower(*text) == 'z' || has_prefix(text, "utc"))
		return text + (!*text ? 0 : lower(*text) == 'z' ? 1 : 3);
	text = strptime(text, "%z", &zone);
	m->zone = zone.tm_gmtoff;
	return text;
}

static const char *parse_time_of_day(const char *text, struct typed_moment *m)
{
	text = strptime(text, "%H:%M", &m->fields);
	if (text && *text == ':' && (text = strptime(text, ":%S", &m->fields)))
		text = parse_fraction(text, &m->ns);
	return text ? parse_zone(text, m) : NULL;
}

static bool is_real_date(struct tm date)
{
	int day = date.tm_mday;
	time_t seconds = timegm(&date);

	return seconds >= 0 && seconds < (LATEST - 2 * DAY) / SECOND && date.tm_mday == day;
}

static bool parse_moment(const char *text, struct typed_moment *m)
{
	struct tm date = { 0 };
	const char *rest;
	double ns;

	*m = (struct typed_moment){ .kind = MOMENT_NONE };
	if (!text)
		return true;
	text = skip_space(text);
	if (parse_duration(text + (*text == '+'), SECOND, &ns)) {
		*m = (struct typed_moment){ MOMENT_OFFSET, .ns = (int64_t)(ns + 0.5) };
		return true;
	}
	rest = strptime(text, "%Y-%m-%d", &date);
	if (rest && !is_real_date(date))
		return false;
	m->kind = rest ? MOMENT_DATED : MOMENT_TIME_OF_DAY;
	m->fields = date;
	if (!rest || *skip_space(rest))
		rest = parse_time_of_day(rest ? rest + (lower(*rest) == 't') : text, m);
	return rest && !*skip_space(rest);
}

static int parse_request(const struct window_request *request, struct typed_moment moments[2],
			 struct rawpmu_error *error)
{
	const char *texts[] = { request->from, request->to };

	for (int i = 0; i < 2; i++)
		if (!parse_moment(texts[i], &moments[i]))
			return fail(
				error, EINVAL,
				"--%s takes a time of day such as 14:32:05.25, a date and time "
				"such as '2026-03-09 14:32Z', or an offset such as 90s, not '%.60s'",
				i ? "to" : "from", texts[i]);
	return 0;
}

int check_window(const struct window_request *request, bool *is_relative,
		 struct rawpmu_error *error)
{
	struct typed_moment moments[2];
	int result = parse_request(request, moments, error);

	*is_relative = false;
	for (int i = 0; i < 2 && !result; i++)
		*is_relative |= moments[i].kind == MOMENT_OFFSET ||
				moments[i].kind == MOMENT_TIME_OF_DAY;
	return result;
}

static int64_t time_of(const struct typed_moment *m, struct tm fields)
{
	fields.tm_isdst = -1;
	return (m->has_zone ? timegm(&fields) - m->zone : mktime(&fields)) * SECOND + m->ns;
}

/* The time of day, @days after the day that holds @unix_ns. */
static int64_t on_day(const struct typed_moment *m, int64_t unix_ns, int days)
{
	time_t seconds = unix_ns / SECOND + m->zone;
	struct tm day;

	(m->has_zone ? gmtime_r : localtime_r)(&seconds, &day);
	day.tm_mday += days;
	day.tm_hour = m->fields.tm_hour;
	day.tm_min = m->fields.tm_min;
	day.tm_sec = m->fields.tm_sec;
	return time_of(m, day);
}

static int64_t next_after(const struct typed_moment *m, int64_t unix_ns)
{
	return on_day(m, unix_ns, on_day(m, unix_ns, 0) < unix_ns);
}

static int64_t last_before(const struct typed_moment *m, int64_t unix_ns)
{
	return on_day(m, unix_ns, -(on_day(m, unix_ns, 0) > unix_ns));
}

/*
 * Chooses the day on which the time from @first to @last, which may be the same, is nearest to
 * what the capture covers. Returns false if it meets that on two days.
 */
static bool choose_day(const struct typed_moment *first, const struct typed_moment *last,
		       struct window covered, int64_t *chosen)
{
	int64_t nearest = INT64_MAX;

	for (int day = -1; day <= 2; day++) {
		int64_t from = on_day(first, covered.from, day), to = next_after(last, from);
		int64_t distance = MAX(MAX(from - covered.to, covered.from - to), 0);

		if (!distance && !nearest)
			return false;
		if (distance < nearest)
			*chosen = from;
		nearest = MIN(nearest, distance);
	}
	return true;
}

static int64_t fixed_time(const struct typed_moment *m, int64_t start, int64_t otherwise)
{
	return m->kind == MOMENT_DATED	? time_of(m, m->fields) :
	       m->kind == MOMENT_OFFSET ? MIN(start + m->ns, LATEST) :
					  otherwise;
}

int resolve_window(const struct window_request *request, struct window covered, struct window *w,
		   struct rawpmu_error *error)
{
	struct typed_moment moments[2], *from = moments, *to = moments + 1;
	int result = parse_request(request, moments, error);
	bool is_clear = true;

	if (result)
		return result;
	covered = (struct window){ MAX(MIN(covered.from, LATEST), 0),
				   MAX(MIN(covered.to, LATEST), 0) };
	*w = (struct window){ fixed_time(from, covered.from, INT64_MIN),
			      fixed_time(to, covered.from, INT64_MAX) };
	if (from->kind == MOMENT_TIME_OF_DAY && w->to != INT64_MAX)
		w->from = last_before(from, w->to);
	else if (from->kind == MOMENT_TIME_OF_DAY)
		is_clear = choose_day(from, to->kind ? to : from, covered, &w->from);
	if (to->kind == MOMENT_TIME_OF_DAY && from->kind)
		w->to = next_after(to, w->from);
	else if (to->kind == MOMENT_TIME_OF_DAY)
		is_clear = choose_day(to, to, covered, &w->to);
	if (!is_clear)
		return fail(
			error, EINVAL,
			"that time of day comes more than once from %s to %s: give the date too",
			time_text(covered.from).text, time_text(covered.to).text);
	if (w->from >= w->to)
		return fail(error, EINVAL, "--from is %s, which is not before --to, %s",
			    time_text(w->from).text, time_text(w->to).text);
	return 0;
}

struct time_text time_text(int64_t unix_ns)
{
	time_t seconds = MAX(unix_ns, 0) / SECOND;
	long fraction = MAX(unix_ns, 0) % SECOND;
	char date[20] = "", zone[8] = "";
	struct time_text time;
	struct tm fields;
	int digits = 9;

	localtime_r(&seconds, &fields);
	strftime(date, sizeof(date), "%F %T", &fields);
	strftime(zone, sizeof(zone), "%z", &fields);
	for (; digits && !(fraction % 1000); digits -= 3)
		fraction /= 1000;
	snprintf(time.text, sizeof(time.text), "%s%s%.*ld %s", date, digits ? "." : "", digits,
		 fraction, zone);
	return time;
}
