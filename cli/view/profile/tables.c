// SPDX-License-Identifier: MIT
#include "view/profile/tables.h"
#include "analysis/profile/judge.h"
#include "os/memory.h"
#include "view/json.h"
#include "view/profile/wording.h"
#include "view/text.h"

#include <math.h>

#define LEAST_SHARE_SHOWN 0.001
/* The table of the user's own lines is shown if it puts this many of the samples elsewhere. */
#define LEAST_SHARE_MOVED 0.05

/* With a tail, each event has its share there, its typical share, and the extra in a pass. */
enum { MOST_CELLS = 3 };

static unsigned int cells_per_event(const struct profile *p)
{
	return p->join->slowest ? MOST_CELLS : 1;
}

/* Returns a key that sorts larger shares first, and NaN last. */
static uint64_t descending(double share)
{
	return (uint64_t)((1 - fmax(share, 0)) * 0x1p40);
}

static void sort_rows(struct pair *rows, size_t count)
{
	if (sort_by_key(rows, count))
		die_of_memory();
}

/* From 0 to 1, in the order of the row's share, or with a tail, of its extra in a pass. */
static double rank_of_row(const struct profile *p, const struct tally *tally, size_t row,
			  unsigned int column)
{
	struct extra whole = extra_of(p, &p->by_frame, ROOT_FRAME, column);
	double both = whole.per_pass[CHOSEN] + whole.per_pass[TYPICAL];

	if (isnan(both))
		return share_of(p, tally, row, column, CHOSEN);
	return (1 + extra_of(p, tally, row, column).value / both) / 2;
}

/*
 * Chooses the @most rows that rank highest in any event, and orders them by the first event, or
 * with a tail by cycles. The rows are the values of *@rows, which the caller frees. Returns their
 * count.
 */
static size_t choose_rows(const struct profile *p, const struct tally *tally, size_t most,
			  double least_share, struct pair **rows)
{
	unsigned int ordering = p->join->slowest ? ranking_column(p) : 0;
	size_t count = 0;

	*rows = allocate(tally->rows, sizeof(**rows));
	for (size_t row = 0; row < tally->rows; row++) {
		double highest = 0;

		for (unsigned int column = 0; column < p->data->column_count; column++)
			highest = fmax(highest, rank_of_row(p, tally, row, column));
		if (fmax(largest_share(p, tally, row, CHOSEN),
			 largest_share(p, tally, row, TYPICAL)) > least_share)
			(*rows)[count++] = (struct pair){ descending(highest), row };
	}
	sort_rows(*rows, count);
	count = MIN(count, most);
	for (size_t i = 0; i < count; i++)
		(*rows)[i].key = descending(rank_of_row(p, tally, (*rows)[i].value, ordering));
	sort_rows(*rows, count);
	return count;
}

/* Returns NULL for a row of the table of functions. */
static const struct line *line_of_row(const struct profile *p, const struct tally *tally,
				      size_t row)
{
	return tally != &p->by_function ? &p->places.lines[row] : NULL;
}

static const struct function *function_of_row(const struct profile *p, const struct tally *tally,
					      size_t row)
{
	const struct line *line = line_of_row(p, tally, row);

	return &p->places.functions[line ? (size_t)line->function : row];
}

enum { ABOVE_CYCLES = 1, ABOVE_TYPICAL = 2, WITHIN_NOISE = 4 };

/* Returns the mark that the cell carries. */
static unsigned int add_extra(struct grid *grid, struct extra extra)
{
	struct cell size =
		number_cell(fabs(extra.value) < 100 ? fabs(extra.value) : round(fabs(extra.value)));

	if (isnan(extra.value)) {
		grid_add(grid, "-");
		return 0;
	}
	grid_add(grid, extra.significant ? "%c%s " : "(%c%s)", extra.value < 0 ? '-' : '+',
		 size.text);
	return extra.significant ? 0 : WITHIN_NOISE;
}

