// SPDX-License-Identifier: MIT
/* Benchmarks whose answers are known, and some that go wrong. Choose with --benchmark_filter. */
#include <dirent.h>
#include <rawpmu/bench.h>
#include <sched.h>
#include <stdexcept>
#include <unistd.h>

#define THREE_INSTRUCTIONS() __asm__ volatile("nop; nop; nop")

/* Its length differs in every call, so it could not cancel out. */
static void wander()
{
	static unsigned int calls;

	calls++;
	for (unsigned int turns = 5000 + calls * calls % 997; turns; turns--)
		RAWPMU_KEEP(turns);
}

struct heavy {
	bool used = false;

	heavy()
	{
		wander();
	}
	~heavy()
	{
		wander();
	}
};

static void throw_at(int &countdown)
{
	if (!--countdown)
		throw std::runtime_error("as planned");
}

static int countdown;
RAWPMU_CODE(throws, throw_at(countdown), THREE_INSTRUCTIONS());

/* What a session that was left open would change. */
static std::string footprint()
{
	DIR *descriptors = opendir("/proc/self/fd");
	int count = 0;
	cpu_set_t cpus;

	while (readdir(descriptors))
		count++;
	closedir(descriptors);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	return std::to_string(count) + " descriptors, " + std::to_string(CPU_COUNT(&cpus)) +
	       " CPUs";
}

static void run_those_that_throw(rawpmu_suite &suite)
{
	std::string before = footprint();
	rawpmu_cost cost;
	auto bench_code = [&](size_t) {
		return rawpmu_bench(&throws, "", nullptr, &cost, 1, nullptr);
	};

	countdown = 3;
	suite.run("throws/set-up", [] { throw_at(countdown); }, [] {});
	countdown = 3;
	suite.run("throws/body", [] {}, [] { throw_at(countdown); });
	countdown = 1;
	suite.run("throws/at once", [] { throw_at(countdown); });
	countdown = 3;
	/* A shared set-up runs before the suite has a session of its own. */
	suite.run_shared("throws/code", { 1 }, bench_code, [](int) {});
	suite.run("throws/number", [] { throw 7; });
	if (footprint() != before)
		throw std::logic_error(before + " became " + footprint());
}

int main(int argc, char **argv)
{
	rawpmu_suite suite(argc, argv);
	auto three = [] { THREE_INSTRUCTIONS(); };
	auto three_on = [](heavy &) { THREE_INSTRUCTIONS(); };
	auto make = [](size_t) { return heavy(); };
	auto nap = [] { usleep(2000); };

	run_those_that_throw(suite);
	suite.run("three/repeated", three);
	suite.run("three/after", wander, three);
	suite.run("three/fresh", { 1, 2 }, make, three_on);
	suite.run_shared("three/shared", { 1 }, make, three_on);
	suite.run("destroys", { 1 }, make, [](heavy &input) {
		if (input.used)
			throw std::logic_error("an input was used twice");
		input.used = true;
	});
	suite.run("nothing", [] {});
	suite.run("sleeps/body", nap);
	suite.run("sleeps/set-up", nap, three);
	suite.run("odd \"name\"\n\\ \xc3\xa9 \xff", three);
	return suite.finish();
}
