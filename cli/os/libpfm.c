// SPDX-License-Identifier: MIT
#include "os/libpfm.h"
#include "common/events/list.h"
#include "common/events/spec.h"
#include "common/support/text.h"
#include "os/memory.h"

#include <dlfcn.h>
#include <inttypes.h>

/* The library's numbers for the privilege levels, and where it puts them in a config. */
enum { PFM_KERNEL = 1, PFM_USER = 8, MODES_SHIFT = 16 };
/* What an event's limit leaves for its name, beside the encoding. */
enum { NAME_ROOM = EVENT_NAME_SIZE - 80 };
#define AMD_GUEST_AND_HOST (3ULL << 40)

typedef int encode_function(const char *event, int default_levels, char **full_name, int *index,
			    uint64_t **codes, int *code_count);

/* The library's name for each core. The first row that matches is used; a model of 0 is any. */
static const struct {
	enum uarch uarch;
	unsigned int model;
	const char *name;
} cores[] = {
	{ UARCH_ZEN1, 0, "amd64_fam17h_zen1" },
	{ UARCH_ZEN2, 0, "amd64_fam17h_zen2" },
	{ UARCH_ZEN3, 0, "amd64_fam19h_zen3" },
	{ UARCH_ZEN4, 0, "amd64_fam19h_zen4" },
	{ UARCH_ZEN5, 0, "amd64_fam1ah_zen5" },
	{ UARCH_HASWELL, 0x3f, "hsw_ep" },
	{ UARCH_HASWELL, 0, "hsw" },
	{ UARCH_BROADWELL, 0x4f, "bdw_ep" },
	{ UARCH_BROADWELL, 0x56, "bdw_ep" },
	{ UARCH_BROADWELL, 0, "bdw" },
	{ UARCH_SKYLAKE, 0x55, "skx" },
	{ UARCH_SKYLAKE, 0, "skl" },
	{ UARCH_SUNNY_COVE, 0x6a, "icx" },
	{ UARCH_SUNNY_COVE, 0x6c, "icx" },
	{ UARCH_SUNNY_COVE, 0, "icl" },
	{ UARCH_GOLDEN_COVE, 0x8f, "spr" },
	{ UARCH_GOLDEN_COVE, 0xcf, "spr" },
	{ UARCH_GOLDEN_COVE, 0, "adl_glc" },
	{ UARCH_GRACEMONT, 0, "adl_grt" },
	{ UARCH_REDWOOD_COVE, 0xad, "gnr" },
	{ UARCH_REDWOOD_COVE, 0xae, "gnr" },
};

/* Its tables take milliseconds to relocate, so only a command that needs them loads it. */
static encode_function *load_library(void)
{
	void *library = dlopen("libpfm.so.4", RTLD_LAZY);
	int (*initialize)(void) = library ? dlsym(library, "pfm_initialize") : NULL;
	bool was_set = getenv("LIBPFM_ENCODE_INACTIVE");
	int failure;

	if (!initialize)
		return NULL;
	/* Without this it encodes only for the CPU that it runs on, and not for a dump's. */
	setenv("LIBPFM_ENCODE_INACTIVE", "1", false);
	failure = initialize();
	if (!was_set)
		unsetenv("LIBPFM_ENCODE_INACTIVE");
	return failure ? NULL : dlsym(library, "pfm_get_event_encoding");
}

static const char *core_name(const struct cpu *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		if (cores[i].uarch == cpu->uarch &&
		    (!cores[i].model || cores[i].model == cpu->model))
			return cores[i].name;
	return NULL;
}

static bool ask_library(const struct cpu *cpu, const char *item, int levels, uint64_t codes[2])
{
	encode_function *encode = core_name(cpu) ? load_library() : NULL;
	const char *prefix_end = strstr(item, "::");
	int count = 2;

	if (!encode)
		return false;
	SCOPED_TEXT(name,
		    format_text("%s::%s", core_name(cpu), prefix_end ? prefix_end + 2 : item));
	return !encode(name, levels, NULL, NULL, &codes, &count);
}

/* Without the tables, which say which counters an event may use, no name is encoded. */
static void add_item(struct buffer *out, struct catalog *catalog, const char *item)
{
	uint64_t as_user[2] = { 0 }, as_kernel[2] = { 0 };
	bool is_amd = cpu_is(&catalog->cpu, ON_AMD);
	struct event event;

	if (!strpbrk(item, "_:") || strpbrk(item, "/@'\"") ||
	    (strlen(item) < EVENT_NAME_SIZE &&
	     core_event_parse(catalog, item, MODE_USER, &event, NULL) != -ENOENT) ||
	    catalog->problem.code || !ask_library(&catalog->cpu, item, PFM_USER, as_user) ||
	    !ask_library(&catalog->cpu, item, PFM_KERNEL, as_kernel) ||
	    (is_amd && *as_user & AMD_GUEST_AND_HOST)) {
		buffer_add(out, "%s", item);
		return;
	}
	buffer_add(out, "cpu/config=%#" PRIx64, *as_user);
	if (as_user[1])
		buffer_add(out, ",config1=%#" PRIx64, as_user[1]);
	/* The name gives its own modes if a different default leaves them unchanged. */
	buffer_add(out, ",name='%.*s%s'/%s", NAME_ROOM, item, strlen(item) > NAME_ROOM ? "..." : "",
		   *as_user == *as_kernel ? modes_name(*as_user >> MODES_SHIFT & 3) : "");
}

char *encode_libpfm_names(struct catalog *catalog, const char *list)
{
	struct buffer out = { 0 };

	/* The list's own parser refuses one that is too long. */
	if (strlen(list) > EVENT_LIST_MAX_BYTES)
		return format_text("%s", list);
	while (*list) {
		size_t length = (size_t)(MAX(event_list_item_end(list), list + 1) - list);
		SCOPED_TEXT(item, check_allocation(strndup(list, length)));

		add_item(&out, catalog, item);
		list += length;
	}
	return take_text(&out);
}

char *encode_libpfm_names_here(const char *list)
{
	struct catalog catalog;
	struct cpu cpu;
	char *encoded;

	cpu_identify(&cpu);
	catalog_init(&catalog, &cpu);
	encoded = cpu.hybrid ? format_text("%s", list) : encode_libpfm_names(&catalog, list);
	catalog_free(&catalog);
	return encoded;
}
