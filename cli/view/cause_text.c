// SPDX-License-Identifier: MIT
#include "view/cause_text.h"
#include "os/memory.h"
#include "view/pass.h"
#include "view/queueing.h"

#define PROFILE(event) "rawpmu profile --slowest 1% -e " event

static const struct {
	const char *words, *advice;
} causes[CAUSES] = {
	[CAUSE_INSTRUCTIONS] = { "more instructions",
				 "Find the extra code with `" PROFILE("instructions") "`." },
	[CAUSE_DATA_MISSES] = { "data cache misses",
				"Find the loads with `" PROFILE(
					"L1-dcache-load-misses") "`, and then prefetch that data or shrink it." },
	[CAUSE_SLOWER_MEMORY] = { "slower memory",
				  "The misses went further or waited longer, so look for a neighbour that fills the shared cache or the memory bus." },
	[CAUSE_INSTRUCTION_MISSES] = { "instruction cache misses",
				       "Find the cold code with `" PROFILE(
					       "L1-icache-load-misses") "`, and then keep it warm or place it beside the hot code." },
	[CAUSE_TLB_MISSES] = { "TLB misses", "Put that memory on huge pages." },
	[CAUSE_COHERENCE] = { "lines pulled from another core (true or false sharing)",
			      "Find the shared lines with `perf c2c`, and give each writer its own." },
	[CAUSE_REMOTE_MEMORY] = { "memory on a remote NUMA node",
				  "Keep the thread and its memory on one node, as with `numactl --membind`." },
	[CAUSE_MISPREDICTIONS] = { "mispredicted branches",
				   "Find the branches with `" PROFILE("branch-misses") "`." },
	[CAUSE_KERNEL] = { "time in the kernel",
			   "Find the system calls with `perf trace`, and move them off the path." },
	[CAUSE_INTERRUPTS] = { "interrupts",
			       "Run `rawpmu doctor`, which says how to keep interrupts off that CPU." },
	[CAUSE_PAGE_FAULTS] = { "page faults",
				"Touch that memory before the first pass, and keep it with mlockall()." },
	[CAUSE_PREEMPTION] = { "preemption or migration",
			       "Pin the thread to a CPU of its own, and check that the path never sleeps." },
	[CAUSE_FREQUENCY] = { "a lower core frequency",
			      "Check the governor and the idle states with `rawpmu doctor`, and look for wide vector code." },
	[CAUSE_QUEUEING] = { "queueing", NULL },
	[CAUSE_UNEXPLAINED] = { "time that nothing recorded accounts for", NULL },
};

const char *cause_words(enum cause cause)
{
	return causes[cause].words;
}

const char *cause_advice(enum cause cause)
{
	return causes[cause].advice;
}

/* What to do about time that no event accounts for. */
static void add_next_recording(struct buffer *text, const struct explanation *e)
{
	uint64_t uncountable = e->tail.flagged[__builtin_ctz(RAWPMU_TOO_LONG)] +
			       e->tail.flagged[__builtin_ctz(RAWPMU_INVALID)];

	if (!has_counts(e))
		buffer_add(text, "Nothing was counted: record on a host with counters, with "
				 "--survey or -e @tail.");
	else if (2 * uncountable > e->tail.passes)
		buffer_add(
			text,
			"Most of the slow passes have no counts, because they were too long or invalid: see `rawpmu report --worst 10`.");
	else if (e->why.unread)
		buffer_add(text,
			   "Too few slow passes read some of the counters: record for longer, "
			   "or with more counters in each pass.");
	else if (next_preset(e))
		buffer_add(
			text,
			"Record again with --survey, which counts every cause in turn, or with -e %s.",
			next_preset(e));
	else
		buffer_add(text,
			   "An SMI, a busy sibling thread, a hypervisor or slow instructions "
			   "would look like this: try `%s`.",
			   PROFILE("cycles"));
}

static void add_everyday_verdict(struct buffer *text, const struct explanation *e)
{
	enum cause cause = e->why.findings.everyday_cause;

	buffer_add(text, "Nothing stands out in the slow passes: they are the far end of the "
			 "variation that all the passes have.");
	if (cause != CAUSE_UNEXPLAINED)
		buffer_add(text, " Most of that variation is %s.",
			   cause == CAUSE_INSTRUCTIONS ? "in the number of instructions" :
							 cause_words(cause));
	buffer_add(text, " To shorten this tail, shorten the typical pass.");
}