/* Adds a cell for each event and set. Returns the marks that those cells carry. */
static unsigned int add_shares(struct grid *grid, const struct profile *p,
			       const struct tally *tally, size_t row)
{
	static const char *const signs[] = { "", "* ", "+ ", "*+ " };
	unsigned int used = 0;

	for (unsigned int column = 0; column < p->data->column_count; column++) {
		unsigned int marks = (is_above_cycles(p, tally, row, column) ? ABOVE_CYCLES : 0) |
				     (is_above_typical(p, tally, row, column) ? ABOVE_TYPICAL : 0);

		for (unsigned int set = 0; set < MIN(cells_per_event(p), SETS); set++) {
			double share = share_of(p, tally, row, column, set);

			if (isnan(share))
				grid_add(grid, "-");
			else
				grid_add(grid, "%s%5.1f%%", signs[set == CHOSEN ? marks : 0],
					 100 * share);
		}
		used |= marks;
		if (p->join->slowest)
			used |= add_extra(grid, extra_of(p, tally, row, column));
	}
	return used;
}

/* Returns the marks that the table carries, so that only those get a legend. */
static unsigned int print_table(FILE *out, const struct profile *p, const struct tally *tally,
				size_t most)
{
	char alignment[MAX_SHOWN_EVENTS * MOST_CELLS + 3] = "";
	size_t shares = (size_t)p->data->column_count * cells_per_event(p);
	struct grid grid = { .alignment = alignment };
	struct pair *rows;
	size_t count = choose_rows(p, tally, most, LEAST_SHARE_SHOWN, &rows);
	unsigned int marks = 0;

	memset(alignment, 'r', shares);
	memset(alignment + shares, 'l', 2);
	for (unsigned int column = 0; count && column < p->data->column_count; column++) {
		grid_add(&grid, "%s", p->data->columns[column]->name);
		if (p->join->slowest)
			grid_headings(&grid, "typical|extra a pass");
	}
	if (count)
		grid_headings(&grid, tally == &p->by_function ? "binary|function" :
				     tally == &p->by_line     ? "line|function" :
								"own line|function");
	for (size_t i = 0; i < count; i++) {
		const struct line *line = line_of_row(p, tally, rows[i].value);
		const struct function *function = function_of_row(p, tally, rows[i].value);

		marks |= add_shares(&grid, p, tally, rows[i].value);
		if (line)
			grid_add(&grid, "%s:%d", basename(line->file), line->number);
		else
			grid_add(&grid, "%s", p->places.binaries[function->binary].name);
		grid_add(&grid, "%s", function->short_name);
	}
	if (count) {
		fputs("\n", out);
		grid_print(&grid, out, "  ");
	}
	free(rows);
	return marks;
}

static bool own_lines_differ(const struct profile *p)
{
	double samples = 0;

	for (unsigned int column = 0; column < p->data->column_count; column++)
		samples += (double)total_of(p, column, CHOSEN)->samples;
	return (double)p->moved_samples > LEAST_SHARE_MOVED * samples;
}

void print_profile(FILE *out, const struct profile *p, const char *notes, size_t most_rows)
{
	char *description = describe_profile(p);
	unsigned int marks;

	print_lines(out, "", description);
	free(description);
	marks = print_table(out, p, &p->by_function, most_rows);
	marks |= print_table(out, p, &p->by_line, most_rows);
	if (own_lines_differ(p))
		marks |= print_table(out, p, &p->by_own_line, most_rows);
	fputs("\n", out);
	if (marks & ABOVE_CYCLES)
		fputs("* well above its share of cycles\n", out);
	if (marks & ABOVE_TYPICAL)
		fputs("+ well above its share in typical passes\n", out);
	if (marks & WITHIN_NOISE)
		fputs("() could be chance\n", out);
	if (p->join->slowest) {
		char *verdict = tail_verdict(p);

		print_paragraph(out, "", verdict);
		free(verdict);
	}
	print_lines(out, "Note: ", notes);
}

