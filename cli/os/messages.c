// SPDX-License-Identifier: MIT
#include "os/cli.h"
#include "view/text.h"

#include <stdarg.h>
#include <stdlib.h>

static void __attribute__((format(printf, 1, 0))) say(const char *format, va_list arguments)
{
	char line[4096];

	vsnprintf(line, sizeof(line), format, arguments);
	fflush(stdout);
	fprintf(stderr, "rawpmu%s%s: %s\n", current_command ? " " : "",
		current_command ? current_command->name : "", make_printable(line));
}

void warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

static int failure_to_keep;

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
