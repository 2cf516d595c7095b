// SPDX-License-Identifier: MIT
/*
 * Chrome's trace JSON. Slices must nest exactly, so they lie where the TSC says, with the probes'
 * cost in them. The corrected values are their arguments.
 */
#include "commands/export/export.h"
#include "common/cpu/tsc.h"
#include "view/pass.h"

#include <inttypes.h>

struct trace {
	struct export *export;
	struct json json;
};

/* The trace has one origin and one rate, or a region would drift out of the one around it. */
static int64_t trace_ns(const struct capture *capture, uint64_t tsc)
{
	uint64_t origin = UINT64_MAX;

	for (size_t i = 0; i < capture->stream_count; i++)
		origin = MIN(origin, capture->streams[i]->start_tsc);
	return ticks_to_ns((int64_t)((tsc - origin) % BIT(52)), capture->streams[0]->tsc_khz);
}

static void start_event(struct json *json, const struct stream *stream, const char *phase,
			const char *name)
{
	putc('\n', json->out);
	json_object(json, NULL);
	json_string(json, "ph", phase);
	json_string(json, "name", name);
	json_unsigned(json, "pid", stream->pid);
	json_unsigned(json, "tid", stream->tid);
}

static void write_slice(struct trace *t, const struct pass *pass, unsigned int row, uint64_t from,
			uint64_t to)
{
	const struct captured_region *region = t->export->current;
	int64_t start = trace_ns(t->export->capture, from), end = trace_ns(t->export->capture, to);
	char tag[24];

	start_event(&t->json, pass->stream, "X", row ? row_name(region, row) : pass->stream->name);
	json_string(&t->json, "cat", row ? "stage" : "region");
	json_number(&t->json, "ts", (double)start / 1000);
	json_number(&t->json, "dur", (double)(end - start) / 1000);
	json_object(&t->json, "args");
	if (!row) {
		/* The tag is a string, since a viewer's numbers have only 53 bits. */
		snprintf(tag, sizeof(tag), "%" PRIu64, pass->tag);
		json_string(&t->json, "tag", tag);
		json_string(&t->json, "flags", flags_text(pass->flags, WITH_SPACES));
	}
	json_values(&t->json, region, pass->values + (size_t)row * region->columns);
	json_close(&t->json);
	json_close(&t->json);
}

static void write_pass(const struct pass *pass, void *data)
{
	struct trace *t = data;
	const struct captured_region *region = t->export->current;
	uint64_t from = pass->start_tsc;

	if (pass->values[0] == RAWPMU_NO_COUNT)
		return;
	write_slice(t, pass, 0, from, pass->end_tsc);
	for (unsigned int row = 1;
	     row < region->rows && pass->values[(size_t)row * region->columns] != RAWPMU_NO_COUNT;
	     row++) {
		uint64_t to = from + record_difference(pass->record, &pass->stream->layout, row - 1,
						       row, 0);

		write_slice(t, pass, row, from, to);
		from = to;
	}
}

void export_perfetto(struct export *export)
{
	struct trace t = { export, { .out = export->out, .one_line = true } };

	json_object(&t.json, NULL);
	json_string(&t.json, "displayTimeUnit", "ns");
	json_array(&t.json, "traceEvents");
	for (size_t i = 0; i < export->capture->stream_count; i++) {
		start_event(&t.json, export->capture->streams[i], "M", "process_name");
		json_object(&t.json, "args");
		json_string(&t.json, "name", stream_value(export->capture->streams[i], "program"));
		json_close(&t.json);
		json_close(&t.json);
	}
	export_passes(export, NULL, write_pass, &t);
	json_close(&t.json);
	json_close(&t.json);
}
