// SPDX-License-Identifier: GPL-2.0
/* Each of the library's allocations fails in turn. The linker's --wrap sends them here. */
#include "tests/support/cpus.h"
#include "tests/support/harness.h"
#include "common/events/list.h"
#include "common/metrics/select.h"
#include "common/support/text.h"
#include "probe/session/session.h"

#include <math.h>
#include <sys/mman.h>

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

TEST_HARNESS_MAIN
