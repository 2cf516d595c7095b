// SPDX-License-Identifier: MIT
/* One row for each pass. The columns are those of all the regions together. */
#include "analysis/sheet/sheet.h"
#include "commands/export/export.h"
#include "os/capture_file.h"
#include "os/memory.h"
#include "view/escape.h"
#include "view/pass.h"

#include <inttypes.h>

struct csv {
	FILE *out;
	struct sheet sheet;
	const struct captured_region *region;
	int *sources; /* Of each column, in that region. */
};

static void write_pass(const struct pass *pass, void *data)
{
	const struct csv *csv = data;
	const struct stream *stream = pass->stream;
	FILE *out = csv->out;

	print_csv(out, csv->region->first->name, ",");
	fprintf(out,
		tags_in_hex ? ",%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRId64 ",0x%" PRIx64
			      ",%s" :
			      ",%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRId64 ",%" PRIu64 ",%s",
		stream->run, stream->pid, stream->tid, pass->sequence, pass_unix_ns(pass),
		pass->tag, flags_text(pass->flags, WITH_SPACES));
	for (size_t i = SHEET_FIXED_COLUMNS; i < csv->sheet.count; i++) {
		int64_t value = sheet_value(pass, csv->sources[i]);

		putc_unlocked(',', out);
		if (value != RAWPMU_NO_COUNT)
			fprintf(out, "%" PRId64, value);
	}
	putc_unlocked('\n', out);
}

static void write_region(struct csv *csv, const struct export *export)
{
	struct selection selection = select_all(export->capture, csv->region);
	struct rawpmu_error error;

	selection.clean = export->clean;
	selection.with_context = true;
	if (sheet_find_sources(&csv->sheet, csv->region, csv->sources, &error))
		die_of_memory();
	check_reading(each_pass(&selection, write_pass, csv, &error), &error);
}

void export_csv(struct export *export)
{
	struct csv csv = { .out = export->out };

	if (sheet_lay_out(&csv.sheet, export->capture, export->region, 0, NULL))
		die_of_memory();
	csv.sources = allocate(csv.sheet.count, sizeof(*csv.sources));
	for (size_t i = 0; i < csv.sheet.count; i++) {
		print_csv(csv.out, csv.sheet.headings[i], ",");
		putc(i + 1 < csv.sheet.count ? ',' : '\n', csv.out);
	}
	for (size_t i = 0; i < export->capture->region_count; i++) {
		csv.region = &export->capture->regions[i];
		if (region_is_wanted(csv.region, export->region))
			write_region(&csv, export);
	}
	free(csv.sources);
	sheet_free(&csv.sheet);
}
