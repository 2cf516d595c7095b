/* SPDX-License-Identifier: MIT */
/*
 * Captures with passes that a test makes up. A tick is a nanosecond, and the probes cost nothing.
 */
#ifndef TESTS_SUPPORT_SYNTHETIC_H
#define TESTS_SUPPORT_SYNTHETIC_H

#include "analysis/capture/passes.h"
#include "analysis/capture/writer.h"
#include "common/events/catalog.h"
#include "common/events/list.h"
#include "common/support/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct synthetic {
	struct capture_writer writer;
	struct record_layout layout;
	uint32_t stream;
	uint64_t now, written;
	const uint64_t
		*tag; /* If this is set, it has the next pass's tag, in place of its number. */
	/* If a stream is to read only so many of its events, the mask of the next pass's. */
	uint32_t counters_per_pass, chosen;
	bool packs;
	size_t waiting;
	uint64_t buffer[WANTED_CHUNK_BYTES / 8];
};

static inline uint64_t next_random(uint64_t *state)
{
	uint64_t number = hash_of(*state);

	*state += HASH_STEP;
	return number;
}

static inline double uniform(uint64_t *state)
{
	return ((double)(next_random(state) >> 11) + 0.5) * 0x1p-53;
}

static inline void synthetic_flush(struct synthetic *s)
{
	struct passes_payload payload = { .first = s->written, .smis = UINT64_MAX };

	if (s->waiting && s->packs)
		writer_add_packed(&s->writer, s->stream, &payload, &s->layout,
				  &(struct chunk_contents){ s->buffer, .count = s->waiting });
	else if (s->waiting)
		writer_add_passes(&s->writer, s->stream, &payload, s->buffer, s->waiting,
				  record_bytes(&s->layout));
	s->written += s->waiting;
	s->waiting = 0;
}

/*
 * Starts a stream of the region "path" on a Skylake server. Its stages are "s0", "s1" and so on.
 * @events may be generic, or from the tables.
 */
static inline void synthetic_stream(struct synthetic *s, uint32_t run, unsigned int stages,
				    const char *events)
{
	struct cpu cpu = { .vendor = "GenuineIntel",
			   .family = 6,
			   .model = 0x55,
			   .uarch = UARCH_SKYLAKE,
			   .unit = "cpu_core",
			   .config_bits = ~0ULL };
	struct event_list list = { 0 };
	struct catalog catalog;
	char *text;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);

	catalog_init(&catalog, &cpu);
	if (event_list_parse(&catalog, events, MODE_USER, &list, NULL))
		abort();
	synthetic_flush(s);
	s->layout = (struct record_layout){ list.count, list.count, .marks = MAX(stages, 1) - 1 };
	if (s->counters_per_pass)
		s->layout = (struct record_layout){ s->counters_per_pass, s->counters_per_pass,
						    s->layout.marks, .chosen_from = list.count };
	fprintf(out,
		"region=path\nbackend=module\nflags_known=63\ntsc_khz=1000000\ncpu.vendor="
		"GenuineIntel\ncpu.family=6\n"
		"cpu.model=85\npmu=synthetic\nfence=lfence\ncounters=%u\nmark_counters=%u\nrecord_bytes=%u\n",
		s->layout.counters, s->layout.counters, record_bytes(&s->layout));
	for (unsigned int i = 0; i < stages; i++)
		fprintf(out, "stage=s%u\n", i);
	for (const struct event *e = list.events; list.count && e < list.events + list.count; e++)
		fprintf(out,
			"event=%s\nevent.native=%s\nevent.config=%llu\nevent.extra=0\nevent.modes=%"
			"s\n",
			e->name, e->native, (unsigned long long)e->config, modes_name(e->modes));
	fputs("costs=", out);
	for (size_t i = 0; i < (size_t)PROBE_KINDS * INTERVALS * (1 + list.count); i++)
		fputs("0 ", out);
	fputs("\n", out);
	fclose(out);
	for (size_t i = 0; i < bytes; i++)
		text[i] = (char)(text[i] == '\n' ? 0 : text[i]);
	s->stream = writer_add_stream(&s->writer, run, text, bytes);
	free(text);
	event_list_free(&list);
	catalog_free(&catalog);
}

/* @values has, for each stage, its time and then its counts. @disturbance is added to the word. */
static inline void synthetic_pass(struct synthetic *s, const uint64_t *values, uint64_t disturbance)
{
	const struct record_layout *layout = &s->layout;
	struct record *record =
		(struct record *)((char *)s->buffer + s->waiting * record_bytes(layout));
	uint32_t *after = (uint32_t *)(record + 1), width = 1 + layout->counters;

	*record = (struct record){ { 0, disturbance },
				   { s->now },
				   s->tag ? *s->tag : s->written + s->waiting,
				   .cursor = cursor_after(layout, layout->marks) };
	for (unsigned int q = 0; q < width; q++) {
		/* The counters are about to wrap. */
		uint64_t reading = q ? UINT32_MAX - 5 : s->now;

		if (q)
			after[2 * (size_t)(q - 1)] = reading;
		for (unsigned int stage = 0; stage <= layout->marks; stage++) {
			reading += values[stage * width + q];
			if (stage < layout->marks)
				after[cursor_after(layout, stage) / 4 + q] = reading;
		}
		if (q)
			after[2 * q - 1] = reading;
		else
			record->tsc[1] = reading;
	}
	if (layout->chosen_from)
		after[record->cursor / 4] = s->chosen;
	s->now += 1000;
	if ((++s->waiting + 1) * record_bytes(layout) > sizeof(s->buffer))
		synthetic_flush(s);
}

static inline struct synthetic *synthetic_start(int fd)
{
	struct synthetic *s = calloc(1, sizeof(*s));

	writer_start(&s->writer, fd < 0 ? memfd_create("synthetic", 0) : fd);
	return s;
}

static inline struct capture finish_and_open(struct capture_writer *writer, const char *name)
{
	struct rawpmu_error error;
	struct capture capture;

	writer_finish(writer);
	if (writer->failure || capture_open(&capture, writer->fd, name, &error))
		abort();
	return capture;
}

static inline struct capture synthetic_finish(struct synthetic *s)
{
	struct capture capture;

	synthetic_flush(s);
	capture = finish_and_open(&s->writer, "synthetic");
	free(s);
	return capture;
}

#endif
