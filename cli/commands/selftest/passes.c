// SPDX-License-Identifier: MIT
#include "commands/selftest/passes.h"
#include "common/support/median.h"
#include "os/memory.h"
#include "os/messages.h"

enum { WARM_PASSES = 2 * SLOW_PERIOD, PASSES = 50 * SLOW_PERIOD, MOST_TRIES = 10 * PASSES };
/* A little fewer than the passes that were made slow. */
#define TAIL PERCENTILE(96)

struct passes make_passes(const struct rawpmu *pmu, const struct workload *workload)
{
	struct passes passes = { pmu->session, allocate(PASSES, sizeof(*passes.list)), 0 };

	for (int turn = 0; turn < MOST_TRIES && passes.count < PASSES; turn++) {
		struct kept_pass *pass = &passes.list[passes.count];
		struct rawpmu_span span;

		pass->slow = (turn < WARM_PASSES ? (size_t)turn : passes.count) % SLOW_PERIOD == 0;
		workload->prepare(pass->slow);
		rawpmu_begin(pmu, &span);
		workload->run();
		rawpmu_end(pmu, &span);
		pass->values[0] = rawpmu_ns(pmu, &span);
		passes.count +=
			!rawpmu_counts(pmu, &span, pass->values + 1, rawpmu_event_count(pmu)) &&
			turn >= WARM_PASSES;
	}
	return passes;
}

int64_t median_of_passes(const struct passes *passes, unsigned int column, bool slow)
{
	int64_t values[PASSES];
	size_t count = 0;

	for_each_item(pass, passes->list, passes->count)
		if (pass->slow == slow)
			values[count++] = pass->values[column];
	return count ? median(values, count) : RAWPMU_NO_COUNT;
}

/* The passes as the analysis reads them: one region with no stages, which is in no file. */
struct replay {
	struct captured_region region;
	struct stream stream;
	const struct passes *passes;
	unsigned int clock;
};

static int replay_passes(const struct selection *selection, pass_visitor *visit, void *data)
{
	const struct replay *replay = (const struct replay *)selection->region;
	struct pass *pass = allocate(1, sizeof(*pass));

	pass->stream = &replay->stream;
	pass->weight = 1;
	pass->idle_ticks = RAWPMU_NO_COUNT;
	for_each_item(kept, replay->passes->list, replay->passes->count) {
		memcpy(pass->values, kept->values, sizeof(kept->values));
		pass->values[0] = kept->values[replay->clock];
		if (pass->values[0] >= selection->least_ns)
			visit(pass, data);
		pass->position++;
	}
	free(pass);
	return 0;
}

void explain_passes(const struct passes *passes, unsigned int clock,
		    struct explanation *explanation)
{
	const struct session *s = passes->session;
	struct replay replay = {
		.region = { .first = &replay.stream,
			    .events = s->events,
			    .rows = 1,
			    .columns = 1 + s->events.count,
			    .flags_known = s->counters.flags_known,
			    .passes = passes->count },
		.stream = { .cpu = s->catalog.cpu, .tsc_khz = clock ? 1000000 : s->tsc_khz },
		.passes = passes,
		.clock = clock,
	};
	struct selection selection = select_all(NULL, &replay.region);
	struct rawpmu_error error;

	selection.source = replay_passes;
	if (explain_tail(&selection, TAIL, explanation, &error))
		die_of(&error);
	explanation_free(explanation);
}
