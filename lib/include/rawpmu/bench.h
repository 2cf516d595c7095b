/* SPDX-License-Identifier: MIT */
/*
 * Benchmarks in C++11. See docs/benchmarks.md.
 *
 *	rawpmu_suite suite(argc, argv);
 *
 *	suite.run("hash", [&] { return hash(key); });
 *	suite.run("sort", { 16, 1024 }, shuffled, [](std::vector<int> &v) { sort(v); });
 *	return suite.finish();
 */
#ifndef RAWPMU_BENCH_H
#define RAWPMU_BENCH_H

#ifndef __cplusplus
#error "<rawpmu/bench.h> is for C++. In C, use RAWPMU_CODE() and rawpmu_bench() from <rawpmu.h>."
#endif

#include <rawpmu.h>

#include "results.h"
#include "windows.h"

#include <cerrno>
#include <exception>
#include <memory>
#include <regex.h>

/* clang-format off */

/*
 * Measures benchmarks on the calling thread, which must have no session, and prints a table. What
 * a body returns is kept. A benchmark that throws is reported as an error, and the rest still run.
 */
class rawpmu_suite {
	typedef std::vector<size_t> sizes_;

public:
	/* These may be changed between benchmarks. The command line gives their first values. */
	std::string events = "@default"; /* any number of them */
	bool cold = false; /* wipe the caches and the branch predictor before each execution */
	int cpu = -1; /* where to run, or -1 for the CPU that the thread is on */
	double seconds = 0.5; /* the most to spend on a benchmark, for each round of events */

	/* After a bad argument, or --help, nothing is measured. */
	explicit rawpmu_suite(int argc = 0, const char *const *argv = nullptr)
		: program_(argc ? argv[0] : "")
	{
		for (int i = 1; i < argc && !stopped_; i++)
			take_argument(argv[i]);
		/* A file that cannot be written is found out now, and is not emptied yet. */
		if (!stopped_ && !path_.empty() && !save("a", ""))
			stop(2);
	}
	~rawpmu_suite() { finish(); }
	rawpmu_suite(const rawpmu_suite &) = delete;
	rawpmu_suite &operator=(const rawpmu_suite &) = delete;

	/* Measures body(), which must do the same work however often it is executed. */
	template <class Body> void run(const std::string &name, Body body)
	{
		attempt(name, [&] { measure_repeatable(body); });
	}

	/* Measures body(size) for each size. */
	template <class Body> void run(const std::string &name, const sizes_ &sizes, Body body)
	{
		for (size_t size : sizes)
			run(sized(name, size), rawpmu_private_::bound<Body, size_t>{ body, size });
	}

	/*
	 * Measures body(input), where input is what set_up() returns, or body() if it returns nothing.
	 * Each execution gets a set-up of its own, so the body may destroy its input.
	 */
	template <class SetUp, class Body, class = decltype(std::declval<SetUp &>()())>
	void run(const std::string &name, SetUp set_up, Body body)
	{
		rawpmu_private_::fresh<SetUp, Body> both = { set_up, body };

		attempt(name, [&] { measure(both.single, nullptr, &both); });
	}

	/* The same for each size, with set_up(size). */
	template <class SetUp, class Body>
	void run(const std::string &name, const sizes_ &sizes, SetUp set_up, Body body)
	{
		typedef rawpmu_private_::bound<SetUp, size_t> sized_set_up;

		for (size_t size : sizes) {
			sized_set_up bound = { set_up, size };
			rawpmu_private_::fresh<sized_set_up, Body> both = { bound, body };

			attempt(sized(name, size), [&] { measure(both.single, nullptr, &both); });
		}
	}

	/* As that, but all executions share one input, which the body must leave fit for the next. */
	template <class SetUp, class Body>
	void run_shared(const std::string &name, const sizes_ &sizes, SetUp set_up, Body body)
	{
		for (size_t size : sizes)
			attempt(sized(name, size), [&] {
				auto &&input = set_up(size);
				rawpmu_private_::bound<Body, decltype((input))> bound = { body, input };

				measure_repeatable(bound);
			});
	}

	/*
	 * Prints the notes and writes the JSON, if that has not been done. Returns a status for main():
	 * 0, or 2 after bad input, or 3 if a benchmark could not be measured.
	 */
	int finish()
	{
		std::string json;

		if (stopped_)
			return status_;
		stopped_ = true;
		if (rows_.empty() && filter_) {
			std::fputs("no benchmark matches --benchmark_filter\n", stderr);
			return stop(2);
		}
		json = rawpmu_private_::json_document(program_, rows_, repetitions_, notes_);
		if (prints_json_)
			std::fputs(json.c_str(), stdout);
		else
			table_.print_notes(notes_);
		if (std::fflush(stdout) || (!path_.empty() && !save("w", json)))
			status_ = 3;
		return status_;
	}

private:
	static std::string sized(const std::string &name, size_t size)
	{
		return name + "/" + std::to_string(size);
	}

	template <class Body> void measure_repeatable(Body &body)
	{
		typedef rawpmu_private_::repeatable<Body> code;

		measure(code::single, code::repeat, std::addressof(body));
	}

