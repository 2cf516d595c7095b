// SPDX-License-Identifier: MIT
#include "analysis/prologue/prologue.h"
#include "analysis/prologue/callable.h"
#include "analysis/prologue/linkage.h"
#include "analysis/prologue/padding.h"
#include "analysis/prologue/references.h"
#include "analysis/prologue/rewrite.h"
#include "analysis/prologue/stack_use.h"
#include "analysis/prologue/ways_in.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct code_map {
	struct image image;
	struct unwind unwind;
	bool is_damaged;
};

struct code_map *code_map_open(struct Elf *elf)
{
	struct code_map *map = calloc(1, sizeof(*map));
	int err;

	if (!map)
		return NULL;
	err = image_open(&map->image, elf);
	if (!err)
		err = unwind_open(&map->unwind, &map->image);
	if (!err)
		err = mark_linkage(&map->image);
	if (!err)
		mark_references(&map->image);
	map->is_damaged = err;
	if (err != -ENOMEM)
		return map;
	code_map_close(map);
	return NULL;
}

void code_map_close(struct code_map *map)
{
	if (!map)
		return;
	unwind_close(&map->unwind);
	image_close(&map->image);
	free(map);
}

static int find_extent(struct function *function, uint64_t size, struct rawpmu_error *error)
{
	const struct section *section = section_at(function->image, function->entry);
	const struct span *fde = fde_at(function->unwind, function->entry);

	if (!section || !section->is_code || size > section->end - function->entry)
		return refuse(error, "it is not in its file's code");
	if (!size && !fde)
		return refuse(error,
			      "its size is unknown: no symbol or unwind information gives it");
	if (!size && fde->start != function->entry)
		return refuse(error,
			      "it is not an ordinary function: it is in the middle of another");
	function->end = size ? function->entry + size : fde->end;
	function->start = skip_endbr64(function->image, function->entry);
	return 0;
}

/* What the jump covers after a ret or jmp must be padding: other code is there for a reason. */
static int check_room(const struct function *function, const struct displaced *displaced,
		      struct rawpmu_error *error)
{
	const struct instruction *last = last_displaced(displaced);

	if (displaced->end <= padding_end(function->image, last))
		return 0;
	return refuse(error,
		      "it is too short: its first path ends at +%" PRIu64 ", before other code",
		      last->next - function->entry);
}

/* glibc's mempcpy jumps into memcpy, past its first instruction. A short jump stays out of its way.
 */
static bool fit_short_jump(const struct function *function, struct displaced *displaced,
			   struct moved_prologue *moved)
{
	if (displace(function, SHORT_JUMP_BYTES, displaced, NULL) ||
	    check_ways_in(function, displaced->end, NULL) || check_room(function, displaced, NULL))
		return false;
	moved->short_jump_at = function->start;
	moved->jump_at = find_padding(function);
	return moved->jump_at;
}

static int fit_jump(const struct function *function, struct displaced *displaced,
		    struct moved_prologue *moved, struct rawpmu_error *error)
{
	int err = displace(function, JUMP_BYTES, displaced, error);

	if (!err)
		err = check_loops(function, displaced->end, error);
	if (err)
		return err;
	err = check_ways_in(function, displaced->end, error);
	if (err)
		return fit_short_jump(function, displaced, moved) ? 0 : err;
	moved->jump_at = function->start;
	return check_room(function, displaced, error);
}

int move_prologue(struct code_map *map, uint64_t entry, uint64_t size, struct moved_prologue *moved,
		  struct rawpmu_error *error)
{
	struct function function = { .image = &map->image, .unwind = &map->unwind, .entry = entry };
	struct displaced displaced;
	int err;

	/* The structure is sent to another process, padding and all. */
	memset(moved, 0, sizeof(*moved));
	moved->entry = entry;
	if (map->is_damaged)
		return refuse(error, "its file cannot be read: "
				     "it is damaged, has no section headers or is not for x86-64");
	err = find_extent(&function, size, error) ?: check_entry(&function, error);
	if (err)
		return err;
	if (function.end < function.start + JUMP_BYTES)
		return refuse(error,
			      "it is too short: a jump takes %d bytes, and it has %" PRIu64 "%s",
			      JUMP_BYTES, function.end - MIN(function.start, function.end),
			      function.start == entry ? "" : " after its endbr64");
	find_parts(&function);
	err = check_body(&function, error);
	if (!err)
		err = fit_jump(&function, &displaced, moved, error);
	if (!err)
		err = choose_stack_bytes(&function, &moved->stack_bytes, error);
	if (!err)
		rewrite(&function, &displaced, moved);
	return err;
}
