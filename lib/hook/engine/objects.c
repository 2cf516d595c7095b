// SPDX-License-Identifier: MIT
#include "hook/engine/objects.h"
#include "common/support/array.h"

static struct dl_phdr_info program;

static int add_object(struct dl_phdr_info *object, size_t size, void *data)
{
	struct dl_phdr_info copy = { .dlpi_addr = object->dlpi_addr,
				     .dlpi_name = object->dlpi_name,
				     .dlpi_phdr = object->dlpi_phdr,
				     .dlpi_phnum = object->dlpi_phnum };
	struct objects *objects = data;

	(void)size;
	if (!program.dlpi_phdr)
		program = copy;
	return !array_push(objects->list, objects->count, copy);
}

bool list_objects(struct objects *objects)
{
	*objects = (struct objects){ 0 };
	return !stubs.for_each_object(add_object, objects);
}

/*
 * A ring's description asks this for the program's build id. libc's would give the engine's, and
 * would take a lock of the loader's, whose holder may be waiting for its own first call.
 */
int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *data)
{
	return callback(&program, sizeof(program), data);
}

const ElfW(Phdr) * code_segment(const struct dl_phdr_info *object, uintptr_t address, size_t bytes)
{
	for_each_item(segment, object->dlpi_phdr, object->dlpi_phnum) {
		uintptr_t offset = address - object->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    offset < segment->p_memsz && bytes <= segment->p_memsz - offset)
			return segment;
	}
	return NULL;
}

const struct dl_phdr_info *object_at(const struct objects *objects, uintptr_t address)
{
	for_each_item(object, objects->list, objects->count)
		if (code_segment(object, address, 1))
			return object;
	return NULL;
}
