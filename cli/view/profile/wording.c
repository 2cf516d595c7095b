// SPDX-License-Identifier: MIT
#include "view/profile/wording.h"
#include "analysis/profile/judge.h"
#include "os/memory.h"
#include "view/text.h"

#include <inttypes.h>
#include <math.h>

/* A function with a smaller share of every event gets no note about its missing names. */
#define LEAST_SHARE_NOTED 0.05

enum { SAMPLE_WEIGHT_STRUCT = 1 << 24 };

/* Control characters in a name must not break the description into other lines. */
static void add_name(struct buffer *text, const char *name)
{
	char *printable = make_printable(format_text("%s", name));

	buffer_add(text, "%s", printable);
	free(printable);
}

static void describe_passes(struct buffer *text, const struct join *join)
{
	int64_t chosen = (int64_t)join->passes[CHOSEN];

	buffer_add(text, "Region ");
	add_name(text, join->region);
	if (join->slowest)
		buffer_add(
			text,
			": the slowest %s of %s passes, which took %s user-mode cycles or more\n",
			count_cell(chosen).text,
			count_cell(chosen + (int64_t)join->passes[TYPICAL]).text,
			count_cell(chosen ? join->least_cycles : RAWPMU_NO_COUNT).text);
	else
		buffer_add(text, ": %s passes\n", count_cell(chosen).text);
}

static void describe_samples(struct buffer *text, const struct profile *p, unsigned int column)
{
	const struct sampled_event *event = p->data->columns[column];

	add_name(text, event->name);
	buffer_add(text, ": %s %ssamples", count_cell((int64_t)p->all_samples[column]).text,
		   is_sampled_precisely(event) ? "precise " : "");
	if (p->join->region)
		buffer_add(text, ", %s in %s",
			   count_cell((int64_t)total_of(p, column, CHOSEN)->samples).text,
			   p->join->slowest ? "the tail" : "the passes");
	if (p->join->slowest)
		buffer_add(text, ", %s in typical passes",
			   count_cell((int64_t)total_of(p, column, TYPICAL)->samples).text);
	buffer_add(text, "\n");
}

char *describe_profile(const struct profile *p)
{
	struct buffer text = { 0 };

	if (p->join->region)
		describe_passes(&text, p->join);
	for (unsigned int column = 0; column < p->data->column_count; column++)
		describe_samples(&text, p, column);
	return take_text(&text);
}

static void describe_leader(struct buffer *text, const struct profile *p,
			    const struct tail_leader *leader)
{
	const struct tally *tally = &p->by_function;
	struct extra extra = extra_of(p, tally, leader->row, leader->column);
	double whole = extra_of(p, &p->by_frame, ROOT_FRAME, leader->column).value;

	buffer_add(text,
		   "%s has %.1f%% of %s in the tail, and %.1f%% in typical passes: %s more a pass",
		   leader->function->short_name,
		   100 * share_of(p, tally, leader->row, leader->column, CHOSEN),
		   p->data->columns[leader->column]->name,
		   100 * share_of(p, tally, leader->row, leader->column, TYPICAL),
		   number_cell(extra.value).text);
	if (extra.value <= whole)
		buffer_add(text, ", which is %.0f%% of the extra", 100 * extra.value / whole);
	buffer_add(text, ".");
}

char *tail_verdict(const struct profile *p)
{
	struct tail_leader leader = find_tail_leader(p);
	struct buffer text = { 0 };

	if (!profile_is_conclusive(p))
		return format_text("No conclusion about the tail: see the notes.");
	if (leader.same_shape)
		buffer_add(&text, "The tail's profile looks like the typical one%s",
			   leader.function ? ", only longer. " : ".");
	else if (!leader.function)
		buffer_add(&text,
			   "No function takes clearly more in the tail's passes as a whole.");
	if (leader.function)
		describe_leader(&text, p, &leader);
	return take_text(&text);
}

