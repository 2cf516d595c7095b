// SPDX-License-Identifier: GPL-2.0
/* Each of the library's allocations fails in turn. The linker's --wrap sends them here. */
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "common/events/list.h"
#include "common/metrics/select.h"
#include "tests/support/pipelines.h"
#include "analysis/capture/pending.h"
#include "analysis/explain/explain.h"
#include "analysis/profile/tally.h"
#include "analysis/query/view.h"
#include "common/support/text.h"
#include "probe/session/session.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OUTCOME_BYTES = 8192 };

static unsigned int until_failure;

static bool fails(void)
{
	if (!until_failure || --until_failure)
		return false;
	errno = ENOMEM;
	return true;
}

#define WRAP(type, name, failure, parameters, ...)                       \
	type __real_##name parameters;                                   \
	type __wrap_##name parameters                                    \
	{                                                                \
		return fails() ? (failure) : __real_##name(__VA_ARGS__); \
	}

WRAP(void *, malloc, NULL, (size_t size), size)
WRAP(void *, calloc, NULL, (size_t count, size_t size), count, size)
WRAP(void *, realloc, NULL, (void *old, size_t size), old, size)
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), old, count, size)
WRAP(char *, strdup, NULL, (const char *text), text)
WRAP(char *, strndup, NULL, (const char *text, size_t size), text, size)
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *size), text, size)
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int fd, off_t from),
     at, size, access, flags, fd, from)

/* The C library's own allocations are not wrapped, so writing to @outcome never fails. */
static void run(void (*work)(FILE *outcome), char *text)
{
	FILE *outcome = fmemopen(text, OUTCOME_BYTES, "w");

	work(outcome);
	fclose(outcome);
}

/* @work prints what it got. That must be what it usually gets, or say that memory ran out. */
static void fail_each(struct __test_metadata *_metadata, void (*work)(FILE *outcome),
		      unsigned int least)
{
	char usual[OUTCOME_BYTES] = "";
	unsigned int n = 0;

	run(work, usual);
	EXPECT_HAS(usual, "done");
	do {
		char outcome[OUTCOME_BYTES] = "";

		until_failure = ++n;
		run(work, outcome);
		EXPECT_TRUE(!strcmp(outcome, usual) || contains(outcome, "memory"))
		TH_LOG("allocation %u failed, and gave: %s\nin place of: %s", n, outcome, usual);
	} while (!until_failure);
	until_failure = 0;
	EXPECT_GT(n, least);
}

static void record_a_pass(FILE *outcome)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time", .metrics = "ipc" };
	struct rawpmu_region_opts small = { .size = sizeof(small), .ring_bytes = 1 << 20 };
	struct rawpmu_error error;
	struct rawpmu *pmu = rawpmu_open("branches", &opts, &error);
	struct rawpmu_region *region =
		pmu ? rawpmu_region_with(pmu, "path", "a,b", &small, &error) : NULL;
	double ipc = region ? rawpmu_metric(pmu, "ipc", (int64_t[]){ 4, 4, 4 }, &error) : NAN;

	rawpmu_enter(region);
	rawpmu_mark(region);
	rawpmu_leave(region, 1);
	fprintf(outcome, "%u events, %g: %s", rawpmu_event_count(pmu), ipc,
		isnan(ipc) ? error.text : "done");
	rawpmu_close(pmu);
}

TEST(in_a_session)
{
	fail_each(_metadata, record_a_pass, 10);
}

/* Whether or not the change succeeds, the session must go on working. */
static void change_the_events(FILE *outcome)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time", .metrics = "ipc" };
	struct rawpmu_error error;
	struct rawpmu *pmu = rawpmu_open("cycles", &opts, &error);
	bool changed = pmu && !session_change_events(pmu->session, "branches", &error);
	struct rawpmu_span span;

	rawpmu_begin(pmu, &span);
	rawpmu_end(pmu, &span);
	if (pmu && rawpmu_flags(pmu, &span))
		fprintf(outcome, "the session has stopped");
	else
		fprintf(outcome, "%u events, %s: %s", rawpmu_event_count(pmu), rawpmu_notes(pmu),
			changed ? "done" : error.text);
	rawpmu_close(pmu);
}

