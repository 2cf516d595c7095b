// SPDX-License-Identifier: MIT
/*
 * What one begin and end pair costs, for rawpmu and for its peers. Each figure is the least of
 * many runs, less the meter's own cost. The events are chosen at run time for every row.
 */
#include "tests/bench/meter.h"
#include "tests/bench/timing.h"

#include <papi.h>
#include <rawpmu.h>

#define BARRIER() __asm__ volatile("" ::: "memory")
#define EACH(i) _Pragma("GCC unroll 4") for (int i = 0; i < EVENTS; i++)

enum { EVENTS = 4 };

static volatile uint64_t sink[2 * EVENTS];

/* The protocol that perf_event.h documents for its mapped page. */
INLINE uint64_t read_page(page_t *page)
{
	uint32_t lock;
	int64_t count;

	do {
		uint32_t index;

		lock = page->lock;
		BARRIER();
		index = page->index;
		count = page->offset;
		if (page->cap_user_rdpmc && index) {
			int spare = 64 - page->pmc_width;

			count += (int64_t)(rdpmc(index - 1) << spare) >> spare;
		}
		BARRIER();
	} while (page->lock != lock);
	return count;
}

/* The least that a fenced read can be: five instructions a counter, with no TSC and no check. */
INLINE void read_by_hand(const uint32_t *indexes, volatile uint64_t *to)
{
	LFENCE();
	EACH(i)
	__asm__ volatile("mov %1, %%ecx\nrdpmc\nshl $32, %%rdx\nor %%rdx, %%rax\nmov %%rax, %0"
			 : "=m"(to[i])
			 : "m"(indexes[i])
			 : "rax", "rcx", "rdx", "cc");
	LFENCE();
}

static void measure_perf(page_t *meter)
{
	static const int configs[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
				       PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
				       PERF_COUNT_HW_BRANCH_MISSES };
	static uint32_t indexes[EVENTS];
	uint64_t buffer[8], start[EVENTS];
	page_t *pages[EVENTS];
	int fds[EVENTS];

	EACH(i)
	if (!(pages[i] = open_event(configs[i], i ? fds[0] : -1, false, &fds[i])))
		err(3, "perf_event_open");
	EACH(i) indexes[i] = pages[i]->index - 1;
	if (!pages[0]->index)
		errx(3, "perf has no room for five events; turn the NMI watchdog off");
	MEASURE("read(2) on a perf group", rdpmc(meter->index - 1),
		sink[0] = read(fds[0], buffer, sizeof(buffer));
		sink[0] = read(fds[0], buffer, sizeof(buffer)));
	MEASURE("perf's mapped page, inlined, with deltas", rdpmc(meter->index - 1),
		EACH(i) start[i] = read_page(pages[i]);
		EACH(i) sink[i] = read_page(pages[i]) - start[i]);
	MEASURE("bare rdpmc in C, with deltas", rdpmc(meter->index - 1),
		EACH(i) start[i] = rdpmc(indexes[i]);
		BARRIER(); EACH(i) sink[i] = rdpmc(indexes[i]) - start[i]);
	MEASURE("by hand: fenced, stored and unchecked", rdpmc(meter->index - 1),
		read_by_hand(indexes, sink);
		read_by_hand(indexes, sink + EVENTS));
	EACH(i) close_event(pages[i], fds[i]);
}

static void measure_papi(page_t *meter)
{
	static const char *const presets[] = { "PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_BR_INS",
					       "PAPI_BR_MSP" };
	int set = PAPI_NULL, failed = PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT;
	long long values[EVENTS];

	failed = failed || PAPI_create_eventset(&set);
	EACH(i) failed = failed || PAPI_add_named_event(set, presets[i]);
	if (failed || PAPI_start(set)) {
		warnx("PAPI does not know this CPU, so it has no row");
		return;
	}
	MEASURE("PAPI_read", rdpmc(meter->index - 1), PAPI_read(set, values);
		PAPI_read(set, values));
	PAPI_stop(set, values);
	PAPI_cleanup_eventset(set);
	PAPI_destroy_eventset(&set);
}

