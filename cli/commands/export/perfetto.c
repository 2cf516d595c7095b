// SPDX-License-Identifier: MIT
/*
 * Chrome's trace JSON. Slices must nest exactly, so they lie where the TSC says, with the probes'
 * cost in them. The corrected values are their arguments.
 */
#include "commands/export/export.h"
#include "analysis/flow/flow.h"
#include "common/cpu/pins.h"
#include "common/cpu/tsc.h"
#include "common/support/array.h"
#include "os/capture_file.h"
#include "os/memory.h"
#include "view/pass.h"

/* Where in the trace the readings of one timebase lie. */
struct origin {
	const struct stream *first;
	uint64_t tsc;
	int64_t ns;
};

struct trace {
	struct export *export;
	struct json json;
	struct origin *origins;
	uint64_t arrows;
	const struct captured_region *region; /* That of the passes that are being written. */
	/* For each pass of each hop, whether its arrow is drawn. NULL unless there is a flow. */
	bool *drawn[MAX_HOPS];
	bool has_every_slice;
};

/* A timebase has one origin and one rate, or a region would drift out of the one around it. */
static int64_t trace_ns(const struct trace *t, const struct pass *pass, uint64_t tsc)
{
	const struct origin *origin = &t->origins[pass->stream->timebase];

	return origin->ns +
	       ticks_to_ns((int64_t)((tsc - origin->tsc) % BIT(52)), origin->first->tsc_khz);
}

/* Unix time relates the timebases. */
static struct origin *find_origins(const struct capture *capture)
{
	struct origin *origins = allocate(capture->timebase_count, sizeof(*origins));
	int64_t earliest = INT64_MAX;

	for (size_t i = 0; i < capture->stream_count; i++) {
		const struct stream *stream = capture->streams[i];
		struct origin *origin = &origins[stream->timebase];

		if (!origin->first || stream->clock.start.tsc < origin->tsc)
			*origin = (struct origin){ origin->first ?: stream, stream->clock.start.tsc,
						   (int64_t)stream->clock.start.unix_ns };
	}
	for_each_item(origin, origins, capture->timebase_count)
		earliest = origin->first ? MIN(earliest, origin->ns) : earliest;
	for (size_t i = 0; i < capture->timebase_count; i++)
		origins[i].ns -= earliest;
	return origins;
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
	int64_t start = trace_ns(t, pass, from), end = trace_ns(t, pass, to);

	start_event(&t->json, pass->stream, "X",
		    row ? row_name(t->region, row) : pass->stream->name);
	json_string(&t->json, "cat", row ? "stage" : "region");
	json_number(&t->json, "ts", (double)start / 1000);
	json_number(&t->json, "dur", (double)(end - start) / 1000);
	json_object(&t->json, "args");
	if (!row) {
		/* The tag is a string, since a viewer's numbers have only 53 bits. */
		json_string(&t->json, "tag", tag_cell(pass->tag).text);
		json_string(&t->json, "flags", flags_text(pass->flags, WITH_SPACES));
		json_attached(&t->json, t->region, pass->attached);
	}
	if (!row && t->region->is_thinned)
		json_unsigned(&t->json, "weight", pass->weight);
	if (!row && pass_arrival(pass) != RAWPMU_NO_COUNT)
		json_count(&t->json, "ns_since_arrival",
			   (int64_t)((uint64_t)pass_unix_ns(pass) - (uint64_t)pass_arrival(pass)));
	json_values(&t->json, t->region, pass->values + (size_t)row * t->region->columns);
	json_close(&t->json);
	json_close(&t->json);
}

static void write_pass(const struct pass *pass, void *data)
{
	struct trace *t = data;
	const struct captured_region *region = t->region;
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

/*
 * Each end binds to the slice that is open at its time, so it lies just inside the pass. An arrow
 * must not go back in time, and the later pass may begin before the earlier has ended.
 */
static void write_arrow(struct trace *t, const struct pass *from, const struct pass *to)
{
	t->arrows++;
	for (int end = 0; end < 2; end++) {
		const struct pass *pass = end ? to : from;

		start_event(&t->json, pass->stream, end ? "f" : "s",
			    t->export->current->first->name);
		json_string(&t->json, "cat", "flow");
		json_unsigned(&t->json, "id", t->arrows);
		json_number(&t->json, "ts",
			    (double)(trace_ns(t, pass, pass->start_tsc) + 1) / 1000);
		if (end)
			json_string(&t->json, "bp", "e");
		json_close(&t->json);
	}
}

/* Messages share a pass if it has led to several. */
static void write_message(const struct pass *message, void *data)
{
	struct trace *t = data;
	const struct flow *flow = t->export->current->flow;

	for (unsigned int hop = 0; hop < flow->hop_count && message->values[0] != RAWPMU_NO_COUNT;
	     hop++) {
		const struct pass *pass = message->hops[hop];

		if (t->drawn[hop][pass->index])
			continue;
		t->drawn[hop][pass->index] = true;
		t->region = flow->hops[hop].region;
		if (!t->has_every_slice)
			write_pass(pass, t);
		if (hop)
			write_arrow(t, message->hops[hop - 1], pass);
	}
}

/* A pass that led to no message may be the one that held up the rest, so all are drawn by default.
 */
static void write_flow(struct trace *t, const struct flow *flow)
{
	const struct captured_region *first = t->export->capture->regions;

	t->has_every_slice = !first->condition && !t->export->clean && !t->export->region;
	for (unsigned int hop = 0; hop < flow->hop_count; hop++) {
		struct selection all = select_all(flow->capture, flow->hops[hop].region);
		struct rawpmu_error error;

		t->drawn[hop] = allocate(all.region->passes, sizeof(bool));
		t->region = all.region;
		if (t->has_every_slice)
			check_reading(each_pass(&all, write_pass, t, &error), &error);
	}
	export_passes(t->export, NULL, write_message, t);
	for (unsigned int hop = 0; hop < flow->hop_count; hop++)
		free(t->drawn[hop]);
}

static void write_name(struct trace *t, const struct stream *stream, const char *kind,
		       const char *name)
{
	start_event(&t->json, stream, "M", kind);
	json_object(&t->json, "args");
	json_string(&t->json, "name", name);
	json_close(&t->json);
	json_close(&t->json);
}

/* A thread that the program has not named has the program's name, so it takes its region's. */
static void write_names(struct trace *t, const struct stream *stream)
{
	const char *program = stream_value(stream, "program"),
		   *thread = stream_value(stream, "thread");
	bool is_named = strncmp(program, thread, THREAD_NAME_BYTES - 1) != 0 && *thread;

	write_name(t, stream, "process_name", program);
	write_name(t, stream, "thread_name", is_named ? thread : stream->name);
}

static void start_region(void *data)
{
	struct trace *t = data;

	t->region = t->export->current;
}

void export_perfetto(struct export *export)
{
	const struct capture *capture = export->capture;
	struct trace t = { export,
			   { .out = export->out, .one_line = true },
			   .origins = find_origins(capture) };

	json_object(&t.json, NULL);
	json_string(&t.json, "displayTimeUnit", "ns");
	json_array(&t.json, "traceEvents");
	for (size_t i = 0; i < capture->stream_count; i++)
		write_names(&t, capture->streams[i]);
	if (capture->regions->flow)
		write_flow(&t, capture->regions->flow);
	else
		export_passes(export, start_region, write_pass, &t);
	json_close(&t.json);
	json_close(&t.json);
	free(t.origins);
}
