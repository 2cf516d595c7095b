// SPDX-License-Identifier: MIT
#include "analysis/functions/preloadable.h"
#include "analysis/functions/object.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static int check_privileges(const char *path, struct rawpmu_error *error)
{
	const char *privilege = NULL;
	struct stat status;

	if (stat(path, &status))
		return 0;
	if (status.st_mode & S_ISUID)
		privilege = "is set-user-ID";
	else if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP)
		privilege = "is set-group-ID";
	else if (getxattr(path, "security.capability", NULL, 0) > 0)
		privilege = "has file capabilities";
	if (!privilege)
		return 0;
	return fail(error, ENOTSUP,
		    "it %s, and no library is preloaded into a privileged program. Run a plain "
		    "copy of it",
		    privilege);
}

static int check_loader(const struct object *program, int fd, struct rawpmu_error *error)
{
	char loader[PATH_MAX] = "";
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (gelf_getclass(program->elf) == ELFCLASS32)
		return fail(error, ENOTSUP, "it is a 32-bit program");
	if (!gelf_getehdr(program->elf, &header) || header.e_machine != EM_X86_64)
		return fail(error, ENOTSUP, "it is no x86-64 program");
	if (program->traits.is_loader)
		return fail(error, ENOTSUP, "it is the dynamic loader. Run the program itself");
	for (int i = 0; gelf_getphdr(program->elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP &&
		    pread(fd, loader, MIN(segment.p_filesz, sizeof(loader) - 1),
			  (off_t)segment.p_offset) < 0)
			return 0;
	if (!*loader)
		return fail(error, ENOTSUP,
			    "it is statically linked, so no library can be preloaded into it. Link "
			    "it dynamically, or put probes in its source");
	if (strncmp(basename(loader), "ld-", 3) != 0 || strstr(loader, "ld-musl"))
		return fail(error, ENOTSUP, "it does not use glibc: its loader is %.200s", loader);
	return 0;
}

int check_preloadable(const char *path, bool *is_script, struct rawpmu_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), result = 0;
	struct object program;

	*is_script = false;
	if (fd < 0)
		return check_privileges(path, error);
	*is_script = object_open(&program, fd, NULL);
	if (!*is_script)
		result = check_privileges(path, error) ?: check_loader(&program, fd, error);
	object_close(&program);
	close(fd);
	return result;
}
