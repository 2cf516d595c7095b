// SPDX-License-Identifier: MIT
/* On this host: a flow of made-up messages through three regions, with a stall now and then. */
#include "tests/bench/command.h"
#include "tests/support/pipelines.h"

/* With @scattered tags, as from a hash, every one misses the cache in the join. */
static void make_capture(long messages, bool scattered)
{
	struct pipeline *p = pipeline_start(open(BENCH_CAPTURE, O_RDWR | O_CREAT | O_TRUNC, 0644),
					    CHUNK_PASSES_MOST);
	uint64_t random = 1, now = 0, free_at[PIPELINE_HOPS] = { 0 };
	struct capture capture;

	p->packs = true;
	for (long i = 0; i < messages; i++) {
		struct made_pass pass = { .tag = scattered ? next_random(&random) : (uint64_t)i,
					  .end = now += 1000 + next_random(&random) % 2000,
					  .type = (int64_t)(next_random(&random) % 4) };

		for (; pass.hop < PIPELINE_HOPS; pass.hop++) {
			bool stalls = pass.hop == 1 && i % 100000 == 50000;

			pass.start = MAX(pass.end + 80, free_at[pass.hop] + 10);
			pass.end = pass.start + 200 + next_random(&random) % 300 +
				   (stalls ? 20000000 : 0);
			free_at[pass.hop] = pass.end;
			pipeline_add(p, &pass);
		}
	}
	capture = pipeline_finish(p);
	capture_close(&capture);
}

int main(void)
{
	for (long messages = 1000000; messages <= 10000000; messages *= 10) {
		for (int scattered = 0; scattered < 2; scattered++) {
			printf("%ld million messages through three regions, with %s tags\n",
			       messages / 1000000, scattered ? "random" : "consecutive");
			make_capture(messages, scattered);
			time_command("report", "--flow=a,b,c");
			time_command("explain", "--flow=a,b,c");
			unlink(BENCH_CAPTURE);
		}
	}
	return 0;
}
