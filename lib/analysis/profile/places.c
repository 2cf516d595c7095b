// SPDX-License-Identifier: MIT
#include "analysis/profile/places.h"
#include "analysis/functions/names.h"
#include "analysis/functions/short_names.h"
#include "common/support/array.h"
#include "common/support/buffer.h"

#include <fnmatch.h>
#include <unistd.h>

/* The kernel's addresses are remembered under a version that no process has. */
#define KERNEL_VERSION UINT64_MAX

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

static int add_text(struct places *places, const void *text, size_t bytes)
{
	struct pair hash = hash_text(text, bytes);

	return numbering_add(&places->texts, hash.key, hash.value);
}

static int add_binary(struct places *places, const struct mapping_record *record)
{
	int path = add_text(places, record->path, strlen(record->path));
	int build_id = add_text(places, record->build_id.bytes, record->build_id.size);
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

static char *name_of_source(const struct source *source)
{
	char *plain = demangle(source->symbol);
	struct buffer name = { 0 };

	if (!plain || !source->in_plt)
		return plain;
	buffer_add(&name, "%s@plt", plain);
	free(plain);
	return buffer_take(&name);
}

/* A symbol's text stays in one place in its binary, so its address identifies it. */
static int add_function(struct places *places, int binary, const struct source *source)
{
	int number = numbering_add_item(&places->function_numbers, 2ULL * binary + source->in_plt,
					(uintptr_t)source->symbol, places->functions);
	bool demangled = source->symbol && is_mangled_name(source->symbol);
	char *name;

	if (number < 0 || places->functions[number].name)
		return number;
	/* An @ in a JIT compiler's name starts no version. */
	if (!source->symbol)
		name = name_after_binary(&places->binaries[binary]);
	else if (places->binaries[binary].kind == OF_JIT_MAP && !demangled)
		name = strdup(source->symbol);
	else
		name = name_of_source(source);
	places->functions[number] = (struct function){
		.name = name, .binary = binary, .named = source->symbol, .demangled = demangled
	};
	return name ? number : -ENOMEM;
}

/* Leaves *@index as it is if the line is unknown. */
static int add_line(struct places *places, int function, struct source_line line, int *index)
{
	int file;

	if (!line.file)
		return 0;
	file = add_text(places, line.file, strlen(line.file));
	if (file < 0)
		return file;
	*index = numbering_add_item(&places->line_numbers, function,
				    (uint64_t)file << 32 | (uint32_t)line.number, places->lines);
	if (*index >= 0)
		places->lines[*index] = (struct line){ line.file, line.number, function };
	return *index;
}

int places_init(struct places *places, const struct provenance *provenance)
{
	*places = (struct places){ .provenance = *provenance };
	if (add_binary(places, &(struct mapping_record){ .path = "[kernel]" }) < 0 ||
	    add_binary(places, &(struct mapping_record){ .path = "[unknown]" }) < 0 ||
	    add_binary(places, &(struct mapping_record){ .path = "[guest]" }) < 0)
		return -ENOMEM;
	places->binaries[BINARY_KERNEL].kind = OF_KERNEL;
	return 0;
}

/* A process that no record has named has no mappings. */
static const struct process *find_process(const struct places *places, uint32_t pid)
{
	static const struct process unknown;
	int number = numbering_find(&places->process_numbers, pid, 0);

	return number < 0 ? &unknown : &places->processes[number];
}

static bool may_hold_jit_code(const char *path)
{
	static const char *const patterns[] = { "//anon",    "/dev/zero*", "/anon_hugepage*",
						"/memfd:*",  "/SYSV*",	   "\\[heap]",
						"\\[stack*", "\\[anon*" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], path, 0))
			return true;
	return false;
}

/* Memory that is no file's is named by the JIT map of its process, if there is one. */
static int add_anonymous_binary(struct places *places, const struct mapping_record *record)
{
	size_t known = places->jit_numbers.count;
	int number = numbering_add_item(&places->jit_numbers, record->pid, 0, places->jit_maps);
	SCOPED_BUFFER(path);

	if (number < 0)
		return number;
	buffer_add(&path, "/tmp/perf-%u.map", record->pid);
	if (places->jit_numbers.count > known && !access(buffer_text(&path), F_OK))
		places->jit_maps[number] = buffer_take(&path);
	if (!places->jit_maps[number])
		return add_binary(places, record);
	number = add_binary(places, &(struct mapping_record){ .path = places->jit_maps[number] });
	if (number >= 0)
		places->binaries[number].kind = OF_JIT_MAP;
	return number;
}

static int append_kernel_mapping(struct binary *kernel, const struct mapping_record *record)
{
	if (!strncmp(record->path, KERNEL_IMAGE, strlen(KERNEL_IMAGE)) && !kernel->image.path)
		kernel->image = *record;
	return extents_add(&kernel->parts,
			   (struct extent){ record->start, record->start + record->size,
					    record->path, 0 });
}