char *verdict_text(const struct explanation *e)
{
	const struct series *ns = e->typical.series;
	struct buffer text = { 0 };

	if (e->verdict == TAIL_TOO_FEW && e->is_kept_tail) {
		buffer_add(
			&text,
			"Too few passes: fewer than %d were slower than %s ns, and so kept whole. "
			"Record more, or with a lower --slower-than.",
			LEAST_TAIL_PASSES, count_cell(e->typical.region->slower_than_ns).text);
	} else if (e->verdict == TAIL_TOO_FEW) {
		buffer_add(&text,
			   "Too few passes: fewer than %d are at or beyond %s. Record more, or "
			   "lower --tail.",
			   LEAST_TAIL_PASSES, percentile_name(e->percentile).text);
	} else if (e->verdict == TAIL_NONE) {
		buffer_add(&text,
			   "There is no tail to explain: %s is %s ns, close to the median's %s ns. "
			   "The slowest pass took %s ns.",
			   percentile_name(e->percentile).text, count_cell(e->threshold_ns).text,
			   count_cell(ns->percentiles[AT_MEDIAN]).text, count_cell(ns->max).text);
		add_standing_queue(&text, e);
	} else if (is_everyday_tail(e)) {
		add_everyday_verdict(&text, e);
	} else if (e->verdict == TAIL_UNEXPLAINED) {
		buffer_add(&text, "The recorded events do not explain most of the tail. ");
		add_next_recording(&text, e);
		if (!(e->typical.region->flags_known & RAWPMU_INTERRUPTED))
			buffer_add(&text,
				   " Only the module backend sees interrupts and page faults.");
	}
	return take_text(&text);
}

/* Names the stages that have a fair part of a cause that no one stage has nearly all of. */
static void add_spread(struct buffer *text, const struct captured_region *region,
		       const struct finding *f)
{
	unsigned int named = 0, touched = 0, most = 1;

	for (unsigned int row = 1; row < region->rows; row++) {
		touched += f->by_row[row] >= 0.02;
		most = f->by_row[row] > f->by_row[most] ? row : most;
	}
	if (touched < 2 || f->by_row[most] >= 0.85)
		return;
	if (touched > 3) {
		buffer_add(text, " It fell in %u stages, with %.0f%% of it in %s.", touched,
			   100 * f->by_row[most], row_name(region, most));
		return;
	}
	for (unsigned int row = 1; row < region->rows; row++)
		if (f->by_row[row] >= 0.02)
			buffer_add(text, "%s%.0f%% in %s",
				   !named++	    ? " Of that, " :
				   named == touched ? " and " :
						      ", ",
				   100 * f->by_row[row], row_name(region, row));
	buffer_add(text, ".");
}

static void add_counts(struct buffer *text, const struct captured_region *region,
		       const struct finding *f)
{
	if (!f->column || f->cause == CAUSE_FREQUENCY)
		return;
	if (f->cause == CAUSE_SLOWER_MEMORY) {
		buffer_add(text, " Their ordinary misses waited %s more cycles a pass.",
			   number_cell(round(f->extra)).text);
		return;
	}
	buffer_add(text, " They had %s more %s a pass", number_cell(round(f->extra)).text,
		   column_title(region, f->column));
	if (f->with_misses)
		buffer_add(text, ", and the misses of that work are included");
	else if (f->ns_each > 0 && f->cause != CAUSE_KERNEL)
		buffer_add(text, ", at about %.*f ns each", f->ns_each < 1 ? 2 : f->ns_each < 10,
			   f->ns_each);
	buffer_add(text, ".");
}

static void add_remainder_words(struct buffer *text, const struct explanation *e)
{
	const struct findings *all = &e->why.findings;
	const struct {
		double share;
		const char *words;
	} parts[] = { { all->uncounted, causes[CAUSE_UNEXPLAINED].words },
		      { all->everyday, "everyday variation" },
		      { all->minor, "causes too small to name" } };
	double whole = all->uncounted + all->everyday + all->minor;
	unsigned int count = 0, named = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		count += parts[i].share >= whole / 5;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i].share >= whole / 5)
			buffer_add(text, "%s%s",
				   !named++	  ? "" :
				   named == count ? " and " :
						    ", ",
				   parts[i].words);
}

