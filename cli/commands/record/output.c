// SPDX-License-Identifier: MIT
#include "commands/record/output.h"
#include "common/support/file.h"
#include "common/support/hash.h"
#include "common/support/text.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/messages.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* A part that is in memory gains only readings of the clock, so it is begun again this often. */
enum { LONGEST_IDLE_SECONDS = 60 };

static volatile sig_atomic_t next_file_was_asked_for;

bool is_standard_output(const struct capture_output *output)
{
	return !strcmp(output->path, "-");
}

void take_standard_output(struct capture_output *output)
{
	if (isatty(STDOUT_FILENO))
		die(STATUS_USAGE,
		    "a capture is not text: send standard output to a file or a pipe");
	output->writer.fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (output->writer.fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		die(STATUS_UNMEASURED, "cannot write to standard output: %s", errno_text(errno));
}

static int open_file(struct capture_output *output)
{
	struct stat status;
	int fd;

	if (stat(output->path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	output->earlier = realpath(output->path, NULL);
	if (!output->earlier)
		return -1;
	output->temporary = format_text("%s.XXXXXX", output->earlier);
	fd = mkostemp(output->temporary, O_CLOEXEC);
	if (fd >= 0)
		fchmod(fd, status.st_mode & 0777);
	return fd;
}

/* Not SIG_IGN, which the command would inherit. */
static void let_the_write_fail(int signal)
{
	(void)signal;
}

static void ask_for_next_file(int signal)
{
	(void)signal;
	next_file_was_asked_for = true;
}

void catch_rotation_signal(void)
{
	sigaction(SIGUSR2,
		  &(struct sigaction){ .sa_handler = ask_for_next_file, .sa_flags = SA_RESTART },
		  NULL);
}

static struct origin_payload make_origin(bool runs_command)
{
	struct origin_payload origin = {
		.recorder = hash_of(hash_of(__builtin_ia32_rdtsc()) + getpid()) | 1
	};
	char boot[64];

	if (runs_command || !read_setting(boot, sizeof(boot), "/proc/sys/kernel/random/boot_id"))
		*boot = 0;
	origin.timebase = *boot ? 0 : origin.recorder;
	for (const char *at = boot; *at; at++)
		origin.timebase = hash_of(origin.timebase + *at) | 1;
	return origin;
}

static void begin_file(struct capture_output *output, int fd)
{
	output->begun_at = seconds_now();
	output->origin.part = output->files;
	output->origin.unix_ns = (uint64_t)(clock_seconds(CLOCK_REALTIME) * 1e9);
	writer_continue(&output->writer, fd);
	writer_add_origin(&output->writer, &output->origin);
}

static void begin_part(struct capture_output *output)
{
	int fd = memfd_create("rawpmu", MFD_CLOEXEC);

	if (fd < 0)
		output->writer.failure = errno;
	output->before = output->writer;
	output->is_in_memory = true;
	begin_file(output, fd);
}

static bool names_a_folder(const struct capture_output *output)
{
	struct stat status;

	return output->rotation.bytes || output->rotation.seconds || output->rotation.keep ||
	       (*output->path && strchr(output->path, 0)[-1] == '/') ||
	       (!is_standard_output(output) && !stat(output->path, &status) &&
		S_ISDIR(status.st_mode));
}

/* After SIGUSR2, NAME.rawpmu goes on in NAME.000002.rawpmu. */
static struct parts parts_beside(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
		   *dot = strrchr(name, '.');
	size_t length = dot && same_name(dot, CAPTURE_EXTENSION) ? (size_t)(dot - name) :
								   strlen(name);

	return (struct parts){ format_text("%.*s.", (int)(name - path), path),
			       format_text("%.*s.", (int)length, name), .number = 1 };
}

void open_output(struct capture_output *output, bool runs_command)
{
	struct sigaction before;
	struct stat status;
	int fd;

	if (!sigaction(SIGPIPE, NULL, &before) && before.sa_handler == SIG_DFL)
		signal(SIGPIPE, let_the_write_fail);
	output->origin = make_origin(runs_command);
	output->is_folder = names_a_folder(output);
	if (output->is_folder) {
		prepare_folder(output->path);
		output->parts = (struct parts){ format_text("%s", output->path),
						format_text("%s", ""),
						.keep = output->rotation.keep };
		begin_part(output);
		return;
	}
	fd = is_standard_output(output) ? output->writer.fd : open_file(output);
	if (fd < 0)
		die(STATUS_USAGE, "cannot write %s: %s", output->path, errno_text(errno));
	if (!is_standard_output(output) && !fstat(fd, &status) && S_ISREG(status.st_mode))
		output->parts = parts_beside(output->path);
	begin_file(output, fd);
	output->files = 1;
}

static void forget_names(struct capture_output *output)
{
	free(output->earlier);
	free(output->temporary);
	output->earlier = output->temporary = NULL;
}

static void displace_earlier_capture(struct capture_output *output)
{
	char *old;

	if (!output->earlier || (!output->writer.passes && !output->writer.dropped))
		return;
	old = format_text("%s.old", output->earlier);
	if ((rename(output->earlier, old) && errno != ENOENT) ||
	    rename(output->temporary, output->earlier)) {
		warn("cannot move %s aside: %s", output->path, errno_text(errno));
		output->path = output->temporary;
		output->temporary = NULL;
	}
	free(old);
	forget_names(output);
}

/* If the part cannot be stored, the totals go back to what the earlier files hold. */
static void store_part(struct capture_output *output)
{
	struct capture_writer *writer = &output->writer;
	int fd = open_next_part(&output->parts);
	off_t copied = 0;

	while (fd >= 0 && copied < (off_t)writer->bytes &&
	       sendfile(fd, writer->fd, &copied, writer->bytes) > 0)
		;
	if (copied == (off_t)writer->bytes) {
		close(writer->fd);
		writer->fd = fd;
		output->is_in_memory = false;
		output->files++;
		return;
	}
	output->before.failure = errno;
	output->before.fd = writer->fd;
	output->before.columns = writer->columns;
	output->before.described = writer->described;
	output->before.has_news = false;
	*writer = output->before;
	if (fd >= 0) {
		close(fd);
		remove_last_part(&output->parts);
	}
}

void settle_output(struct capture_output *output)
{
	if (output->is_in_memory && output->writer.has_news)
		store_part(output);
	displace_earlier_capture(output);
}

bool next_file_is_due(struct capture_output *output)
{
	const struct rotation *limits = &output->rotation;
	const struct capture_writer *writer = &output->writer;
	double age = seconds_now() - output->begun_at;
	bool was_asked_for = next_file_was_asked_for, is_large;

	if (was_asked_for)
		next_file_was_asked_for = false;
	if (was_asked_for && !output->parts.folder)
		warn("SIGUSR2 is ignored, since the capture does not go to a file or a folder");
	if (!output->parts.folder || writer->failure)
		return false;
	/* Descriptions alone can exceed a small size, and must not set off file after file. */
	is_large = limits->bytes && writer->bytes >= limits->bytes &&
		   writer->passes > output->before.passes;
	return was_asked_for || is_large || (limits->seconds && age >= limits->seconds) ||
	       (output->is_in_memory && age >= LONGEST_IDLE_SECONDS) ||
	       (output->is_folder && writer->streams == CAPTURE_MAX_STREAMS);
}

static void end_file(struct capture_output *output)
{
	struct capture_writer *writer = &output->writer;

	settle_output(output);
	writer_finish(writer);
	if (close(writer->fd) && !writer->failure)
		writer->failure = errno;
}

bool begin_next_file(struct capture_output *output)
{
	settle_output(output);
	if (output->writer.failure || output->earlier ||
	    !(output->is_in_memory || output->writer.has_news))
		return false;
	end_file(output);
	begin_part(output);
	return true;
}

bool close_output(struct capture_output *output)
{
	end_file(output);
	free(output->parts.folder);
	free(output->parts.prefix);
	if (!output->earlier)
		return output->files;
	unlink(output->temporary);
	forget_names(output);
	return false;
}

void discard_output(struct capture_output *output)
{
	bool is_regular_file = output->parts.folder && !output->is_folder;

	if (close_output(output) && is_regular_file)
		unlink(output->path);
}
