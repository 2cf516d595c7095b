// SPDX-License-Identifier: MIT
/*
 * Which pass each sample fell in. perf's clock is a function of the TSC, and the file has that
 * function, so a pass's edges are put on the samples' clock with no error.
 */
#include "commands/profile/profile.h"
#include "common/support/text.h"

#include <math.h>
#include <unistd.h>

struct join {
	struct profile *p;
	struct pair *samples; /* a thread and a place in the timeline, in that order */
	size_t sample_count;
	size_t *cursors; /* for each stream, 1 more than where it has got to in .samples */

	int cycles_column;
	struct pair *ranks;
	size_t rank_count;
	/* Passes with just the least cycles are taken at even intervals, as far as they are needed.
	 */
	uint64_t ties, ties_wanted, tie_credit;
};

static void index_samples(struct join *join)
{
	struct perf_data *data = &join->p->data;
	struct sample sample;

	for (size_t i = 0; i < data->record_count; i++)
		if (header_at(data, data->timeline[i].value).type == PERF_RECORD_SAMPLE &&
		    read_sample(data, data->timeline[i].value, &sample))
			push(join->samples, join->sample_count, ((struct pair){ sample.tid, i }));
	sort_by_key(join->samples, join->sample_count);
}

static bool is_before(const struct join *join, size_t sample, uint64_t tid, uint64_t time)
{
	const struct pair *at = &join->samples[sample];

	return at->key != tid ? at->key < tid : join->p->data.timeline[at->value].key < time;
}

