// SPDX-License-Identifier: MIT
#include "commands/record/threads.h"
#include "common/support/text.h"
#include "os/avoid_cpu.h"
#include "os/cpu_mask.h"
#include "os/memory.h"
#include "os/messages.h"
#include "os/visit.h"

enum { MOST_OTHERS_BYTES = 200 };

void pin_named_threads(struct named_threads *threads, const char *list)
{
	struct rawpmu_error error;

	if (pins_parse(list, &threads->pins, &error))
		die(STATUS_USAGE, "--cpu: %s", error.text);
	for_each_item(pin, threads->pins.list, threads->pins.count) {
		if (pin->cpu >= MAX_CPUS || try_cpu(pin->cpu, NULL) == -EINVAL)
			die(STATUS_USAGE, CANNOT_RUN_ON_CPU, pin->cpu);
		refuse_starved_cpu(pin->cpu);
	}
	setenv("RAWPMU_PINS", list, true);
}

void leave_named_cpus(const struct named_threads *threads)
{
	for_each_item(pin, threads->pins.list, threads->pins.count)
		stay_off_cpu(pin->cpu);
}

void note_named_thread(struct named_threads *threads, const struct stream *stream)
{
	const char *name = stream_value(stream, "thread");
	char *others = threads->others;
	bool listed = false;

	for (size_t i = 0; i < threads->pins.count; i++) {
		const struct pin *pin = &threads->pins.list[i];

		listed |= same_name(pin->thread, name);
		threads->taken[i] |= same_name(pin->thread, name) && stream->pinned &&
				     stream->cpu.number == pin->cpu;
	}
	if (!threads->pins.count || listed || !*name ||
	    (others && (is_listed(others, ',', name) || strlen(others) > MOST_OTHERS_BYTES)))
		return;
	threads->others = format_text("%s%s%s", others ? others : "", others ? "," : "", name);
	free(others);
}

void finish_named_threads(struct named_threads *threads)
{
	for (size_t i = 0; i < threads->pins.count; i++)
		if (!threads->taken[i])
			warn("no thread named '%s' made a region on CPU %d. A thread needs its name "
			     "before rawpmu_open(), and librawpmu 0.2 or later%s%s",
			     threads->pins.list[i].thread, threads->pins.list[i].cpu,
			     threads->others ? ". The other threads were named " : "",
			     threads->others ? threads->others : "");
	free(threads->others);
	threads->others = NULL;
}
