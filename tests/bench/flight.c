// SPDX-License-Identifier: MIT
/*
 * On this host: the bytes and the time that a recorder spends on a three-stage pass. An order book
 * gives real timings, and made-up programs give noisy counters.
 */
#include "docs/examples/order_book.h"
#include "tests/bench/command.h"
#include "tests/support/noisy_program.h"
#include "tests/support/repack.h"

#include <sys/stat.h>

enum { NATIVE_SECONDS = 5, MADE_UP_PASSES = 200000, PROGRAMS = 12 };

static struct book book;

static double seconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Orders arrive at random, at @rate a second. It prints the CPU time that it took itself. */
static int trade(double rate)
{
	struct rawpmu *pmu = rawpmu_open(NULL,
					 &(struct rawpmu_opts){ .size = sizeof(struct rawpmu_opts),
								.backend = "time" },
					 NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "tick-to-trade", "decode,match,risk");
	uint64_t seed = 1, random = 1;
	double due, start;

	book_init(&book);
	due = start = seconds_of(CLOCK_MONOTONIC);
	for (uint64_t id = 0; id < (uint64_t)(rate * NATIVE_SECONDS); id++) {
		volatile uint64_t message = next_message(&seed);
		struct order order;
		uint32_t traded;

		for (due -= log(uniform(&random)) / rate; seconds_of(CLOCK_MONOTONIC) < due;)
			;
		rawpmu_enter(region);
		order = decode(message, (uint32_t)id);
		__asm__ volatile("" : "+m"(order));
		rawpmu_mark(region);
		traded = match(&book, &order);
		rawpmu_mark(region);
		book.sent += within_limits(&book, &order, traded);
		rawpmu_leave(region, id);
	}
	rawpmu_close(pmu);
	printf("%f %f\n", seconds_of(CLOCK_PROCESS_CPUTIME_ID),
	       seconds_of(CLOCK_MONOTONIC) - start);
	return !region;
}

/* @option may be NULL. */
static void record_natively(const char *self, const char *rate, const char *option)
{
	char cpu[32], said[64] = "", *rest;
	struct capture capture;
	struct rusage usage;
	double busy, passes;
	int status, ends[2];

	snprintf(cpu, sizeof(cpu), "--cpu=%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	fflush(stdout);
	if (pipe(ends))
		err(1, "pipe");
	if (!fork()) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
		execl("build/rawpmu", "rawpmu", "record", cpu, "-o", BENCH_CAPTURE, option ?: cpu,
		      option ? "--context=32" : cpu, self, rate, NULL);
		err(1, "build/rawpmu");
	}
	wait3(&status, 0, &usage);
	if (status || read(ends[0], said, sizeof(said) - 1) <= 0 ||
	    capture_open(&capture, open(BENCH_CAPTURE, O_RDONLY), "", &(struct rawpmu_error){ 0 }))
		errx(1, "rawpmu record failed");
	passes = (double)capture.regions->passes;
	busy = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6 -
	       strtod(said, &rest);
	printf("  %9.0f a second, %-18s %5.2f bytes and %3.0f ns a pass, %llu dropped\n",
	       passes / strtod(rest, NULL), option ?: "every pass",
	       (double)capture.files->size / passes, busy / passes * 1e9,
	       (unsigned long long)capture.regions->dropped);
	capture_close(&capture);
	unlink(BENCH_CAPTURE);
}

static void pack_noisy_counters(enum tag_style tags, bool thins)
{
	uint32_t counted = BIT(KERNEL + 1) - BIT(CYCLES);
	double least = INFINITY, most = 0, seconds = 0;
	uint64_t seed = 0;

	for (int i = 0; i < PROGRAMS; i++) {
		struct synthetic *s = synthetic_start(-1);
		struct capture plain, packed;
		struct program program;
		double start;

		do
			program = make_program(++seed);
		while (program.stages != 3);
		program.tag_style = tags;
		start_stream(s, &program, 0, counted);
		for (int number = 0; number < MADE_UP_PASSES; number++) {
			struct made_pass pass = ordinary_pass(&program, number);

			write_pass(s, &program, &pass, counted);
		}
		plain = synthetic_finish(s);
		for (size_t chunk = 0; chunk < plain.regions->chunk_count; chunk++)
			plain.regions->chunks[chunk].verified = true;
		start = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
		packed = repack(&plain, thins ? (int64_t)(2 * program.typical_ns) : 0, 32, false);
		seconds += seconds_of(CLOCK_PROCESS_CPUTIME_ID) - start;
		least = MIN(least, (double)packed.files->size / MADE_UP_PASSES);
		most = MAX(most, (double)packed.files->size / MADE_UP_PASSES);
		capture_close(&packed);
		capture_close(&plain);
	}
	printf("  %s tags, %s: %.1f to %.1f bytes, and %.0f ns, a pass\n",
	       tags == RANDOM_TAGS ? "random" : "consecutive", thins ? "thinned" : "every pass",
	       least, most, seconds / PROGRAMS / MADE_UP_PASSES * 1e9);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return trade(strtod(argv[1], NULL));
	puts("The recorder, on an order book's real timings");
	record_natively(argv[0], "200000", NULL);
	record_natively(argv[0], "200000", "--slower-than=10us");
	record_natively(argv[0], "2000000", NULL);
	record_natively(argv[0], "2000000", "--slower-than=10us");
	printf("The recorder, on %d made-up programs with seven noisy counters\n", PROGRAMS);
	pack_noisy_counters(COUNTING_TAGS, false);
	pack_noisy_counters(RANDOM_TAGS, false);
	pack_noisy_counters(COUNTING_TAGS, true);
	return 0;
}
