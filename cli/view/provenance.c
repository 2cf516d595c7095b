// SPDX-License-Identifier: MIT
#include "view/provenance.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "view/flow.h"
#include "view/pass.h"

#include <inttypes.h>

static void describe_stream(struct buffer *lines, const struct stream *stream)
{
	char *notes = check_allocation(strdup(stream_value(stream, "notes"))), *rest;
	const char *pmu = stream_value(stream, "pmu");
	SCOPED_BUFFER(line);

	buffer_add(&line, "%s backend, %s fence, %s, %s PMU%s", stream_value(stream, "backend"),
		   stream_value(stream, "fence"), uarch_name(stream->cpu.uarch),
		   strcmp(pmu, "none") ? pmu : "no",
		   stream->layout.marks && stream->layout.mark_counters < stream->layout.counters ?
			   ", only the TSC at marks" :
			   "");
	if (stream->layout.chosen_from)
		buffer_add(&line, ", %u of %u counters in each pass", stream->layout.counters,
			   stream->layout.chosen_from);
	if (stream->one_in > 1)
		buffer_add(&line, ", sampling 1 %s in %" PRIu32,
			   stream->samples_by_tag ? "tag" : "pass", stream->one_in);
	buffer_add_note(lines, "%s", buffer_text(&line));
	for (char *note = strtok_r(notes, "\n", &rest); note; note = strtok_r(NULL, "\n", &rest))
		buffer_add_note(lines, "%s", note);
	free(notes);
}

static void add_loss_notes(struct buffer *lines, const struct buffer *reasons)
{
	const char *text = reasons->length ? reasons->bytes : "the capture has no end\n";

	for (int length; (length = (int)strcspn(text, "\n")); text += length + 1)
		buffer_add_note(lines, "passes may be missing: %.*s", length, text);
}

char *unpaired_text(uint64_t abandoned, uint64_t unmatched, bool of_hooks)
{
	struct buffer text = { 0 };

	if (of_hooks && !unmatched)
		return format_text(
			"calls that were abandoned, as by an exception, longjmp or exit: "
			"%s. Those are not recorded",
			count_cell((int64_t)abandoned).text);
	buffer_add(&text, "enters with no leave: %s; leaves with no enter: %s. ",
		   count_cell((int64_t)abandoned).text, count_cell((int64_t)unmatched).text);
	buffer_add(
		&text, "%s",
		abandoned && unmatched ?
			"Passes seem to overlap, as a coroutine's or a signal handler's can, and "
			"without rawpmu_guard one may then have another's start" :
			"Those are not recorded");
	return take_text(&text);
}

struct cell dropped_cell(uint64_t dropped, bool loss_unknown)
{
	struct cell cell = count_cell((int64_t)dropped);

	if (loss_unknown && !dropped)
		return (struct cell){ "an unknown number" };
	if (loss_unknown)
		copy_text(strchr(cell.text, 0), sizeof(cell.text) - strlen(cell.text), " or more");
	return cell;
}

void add_survey_gaps(struct buffer *lines, const struct coverage *coverage)
{
	SCOPED_BUFFER(missed);
	SCOPED_BUFFER(left_out);

	coverage_missed(coverage, &missed);
	coverage_left_out(coverage, &left_out);
	if (missed.length)
		buffer_add_note(
			lines, "the survey missed these, since no pass was saved in their turn: %s",
			buffer_text(&missed));
	if (left_out.length)
		buffer_add_note(
			lines,
			"the survey left these out, for want of free counters, permission or "
			"event tables: %s",
			buffer_text(&left_out));
}

/* A later turn of a survey is a new run, or else the running thread has changed its events. */
static bool follows_a_change(const struct stream *stream)
{
	return survey_turn_of(stream) && survey_turn_of(stream) != stream->run + 1;
}

static void describe_events(struct buffer *lines, const struct captured_region *region)
{
	bool differ = false, changed_on_the_way = false;
	struct coverage coverage = { 0 };

	for_each_item(member, region->members, region->member_count) {
		const struct stream *stream = member->stream;

		coverage_add(&coverage, stream, stream->passes);
		differ |= stream->event_count != region->events.count;
		changed_on_the_way |= follows_a_change(stream);
	}
	if (coverage.sets > 1)
		buffer_add_note(
			lines,
			"a survey in %u sets of events, so most events cover only some passes",
			coverage.sets);
	else if (differ && region->flow)
		buffer_add_note(lines,
				"not every pass has the same events, and a message has a total "
				"only of those that all its passes have");
	else if (differ)
		buffer_add_note(lines,
				"the events changed on the way, so each covers only some passes");
	if (changed_on_the_way)
		buffer_add_note(lines, "the passes just after each change of events were left out, "
				       "since it cools the caches");
	add_survey_gaps(lines, &coverage);
	coverage_free(&coverage);
}

static bool rests_on_sample(const struct captured_region *region)
{
	return region->keeps || region->is_cut;
}

static void describe_thinning(struct buffer *lines, const struct captured_region *region)
{
	struct cell threshold = count_cell(region->slower_than_ns);

	buffer_add_note(lines,
			"thinned to %s: the passes over %s ns, their context and a random sample",
			count_cell((int64_t)region->kept).text, threshold.text);
	if (region->keeps) {
		buffer_add_note(
			lines,
			"a query cannot use the histograms, so all but the passes over %s ns "
			"are estimated from that sample",
			threshold.text);
		return;
	}
	buffer_add_note(lines, "percentiles are from histograms of every pass, to within 0.4%%");
	if (region->is_cut)
		buffer_add_note(lines,
				"the passes at the edges are estimated from the sample, at %s",
				count_cell((int64_t)region->cut_passes).text);
	if (region->first->layout.chosen_from)
		buffer_add_note(lines, "metrics are estimated from the sample");
}

