// SPDX-License-Identifier: MIT
/*
 * perf's clock is a function of the TSC, and perf.data holds that function. So the edges of a pass
 * convert to the samples' clock exactly.
 */
#include "analysis/profile/join.h"
#include "analysis/profile/recursion.h"
#include "common/support/array.h"

#include <math.h>

/* Chance does not leave a thread with no samples where this many were due. */
enum { SAMPLES_DUE = 20 };

struct joiner {
	struct join *join;
	const struct perf_data *data;

	/* Each sample's thread and index in the timeline, sorted by thread and then by time. */
	struct pair *samples;
	size_t sample_count;
	/* For each stream, 1 plus the index in .samples to go on from; 0 before its first pass. */
	size_t *cursors;
	struct stream_extent *extents; /* also for each stream */
	uint64_t joined; /* the samples that fell in a pass */
	uint32_t pass_number;

	int cycles_column; /* 0 if the region did not count user-mode cycles */
	struct pair *ranks; /* The keys are the passes' cycles. */
	size_t rank_count;
	bool out_of_memory;

	/*
	 * Many passes may tie at the tail's least cycles. The tail takes as many of them as it
	 * needs, spread evenly over the run.
	 */
	uint64_t ties, ties_wanted, tie_credit;
};

static int index_samples(struct joiner *j)
{
	struct sample sample;

	for (size_t i = 0; i < j->data->record_count; i++)
		if (timeline_sample(j->data, i, &sample) &&
		    !array_push(j->samples, j->sample_count, ((struct pair){ sample.tid, i })))
			return -ENOMEM;
	return sort_by_key(j->samples, j->sample_count);
}

/* Whether the sample sorts before this thread and time. */
static bool is_before(const struct joiner *j, size_t sample, uint64_t tid, uint64_t time)
{
	const struct pair *at = &j->samples[sample];

	return at->key != tid ? at->key < tid : j->data->timeline[at->value].key < time;
}