	/* Fills in the last row. */
	void measure(void (*single)(void *), void (*repeat)(void *, uint64_t, int), void *data)
	{
		const rawpmu_case_ given = { sizeof(given), single, rawpmu_private_::empty, repeat, data,
					     events.c_str(), seconds, cpu, cold };
		std::unique_ptr<rawpmu_outcome_> outcome(new rawpmu_outcome_());
		rawpmu_private_::row &row = rows_.back();
		rawpmu_error error;

		if (rawpmu_case_run_(&given, outcome.get(), &error)) {
			row.error = error.text;
			status_ = error.code == EINVAL || error.code == ENOENT ? 2 : 3;
			return;
		}
		row.backend = outcome->backend;
		row.copies = outcome->copies;
		row.runs = outcome->runs;
		row.discarded = outcome->discarded;
		row.figures.assign(outcome->figures, outcome->figures + outcome->count);
		rawpmu_private_::add_lines(row.caveats, outcome->caveats);
		rawpmu_private_::add_lines(notes_, outcome->notes);
	}

	/* This is a template, so it is compiled with the flags of the file that has the body. */
	template <class Work> void attempt(std::string name, Work work)
	{
		name += cold ? "/cold" : "";
		if (stopped_ || (filter_ && !regexec(filter_.get(), name.c_str(), 0, nullptr, 0) == excludes_))
			return;
		table_.fit(name);
		for (int repetition = 0; repetition < repetitions_; repetition++) {
			rows_.push_back({ name, "", "", repetition, 0, 0, 0, {}, {} });
#ifndef __OPTIMIZE__
			rows_.back().caveats.push_back("this was compiled without optimisation: use -O2");
#endif
			catching(work);
			if (!prints_json_)
				table_.print(rows_.back());
		}
	}

	template <class Work> void catching(Work &work)
	{
#ifdef __EXCEPTIONS
		try {
			work();
		} catch (const std::exception &exception) {
			rows_.back().error = std::string("it threw: ") + exception.what();
			status_ = 3;
		} catch (...) {
			/* The cancellation of a thread must go on. */
			if (!std::current_exception())
				throw;
			rows_.back().error = "it threw an exception";
			status_ = 3;
		}
#else
		work();
#endif
	}

	int stop(int status)
	{
		stopped_ = true;
		return status_ = status;
	}

	bool save(const char *mode, const std::string &text) const
	{
		std::FILE *file = std::fopen(path_.c_str(), mode);
		bool written = file && std::fputs(text.c_str(), file) >= 0;

		if (file && !std::fclose(file) && written)
			return true;
		std::fprintf(stderr, "cannot write %s: %s\n", path_.c_str(), std::strerror(errno));
		return false;
	}

	template <class Number> static bool parse(const std::string &text, Number least, Number &value)
	{
		std::istringstream stream(text);

		stream.imbue(std::locale::classic());
		return stream >> value && stream.eof() && value >= least;
	}

	/* As in Google Benchmark, "all" matches everything, and a leading '-' inverts the match. */
	bool take_filter(const std::string &text)
	{
		std::unique_ptr<regex_t> compiled(new regex_t);

		excludes_ = text[0] == '-';
		if (regcomp(compiled.get(), text == "all" ? "" : &text[excludes_], REG_EXTENDED | REG_NOSUB))
			return false;
		filter_.reset(compiled.release(), [](regex_t *regex) { regfree(regex); delete regex; });
		return true;
	}

	bool take_option(const std::string &name, const std::string &value)
	{
		if (name == "--events")
			return events = value, true;
		if (name == "--cpu")
			return parse(value, 0, cpu);
		if (name == "--seconds")
			return parse(value, 0.0, seconds);
		if (name == "--benchmark_filter")
			return take_filter(value);
		if (name == "--benchmark_repetitions")
			return parse(value, 1, repetitions_);
		if (name == "--benchmark_format")
			return (prints_json_ = value == "json") || value == "console";
		if (name == "--benchmark_out")
			return !(path_ = value).empty();
		return name == "--benchmark_out_format" && value == "json";
	}

	void take_argument(const std::string &argument)
	{
		size_t equals = argument.find('=');
		bool help = argument == "--help" || argument == "-h";

		if (argument == "--cold") {
			cold = true;
			return;
		}
		if (equals != std::string::npos &&
		    take_option(argument.substr(0, equals), argument.substr(equals + 1)))
			return;
		if (!help)
			std::fprintf(stderr, "cannot use the argument '%s'\n", argument.c_str());
		std::fprintf(help ? stdout : stderr,
			     "Usage: %s [--events=LIST] [--cold] [--cpu=N] [--seconds=S]\n"
			     "  [--benchmark_filter=REGEX] [--benchmark_repetitions=N]\n"
			     "  [--benchmark_format=console|json] [--benchmark_out=FILE.json]\n",
			     program_.c_str());
		stop(help ? 0 : 2);
	}

	std::string program_, path_;
	std::shared_ptr<regex_t> filter_;
	bool excludes_ = false, prints_json_ = false, stopped_ = false;
	int repetitions_ = 1, status_ = 0;
	std::vector<rawpmu_private_::row> rows_;
	rawpmu_private_::strings notes_;
	rawpmu_private_::table table_;
};
/* clang-format on */

#endif
