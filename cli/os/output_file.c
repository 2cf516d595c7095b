// SPDX-License-Identifier: MIT
#include "os/output_file.h"
#include "analysis/capture/format.h"
#include "os/memory.h"
#include "os/messages.h"

#include <sys/stat.h>
#include <unistd.h>

static char *unfinished;

static void remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
}

/* Whether the file is a capture of rawpmu's, or samples of perf's. */
static bool is_capture(const char *path)
{
	char magic[sizeof(CAPTURE_MAGIC)] = "";
	FILE *file = fopen(path, "re");
	bool same = file && fread(magic, sizeof(magic) - 1, 1, file) &&
		    (!strcmp(magic, CAPTURE_MAGIC) || !strcmp(magic, "PERFILE2"));

	if (file)
		fclose(file);
	return same;
}

static FILE *open_beside(struct output *output, mode_t mode)
{
	static bool registered;
	int fd;

	output->temporary = format_text("%s.XXXXXX", output->path);
	fd = mkstemp(output->temporary);
	if (fd < 0)
		return NULL;
	unfinished = output->temporary;
	registered = registered || !atexit(remove_unfinished);
	fchmod(fd, mode);
	return fdopen(fd, "w");
}

struct output output_open(const char *path)
{
	struct output output = { stdout, NULL, NULL };
	mode_t mask = umask(0);
	struct stat status;
	bool exists;

	umask(mask);
	if (!path || !strcmp(path, "-"))
		return output;
	exists = !stat(path, &status);
	if (exists && S_ISREG(status.st_mode) && is_capture(path))
		die(STATUS_USAGE, "%s is a capture, and writing to it would destroy it", path);
	if (exists &&
	    (!S_ISREG(status.st_mode) || !strncmp(path, "/dev/std", strlen("/dev/std")))) {
		output.path = check_allocation(strdup(path));
		output.out = fopen(path, "ae");
	} else {
		output.path = check_allocation(exists ? realpath(path, NULL) : strdup(path));
		output.out = open_beside(&output, exists ? status.st_mode & 0777 : 0666 & ~mask);
	}
	if (!output.out)
		die(STATUS_USAGE, "cannot write %s: %s", path, errno_text(errno));
	return output;
}

void output_close(struct output *output)
{
	if (!output->path)
		return;
	if ((ferror(output->out) | fclose(output->out)) ||
	    (output->temporary && rename(output->temporary, output->path)))
		die(STATUS_UNMEASURED, "cannot write %s: %s", output->path, errno_text(errno));
	unfinished = NULL;
	free(output->temporary);
	free(output->path);
}
