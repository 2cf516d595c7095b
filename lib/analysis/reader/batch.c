// SPDX-License-Identifier: MIT
/*
 * A batch's numbers lie in one mapping, a column after another. Most of the time of reading into a
 * table goes on page faults, and a mapping of that size can have huge pages.
 */
#include "analysis/reader/batch.h"
#include "analysis/reader/schema.h"
#include "analysis/reader/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BATCH_NUMBERS = 2 << 20, LINE_NUMBERS = 8, HUGE_PAGE_BYTES = 2 << 20 };

/* It lasts until the batch and each column that has been exported are gone. */
struct numbers {
	_Atomic size_t holders;
	int64_t *start;
	size_t bytes;
};

struct batch {
	const struct captured_region *region;
	const int *sources;
	size_t columns, rows;
	size_t stride; /* The rows that it has room for, and so the distance between columns. */
	struct numbers *numbers;
	/* The sources of the columns that follow the fixed ones, without those that have none. */
	size_t present_count;
	int present[];
};

/* What an exported column holds. A consumer may keep one column and release the others. */
struct exported_column {
	const void *buffers[3];
	struct numbers *numbers;
	void *owned[2];
};

/*
 * The mapping's first column stays zero, and serves every column that the region lacks. It is in
 * the place of the region's name, which is the same in every row.
 */
_Static_assert(SHEET_REGION == 0, "the first column must need no numbers");

static void drop_numbers(struct numbers *numbers)
{
	if (!numbers || --numbers->holders)
		return;
	munmap(numbers->start, numbers->bytes);
	free(numbers);
}

static struct numbers *map_numbers(size_t count, bool in_huge_pages)
{
	size_t used = count * sizeof(int64_t);
	/* The kernel aligns a mapping for huge pages only if it is a whole number of them. */
	size_t bytes = used > HUGE_PAGE_BYTES ? ((used - 1) | (HUGE_PAGE_BYTES - 1)) + 1 : used;
	struct numbers *numbers = malloc(sizeof(*numbers));
	void *start = numbers ? mmap(NULL, bytes, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) :
				MAP_FAILED;

	if (start == MAP_FAILED) {
		free(numbers);
		return NULL;
	}
	madvise(start, bytes, in_huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	*numbers = (struct numbers){ 1, start, bytes };
	return numbers;
}

size_t batch_usual_rows(const struct batch_source *source)
{
	size_t width = SHEET_FIXED_COLUMNS;

	for (size_t i = SHEET_FIXED_COLUMNS; i < source->columns; i++)
		width += source->sources[i] != SOURCE_NONE;
	return BATCH_NUMBERS / width - 2 * LINE_NUMBERS;
}

struct batch *batch_start(const struct batch_source *source, size_t rows)
{
	struct batch *batch = calloc(1, sizeof(*batch) + source->columns * sizeof(*batch->present));