TEST(in_a_change_of_events)
{
	fail_each(_metadata, change_the_events, 10);
}

/* The reason for a refusal is also kept as a note. */
static void refuse_a_region(FILE *outcome)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time" };
	struct rawpmu_error error;
	struct rawpmu *pmu = rawpmu_open("", &opts, &error);

	if (pmu)
		rawpmu_region_with(pmu, "path", "a,a", NULL, &error);
	fprintf(outcome, "done: %s", error.text);
	rawpmu_close(pmu);
}

TEST(in_a_refusal)
{
	fail_each(_metadata, refuse_a_region, 10);
}

RAWPMU_CODE(nop, (void)0, __asm__ volatile("nop"));

static void run_a_benchmark(FILE *outcome)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time" };
	struct rawpmu_error error;
	struct rawpmu_cost cost;
	int count = rawpmu_bench(&nop, "cycles", &opts, &cost, 1, &error);

	fprintf(outcome, "%d costs: %s", count, count < 0 ? error.text : "done");
}

TEST(in_a_benchmark)
{
	fail_each(_metadata, run_a_benchmark, 10);
}

static void look_names_up(FILE *outcome)
{
	struct metric_list metrics = { 0 };
	struct event_list list = { 0 };
	struct cpu cpu = GENOA;
	struct rawpmu_error error;
	struct catalog catalog;
	bool failed;

	catalog_init(&catalog, &cpu);
	failed = event_list_parse(&catalog, "@tail,ex_ret_ops", MODE_USER, &list, &error) ||
		 metric_list_parse(&catalog, "ipc,frontend_bound", &metrics, &error) ||
		 metric_list_add_inputs(&metrics, MODE_USER, &list, &error);
	for (size_t i = 0; i < list.count; i++)
		fprintf(outcome, "%llx ", (unsigned long long)list.events[i].config);
	for (size_t i = 0; i < metrics.count; i++)
		fprintf(outcome, "%s (%s) ", metrics.metrics[i].name,
			metrics.metrics[i].missing.code ? metrics.metrics[i].missing.text : "");
	fprintf(outcome, "%s", failed ? error.text : "done");
	metric_list_free(&metrics);
	event_list_free(&list);
	catalog_free(&catalog);
}

TEST(in_the_tables)
{
	fail_each(_metadata, look_names_up, 30);
}

static struct capture profiled_passes;
static FILE *profiled_samples;

/* Writes a record of perf.data from its 64-bit words, after the header. */
#define PUT_RECORD(out, type, ...)                                                       \
	do {                                                                             \
		uint64_t words[] = { type, __VA_ARGS__ };                                \
		words[0] |= (uint64_t)PERF_RECORD_MISC_USER << 32 | sizeof(words) << 48; \
		fwrite(words, sizeof(words), 1, out);                                    \
	} while (0)

/* Process 1 maps this program and forks process 2, whose samples fall all over one function. */
static void write_samples(FILE *out, uint64_t count)
{
	extern const char __executable_start[];
	uint64_t code = (uintptr_t)fail_each - (uintptr_t)__executable_start, path[2] = { 0 };
	uint64_t header[13] = { 0, sizeof(header), [5] = sizeof(header), [9] = BIT(12) };
	struct {
		uint32_t events, attr_bytes;
		struct perf_event_attr attr;
		uint32_t ids, name_bytes;
		char name[16];
		uint64_t id;
	} described = { 1, sizeof(described.attr), { .sample_id_all = 1 }, 1, 16, "cycles:u", 1 };

	described.attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     PERF_SAMPLE_CALLCHAIN;
	memcpy(header, "PERFILE2", sizeof(*header));
	memcpy(path, "/proc/self/exe", sizeof("/proc/self/exe"));
	fseek(out, sizeof(header), SEEK_SET);
	PUT_RECORD(out, 79 /* TIME_CONV */, 0, 1, 0);
	PUT_RECORD(out, PERF_RECORD_MMAP2, 1, 0, BIT(30), 0, 0, 0, 0, 0, path[0], path[1], 0, 0);
	PUT_RECORD(out, PERF_RECORD_FORK, 2 | BIT(32), 0, 0, 0, 0);
	for (uint64_t i = 0; i < count; i++)
		PUT_RECORD(out, PERF_RECORD_SAMPLE, code + 4 * i, 2, 1000 * i + 1, 2, code, 1);
	header[6] = ftell(out) - sizeof(header);
	fwrite((uint64_t[]){ ftell(out) + 16, sizeof(described) }, 16, 1, out);
	fwrite(&described, sizeof(described), 1, out);
	fseek(out, 0, SEEK_SET);
	fwrite(header, sizeof(header), 1, out);
	fflush(out);
}