static void describe_mismatch(struct buffer *text, const struct mismatch *m)
{
	switch (m->kind) {
	case MISMATCH_NONE:
		break;
	case MISMATCH_TOO_BRIEF:
		buffer_add(text, "the passes are too short, at %s in all",
			   time_cell(m->inside_ns).text);
		if (m->interval_ns)
			buffer_add(text, " against %s between samples",
				   time_cell(m->interval_ns).text);
		buffer_add(text, ". Record more passes, or sample more often with -F or -c");
		break;
	case MISMATCH_UNRANKED:
		buffer_add(text,
			   "no pass has a count of cycles to be ranked by. Try --region alone");
		break;
	case MISMATCH_TIME:
		buffer_add(text,
			   "the two do not overlap in time, since the samples %s %s %s the passes. "
			   "The files are of different runs, or the sampling stopped, or perf's "
			   "clock does not follow the program's TSC",
			   m->gap_ns > 0 ? "start" : "end", time_cell(fabs(m->gap_ns)).text,
			   m->gap_ns > 0 ? "after" : "before");
		break;
	case MISMATCH_NAMESPACE:
		buffer_add(text,
			   "the program calls itself process %" PRIu64
			   ", and perf calls it %" PRIu32
			   ", as when it is in another PID namespace. Run rawpmu in that namespace",
			   m->pid, m->sampled_pid);
		break;
	case MISMATCH_PROCESS:
		buffer_add(text,
			   "the passes are of process %" PRIu64
			   ", and no sample has that pid. perf "
			   "sampled another process, or saw this one from another PID namespace",
			   m->pid);
		break;
	case MISMATCH_THREAD:
		buffer_add(text,
			   "the passes are of thread %" PRIu64 ", and only other threads have "
			   "samples. The event does not occur in it, or it hardly ran: the passes "
			   "took %s, against %s between samples",
			   m->tid, time_cell(m->inside_ns).text, time_cell(m->interval_ns).text);
		break;
	case MISMATCH_BETWEEN:
		buffer_add(text,
			   "all the samples of thread %" PRIu64 " fell between its passes, which "
			   "took %s. The event does not occur in them, or the period is in step "
			   "with the program's loop, or perf's clock is offset from the TSC",
			   m->tid, time_cell(m->inside_ns).text);
		break;
	}
}

static void note_join(const struct join *join, struct buffer *notes)
{
	SCOPED_BUFFER(reason);

	describe_mismatch(&reason, &join->mismatch);
	if (reason.length)
		buffer_add_note(notes, "the join of samples to passes failed: %s",
				buffer_text(&reason));
	if (join->unsampled_tid)
		buffer_add_note(notes,
				"thread %" PRIu64 " has passes but no samples, so the profile is "
				"only of the others: it was not sampled, or is in another PID "
				"namespace",
				join->unsampled_tid);
}

static void note_evidence(const struct profile *p, unsigned int column, struct buffer *notes)
{
	const struct sampled_event *event = p->data->columns[column];
	enum evidence evidence = evidence_of(p, column);

	if (can_skid(event))
		buffer_add_note(notes, "samples that are not precise can skid: an address may be "
				       "some hundreds of cycles past its event");
	if (p->join->mismatch.kind != MISMATCH_NONE)
		return;
	if (p->all_samples[column] >= LEAST_SAMPLES && !total_of(p, column, CHOSEN)->samples &&
	    !total_of(p, column, TYPICAL)->samples)
		buffer_add_note(notes, "none of the samples of %s fell in a pass", event->name);
	else if (evidence == EVIDENCE_TOO_FEW_SAMPLES)
		buffer_add_note(notes,
				"too few samples of %s to conclude anything: %d, and %d are "
				"needed. Run for longer, or sample more often with -F or -c",
				event->name, (int)samples_in_evidence(p, column), LEAST_SAMPLES);
	if (evidence == EVIDENCE_LOST_IN_SKID)
		buffer_add_note(notes,
				"the passes are too short against the skid of %s to conclude "
				"anything: its samples may belong to events before the pass",
				event->name);
}

static void note_missing_names(const struct profile *p, const struct function *function,
			       struct buffer *notes)
{
	const struct binary *binary = &p->places.binaries[function->binary];
	const char *path = function->binary == BINARY_KERNEL ? "the kernel" : binary->mapping.path;

	if (function->binary == BINARY_UNKNOWN)
		buffer_add_note(notes,
				"[unknown] stands for addresses that no recorded mapping covers");
	else if (function->binary == BINARY_GUEST)
		buffer_add_note(notes, "[guest] stands for virtual machines and the hypervisor: "
				       "`perf kvm report` names their functions");
	else if (binary->problem)
		buffer_add_note(notes, "%s %s, so its functions have no names", path,
				binary->problem);
	else if (!function->named && (binary->kind != OF_FILE || *path == '['))
		buffer_add_note(notes, "%s has no symbols for some of its samples", path);
	else if (!function->named)
		buffer_add_note(notes,
				"%s has no symbols for some of its samples: if it is stripped, "
				"profile an unstripped build, or install its debug symbols",
				path);
	else if (binary->kind == OF_FILE && *path != '[' && !is_jitted_file(path) &&
		 !binary->lines.units.count)
		buffer_add_note(notes, "%s has no source lines: build it with -g", path);
}

