/* SPDX-License-Identifier: MIT */
/*
 * The containers in which perf keeps its records: a file, a stream, or a folder with a file for
 * each of its threads, any of which may be compressed. See perf's perf.data-file-format.txt.
 */
#ifndef ANALYSIS_PROFILE_PERF_FILE_H
#define ANALYSIS_PROFILE_PERF_FILE_H

#include "analysis/profile/cursor.h"

#include <time.h>

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_EVENT_DESC = 12,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	KNOWN_FEATURES
};

/* The records that perf adds to the kernel's, and one that older headers lack. */
enum {
	RECORD_DEFERRED_CALLCHAIN = 22,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

/* `profile` may append records to perf's file, then their size in 8 bytes, and then this. */
#define ADDED_RECORDS_MAGIC "RAWPMUmp"

struct perf_file {
	const char *bytes; /* the file that has the header, less any added records */
	size_t size;
	time_t modified;
	bool is_folder;

	struct cursor attributes; /* A stream has records in their place. */
	uint64_t attribute_bytes;
	struct cursor features[KNOWN_FEATURES];
	const char **records; /* Each is whole. */
	size_t record_count;

	bool unfinished; /* The file is shorter than its header says, or the header is not final. */
	uint64_t unread_bytes; /* from where a record made no sense */
	uint64_t trace_bytes; /* of a hardware trace, such as Intel PT's */

	struct file_block *blocks; /* the memory that the records lie in */
	size_t block_count;
};

/* Whether @path is a file or a folder that perf wrote. It reads nothing from a pipe. */
bool is_perf_file(const char *path);
/* Maps a file or a folder and parses it. The caller keeps @fd, and frees @file even on failure. */
int perf_file_open(struct perf_file *file, int fd, const char *path, struct rawpmu_error *error);
/* Finds the sections and the records in .bytes. */
int perf_file_parse(struct perf_file *file, const char *path, struct rawpmu_error *error);
/* Takes an offset and a size from @description, and returns that part of the file. */
struct cursor perf_file_section(const struct perf_file *file, struct cursor *description);
void perf_file_free(struct perf_file *file);

#endif