char *finding_text(const struct explanation *e, const struct finding *f)
{
	const struct captured_region *region = e->typical.region;
	bool remainder = f->cause == CAUSE_UNEXPLAINED;
	bool slight = remainder && e->why.findings.uncounted < 0.2;
	struct buffer text = { 0 };

	if (remainder && f != e->why.findings.list)
		buffer_add(&text, "the remainder, from ");
	if (remainder)
		add_remainder_words(&text, e);
	else
		buffer_add(&text, "%s", cause_words(f->cause));
	if (f->row && !slight)
		buffer_add(&text, "%s in stage %s",
			   f->by_row[f->row] < 0.85 ? ", mostly" :
			   remainder		    ? "," :
						      "",
			   row_name(region, f->row));
	buffer_add(&text, ": %d%% of the extra time", f->percent);
	if (slight) {
		buffer_add(&text, ".");
		return take_text(&text);
	}
	if (region->flow ? f->low < f->high : !remainder || f->percent < 100)
		buffer_add(&text, " (%.0f%% to %.0f%%)", MIN(round(100 * f->low), f->percent),
			   MAX(round(100 * f->high), f->percent));
	buffer_add(&text, ", in %s of %s slow %s.",
		   count_cell((int64_t)MIN(f->passes, e->tail.passes)).text,
		   count_cell((int64_t)e->tail.passes).text, passes_word(region));
	add_spread(&text, region, f);
	add_counts(&text, region, f);
	if (f->rival != CAUSE_UNEXPLAINED)
		buffer_add(&text,
			   " This cannot be told apart from %s, since the two rise together.",
			   cause_words(f->rival));
	if (f->cause == CAUSE_QUEUEING) {
		add_queueing_text(&text, e, &f->queueing);
	} else if (!remainder) {
		buffer_add(&text, " %s", causes[f->cause].advice);
	} else if (e->verdict == TAIL_EXPLAINED) {
		buffer_add(&text, " ");
		add_next_recording(&text, e);
	}
	return take_text(&text);
}

char *kind_text(const struct explanation *e, const struct kind *kind)
{
	struct buffer text = { 0 };
	const char *joint = ":";

	buffer_add(&text, "%s passes of about %s ns", count_cell((int64_t)kind->passes).text,
		   count_cell(kind->median_ns).text);
	for_each_bit(cause, kind->causes) {
		buffer_add(&text, "%s %s", joint, cause_words(cause));
		joint = " and";
	}
	if (kind->row)
		buffer_add(&text, ", in stage %s", row_name(e->typical.region, kind->row));
	buffer_add(&text, ".");
	return take_text(&text);
}

/* A cause that was not counted loses its time to any other that rose with it. */
static void add_unread(struct buffer *text, uint64_t unread)
{
	const char *joint = " Too few slow passes were counted for ";

	if (!unread)
		return;
	for_each_bit(cause, unread) {
		buffer_add(text, "%s%s", joint, cause_words(cause));
		joint = " or ";
	}
	buffer_add(text, ", so that time may be put down to another cause: lower --tail, or record "
			 "for longer.");
}

/* A wait is traced to its holdup by the times alone. */
static bool rests_on_counts(const struct findings *findings)
{
	for_each_item(f, findings->list, findings->count)
		if ((f->cause == CAUSE_QUEUEING ? f->queueing.own.cause : f->cause) !=
		    CAUSE_UNEXPLAINED)
			return true;
	return false;
}

char *caveat_text(const struct explanation *e)
{
	struct buffer text = { 0 };

	if (!(explained_share(&e->why.findings) > 0.01))
		return take_text(&text);
	if (rests_on_counts(&e->why.findings))
		buffer_add(&text, ASSOCIATIONS);
	add_unread(&text, e->why.unread);
	if (e->why.findings.limited_to_ns)
		buffer_add(&text,
			   "%sA few passes lost far more time than the rest. In the shares, a "
			   "%s counts for at most %s ns%s.",
			   text.length ? " " : "",
			   e->typical.region->flow ? "message" : "disturbance",
			   number_cell(e->why.findings.limited_to_ns).text,
			   e->typical.region->flow ? "" : " a pass");
	return take_text(&text);
}
