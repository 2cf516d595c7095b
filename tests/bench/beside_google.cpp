// SPDX-License-Identifier: MIT
/*
 * On this host: three bodies under <rawpmu/bench.h> and under Google Benchmark. They take many
 * short turns, so that a change in the host's speed reaches both.
 */
#include "tests/bench/last_result.h"
#include "tests/bench/timing.h"

#include <benchmark/benchmark.h>

enum { TURNS = 61 };
#define TURN_SECONDS 0.01
#define TOLERANCE 0.05

struct last_time : benchmark::BenchmarkReporter {
	double ns = 0;

	bool ReportContext(const Context &) override
	{
		return true;
	}
	/* This is its CPU time, which leaves out the time that other processes had. */
	void ReportRuns(const std::vector<Run> &runs) override
	{
		ns = runs.at(0).GetAdjustedCPUTime();
	}
};

/* With 0 @seconds, it runs for its default time. */
template <class Body> static double by_google(Body body, double seconds)
{
	last_time reporter;
	auto *registered = benchmark::RegisterBenchmark("body", [&](benchmark::State &state) {
		for (auto _ : state)
			benchmark::DoNotOptimize(body());
	});

	if (seconds)
		registered->MinTime(seconds);
	benchmark::RunSpecifiedBenchmarks(&reporter);
	benchmark::ClearRegisteredBenchmarks();
	return reporter.ns;
}

template <class Body> static bool compare(const char *name, Body body)
{
	double ours[TURNS], theirs[TURNS], ratios[TURNS], our_ms[TURNS], their_ms[TURNS];
	double start = now_ns(), default_ns = by_google(body, 0),
	       default_ms = (now_ns() - start) / 1e6;
	double apart;

	for (int turn = 0; turn < TURNS; turn++) {
		start = now_ns();
		theirs[turn] = by_google(body, TURN_SECONDS);
		their_ms[turn] = (now_ns() - start) / 1e6;
		start = now_ns();
		ours[turn] = last_result([&](rawpmu_suite &suite) { suite.run(name, body); }).ns;
		our_ms[turn] = (now_ns() - start) / 1e6;
		ratios[turn] = ours[turn] / theirs[turn];
	}
	apart = quantile(ratios, TURNS, 0.5) - 1;
	printf("  %-22s %8.2f %5.0f %10.2f %5.0f %+6.1f%% %10.2f %5.0f%s\n", name,
	       quantile(ours, TURNS, 0.5), quantile(our_ms, TURNS, 0.5),
	       quantile(theirs, TURNS, 0.5), quantile(their_ms, TURNS, 0.5), 100 * apart,
	       default_ns, default_ms, std::abs(apart) <= TOLERANCE ? "" : "  MISSED");
	return std::abs(apart) <= TOLERANCE;
}

static unsigned char text[768];

/* FNV-1a, which goes on from the last hash, so that executions cannot overlap. */
static uint64_t hash(size_t bytes)
{
	static uint64_t last;
	uint64_t value = last;

	for (size_t i = 0; i < bytes; i++)
		value = (value ^ text[i]) * 0x100000001b3;
	return last = value;
}

int main(int argc, char **argv)
{
	static volatile double price = 101.25;
	bool agree = true;

	benchmark::Initialize(&argc, argv);
	rawpmu_keep(text);
	printf("On this host: the ns that each body takes, and the ms taken to find out. Medians of "
	       "%d turns,\nand one run of Google Benchmark for its default time:\n",
	       TURNS);
	printf("  %-22s %8s %5s %10s %5s %7s %10s %5s\n", "", "rawpmu", "ms", "Google", "ms",
	       "apart", "default", "ms");
	agree &= compare("a division", [] { return 1 / price; });
	agree &= compare("a hash of 32 bytes", [] { return hash(32); });
	agree &= compare("a hash of 768 bytes", [] { return hash(sizeof(text)); });
	return !agree;
}
