// SPDX-License-Identifier: MIT
#include "commands/profile/input.h"
#include "commands/profile/run.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/child.h"
#include "os/file_limit.h"
#include "os/memory.h"
#include "os/messages.h"
#include "view/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LOG_BYTES = 16 << 20 };

/* The file has no name, so nothing is left behind however the command ends. */
static FILE *temporary_file(void)
{
	SCOPED_TEXT(path, format_text("%s/rawpmu.XXXXXX", getenv("TMPDIR") ?: "/tmp"));
	int fd = mkstemp(path);

	if (fd < 0)
		die(STATUS_UNMEASURED, "cannot make %s: %s", path, errno_text(errno));
	unlink(path);
	return check_allocation(fdopen(fd, "w+"));
}

/* A path by which a child can open a descriptor that it inherits. The caller frees it. */
static char *path_of(int fd)
{
	return format_text("/proc/self/fd/%d", fd);
}

static FILE *copy_stream(int fd, const char *path)
{
	FILE *copy = temporary_file();
	char block[1 << 16];
	ssize_t bytes;

	while ((bytes = read(fd, block, sizeof(block))) > 0)
		if (!fwrite(block, bytes, 1, copy) || fflush(copy))
			die(STATUS_UNMEASURED, "cannot keep a copy of %s in TMPDIR: %s", path,
			    errno_text(errno));
	if (bytes)
		die(STATUS_USAGE, "cannot read %s: %s", path, errno_text(errno));
	return copy;
}

void input_open(struct input *input, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct rawpmu_error error;
	struct stat status;

	*input = (struct input){ 0 };
	path = is_stdin ? "standard input" : path;
	if (fd < 0 || fstat(fd, &status))
		die(STATUS_USAGE, "cannot open %s: %s", path, errno_text(errno));
	if (isatty(fd))
		die(STATUS_USAGE, "%s is a terminal: pipe `perf record -o -` into it", path);
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
	    (is_stdin && S_ISREG(status.st_mode)))
		input->copy = copy_stream(fd, path);
	if (perf_data_open(&input->data, input->copy ? fileno(input->copy) : fd, path, &error))
		die_of(&error);
	if (S_ISREG(status.st_mode))
		input->data.provenance.written = status.st_mtime;
	close(fd);
}

static char *path_for_perf(const struct input *input)
{
	return input->copy ? path_of(fileno(input->copy)) : format_text("%s", input->data.path);
}

/* Waits for perf, and returns NULL or why it failed, which the caller frees. */
static char *wait_for_perf(struct child *perf, const char *subcommand, const char *log_path)
{
	char *log = NULL, *failure;

	if (!perf->pid)
		return format_text("perf is needed and cannot be run: " INSTALL_PERF);
	child_wait(perf, -1);
	if (!perf->status)
		return NULL;
	read_text_file(log_path, MOST_LOG_BYTES, &log, NULL);
	for (char *at = log; at && (at = strchr(at, '\n'));)
		*at = ' ';
	failure = format_text("`perf %s` failed with status %d: %.200s", subcommand, perf->status,
			      log ? trim(log) : "");
	free(log);
	return failure;
}

/* Replaces the samples with what `perf inject` makes of them. Returns as wait_for_perf() does. */
static char *inject(struct input *input, const char *option)
{
	FILE *copy = temporary_file(), *log = temporary_file();
	SCOPED_TEXT(from, path_for_perf(input));
	SCOPED_TEXT(to, path_of(fileno(copy)));
	SCOPED_TEXT(log_path, path_of(fileno(log)));
	const char *argv[] = { "perf", "inject", option, "-i", from, "-o", to, NULL };
	struct child perf = start_tool(argv, "/dev/null", log_path);
	char *failure = wait_for_perf(&perf, "inject", log_path);
	struct input injected = { .copy = copy };
	struct rawpmu_error error;

	fclose(log);
	if (!failure && perf_data_open(&injected.data, fileno(copy), input->data.path, &error))
		failure = format_text("what `perf inject` wrote cannot be read");
	if (failure) {
		input_close(&injected);
		return failure;
	}
	injected.data.provenance = input->data.provenance;
	input_close(input);
	*input = injected;
	return NULL;
}

/* perf inject would put this kernel's symbols in perf's cache as those of the recorded one. */
static char *inject_if_harmless(struct input *input, const char *option)
{
	if (input->data.provenance.same_kernel)
		return inject(input, option);
	return format_text(
		"the file is not known to be from this kernel; use `perf inject %s` where it was recorded",
		option);
}

static void decode_trace(struct input *input, struct buffer *notes)
{
	struct cell bytes = count_cell((int64_t)input->data.file.trace_bytes);
	SCOPED_TEXT(failure, inject_if_harmless(input, "--itrace=i100us"));

	if (failure)
		buffer_add_note(notes, "a hardware trace of %s bytes is left out: %s", bytes.text,
				failure);
	else
		buffer_add_note(
			notes,
			"`perf inject --itrace=i100us` made samples of a hardware trace of %s "
			"bytes, but none of code whose binary it could not find",
			bytes.text);
}

static void read_jitdump(struct input *input, struct buffer *notes)
{
	SCOPED_TEXT(failure, input->data.events->attr.use_clockid ?
				     inject_if_harmless(input, "--jit") :
				     format_text("it needs the clock of `perf record -k 1`"));

	if (failure)
		buffer_add_note(notes, "the program's jitdump was not read: %s", failure);
	else
		buffer_add_note(notes, "`perf inject --jit` has written a file for each compiled "
				       "function, beside the program's jitdump");
}

static void unwind(struct input *input, struct buffer *notes)
{
	const char *fields = input->data.has_untimed_samples ? "tid,ip,dso" : "tid,time,ip,dso";
	FILE *script = temporary_file(), *log = temporary_file();
	SCOPED_TEXT(from, path_for_perf(input));
	SCOPED_TEXT(to, path_of(fileno(script)));
	SCOPED_TEXT(log_path, path_of(fileno(log)));
	const char *argv[] = { "perf", "script",      "-i",	     from,   "-F", fields,
			       "--ns", "--no-inline", "--max-stack", "1025", NULL };
	struct child perf = start_tool(argv, to, log_path);
	SCOPED_TEXT(failure, wait_for_perf(&perf, "script", log_path));

	if (failure)
		buffer_add_note(notes, "the stacks could not all be unwound: %s", failure);
	if (unwound_read(&input->unwound, script))
		die_of_memory();
	fclose(script);
	fclose(log);
}

void input_complete(struct input *input, struct buffer *notes)
{
	if (input->data.file.trace_bytes)
		decode_trace(input, notes);
	if (input->data.has_jitdump)
		read_jitdump(input, notes);
	if (input->data.needs_unwinding)
		unwind(input, notes);
	/* Each binary stays open, and a jitdump gives one for each function. */
	allow_many_files();
}

void input_close(struct input *input)
{
	perf_data_free(&input->data);
	unwound_free(&input->unwound);
	if (input->copy)
		fclose(input->copy);
}
