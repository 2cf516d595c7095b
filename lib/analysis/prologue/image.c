// SPDX-License-Identifier: MIT
#include "analysis/prologue/image.h"
#include "common/support/array.h"

#include <gelf.h>

static int by_start(const void *left, const void *right)
{
	const struct section *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static int add_section(struct image *image, Elf_Scn *scn, const GElf_Shdr *header)
{
	const Elf_Data *data = elf_rawdata(scn, NULL);
	struct section section = { .start = header->sh_addr,
				   .end = header->sh_addr + header->sh_size,
				   .is_code = header->sh_flags & SHF_EXECINSTR };

	if (!data || !data->d_buf || data->d_size != header->sh_size ||
	    section.end < section.start || section.end > INT64_MAX)
		return -ENOEXEC;
	section.bytes = data->d_buf;
	section.marks = calloc(data->d_size, sizeof(*section.marks));
	if (section.marks && array_push(image->sections, image->section_count, section))
		return 0;
	free(section.marks);
	return -ENOMEM;
}

static int read_sections(struct image *image)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return -ENOEXEC;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(image->elf, scn));) {
		GElf_Shdr header;
		const char *name;
		int err;

		if (!gelf_getshdr(scn, &header) ||
		    !(name = elf_strptr(image->elf, names, header.sh_name)))
			return -ENOEXEC;
		if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOBITS ||
		    !header.sh_size)
			continue;
		if (!strcmp(name, ".eh_frame"))
			image->eh_frame = scn;
		if (!strcmp(name, ".go.buildinfo") || !strcmp(name, ".note.go.buildid"))
			image->has_go = true;
		err = add_section(image, scn, &header);
		if (err)
			return err;
	}
	return 0;
}

int image_open(struct image *image, Elf *elf)
{
	GElf_Ehdr header;
	int err;

	*image = (struct image){ .elf = elf };
	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return -ENOEXEC;
	image->is_fixed = header.e_type == ET_EXEC;
	err = read_sections(image);
	if (err || !image->sections)
		return err ?: -ENOEXEC;
	qsort(image->sections, image->section_count, sizeof(struct section), by_start);
	for (size_t i = 1; i < image->section_count; i++)
		if (image->sections[i].start < image->sections[i - 1].end)
			return -ENOEXEC;
	return 0;
}

void image_close(struct image *image)
{
	for_each_item(section, image->sections, image->section_count)
		free(section->marks);
	free(image->sections);
}

const struct section *section_at(const struct image *image, uint64_t address)
{
	size_t low = 0, high = image->section_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct section *section = &image->sections[middle];

		if (address < section->start)
			high = middle;
		else if (address >= section->end)
			low = middle + 1;
		else
			return section;
	}
	return NULL;
}

bool read_number(const struct image *image, uint64_t address, size_t bytes, uint64_t *number)
{
	const struct section *section = section_at(image, address);

	*number = 0;
	if (!section || section->end - address < bytes)
		return false;
	memcpy(number, section->bytes + (address - section->start), bytes);
	return true;
}

unsigned int marks_at(const struct image *image, uint64_t address)
{
	const struct section *section = section_at(image, address);

	return section ? section->marks[address - section->start] : 0;
}

void add_marks(struct image *image, uint64_t address, unsigned int marks)
{
	const struct section *section = section_at(image, address);

	if (section)
		section->marks[address - section->start] |= marks;
}
