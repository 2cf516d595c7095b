// SPDX-License-Identifier: MIT
#include "commands/record/shortfalls.h"
#include "os/memory.h"
#include "os/messages.h"
#include "view/text.h"

#include <inttypes.h>

enum { THREADS_NAMED = 8 };
/* A recorder that runs for months must not grow with the threads that it has seen. */
enum { MOST_SHORTFALLS = 16384 };

static void add(struct shortfalls *all, const struct stream *stream, char *text)
{
	struct shortfall shortfall = { stream->pid, stream->tid, text };

	for (size_t i = all->count; i--;) {
		const struct shortfall *known = &all->list[i];

		if (known->pid == stream->pid && known->tid == stream->tid &&
		    !strcmp(known->text, text)) {
			free(text);
			return;
		}
	}
	if (all->count < MOST_SHORTFALLS)
		push(all->list, all->count, shortfall);
	else
		free(text);
}

/* The stream's notes that hold @words, joined. The caller frees the text. */
static char *notes_with(const struct stream *stream, const char *words)
{
	SCOPED_TEXT(notes, format_text("%s", stream_value(stream, "notes")));
	struct buffer found = { 0 };
	char *rest = notes;

	for (const char *note; (note = strsep(&rest, "\n"));)
		if (strstr(note, words))
			buffer_add(&found, "%s%s", found.length ? ". " : "", note);
	return take_text(&found);
}

static void find_missing_events(struct shortfalls *all, const struct stream *stream)
{
	SCOPED_TEXT(passed_over, notes_with(stream, " backend passed over: "));
	SCOPED_TEXT(stopped, notes_with(stream, "counting stopped"));
	SCOPED_TEXT(left_out, notes_with(stream, "were left out: "));
	const char *reason = *stopped ? stopped : passed_over;
	bool has_no_pmu = strstr(reason, "no PMU: ");
	struct buffer text = { 0 };

	if (stream->layout.counters && *left_out && all->events_were_asked_for)
		add(all, stream, format_text("had %s", left_out));
	if (stream->layout.counters || !stream->event_count ||
	    (!all->events_were_asked_for && (!*reason || has_no_pmu)))
		return;
	for (unsigned int i = 0; i < stream->event_count; i++)
		buffer_add(&text, "%s%s", i ? ", " : "measured only time, and not ",
			   stream->events[i].name);
	buffer_add(&text, ": %s",
		   has_no_pmu ? "there is no PMU" :
		   *reason    ? reason :
				"the time backend was chosen");
	add(all, stream, take_text(&text));
}

void find_shortfalls(const struct live_ring *ring, struct shortfalls *all)
{
	const struct stream *stream = &ring->stream;
	const char *limit = stream_value(stream, "ring.limit");

	if (*limit)
		add(all, stream,
		    format_text("got a smaller ring than was asked for: %s allows no more", limit));
	if (!ring->passes)
		return;
	find_missing_events(all, stream);
	if (ring->uncounted)
		add(all, stream,
		    format_text(
			    "counted nothing in %s of %s passes of '%s': the session had lost its "
			    "counters, as to CPU hotplug, or the thread had left its CPU",
			    count_cell((int64_t)ring->uncounted).text,
			    count_cell((int64_t)ring->passes).text, stream->name));
}

static int by_text_and_thread(const void *first, const void *second)
{
	const struct shortfall *a = first, *b = second;
	int order = strcmp(a->text, b->text);

	return order ? order : (a->tid > b->tid) - (a->tid < b->tid);
}

void warn_of_shortfalls(struct shortfalls *all)
{
	if (all->count)
		qsort(all->list, all->count, sizeof(*all->list), by_text_and_thread);
	for (size_t first = 0, alike; first < all->count; first += alike) {
		const struct shortfall *group = &all->list[first];
		SCOPED_BUFFER(threads);

		for (alike = 0;
		     first + alike < all->count && !strcmp(group[alike].text, group->text); alike++)
			if (alike < THREADS_NAMED)
				buffer_add(&threads, "%s%" PRIu64, alike ? ", " : "",
					   group[alike].tid);
		if (alike > THREADS_NAMED)
			buffer_add(&threads, " and %zu more", alike - THREADS_NAMED);
		warn("thread%s %s %s", alike > 1 ? "s" : "", buffer_text(&threads), group->text);
	}
}

void json_shortfalls(struct json *json, const char *key, const struct shortfalls *all)
{
	json_array(json, key);
	for_each_item(shortfall, all->list, all->count) {
		json_object(json, NULL);
		json_unsigned(json, "pid", shortfall->pid);
		json_unsigned(json, "tid", shortfall->tid);
		json_string(json, "text", shortfall->text);
		json_close(json);
	}
	json_close(json);
}

void shortfalls_free(struct shortfalls *all)
{
	for_each_item(shortfall, all->list, all->count)
		free(shortfall->text);
	free(all->list);
}
