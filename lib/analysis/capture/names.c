// SPDX-License-Identifier: MIT
/* The names of a region, and of its rows, columns and flags. */
#include "analysis/capture/capture.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_among(char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(names[i], name))
			return true;
	return false;
}

bool make_names_distinct(char **names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!names[i])
			return false;
	for (size_t i = 0; i < count; i++) {
		for (unsigned int number = 2; is_among(names, i, names[i]); number++) {
			SCOPED_BUFFER(name);

			buffer_add(&name, "%s#%u", names[i], number);
			if (name.failed)
				return false;
			if (is_among(names, count, name.bytes))
				continue;
			free(names[i]);
			names[i] = buffer_take(&name);
		}
	}
	return true;
}

static char *make_column_title(const struct event *event)
{
	const char *modes = modes_name(event->modes), *colon = strrchr(event->name, ':');
	struct buffer title = { 0 };

	buffer_add(&title, "%s", event->name);
	if (!colon || !same_name(colon + 1, modes))
		buffer_add(&title, ":%s", modes);
	return buffer_take(&title);
}

bool name_rows_and_columns(struct captured_region *region)
{
	char **names = region->column_names, **titles = region->column_titles;

	for (unsigned int row = 1; row <= region->first->stage_count; row++)
		region->row_names[row] = strdup(region->first->stages[row - 1]);
	for (unsigned int column = 0; column < region->columns; column++) {
		const struct event *event = column ? &region->events.events[column - 1] : NULL;
		const char *name = event ? event->name : "ns";

		titles[column] = event ? make_column_title(event) : strdup(name);
		if (!titles[column])
			return false;
		/* Events that differ in their privilege level are told apart by that. */
		if (is_among(names, column, name) && !is_among(titles, column, titles[column]))
			name = titles[column];
		names[column] = strdup(name);
		if (!names[column])
			return false;
	}
	return make_names_distinct(region->row_names + 1, region->rows - 1) &&
	       make_names_distinct(names, region->columns) &&
	       make_names_distinct(titles, region->columns);
}

/* What can follow the name in a region's title, in this order. */
enum title_part { PART_CORE_TYPE, PART_UARCH, PART_STAGES, TITLE_PARTS };

static void add_title_part(struct buffer *title, const struct stream *stream, enum title_part part)
{
	if (part != PART_STAGES) {
		buffer_add(title, " (%s)",
			   part == PART_UARCH ? uarch_name(stream->cpu.uarch) : stream->cpu.unit);
		return;
	}
	buffer_add(title, " [");
	for (unsigned int i = 0; i < stream->stage_count; i++)
		buffer_add(title, "%s%s", i ? "," : "", stream->stages[i]);
	buffer_add(title, "]");
}

static char *make_region_title(const struct stream *stream)
{
	bool needed[TITLE_PARTS] = { [PART_CORE_TYPE] = stream->cpu.hybrid };
	struct buffer title = { 0 };

	for (const struct stream *other = stream->namesake; other != stream;
	     other = other->namesake) {
		if (strcmp(other->cpu.unit, stream->cpu.unit) != 0)
			continue;
		needed[PART_UARCH] |= other->cpu.uarch != stream->cpu.uarch;
		needed[PART_STAGES] |= !same_stages(other, stream);
	}
	buffer_add(&title, "%s", stream->name);
	for (enum title_part part = 0; part < TITLE_PARTS; part++)
		if (needed[part])
			add_title_part(&title, stream, part);
	return buffer_take(&title);
}

static void add_group(struct buffer *title, const struct captured_region *region)
{
	for (unsigned int i = 0; i < region->key_count; i++) {
		const struct group_key *key = &region->keys[i];

		buffer_add(title, "%s%s=", i ? "," : " (", key->name);
		if (!key->known)
			buffer_add(title, "unknown");
		else if (key->is_tag)
			buffer_add(title, "%" PRIu64, (uint64_t)key->value);
		else
			buffer_add(title, "%" PRId64, key->value);
	}
	buffer_add(title, "%s", region->key_count ? ")" : "");
}

char *make_group_title(const struct captured_region *group, const char *whole_title)
{
	struct buffer title = { 0 };

	buffer_add(&title, "%s", whole_title);
	add_group(&title, group);
	return buffer_take(&title);
}

bool same_group(const struct captured_region *a, const struct captured_region *b)
{
	bool same = a->key_count == b->key_count;

	for (unsigned int i = 0; same && i < a->key_count; i++)
		same = a->keys[i].known == b->keys[i].known && a->keys[i].value == b->keys[i].value;
	return same;
}

int name_regions(struct capture *capture, struct rawpmu_error *error)
{
	for (size_t i = 0; i < capture->region_count; i++) {
		struct captured_region *region = &capture->regions[i];

		region->title = make_region_title(region->first);
		if (!region->title || !name_rows_and_columns(region))
			return out_of_memory(error);
	}
	return 0;
}

void free_region_names(struct captured_region *region)
{
	free(region->title);
	for (unsigned int row = 0; row < region->rows; row++)
		free(region->row_names[row]);
	for (unsigned int column = 0; column < region->columns; column++) {
		free(region->column_names[column]);
		free(region->column_titles[column]);
	}
}

const char *row_name(const struct captured_region *region, unsigned int row)
{
	return region->row_names[row];
}

const char *column_name(const struct captured_region *region, unsigned int column)
{
	return region->column_names[column];
}

const char *flag_name(unsigned int bit)
{
	static const char *const names[FLAG_COUNT] = { "interrupted", "faulted",  "preempted",
						       "migrated",    "too_long", "invalid" };

	return names[bit];
}

const char *region_title(const struct captured_region *region)
{
	return region->title;
}

const char *column_title(const struct captured_region *region, unsigned int column)
{
	return region->column_titles[column];
}

const char *after_region_name(const struct captured_region *region, const char *text)
{
	size_t length = strlen(region->first->name);

	if (strncmp(text, region->first->name, length) != 0)
		return NULL;
	text += length;
	for (enum title_part part = 0; part <= TITLE_PARTS && *text == ' '; part++) {
		SCOPED_BUFFER(wanted);

		if (part < TITLE_PARTS)
			add_title_part(&wanted, region->first, part);
		else
			add_group(&wanted, region);
		if (!strncmp(text, buffer_text(&wanted), wanted.length))
			text += wanted.length;
	}
	return text;
}

bool region_is_wanted(const struct captured_region *region, const char *name)
{
	const char *rest = name ? after_region_name(region, name) : "";

	return rest && !*rest;
}

bool flag_is_known(const struct captured_region *region, unsigned int bit)
{
	return (region->flags_known | RAWPMU_TOO_LONG | RAWPMU_INVALID) >> bit & 1;
}
