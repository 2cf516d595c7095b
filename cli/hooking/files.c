// SPDX-License-Identifier: MIT
#include "hooking/files.h"
#include "analysis/functions/callable.h"
#include "analysis/prologue/prologue.h"
#include "os/memory.h"

#include <fcntl.h>
#include <unistd.h>

/* The first files are those that most processes share, so they are the ones to keep. */
enum { MOST_FILES = 1024, FILES_KEPT = 512 };
/* A function has one plan, or one for each routine that its IFUNC has been seen to choose. */
enum { MOST_PLANS = 4 * MOST_HOOKS };

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

void close_file(struct known_file *file)
{
	if (file->map)
		code_map_close(file->map);
	object_close(&file->object);
	if (file->fd >= 0)
		close(file->fd);
	file->map = NULL;
	file->fd = -1;
}

static void forget_plans(struct known_file *file)
{
	for_each_item(plan, file->plans, file->plan_count)
		free(plan->refusal);
	free(file->plans);
	file->plans = NULL;
	file->plan_count = 0;
}

static void forget_file(struct known_file *file)
{
	close_file(file);
	forget_plans(file);
	for (size_t i = 0; i < MOST_HOOKS; i++)
		matches_free(&file->matches[i]);
	free(file->loaded_as);
	free(file->path);
	free(file);
}

void trim_files(struct known_files *files)
{
	if (files->count > MOST_FILES)
		while (files->count > FILES_KEPT)
			forget_file(files->list[--files->count]);
}

void forget_files(struct known_files *files)
{
	while (files->count)
		forget_file(files->list[--files->count]);
	free(files->list);
}

static bool may_hold(const struct known_file *file, const struct function_spec *spec)
{
	if (spec_means_file(spec, &file->status))
		return true;
	if (!spec->library)
		return !spec->is_address && !file->is_ours && !file->traits.is_loader;
	return spec_names_path(spec, file->loaded_as) || spec_names_path(spec, file->path) ||
	       spec_names_path(spec, file->object.soname);
}

static void search_file(struct known_file *file)
{
	for (unsigned int i = 0; i < asked_functions.count; i++)
		file->searched |= may_hold(file, &asked_functions.specs[i]) ? BIT(i) : 0;
	if (object_read_symbols(&file->object, file->path, NULL))
		die_of_memory();
	file->traits = file->object.traits;
	for_each_bit(i, file->searched)
		if (look_up(&file->object, &asked_functions.specs[i], file->is_program,
			    &file->matches[i]))
			die_of_memory();
}

static struct known_file *read_file(int fd, const struct stat *status, const char *loaded_as,
				    bool is_program)
{
	SCOPED_TEXT(link, format_text("/proc/self/fd/%d", fd));
	struct known_file *file = allocate(1, sizeof(*file));

	*file = (struct known_file){ .loaded_as = format_text("%s", loaded_as),
				     .path = realpath(link, NULL) ?: format_text("%s", loaded_as),
				     .status = *status,
				     .is_program = is_program,
				     .is_ours = !strcmp(basename(loaded_as), HOOK_PRELOAD_FILE),
				     .fd = fd };
	file->name = basename(file->loaded_as);
	if (object_open(&file->object, fd, NULL)) {
		forget_file(file);
		return NULL;
	}
	file->traits = file->object.traits;
	search_file(file);
	return file;
}

static bool has_matches(const struct known_file *file)
{
	for_each_bit(i, file->searched)
		if (file->matches[i].count)
			return true;
	return false;
}

struct known_file *know_file(struct known_files *files, const struct launch *launch, int fd,
			     const char *loaded_as, bool is_program)
{
	struct known_file *file = NULL;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		return NULL;
	}
	for_each_item(known, files->list, files->count)
		if (is_unchanged(&(*known)->status, &status) &&
		    (*known)->is_program == is_program && !strcmp((*known)->loaded_as, loaded_as))
			file = *known;
	if (file) {
		close_file(file);
		file->fd = fd;
	} else if ((file = read_file(fd, &status, loaded_as, is_program))) {
		push(files->list, files->count, file);
		file->name = is_unchanged(&status, &launch->file) ? launch->name : file->name;
	}
	/* A process may have more libraries than this one may have descriptors. */
	if (file && !has_matches(file))
		close_file(file);
	return file;
}

const struct object *object_of(struct known_file *file)
{
	struct stat status;

	if (file->object.elf)
		return &file->object;
	if (file->fd < 0)
		file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd >= 0 && !fstat(file->fd, &status) && is_unchanged(&status, &file->status) &&
	    !object_open(&file->object, file->fd, NULL) &&
	    !object_read_symbols(&file->object, file->path, NULL))
		return &file->object;
	close_file(file);
	return NULL;
}

static int make_plan(struct known_file *file, struct plan *plan, struct rawpmu_error *error)
{
	const struct object *object = object_of(file);
	uint64_t size;

	if (!object)
		return fail(error, ESTALE, "its file has gone or has changed");
	if (check_function(object, plan->address, &size, error))
		return -error->code;
	file->map = file->map ?: check_allocation(code_map_open(object->elf));
	return move_prologue(file->map, plan->address, size, &plan->moved, error);
}

const struct plan *plan_for(struct known_file *file, uint64_t address)
{
	struct plan plan = { .address = address };
	struct rawpmu_error error;

	for_each_item(known, file->plans, file->plan_count)
		if (known->address == address)
			return known;
	if (file->plan_count == MOST_PLANS)
		forget_plans(file);
	if (make_plan(file, &plan, &error))
		plan.refusal = format_text("%s", error.text);
	push(file->plans, file->plan_count, plan);
	return &file->plans[file->plan_count - 1];
}
