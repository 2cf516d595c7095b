/* SPDX-License-Identifier: MIT */
/* One file of a capture: its header, its two ends, and checked reads. */
#ifndef ANALYSIS_CAPTURE_FILE_H
#define ANALYSIS_CAPTURE_FILE_H

#include "analysis/capture/format.h"

#include <sys/types.h>

struct capture_file {
	char *path;
	int fd; /* If it is negative, the file is opened for each read. */
	off_t size;
	dev_t device;
	ino_t inode;
	struct origin_payload origin; /* All zeros if it has none. */
	struct end_payload span; /* All of time, unless its end says more. */
	size_t place; /* Among the files as they were named. */
};

struct payload_place {
	off_t offset;
	uint32_t bytes, crc;
};

/* Checks the header of .fd, and fills in the fields after it. An empty file is -ENODATA. */
int examine_file(struct capture_file *file, struct rawpmu_error *error);
/* Opens .fd if it is negative. */
int reopen_file(struct capture_file *file, struct rawpmu_error *error);
void close_descriptor(struct capture_file *file);

int read_file_at(const struct capture_file *file, off_t offset, void *to, size_t bytes,
		 struct rawpmu_error *error);
/* Checks the checksum too, unless that @is_verified. */
int read_payload(const struct capture_file *file, const struct payload_place *place,
		 bool is_verified, void *to, struct rawpmu_error *error);
int file_is_damaged(const struct capture_file *file, off_t offset, const char *why,
		    struct rawpmu_error *error);

static inline bool header_is_sound(const struct chunk_header *header)
{
	return header->crc == checksum(0, header, offsetof(struct chunk_header, crc)) &&
	       header->bytes <= CHUNK_MAX_BYTES;
}

#endif
