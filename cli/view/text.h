/* SPDX-License-Identifier: MIT */
/* Text for a terminal. */
#ifndef CLI_VIEW_TEXT_H
#define CLI_VIEW_TEXT_H

#include "common/support/text.h"

#include <stdio.h>

/* fprintf() that replaces control characters, so that a name cannot drive the terminal. */
void print_safely(FILE *out, const char *format, ...) PRINTF(2);
/* Wraps at 100 columns. Later lines are indented as far as @lead is long. */
void print_paragraph(FILE *out, const char *lead, const char *text);
/* Prints each line of @lines as a paragraph, after @lead. */
void print_lines(FILE *out, const char *lead, const char *lines);

/* A number as text, returned by value. */
struct cell {
	char text[48];
};

/* With commas between thousands, and "-" for RAWPMU_NO_COUNT or NaN. */
struct cell count_cell(int64_t count);
struct cell number_cell(double value);
/* With three significant digits and a unit. */
struct cell time_cell(double ns);

/* A table is printed when it is whole, since the columns are as wide as their widest cell. */
struct grid {
	const char *alignment; /* A letter for each column: l or r. */
	char **cells;
	size_t count;
};

void grid_add(struct grid *grid, const char *format, ...) PRINTF(2);
#define grid_add_unless(blank, grid, ...) \
	((blank) ? grid_add(grid, "%s", "") : grid_add(grid, __VA_ARGS__))
/* Adds several cells at once, divided by '|'. It is not for users' text, which may hold one. */
void grid_headings(struct grid *grid, const char *headings);
/* Prints the table, and frees its cells. */
void grid_print(struct grid *grid, FILE *out, const char *indent);

#endif