/* Many small binaries with no names would each pass unremarked. */
static void note_names(const struct profile *p, struct buffer *notes)
{
	const struct provenance *from = &p->data->provenance;
	double unremarked = 0;

	for (size_t row = 0; row < p->by_function.rows; row++) {
		const struct function *function = &p->places.functions[row];
		const struct binary *binary = &p->places.binaries[function->binary];
		double share = largest_share(p, &p->by_function, row, CHOSEN);

		if (share >= LEAST_SHARE_NOTED)
			note_missing_names(p, function, notes);
		else if (!function->named)
			unremarked += share;
		if (function->named && from->other_kernel && binary->kind != OF_KERNEL &&
		    !binary->mapping.build_id.size)
			buffer_add_note(notes,
					"the samples are from another system, and some files "
					"were recorded with no build id: their names are "
					"right only if the files here are the same");
	}
	if (unremarked >= LEAST_SHARE_NOTED)
		buffer_add_note(
			notes, "a name in brackets stands for all the code of a binary that has no "
			       "symbols here");
}

static void note_modes(const struct profile *p, unsigned int column, struct buffer *notes)
{
	const struct sampled_event *event = p->data->columns[column];
	const char *other_mode = event->modes & MODE_USER ? "the kernel" : "user mode";

	if (p->skidded[column])
		buffer_add_note(notes, "%s of the samples of %s skidded into %s, and count there",
				count_cell((int64_t)p->skidded[column]).text, event->name,
				other_mode);
	if (p->unwanted[column])
		buffer_add_note(
			notes,
			"%s more samples of %s were in %s, which was not asked for, and are "
			"left out",
			count_cell((int64_t)p->unwanted[column]).text, event->name, other_mode);
}

static void note_events(const struct perf_data *data, struct buffer *notes)
{
	int64_t events = 0, samples = 0;

	for_each_item(event, data->events, data->event_count) {
		if (event->column < 0 && is_for_samples(event)) {
			events++;
			samples += (int64_t)event->samples;
		}
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			buffer_add_note(notes, "the samples' records of branches are left out: "
					       "`perf report -b` shows them");
		if (event->attr.sample_type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
			buffer_add_note(notes, "the samples' data addresses and latencies are left "
					       "out: `perf mem report` shows them");
	}
	if (events)
		buffer_add_note(notes,
				"%s more events, with %s samples, are left out: a profile shows up "
				"to %d that have samples",
				count_cell(events).text, count_cell(samples).text,
				MAX_SHOWN_EVENTS);
}

static void note_damage(const struct perf_data *data, struct buffer *notes)
{
	if (data->file.unfinished)
		buffer_add_note(
			notes,
			"%s was cut short, or perf had not finished it: the samples may end "
			"early, and names of events and build ids may be missing",
			data->path);
	if (data->file.unread_bytes)
		buffer_add_note(notes, "%s bytes of %s are damaged or cut short, and are left out",
				count_cell((int64_t)data->file.unread_bytes).text, data->path);
	if (data->unreadable)
		buffer_add_note(notes,
				"%s records are damaged or of no known event, and are left out",
				count_cell((int64_t)data->unreadable).text);
}

static void note_losses(const struct profile *p, struct buffer *notes)
{
	if (p->data->lost)
		buffer_add_note(notes,
				"perf lost %s samples, so the shares may be biased: "
				"sample less often",
				count_cell((int64_t)p->data->lost).text);
	if (p->data->throttled)
		buffer_add_note(notes,
				"the kernel paused the sampling %s times, so the shares may be "
				"biased: sample less often",
				count_cell((int64_t)p->data->throttled).text);
	if (p->join->dropped)
		buffer_add_note(notes, "%s passes were dropped, and their samples are left out",
				count_cell((int64_t)p->join->dropped).text);
	if (p->join->loss_unknown)
		buffer_add_note(notes, "an unknown number of passes was lost, with their samples");
	if (p->join->unranked)
		buffer_add_note(notes,
				"%s passes have no count of cycles, as after a context switch, "
				"and are left out",
				count_cell((int64_t)p->join->unranked).text);
}

void add_profile_notes(const struct profile *p, struct buffer *notes)
{
	note_join(p->join, notes);
	for (unsigned int column = 0; column < p->data->column_count; column++) {
		note_evidence(p, column, notes);
		note_modes(p, column, notes);
	}
	if (sampling_made_the_tail(p))
		buffer_add_note(
			notes,
			"the tail has over twice the samples that its cycles account for, "
			"so many of its passes are there only because a sample disturbed them");
	note_events(p->data, notes);
	if (p->not_unwound)
		buffer_add_note(notes,
				"%s samples have no callers, since their stacks were not unwound",
				count_cell((int64_t)p->not_unwound).text);
	note_names(p, notes);
	note_damage(p->data, notes);
	note_losses(p, notes);
}
