/* SPDX-License-Identifier: MIT */
/*
 * Captures of made-up pipelines, whose regions are "a", "b" and "c". A tick is a nanosecond, and
 * the probes cost nothing. Each region has one value, "type".
 */
#ifndef TESTS_SUPPORT_PIPELINES_H
#define TESTS_SUPPORT_PIPELINES_H

#include "tests/support/synthetic.h"

enum { PIPELINE_HOPS = 3, MOST_WORKERS = 4, CHUNK_PASSES_MOST = 4096 };
#define PIPELINE_EPOCH_NS 1800000000000000000LL

struct made_pass {
	uint64_t tag, start, end;
	int64_t type;
	uint64_t arrival; /* On the TSC, or 0. */
	unsigned int hop, worker, run;
	bool lost; /* It is counted as dropped. */
};

struct made_stream {
	bool started;
	uint32_t number;
	struct passes_payload payload;
	size_t waiting;
	struct made_record {
		struct record record;
		int64_t type;
	} records[CHUNK_PASSES_MOST];
};

struct pipeline {
	struct capture_writer writer;
	size_t chunk_passes;
	unsigned int run, one_in;
	bool by_tag, one_thread;
	bool packs;
	struct made_stream streams[PIPELINE_HOPS][MOST_WORKERS];
};

static inline void pipeline_flush(struct pipeline *p, struct made_stream *s)
{
	s->payload.one_in = p->one_in;
	if (s->waiting && p->packs)
		writer_add_packed(&p->writer, s->number, &s->payload,
				  &(struct record_layout){ .values = 1 },
				  &(struct chunk_contents){ s->records, .count = s->waiting });
	else if (s->waiting || s->payload.dropped)
		writer_add_passes(&p->writer, s->number, &s->payload, s->records, s->waiting,
				  sizeof(*s->records));
	s->payload = (struct passes_payload){ .first = s->payload.first + s->waiting };
	s->waiting = 0;
}

static inline void pipeline_end_run(struct pipeline *p)
{
	for (int hop = 0; hop < PIPELINE_HOPS; hop++) {
		for (struct made_stream *s = p->streams[hop]; s < p->streams[hop] + MOST_WORKERS;
		     s++) {
			pipeline_flush(p, s);
			s->started = false;
			s->payload.first = 0;
		}
	}
}

static inline uint32_t pipeline_describe(struct pipeline *p, const struct made_pass *pass)
{
	char text[512];
	int bytes = snprintf(
		text, sizeof(text),
		"region=%c\nvalue=type\nbackend=module\nflags_known=63\ntsc_khz=1000000\n"
		"record_bytes=%zu\ncosts=0 0 0 0 0 0 0 0\nclocksource=tsc\nsampling=%s\n"
		"start.tsc=0\nstart.unix_ns=%lld\npid=1\ntid=%u\n",
		'a' + pass->hop, sizeof(struct made_record), p->by_tag ? "tag" : "",
		PIPELINE_EPOCH_NS, p->one_thread ? 1 : 1 + pass->hop * MOST_WORKERS + pass->worker);

	for (int i = 0; i < bytes; i++)
		text[i] = (char)(text[i] == '\n' ? 0 : text[i]);
	return writer_add_stream(&p->writer, pass->run, text, bytes);
}

/* Each thread's passes must come in order, and so must the runs. */
static inline void pipeline_add(struct pipeline *p, const struct made_pass *pass)
{
	struct made_stream *s = &p->streams[pass->hop][pass->worker];
	struct made_record made = { { .tsc = { pass->start, pass->end }, .tag = pass->tag },
				    pass->type };
	uint64_t arrival = pack_arrival(PIPELINE_EPOCH_NS + (int64_t)pass->arrival);

	if (pass->run != p->run)
		pipeline_end_run(p);
	p->run = pass->run;
	if (!s->started)
		s->number = pipeline_describe(p, pass);
	s->started = true;
	if (s->waiting == p->chunk_passes || (pass->lost && s->waiting))
		pipeline_flush(p, s);
	s->payload.dropped += pass->lost;
	s->payload.first += pass->lost;
	if (pass->arrival)
		memcpy((char *)&made + offsetof(struct record, path), &arrival, sizeof(arrival));
	if (!pass->lost)
		s->records[s->waiting++] = made;
}

static inline struct pipeline *pipeline_start(int fd, size_t chunk_passes)
{
	struct pipeline *p = calloc(1, sizeof(*p));

	p->chunk_passes = chunk_passes;
	writer_start(&p->writer, fd < 0 ? memfd_create("pipeline", 0) : fd);
	return p;
}

static inline struct capture pipeline_finish(struct pipeline *p)
{
	struct capture capture;

	pipeline_end_run(p);
	capture = finish_and_open(&p->writer, "pipeline");
	free(p);
	return capture;
}

#endif