static void measure_peers(void)
{
	int fd;
	page_t *meter = open_meter(&fd);

	measure_perf(meter);
	measure_papi(meter);
	close_event(meter, fd);
}

/* The module has the whole PMU, so the meter is the session's own first event. */
static struct rawpmu *open_session(const char *backend, int count, enum rawpmu_fence fence)
{
	static const char *const others[] = { "cycles", "branches", "branch-misses" };
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = backend, .fence = fence };
	char events[1024];
	int length = snprintf(events, sizeof(events), "%s:%s",
			      unit == CYCLES ? "cycles" : "instructions", with_kernel ? "uk" : "u");

	for (int i = 1; i < count; i++)
		length += snprintf(events + length, sizeof(events) - length, ",%s",
				   i == 1 && unit == CYCLES ? "instructions" : others[i - 1]);
	return rawpmu_open(events, &opts, NULL);
}

static __attribute__((noinline)) void measure_span(const char *name, struct rawpmu *pmu)
{
	struct rawpmu_span span;

	if (pmu)
		MEASURE(name, rawpmu_read(pmu, 0), rawpmu_begin(pmu, &span);
			rawpmu_end(pmu, &span));
	rawpmu_close(pmu);
}

/* As many as there are: the generic events, and then branches on each counter that is left. */
static struct rawpmu *open_all_counters(void)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "module" };
	struct rawpmu *pmu = NULL;

	for (int spare = RAWPMU_MAX_COUNTERS; !pmu && spare; spare--) {
		for (int with_reference = 1; !pmu && with_reference >= 0; with_reference--) {
			char events[1024];
			int length = snprintf(events, sizeof(events), "%s%s",
					      unit == CYCLES ? "cycles,instructions" :
							       "instructions,cycles",
					      with_reference ? ",ref-cycles" : "");

			for (int i = 0; i < spare; i++)
				length += snprintf(events + length, sizeof(events) - length,
						   ",branches");
			pmu = rawpmu_open(events, &opts, NULL);
		}
	}
	return pmu;
}

static void measure_all_counters(void)
{
	static char name[64];
	struct rawpmu *pmu = open_all_counters();

	snprintf(name, sizeof(name), "  all %u counters", rawpmu_event_count(pmu));
	measure_span(name, pmu);
}

static struct rawpmu_region *region_of(struct rawpmu *pmu, const char *name, const char *stages,
				       struct rawpmu_region_opts opts)
{
	opts.size = sizeof(opts);
	opts.ring_bytes = 1 << 20;
	return rawpmu_region_with(pmu, name, stages, &opts, NULL);
}

/* A mark's cost is what it adds to a pass. */
static __attribute__((noinline)) void measure_region(const char *name, struct rawpmu *pmu,
						     const char *stages,
						     struct rawpmu_region_opts opts)
{
	struct rawpmu_region *region = region_of(pmu, name, stages, opts);
	struct row *row = &rows[row_count], without;

	MEASURE(name, rawpmu_read(pmu, 0), rawpmu_enter(region); rawpmu_leave(region, 7));
	if (!stages)
		return;
	without = rows[--row_count];
	MEASURE(name, rawpmu_read(pmu, 0), rawpmu_enter(region); rawpmu_mark(region);
		rawpmu_leave(region, 7));
	row->cost[unit] -= without.cost[unit];
	row->rdpmcs -= without.rdpmcs;
	row->fences -= without.fences;
}

static __attribute__((noinline)) void measure_attachments(struct rawpmu *pmu)
{
	struct rawpmu_region *plain =
		region_of(pmu, "plain", NULL, (struct rawpmu_region_opts){ 0 });
	struct rawpmu_region *region =
		region_of(pmu, "values", NULL, (struct rawpmu_region_opts){ .values = "a,b,c,d" });

	MEASURE("  rawpmu_set", rawpmu_read(pmu, 0), rawpmu_set(region, 1, 7));
	MEASURE("  rawpmu_arrived", rawpmu_read(pmu, 0), rawpmu_arrived(region, 7));
	MEASURE("  enter and leave, with room for 4 values", rawpmu_read(pmu, 0),
		rawpmu_enter(region);
		rawpmu_leave(region, 7));
	MEASURE("  enter, rawpmu_arrived and leave", rawpmu_read(pmu, 0), rawpmu_enter(plain);
		rawpmu_arrived(plain, 7); rawpmu_leave(plain, 7));
}

