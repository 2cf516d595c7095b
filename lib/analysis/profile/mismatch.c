// SPDX-License-Identifier: MIT
#include "analysis/profile/mismatch.h"
#include "common/support/array.h"
#include "common/support/median.h"

/* Passes as long as this many intervals between samples go without one in under 1% of runs. */
enum { INTERVALS_FOR_A_SAMPLE = 5 };

/* Some of the samples. */
struct subset {
	size_t count;
	uint64_t first, last;
	int64_t *intervals; /* from each to the next */
	size_t interval_count;
};

static bool add_to_subset(struct subset *set, uint64_t time)
{
	if (!set->count++)
		set->first = time;
	else if (!array_push(set->intervals, set->interval_count, (int64_t)(time - set->last)))
		return false;
	set->last = time;
	return true;
}

/* The extent of all the passes, with the stream that has the most of their time. */
static struct stream_extent whole_extent(const struct stream_extent *extents, size_t count)
{
	struct stream_extent whole = { .first = UINT64_MAX };
	double longest = -1;

	for_each_item(extent, extents, count) {
		if (!extent->stream)
			continue;
		whole.first = MIN(whole.first, extent->first);
		whole.last = MAX(whole.last, extent->last);
		whole.inside += extent->inside;
		if (extent->inside > longest)
			whole.stream = extent->stream;
		longest = MAX(longest, extent->inside);
	}
	return whole;
}

/* @samples are the thread's own if it has any, and otherwise all that there are. */
static void classify(struct mismatch *m, const struct stream_extent *passes, struct subset *samples,
		     bool of_process, bool of_thread)
{
	double likely;

	m->inside_ns = passes->inside;
	/* A lone sample shows only that samples are rare. */
	if (!samples->interval_count) {
		m->kind = MISMATCH_TOO_BRIEF;
		return;
	}
	m->interval_ns = (double)median(samples->intervals, samples->interval_count);
	likely = INTERVALS_FOR_A_SAMPLE * m->interval_ns;
	if (samples->first > passes->last)
		m->gap_ns = (double)(samples->first - passes->last);
	else if (samples->last < passes->first)
		m->gap_ns = -(double)(passes->first - samples->last);

	if (m->gap_ns > likely || -m->gap_ns > likely)
		m->kind = MISMATCH_TIME;
	else if (!of_process)
		m->kind = m->sampled_pid ? MISMATCH_NAMESPACE : MISMATCH_PROCESS;
	else if (!of_thread)
		m->kind = MISMATCH_THREAD;
	else if (passes->inside < likely)
		m->kind = MISMATCH_TOO_BRIEF;
	else
		m->kind = m->gap_ns ? MISMATCH_TIME : MISMATCH_BETWEEN;
}

int find_mismatch(const struct perf_data *data, const struct stream_extent *extents, size_t count,
		  struct mismatch *m)
{
	struct stream_extent passes = whole_extent(extents, count);
	struct subset all = { 0 }, own = { 0 };
	bool of_process, stored = true;
	struct sample sample;

	*m = (struct mismatch){ 0 };
	if (!passes.stream)
		return 0;
	m->pid = passes.stream->pid;
	m->tid = passes.stream->tid;
	m->sampled_pid = pid_named(data, stream_value(passes.stream, "program"));
	of_process = m->sampled_pid && m->sampled_pid == m->pid;
	for (size_t i = 0; stored && i < data->record_count; i++) {
		if (!timeline_sample(data, i, &sample)) {
			struct mapping_change change = timeline_change(data, i);

			of_process |= change.kind == MAPPINGS_INHERITED && change.pid == m->pid;
			continue;
		}
		of_process |= sample.pid == m->pid || sample.tid == m->tid;
		stored = add_to_subset(&all, sample.time) &&
			 (sample.tid != m->tid || add_to_subset(&own, sample.time));
	}
	if (stored && all.count)
		classify(m, &passes, own.count > 1 ? &own : &all, of_process, own.count);
	free(all.intervals);
	free(own.intervals);
	return stored ? 0 : -ENOMEM;
}
