// SPDX-License-Identifier: MIT
#include "view/pass.h"
#include "analysis/flow/flow.h"
#include "os/memory.h"

#include <inttypes.h>

bool tags_in_hex;

struct cell tag_cell(uint64_t tag)
{
	struct cell cell;

	snprintf(cell.text, sizeof(cell.text), tags_in_hex ? "0x%" PRIx64 : "%" PRIu64, tag);
	return cell;
}

void json_tag(struct json *json, const char *key, uint64_t tag)
{
	if (tags_in_hex)
		json_hex(json, key, tag, true);
	else
		json_unsigned(json, key, tag);
}

char *attached_text(const struct captured_region *region, const int64_t *attached)
{
	struct buffer text = { 0 };

	for (unsigned int i = 0; i < region->attached_count; i++)
		if (attached[i] != RAWPMU_NO_COUNT)
			buffer_add(&text, "%s%s=%" PRId64, text.length ? " " : "",
				   region->attached_names[i], attached[i]);
	return take_text(&text);
}

void json_attached(struct json *json, const struct captured_region *region, const int64_t *attached)
{
	if (!region->attached_count)
		return;
	json_object(json, "values");
	for (unsigned int i = 0; i < region->attached_count; i++)
		json_count(json, region->attached_names[i], attached[i]);
	json_close(json);
}

void json_group(struct json *json, const struct captured_region *region)
{
	if (!region->key_count)
		return;
	json_object(json, "by");
	for_each_item(key, region->keys, region->key_count) {
		if (key->is_tag)
			json_tag(json, key->name, (uint64_t)key->value);
		else
			json_count(json, key->name, key->value);
	}
	json_close(json);
}

static bool is_inner(const struct captured_region *region, unsigned int row)
{
	return row < region->rows && region->inner_rows & BIT(row);
}

/* Inside its hop, a stage goes by its own name. */
static const char *short_row_name(const struct captured_region *region, unsigned int row)
{
	for (unsigned int i = 0; is_inner(region, row) && i < region->flow->hop_count; i++) {
		const struct hop *hop = &region->flow->hops[i];

		if (row < hop->row + hop->region->rows)
			return row_name(hop->region, row - hop->row);
	}
	return row_name(region, row);
}

void json_stages(struct json *json, const struct captured_region *region,
		 void (*fill)(struct json *json, unsigned int row, const void *data),
		 const void *data)
{
	json_array(json, "stages");
	for (unsigned int row = 1; row < region->rows; row++) {
		int depth = json->depth;

		json_object(json, NULL);
		json_string(json, "name", short_row_name(region, row));
		fill(json, row, data);
		if (!is_inner(region, row) && is_inner(region, row + 1)) {
			json_array(json, "stages");
			continue;
		}
		if (is_inner(region, row) && !is_inner(region, row + 1))
			depth -= 2;
		while (json->depth > depth)
			json_close(json);
	}
	json_close(json);
}

const char *flags_text(unsigned int flags, enum flag_separator separator)
{
	/* An export asks once for each pass, so each of the few possible texts is made only once.
	 */
	static char *texts[FLAG_SEPARATORS][BIT(FLAG_COUNT)];
	struct buffer names = { 0 };

	if (texts[separator][flags])
		return texts[separator][flags];
	for_each_bit(bit, flags)
		buffer_add(&names, "%s%s",
			   !names.length	    ? "" :
			   separator == WITH_COMMAS ? ", " :
						      " ",
			   flag_name(bit));
	texts[separator][flags] = take_text(&names);
	return texts[separator][flags];
}

const char *row_label(const struct captured_region *region, unsigned int row)
{
	return row ? row_name(region, row) : region->flow ? "end to end" : "whole pass";
}

const char *region_word(const struct captured_region *region)
{
	return region->flow ? "Flow" : "Region";
}

const char *passes_word(const struct captured_region *region)
{
	return region->flow ? "messages" : "passes";
}

uint64_t counted_columns(const struct captured_region *region, struct kept_pass *const *passes,
			 size_t count)
{
	uint64_t columns = 1;

	for (size_t i = 0; i < count; i++)
		for (unsigned int at = 0; at < region->rows * region->columns; at++)
			columns |= (uint64_t)(passes[i]->values[at] != RAWPMU_NO_COUNT)
				   << at % region->columns;
	return columns;
}

void json_flags(struct json *json, const char *key, unsigned int flags)
{
	json_array(json, key);
	for_each_bit(bit, flags)
		json_string(json, NULL, flag_name(bit));
	json_close(json);
}

void json_values(struct json *json, const struct captured_region *region, const int64_t *row)
{
	json_count(json, "ns", row[0]);
	json_object(json, "counts");
	for (unsigned int column = 1; column < region->columns; column++)
		json_count(json, column_name(region, column), row[column]);
	json_close(json);
}

struct table {
	const struct captured_region *region;
	const int64_t *values;
};

static void fill_stage(struct json *json, unsigned int row, const void *data)
{
	const struct table *table = data;

	json_values(json, table->region, table->values + (size_t)row * table->region->columns);
}

void json_pass_values(struct json *json, const struct captured_region *region,
		      const int64_t *values)
{
	json_values(json, region, values);
	json_stages(json, region, fill_stage, &(struct table){ region, values });
}
