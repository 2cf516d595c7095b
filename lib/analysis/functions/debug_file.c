// SPDX-License-Identifier: MIT
/* libdwfl's own search would keep the process waiting for a download of each library's symbols. */
#include "analysis/functions/debug_file.h"
#include "common/support/buffer.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct wanted {
	const unsigned char *id;
	ssize_t id_bytes;
	GElf_Word crc; /* It decides only if there is no build id. */
};

static bool is_wanted(Elf *elf, const struct wanted *wanted)
{
	const void *bytes;
	size_t size;

	if (wanted->id_bytes > 0)
		return dwelf_elf_gnu_build_id(elf, &bytes) == wanted->id_bytes &&
		       !memcmp(bytes, wanted->id, wanted->id_bytes);
	bytes = elf_rawfile(elf, &size);
	return bytes && crc32_z(0, bytes, size) == wanted->crc;
}

/* Empties @path. */
static Elf *try_path(struct buffer *path, const struct wanted *wanted, int *fd)
{
	Elf *elf;

	*fd = open(buffer_text(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	buffer_free(path);
	if (*fd < 0)
		return NULL;
	elf = elf_begin(*fd, ELF_C_READ_MMAP, NULL);
	if (elf && is_wanted(elf, wanted))
		return elf;
	elf_end(elf);
	close(*fd);
	return NULL;
}

Elf *open_debug_file(Elf *elf, const char *path, int *fd)
{
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_ROOT, "" } };
	struct wanted wanted = { 0 };
	const char *link = dwelf_elf_gnu_debuglink(elf, &wanted.crc);
	struct buffer name = { 0 };
	const void *id = NULL;
	Elf *debug = NULL;

	wanted.id_bytes = dwelf_elf_gnu_build_id(elf, &id);
	wanted.id = id;
	if (wanted.id_bytes > 0) {
		buffer_add(&name, DEBUG_ROOT "/.build-id/");
		for (ssize_t i = 0; i < wanted.id_bytes; i++)
			buffer_add(&name, "%02x%s", wanted.id[i], i ? "" : "/");
		buffer_add(&name, ".debug");
		debug = try_path(&name, &wanted, fd);
	}
	for (size_t i = 0; link && !debug && i < ARRAY_SIZE(places); i++) {
		/* A debug file may have its program's name, in another folder. */
		if (!i && !strcmp(link, basename(path)))
			continue;
		buffer_add(&name, "%s%.*s%s%s", places[i][0], (int)(basename(path) - path), path,
			   places[i][1], link);
		debug = try_path(&name, &wanted, fd);
	}
	return debug;
}
