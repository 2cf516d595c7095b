// SPDX-License-Identifier: MIT
#include "analysis/capture/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_is_damaged(const struct capture_file *file, off_t offset, const char *why,
		    struct rawpmu_error *error)
{
	return fail(error, EBADMSG,
		    "%s is damaged at byte %jd: %s. What comes before that opens if you cut the "
		    "file there",
		    file->path, (intmax_t)offset, why);
}

int reopen_file(struct capture_file *file, struct rawpmu_error *error)
{
	if (file->fd < 0)
		file->fd = strcmp(file->path, "-") ?
				   open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
				   fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (file->fd < 0)
		return fail(error, errno == ENOENT ? ENOENT : EINVAL, "cannot open %s: %s",
			    file->path, errno_text(errno));
	return 0;
}

void close_descriptor(struct capture_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

int read_file_at(const struct capture_file *file, off_t offset, void *to, size_t bytes,
		 struct rawpmu_error *error)
{
	struct capture_file opened = *file;
	int result = reopen_file(&opened, error);
	ssize_t got = result ? 0 : pread(opened.fd, to, bytes, offset);

	if (got < 0)
		result = fail(error, errno, "cannot read %s: %s", file->path, errno_text(errno));
	else if (!result && (size_t)got != bytes)
		result = file_is_damaged(file, offset, "it has shrunk", error);
	if (file->fd < 0)
		close_descriptor(&opened);
	return result;
}

int read_payload(const struct capture_file *file, const struct payload_place *place,
		 bool is_verified, void *to, struct rawpmu_error *error)
{
	int result = read_file_at(file, place->offset, to, place->bytes, error);

	if (!result && !is_verified && checksum(0, to, place->bytes) != place->crc)
		return file_is_damaged(file, place->offset - (off_t)sizeof(struct chunk_header),
				       "a chunk fails its checksum", error);
	return result;
}

static int check_header(const struct capture_file *file, struct rawpmu_error *error)
{
	struct capture_header header = { 0 };
	const char *path = file->path;

	if (read_file_at(file, 0, &header, MIN(sizeof(header), (size_t)file->size), error))
		return -error->code;
	if (!memcmp(header.magic, "PERFILE2", sizeof(header.magic)))
		return fail(error, EINVAL,
			    "%s is not a rawpmu capture, but perf's: use `rawpmu profile -i`",
			    path);
	if (memcmp(header.magic, CAPTURE_MAGIC, strlen("RAWPMU")) != 0)
		return fail(error, EINVAL, "%s is not a rawpmu capture; `rawpmu record` makes one",
			    path);
	if (header.crc != checksum(0, &header, offsetof(struct capture_header, crc)) ||
	    !header.version)
		return fail(error, EBADMSG,
			    "%s is damaged: its header is cut short or changed, as by a copy in "
			    "text mode",
			    path);
	if (header.version > CAPTURE_VERSION)
		return fail(error, EINVAL,
			    "%s is in format %" PRIu32
			    ", which is newer than this rawpmu's %d: upgrade rawpmu",
			    path, header.version, CAPTURE_VERSION);
	return 0;
}

/* Leaves @payload alone unless a sound chunk of that type and size starts at @offset. */
static void peek(const struct capture_file *file, off_t offset, enum chunk_type type, void *payload,
		 size_t bytes)
{
	char found[sizeof(struct origin_payload)];
	struct chunk_header header;

	if (!read_file_at(file, offset, &header, sizeof(header), NULL) &&
	    header_is_sound(&header) && header.type == type && header.bytes == bytes &&
	    !read_payload(file,
			  &(struct payload_place){ offset + (off_t)sizeof(header), bytes,
						   header.payload_crc },
			  false, found, NULL))
		memcpy(payload, found, bytes);
}

int examine_file(struct capture_file *file, struct rawpmu_error *error)
{
	struct stat status;
	int result;

	if (fstat(file->fd, &status) || !S_ISREG(status.st_mode))
		return fail(error, EINVAL,
			    "%s is not a regular file, and a capture is read more than once",
			    file->path);
	file->size = status.st_size;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	file->span = (struct end_payload){ INT64_MIN, INT64_MAX };
	if (!file->size)
		return fail(error, ENODATA, "%s is empty: nothing was recorded", file->path);
	result = check_header(file, error);
	if (result)
		return result;
	peek(file, sizeof(struct capture_header), CHUNK_ORIGIN, &file->origin,
	     sizeof(file->origin));
	peek(file, file->size - (off_t)(sizeof(struct chunk_header) + sizeof(file->span)),
	     CHUNK_END, &file->span, sizeof(file->span));
	return 0;
}
