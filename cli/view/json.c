// SPDX-License-Identifier: MIT
#include "view/json.h"
#include "common/support/text.h"
#include "os/memory.h"

#include <inttypes.h>
#include <math.h>

/* '<' is escaped too, so that the text is safe inside a page's <script>. */
static void write_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	while (*text) {
		size_t length = utf8_length(text);

		if (!length)
			fputs("\\ufffd", out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else if ((unsigned char)*text < ' ' || *text == '<' || *text == 0x7f)
			fprintf(out, "\\u%04x", *text);
		else
			fwrite_unlocked(text, 1, length, out);
		text += MAX(length, 1);
	}
	putc_unlocked('"', out);
}

static void new_line(const struct json *json)
{
	if (!json->one_line)
		fprintf(json->out, "\n%*s", 2 * json->depth, "");
}

static void start_value(struct json *json, const char *key)
{
	if (json->depth) {
		fputs_unlocked(json->has_member ? "," : "", json->out);
		new_line(json);
	}
	json->has_member = true;
	if (!key)
		return;
	write_string(json->out, key);
	fputs_unlocked(json->one_line ? ":" : ": ", json->out);
}

static void open_value(struct json *json, const char *key, const char brackets[2])
{
	start_value(json, key);
	putc_unlocked(brackets[0], json->out);
	json->closers[json->depth++] = brackets[1];
	json->has_member = false;
}

void json_object(struct json *json, const char *key)
{
	open_value(json, key, "{}");
}

void json_array(struct json *json, const char *key)
{
	open_value(json, key, "[]");
}

void json_close(struct json *json)
{
	json->depth--;
	if (json->has_member)
		new_line(json);
	putc_unlocked(json->closers[json->depth], json->out);
	json->has_member = true;
	if (!json->depth)
		putc_unlocked('\n', json->out);
}

static void write_plain(struct json *json, const char *key, const char *text)
{
	start_value(json, key);
	fputs_unlocked(text, json->out);
}

void json_null(struct json *json, const char *key)
{
	write_plain(json, key, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
	write_plain(json, key, value ? "true" : "false");
}

void json_string(struct json *json, const char *key, const char *value)
{
	write_plain(json, key, value ? "" : "null");
	if (value)
		write_string(json->out, value);
}

void json_count(struct json *json, const char *key, int64_t value)
{
	write_plain(json, key, value == RAWPMU_NO_COUNT ? "null" : "");
	if (value != RAWPMU_NO_COUNT)
		fprintf(json->out, "%" PRId64, value);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	start_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json_number(struct json *json, const char *key, double value)
{
	write_plain(json, key, isfinite(value) ? "" : "null");
	/* Adding zero turns -0 into 0. */
	if (isfinite(value))
		fprintf(json->out, "%.15g", value + 0.0);
}

void json_hex(struct json *json, const char *key, uint64_t value, bool present)
{
	write_plain(json, key, present ? "" : "null");
	if (present)
		fprintf(json->out, "\"0x%" PRIx64 "\"", value);
}

void json_lines(struct json *json, const char *key, const char *text)
{
	char *copy = check_allocation(strdup(text)), *rest;

	json_array(json, key);
	for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		json_string(json, NULL, line);
	json_close(json);
	free(copy);
}
