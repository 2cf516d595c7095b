// SPDX-License-Identifier: MIT
#include "hooking/absence.h"
#include "analysis/functions/copies.h"
#include "analysis/functions/nearest.h"
#include "common/support/suggest.h"
#include "common/support/text.h"
#include "os/memory.h"

/* Programs that mostly run another, which is then the one that the user has in mind. */
#define WRAPPERS \
	"sh,dash,bash,zsh,ksh,env,taskset,chrt,nice,numactl,nohup,setsid,stdbuf,timeout,time,sleep"

enum { MOST_FILES_READ = 64, MOST_DWARF_ENTRIES = 5000000 };

/* The files in which the function was sought, with the likeliest first. */
struct suspects {
	struct known_file *list[MOST_FILES_READ];
	size_t count;
};

enum standing { OWN_PROGRAM, SYSTEM_PROGRAM, LIBRARY, WRAPPER, STANDINGS };

static enum standing standing_of(const struct known_file *file)
{
	if (!file->is_program)
		return LIBRARY;
	if (is_listed(WRAPPERS, ',', basename(file->path)))
		return WRAPPER;
	return has_prefix(file->path, "/usr/bin/") || has_prefix(file->path, "/bin/") ?
		       SYSTEM_PROGRAM :
		       OWN_PROGRAM;
}

static struct suspects find_suspects(const struct known_files *files, unsigned int function)
{
	struct suspects suspects = { 0 };

	for (enum standing standing = 0; standing < STANDINGS; standing++) {
		if (standing == WRAPPER && suspects.count && suspects.list[0]->is_program)
			break;
		for_each_item(file, files->list, files->count)
			if ((*file)->searched & BIT(function) && standing_of(*file) == standing &&
			    suspects.count < MOST_FILES_READ)
				suspects.list[suspects.count++] = *file;
	}
	return suspects;
}

static void explain_missing_library(const struct known_files *files,
				    const struct function_spec *spec, struct buffer *text)
{
	struct suggestions suggestions = { .typed = basename(spec->library) };
	char **stems = allocate(files->count, sizeof(*stems));

	for (size_t i = 0; i < files->count; i++) {
		const char *name = files->list[i]->name, *end = strstr(name, ".so");

		if (!end || strstr(suggestions.typed, ".so"))
			end = strchr(name, 0);
		stems[i] = format_text("%.*s", (int)(end - name), name);
		suggest(&suggestions, stems[i]);
	}
	buffer_add(text, "no process has loaded a library or program '%s'", spec->library);
	buffer_add_suggestions(text, &suggestions);
	for_each_item(stem, stems, files->count)
		free(*stem);
	free(stems);
}

static bool explain_inlining(const struct suspects *suspects, const struct function_spec *spec,
			     struct buffer *text)
{
	long budget = MOST_DWARF_ENTRIES;

	for_each_item(file, suspects->list, suspects->count) {
		const struct object *object = object_of(*file);
		SCOPED_BUFFER(inliners);

		if (object && may_mean_private(spec, object))
			list_inliners_of_name(object, spec->name, &budget, &inliners);
		close_file(*file);
		if (!inliners.length)
			continue;
		buffer_add(text,
			   "'%s' is only inlined in %s, into %s. Hook a function that it is in, or "
			   "build it with __attribute__((noinline))",
			   spec->name, (*file)->name, buffer_text(&inliners));
		return true;
	}
	return false;
}

/* Returns whether it has asked a question. */
static bool add_near_names(const struct suspects *suspects, const struct function_spec *spec,
			   struct buffer *text)
{
	struct near_names near[MOST_FILES_READ] = { 0 };
	struct suggestions suggestions = { .typed = spec->name }, overloads = { 0 };
	const char *data_file = NULL;
	bool has_asked;

	for (size_t i = 0; i < suspects->count; i++) {
		const struct object *object = object_of(suspects->list[i]);

		if (object)
			near[i] = find_near_names(object, spec);
		close_file(suspects->list[i]);
		if (near[i].is_data && !data_file)
			data_file = suspects->list[i]->name;
		if (near[i].differ_in_parameters && !overloads.best[0])
			memcpy(overloads.best, near[i].names, sizeof(overloads.best));
		for (size_t j = 0; j < MOST_NEAR_NAMES && near[i].names[j]; j++)
			suggest(&suggestions, near[i].names[j]);
	}
	if (data_file)
		buffer_add(text, ": in %s that is the name of data", data_file);
	has_asked = buffer_add_suggestions(text, overloads.best[0] ? &overloads : &suggestions);
	for (size_t i = 0; i < suspects->count; i++)
		for (size_t j = 0; j < MOST_NEAR_NAMES; j++)
			free(near[i].names[j]);
	return has_asked;
}

/* The file that a message names: the program if there is one. */
static const struct known_file *chief_of(const struct suspects *suspects)
{
	for_each_item(file, suspects->list, suspects->count)
		if ((*file)->is_program)
			return *file;
	return suspects->list[0];
}

static void explain_missing_name(const struct suspects *suspects, unsigned int function,
				 const char *unreadable, struct buffer *text)
{
	const struct function_spec *spec = &asked_functions.specs[function];
	const struct known_file *chief = chief_of(suspects);
	const char *stop;
	size_t programs = 0;

	for_each_item(file, suspects->list, suspects->count)
		programs += (*file)->is_program;
	buffer_add(text, "there is no function '%s' in %s%s", spec->name, chief->name,
		   spec->library ? "" :
		   programs > 1	 ? ", the command's other programs or their libraries" :
				   " or its libraries");
	stop = add_near_names(suspects, spec, text) ? "" : ".";
	for_each_item(file, suspects->list, suspects->count) {
		if (!(*file)->matches[function].has_withheld)
			continue;
		buffer_add(text, "%s For glibc's private function, give %s@%s", stop, spec->name,
			   (*file)->name);
		stop = ".";
	}
	if (unreadable) {
		buffer_add(text, "%s It may be in %s, which could not be read", stop, unreadable);
		stop = ".";
	}
	if (chief->traits.is_stripped)
		buffer_add(text,
			   "%s As %s is stripped, only the functions that it exports have names: "
			   "install its debug symbols, or give an address",
			   stop, chief->name);
}

char *explain_absence(const struct known_files *files, unsigned int function,
		      const char *unreadable)
{
	const struct function_spec *spec = &asked_functions.specs[function];
	struct suspects suspects = find_suspects(files, function);
	struct buffer text = { 0 };

	if (!suspects.count && unreadable)
		buffer_add(&text, "'%s' may be in %s, which could not be read", spec->text,
			   unreadable);
	else if (!suspects.count && spec->library)
		explain_missing_library(files, spec, &text);
	else if (!suspects.count)
		buffer_add(&text, "the command's own file was not loaded, so give %s@PROGRAM",
			   spec->name);
	else if (!explain_inlining(&suspects, spec, &text))
		explain_missing_name(&suspects, function, unreadable, &text);
	return take_text(&text);
}
