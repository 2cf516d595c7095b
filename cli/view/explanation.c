// SPDX-License-Identifier: MIT
#include "view/explanation.h"
#include "os/memory.h"
#include "view/text.h"

#include <math.h>

char *verdict_text(const struct explanation *e)
{
	struct buffer text = { 0 };
	const int64_t *ns = e->typical.series->percentiles;

	if (e->verdict == TAIL_TOO_FEW)
		buffer_add(
			&text,
			"Too few passes: fewer than %d are at or beyond %s. Record more, or lower "
			"--tail.",
			LEAST_TAIL_PASSES, percentile_name(e->percentile).text);
	else if (e->verdict == TAIL_NONE)
		buffer_add(
			&text,
			"There is no tail to explain: %s is %s ns, close to the median's %s ns. The "
			"slowest pass took %s ns.",
			percentile_name(e->percentile).text, count_cell(ns[AT_TAIL]).text,
			count_cell(ns[AT_MEDIAN]).text, count_cell(e->typical.series->max).text);
	if (e->verdict != TAIL_UNEXPLAINED)
		return take_text(&text);
	buffer_add(&text, "The recorded events do not explain most of the tail. ");
	if (!e->has_counts)
		buffer_add(&text,
			   "Nothing was counted: record on a host with counters, with -e @tail.");
	else if (e->next_preset)
		buffer_add(&text, "Record again with -e %s.", e->next_preset);
	else
		buffer_add(
			&text,
			"An SMI, a busy sibling thread or a hypervisor would look like this; try -e "
			"@cache too.");
	if (!(e->typical.region->flags_known & RAWPMU_INTERRUPTED))
		buffer_add(&text, " Only the module backend sees interrupts and page faults.");
	return take_text(&text);
}

char *finding_text(const struct explanation *e, const struct finding *finding)
{
	const struct captured_region *region = e->typical.region;
	struct buffer text = { 0 };

	buffer_add(&text, "%s", cause_words(finding->cause));
	if (finding->row)
		buffer_add(&text, " in stage %s", row_name(region, finding->row));
	buffer_add(&text, ": %.0f%% of the extra time, in %s of %s slow passes",
		   100 * finding->share, count_cell((int64_t)finding->passes).text,
		   count_cell((int64_t)e->tail.passes).text);
	if (finding->column && finding->cause != CAUSE_FREQUENCY)
		buffer_add(&text, " (%s more %s a pass)", number_cell(round(finding->extra)).text,
			   column_title(region, finding->column));
	return take_text(&text);
}
