// SPDX-License-Identifier: MIT
#include "analysis/capture/paths.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>

/* A recorder removes its oldest files, which an open descriptor keeps readable. */
enum { MOST_HELD_OPEN = 64 };

/* A file that was found in a folder may be gone by now. One among several may be empty. */
static int add_file(struct capture *capture, const char *folder, const char *name, bool is_alone,
		    struct rawpmu_error *error)
{
	struct capture_file file = { .fd = -1, .place = capture->file_count };
	int result;

	if (capture->file_count == CAPTURE_MAX_FILES)
		return fail(error, E2BIG, "%s has more than the limit of %d files", capture->path,
			    CAPTURE_MAX_FILES);
	if (asprintf(&file.path, "%s%s%s", folder,
		     *folder && strchr(folder, 0)[-1] != '/' ? "/" : "", name) < 0)
		return out_of_memory(error);
	result = reopen_file(&file, error) ?: examine_file(&file, error);
	if (capture->file_count >= MOST_HELD_OPEN)
		close_descriptor(&file);
	if (!result && array_push(capture->files, capture->file_count, file))
		return 0;
	if (result == -ENODATA && !is_alone) {
		capture->complete = false;
		buffer_add_note(&capture->losses, "%s is empty", file.path);
	}
	close_descriptor(&file);
	free(file.path);
	if ((result == -ENOENT && *folder) || (result == -ENODATA && !is_alone))
		return 0;
	return result ?: out_of_memory(error);
}

static int is_named_as_capture(const struct dirent *entry)
{
	const char *extension = strrchr(entry->d_name, '.');

	return *entry->d_name != '.' && extension && same_name(extension, CAPTURE_EXTENSION);
}

static int add_path(struct capture *capture, const char *path, bool is_alone,
		    struct rawpmu_error *error)
{
	struct dirent **entries;
	int count = strcmp(path, "-") ? scandir(path, &entries, is_named_as_capture, versionsort) :
					-1;
	int result = 0;

	if (count < 0 && errno == ENOMEM)
		return out_of_memory(error);
	if (count < 0)
		return add_file(capture, "", path, is_alone, error);
	for (int i = 0; i < count; i++) {
		result = result ?: add_file(capture, path, entries[i]->d_name, false, error);
		free(entries[i]);
	}
	free(entries);
	return count ? result :
		       fail(error, ENODATA, "the folder %s has no file named *" CAPTURE_EXTENSION,
			    path);
}

static int compare_numbers(const uint64_t *a, const uint64_t *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	return 0;
}

/* Copies have one origin. A file that has none is known only by where it lies. */
static int compare_identities(const struct capture_file *a, const struct capture_file *b)
{
	const uint64_t first[] = { a->origin.recorder, a->origin.part, a->device, a->inode },
		       second[] = { b->origin.recorder, b->origin.part, b->device, b->inode };

	return compare_numbers(first, second, a->origin.recorder ? 2 : ARRAY_SIZE(first));
}

/* Of copies that were made while a file grew, the longest comes first. */
static int by_identity(const void *first, const void *second)
{
	const struct capture_file *a = first, *b = second;

	return compare_identities(a, b) ?:
					  compare_numbers((uint64_t[]){ b->size, a->place },
							  (uint64_t[]){ a->size, b->place }, 2);
}

static int by_time(const void *first, const void *second)
{
	const struct capture_file *a = first, *b = second;

	return compare_numbers((uint64_t[]){ a->origin.unix_ns, a->place },
			       (uint64_t[]){ b->origin.unix_ns, b->place }, 2);
}

int find_files(struct capture *capture, const char *const *paths, size_t count,
	       struct rawpmu_error *error)
{
	size_t kept = 0;
	int result = 0;

	for (size_t i = 0; i < count && !result; i++)
		result = add_path(capture, paths[i], count == 1, error);
	if (result || !capture->file_count)
		return result;
	qsort(capture->files, capture->file_count, sizeof(*capture->files), by_identity);
	for (size_t i = 0; i < capture->file_count; i++) {
		struct capture_file *file = &capture->files[i];

		if (!kept || compare_identities(&capture->files[kept - 1], file)) {
			capture->files[kept++] = *file;
			continue;
		}
		close_descriptor(file);
		free(file->path);
	}
	capture->file_count = kept;
	qsort(capture->files, kept, sizeof(*capture->files), by_time);
	return 0;
}

int note_missing_files(struct capture *capture, struct rawpmu_error *error)
{
	struct capture_file *files = calloc(capture->file_count + 1, sizeof(*files));

	if (!files)
		return out_of_memory(error);
	for (size_t i = 0; i < capture->file_count; i++)
		files[i] = capture->files[i];
	qsort(files, capture->file_count, sizeof(*files), by_identity);
	for (const struct capture_file *file = files + 1; file < files + capture->file_count;
	     file++)
		if (file->origin.recorder && file->origin.recorder == file[-1].origin.recorder &&
		    file->origin.part - file[-1].origin.part > 1 &&
		    window_meets(&capture->window, (int64_t)file[-1].origin.unix_ns,
				 (int64_t)file->origin.unix_ns))
			note_loss(capture, "the files between %s and %s are not among these",
				  file[-1].path, file->path);
	free(files);
	return 0;
}
