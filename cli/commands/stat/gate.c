// SPDX-License-Identifier: MIT
#include "commands/stat/gate.h"
#include "commands/stat/targets.h"
#include "common/support/text.h"
#include "options/options.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/messages.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* perf sends the closing zero too, and programs read all five bytes. */
static const char acknowledgement[] = "ack\n";

/* A FIFO is opened both ways, so that it neither blocks nor ends between its writers. */
static int open_end(const char *name, bool is_fifo)
{
	int fd = is_fifo ? open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC) :
			   (int)number_option("--control fd:", name, 0, INT32_MAX);
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		die(STATUS_USAGE, "--control: cannot use %s%s: %s", is_fifo ? "" : "descriptor ",
		    name, errno_text(errno));
	if (is_fifo && !S_ISFIFO(file.st_mode))
		die(STATUS_USAGE, "--control: %s is not a FIFO; make one with mkfifo", name);
	return fd;
}

struct gate gate_open(struct stat_job *job)
{
	struct gate gate = { .job = job, .commands = -1, .replies = -1 };
	const char *spec = job->request->control;
	char *names, *second;
	bool is_fifo;

	if (!spec && job->request->delay_ms == UNTIL_ENABLED)
		buffer_add_note(&job->counting.notes,
				"with -D -1, only --control starts the counting");
	if (!spec)
		return gate;
	is_fifo = has_prefix(spec, "fifo:");
	if (!is_fifo && !has_prefix(spec, "fd:"))
		die(STATUS_USAGE, "--control takes fifo:PATH[,ACK] or fd:N[,ACK], not '%s'", spec);
	second = names = format_text("%s", strchr(spec, ':') + 1);
	gate.commands = open_end(strsep(&second, ","), is_fifo);
	if (second && *second)
		gate.replies = open_end(second, is_fifo);
	free(names);
	return gate;
}

void gate_reset(struct gate *gate)
{
	gate->on = gate->was_on = !gate->job->request->delay_ms;
	gate->seconds_off = 0;
	gate->off_since = seconds_now();
}

void gate_switch(struct gate *gate, bool on)
{
	if (on == gate->on)
		return;
	if (on)
		gate->seconds_off += seconds_now() - gate->off_since;
	switch_targets(gate->job, on);
	gate->off_since = seconds_now();
	gate->on = on;
	gate->was_on |= on;
}

/* As in perf, a command ends at a line break, at a zero, or where the waiting input does. */
static bool read_command(struct gate *gate, char *command, size_t size)
{
	struct pollfd input = { .fd = gate->commands, .events = POLLIN };
	size_t length = 0;
	char byte;

	while (length + 1 < size && poll(&input, 1, 0) > 0) {
		ssize_t got = read(gate->commands, &byte, 1);

		if (!got || (got < 0 && errno != EAGAIN))
			gate->commands = -1;
		if (got != 1 || (length && (byte == '\n' || !byte)))
			break;
		if (byte != '\n' && byte)
			command[length++] = byte;
	}
	command[length] = '\0';
	return length;
}

void gate_obey(struct gate *gate)
{
	struct buffer *notes = &gate->job->counting.notes;
	char line[64];

	while (gate->commands >= 0 && read_command(gate, line, sizeof(line))) {
		const char *command = trim(line);

		if (is_listed("enable,disable", ',', command))
			gate_switch(gate, same_name(command, "enable"));
		else if (!same_name(command, "ping"))
			buffer_add_note(notes, "warning: --control ignored '%s'", command);
		if (gate->replies >= 0 &&
		    write(gate->replies, acknowledgement, sizeof(acknowledgement)) < 0)
			buffer_add_note(notes, "warning: --control could not acknowledge: %s",
					errno_text(errno));
	}
}

double gate_take_time_on(struct gate *gate, double seconds)
{
	double now = seconds_now();
	double off = gate->seconds_off + (gate->on ? 0 : now - gate->off_since);
	bool was_on = gate->was_on;

	gate->job->counting.stayed_off = !was_on;
	gate->was_on = gate->on;
	gate->seconds_off = 0;
	gate->off_since = now;
	return was_on ? MAX(seconds - off, 0) : 0;
}
