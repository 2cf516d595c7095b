// SPDX-License-Identifier: MIT
#include "analysis/functions/callable.h"
#include "analysis/functions/names.h"
#include "common/support/array.h"

#include <fnmatch.h>
#include <inttypes.h>

/* The patterns are of names without their leading underscores. */
static const struct {
	const char *pattern, *reason;
} uncallable[] = {
	{ "@(setjmp|sigsetjmp|getcontext|savectx|vfork|ITM_beginTransaction)",
	  "returns twice, and the hook's frame would be gone the second time" },
	{ "@(clone|clone3|swapcontext|jump_fcontext|ontop_fcontext|morestack*)",
	  "returns on another stack, where the hook has no frame" },
	{ "@(dlopen|dlmopen|dlsym|dlvsym|libc_dlopen_mode)",
	  "acts for the library that its return address is in, which would be the hook's" },
	{ "@(mcount|fentry__|dl_mcount_wrapper*|x86_indirect_thunk*|x86_return_thunk|llvm_retpoline*)",
	  "acts on its return address, which would be the hook's" },
	{ "@(start_context|restore_rt|dl_runtime_resolve*|dl_runtime_profile*|dl_tlsdesc_*|"
	  "rust_probestack)",
	  "is not called as other functions are" },
};

static int check_symbol(const struct object *object, const struct symbol *symbol,
			struct rawpmu_error *error)
{
	const char *name = symbol->name + strspn(symbol->name, "_");
	size_t length;

	if (derivation_of(symbol->name, &length) == COLD_PART)
		return fail(
			error, ENOTSUP,
			"it is the unlikely paths of %.*s, which are jumped to and never called",
			(int)length, symbol->name);
	if (!strcmp(symbol->name, "_start"))
		return fail(error, ENOTSUP, "it is where the program starts, and is never called");
	/* A program may have a static function of its own that is named clone. */
	if (symbol->source && name == symbol->name && !object->traits.is_glibc)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(uncallable); i++)
		if (!fnmatch(uncallable[i].pattern, name, FNM_EXTMATCH))
			return fail(error, ENOTSUP, "%s %s", symbol->name, uncallable[i].reason);
	return 0;
}

/* Go's linker brackets its code with two symbols. Without them, only exports are known to be C. */
static bool is_go_code(const struct object *object, uint64_t address)
{
	uint64_t start = 0, end = UINT64_MAX;

	for_each_item(symbol, object->symbols, object->symbol_count) {
		if (symbol->address == address && symbol->is_exported && !strchr(symbol->name, '.'))
			return false;
		if (!strcmp(symbol->name, "runtime.text"))
			start = symbol->address;
		if (!strcmp(symbol->name, "runtime.etext"))
			end = symbol->address;
	}
	return address >= start && address < end;
}

static int refuse_middle(const struct symbol *around, uint64_t address, struct rawpmu_error *error)
{
	char *name = demangle(around->name);

	set_error(error, EINVAL, "it is %" PRIu64 " bytes into %s, which starts at 0x%" PRIx64,
		  address - around->address, name ?: around->name, around->address);
	free(name);
	return -EINVAL;
}

int check_function(const struct object *object, uint64_t address, uint64_t *size,
		   struct rawpmu_error *error)
{
	const struct symbol *around = NULL;

	*size = 0;
	if (!object_has_code_at(object, address))
		return fail(error, EINVAL,
			    "the file has no code there. Give the address that nm or objdump "
			    "prints, and after an @ the file that it is of");
	if (object->traits.is_go && is_go_code(object, address))
		return fail(error, ENOTSUP,
			    "it is Go code, whose stack may move and must hold only Go's frames");
	for_each_item(symbol, object->symbols, object->symbol_count) {
		if (!symbol->is_code)
			continue;
		if (symbol->address != address) {
			around = address - symbol->address < symbol->size ? symbol : around;
			continue;
		}
		if (check_symbol(object, symbol, error))
			return -ENOTSUP;
		*size = MAX(*size, symbol->size);
	}
	return around && !*size ? refuse_middle(around, address, error) : 0;
}