static int append_mapping(struct places *places, struct process *process,
			  const struct mapping_record *record)
{
	struct mapping mapping = { record->start, record->size, record->offset,
				   may_hold_jit_code(record->path) ?
					   add_anonymous_binary(places, record) :
					   add_binary(places, record) };

	if (mapping.binary >= 0 && places->binaries[mapping.binary].kind == OF_JIT_MAP)
		mapping.offset = mapping.start;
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
	case KERNEL_MAPPING_ADDED:
		return append_kernel_mapping(&places->binaries[BINARY_KERNEL], &change->mapping);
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
	*place = (struct place){ add_function(places, binary, source), NO_LINE, NO_LINE };
	if (place->function < 0 ||
	    add_line(places, place->function, source->line, &place->line) < 0 ||
	    add_line(places, place->function, source->own_line, &place->own_line) < 0)
		return -ENOMEM;
	return 0;
}

/* @process is NULL for the kernel. */
static int look_up(struct places *places, const struct process *process, uint64_t address,
		   struct place *place)
{
	static const struct mapping whole_kernel = { .binary = BINARY_KERNEL };
	const struct mapping *mapping = process ? find_mapping(process, address) : &whole_kernel;
	struct source source = { 0 };

	if (!mapping)
		return place_of_source(places, BINARY_UNKNOWN, &source, place);
	if (binary_look_up(&places->binaries[mapping->binary],
			   address - mapping->start + mapping->offset, &places->provenance,
			   &source))
		return -ENOMEM;
	return place_of_source(places, mapping->binary, &source, place);
}

static int look_up_once(struct places *places, const struct process *process, uint64_t address,
			struct place *place)
{
	size_t known = places->address_numbers.count;
	int number = numbering_add_item(&places->address_numbers,
					process ? process->version : KERNEL_VERSION, address,
					places->known_places);

	if (number < 0)
		return number;
	if (places->address_numbers.count > known &&
	    look_up(places, process, address, &places->known_places[number]))
		return -ENOMEM;
	*place = places->known_places[number];
	return 0;
}

int places_find(struct places *places, uint32_t pid, uint64_t address, struct place *place)
{
	return look_up_once(places, find_process(places, pid), address, place);
}

int places_find_kernel(struct places *places, uint64_t address, struct place *place)
{
	return look_up_once(places, NULL, address, place);
}

int places_find_in_file(struct places *places, uint32_t pid, const char *path, uint64_t offset,
			struct place *place)
{
	const struct process *process = find_process(places, pid);

	for (size_t i = process->count; i--;) {
		const struct mapping *mapping = &process->mappings[i];

		if (offset - mapping->offset < mapping->size &&
		    !strcmp(places->binaries[mapping->binary].mapping.path, path))
			return look_up_once(places, process,
					    offset - mapping->offset + mapping->start, place);
	}
	return look_up_once(places, offset >> 63 ? NULL : process, offset, place);
}

int places_find_guest(struct places *places, struct place *place)
{
	return place_of_source(places, BINARY_GUEST, &(struct source){ 0 }, place);
}

struct namesakes {
	struct numbering short_numbers, full_numbers;
	int *counts; /* for each short name, how many names have been cut down to it */
	int *ordinals; /* for each name, which of those it is */
};

static int shorten_name(struct function *function, struct namesakes *n)
{
	char *text = function->demangled ? short_name(function->name) : strdup(function->name);
	struct buffer numbered = { 0 };
	int cut, full;

	if (!text)
		return -ENOMEM;
	function->short_name = text;
	cut = numbering_add_text_item(&n->short_numbers, text, strlen(text), n->counts);
	full = numbering_add_text_item(&n->full_numbers, function->name, strlen(function->name),
				       n->ordinals);
	if (cut < 0 || full < 0)
		return -ENOMEM;
	if (!n->ordinals[full])
		n->ordinals[full] = ++n->counts[cut];
	if (n->ordinals[full] == 1)
		return 0;
	buffer_add(&numbered, "%s #%d", text, n->ordinals[full]);
	free(text);
	function->short_name = buffer_take(&numbered);
	return function->short_name ? 0 : -ENOMEM;
}

int places_shorten_names(struct places *places)
{
	struct namesakes namesakes = { 0 };
	int result = 0;

	for (size_t i = 0; !result && i < places->function_numbers.count; i++)
		result = shorten_name(&places->functions[i], &namesakes);
	numbering_free(&namesakes.short_numbers);
	numbering_free(&namesakes.full_numbers);
	free(namesakes.counts);
	free(namesakes.ordinals);
	return result;
}

void places_free(struct places *places)
{
	for (size_t i = 0; i < places->process_numbers.count; i++)
		free(places->processes[i].mappings);
	for (size_t i = 0; i < places->binary_numbers.count; i++)
		binary_close(&places->binaries[i]);
	for (size_t i = 0; i < places->function_numbers.count; i++) {
		free(places->functions[i].name);
		free(places->functions[i].short_name);
	}
	for (size_t i = 0; i < places->jit_numbers.count; i++)
		free(places->jit_maps[i]);
	numbering_free(&places->jit_numbers);
	free((void *)places->jit_maps);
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
