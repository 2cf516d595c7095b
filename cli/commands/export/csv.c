// SPDX-License-Identifier: MIT
/* One row for each pass. The columns are those of all the regions together. */
#include "commands/export/export.h"
#include "os/memory.h"
#include "view/escape.h"
#include "view/pass.h"

#include <inttypes.h>

struct csv {
	struct export *export;
	char **headings;
	size_t count;
	int *sources; /* For each heading, an index into the current region's values, or -1. */
};

static char *heading_of(const struct captured_region *region, unsigned int value)
{
	unsigned int row = value / region->columns;

	return format_text("%s%s%s", row ? row_name(region, row) : "", row ? "." : "",
			   column_name(region, value % region->columns));
}

/* Finds or adds a heading for each of a region's values. A name that it has twice gets two. */
static void map_region(struct csv *csv, const struct captured_region *region)
{
	csv->sources = check_allocation(reallocarray(
		csv->sources, csv->count + (size_t)MAX_ROWS * MAX_COLUMNS, sizeof(*csv->sources)));
	memset(csv->sources, -1,
	       (csv->count + (size_t)MAX_ROWS * MAX_COLUMNS) * sizeof(*csv->sources));
	for (unsigned int value = 0; value < region->rows * region->columns; value++) {
		char *heading = heading_of(region, value);
		size_t at = 0;

		while (at < csv->count &&
		       (csv->sources[at] >= 0 || strcmp(csv->headings[at], heading) != 0))
			at++;
		if (at == csv->count)
			push(csv->headings, csv->count, heading);
		else
			free(heading);
		csv->sources[at] = (int)value;
	}
}

static void start_region(void *data)
{
	struct csv *csv = data;

	map_region(csv, csv->export->current);
}

static void write_pass(const struct pass *pass, void *data)
{
	const struct csv *csv = data;
	const struct stream *stream = pass->stream;
	FILE *out = csv->export->out;

	print_csv(out, stream->name, ",");
	fprintf(out, ",%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRId64 ",%" PRIu64 ",%s",
		stream->run, stream->pid, stream->tid, pass->sequence, pass_unix_ns(pass),
		pass->tag, flags_text(pass->flags, WITH_SPACES));
	for (size_t i = 0; i < csv->count; i++) {
		putc_unlocked(',', out);
		if (csv->sources[i] >= 0 && pass->values[csv->sources[i]] != RAWPMU_NO_COUNT)
			fprintf(out, "%" PRId64, pass->values[csv->sources[i]]);
	}
	putc_unlocked('\n', out);
}

/*
 * A stage and an event can make another's heading between them, and an event can be named like a
 * fixed column.
 */
static void write_headings(const struct csv *csv, FILE *out)
{
	static const char *const fixed[] = { "region",	 "run",	    "pid", "tid",
					     "sequence", "unix_ns", "tag", "flags" };
	size_t count = ARRAY_SIZE(fixed) + csv->count;
	char **names = allocate(count, sizeof(*names));

	for (size_t i = 0; i < count; i++)
		names[i] = strdup(i < ARRAY_SIZE(fixed) ? fixed[i] :
							  csv->headings[i - ARRAY_SIZE(fixed)]);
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
	for (size_t i = 0; i < csv.count; i++)
		free(csv.headings[i]);
	free(csv.headings);
	free(csv.sources);
}
