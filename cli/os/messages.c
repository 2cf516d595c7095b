// SPDX-License-Identifier: MIT
#include "os/messages.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <stdio.h>
#include <stdlib.h>

static const char *command_name;
static int failure_to_keep;

void set_command_name(const char *name)
{
	command_name = name;
}

static void __attribute__((format(printf, 1, 0))) say(const char *format, va_list arguments)
{
	SCOPED_BUFFER(line);

	buffer_vadd(&line, format, arguments);
	if (line.bytes)
		make_printable(line.bytes);
	fflush(stdout);
	fprintf(stderr, "rawpmu%s%s: %s\n", command_name ? " " : "", command_name ?: "",
		buffer_text(&line));
}

void warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void keep_failure(int status)
{
	failure_to_keep = status;
}

void die(enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(failure_to_keep ? failure_to_keep : (int)status);
}

enum status status_of(const struct rawpmu_error *error)
{
	switch (error->code) {
	case EINVAL:
	case ENOENT:
	case ENOSPC:
	case ERANGE:
	case E2BIG:
	case EFBIG:
	case EISDIR:
	case EBADMSG:
	case ELOOP:
	case EOPNOTSUPP:
		return STATUS_USAGE;
	default:
		return STATUS_UNMEASURED;
	}
}

void die_of(const struct rawpmu_error *error)
{
	die(status_of(error), "%s", error->text);
}