static void describe_scope(struct buffer *lines, const struct capture *capture,
			   const struct captured_region *region)
{
	const char *host = stream_value(region->first, "host");
	const struct window *window = &capture->window;
	bool has_from = window->from != INT64_MIN, has_to = window->to != INT64_MAX;

	if (window_is_set(window))
		buffer_add_note(lines, "only%s%s%s%s", has_from ? " from " : "",
				has_from ? time_text(window->from).text : "",
				has_to ? " until " : "", has_to ? time_text(window->to).text : "");
	for_each_item(member, region->members, region->member_count)
		if (*host && *stream_value(member->stream, "host") &&
		    strcmp(stream_value(member->stream, "host"), host) != 0)
			buffer_add_note(lines, "the passes of several hosts are taken together");
	if (region->is_thinned)
		describe_thinning(lines, region);
}

char *provenance(const struct capture *capture, const struct captured_region *region,
		 const struct metric_list *metrics)
{
	struct buffer lines = { 0 };
	uint64_t smis = 0;

	for_each_item(member, region->members, region->member_count) {
		const struct stream *stream = member->stream;

		describe_stream(&lines, stream);
		smis += stream->smis == UINT64_MAX ? 0 : stream->smis;
	}
	describe_events(&lines, region);
	describe_scope(&lines, capture, region);
	if (region->condition)
		buffer_add_note(&lines, "only where %s", region->condition);
	if ((region->condition || region->key_count) && region->dropped)
		buffer_add_note(&lines, "the count of dropped passes is the whole region's");
	if (region->flow)
		add_flow_notes(&lines, region->flow);
	else if (region->has_arrivals)
		buffer_add_note(
			&lines,
			"its passes have arrival times: --flow counts the wait since those");
	if (region->abandoned || region->unmatched) {
		SCOPED_TEXT(text, unpaired_text(region->abandoned, region->unmatched,
						stream_is_hooked(region->first)));

		buffer_add_note(&lines, "%s", text);
	}
	if (region->has_nesting)
		buffer_add_note(&lines, NESTING_NOTE);
	if (capture->loss_unknown)
		add_loss_notes(&lines, &capture->losses);
	if (smis)
		buffer_add(&lines,
			   "%" PRIu64
			   " SMIs arrived while it was recording, and no flag shows which "
			   "passes they hit\n",
			   smis);
	if (metrics)
		add_metric_caveats(metrics, &lines);
	return take_text(&lines);
}

static void json_stream(struct json *json, const struct stream *stream)
{
	static const char *const keys[] = { "program", "build_id", "backend",	"fence",
					    "pmu",     "kernel",   "microcode", "library",
					    "region",  "thread",   "host" };

	json_object(json, NULL);
	json_count(json, "run", stream->run);
	json_unsigned(json, "pid", stream->pid);
	json_unsigned(json, "tid", stream->tid);
	json_count(json, "cpu", stream->pinned ? stream->cpu.number : RAWPMU_NO_COUNT);
	json_string(json, "brand", stream->cpu.brand);
	json_string(json, "microarchitecture", uarch_name(stream->cpu.uarch));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_string(json, keys[i],
			    *stream_value(stream, keys[i]) ? stream_value(stream, keys[i]) : NULL);
	json_unsigned(json, "tsc_khz", stream->tsc_khz);
	json_count(json, "tsc_step",
		   stream->tsc_step ? (int64_t)stream->tsc_step : RAWPMU_NO_COUNT);
	json_count(json, "counters_per_pass", stream->layout.counters);
	json_count(json, "one_in", stream->one_in);
	json_count(json, "smis",
		   stream->smis == UINT64_MAX ? RAWPMU_NO_COUNT : (int64_t)stream->smis);
	json_unsigned(json, "passes", stream->passes);
	json_unsigned(json, "dropped", stream->dropped);
	json_unsigned(json, "abandoned", stream->abandoned);
	json_unsigned(json, "unmatched", stream->unmatched);
	json_count(json, "survey_turn",
		   survey_turn_of(stream) ? survey_turn_of(stream) : RAWPMU_NO_COUNT);
	json_array(json, "events");
	for (unsigned int i = 0; i < stream->event_count; i++)
		json_string(json, NULL, stream->events[i].name);
	json_close(json);
	json_close(json);
}

void json_provenance(struct json *json, const struct capture *capture,
		     const struct captured_region *region, const struct metric_list *metrics)
{
	char *lines = provenance(capture, region, metrics);

	json_string(json, "name", region->first->name);
	json_group(json, region);
	if (region->flow)
		json_flow(json, region->flow);
	json_string(json, "core_type", region->first->cpu.hybrid ? region->first->cpu.unit : NULL);
	json_string(json, "backend", stream_value(region->first, "backend"));
	json_bool(json, "emulated", region->first->cpu.emulated);
	json_bool(json, "loss_unknown", capture->loss_unknown);
	if (region->is_thinned) {
		json_object(json, "thinned");
		json_count(json, "slower_than_ns", region->slower_than_ns);
		json_unsigned(json, "kept", region->kept);
		json_bool(json, "estimated", rests_on_sample(region));
		json_close(json);
	}
	json_lines(json, "notes", lines);
	json_array(json, "streams");
	for_each_item(member, region->members, region->member_count)
		json_stream(json, member->stream);
	json_close(json);
	free(lines);
}
