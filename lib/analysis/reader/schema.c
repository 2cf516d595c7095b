// SPDX-License-Identifier: MIT
#include "analysis/reader/schema.h"

#include <stdlib.h>
#include <string.h>

#define METADATA_KEY "rawpmu"

static void release_field(struct ArrowSchema *field)
{
	free((char *)field->name);
	field->release = NULL;
}

/* The consumer may have moved a field out, and then releases that itself. */
static void release_schema(struct ArrowSchema *schema)
{
	for (int64_t i = 0; i < schema->n_children; i++)
		if (schema->children[i]->release)
			schema->children[i]->release(schema->children[i]);
	free((char *)schema->metadata);
	free(schema->children);
	free(schema->private_data);
	schema->release = NULL;
}

/* Arrow's encoding is a count of pairs, and then each key and value after its length. */
static char *encode_metadata(const char *value)
{
	int32_t pairs = 1, key_bytes = strlen(METADATA_KEY), value_bytes = (int32_t)strlen(value);
	char *metadata = malloc(3 * sizeof(int32_t) + key_bytes + value_bytes), *at = metadata;

	if (!metadata)
		return NULL;
	at = mempcpy(at, &pairs, sizeof(pairs));
	at = mempcpy(at, &key_bytes, sizeof(key_bytes));
	at = mempcpy(at, METADATA_KEY, key_bytes);
	at = mempcpy(at, &value_bytes, sizeof(value_bytes));
	memcpy(at, value, value_bytes);
	return metadata;
}

/* UTF-8 text, an unsigned integer of 64 bits, or a signed one. */
static const char *format_of(size_t column)
{
	return is_text_column(column) ? "u" : column == SHEET_TAG ? "L" : "l";
}

int export_schema(const struct sheet *sheet, const char *description, struct ArrowSchema *schema,
		  struct rawpmu_error *error)
{
	struct ArrowSchema *fields = calloc(sheet->count, sizeof(*fields));
	bool ok;

	*schema = (struct ArrowSchema){ .format = "+s",
					.name = "",
					.metadata = encode_metadata(description),
					.children = calloc(sheet->count, sizeof(void *)),
					.release = release_schema,
					.private_data = fields };
	ok = fields && schema->metadata && schema->children;
	for (size_t i = 0; ok && i < sheet->count; i++) {
		fields[i] = (struct ArrowSchema){ .format = format_of(i),
						  .name = strdup(sheet->headings[i]),
						  .flags = ARROW_FLAG_NULLABLE,
						  .release = release_field };
		schema->children[schema->n_children++] = &fields[i];
		ok = fields[i].name;
	}
	if (ok)
		return 0;
	release_schema(schema);
	return out_of_memory(error);
}
