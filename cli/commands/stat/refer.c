// SPDX-License-Identifier: MIT
#include "commands/stat/refer.h"
#include "options/options.h"
#include "os/memory.h"
#include "os/messages.h"

void refer_to_perf(const char *format, ...)
{
	SCOPED_BUFFER(message);
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(&message, format, arguments);
	va_end(arguments);
	buffer_add(&message, "; use: perf");
	for (char **word = typed_words; *word; word++)
		add_shell_word(&message, *word);
	die(STATUS_USAGE, "%s", buffer_text(&message));
}
