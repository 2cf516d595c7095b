// SPDX-License-Identifier: MIT
/* A stream's description comes from a file or from another process, so nothing in it is trusted. */
#include "analysis/capture/stream.h"
#include "common/events/event.h"
#include "common/support/text.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RECORD_BYTES = 8192 };

#define COST_LIMIT BIT(40)
/* The recording program checked its events, so a reader accepts every bit that any CPU has. */
#define ANY_VENDORS_CONFIG_BITS 0xff1fff84ffff

/* The next value for @key after the string at @after, which may be NULL. */
static const char *next_value(const struct stream *stream, const char *key, const char *after)
{
	const char *end = stream->description + stream->description_bytes;
	size_t length = strlen(key);

	for (const char *at = after ? after + strlen(after) + 1 : stream->description; at < end;
	     at += strlen(at) + 1)
		if (!strncmp(at, key, length) && at[length] == '=')
			return at + length + 1;
	return NULL;
}

const char *stream_value(const struct stream *stream, const char *key)
{
	const char *value = next_value(stream, key, NULL);

	return value ? value : "";
}

unsigned int stream_counters(const struct stream *stream, unsigned int row)
{
	const struct record_layout *layout = &stream->layout;

	return row && layout->marks && !layout->mark_counters ? 0 : counted_events(layout);
}

bool same_stages(const struct stream *a, const struct stream *b)
{
	bool same = a->stage_count == b->stage_count;

	for (unsigned int i = 0; same && i < a->stage_count; i++)
		same = !strcmp(a->stages[i], b->stages[i]);
	return same;
}

static uint64_t number_or_zero(const struct stream *stream, const char *key, uint64_t most)
{
	uint64_t value;

	return parse_unsigned(stream_value(stream, key), 0, &value) && value <= most ? value : 0;
}

static void parse_cpu(struct stream *stream)
{
	const char *core_type = stream_value(stream, "cpu.core_type");
	struct cpu *cpu = &stream->cpu;

	*cpu = (struct cpu){
		.number = (int)number_or_zero(stream, "cpu", INT32_MAX),
		.family = number_or_zero(stream, "cpu.family", 0xfff),
		.model = number_or_zero(stream, "cpu.model", 0xff),
		.stepping = number_or_zero(stream, "cpu.stepping", 0xf),
		.smt = number_or_zero(stream, "cpu.smt", 1),
		.hybrid = *core_type,
		.unit = *core_type ? core_type : "cpu_core",
		.emulated = !strcmp(stream_value(stream, "pmu"), "emulated"),
		.config_bits = ANY_VENDORS_CONFIG_BITS,
	};
	copy_text(cpu->vendor, sizeof(cpu->vendor), stream_value(stream, "cpu.vendor"));
	copy_text(cpu->brand, sizeof(cpu->brand), stream_value(stream, "cpu.brand"));
	if (is_listed("GenuineIntel,AuthenticAMD,HygonGenuine", ',', cpu->vendor))
		cpu->uarch = uarch_of(cpu, strcmp(cpu->unit, "cpu_core") ? CORE_ATOM : 0,
				      strcmp(cpu->unit, "cpu_lowpower") ? 0 : NATIVE_CRESTMONT);
}

static bool parse_events(struct stream *stream)
{
	for (const char *name = NULL; (name = next_value(stream, "event", name));) {
		const char *config = next_value(stream, "event.config", name);
		const char *extra = next_value(stream, "event.extra", name);
		const char *modes = next_value(stream, "event.modes", name);
		struct stream_event event = { .name = name,
					      .native = next_value(stream, "event.native", name) };

		if (stream->event_count == RAWPMU_MAX_COUNTERS || !event.native || !config ||
		    !extra || !modes || !parse_unsigned(config, 0, &event.config) ||
		    !parse_unsigned(extra, 0, &event.extra) ||
		    !parse_modes(modes, &event.modes, &(bool){ false }) || !event.modes)
			return false;
		stream->events[stream->event_count++] = event;
	}
	return true;
}