	if (!batch)
		return NULL;
	batch->region = source->selection.region;
	batch->sources = source->sources;
	batch->columns = source->columns;
	for (size_t i = SHEET_FIXED_COLUMNS; i < batch->columns; i++)
		if (batch->sources[i] != SOURCE_NONE)
			batch->present[batch->present_count++] = batch->sources[i];
	/* With an odd number of lines each, the columns of a row are in different cache sets. */
	batch->stride = ((rows / LINE_NUMBERS + 1) | 1) * LINE_NUMBERS;
	/* A condition may leave most of the room unused, and huge pages would fill all of it. */
	batch->numbers = map_numbers((SHEET_FIXED_COLUMNS + batch->present_count) * batch->stride,
				     !batch->region->keeps);
	if (batch->numbers)
		return batch;
	free(batch);
	return NULL;
}

void batch_free(struct batch *batch)
{
	if (batch)
		drop_numbers(batch->numbers);
	free(batch);
}

bool batch_add(struct batch *batch, const struct pass *pass)
{
	int64_t *row = batch->numbers->start + batch->rows;
	size_t stride = batch->stride, count = batch->present_count;

	row[SHEET_RUN * stride] = pass->stream->run;
	row[SHEET_PID * stride] = (int64_t)pass->stream->pid;
	row[SHEET_TID * stride] = (int64_t)pass->stream->tid;
	row[SHEET_SEQUENCE * stride] = (int64_t)pass->sequence;
	row[SHEET_UNIX_NS * stride] = pass_unix_ns(pass);
	row[SHEET_TAG * stride] = (int64_t)pass->tag;
	row[SHEET_FLAGS * stride] = pass->flags;
	for (size_t i = 0; i < count; i++)
		row[(SHEET_FIXED_COLUMNS + i) * stride] = sheet_value(pass, batch->present[i]);
	return ++batch->rows < stride;
}

/* Row i has the text that @choices[i] picks. */
static bool export_texts(struct exported_column *column, char *const *texts, size_t text_count,
			 const int64_t *choices, size_t rows)
{
	int32_t *offsets = column->owned[0] = calloc(rows + 1, sizeof(*offsets));
	int32_t lengths[BIT(FLAG_COUNT)];
	char *bytes;

	if (!offsets)
		return false;
	for (size_t i = 0; i < text_count; i++) {
		if (!texts[i])
			return false;
		lengths[i] = (int32_t)strlen(texts[i]);
	}
	for (size_t row = 0; row < rows; row++)
		offsets[row + 1] = offsets[row] + lengths[choices[row]];
	bytes = column->owned[1] = malloc((size_t)offsets[rows] + 1);
	if (!bytes)
		return false;
	for (size_t row = 0; row < rows; row++)
		if (lengths[choices[row]])
			memcpy(bytes + offsets[row], texts[choices[row]], lengths[choices[row]]);
	column->buffers[1] = offsets;
	column->buffers[2] = bytes;
	return true;
}

static bool export_region(const struct batch *batch, struct exported_column *column)
{
	char *name = as_utf8(batch->region->first->name);
	bool ok = export_texts(column, &name, 1, batch->numbers->start, batch->rows);

	free(name);
	return ok;
}

static bool export_flags(const struct batch *batch, struct exported_column *column)
{
	char *texts[BIT(FLAG_COUNT)];
	bool ok;

	for (unsigned int flags = 0; flags < ARRAY_SIZE(texts); flags++) {
		struct buffer names = { 0 };

		for_each_bit(bit, flags)
			buffer_add(&names, "%s%s", names.length ? " " : "", flag_name(bit));
		texts[flags] = buffer_take(&names);
	}
	ok = export_texts(column, texts, ARRAY_SIZE(texts),
			  batch->numbers->start + SHEET_FLAGS * batch->stride, batch->rows);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
	return ok;
}

/* Makes each unknown value a null. A column that has none needs no bitmap. */
static bool mark_unknowns(struct ArrowArray *array, struct exported_column *column)
{
	const int64_t *values = column->buffers[1];
	int64_t rows = array->length, unknown = 0;
	uint64_t *known;

	for (int64_t row = 0; row < rows; row++)
		unknown += values[row] == RAWPMU_NO_COUNT;
	array->null_count = unknown;
	if (!unknown)
		return true;
	column->buffers[0] = column->owned[0] = known = calloc(rows / 64 + 1, sizeof(*known));
	for (int64_t row = 0; known && row < rows; row++)
		known[row / 64] |= (uint64_t)(values[row] != RAWPMU_NO_COUNT) << row % 64;
	return known;
}

static void release_column(struct ArrowArray *array)
{
	struct exported_column *column = array->private_data;

	drop_numbers(column->numbers);
	free(column->owned[0]);
	free(column->owned[1]);
	free(column);
	array->release = NULL;
}

/* @place is where the column's numbers are in the mapping, or 0 if the region lacks it. */
static bool export_column(const struct batch *batch, size_t index, size_t place,
			  struct ArrowArray *array)
{
	struct exported_column *column = calloc(1, sizeof(*column));

	if (!column)
		return false;
	*array = (struct ArrowArray){ .length = (int64_t)batch->rows,
				      .n_buffers = is_text_column(index) ? 3 : 2,
				      .buffers = column->buffers,
				      .release = release_column,
				      .private_data = column };
	if (is_text_column(index))
		return (index == SHEET_REGION ? export_region : export_flags)(batch, column);
	column->numbers = batch->numbers;
	column->numbers->holders++;
	column->buffers[1] = batch->numbers->start + place * batch->stride;
	if (place)
		return index < SHEET_FIXED_COLUMNS || mark_unknowns(array, column);
	column->buffers[0] = column->buffers[1];
	array->null_count = array->length;
	return true;
}

struct exported_batch {
	const void *no_bitmap;
	struct ArrowArray columns[];
};

static void release_batch(struct ArrowArray *array)
{
	for (int64_t i = 0; i < array->n_children; i++)
		if (array->children[i]->release)
			array->children[i]->release(array->children[i]);
	free(array->children);
	free(array->private_data);
	array->release = NULL;
}

int batch_export(const struct batch *batch, struct ArrowArray *array, struct rawpmu_error *error)
{
	struct exported_batch *exported;
	bool ok;

	*array = (struct ArrowArray){ 0 };
	if (!batch->rows)
		return 0;
	exported = calloc(1, sizeof(*exported) + batch->columns * sizeof(*exported->columns));
	*array = (struct ArrowArray){ .length = (int64_t)batch->rows,
				      .n_buffers = 1,
				      .buffers = exported ? &exported->no_bitmap : NULL,
				      .children = calloc(batch->columns, sizeof(void *)),
				      .release = release_batch,
				      .private_data = exported };
	ok = exported && array->children;
	for (size_t i = 0, places = 0; ok && i < batch->columns; i++) {
		bool has_numbers = i < SHEET_FIXED_COLUMNS || batch->sources[i] != SOURCE_NONE;

		array->children[array->n_children++] = &exported->columns[i];
		ok = export_column(batch, i, has_numbers ? places++ : 0, &exported->columns[i]);
	}
	if (ok)
		return 0;
	release_batch(array);
	return out_of_memory(error);
}
