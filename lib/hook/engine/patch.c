// SPDX-License-Identifier: MIT
#include "hook/engine/patch.h"

#include <string.h>
#include <sys/mman.h>

enum { NEAR_JUMP = 0xe9, SHORT_JUMP = 0xeb, FARTHEST = 1 << 30 };

/* A page within reach of the function. The jump shares a line with the prologue, and so warms it.
 */
struct island {
	uint8_t jump_to_stub[8];
	const void *stub;
	uint8_t moved[];
};

struct jump {
	uint8_t opcode;
	int32_t distance;
} __attribute__((packed));

static struct patch {
	struct island *island; /* NULL if the function is not patched */
	uintptr_t jump_at;
} patches[MOST_HOOKS];

/* It looks below the object, since the heap grows above a program. */
static struct island *map_island(const struct dl_phdr_info *object, uintptr_t near)
{
	uintptr_t start = object->dlpi_addr + code_segment(object, near, 1)->p_vaddr;

	for (uintptr_t below = PAGE_BYTES; below < MIN(start, FARTHEST);
	     below += MAX(below / 16, PAGE_BYTES)) {
		void *page = mmap((void *)((start - below) / PAGE_BYTES * PAGE_BYTES), PAGE_BYTES,
				  PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (page == MAP_FAILED)
			return NULL;
		if ((uintptr_t)page - (near - FARTHEST) < 2ULL * FARTHEST)
			return page;
		munmap(page, PAGE_BYTES);
	}
	return NULL;
}

static int fill_island(struct island *island, uintptr_t bias, const struct hook_order *order,
		       struct rawpmu_error *error)
{
	static const uint8_t jump_through_stub[] = { 0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc };
	const char *routine = stubs.call_routines + (size_t)order->function * CALL_ROUTINE_BYTES;

	memcpy(island->jump_to_stub, jump_through_stub, sizeof(jump_through_stub));
	island->stub = stub_of(&stubs.sites[order->function]);
	if (!place_prologue(&order->moved, bias, (uintptr_t)routine, (uintptr_t)island->moved,
			    island->moved))
		return fail(error, ERANGE,
			    "its first instructions use an address that is too far "
			    "from any free memory");
	if (mprotect(island, PAGE_BYTES, PROT_READ | PROT_EXEC))
		return fail(error, errno, "the process may not make memory executable: %s",
			    errno_text(errno));
	return 0;
}

static void fill_site(const struct island *island, uintptr_t bias, const struct hook_order *order)
{
	const struct moved_call *call = &order->moved.call;

	hooks[order->function].options = order->options;
	hooks[order->function].detours = order->moved.detours;
	stubs.sites[order->function] = (struct site){
		.moved = island->moved,
		.tag_mask = order->options.tag_mask,
		.function = order->function,
		.stack_bytes = order->moved.stack_bytes,
		.tag = order->options.tag,
		.tag_on_return = order->options.tag == TAG_RESULT ? CALL_AT_RAX : CALL_TAG,
		.callee = call->callee ? bias + call->callee :
					 (uintptr_t)island->moved + call->callee_at,
		.resume = bias + call->resume,
	};
}

/* The pages stay executable throughout, since they may hold code that other threads are in. */
static int write_jumps(const struct dl_phdr_info *object, const struct moved_prologue *moved,
		       const struct patch *patch, struct rawpmu_error *error)
{
	uintptr_t short_at = object->dlpi_addr + (moved->short_jump_at ?: moved->jump_at);
	uintptr_t start = MIN(patch->jump_at, short_at) / PAGE_BYTES * PAGE_BYTES;
	size_t bytes = MAX(patch->jump_at + JUMP_BYTES, short_at + SHORT_JUMP_BYTES) - start;
	struct jump jump = { NEAR_JUMP,
			     (int32_t)((uintptr_t)patch->island - patch->jump_at - JUMP_BYTES) };
	uint8_t short_jump[] = { SHORT_JUMP, patch->jump_at - (short_at + SHORT_JUMP_BYTES) };
	int writable = code_segment(object, patch->jump_at, 1)->p_flags & PF_W ? PROT_WRITE : 0;

	if (mprotect((void *)start, bytes, PROT_READ | PROT_WRITE | PROT_EXEC))
		return fail(error, errno, "the process may not change its code: %s",
			    errno_text(errno));
	memcpy((void *)patch->jump_at, &jump, JUMP_BYTES);
	if (moved->short_jump_at)
		memcpy((void *)short_at, short_jump, SHORT_JUMP_BYTES);
	mprotect((void *)start, bytes, PROT_READ | PROT_EXEC | writable);
	return 0;
}

static int check_order(const struct dl_phdr_info *object, const struct hook_order *order,
		       struct rawpmu_error *error)
{
	const struct moved_prologue *moved = &order->moved;
	uintptr_t entry = object->dlpi_addr + moved->entry;
	uintptr_t jump_at = object->dlpi_addr + moved->jump_at;
	unsigned int detours = hooks[order->function].detours;

	if (!code_segment(object, entry, moved->original_bytes) ||
	    !code_segment(object, jump_at, JUMP_BYTES) ||
	    memcmp((const void *)entry, moved->original, moved->original_bytes) != 0)
		return fail(error, ESTALE,
			    "its code in memory is not that of its file: a debugger, a uprobe or "
			    "another hook has changed it, or the file has been replaced");
	for (size_t i = 0; i < MOST_HOOKS; i++)
		if (patches[i].island &&
		    patches[i].jump_at - jump_at + JUMP_BYTES - 1 < 2 * JUMP_BYTES - 1)
			return fail(error, EEXIST,
				    "the hook of '%s' has taken the bytes that it needs",
				    hooks[i].options.region);
	if (detours && detours != moved->detours)
		return fail(error, EEXIST,
			    "it was hooked earlier in a library whose first instructions differ, "
			    "and its probes are calibrated for those");
	return 0;
}

int patch_function(const struct dl_phdr_info *object, const struct hook_order *order,
		   struct rawpmu_error *error)
{
	struct patch patch = { .jump_at = object->dlpi_addr + order->moved.jump_at };
	int result = check_order(object, order, error);

	if (result)
		return result;
	patch.island = map_island(object, patch.jump_at);
	if (!patch.island)
		return fail(error, ENOMEM, "there is no free memory within 1 GiB of it");
	result = fill_island(patch.island, object->dlpi_addr, order, error);
	if (!result) {
		fill_site(patch.island, object->dlpi_addr, order);
		result = write_jumps(object, &order->moved, &patch, error);
	}
	if (result) {
		munmap(patch.island, PAGE_BYTES);
		return result;
	}
	patches[order->function] = patch;
	__atomic_store_n(&hooks[order->function].is_patched, true, __ATOMIC_RELEASE);
	return 0;
}

/* The bytes of a jump would not tell, since a debugger may have put a breakpoint there. */
uint32_t patched_functions(const struct objects *loaded, const struct dl_phdr_info *starting)
{
	uint32_t mask = 0;

	for (size_t i = 0; i < MOST_HOOKS; i++) {
		struct patch *patch = &patches[i];
		const struct dl_phdr_info *object = object_at(loaded, patch->jump_at);

		if (patch->island && object && object != starting) {
			mask |= BIT(i);
		} else if (patch->island) {
			munmap(patch->island, PAGE_BYTES);
			patch->island = NULL;
		}
	}
	return mask;
}