static void make_a_profile(FILE *outcome)
{
	struct profile profile = { 0 };
	struct rawpmu_error error;
	struct join join = { 0 };
	struct perf_data data;

	if (perf_data_open(&data, fileno(profiled_samples), "samples", &error) ||
	    join_passes(&join, &data, &profiled_passes, "path", 0.1, &error) ||
	    tally_samples(&profile, &data, &join, &(struct unwound){ 0 }, &error))
		fprintf(outcome, "%s", error.text);
	else
		fprintf(outcome, "%s: %zu lines, %zu frames, %d in the tail: done",
			profile.places.functions->name, profile.by_line.rows, profile.frames.count,
			(int)total_of(&profile, 0, CHOSEN)->samples);
	profile_free(&profile);
	join_free(&join);
	perf_data_free(&data);
}

TEST(in_a_profile)
{
	struct synthetic *s = synthetic_start(-1);
	char outcome[OUTCOME_BYTES] = "";

	synthetic_stream(s, 0, 0, "cycles");
	for (uint64_t i = 0; i < 40; i++)
		synthetic_pass(s, (uint64_t[]){ 500, 100 + i }, 0);
	profiled_passes = synthetic_finish(s);
	profiled_samples = tmpfile();
	if (!profiled_samples)
		abort();
	write_samples(profiled_samples, 40);
	run(make_a_profile, outcome);
	EXPECT_HAS(outcome, "fail_each");
	EXPECT_HAS(outcome, " 4 in the tail");
	fail_each(_metadata, make_a_profile, 60);
	capture_close(&profiled_passes);
	fclose(profiled_samples);
}

static struct capture explained_passes;

static void explain_a_tail(FILE *outcome)
{
	struct selection all = select_all(&explained_passes, explained_passes.regions);
	static struct explanation e;
	struct rawpmu_error error;

	if (explain_tail(&all, 0, &e, &error))
		fputs(error.text, outcome);
	else
		fprintf(outcome, "%s %d%%, %zu patterns, %d set aside: done",
			cause_name(e.why.findings.list->cause), e.why.findings.list->percent,
			e.patterns.count, (int)e.set_aside);
	explanation_free(&e);
}

TEST(in_an_explanation)
{
	struct synthetic *s = synthetic_start(-1);
	char outcome[OUTCOME_BYTES] = "";

	synthetic_stream(s, 0, 0, "instructions");
	for (uint64_t i = 0; i < 1500; i++) {
		uint64_t work = i < 20 ? 3000 : i % 99 ? 100 : 2000;

		synthetic_pass(s, (uint64_t[]){ work, work }, 0);
	}
	explained_passes = synthetic_finish(s);
	run(explain_a_tail, outcome);
	EXPECT_STREQ("instructions 100%, 2 patterns, 20 set aside: done", outcome);
	fail_each(_metadata, explain_a_tail, 60);
	capture_close(&explained_passes);
}