static size_t first_sample_from(const struct joiner *j, uint64_t tid, uint64_t time)
{
	size_t low = 0, high = j->sample_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (is_before(j, middle, tid, time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A stream's passes come in order of time, so only its first pass needs a search. */
static void claim_samples(struct joiner *j, const struct pass *pass, enum set set)
{
	uint64_t start = time_of_tsc(j->data, pass->start_tsc);
	uint64_t end = time_of_tsc(j->data, pass->end_tsc);
	uint64_t tid = pass->stream->tid;
	size_t *cursor = &j->cursors[pass->stream->number];
	struct stream_extent *extent = &j->extents[pass->stream->number];
	size_t at = *cursor ? *cursor - 1 : first_sample_from(j, tid, start);

	for (; at < j->sample_count && is_before(j, at, tid, end + 1); at++) {
		if (is_before(j, at, tid, start))
			continue;
		j->join->sets[j->samples[at].value] = set;
		j->join->pass_numbers[j->samples[at].value] = j->pass_number;
		j->joined++;
	}
	*cursor = at + 1;
	j->pass_number++;
	if (!extent->stream)
		*extent = (struct stream_extent){ pass->stream, .first = start };
	extent->last = end;
	extent->inside += end > start ? (double)(end - start) : 0;
}

static int64_t cycles_of(const struct joiner *j, const struct pass *pass)
{
	int64_t cycles = j->cycles_column ? pass->values[j->cycles_column] : RAWPMU_NO_COUNT;

	return cycles == RAWPMU_NO_COUNT ? cycles : MAX(cycles, 0);
}

static void rank_pass(const struct pass *pass, void *joiner)
{
	struct joiner *j = joiner;
	int64_t cycles = cycles_of(j, pass);

	if (cycles != RAWPMU_NO_COUNT &&
	    !array_push(j->ranks, j->rank_count, ((struct pair){ cycles, 0 })))
		j->out_of_memory = true;
}

/* Finds the least cycles of a pass in the tail, and how many passes tie there. */
static int find_tail(struct joiner *j, const struct selection *selection,
		     struct rawpmu_error *error)
{
	uint64_t least;
	size_t first;
	int result;

	j->rank_count = j->ties = j->ties_wanted = j->tie_credit = 0;
	result = each_outermost_pass(selection, rank_pass, j, error);
	if (result)
		return result;
	if (j->out_of_memory || sort_by_key(j->ranks, j->rank_count))
		return out_of_memory(error);
	if (!j->rank_count)
		return 0;
	first = j->rank_count - MAX((size_t)llround((double)j->rank_count * j->join->slowest), 1);
	least = j->ranks[first].key;
	j->join->least_cycles = (int64_t)least;
	for (size_t i = 0; i < j->rank_count; i++) {
		j->ties += j->ranks[i].key == least;
		j->ties_wanted += j->ranks[i].key == least && i >= first;
	}
	return 0;
}

static enum set choose_set(struct joiner *j, int64_t cycles)
{
	if (!j->join->slowest)
		return CHOSEN;
	if (cycles == RAWPMU_NO_COUNT)
		return LEFT_OUT;
	if (cycles != j->join->least_cycles)
		return cycles > j->join->least_cycles ? CHOSEN : TYPICAL;
	j->tie_credit += j->ties_wanted;
	if (j->tie_credit < j->ties)
		return TYPICAL;
	j->tie_credit -= j->ties;
	return CHOSEN;
}

static void join_pass(const struct pass *pass, void *joiner)
{
	struct joiner *j = joiner;
	struct join *join = j->join;
	int64_t ns = pass->values[0], cycles = cycles_of(j, pass);
	enum set set = choose_set(j, cycles);

	if (set == LEFT_OUT) {
		join->unranked++;
		return;
	}
	join->passes[set]++;
	join->total_ns[set] += ns == RAWPMU_NO_COUNT ? 0 : (double)ns;
	join->total_cycles[set] += cycles == RAWPMU_NO_COUNT ? 0 : (double)cycles;
	claim_samples(j, pass, set);
}

/*
 * Returns the column of user-mode cycles, or 0. Only that count can rank the passes: a sample's
 * handler runs in the kernel, so any count that includes the kernel favours the sampled passes.
 */
static int user_cycles_column(const struct captured_region *region)
{
	for (size_t i = 0; i < region->events.count; i++)
		if (event_is_cycles(&region->first->cpu, &region->events.events[i]) &&
		    region->events.events[i].modes == MODE_USER)
			return (int)i + 1;
	return 0;
}

static int join_region(struct joiner *j, const struct capture *capture,
		       const struct captured_region *region, struct rawpmu_error *error)
{
	struct selection all = select_all(capture, region);
	int result = 0;

	j->join->dropped += region->dropped;
	j->join->loss_unknown = capture->loss_unknown;
	j->cycles_column = user_cycles_column(region);
	if (j->join->slowest && !j->cycles_column)
		return fail(
			error, ENODATA,
			"--slowest ranks passes by cycles:u, which region '%s' did not count (backend "
			"%s). Latency will not do: a sample's own interrupt makes its pass slow",
			region->first->name, stream_value(region->first, "backend"));
	if (j->join->slowest)
		result = find_tail(j, &all, error);
	return result ?: each_outermost_pass(&all, join_pass, j, error);
}

static uint64_t find_unsampled_thread(const struct joiner *j, size_t streams)
{
	const struct stream_extent *longest = NULL;
	double sampled_ns = 0;

	for_each_item(extent, j->extents, streams) {
		size_t at = extent->stream ? first_sample_from(j, extent->stream->tid, 0) : 0;

		if (!extent->stream)
			continue;
		if (at < j->sample_count && j->samples[at].key == extent->stream->tid)
			sampled_ns += extent->inside;
		else if (!longest || extent->inside > longest->inside)
			longest = extent;
	}
	return longest && (double)j->joined * longest->inside > SAMPLES_DUE * sampled_ns ?
		       longest->stream->tid :
		       0;
}

static int explain_gaps(const struct joiner *j, size_t streams)
{
	struct join *join = j->join;

	if (j->joined)
		join->unsampled_tid = find_unsampled_thread(j, streams);
	else if (!join->passes[CHOSEN] && join->unranked)
		join->mismatch.kind = MISMATCH_UNRANKED;
	else
		return find_mismatch(j->data, j->extents, streams, &join->mismatch);
	return 0;
}

int join_passes(struct join *join, const struct perf_data *data, const struct capture *capture,
		const char *region, double slowest, struct rawpmu_error *error)
{
	struct joiner j = { .join = join, .data = data };
	int result = 0;

	*join = (struct join){ .region = strdup(region), .slowest = slowest };
	if (data->has_untimed_samples)
		return fail(error, ETIME,
			    "samples cannot be matched to passes, since they have no time: give "
			    "`perf record` -T");
	if (!data->time_mult)
		return fail(
			error, ETIME,
			"samples cannot be matched to passes, since perf's clock did not run on the "
			"TSC: that needs a stable TSC, and no paravirtual clock");
	join->sets = malloc(data->record_count + 1);
	j.cursors = calloc(capture->stream_count + 1, sizeof(*j.cursors));
	join->pass_numbers = calloc(data->record_count + 1, sizeof(*join->pass_numbers));
	j.extents = calloc(capture->stream_count + 1, sizeof(*j.extents));
	if (!join->region || !join->sets || !join->pass_numbers || !j.cursors || !j.extents ||
	    index_samples(&j))
		result = out_of_memory(error);
	else
		memset(join->sets, LEFT_OUT, data->record_count);
	/* One name can have several regions: on a hybrid, there is one for each type of core. */
	for (size_t i = 0; !result && i < capture->region_count; i++)
		if (region_is_wanted(&capture->regions[i], region))
			result = join_region(&j, capture, &capture->regions[i], error);
	if (!result && explain_gaps(&j, capture->stream_count))
		result = out_of_memory(error);
	free(j.extents);
	free(j.samples);
	free(j.cursors);
	free(j.ranks);
	return result;
}

bool join_has_failed(const struct join *join)
{
	return join->mismatch.kind != MISMATCH_NONE && join->mismatch.kind != MISMATCH_TOO_BRIEF;
}

void join_free(struct join *join)
{
	free(join->region);
	free(join->sets);
	free(join->pass_numbers);
}
