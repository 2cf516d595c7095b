// SPDX-License-Identifier: MIT
#include "analysis/sheet/sheet.h"
#include "common/support/array.h"

static const char *const fixed_headings[SHEET_FIXED_COLUMNS] = { "region", "run",      "pid",
								 "tid",	   "sequence", "unix_ns",
								 "tag",	   "flags" };

/* In the order of the bits of enum sheet_extra. */
static const struct {
	const char *heading;
	int source;
} extra_columns[] = { { "weight", SOURCE_WEIGHT }, { "stream", SOURCE_STREAM } };

static bool has_source(const struct captured_region *region, unsigned int source)
{
	if (source < SOURCE_ARRIVAL)
		return source < region->rows * region->columns;
	return source == SOURCE_ARRIVAL ? region->has_arrivals :
					  source - SOURCE_ATTACHED < region->attached_count;
}

/* Its label is NULL if memory ran out. */
static struct sheet_column column_of(const struct captured_region *region, unsigned int source)
{
	unsigned int row = source / region->columns;
	struct buffer label = { 0 };

	if (source == SOURCE_ARRIVAL)
		buffer_add(&label, "arrived_unix_ns");
	else if (source >= SOURCE_ATTACHED)
		buffer_add(&label, "%s", region->attached_names[source - SOURCE_ATTACHED]);
	else
		buffer_add(&label, "%s%s%s", row ? row_name(region, row) : "", row ? "." : "",
			   column_name(region, source % region->columns));
	return (struct sheet_column){ buffer_take(&label), source <= SOURCE_ARRIVAL };
}

/* The first shared column like @wanted that has no source yet, or else .shared_count. */
static size_t find_column(const struct sheet *sheet, const struct sheet_column *wanted,
			  const int *shared_sources)
{
	size_t at = 0;

	while (at < sheet->shared_count && (shared_sources[at] != SOURCE_NONE ||
					    sheet->shared[at].is_measured != wanted->is_measured ||
					    strcmp(sheet->shared[at].label, wanted->label) != 0))
		at++;
	return at;
}

static void clear_sources(int *sources, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sources[i] = SOURCE_NONE;
}

/* Adds the region's columns that the sheet lacks. A label that it has twice gets two. */
static bool add_columns(struct sheet *sheet, const struct captured_region *region)
{
	size_t most = sheet->shared_count + SOURCE_WEIGHT;
	int *sources = calloc(most, sizeof(*sources));
	bool ok = sources;

	clear_sources(sources, ok ? most : 0);
	for (int source = 0; ok && source < SOURCE_WEIGHT; source++) {
		struct sheet_column wanted;
		size_t at;

		if (!has_source(region, source))
			continue;
		wanted = column_of(region, source);
		ok = wanted.label;
		if (!ok)
			break;
		at = find_column(sheet, &wanted, sources);
		sources[at] = source;
		if (at < sheet->shared_count ||
		    !(ok = array_push(sheet->shared, sheet->shared_count, wanted)))
			free(wanted.label);
	}
	free(sources);
	return ok;
}

/*
 * A stage and an event can make another's label between them, and an event or a value can be named
 * like a fixed or an extra column. The extras keep their names, so they are named first.
 */
static bool make_headings(struct sheet *sheet)
{
	size_t extras = (size_t)__builtin_popcount(sheet->extras);
	char **names = calloc(extras + SHEET_FIXED_COLUMNS + sheet->shared_count, sizeof(*names));
	char *last[ARRAY_SIZE(extra_columns)];

	sheet->headings = names;
	if (!names)
		return false;
	for_each_bit(bit, sheet->extras)
		names[sheet->count++] = strdup(extra_columns[bit].heading);
	for (size_t i = 0; i < SHEET_FIXED_COLUMNS; i++)
		names[sheet->count++] = strdup(fixed_headings[i]);
	for (size_t i = 0; i < sheet->shared_count; i++)
		names[sheet->count++] = strdup(sheet->shared[i].label);
	if (!make_names_distinct(names, sheet->count))
		return false;
	memcpy(last, names, extras * sizeof(*names));
	memmove(names, names + extras, (sheet->count - extras) * sizeof(*names));
	memcpy(names + sheet->count - extras, last, extras * sizeof(*names));
	return true;
}

int sheet_lay_out(struct sheet *sheet, const struct capture *capture, const char *region,
		  unsigned int extras, struct rawpmu_error *error)
{
	*sheet = (struct sheet){ .extras = extras & (SHEET_WITH_WEIGHT | SHEET_WITH_STREAM) };
	for_each_item(candidate, capture->regions, capture->region_count) {
		if (!region_is_wanted(candidate, region))
			continue;
		if (!add_columns(sheet, candidate))
			return out_of_memory(error);
		if (candidate->is_thinned)
			sheet->extras |= SHEET_WITH_WEIGHT;
	}
	return make_headings(sheet) ? 0 : out_of_memory(error);
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->count; i++)
		free(sheet->headings[i]);
	for (size_t i = 0; i < sheet->shared_count; i++)
		free(sheet->shared[i].label);
	free(sheet->headings);
	free(sheet->shared);
}

int sheet_find_sources(const struct sheet *sheet, const struct captured_region *region,
		       int *sources, struct rawpmu_error *error)
{
	int *shared = sources + SHEET_FIXED_COLUMNS, *extra = shared + sheet->shared_count;

	clear_sources(sources, sheet->count);
	for (int source = 0; source < SOURCE_WEIGHT; source++) {
		struct sheet_column wanted;

		if (!has_source(region, source))
			continue;
		wanted = column_of(region, source);
		if (!wanted.label)
			return out_of_memory(error);
		shared[find_column(sheet, &wanted, shared)] = source;
		free(wanted.label);
	}
	for_each_bit(bit, sheet->extras)
		*extra++ = extra_columns[bit].source;
	return 0;
}
