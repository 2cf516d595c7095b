// SPDX-License-Identifier: MIT
#include "analysis/profile/places.h"
#include "analysis/functions/names.h"
#include "common/support/array.h"
#include "common/support/buffer.h"

struct mapping {
	uint64_t start, size, offset;
	int binary;
};

struct process {
	struct mapping *mappings; /* A later mapping hides an earlier one. */
	size_t count;
	uint32_t version; /* Processes with the same version have the same mappings. */
};

/* Each add_*() returns the index of the item, whether new or known, or -ENOMEM. */

/* Two hashes of 64 bits stand for the text, and a collision of both is not a practical worry. */
static int add_text(struct places *places, const void *text, size_t bytes)
{
	uint64_t first = 0xcbf29ce484222325ULL, second = bytes;

	for (const uint8_t *at = text; bytes--; at++) {
		first = (first ^ *at) * 0x100000001b3ULL;
		second = (second ^ second >> 29 ^ *at) * 0xbf58476d1ce4e5b9ULL;
	}
	return numbering_add(&places->texts, first, second);
}

static int add_binary(struct places *places, const struct mapping_record *record)
{
	int path = add_text(places, record->path, strlen(record->path));
	int build_id = add_text(places, record->build_id, record->build_id_bytes);
	int number;

	if (path < 0 || build_id < 0)
		return -ENOMEM;
	number = numbering_add_item(&places->binary_numbers, path, build_id, places->binaries);
	if (number >= 0 && !places->binaries[number].name)
		places->binaries[number] =
			(struct binary){ .mapping = *record, .name = basename(record->path) };
	return number;
}

static char *name_after_binary(const struct binary *binary)
{
	struct buffer name = { 0 };

	buffer_add(&name, *binary->name == '[' ? "%s" : "[%s]", binary->name);
	return buffer_take(&name);
}

/* A symbol's text stays in one place in its binary, so its address identifies it. */
static int add_function(struct places *places, int binary, const char *symbol)
{
	int number = numbering_add_item(&places->function_numbers, binary, (uintptr_t)symbol,
					places->functions);
	char *name;

	if (number < 0 || places->functions[number].name)
		return number;
	name = symbol ? demangle(symbol) : name_after_binary(&places->binaries[binary]);
	places->functions[number] = (struct function){ name, binary, .named = symbol };
	return name ? number : -ENOMEM;
}

static int add_line(struct places *places, int function, const struct source *source)
{
	int file = add_text(places, source->file, strlen(source->file)), number;

	if (file < 0)
		return file;
	number = numbering_add_item(&places->line_numbers, function,
				    (uint64_t)file << 32 | (uint32_t)source->line, places->lines);
	if (number >= 0)
		places->lines[number] = (struct line){ source->file, source->line, function };
	return number;
}

int places_init(struct places *places, time_t recorded)
{
	*places = (struct places){ .recorded = recorded };
	if (add_binary(places, &(struct mapping_record){ .path = "[kernel]" }) < 0 ||
	    add_binary(places, &(struct mapping_record){ .path = "[unknown]" }) < 0)
		return -ENOMEM;
	return 0;
}

/* A process that no record has named has no mappings. */
static const struct process *find_process(const struct places *places, uint32_t pid)
{
	static const struct process unknown;
	int number = numbering_find(&places->process_numbers, pid, 0);

	return number < 0 ? &unknown : &places->processes[number];
}

static int append_mapping(struct places *places, struct process *process,
			  const struct mapping_record *record)
{
	struct mapping mapping = { record->start, record->size, record->offset,
				   add_binary(places, record) };

	if (mapping.binary < 0 || !array_push(process->mappings, process->count, mapping))
		return -ENOMEM;
	process->version = ++places->last_version;
	return 0;
}

static int copy_mappings(struct process *to, const struct process *from)
{
	free(to->mappings);
	*to = (struct process){ .version = from->version };
	for (size_t i = 0; i < from->count; i++)
		if (!array_push(to->mappings, to->count, from->mappings[i]))
			return -ENOMEM;
	return 0;
}

int places_apply(struct places *places, const struct mapping_change *change)
{
	int number =
		numbering_add_item(&places->process_numbers, change->pid, 0, places->processes);
	struct process *process;

	if (number < 0)
		return number;
	process = &places->processes[number];
	switch (change->kind) {
	case MAPPING_ADDED:
		return append_mapping(places, process, &change->mapping);
	case MAPPINGS_CLEARED:
		return copy_mappings(process, &(struct process){ 0 });
	case MAPPINGS_INHERITED:
		return copy_mappings(process, find_process(places, change->parent));
	default:
		return 0;
	}
}

static const struct mapping *find_mapping(const struct process *process, uint64_t address)
{
	for (size_t i = process->count; i--;)
		if (address - process->mappings[i].start < process->mappings[i].size)
			return &process->mappings[i];
	return NULL;
}

static int place_of_source(struct places *places, int binary, const struct source *source,
			   struct place *place)
{
	*place = (struct place){ add_function(places, binary, source->symbol), NO_LINE };
	if (place->function < 0)
		return -ENOMEM;
	if (!source->file)
		return 0;
	place->line = add_line(places, place->function, source);
	return MIN(place->line, 0);
}

static int look_up(struct places *places, const struct process *process, uint64_t address,
		   struct place *place)
{
	const struct mapping *mapping = find_mapping(process, address);
	struct source source = { 0 };

	if (!mapping)
		return place_of_source(places, BINARY_UNKNOWN, &source, place);
	if (binary_look_up(&places->binaries[mapping->binary],
			   address - mapping->start + mapping->offset, places->recorded, &source))
		return -ENOMEM;
	return place_of_source(places, mapping->binary, &source, place);
}

int places_find(struct places *places, uint32_t pid, uint64_t address, struct place *place)
{
	const struct process *process = find_process(places, pid);
	size_t known = places->address_numbers.count;
	int number = numbering_add_item(&places->address_numbers, process->version, address,
					places->known_places);

	if (number < 0)
		return number;
	if (places->address_numbers.count > known &&
	    look_up(places, process, address, &places->known_places[number]))
		return -ENOMEM;
	*place = places->known_places[number];
	return 0;
}

int places_find_kernel(struct places *places, struct place *place)
{
	return place_of_source(places, BINARY_KERNEL, &(struct source){ 0 }, place);
}

void places_free(struct places *places)
{
	for (size_t i = 0; i < places->process_numbers.count; i++)
		free(places->processes[i].mappings);
	for (size_t i = 0; i < places->binary_numbers.count; i++)
		binary_close(&places->binaries[i]);
	for (size_t i = 0; i < places->function_numbers.count; i++)
		free(places->functions[i].name);
	numbering_free(&places->texts);
	numbering_free(&places->process_numbers);
	numbering_free(&places->binary_numbers);
	numbering_free(&places->function_numbers);
	numbering_free(&places->line_numbers);
	numbering_free(&places->address_numbers);
	free(places->processes);
	free(places->binaries);
	free(places->functions);
	free(places->lines);
	free(places->known_places);
}
