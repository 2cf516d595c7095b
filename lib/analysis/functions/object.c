// SPDX-License-Identifier: MIT
#include "analysis/functions/object.h"
#include "analysis/functions/debug_file.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <gelf.h>
#include <unistd.h>

#define GLIBC_SONAMES \
	LOADER_SONAME ",libc.so.6,libm.so.6,libpthread.so.0,libdl.so.2,librt.so.1,libutil.so.1"
#define SPAWNERS "posix_spawn,posix_spawnp,pidfd_spawn,pidfd_spawnp,system,popen,wordexp"
#define LOADERS \
	"dlopen,dlmopen,execl,execle,execlp,execv,execve,execveat,execvp,execvpe,fexecve," SPAWNERS
#define FORKERS "fork,vfork,_Fork,clone,daemon,forkpty," SPAWNERS

/* In .gnu.version, this marks a version that only programs built long ago are bound to. */
enum { VERSION_HIDDEN = 0x8000 };

static Elf_Data *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return elf_getdata(section, NULL);
	return NULL;
}

uint64_t section_bytes(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return 0;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return header.sh_size;
	return 0;
}

bool object_has_code_at(const struct object *object, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    address - segment.p_vaddr < segment.p_filesz)
			return true;
	return false;
}

static const char *read_soname(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = find_section(elf, SHT_DYNAMIC, &header);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return elf_strptr(elf, header.sh_link, entry.d_un.d_val) ?: "";
	return "";
}

int object_open(struct object *object, int fd, struct rawpmu_error *error)
{
	struct object_traits *traits = &object->traits;

	elf_version(EV_CURRENT);
	*object = (struct object){ .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL), .soname = "" };
	if (elf_kind(object->elf) != ELF_K_ELF)
		return fail(error, ENOEXEC, "it is no ELF file");
	object->soname = read_soname(object->elf);
	traits->is_loader = !strcmp(object->soname, LOADER_SONAME);
	traits->is_glibc = *object->soname && is_listed(GLIBC_SONAMES, ',', object->soname);
	traits->is_go = section_bytes(object->elf, ".go.buildinfo") ||
			section_bytes(object->elf, ".note.go.buildid");
	/* Go makes its own system calls, and a file with no section headers hides its imports. */
	traits->loads_code = traits->forks = traits->is_go ||
					     !section_bytes(object->elf, ".dynsym");
	return 0;
}

static void note_import(struct object_traits *traits, const char *name)
{
	if (traits->is_glibc)
		return;
	traits->loads_code |= is_listed(LOADERS, ',', name);
	traits->forks |= is_listed(FORKERS, ',', name);
}

/* Assembly often leaves a function's symbol without a type. */
static bool is_code(Elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr header;

	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header) &&
		header.sh_flags & SHF_EXECINSTR);
}

/* Returns whether @elf has a table of that type, or a negative errno value. */
static int read_table(struct object *object, Elf *elf, GElf_Word type)
{
	GElf_Shdr header;
	Elf_Data *versions = type == SHT_DYNSYM ? find_section(elf, SHT_GNU_versym, &header) : NULL;
	Elf_Data *data = find_section(elf, type, &header);
	const char *source = NULL;
	GElf_Sym entry;

	for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name) ?: "";
		bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		GElf_Versym version = 0;
		struct symbol symbol;

		if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
			source = *name ? name : NULL;
		if (type == SHT_DYNSYM && entry.st_shndx == SHN_UNDEF)
			note_import(&object->traits, name);
		/* A name with a version repeats one of the dynamic symbols. */
		if (!*name || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS ||
		    strchr(name, '@'))
			continue;
		if (versions)
			gelf_getversym(versions, i, &version);
		symbol = (struct symbol){
			.name = name,
			.source = is_local ? source : NULL,
			.address = entry.st_value,
			.size = entry.st_size,
			.is_code = is_code(elf, &entry),
			.is_ifunc = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
			.is_local = is_local,
			.is_exported = type == SHT_DYNSYM && !is_local &&
				       !(version & VERSION_HIDDEN),
		};
		if (!array_push(object->symbols, object->symbol_count, symbol))
			return -ENOMEM;
	}
	return !!data;
}

int object_read_symbols(struct object *object, const char *path, struct rawpmu_error *error)
{
	int result = read_table(object, object->elf, SHT_DYNSYM);

	if (!section_bytes(object->elf, ".debug_info") || !section_bytes(object->elf, ".symtab"))
		object->debug = open_debug_file(object->elf, path, &object->debug_fd);
	if (result >= 0)
		result = read_table(object, object->debug, SHT_SYMTAB) ?:
				 read_table(object, object->elf, SHT_SYMTAB);
	object->traits.is_stripped = !result;
	return result < 0 ? out_of_memory(error) : 0;
}

void object_close(struct object *object)
{
	elf_end(object->elf);
	if (object->debug) {
		elf_end(object->debug);
		close(object->debug_fd);
	}
	free(object->symbols);
	*object = (struct object){ 0 };
}
