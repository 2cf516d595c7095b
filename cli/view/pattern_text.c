// SPDX-License-Identifier: MIT
#include "view/pattern_text.h"
#include "os/memory.h"
#include "view/cause_text.h"
#include "view/pass.h"

#include <inttypes.h>

/* Small numbers read better in decimal, and packed ones in hexadecimal. */
static struct cell readable_tag(uint64_t tag)
{
	struct cell cell = tag_cell(tag);

	if (tag >> 32)
		snprintf(cell.text, sizeof(cell.text), "%#" PRIx64, tag);
	return cell;
}

/* Ends a sentence whose subject is the slow passes. */
static void add_contrast(struct buffer *text, const struct pattern *p)
{
	if (p->with_followers)
		buffer_add(text, ", or come just after one that does");
	if (p->others < 0.001)
		buffer_add(text, ", against under 0.1%% of the others.");
	else
		buffer_add(text, ", against %.*f%% of the others.", p->others < 0.095,
			   100 * p->others);
}

char *value_condition(const struct pattern *p)
{
	const char *name = p->value.name, *quote = is_digit(*name) ? "\"" : "";
	bool is_ceiling = p->value.least == RAWPMU_NO_COUNT + 1 && p->value.most != p->value.least;

	for (const char *at = name; *at; at++)
		quote = is_word_character(*at) || *at == '.' ? quote : "\"";
	if (p->value.least == RAWPMU_NO_COUNT)
		return format_text("%s", "");
	return format_text("%s%s%s %s %" PRId64, quote, name, quote,
			   p->value.least == p->value.most ? "==" :
			   is_ceiling			   ? "<=" :
							     ">=",
			   is_ceiling ? p->value.most : p->value.least);
}

static void add_value(struct buffer *text, const struct pattern *p)
{
	unsigned int low = p->value.low_bit, high = low + p->value.bits - 1;
	SCOPED_TEXT(condition, p->value.name ? value_condition(p) : NULL);

	if (condition && *condition)
		buffer_add(text, "have %s", condition);
	else if (condition)
		buffer_add(text, "have no %s", p->value.name);
	else if (p->value.bits == 64)
		buffer_add(text, "have the tag %s", readable_tag(p->value.equals).text);
	else if (low == high)
		buffer_add(text, "have bit %u of the tag %s", low,
			   p->value.equals ? "set" : "clear");
	else if (!low && !p->value.equals)
		buffer_add(text, "have a tag that is a multiple of %" PRIu64,
			   (uint64_t)BIT(p->value.bits));
	else
		buffer_add(text, "have %s in bits %u to %u of the tag",
			   readable_tag(p->value.equals).text, low, high);
	add_contrast(text, p);
	buffer_add(text, " Look at what the program does for those.");
}

static void add_warm_up(struct buffer *text, const struct explanation *e, const struct pattern *p)
{
	const struct finding *cause = &e->why.apart;

	if (p->warm_up.passes == 1)
		buffer_add(text, "are the first of their thread");
	else
		buffer_add(text, "are among the first %s of their thread",
			   count_cell((int64_t)p->warm_up.passes).text);
	add_contrast(text, p);
	if (e->set_aside && cause->share && cause->cause != CAUSE_UNEXPLAINED) {
		buffer_add(text, " Their first cause is %s", cause_words(cause->cause));
		if (cause->row)
			buffer_add(text, " in stage %s", row_name(e->typical.region, cause->row));
		buffer_add(text, ".");
	}
	if (e->set_aside)
		buffer_add(
			text,
			" They would hide the steady tail, so the causes and the other patterns leave them out.");
	buffer_add(text, " Run the path before the first real message.");
}

static void add_idle(struct buffer *text, const struct pattern *p)
{
	buffer_add(text, "follow a gap of at least %s", time_cell(p->idle.least_ns).text);
	add_contrast(text, p);
	buffer_add(text,
		   " The typical gap is %s. Keep the path warm with dummy passes while it waits.",
		   time_cell(p->idle.typical_ns).text);
}