static size_t first_from(const struct join *join, uint64_t tid, uint64_t time)
{
	size_t low = 0, high = join->sample_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (is_before(join, middle, tid, time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void claim_samples(struct join *join, const struct pass *pass, enum set set)
{
	uint64_t start = time_of_tsc(&join->p->data, pass->start_tsc),
		 end = time_of_tsc(&join->p->data, pass->end_tsc), tid = pass->stream->tid;
	size_t *cursor = &join->cursors[pass->stream->number];
	size_t at = *cursor ? *cursor - 1 : first_from(join, tid, start);

	for (; at < join->sample_count && is_before(join, at, tid, end + 1); at++)
		if (!is_before(join, at, tid, start))
			join->p->sets[join->samples[at].value] = set;
	*cursor = at + 1;
}

static int64_t cycles_of(const struct join *join, const struct pass *pass)
{
	int64_t cycles = join->cycles_column ? pass->values[join->cycles_column] : RAWPMU_NO_COUNT;

	return cycles == RAWPMU_NO_COUNT ? cycles : MAX(cycles, 0);
}

static void rank_pass(const struct pass *pass, void *data)
{
	struct join *join = data;
	int64_t cycles = cycles_of(join, pass);

	if (cycles != RAWPMU_NO_COUNT)
		push(join->ranks, join->rank_count, ((struct pair){ cycles, 0 }));
}

static void find_tail(struct join *join, const struct selection *selection)
{
	struct rawpmu_error error;
	uint64_t least;
	size_t first;

	join->rank_count = join->ties = join->ties_wanted = join->tie_credit = 0;
	or_die(each_pass(selection, rank_pass, join, &error), &error);
	if (!join->rank_count)
		return;
	sort_by_key(join->ranks, join->rank_count);
	first = join->rank_count -
		MAX((size_t)llround((double)join->rank_count * join->p->slowest), 1);
	least = join->ranks[first].key;
	join->p->least_cycles = (int64_t)least;
	for (size_t i = 0; i < join->rank_count; i++) {
		join->ties += join->ranks[i].key == least;
		join->ties_wanted += join->ranks[i].key == least && i >= first;
	}
}

static enum set set_of(struct join *join, int64_t cycles)
{
	if (!join->p->slowest)
		return CHOSEN;
	if (cycles == RAWPMU_NO_COUNT)
		return LEFT_OUT;
	if (cycles != join->p->least_cycles)
		return cycles > join->p->least_cycles ? CHOSEN : TYPICAL;
	join->tie_credit += join->ties_wanted;
	if (join->tie_credit < join->ties)
		return TYPICAL;
	join->tie_credit -= join->ties;
	return CHOSEN;
}

static void join_pass(const struct pass *pass, void *data)
{
	struct join *join = data;
	struct profile *p = join->p;
	int64_t cycles = cycles_of(join, pass);
	enum set set = set_of(join, cycles);

	if (set == LEFT_OUT) {
		p->unranked++;
		return;
	}
	p->passes[set]++;
	p->pass_ns[set] += pass->values[0] == RAWPMU_NO_COUNT ? 0 : (double)pass->values[0];
	p->pass_cycles[set] += cycles == RAWPMU_NO_COUNT ? 0 : (double)cycles;
	claim_samples(join, pass, set);
}

/* Or 0. A sample's handler runs in the kernel, so this count does not say which passes had one. */
static int user_cycles_column(const struct captured_region *region)
{
	for (size_t i = 0; i < region->events.count; i++)
		if (event_is_cycles(&region->first->cpu, &region->events.events[i]) &&
		    region->events.events[i].modes == MODE_USER)
			return (int)i + 1;
	return 0;
}

static void join_region(struct join *join, const struct captured_region *region)
{
	struct selection all = select_all(&join->p->capture, region);
	const char *backend = stream_value(region->first, "backend");
	struct rawpmu_error error;

	if (!strcmp(backend, "module") && join->p->samples_hardware)
		add_note(join->p,
			 "the program insists on the module backend, and perf cannot sample "
			 "a CPU that it has claimed: use -e cpu-clock");
	if (!strcmp(stream_value(region->first, "pmu"), "emulated"))
		add_note(join->p, EMULATED_NOTE);
	join->cycles_column = user_cycles_column(region);
	if (join->p->slowest && !join->cycles_column)
		die(STATUS_UNMEASURED,
		    "--slowest ranks passes by cycles:u, which region '%s' did not count (backend "
		    "%s). Latency will not do: a sample's own interrupt makes its pass slow",
		    region->first->name, backend);
	if (join->p->slowest)
		find_tail(join, &all);
	or_die(each_pass(&all, join_pass, join, &error), &error);
	join->p->dropped += region->dropped;
}

static void open_passes(struct profile *p)
{
	char *path = format_text("%s" CAPTURE_SUFFIX, p->path);

	if (access(path, F_OK))
		die(STATUS_UNMEASURED,
		    "there are no passes to go with %s: the program made no region, or its "
		    "rawpmu_open() failed",
		    p->path);
	open_capture(&p->capture, path, p->region);
	for (size_t i = 1; !p->region && i < p->capture.region_count; i++)
		if (!region_is_wanted(&p->capture.regions[i], p->capture.regions->first->name))
			die(STATUS_USAGE,
			    "there are several regions, such as '%s' and '%s': run `rawpmu profile "
			    "-i %s --slowest ... --region NAME`",
			    p->capture.regions->first->name, p->capture.regions[i].first->name,
			    p->path);
	p->region = p->region ? p->region : p->capture.regions->first->name;
}

void join_passes(struct profile *p)
{
	struct join join = { .p = p };

	open_passes(p);
	if (!p->data.time_mult)
		die(STATUS_UNMEASURED,
		    "samples cannot be matched to passes, since perf's clock did not run on the TSC: "
		    "that needs a stable TSC, and no paravirtual clock. `rawpmu profile -i %s` shows "
		    "the whole run",
		    p->path);
	p->sets = memset(allocate(p->data.record_count + 1, 1), LEFT_OUT, p->data.record_count);
	join.cursors = allocate(p->capture.stream_count, sizeof(*join.cursors));
	index_samples(&join);
	for (size_t i = 0; i < p->capture.region_count; i++)
		if (region_is_wanted(&p->capture.regions[i], p->region))
			join_region(&join, &p->capture.regions[i]);
	free(join.samples);
	free(join.cursors);
	free(join.ranks);
	free((char *)p->capture.path);
	p->capture.path = NULL;
}
