// SPDX-License-Identifier: MIT
#include "analysis/prologue/eh_frame.h"
#include "common/support/array.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* After a failure, every read gives 0. */
struct cursor {
	const struct image *image;
	uint64_t at;
	bool failed;
};

/* How the FDEs of one CIE write their pointers. */
struct encodings {
	uint8_t code, lsda;
};

struct frames {
	struct image *image;
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
};

static uint64_t take(struct cursor *cursor, size_t bytes)
{
	uint64_t number = 0;

	if (cursor->failed || !read_number(cursor->image, cursor->at, bytes, &number))
		cursor->failed = true;
	cursor->at += bytes;
	return number;
}

static uint64_t take_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t number = 0, byte;
	unsigned int shift = 0;

	do {
		byte = take(cursor, 1);
		if (shift < 64) {
			number |= (byte & 0x7f) << shift;
			shift += 7;
		}
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? number | UINT64_MAX << shift : number;
}

static uint64_t take_number(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return take_leb128(cursor, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return take(cursor, 2);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)take(cursor, 2);
	case DW_EH_PE_udata4:
		return take(cursor, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)take(cursor, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take(cursor, 8);
	default:
		cursor->failed = true;
		return 0;
	}
}

/* A null pointer is 0 whatever its base. */
static uint64_t take_pointer(struct cursor *cursor, uint8_t encoding)
{
	uint64_t place = cursor->at, number = take_number(cursor, encoding);

	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		return number ? place + number : 0;
	if (encoding & BASE_MASK)
		cursor->failed = true;
	return number;
}

/* The layout is that of .gcc_except_table, which the personalities of C, C++ and Rust share. */
static void mark_landing_pads(struct image *image, uint64_t lsda, uint64_t function)
{
	struct cursor cursor = { image, lsda, false };
	uint8_t encoding = take(&cursor, 1);
	uint64_t base = encoding == DW_EH_PE_omit ? function : take_pointer(&cursor, encoding), end;

	if (take(&cursor, 1) != DW_EH_PE_omit)
		take_leb128(&cursor, false); /* where the types are */
	encoding = take(&cursor, 1);
	end = take_leb128(&cursor, false);
	for (end += cursor.at; !cursor.failed && cursor.at < end;) {
		uint64_t pad;

		take_number(&cursor, encoding); /* the call site's start */
		take_number(&cursor, encoding); /* its length */
		pad = take_number(&cursor, encoding);
		take_leb128(&cursor, false); /* its action */
		if (pad)
			add_marks(image, base + pad, MARK_LANDING_PAD);
	}
}

static struct cursor cursor_at(const struct frames *frames, const uint8_t *bytes)
{
	uint64_t offset = bytes - (const uint8_t *)frames->data->d_buf;

	return (struct cursor){ frames->image, frames->address + offset, false };
}

static bool read_encodings(const struct frames *frames, Dwarf_Off offset,
			   struct encodings *encodings)
{
	Dwarf_CFI_Entry entry;
	struct cursor cursor;

	*encodings = (struct encodings){ DW_EH_PE_absptr, DW_EH_PE_omit };
	if (offset >= frames->data->d_size ||
	    dwarf_next_cfi(frames->ident, frames->data, true, offset, &offset, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return false;
	if (entry.cie.augmentation[0] != 'z')
		return !entry.cie.augmentation[0];
	cursor = cursor_at(frames, entry.cie.augmentation_data);
	for (const char *letter = entry.cie.augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			encodings->code = take(&cursor, 1);
		else if (*letter == 'L')
			encodings->lsda = take(&cursor, 1);
		else if (*letter == 'P')
			take_number(&cursor, take(&cursor, 1));
		else if (*letter != 'S')
			return false;
	}
	return !cursor.failed;
}

static bool read_fde(const struct frames *frames, const Dwarf_FDE *fde, struct span *span)
{
	struct cursor cursor = cursor_at(frames, fde->start);
	struct encodings encodings;
	uint64_t lsda = 0;

	if (!read_encodings(frames, fde->CIE_pointer, &encodings))
		return false;
	span->start = take_pointer(&cursor, encodings.code);
	span->end = span->start + take_number(&cursor, encodings.code);
	if (encodings.lsda != DW_EH_PE_omit && take_leb128(&cursor, false))
		lsda = take_pointer(&cursor, encodings.lsda);
	if (lsda)
		mark_landing_pads(frames->image, lsda, span->start);
	return !cursor.failed;
}

int read_eh_frame(struct image *image, struct span **fdes, size_t *count)
{
	struct frames frames = { .image = image,
				 .ident = (const unsigned char *)elf_getident(image->elf, NULL) };
	GElf_Shdr header;

	if (!image->eh_frame)
		return 0;
	frames.data = elf_rawdata(image->eh_frame, NULL);
	if (!frames.ident || !frames.data || !gelf_getshdr(image->eh_frame, &header))
		return -ENOEXEC;
	frames.address = header.sh_addr;
	for (Dwarf_Off offset = 0;;) {
		Dwarf_CFI_Entry entry;
		const struct section *section;
		struct span span;
		int result =
			dwarf_next_cfi(frames.ident, frames.data, true, offset, &offset, &entry);

		if (result)
			return result > 0 ? 0 : -ENOEXEC;
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (!read_fde(&frames, &entry.fde, &span))
			return -ENOEXEC;
		/* Linkers leave FDEs of discarded functions, which cover no code. */
		section = section_at(image, span.start);
		if (!section || !section->is_code || span.end <= span.start)
			continue;
		span.end = MIN(span.end, section->end);
		add_marks(image, span.start, MARK_FDE);
		if (!array_push(*fdes, *count, span))
			return -ENOMEM;
	}
}
