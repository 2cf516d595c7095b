// SPDX-License-Identifier: MIT
#include "analysis/profile/build_ids.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

bool is_same_build_id(struct build_id recorded, struct build_id actual)
{
	return actual.size &&
	       !memcmp(recorded.bytes, actual.bytes, MIN(recorded.size, actual.size));
}

bool is_running_kernel(struct build_id id)
{
	char bytes[4096];
	int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, bytes, sizeof(bytes));
	struct cursor notes = { bytes, MAX(size, 0), false };

	if (fd >= 0)
		close(fd);
	while (!notes.overran) {
		uint64_t name_size = cursor_take(&notes, 4), id_size = cursor_take(&notes, 4);
		uint64_t type = cursor_take(&notes, 4);
		const char *name = cursor_skip(&notes, (name_size + 3) & ~3ULL);
		const char *value = cursor_skip(&notes, (id_size + 3) & ~3ULL);

		if (name && value && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4))
			return is_same_build_id(id, (struct build_id){ (const uint8_t *)value,
								       id_size });
	}
	return false;
}

void add_cached_path(struct buffer *path, struct build_id id, const char *file)
{
	const char *folder = getenv("PERF_BUILDID_DIR");

	if (folder)
		buffer_add(path, "%s/.build-id/", folder);
	else
		buffer_add(path, "%s/.debug/.build-id/", getenv("HOME") ?: ".");
	for (size_t i = 0; i < id.size; i++)
		buffer_add(path, "%02x%s", id.bytes[i], i ? "" : "/");
	buffer_add(path, "%s", file);
}
