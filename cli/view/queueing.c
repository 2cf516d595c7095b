// SPDX-License-Identifier: MIT
#include "view/queueing.h"
#include "view/cause_text.h"
#include "view/pass.h"

enum { STANDING_QUEUE_PASSES = 20 };

static void add_own_cause(struct buffer *text, const struct captured_region *region,
			  const struct own_cause *own)
{
	buffer_add(text, "%s", cause_words(own->cause));
	if (own->row)
		buffer_add(text, "%s in stage %s", own->cause == CAUSE_UNEXPLAINED ? "," : "",
			   row_name(region, own->row));
	if (own->column && own->cause != CAUSE_FREQUENCY && own->cause != CAUSE_SLOWER_MEMORY)
		buffer_add(text, ", with %s more %s", number_cell(round(own->extra)).text,
			   column_title(region, own->column));
	buffer_add(text, ".");
}

static void add_own_causes(struct buffer *text, const struct captured_region *region,
			   const struct queueing *q)
{
	enum cause main_cause = q->times > 1 ? q->of_all.cause : q->own.cause;

	buffer_add(text, " That pass's own cause is ");
	add_own_cause(text, region, &q->own);
	if (q->times > 1 && q->of_all.cause == q->own.cause && q->of_all.row == q->own.row) {
		buffer_add(text, " The others are mostly alike.");
	} else if (q->times > 1) {
		buffer_add(text, " Over all of them, the first cause is ");
		add_own_cause(text, region, &q->of_all);
	}
	if (cause_advice(main_cause))
		buffer_add(text, " %s", cause_advice(main_cause));
	else if (!region->first->layout.counters)
		buffer_add(text, " For a cause, record on a host with counters, with -e @tail.");
}

static void add_slow_passes(struct buffer *text, const char *name, const struct queueing *q)
{
	if (q->kind == HOLDUP_SLOWER_PASSES)
		buffer_add(
			text,
			" They waited behind many passes of %s that were each a little slow, %s in the "
			"worst stretch. The slowest there",
			name, count_cell((int64_t)q->passes).text);
	else if (q->times > 1)
		buffer_add(text, " They waited behind %s slow passes of %s. The worst",
			   count_cell((int64_t)q->times).text, name);
	else
		buffer_add(text, " They waited behind one slow pass of %s. It", name);
	buffer_add(text, " has tag %s, and took %s where the usual is %s.", tag_cell(q->tag).text,
		   time_cell((double)q->ns).text, time_cell((double)q->usual_ns).text);
}

static void add_burst(struct buffer *text, const char *name, const struct queueing *q)
{
	if (q->times > 1)
		buffer_add(text,
			   " They came in %s bursts, faster than %s could take them. In the worst,",
			   count_cell((int64_t)q->times).text, name);
	else
		buffer_add(text, " They came in one burst, faster than %s could take them:", name);
	buffer_add(
		text,
		" %s messages arrived within %s, around tag %s, and a pass usually takes %s. Shorten "
		"the typical pass, or add a worker.",
		count_cell((int64_t)q->passes).text, time_cell((double)q->ns).text,
		tag_cell(q->tag).text, time_cell((double)q->usual_ns).text);
}

static void add_idle_consumer(struct buffer *text, const char *name, const struct queueing *q)
{
	buffer_add(text, " The thread of %s made no pass while they waited", name);
	if (q->times > 1)
		buffer_add(text, ", %s times. The worst gap was",
			   count_cell((int64_t)q->times).text);
	else
		buffer_add(text, ". The gap was");
	buffer_add(
		text,
		" %s, before tag %s. The consumer was idle, off its CPU or busy outside the flow, or "
		"the message was held up on its way to the queue. Pin both ends to CPUs of their own, "
		"and poll without sleeping.",
		time_cell((double)q->ns).text, tag_cell(q->tag).text);
}

void add_queueing_text(struct buffer *text, const struct explanation *e, const struct queueing *q)
{
	const struct captured_region *region = e->typical.region->flow->hops[q->hop].region;
	const char *name = region->first->name;

	if (has_own_cause(q)) {
		add_slow_passes(text, name, q);
		add_own_causes(text, region, q);
	} else if (q->kind == HOLDUP_BURST) {
		add_burst(text, name, q);
	} else if (q->kind == HOLDUP_IDLE_CONSUMER) {
		add_idle_consumer(text, name, q);
	} else {
		buffer_add(
			text,
			" The capture does not show what held up %s: the passes ahead of them were left "
			"out by sampling, dropped, or made before the recording.",
			name);
	}
}

void add_standing_queue(struct buffer *text, const struct explanation *e)
{
	const struct flow *flow = e->typical.region->flow;

	for (unsigned int i = 0; flow && i < flow->hop_count; i++) {
		const struct hop *hop = &flow->hops[i];
		int64_t wait = series_at(&e->typical, hop->wait_row, 0)->percentiles[AT_MEDIAN],
			work = series_at(&e->typical, hop->row, 0)->percentiles[AT_MEDIAN];

		if (hop->wait_row && wait / STANDING_QUEUE_PASSES > MAX(work, 1) &&
		    wait > e->typical.series->percentiles[AT_MEDIAN] / 2)
			buffer_add(
				text,
				" But even the typical message waits %s for %s, whose pass takes %s.",
				time_cell((double)wait).text, hop->region->first->name,
				time_cell((double)work).text);
	}
}

void json_queueing(struct json *json, const struct flow *flow, const struct queueing *q)
{
	static const char *const kinds[HOLDUP_KINDS] = {
		[HOLDUP_BURST] = "burst",
		[HOLDUP_SLOWER_PASSES] = "slower-passes",
		[HOLDUP_IDLE_CONSUMER] = "idle-consumer",
		[HOLDUP_UNKNOWN] = "unknown",
		[HOLDUP_SLOW_PASS] = "slow-pass",
	};
	const struct captured_region *region = flow->hops[q->hop].region;

	json_object(json, "queue");
	json_string(json, "behind", kinds[q->kind]);
	json_string(json, "region", region->first->name);
	if (q->kind != HOLDUP_UNKNOWN) {
		json_unsigned(json, "times", q->times);
		json_tag(json, "tag", q->tag);
		json_count(json, "run", q->stream->run);
		json_unsigned(json, "tid", q->stream->tid);
		json_count(json, "unix_ns", q->unix_ns);
		json_count(json, "ns", q->ns);
	}
	if (q->kind == HOLDUP_BURST || q->kind == HOLDUP_SLOWER_PASSES)
		json_unsigned(json, "passes", q->passes);
	if (has_own_cause(q)) {
		json_string(json, "cause", cause_name(q->own.cause));
		json_string(json, "stage", row_name(region, q->own.row));
		json_string(json, "event",
			    q->own.column ? column_name(region, q->own.column) : NULL);
	}
	json_close(json);
}
