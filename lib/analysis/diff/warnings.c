// SPDX-License-Identifier: MIT
#include "analysis/diff/warnings.h"
#include "analysis/flow/flow.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <inttypes.h>

void describe_unusable(const struct diff *d, const struct comparison *c, enum side side,
		       struct buffer *text)
{
	const struct estimate *estimate = &c->estimates[side];
	const struct statistic *statistic = &c->statistics[side];

	buffer_add(text, "in %s, %" PRIu64 " of %" PRIu64 " passes of '%s' (%.3g%%) are invalid",
		   d->captures[side].path, estimate->unusable, estimate->passes,
		   region_title(c->regions[side]),
		   100 * (double)estimate->unusable / (double)estimate->passes);
	if (d->clean)
		buffer_add(text, " or disturbed, and --clean leaves them out");
	else if (statistic->column)
		buffer_add(text, " or lost their counts to a disturbance");
	else if (statistic->row)
		buffer_add(text, " or too long to time their stages");
}

static void list_events(const struct captured_region *region, struct buffer *names)
{
	for (unsigned int column = 1; column < region->columns; column++)
		buffer_add(names, "%s%s", column > 1 ? "," : "", column_title(region, column));
}

static void warn_if_different(struct diff *d, const char *what, const char *old, const char *new)
{
	if (!same_name(old, new))
		buffer_add_note(&d->warnings, "the captures differ in %s: %s, and then %s", what,
				*old ? old : "none", *new ? new : "none");
}

/* The first stream of @model with the same name. The regions of a flow may differ on purpose. */
static const struct stream *like(const struct captured_region *model, const struct stream *stream)
{
	for_each_item(member, model->members, model->member_count)
		if (!strcmp(member->stream->name, stream->name))
			return member->stream;
	return model->first;
}

/* Every stream is compared, since one run may have fallen back to another backend. */
static void compare_streams(struct diff *d, const struct captured_region *model,
			    const struct captured_region *region)
{
	static const char *const keys[][2] = { { "cpu.brand", "CPU" },
					       { "cpu.model", "CPU model" },
					       { "cpu.core_type", "core type" },
					       { "microcode", "microcode" },
					       { "backend", "backend" },
					       { "fence", "fencing" },
					       { "probes", "hooking" },
					       { "pmu", "PMU" },
					       { "counters", "counters in a pass" },
					       { "mark_counters", "counters at marks" } };

	for_each_item(member, region->members, region->member_count) {
		const struct stream *stream = member->stream, *base = like(model, stream);

		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			warn_if_different(d, keys[i][1], stream_value(base, keys[i][0]),
					  stream_value(stream, keys[i][0]));
		if (stream->cpu.emulated)
			buffer_add_note(&d->warnings, "%s", EMULATED_NOTE);
	}
}

static void compare_conditions(struct diff *d, const struct captured_region *old,
			       const struct captured_region *new)
{
	SCOPED_BUFFER(old_events);
	SCOPED_BUFFER(new_events);

	list_events(old, &old_events);
	list_events(new, &new_events);
	d->warnings.failed |= old_events.failed || new_events.failed;
	compare_streams(d, old, old);
	compare_streams(d, old, new);
	warn_if_different(d, "events", buffer_text(&old_events), buffer_text(&new_events));
}

