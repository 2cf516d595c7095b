// SPDX-License-Identifier: MIT
/* What stands out in a profile, and what makes it doubtful. */
#include "commands/profile/profile.h"
#include "common/support/text.h"

#include <math.h>

enum { LEAST_SAMPLES = 100 };
/* A sample that is not precise can come some hundreds of cycles after its event. */
enum { SKID_CYCLES = 200, SKID_NS = 70, LEAST_SKIDS = 5 };
#define WELL_ABOVE 2.0
#define LEAST_GAP 0.05
#define STANDARD_ERRORS 4.0
#define WORTH_A_NOTE 0.05

static bool counts_cycles(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type >= PERF_TYPE_RAW &&
	       (attr->config == CONFIG_CYCLES_INTEL || attr->config == CONFIG_CYCLES_AMD);
}

/* Shares of different modes are never compared. */
static int cycles_column(const struct profile *p, unsigned int modes)
{
	for (unsigned int column = 0; column < p->data.column_count; column++)
		if (counts_cycles(&p->data.columns[column]->attr) &&
		    p->data.columns[column]->modes == modes)
			return (int)column;
	return -1;
}

static bool is_well_above(double share, uint64_t samples, double base, uint64_t base_samples)
{
	double n = (double)samples, m = (double)base_samples,
	       pooled = (share * n + base * m) / (n + m);

	return share >= WELL_ABOVE * base && share - base >= LEAST_GAP &&
	       share - base >= STANDARD_ERRORS * sqrt(pooled * (1 - pooled) * (1 / n + 1 / m));
}

bool is_above_cycles(const struct profile *p, const struct tally *tally, size_t row,
		     unsigned int column)
{
	int cycles = cycles_column(p, p->data.columns[column]->modes);

	return cycles >= 0 && is_well_above(share_of(p, tally, row, column, CHOSEN),
					    total_of(p, column, CHOSEN)->samples,
					    share_of(p, tally, row, cycles, CHOSEN),
					    total_of(p, cycles, CHOSEN)->samples);
}

bool is_above_typical(const struct profile *p, const struct tally *tally, size_t row,
		      unsigned int column)
{
	return is_well_above(share_of(p, tally, row, column, CHOSEN),
			     total_of(p, column, CHOSEN)->samples,
			     share_of(p, tally, row, column, TYPICAL),
			     total_of(p, column, TYPICAL)->samples);
}

struct long_text tail_verdict(const struct profile *p)
{
	struct long_text verdict = { "The tail's profile looks like the typical one." };
	const struct tally *tally = &p->by_function;
	double widest = 0;

	if (p->inconclusive)
		return (struct long_text){ "No conclusion about the tail: see the notes." };
	for (size_t row = 0; row < tally->rows; row++) {
		for (unsigned int column = 0; column < p->data.column_count; column++) {
			double tail = share_of(p, tally, row, column, CHOSEN),
			       typical = share_of(p, tally, row, column, TYPICAL);

			if (!is_above_typical(p, tally, row, column) || tail - typical <= widest)
				continue;
			widest = tail - typical;
			snprintf(
				verdict.text, sizeof(verdict.text),
				"%.600s has %.1f%% of %s in the tail, and %.1f%% in typical passes.",
				p->places.functions[row].name, 100 * tail,
				p->data.columns[column]->name, 100 * typical);
		}
	}
	return verdict;
}

static bool passes_are_too_short(const struct profile *p)
{
	double passes = (double)p->passes[CHOSEN];

	return p->pass_cycles[CHOSEN] ?
		       p->pass_cycles[CHOSEN] / passes < LEAST_SKIDS * SKID_CYCLES :
		       p->pass_ns[CHOSEN] / passes < LEAST_SKIDS * SKID_NS;
}

/* Returns whether anything can be concluded from the event. */
static bool judge_event(struct profile *p, unsigned int column)
{
	const struct sampled_event *event = p->data.columns[column];
	bool skids = event->attr.type != PERF_TYPE_SOFTWARE && event->attr.precise_ip < 2;
	uint64_t samples = total_of(p, column, CHOSEN)->samples;

	if (skids)
		add_note(p,
			 "samples that are not precise can skid: an address may be some hundreds "
			 "of cycles past its event");
	if (p->slowest)
		samples = MIN(samples, total_of(p, column, TYPICAL)->samples);
	if (samples < LEAST_SAMPLES) {
		add_note(
			p,
			"too few samples of %s to conclude anything: %d, and %d are needed. Run for "
			"longer, or sample more often with -F or -c",
			event->name, (int)samples, LEAST_SAMPLES);
		return false;
	}
	if (skids && p->region && passes_are_too_short(p)) {
		add_note(
			p,
			"the passes are too short against the skid of %s to conclude anything: its "
			"samples may belong to events before the pass",
			event->name);
		return false;
	}
	return true;
}

/* The handler's cycles are not counted, but the misses that it leaves behind are. */
static void check_for_selection(struct profile *p)
{
	int column = cycles_column(p, MODE_USER);
	const struct amount *tail, *typical;
	double excess;

	if (column < 0)
		return;
	tail = total_of(p, column, CHOSEN);
	typical = total_of(p, column, TYPICAL);
	excess = (tail->weight / p->pass_cycles[CHOSEN]) /
		 (typical->weight / p->pass_cycles[TYPICAL]);
	if (tail->samples >= LEAST_SAMPLES && excess > WELL_ABOVE)
		add_note(
			p,
			"the tail has over twice the samples that its cycles account for, so many of "
			"its passes are there only because a sample disturbed them");
}

static double largest_share(const struct profile *p, const struct tally *tally, size_t row)
{
	double share = 0;

	for (unsigned int column = 0; column < p->data.column_count; column++)
		share = fmax(share, share_of(p, tally, row, column, CHOSEN));
	return share;
}

static void check_symbols(struct profile *p)
{
	for (size_t row = 0; row < p->by_function.rows; row++) {
		const struct function *function = &p->places.functions[row];
		const struct binary *binary = &p->places.binaries[function->binary];

		if (largest_share(p, &p->by_function, row) < WORTH_A_NOTE)
			continue;
		if (function->binary == BINARY_KERNEL)
			add_note(p, "`perf report -i %s` names the kernel's functions", p->path);
		else if (binary->problem)
			add_note(p, "%s %s, so its functions have no names", binary->first.path,
				 binary->problem);
		else if (!function->named && binary->tried)
			add_note(
				p,
				"%s has no symbols for some of its samples: if it is stripped, profile "
				"an unstripped build, or install its debug symbols",
				binary->first.path);
		else if (!binary->unit_count && binary->tried)
			add_note(p, "%s has no source lines: build it with -g", binary->first.path);
	}
}

void judge_profile(struct profile *p)
{
	p->inconclusive = true;
	for (unsigned int column = 0; column < p->data.column_count; column++)
		if (judge_event(p, column))
			p->inconclusive = false;
	if (p->slowest)
		check_for_selection(p);
	check_symbols(p);
	if (p->data.lost)
		add_note(p, "perf lost %s samples, so the shares may be biased: sample less often",
			 count_cell((int64_t)p->data.lost).text);
	if (p->data.throttled)
		add_note(p,
			 "the kernel paused the sampling %s times, so the shares may be biased: "
			 "sample less often",
			 count_cell((int64_t)p->data.throttled).text);
	if (p->dropped)
		add_note(p, "%s passes were dropped, and their samples are left out",
			 count_cell((int64_t)p->dropped).text);
	if (p->unranked)
		add_note(
			p,
			"%s passes have no count of cycles, as after a context switch, and are left out",
			count_cell((int64_t)p->unranked).text);
}