#define WITH(...) ((struct rawpmu_region_opts){ __VA_ARGS__ })

static void measure_regions(void)
{
	static char all[64];
	struct rawpmu *pmu = open_session("module", EVENTS, RAWPMU_FENCE_LFENCE);

	if (!pmu)
		return;
	measure_region("rawpmu region: enter and leave, into the ring", pmu, NULL, WITH(0));
	measure_region("  each mark, with four counters", pmu, "a,b", WITH(0));
	measure_region("  each mark, TSC only", pmu, "a,b", WITH(.flags = RAWPMU_REGION_TSC_MARKS));
	measure_region("  enter and leave, switched off", pmu, NULL,
		       WITH(.flags = RAWPMU_REGION_OFF));
	measure_attachments(pmu);
	rawpmu_close(pmu);

	pmu = open_all_counters();
	snprintf(all, sizeof(all), "  enter and leave, with %u counters", rawpmu_event_count(pmu));
	measure_region(all, pmu, NULL, WITH(0));
	measure_region("  enter and leave, with 2 of those in a pass", pmu, NULL,
		       WITH(.counters_per_pass = 2));
	rawpmu_close(pmu);
}

static void measure_rawpmu(void)
{
	struct rawpmu *pmu = open_session("module", EVENTS, RAWPMU_FENCE_LFENCE);
	struct rawpmu_span span;
	int64_t counts[EVENTS];

	if (pmu) {
		MEASURE("rawpmu span: fenced, with the TSC and flags", rawpmu_read(pmu, 0),
			rawpmu_begin(pmu, &span);
			rawpmu_end(pmu, &span));
		MEASURE("  with deltas and flags worked out", rawpmu_read(pmu, 0),
			rawpmu_begin(pmu, &span);
			rawpmu_end(pmu, &span); rawpmu_counts(pmu, &span, counts, EVENTS));
		rawpmu_close(pmu);
		measure_span("  one counter", open_session("module", 1, RAWPMU_FENCE_LFENCE));
		measure_span("  two counters", open_session("module", 2, RAWPMU_FENCE_LFENCE));
		measure_all_counters();
		measure_span("  unfenced", open_session("module", EVENTS, RAWPMU_FENCE_NONE));
		measure_span("  fully serialised",
			     open_session("module", EVENTS, RAWPMU_FENCE_SERIALIZE));
	} else {
		warnx("the module cannot serve this CPU, so it has no rows");
	}
	measure_span("rawpmu span on the perf backend",
		     open_session("perf", EVENTS, RAWPMU_FENCE_LFENCE));

	pmu = open_session(NULL, 1, RAWPMU_FENCE_LFENCE);
	MEASURE("rawpmu_read: one counter, once", rawpmu_read(pmu, 0),
		__asm__ volatile("" : : "r"(rawpmu_read(pmu, 0))));
	rawpmu_close(pmu);
}

int main(void)
{
	struct rawpmu_opts opts = { .size = sizeof(opts),
				    .backend = "time",
				    .pin = 1,
				    .cpu = (int)sysconf(_SC_NPROCESSORS_ONLN) - 1 };
	struct rawpmu *pmu = rawpmu_open("", &opts, NULL);
	bool emulated = strstr(rawpmu_notes(pmu), "emulated");

	rawpmu_close(pmu);
	for (unit = INSTRUCTIONS; unit < (emulated ? CYCLES : UNITS); unit++) {
		row_count = 0;
		measure_peers();
		measure_rawpmu();
		measure_regions();
	}
	print_rows(emulated);
	return 0;
}
