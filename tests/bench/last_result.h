/* SPDX-License-Identifier: MIT */
/* Runs a suite, and reads the times of its last benchmark from its JSON. */
#ifndef TESTS_BENCH_LAST_RESULT_H
#define TESTS_BENCH_LAST_RESULT_H

#include <err.h>
#include <rawpmu/bench.h>
#include <sys/mman.h>
#include <unistd.h>

struct result {
	double ns, median, mean;
};

template <class Benchmarks> static result last_result(Benchmarks benchmarks)
{
	const char *arguments[] = { "", "--benchmark_format=json" };
	int output = dup(STDOUT_FILENO), json = memfd_create("json", 0), status;
	rawpmu_suite suite(2, arguments);
	static char text[1 << 16];
	auto number = [](const std::string &key) {
		return strtod(text + std::string(text).rfind('"' + key + "\":") + key.size() + 3,
			      NULL);
	};

	fflush(stdout);
	dup2(json, STDOUT_FILENO);
	benchmarks(suite);
	status = suite.finish();
	dup2(output, STDOUT_FILENO);
	text[std::max<ssize_t>(pread(json, text, sizeof(text) - 1, 0), 0)] = 0;
	close(json);
	close(output);
	if (status)
		errx(status, "%s", text);
	return { number("real_time"), number("median"), number("mean") };
}

#endif
