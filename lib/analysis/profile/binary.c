// SPDX-License-Identifier: MIT
#include "analysis/profile/binary.h"
#include "analysis/profile/build_ids.h"
#include "analysis/profile/elf_symbols.h"
#include "analysis/profile/listed_symbols.h"
#include "common/support/text.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *check_module(const struct binary *binary, Dwfl_Module *module, bool is_newer)
{
	struct build_id actual = { 0 };
	GElf_Addr address;
	int bytes;

	if (!module)
		return "cannot be read";
	bytes = dwfl_module_build_id(module, &actual.bytes, &address);
	actual.size = MAX(bytes, 0);
	if (binary->mapping.build_id.size ? !is_same_build_id(binary->mapping.build_id, actual) :
					    is_newer)
		return "has changed since it was profiled";
	return NULL;
}

/* Returns NULL, and says why in *@problem, unless @path has the code that was sampled. */
static Dwfl_Module *open_module(struct binary *binary, const char *path, time_t written,
				const char **problem)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwfl_Module *module;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode)) {
		*problem = "is gone";
		return NULL;
	}
	dwfl_end(binary->session);
	binary->session = dwfl_begin(&callbacks);
	if (!binary->session) {
		*problem = "does not fit in memory";
		return NULL;
	}
	module = dwfl_report_elf(binary->session, binary->name, path, -1, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	*problem = check_module(binary, module, status.st_mtime > written);
	return *problem ? NULL : module;
}

/* One kernel gives every 64-bit process the same vDSO, so ours can stand for the program's. */
static Dwfl_Module *open_own_vdso(struct binary *binary)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	Dwfl_Module *module = NULL;
	const char *problem;
	SCOPED_BUFFER(path);

	if (fd < 0)
		return NULL;
	buffer_add(&path, "/proc/self/fd/%d", fd);
	if (write(fd, image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr)) > 0)
		module = open_module(binary, buffer_text(&path), INT64_MAX, &problem);
	close(fd);
	return module;
}

/* Looks in perf's cache, and then at the process, which may still run, perhaps in a container. */
static Dwfl_Module *open_by_build_id(struct binary *binary)
{
	const struct mapping_record *mapping = &binary->mapping;
	struct buffer paths[5] = { 0 };
	Dwfl_Module *module = NULL;
	const char *problem;

	add_cached_path(&paths[0], mapping->build_id, "/elf");
	add_cached_path(&paths[1], mapping->build_id, "/vdso");
	add_cached_path(&paths[2], mapping->build_id, "");
	buffer_add(&paths[3], "/proc/%u/root%s", mapping->pid, mapping->path);
	buffer_add(&paths[4], "/proc/%u/exe", mapping->pid);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		module = module ?: open_module(binary, buffer_text(&paths[i]), 0, &problem);
		buffer_free(&paths[i]);
	}
	return module;
}

static Dwfl_Module *find_module(struct binary *binary, const struct provenance *provenance)
{
	const struct mapping_record *mapping = &binary->mapping;
	bool has_id = mapping->build_id.size;
	Dwfl_Module *module = NULL;

	if (!has_id && provenance->other_arch) {
		binary->problem = "is of another architecture, and was recorded with no build id";
	} else if (!strcmp(mapping->path, "[vdso]")) {
		binary->problem = "is not known to be that of this kernel's 64-bit programs";
		if (has_id || (provenance->same_kernel && mapping->start > UINT32_MAX))
			module = open_own_vdso(binary);
	} else if (*mapping->path != '/' || !strcmp(mapping->path, "//anon")) {
		binary->problem = "is no file, and the program wrote no /tmp/perf-PID.map";
	} else {
		module = open_module(binary, mapping->path, provenance->written, &binary->problem);
	}
	return module || !has_id ? module : open_by_build_id(binary);
}

/* A file that cannot give names is no error: the profile goes on without them. */
static int read_file(struct binary *binary, const struct provenance *provenance)
{
	Dwfl_Module *module = find_module(binary, provenance);
	GElf_Addr bias;

	if (!module)
		return 0;
	binary->problem = NULL;
	binary->elf = dwfl_module_getelf(module, &bias);
	if (read_elf_functions(module, &binary->functions) ||
	    read_plt_entries(module, &binary->functions, &binary->plt_entries))
		return -ENOMEM;
	return source_lines_open(&binary->lines, dwfl_module_getdwarf(module, &binary->dwarf_bias));
}

static int open_binary(struct binary *binary, const struct provenance *provenance)
{
	binary->tried = true;
	if (binary->kind == OF_KERNEL)
		return read_kernel_symbols(binary, provenance);
	return binary->kind == OF_JIT_MAP ? read_jit_map(binary) : read_file(binary, provenance);
}

/*
 * Converts an offset in the file to the address that the file's symbols use. The files that
 * `perf inject` makes of JIT code may have sections and no segments.
 */
static bool address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; binary->elf && gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    offset - header.sh_offset < header.sh_size) {
			*address = offset - header.sh_offset + header.sh_addr;
			return true;
		}
	}
	return false;
}

/* With debug symbols installed, the paths of its sources look like anyone's. */
static bool is_system_library(const struct binary *binary)
{
	return has_prefix(binary->mapping.path, "/usr/lib") ||
	       has_prefix(binary->mapping.path, "/lib");
}

int binary_look_up(struct binary *binary, uint64_t offset, const struct provenance *provenance,
		   struct source *source)
{
	const struct extent *function;
	uint64_t address = offset;

	*source = (struct source){ 0 };
	if (!binary->tried && open_binary(binary, provenance))
		return -ENOMEM;
	if (binary->kind == OF_FILE && !address_of(binary, offset, &address))
		return 0;
	function = extents_find(&binary->plt_entries, address);
	source->in_plt = function;
	function = function ?: extents_find(&binary->functions, address);
	source->symbol = function ? function->name : NULL;
	return source_lines_find(&binary->lines, address - binary->dwarf_bias, &source->line,
				 is_system_library(binary) ? NULL : &source->own_line);
}

void binary_close(struct binary *binary)
{
	source_lines_close(&binary->lines);
	dwfl_end(binary->session);
	free(binary->functions.list);
	free(binary->plt_entries.list);
	free(binary->parts.list);
	free(binary->listing);
}
