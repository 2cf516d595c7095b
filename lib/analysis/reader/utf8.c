// SPDX-License-Identifier: MIT
#include "analysis/reader/utf8.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

char *as_utf8(const char *text)
{
	struct buffer valid = { 0 };

	while (*text) {
		size_t length = utf8_length(text);

		if (length)
			buffer_add(&valid, "%.*s", (int)length, text);
		else
			buffer_add(&valid, "\\x%02x", (unsigned char)*text);
		text += length ?: 1;
	}
	return buffer_take(&valid);
}