static void explain_a_group_of_a_flow(FILE *outcome)
{
	struct query query = { .flow = "a,b" };
	struct capture_view view = { explained_passes.regions, .recorded_count = 2 };
	static struct explanation e;
	struct rawpmu_error error;
	struct selection all;
	int result = query_add_fields(&query, "odd=tag[0]", &error)	      ?:
			     query_add_keys(&query, "odd", &error)	      ?:
			     query_add_condition(&query, "type == 0", &error) ?:
			     view_open(&view, &explained_passes, &query, NULL, &error);

	if (!result) {
		all = select_all(&explained_passes, explained_passes.regions);
		result = explain_tail(&all, 0, &e, &error);
		if (!result)
			fprintf(outcome, "%s: %s behind tag %d: done", region_title(all.region),
				cause_name(e.why.findings.list->cause),
				(int)e.why.findings.list->queueing.tag);
		explanation_free(&e);
	}
	fputs(result ? error.text : "", outcome);
	view_close(&view, &explained_passes);
	query_free(&query);
}

TEST(in_a_flow)
{
	struct pipeline *p = pipeline_start(-1, 100);
	char outcome[OUTCOME_BYTES] = "";

	for (uint64_t tag = 0, free_at = 0; tag < 400; tag++) {
		struct made_pass pass = { tag, 1000 * tag + 1000, .end = 1000 * tag + 1050 };

		pipeline_add(p, &pass);
		pass.hop = 1;
		pass.start = MAX(pass.end, free_at);
		pass.end = free_at = pass.start + (tag == 201 ? 30000 : 100);
		pipeline_add(p, &pass);
	}
	explained_passes = pipeline_finish(p);
	run(explain_a_group_of_a_flow, outcome);
	EXPECT_STREQ("a>b (odd=0): queueing behind tag 201: done", outcome);
	fail_each(_metadata, explain_a_group_of_a_flow, 100);
	capture_close(&explained_passes);
}

/* The first half of the passes is thinned, and the second is whole. */
static void write_halves(struct capture_writer *writer)
{
	const struct stream *stream = explained_passes.streams[0];

	writer_add_origin(writer, &(struct origin_payload){ .timebase = 1, .recorder = 1 });
	writer_add_stream(writer, 0, stream->description, stream->description_bytes);
	for (uint64_t half = 0; half < 2; half++) {
		struct pending pending = { stream, .context = 2, .slower_than_ns = half ? 0 : 900 };

		for (uint64_t i = 100 * half; i < 100 * half + 100; i++)
			pending_add(
				&pending, writer, &(struct passes_payload){ .first = i },
				&(struct record){ .tsc = { 2000 * i, 2000 * i + i * 37 % 1000 } },
				1);
		pending_flush(&pending, writer);
		pending_free(&pending);
	}
	writer_finish(writer);
}

static void record_and_read_a_window(FILE *outcome)
{
	struct capture_writer writer;
	struct summary summary = { 0 };
	struct rawpmu_error error;
	struct capture capture;
	struct selection all;
	char path[32];
	int result;

	writer_start(&writer, memfd_create("capture", 0));
	write_halves(&writer);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", writer.fd);
	result = capture_open_paths(&capture, (const char *[]){ path, path }, 2,
				    &(struct window_request){ .to = "300us" }, &error);
	all = select_all(&capture, capture.regions);
	if (!writer.failure && !result)
		result = summarise(&all, &(struct summary_request){ 0 }, &summary, &error);
	if (writer.failure || result)
		fputs(writer.failure ? errno_text(writer.failure) : error.text, outcome);
	else
		fprintf(outcome, "%d passes, %.0f ns: done", (int)summary.passes,
			summary.series->sum);
	summary_free(&summary);
	capture_close(&capture);
	close(writer.fd);
}

TEST(in_a_recording)
{
	struct synthetic *s = synthetic_start(-1);
	char outcome[OUTCOME_BYTES] = "";

	synthetic_stream(s, 0, 0, "");
	explained_passes = synthetic_finish(s);
	run(record_and_read_a_window, outcome);
	EXPECT_HAS(outcome, "150 passes");
	fail_each(_metadata, record_and_read_a_window, 60);
	capture_close(&explained_passes);
}

TEST_HARNESS_MAIN