static bool parse_layout(struct stream *stream)
{
	struct record_layout *layout = &stream->layout;
	uint32_t bytes;

	for (const char *name = NULL; (name = next_value(stream, "stage", name));) {
		if (stream->stage_count == RAWPMU_MAX_STAGES || strlen(name) > NAME_MAX_BYTES)
			return false;
		stream->stages[stream->stage_count++] = name;
	}
	layout->marks = MAX(stream->stage_count, 1) - 1;
	layout->counters = number_or_zero(stream, "counters", UINT32_MAX);
	layout->mark_counters = number_or_zero(stream, "mark_counters", UINT32_MAX);
	if (layout->counters > stream->event_count ||
	    (layout->mark_counters && layout->mark_counters != layout->counters))
		return false;
	if (layout->counters && layout->counters < stream->event_count)
		layout->chosen_from = stream->event_count;
	for (const char *name = NULL; (name = next_value(stream, "value", name));) {
		if (layout->values == RAWPMU_MAX_VALUES || !*name || strlen(name) > NAME_MAX_BYTES)
			return false;
		stream->value_names[layout->values++] = name;
	}
	/* The rest of the trailer is skipped. */
	if (!*stream_value(stream, "record_bytes"))
		return !layout->chosen_from && !layout->values;
	bytes = number_or_zero(stream, "record_bytes", MOST_RECORD_BYTES);
	if (bytes % 8 || bytes < record_bytes(layout))
		return false;
	layout->spare_bytes = bytes - record_bytes(layout);
	return true;
}

/* Leaves .costs NULL if memory runs out. */
static bool parse_costs(struct stream *stream)
{
	const char *text = stream_value(stream, "costs");
	size_t count;

	stream->probe_kinds = number_or_zero(stream, "probe_kinds", UINT32_MAX) >= PROBE_KINDS ?
				      PROBE_KINDS :
				      PROBE_INLINE;
	count = (size_t)stream->probe_kinds * INTERVALS * (1 + counted_events(&stream->layout));
	stream->costs = calloc(count, sizeof(*stream->costs));
	for (size_t i = 0; stream->costs && i < count; i++) {
		char *end;

		stream->costs[i] = strtoll(text, &end, 10);
		if (end == text || stream->costs[i] > (int64_t)COST_LIMIT ||
		    stream->costs[i] < -(int64_t)COST_LIMIT)
			return false;
		text = end;
	}
	return true;
}

int stream_parse(struct stream *stream, char *description, size_t bytes, struct rawpmu_error *error)
{
	*stream = (struct stream){ .description = description,
				   .description_bytes = bytes,
				   .smis = UINT64_MAX,
				   .one_in = 1 };
	if (!bytes || description[bytes - 1])
		return fail(error, EBADMSG, "a stream's description is cut short");
	stream->name = stream_value(stream, "region");
	stream->perf = is_listed("perf,time", ',', stream_value(stream, "backend"));
	stream->pinned = number_or_zero(stream, "cpu.pinned", 1);
	stream->flags_known = number_or_zero(stream, "flags_known", UINT32_MAX) &
			      (BIT(FLAG_COUNT) - 1);
	stream->tsc_khz = number_or_zero(stream, "tsc_khz", BIT(32));
	stream->tsc_step = number_or_zero(stream, "tsc_step", BIT(32));
	stream->samples_by_tag = !strcmp(stream_value(stream, "sampling"), "tag");
	stream->clock = (struct clock){ .start = { number_or_zero(stream, "start.tsc", UINT64_MAX),
						   number_or_zero(stream, "start.unix_ns", BIT(62)),
						   number_or_zero(stream, "start.uncertainty",
								  MOST_TICKS) },
					.khz = stream->tsc_khz };
	stream->pid = number_or_zero(stream, "pid", INT32_MAX);
	stream->tid = number_or_zero(stream, "tid", INT32_MAX);
	parse_cpu(stream);
	if (!*stream->name || strlen(stream->name) > NAME_MAX_BYTES || stream->tsc_khz < 1000)
		return fail(error, EBADMSG, "a stream lacks its region's name or the TSC's rate");
	if (!parse_events(stream) || !parse_layout(stream) || !parse_costs(stream))
		return fail(
			error, EBADMSG,
			"the events, stages, values or calibration of region '%s' make no sense",
			stream->name);
	return stream->costs ? 0 : out_of_memory(error);
}

static void leave_alone(void *stream)
{
	(void)stream;
}

void free_tree_of_streams(void *tree)
{
	tdestroy(tree, leave_alone);
}

void stream_free(struct stream *stream)
{
	free(stream->description);
	free(stream->costs);
}
