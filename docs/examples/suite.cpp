// SPDX-License-Identifier: MIT
/* Benchmarks in C++: a short body, one that destroys its input, and a look-up, warm and cold. */
#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <rawpmu/bench.h>
#include <vector>

static std::minstd_rand random_number;

static std::vector<unsigned long> numbers(size_t count)
{
	std::vector<unsigned long> made(count);

	std::generate(made.begin(), made.end(), std::ref(random_number));
	return made;
}

static std::map<size_t, size_t> book(size_t levels)
{
	std::map<size_t, size_t> made;

	for (size_t price = 0; price < levels; price++)
		made[price] = price;
	return made;
}

int main(int argc, char **argv)
{
	rawpmu_suite suite(argc, argv);
	auto sort = [](std::vector<unsigned long> &v) { std::sort(v.begin(), v.end()); };
	auto find = [](const std::map<size_t, size_t> &levels) { return levels.at(7); };
	double price = 101.25;

	suite.run("divide", [&] { return 1 / price; });
	suite.run("sort", { 16, 1024 }, numbers, sort);
	suite.run_shared("find", { 1000 }, book, find);
	suite.cold = true;
	suite.run_shared("find", { 1000 }, book, find);
	return suite.finish();
}