static void add_period(struct buffer *text, const struct pattern *p)
{
	if (p->period.in_passes)
		buffer_add(text, "keep to a period of %s passes",
			   number_cell(p->period.length).text);
	else
		buffer_add(text, "keep to a period of %s", time_cell(p->period.length).text);
	add_contrast(text, p);
	if (p->period.tick_hz)
		buffer_add(text, " That %s the timer tick at %u Hz, which nohz_full stops.",
			   p->period.interrupted ? "is" : "may be", p->period.tick_hz);
	else if (p->period.in_passes)
		buffer_add(text, " Look for a batch, a buffer or a page that fills at that rate.");
	else
		buffer_add(text, " Look for a timer or a poll with that period.");
}

static void add_drift(struct buffer *text, const struct pattern *p)
{
	buffer_add(text, "are in the %s %.0f%% of the run", p->drift.late ? "last" : "first",
		   100 * p->drift.part);
	add_contrast(text, p);
	if (p->drift.of_all && !isnan(p->drift.first_ns) && !isnan(p->drift.last_ns))
		buffer_add(text, " The median is %s ns in the first tenth and %s ns in the last.",
			   number_cell(p->drift.first_ns).text, number_cell(p->drift.last_ns).text);
	buffer_add(text, p->drift.late ? " Look for a table or a heap that grows." :
					 " Look for a cache or a table that fills slowly.");
}

static void add_burst(struct buffer *text, const struct pattern *p)
{
	if (p->burst.within == 1)
		buffer_add(text, "are next to");
	else
		buffer_add(text, "are within %s passes of",
			   count_cell((int64_t)p->burst.within).text);
	buffer_add(text,
		   p->burst.nearly ? " another that is slow or nearly so" : " another slow one");
	add_contrast(text, p);
	buffer_add(text,
		   " Look at what else happened then: `rawpmu export -f perfetto` shows when.");
}

static void add_same_tag(struct buffer *text, const struct pattern *p)
{
	buffer_add(text, "have a tag that is slow%s in another run too",
		   p->same_tag.nearly ? ", or nearly so," : "");
	add_contrast(text, p);
	buffer_add(text, " So the input decides it: replay one, such as tag %s.",
		   readable_tag(p->same_tag.example).text);
}

char *pattern_text(const struct explanation *e, const struct pattern *p)
{
	static const char *const titles[] = {
		[PATTERN_VALUE] = "by tag",
		[PATTERN_WARM_UP] = "warm-up",
		[PATTERN_AFTER_IDLE] = "after idling",
		[PATTERN_PERIODIC] = "periodic",
		[PATTERN_DRIFT] = "drift",
		[PATTERN_BURST] = "bursts",
		[PATTERN_SAME_TAG] = "the same in every run",
	};
	struct buffer text = { 0 };

	buffer_add(&text, "%s: ",
		   p->kind == PATTERN_VALUE && p->value.name ? "by value" : titles[p->kind]);
	if (p->other_tail)
		buffer_add(&text, "in the %s tail from %s, ",
			   p->other_tail < e->percentile ? "wider" : "narrower",
			   percentile_name(p->other_tail).text);
	buffer_add(&text, "%.0f%% of the %s ", 100 * p->share,
		   e->typical.region->flow ? "messages that begin a slow spell" : "slow passes");
	switch (p->kind) {
	case PATTERN_VALUE:
		add_value(&text, p);
		break;
	case PATTERN_WARM_UP:
		add_warm_up(&text, e, p);
		break;
	case PATTERN_AFTER_IDLE:
		add_idle(&text, p);
		break;
	case PATTERN_PERIODIC:
		add_period(&text, p);
		break;
	case PATTERN_DRIFT:
		add_drift(&text, p);
		break;
	case PATTERN_BURST:
		add_burst(&text, p);
		break;
	case PATTERN_SAME_TAG:
		add_same_tag(&text, p);
		break;
	}
	return take_text(&text);
}
