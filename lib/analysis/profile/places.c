// SPDX-License-Identifier: MIT
#include "commands/profile/places.h"

struct mapping {
	uint64_t start, size, offset;
	uint32_t binary;
};

struct process {
	struct mapping *mappings; /* a later one hides an earlier */
	size_t count;
	uint32_t version; /* processes with the same version have the same mappings */
};

/* Two hashes of 64 bits stand for the text, and a collision of both is not a practical worry. */
static uint32_t number_of_text(struct places *places, const void *text, size_t bytes)
{
	uint64_t first = 0xcbf29ce484222325ULL, second = bytes;

	for (const uint8_t *at = text; bytes--; at++) {
		first = (first ^ *at) * 0x100000001b3ULL;
		second = (second ^ second >> 29 ^ *at) * 0xbf58476d1ce4e5b9ULL;
	}
	return number_of(&places->texts, first, second);
}

static uint32_t binary_of(struct places *places, const struct mapping_record *record)
{
	const char *slash = strrchr(record->path, '/');
	struct binary binary = { .first = *record, .name = slash ? slash + 1 : record->path };
	uint32_t path = number_of_text(places, record->path, strlen(record->path));
	size_t known = places->paths.count;
	uint32_t number =
		number_of(&places->paths, path,
			  number_of_text(places, record->build_id, record->build_id_bytes));

	if (number == known)
		push(places->binaries, known, binary);
	return number;
}

void places_init(struct places *places, const struct perf_data *data)
{
	*places = (struct places){ .data = data };
	binary_of(places, &(struct mapping_record){ .path = "[kernel]" });
	binary_of(places, &(struct mapping_record){ .path = "[unknown]" });
}

/* The pointer is good until the next call. */
static struct process *process_of(struct places *places, uint32_t pid)
{
	size_t known = places->pids.count, number = number_of(&places->pids, pid, 0);

	if (number == known)
		push(places->processes, known, (struct process){ 0 });
	return &places->processes[number];
}

static void replace_mappings(struct process *process, struct process source)
{
	free(process->mappings);
	*process = (struct process){ .version = source.version };
	for (size_t i = 0; i < source.count; i++)
		push(process->mappings, process->count, source.mappings[i]);
}

void places_follow(struct places *places, size_t offset)
{
	struct perf_event_header header = header_at(places->data, offset);
	const char *body = places->data->bytes + offset + sizeof(header);
	uint32_t pid = load(body, 4), parent = load(body + 4, 4);
	struct mapping_record record;

	if (header.type == PERF_RECORD_MMAP2 && read_mapping(places->data, offset, &record)) {
		struct mapping mapping = { record.start, record.size, record.offset,
					   binary_of(places, &record) };
		struct process *process = process_of(places, pid);

		push(process->mappings, process->count, mapping);
		process->version = ++places->versions;
	} else if (header.type == PERF_RECORD_COMM && header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		replace_mappings(process_of(places, pid), (struct process){ 0 });
	} else if (header.type == PERF_RECORD_FORK && pid != parent &&
		   !(header.misc & PERF_RECORD_MISC_FORK_EXEC)) {
		struct process source = *process_of(places, parent);

		replace_mappings(process_of(places, pid), source);
	}
}

static uint32_t function_of(struct places *places, uint32_t binary, const char *symbol)
{
	size_t known = places->symbols.count;
	uint32_t number = number_of(&places->symbols, binary, (uintptr_t)symbol);
	const char *file = places->binaries[binary].name;
	struct function function = { .binary = binary, .named = symbol };

	if (number < known)
		return number;
	function.name = symbol ? demangle(symbol) : format_text(*file == '[' ? "%s" : "[%s]", file);
	push(places->functions, known, function);
	return number;
}

static uint32_t line_of(struct places *places, uint32_t function, struct source source)
{
	uint64_t file = number_of_text(places, source.file, strlen(source.file));
	size_t known = places->positions.count;
	uint32_t number =
		number_of(&places->positions, function, file << 32 | (uint32_t)source.line);

	if (number == known)
		push(places->lines, known, ((struct line){ source.file, source.line, function }));
	return number;
}

static struct place look_up(struct places *places, const struct process *process, uint64_t address)
{
	uint32_t binary = BINARY_UNKNOWN, function;
	struct source source = { 0 };

	for (size_t i = process->count; i--;) {
		const struct mapping *mapping = &process->mappings[i];

		if (address - mapping->start < mapping->size) {
			binary = mapping->binary;
			source = binary_look_up(&places->binaries[binary],
						address - mapping->start + mapping->offset,
						places->data->modified);
			break;
		}
	}
	function = function_of(places, binary, source.symbol);
	return (struct place){ function,
			       source.file ? line_of(places, function, source) : NO_LINE };
}

struct place place_of(struct places *places, uint32_t pid, uint64_t address, bool in_kernel)
{
	const struct process *process = process_of(places, pid);
	size_t known = places->addresses.count, number;

	if (in_kernel)
		return (struct place){ function_of(places, BINARY_KERNEL, NULL), NO_LINE };
	number = number_of(&places->addresses, process->version, address);
	if (number == known) {
		struct place place = look_up(places, process, address);

		push(places->of_address, known, place);
	}
	return places->of_address[number];
}

void places_free(struct places *places)
{
	struct numbering *numberings[] = {
		&places->pids,	    &places->texts,   &places->paths,
		&places->addresses, &places->symbols, &places->positions
	};

	for (size_t i = 0; i < places->pids.count; i++)
		free(places->processes[i].mappings);
	for (size_t i = 0; i < places->paths.count; i++)
		binary_close(&places->binaries[i]);
	for (size_t i = 0; i < places->symbols.count; i++)
		free(places->functions[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(numberings); i++)
		numbering_free(numberings[i]);
	free(places->processes);
	free(places->binaries);
	free(places->of_address);
	free(places->functions);
	free(places->lines);
}
