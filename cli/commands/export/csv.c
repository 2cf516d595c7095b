// SPDX-License-Identifier: MIT
/* One row for each pass. The columns are those of all the regions together. */
#include "commands/export/export.h"
#include "os/memory.h"
#include "view/escape.h"
#include "view/pass.h"

#include <inttypes.h>

/* A source is an index into a pass's table, or one of these. */
enum {
	NO_SOURCE = -1,
	ARRIVAL = MAX_ROWS * MAX_COLUMNS,
	FIRST_ATTACHED,
	SOURCES = FIRST_ATTACHED + MAX_ATTACHED
};

struct column {
	char *heading;
	bool is_measured; /* A value that is named like an event must not share its column. */
	int source; /* In the current region. */
};

struct csv {
	struct export *export;
	struct column *columns;
	size_t count;
};

/* NULL if the region has no such source. */
static char *heading_of(const struct captured_region *region, unsigned int source)
{
	unsigned int row = source / region->columns;

	if (source == ARRIVAL && region->has_arrivals)
		return format_text("arrived_unix_ns");
	if (source >= FIRST_ATTACHED && source - FIRST_ATTACHED < region->attached_count)
		return format_text("%s", region->attached_names[source - FIRST_ATTACHED]);
	if (source >= ARRIVAL || row >= region->rows)
		return NULL;
	return format_text("%s%s%s", row ? row_name(region, row) : "", row ? "." : "",
			   column_name(region, source % region->columns));
}

/* Finds or adds a column for each of a region's sources. A name that it has twice gets two. */
static void map_region(struct csv *csv, const struct captured_region *region)
{
	for (size_t i = 0; i < csv->count; i++)
		csv->columns[i].source = NO_SOURCE;
	for (int source = 0; source < SOURCES; source++) {
		struct column wanted = { heading_of(region, source), source <= ARRIVAL, source };
		size_t at = 0;

		if (!wanted.heading)
			continue;
		while (at < csv->count && (csv->columns[at].source != NO_SOURCE ||
					   csv->columns[at].is_measured != wanted.is_measured ||
					   strcmp(csv->columns[at].heading, wanted.heading) != 0))
			at++;
		if (at == csv->count)
			push(csv->columns, csv->count, wanted);
		else
			free(wanted.heading);
		csv->columns[at].source = source;
	}
}

static void start_region(void *data)
{
	struct csv *csv = data;

	map_region(csv, csv->export->current);
}

static int64_t value_from(const struct pass *pass, int source)
{
	if (source == NO_SOURCE)
		return RAWPMU_NO_COUNT;
	if (source == ARRIVAL)
		return pass_arrival(pass);
	return source < ARRIVAL ? pass->values[source] : pass->attached[source - FIRST_ATTACHED];
}

static void write_pass(const struct pass *pass, void *data)
{
	const struct csv *csv = data;
	const struct stream *stream = pass->stream;
	FILE *out = csv->export->out;

	print_csv(out, csv->export->current->first->name, ",");
	fprintf(out,
		tags_in_hex ? ",%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRId64 ",0x%" PRIx64
			      ",%s" :
			      ",%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRId64 ",%" PRIu64 ",%s",
		stream->run, stream->pid, stream->tid, pass->sequence, pass_unix_ns(pass),
		pass->tag, flags_text(pass->flags, WITH_SPACES));
	for_each_item(column, csv->columns, csv->count) {
		int64_t value = value_from(pass, column->source);

		putc_unlocked(',', out);
		if (value != RAWPMU_NO_COUNT)
			fprintf(out, "%" PRId64, value);
	}
	putc_unlocked('\n', out);
}

/*
 * A stage and an event can make another's heading between them, and an event or a value can be
 * named like a fixed column.
 */
static void write_headings(const struct csv *csv, FILE *out)
{
	static const char *const fixed[] = { "region",	 "run",	    "pid", "tid",
					     "sequence", "unix_ns", "tag", "flags" };
	size_t count = ARRAY_SIZE(fixed) + csv->count;
	char **names = allocate(count, sizeof(*names));

	for (size_t i = 0; i < count; i++)
		names[i] = strdup(i < ARRAY_SIZE(fixed) ?
					  fixed[i] :
					  csv->columns[i - ARRAY_SIZE(fixed)].heading);
	if (!make_names_distinct(names, count))
		die_of_memory();
	for (size_t i = 0; i < count; i++) {
		print_csv(out, names[i], ",");
		putc(i + 1 < count ? ',' : '\n', out);
		free(names[i]);
	}
	free(names);
}

void export_csv(struct export *export)
{
	struct csv csv = { .export = export };

	for (size_t i = 0; i < export->capture->region_count; i++)
		if (region_is_wanted(&export->capture->regions[i], export->region))
			map_region(&csv, &export->capture->regions[i]);
	write_headings(&csv, export->out);
	export_passes(export, start_region, write_pass, &csv);
	for_each_item(column, csv.columns, csv.count)
		free(column->heading);
	free(csv.columns);
}