static void warn_of_missing_passes(struct diff *d, enum side side,
				   const struct captured_region *region)
{
	const struct capture *capture = &d->captures[side];

	if (region->dropped)
		buffer_add_note(&d->warnings,
				"passes were dropped, and those may not be like the rest: %" PRIu64
				" of %" PRIu64 " of '%s' in %s",
				region->dropped, region->dropped + region->passes,
				region_title(region), capture->path);
	else if (capture->loss_unknown)
		buffer_add_note(&d->warnings,
				"passes were dropped, and those may not be like the rest");
	if (region->is_thinned)
		buffer_add_note(&d->warnings,
				"in %s, the passes of '%s' up to %" PRId64
				" ns were thinned, so %s",
				capture->path, region_title(region), region->slower_than_ns,
				region->keeps || region->is_cut ?
					"some figures are estimates from a sample" :
					"its percentiles may be out by 0.4%");
	if (region->flow && flow_unjoined(region->flow))
		buffer_add_note(&d->warnings,
				"in %s, %" PRIu64 " passes of '%s' could not be joined, and their "
				"messages may not be like the rest: see `rawpmu report --flow`",
				capture->path, flow_unjoined(region->flow), region->first->name);
	if (region->flow && region->flow->agreement.source == AGREEMENT_MEASURED)
		buffer_add_note(&d->warnings, "in %s, the CPUs' TSCs may be up to %.0f ns apart",
				capture->path, region->flow->agreement.most_ns);
	if (region->flow && region->flow->arrivals.usable)
		buffer_add_note(&d->warnings,
				"in %s, %" PRIu64 " of %" PRIu64
				" passes have arrival times, which are "
				"matched to the TSC to within %.0f ns",
				capture->path, region->flow->arrivals.usable,
				region->flow->hops->region->passes,
				region->flow->arrivals.error_ns);
	if (region->abandoned)
		buffer_add_note(&d->warnings,
				"in %s, %" PRIu64 " enters of '%s' had no leave, beside %" PRIu64
				" passes that were recorded",
				capture->path, region->abandoned, region_title(region),
				region->passes);
	if (region->has_nesting)
		buffer_add_note(&d->warnings, "in %s, " NESTING_NOTE, capture->path);
	if (region->unmatched)
		buffer_add_note(&d->warnings,
				"some leaves had no enter, so passes may have overlapped");
}

void warn_about(struct diff *d, const struct comparison *c, const struct comparison *lead)
{
	bool leads_region = c == lead;

	if (leads_region && c->regions[NEW])
		compare_conditions(d, c->regions[OLD], c->regions[NEW]);
	if (c->limit.budget && c->regions[NEW])
		compare_streams(d, c->regions[NEW], c->regions[NEW]);
	if (c->limit.budget && c->estimates[NEW].runs == 1)
		buffer_add_note(&d->warnings,
				"a budget was judged on one run, and another run may differ by "
				"more than the interval: record several, with -r");
	for (enum side side = OLD; side < SIDES && c->regions[NEW]; side++) {
		SCOPED_BUFFER(loss);

		if (c->regions[side] && (leads_region || c->limit.budget))
			warn_of_missing_passes(d, side, c->regions[side]);
		if (!c->estimates[side].unusable || c->outcome == OUTCOME_UNMEASURED)
			continue;
		/* What the whole pass's time has lost, each other row of the overview has too. */
		if (!c->rule && !leads_region &&
		    c->estimates[side].unusable == lead->estimates[side].unusable)
			continue;
		describe_unusable(d, c, side, &loss);
		buffer_add_note(&d->warnings, "%s", buffer_text(&loss));
	}
	if (c->reads_as_budget)
		buffer_add_note(&d->warnings,
				"--fail-if '%s' limits the change from old to new. To limit the "
				"value itself, use --budget; to mean a change, write + before the "
				"amount",
				c->rule);
}

void warn_of_namesakes(struct diff *d)
{
	for_each_item(new, d->captures[NEW].regions, d->captures[NEW].region_count) {
		bool named = false, paired = false;

		for_each_item(old, d->captures[OLD].regions, d->captures[OLD].region_count)
			named |= !strcmp(old->first->name, new->first->name);
		for_each_item(c, d->overview, d->overview_count)
			paired |= c->regions[NEW] == new;
		if (named && !paired)
			buffer_add_note(&d->warnings, "region '%s' of %s has no partner in %s",
					region_title(new), d->captures[NEW].path,
					d->captures[OLD].path);
	}
}
