// SPDX-License-Identifier: MIT
#include "analysis/reader/description.h"
#include "analysis/reader/utf8.h"
#include "analysis/reader/warnings.h"
#include "common/support/array.h"

#include <inttypes.h>

/* Starts a member of the open object, or an item of the open array if @key is NULL. */
static void start(struct buffer *json, const char *key)
{
	if (json->length && !strchr("[{", json->bytes[json->length - 1]))
		buffer_add(json, ",");
	if (key)
		buffer_add(json, "\"%s\":", key);
}

static void add_literal(struct buffer *json, const char *key, const char *literal)
{
	start(json, key);
	buffer_add(json, "%s", literal);
}

static void add_bool(struct buffer *json, const char *key, bool value)
{
	add_literal(json, key, value ? "true" : "false");
}

static void add_number(struct buffer *json, const char *key, uint64_t value)
{
	start(json, key);
	buffer_add(json, "%" PRIu64, value);
}

/* An absent or empty text is null. */
static void add_text(struct buffer *json, const char *key, const char *text)
{
	char *valid;

	if (!text || !*text) {
		add_literal(json, key, "null");
		return;
	}
	valid = as_utf8(text);
	json->failed |= !valid;
	add_literal(json, key, "\"");
	for (const char *at = valid; at && *at; at++)
		if ((unsigned char)*at < ' ')
			buffer_add(json, "\\u%04x", *at);
		else
			buffer_add(json, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
	buffer_add(json, "\"");
	free(valid);
}

static void add_lines(struct buffer *json, const char *key, const char *lines)
{
	char *copy = strdup(lines), *rest = copy;

	json->failed |= !copy;
	add_literal(json, key, "[");
	for (char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			add_text(json, NULL, line);
	buffer_add(json, "]");
	free(copy);
}

static void add_stream(struct buffer *json, const struct stream *stream)
{
	static const char *const keys[] = { "region",	 "host",    "program", "build_id",
					    "thread",	 "backend", "fence",   "pmu",
					    "microcode", "kernel",  "library" };

	add_literal(json, NULL, "{");
	add_number(json, "number", stream->number);
	add_number(json, "run", stream->run);
	add_number(json, "pid", stream->pid);
	add_number(json, "tid", stream->tid);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		add_text(json, keys[i], stream_value(stream, keys[i]));
	if (stream->pinned)
		add_number(json, "cpu", (uint64_t)stream->cpu.number);
	else
		add_literal(json, "cpu", "null");
	add_text(json, "brand", stream->cpu.brand);
	add_text(json, "microarchitecture", uarch_name(stream->cpu.uarch));
	add_number(json, "tsc_khz", stream->tsc_khz);
	add_number(json, "start_unix_ns", stream->clock.start.unix_ns);
	add_number(json, "one_in", stream->one_in);
	add_number(json, "dropped", stream->dropped);
	add_lines(json, "notes", stream_value(stream, "notes"));
	add_literal(json, "events", "[");
	for (unsigned int i = 0; i < stream->event_count; i++)
		add_text(json, NULL, stream->events[i].name);
	buffer_add(json, "]}");
}

static void add_region(struct buffer *json, const struct captured_region *region)
{
	bool emulated = false;

	add_literal(json, NULL, "{");
	add_text(json, "name", region->first->name);
	add_text(json, "title", region_title(region));
	add_number(json, "passes", region->passes);
	add_number(json, "dropped", region->dropped);
	add_number(json, "abandoned", region->abandoned);
	add_number(json, "unmatched", region->unmatched);
	add_bool(json, "thinned", region->is_thinned);
	if (region->is_thinned)
		add_number(json, "slower_than_ns", (uint64_t)region->slower_than_ns);
	else
		add_literal(json, "slower_than_ns", "null");
	add_literal(json, "flags_known", "[");
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		if (flag_is_known(region, bit))
			add_text(json, NULL, flag_name(bit));
	buffer_add(json, "]");
	add_literal(json, "streams", "[");
	for_each_item(member, region->members, region->member_count) {
		add_stream(json, member->stream);
		emulated |= member->stream->cpu.emulated;
	}
	buffer_add(json, "]");
	add_bool(json, "emulated", emulated);
	buffer_add(json, "}");
}

static void add_options(struct buffer *json, const struct rawpmu_passes_opts *opts)
{
	add_literal(json, "selection", "{");
	add_text(json, "region", opts->region);
	add_text(json, "flow", opts->flow);
	add_text(json, "where", opts->where);
	add_text(json, "field", opts->field);
	add_text(json, "from", opts->from);
	add_text(json, "to", opts->to);
	add_bool(json, "clean", opts->flags & RAWPMU_PASSES_CLEAN);
	buffer_add(json, "}");
}

char *describe_passes(const struct capture *capture, const struct capture_view *view,
		      const struct rawpmu_passes_opts *opts)
{
	struct buffer json = { 0 };
	SCOPED_BUFFER(warnings);

	add_selection_warnings(&warnings, capture, view, opts->region);
	add_literal(&json, NULL, "{");
	add_text(&json, "reader", RAWPMU_VERSION);
	add_options(&json, opts);
	add_bool(&json, "complete", capture->complete);
	add_bool(&json, "loss_unknown", capture->loss_unknown);
	add_lines(&json, "losses", buffer_text(&capture->losses));
	add_lines(&json, "warnings", buffer_text(&warnings));
	add_literal(&json, "regions", "[");
	for_each_item(region, capture->regions, capture->region_count)
		if (region_is_wanted(region, opts->region))
			add_region(&json, region);
	buffer_add(&json, "]}");
	json.failed |= warnings.failed;
	return buffer_take(&json);
}