static void json_shares(struct json *json, const struct profile *p, const struct tally *tally,
			size_t row)
{
	json_array(json, "events");
	for (unsigned int column = 0; column < p->data->column_count; column++) {
		struct extra extra = extra_of(p, tally, row, column);

		json_object(json, NULL);
		json_number(json, "share", share_of(p, tally, row, column, CHOSEN));
		json_unsigned(json, "samples", amount_at(p, tally, row, column, CHOSEN)->samples);
		json_bool(json, "above_cycles", is_above_cycles(p, tally, row, column));
		json_number(json, "typical_share", share_of(p, tally, row, column, TYPICAL));
		json_bool(json, "above_typical", is_above_typical(p, tally, row, column));
		json_number(json, "extra_per_pass", extra.value);
		json_number(json, "extra_error", extra.error);
		json_bool(json, "extra_significant", extra.significant);
		json_close(json);
	}
	json_close(json);
}

static void json_table(struct json *json, const char *key, const struct profile *p,
		       const struct tally *tally)
{
	struct pair *rows;
	size_t count = choose_rows(p, tally, SIZE_MAX, 0, &rows);

	json_array(json, key);
	for (size_t i = 0; i < count; i++) {
		const struct line *line = line_of_row(p, tally, rows[i].value);
		const struct function *function = function_of_row(p, tally, rows[i].value);

		json_object(json, NULL);
		json_string(json, "function", function->named ? function->name : NULL);
		json_string(json, "short_name", function->named ? function->short_name : NULL);
		json_string(json, "binary", p->places.binaries[function->binary].mapping.path);
		if (line) {
			json_string(json, "file", line->file);
			json_count(json, "line", line->number);
		}
		json_shares(json, p, tally, rows[i].value);
		json_close(json);
	}
	json_close(json);
	free(rows);
}

static int64_t count_if(bool known, uint64_t count)
{
	return known ? (int64_t)count : RAWPMU_NO_COUNT;
}

static void json_events(struct json *json, const struct profile *p)
{
	json_array(json, "events");
	for (unsigned int column = 0; column < p->data->column_count; column++) {
		const struct sampled_event *event = p->data->columns[column];

		json_object(json, NULL);
		json_string(json, "event", event->name);
		json_string(json, "modes", modes_name(event->modes));
		json_bool(json, "precise", is_sampled_precisely(event));
		json_unsigned(json, "all_samples", p->all_samples[column]);
		json_unsigned(json, "samples", total_of(p, column, CHOSEN)->samples);
		json_count(json, "typical_samples",
			   count_if(p->join->slowest, total_of(p, column, TYPICAL)->samples));
		json_close(json);
	}
	json_close(json);
}

void json_profile(FILE *out, const struct profile *p, const char *notes)
{
	SCOPED_TEXT(headline, p->join->slowest ? tail_verdict(p) : NULL);
	struct json json = { .out = out };

	json_object(&json, NULL);
	json_string(&json, "path", p->data->path);
	json_string(&json, "region", p->join->region);
	json_count(&json, "passes", count_if(p->join->region, p->join->passes[CHOSEN]));
	json_count(&json, "typical_passes", count_if(p->join->slowest, p->join->passes[TYPICAL]));
	json_count(&json, "least_cycles",
		   count_if(p->join->slowest && p->join->passes[CHOSEN], p->join->least_cycles));
	json_unsigned(&json, "lost_samples", p->data->lost);
	json_bool(&json, "conclusive", profile_is_conclusive(p));
	json_string(&json, "headline", headline);
	json_events(&json, p);
	json_table(&json, "functions", p, &p->by_function);
	json_table(&json, "lines", p, &p->by_line);
	json_table(&json, "own_lines", p, &p->by_own_line);
	json_lines(&json, "notes", notes);
	json_close(&json);
}
