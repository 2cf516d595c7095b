// SPDX-License-Identifier: MIT
#include "hooking/launch.h"
#include "analysis/functions/preloadable.h"
#include "os/hook_directory.h"
#include "os/memory.h"
#include "os/messages.h"

#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

/* The file that execvp() would run, which the caller frees; NULL if there is none. */
static char *find_program(const char *name, struct stat *status)
{
	SCOPED_TEXT(folders, format_text("%s", getenv("PATH") ?: "/bin:/usr/bin"));
	char *rest = folders;

	if (strchr(name, '/'))
		return stat(name, status) || !S_ISREG(status->st_mode) ? NULL :
									 format_text("%s", name);
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		char *path = format_text("%s/%s", *folder ? folder : ".", name);

		if (!stat(path, status) && S_ISREG(status->st_mode) && !eaccess(path, X_OK))
			return path;
		free(path);
	}
	return NULL;
}

static char *preload_path(void)
{
	return format_text("%s/" HOOK_PRELOAD_FILE, hook_directory);
}

static void check_preload(void)
{
	SCOPED_TEXT(path, preload_path());

	if (strpbrk(path, " :"))
		die(STATUS_USAGE,
		    "LD_PRELOAD cannot name %s, since its path has a space or a colon: build or "
		    "install rawpmu elsewhere",
		    path);
	if (access(path, R_OK))
		die(STATUS_USAGE, "--function needs %s: %s", path, errno_text(errno));
}

/* A process knows its program only by the name at the end of any symbolic links. */
static void identify_file(struct function_spec *spec, const struct launch *launch)
{
	struct stat status = launch->file;

	if (spec->library && strcmp(spec->library, launch->name) != 0) {
		SCOPED_TEXT(path, find_program(spec->library, &status));

		if (!path)
			return;
	} else if (!spec->library && !spec->is_address) {
		return;
	}
	spec->device = status.st_dev;
	spec->inode = status.st_ino;
}

static void make_word(char word[HOOK_WORD_BYTES + 1])
{
	uint8_t bytes[HOOK_WORD_BYTES / 2];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		die(STATUS_UNMEASURED, "cannot get random bytes: %s", errno_text(errno));
	for (size_t i = 0; i < sizeof(bytes); i++)
		snprintf(word + 2 * i, 3, "%02x", bytes[i]);
}

struct launch check_launch(const char *command, struct function_request *request)
{
	struct launch launch = { .name = basename(command) };
	SCOPED_TEXT(path, find_program(command, &launch.file));
	struct rawpmu_error error;
	bool is_script = false;

	check_preload();
	if (!path)
		launch.file = (struct stat){ 0 };
	else if (check_preloadable(path, &is_script, &error))
		die(STATUS_USAGE, "cannot hook a function of %s: %s", path, error.text);
	for (unsigned int i = 0; i < request->count; i++) {
		struct function_spec *spec = &request->specs[i];

		if (is_script && spec->is_address && !spec->library)
			die(STATUS_USAGE,
			    "%s is a script, so say which file the address is of, as in %s@PROGRAM",
			    path, spec->name);
		identify_file(spec, &launch);
	}
	make_word(launch.socket);
	make_word(launch.token);
	return launch;
}

/* Returns a copy of the old value, or NULL if there was none. */
static char *append_to_variable(const char *variable, const char *more)
{
	const char *old = getenv(variable);
	char *copy = old ? format_text("%s", old) : NULL;
	SCOPED_TEXT(value, format_text("%s%s%s", old ?: "", old && *old ? ":" : "", more));

	setenv(variable, value, true);
	return copy;
}

static void restore_variable(const char *variable, const char *old)
{
	if (old)
		setenv(variable, old, true);
	else
		unsetenv(variable);
}

struct child prepare_launch(const struct launch *launch, char **argv, int cpu)
{
	SCOPED_TEXT(path, preload_path());
	SCOPED_TEXT(contact, format_text("%s %s %u", launch->socket, launch->token, geteuid()));
	SCOPED_TEXT(old_contact,
		    getenv(HOOK_VARIABLE) ? format_text("%s", getenv(HOOK_VARIABLE)) : NULL);
	SCOPED_TEXT(old_preload, append_to_variable("LD_PRELOAD", path));
	/* AddressSanitizer would end a program in which another library came before its own. */
	SCOPED_TEXT(old_options, append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0"));
	struct child child;

	setenv(HOOK_VARIABLE, contact, true);
	child = child_prepare(argv, cpu);
	restore_variable(HOOK_VARIABLE, old_contact);
	restore_variable("LD_PRELOAD", old_preload);
	restore_variable("ASAN_OPTIONS", old_options);
	return child;
}
