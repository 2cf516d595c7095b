// SPDX-License-Identifier: MIT
#include "view/pass.h"
#include "os/memory.h"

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
	return row ? row_name(region, row) : "whole pass";
}

uint64_t counted_columns(const struct captured_region *region, struct kept_pass *const *passes,
			 size_t count)
{
	uint64_t columns = 1;

	for (size_t i = 0; i < count; i++)
		for (unsigned int column = 1; column < region->columns; column++)
			columns |= (uint64_t)(passes[i]->values[column] != RAWPMU_NO_COUNT)
				   << column;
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

void json_pass_values(struct json *json, const struct captured_region *region,
		      const int64_t *values)
{
	json_values(json, region, values);
	json_array(json, "stages");
	for (unsigned int row = 1; row < region->rows; row++) {
		json_object(json, NULL);
		json_string(json, "name", row_name(region, row));
		json_values(json, region, values + (size_t)row * region->columns);
		json_close(json);
	}
	json_close(json);
}
