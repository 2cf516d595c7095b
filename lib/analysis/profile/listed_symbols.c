// SPDX-License-Identifier: MIT
#include "analysis/profile/listed_symbols.h"
#include "analysis/profile/build_ids.h"
#include "common/support/array.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <sys/stat.h>

enum { MOST_LIST_BYTES = 1 << 30 };

/* Anyone may write to /tmp, so this opens no pipe or device. */
static bool read_list(struct binary *binary, const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) &&
	       !read_text_file(path, MOST_LIST_BYTES, &binary->listing, NULL);
}

/* A line is START SIZE NAME. Of two entries at one address, the later has replaced the earlier. */
int read_jit_map(struct binary *binary)
{
	char *rest, *line;

	if (!read_list(binary, binary->mapping.path))
		binary->problem = "cannot be read";
	for (rest = binary->listing; (line = strsep(&rest, "\n"));) {
		struct extent function = { .start = strtoull(line, &line, 16),
					   .detail = binary->functions.count };

		function.end = function.start + strtoull(line, &line, 16);
		function.name = trim(line);
		if (function.end > function.start && *function.name &&
		    extents_add(&binary->functions, function))
			return -ENOMEM;
	}
	extents_sort(&binary->functions);
	return 0;
}

/* Whether @path, such as /lib/a-b.ko.xz or [a_b], is of the module that kallsyms calls @tag. */
static bool is_module(const char *path, const char *tag)
{
	const char *name = basename(path);

	name += *name == '[';
	for (tag++; *tag && *tag != ']'; tag++, name++)
		if (*name != *tag && !(*name == '-' && *tag == '_'))
			return false;
	return *name == '.' || *name == ']';
}

/* Where the symbol must end at the latest, or 0 if its code was not there during the recording. */
static uint64_t limit_of(const struct binary *kernel, uint64_t address, const char *module)
{
	const struct extent *part = extents_find(&kernel->parts, address);

	if (!part || (module ? !is_module(part->name, module) : part->name != kernel->image.path))
		return 0;
	return part->end;
}

/* Returns the address of the symbol that perf noted, or 0. */
static uint64_t find_reference(const struct binary *kernel)
{
	SCOPED_BUFFER(needle);
	const char *at;

	buffer_add(&needle, " %s\n", kernel->image.path + strlen(KERNEL_IMAGE));
	at = strstr(kernel->listing, buffer_text(&needle));
	if (!at)
		return 0;
	while (at > kernel->listing && at[-1] != '\n')
		at--;
	return strtoull(at, NULL, 16);
}

/* A line is ADDRESS TYPE NAME, and then a tab and [MODULE] if it is a module's. */
static int add_kernel_functions(struct binary *kernel, uint64_t shift)
{
	char *rest = kernel->listing, *line;

	extents_sort(&kernel->parts);
	while ((line = strsep(&rest, "\n"))) {
		struct extent function = { .start = strtoull(line, &line, 16) + shift };

		if (strlen(line) < 4 || !strchr("tTwW", line[1]))
			continue;
		line += 3;
		function.name = strsep(&line, "\t");
		function.detail = UINT32_MAX - strspn(function.name, "_");
		/* Each boot moves the image as a whole, but puts the modules anywhere. */
		function.end = line && shift ? 0 : limit_of(kernel, function.start, line);
		if (function.end && extents_add(&kernel->functions, function))
			return -ENOMEM;
	}
	extents_sort(&kernel->functions);
	return 0;
}

int read_kernel_symbols(struct binary *kernel, const struct provenance *provenance)
{
	struct build_id id = kernel->image.build_id;
	SCOPED_BUFFER(cached);
	uint64_t reference;

	kernel->problem = "was recorded without its address, as when kernel.kptr_restrict hides it";
	if (!kernel->image.path || !kernel->image.offset)
		return 0;
	kernel->problem =
		"is not known to be the one that runs here, and perf's build-id cache lacks it";
	add_cached_path(&cached, id, "/kallsyms");
	if (id.size ? is_running_kernel(id) : provenance->same_kernel && !provenance->other_arch)
		read_list(kernel, "/proc/kallsyms");
	else if (id.size)
		read_list(kernel, buffer_text(&cached));
	if (!kernel->listing)
		return 0;
	reference = find_reference(kernel);
	if (!reference)
		kernel->problem = "hides its addresses from this user (see kernel.kptr_restrict)";
	if (!reference || (!id.size && reference != kernel->image.offset))
		return 0;
	kernel->problem = NULL;
	return add_kernel_functions(kernel, kernel->image.offset - reference);
}
