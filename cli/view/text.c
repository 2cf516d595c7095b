// SPDX-License-Identifier: MIT
#include "view/text.h"
#include "os/memory.h"

#include <inttypes.h>
#include <math.h>

enum { LINE_WIDTH = 100 };

/* Line breaks at either end of the format are the caller's own, and are kept. */
void print_safely(FILE *out, const char *format, ...)
{
	size_t leading = strspn(format, "\n"), length;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = make_printable(vformat_text(format, arguments));
	va_end(arguments);
	memset(text, '\n', leading);
	length = strlen(text);
	for (size_t end = strlen(format); end > leading && format[end - 1] == '\n'; end--)
		text[--length] = '\n';
	fputs(text, out);
	free(text);
}

static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (unsigned char)*text >> 6 != 2;
	return width;
}

void print_paragraph(FILE *out, const char *lead, const char *text)
{
	char *copy = make_printable(check_allocation(strdup(text))), *rest;
	int indent = width_of(lead), column = indent;

	fputs(lead, out);
	for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		if (column > indent && column + width_of(word) >= LINE_WIDTH) {
			fprintf(out, "\n%*s", indent, "");
			column = indent;
		}
		fprintf(out, "%s%s", column > indent ? " " : "", word);
		column += (column > indent) + width_of(word);
	}
	fputc('\n', out);
	free(copy);
}

void print_lines(FILE *out, const char *lead, const char *lines)
{
	char *copy = check_allocation(strdup(lines)), *rest;

	for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		print_paragraph(out, lead, line);
	free(copy);
}

struct cell count_cell(int64_t count)
{
	struct cell cell = { "-" };
	char digits[24], *to = cell.text + (count < 0);
	int length;

	if (count == RAWPMU_NO_COUNT)
		return cell;
	length = snprintf(digits, sizeof(digits), "%" PRId64, count < 0 ? -count : count);
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return cell;
}

struct cell time_cell(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct cell cell;
	size_t unit = 0;

	for (; ns >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	snprintf(cell.text, sizeof(cell.text), ns < 999.5 ? "%.3g %s" : "%.0f %s", ns, units[unit]);
	return cell;
}

struct cell number_cell(double value)
{
	struct cell cell = { "-" };
	double size = fabs(value);

	if (size < 1e18 && (size >= 1000 || value == round(value)))
		return count_cell(llround(value));
	if (!isnan(value))
		snprintf(cell.text, sizeof(cell.text),
			 size >= 1e18 || size < 0.01 ? "%.2g" :
			 size < 100		     ? "%.2f" :
						       "%.1f",
			 value);
	return cell;
}

void grid_add(struct grid *grid, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = make_printable(vformat_text(format, arguments));
	va_end(arguments);
	push(grid->cells, grid->count, text);
}

void grid_headings(struct grid *grid, const char *headings)
{
	do {
		int length = (int)strcspn(headings, "|");

		grid_add(grid, "%.*s", length, headings);
		headings += length;
	} while (*headings++);
}

void grid_print(struct grid *grid, FILE *out, const char *indent)
{
	size_t columns = strlen(grid->alignment);
	int *widths = allocate(columns, sizeof(*widths)), owed = 0;

	for (size_t i = 0; i < grid->count; i++)
		widths[i % columns] = MAX(widths[i % columns], width_of(grid->cells[i]));
	for (size_t i = 0; i < grid->count; i++) {
		size_t column = i % columns;
		int spare = widths[column] - width_of(grid->cells[i]);
		bool right = grid->alignment[column] == 'r';

		/* Padding is owed until something follows it, so that no line ends in spaces. */
		owed = (column ? owed + 2 : 0) + (right ? spare : 0);
		fputs(column ? "" : indent, out);
		if (*grid->cells[i]) {
			fprintf(out, "%*s%s", owed, "", grid->cells[i]);
			owed = 0;
		}
		owed += right ? 0 : spare;
		if (column == columns - 1 || i == grid->count - 1)
			fputc('\n', out);
		free(grid->cells[i]);
	}
	free(widths);
	free(grid->cells);
	grid->cells = NULL;
	grid->count = 0;
}
