// SPDX-License-Identifier: MIT
/* The tables of functions and lines, as text and as JSON. */
#include "commands/profile/profile.h"

#include <math.h>

#define LEAST_SHARE_SHOWN 0.001

static unsigned int set_count(const struct profile *p)
{
	return p->slowest ? SETS : 1;
}

static uint64_t descending(double share)
{
	return (uint64_t)((1 - fmax(share, 0)) * 0x1p40);
}

/* The @most rows with the largest share of any event, in the order of the first event's. */
static size_t choose_rows(const struct profile *p, const struct tally *tally, size_t most,
			  double least_share, struct pair **rows)
{
	size_t count = 0;

	*rows = allocate(tally->rows + 1, sizeof(**rows));
	for (size_t row = 0; row < tally->rows; row++) {
		double largest = 0;

		for (unsigned int column = 0; column < p->data.column_count; column++)
			for (unsigned int set = 0; set < set_count(p); set++)
				largest = fmax(largest, share_of(p, tally, row, column, set));
		if (largest > least_share)
			(*rows)[count++] = (struct pair){ descending(largest), row };
	}
	sort_by_key(*rows, count);
	count = MIN(count, most);
	for (size_t i = 0; i < count; i++)
		(*rows)[i].key = descending(share_of(p, tally, (*rows)[i].value, 0, CHOSEN));
	sort_by_key(*rows, count);
	return count;
}

char *describe_profile(const struct profile *p)
{
	char *text;
	size_t bytes;
	FILE *out = check_allocation(open_memstream(&text, &bytes));

	if (p->region)
		print_safely(out, "Region %s: ", p->region);
	if (p->slowest)
		fprintf(out,
			"the slowest %s of %s passes, which took %s user-mode cycles or more\n",
			count_cell((int64_t)p->passes[CHOSEN]).text,
			count_cell((int64_t)(p->passes[CHOSEN] + p->passes[TYPICAL])).text,
			count_cell(p->passes[CHOSEN] ? p->least_cycles : RAWPMU_NO_COUNT).text);
	else if (p->region)
		fprintf(out, "%s passes\n", count_cell((int64_t)p->passes[CHOSEN]).text);
	for (unsigned int column = 0; column < p->data.column_count; column++) {
		const struct sampled_event *event = p->data.columns[column];

		print_safely(out, "%s: %s %ssamples", event->name,
			     count_cell((int64_t)p->all_samples[column]).text,
			     event->attr.precise_ip > 1 ? "precise " : "");
		if (p->region)
			fprintf(out, ", %s in %s",
				count_cell((int64_t)total_of(p, column, CHOSEN)->samples).text,
				p->slowest ? "the tail" : "the passes");
		if (p->slowest)
			fprintf(out, ", %s in typical passes",
				count_cell((int64_t)total_of(p, column, TYPICAL)->samples).text);
		fputs("\n", out);
	}
	fclose(out);
	return check_allocation(text);
}

enum { ABOVE_CYCLES = 1, ABOVE_TYPICAL = 2 };

/* Returns the marks that it used. */
static unsigned int add_shares(struct grid *grid, const struct profile *p,
			       const struct tally *tally, size_t row)
{
	static const char *const signs[] = { "", "* ", "+ ", "*+ " };
	unsigned int used = 0;

	for (unsigned int column = 0; column < p->data.column_count; column++) {
		unsigned int marks = (is_above_cycles(p, tally, row, column) ? ABOVE_CYCLES : 0) |
				     (is_above_typical(p, tally, row, column) ? ABOVE_TYPICAL : 0);

		for (unsigned int set = 0; set < set_count(p); set++) {
			double share = share_of(p, tally, row, column, set);

			if (isnan(share))
				grid_add(grid, "-");
			else
				grid_add(grid, "%s%5.1f%%", signs[set == CHOSEN ? marks : 0],
					 100 * share);
		}
		used |= marks;
	}
	return used;
}

static unsigned int print_table(FILE *out, const struct profile *p, const struct tally *tally,
				size_t most)
{
	char alignment[MAX_SAMPLED * SETS + 3] = "";
	size_t shares = (size_t)p->data.column_count * set_count(p);
	struct grid grid = { .alignment = alignment };
	struct pair *rows;
	size_t count = choose_rows(p, tally, most, LEAST_SHARE_SHOWN, &rows);
	unsigned int marks = 0;

	memset(alignment, 'r', shares);
	memset(alignment + shares, 'l', 2);
	for (size_t i = 0; count && i < shares; i++)
		grid_add(&grid, "%s",
			 i % set_count(p) ? "typical" : p->data.columns[i / set_count(p)]->name);
	if (count)
		grid_headings(&grid, tally == &p->by_line ? "line|function" : "binary|function");
	for (size_t i = 0; i < count; i++) {
		const struct line *line = tally == &p->by_line ? &p->places.lines[rows[i].value] :
								 NULL;
		const struct function *function =
			&p->places.functions[line ? line->function : rows[i].value];

		marks |= add_shares(&grid, p, tally, rows[i].value);
		if (line)
			grid_add(&grid, "%s:%d", basename(line->file), line->number);
		else
			grid_add(&grid, "%s", p->places.binaries[function->binary].name);
		grid_add(&grid, "%s", function->name);
	}
	if (count) {
		fputs("\n", out);
		grid_print(&grid, out, "  ");
	}
	free(rows);
	return marks;
}

void print_profile(FILE *out, const struct profile *p, size_t most_rows)
{
	char *description = describe_profile(p);
	unsigned int marks;

	print_lines(out, "", description);
	free(description);
	marks = print_table(out, p, &p->by_function, most_rows);
	marks |= print_table(out, p, &p->by_line, most_rows);
	fputs("\n", out);
	if (marks & ABOVE_CYCLES)
		fputs("* well above its share of cycles\n", out);
	if (marks & ABOVE_TYPICAL)
		fputs("+ well above its share in typical passes\n", out);
	if (p->slowest)
		print_paragraph(out, "", tail_verdict(p).text);
	print_lines(out, "Note: ", p->notes);
}

static void json_shares(struct json *json, const struct profile *p, const struct tally *tally,
			size_t row)
{
	json_array(json, "events");
	for (unsigned int column = 0; column < p->data.column_count; column++) {
		json_object(json, NULL);
		json_number(json, "share", share_of(p, tally, row, column, CHOSEN));
		json_unsigned(json, "samples", amount_at(p, tally, row, column, CHOSEN)->samples);
		json_bool(json, "above_cycles", is_above_cycles(p, tally, row, column));
		json_number(json, "typical_share", share_of(p, tally, row, column, TYPICAL));
		json_bool(json, "above_typical", is_above_typical(p, tally, row, column));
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
		const struct line *line = tally == &p->by_line ? &p->places.lines[rows[i].value] :
								 NULL;
		const struct function *function =
			&p->places.functions[line ? line->function : rows[i].value];

		json_object(json, NULL);
		json_string(json, "function", function->named ? function->name : NULL);
		json_string(json, "binary", p->places.binaries[function->binary].first.path);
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

void json_profile(FILE *out, const struct profile *p)
{
	struct json json = { .out = out };

	json_object(&json, NULL);
	json_string(&json, "path", p->path);
	json_string(&json, "region", p->region);
	json_count(&json, "passes", count_if(p->region, p->passes[CHOSEN]));
	json_count(&json, "typical_passes", count_if(p->slowest, p->passes[TYPICAL]));
	json_count(&json, "least_cycles",
		   count_if(p->slowest && p->passes[CHOSEN], p->least_cycles));
	json_unsigned(&json, "lost_samples", p->data.lost);
	json_bool(&json, "conclusive", !p->inconclusive);
	json_array(&json, "events");
	for (unsigned int column = 0; column < p->data.column_count; column++) {
		const struct sampled_event *event = p->data.columns[column];

		json_object(&json, NULL);
		json_string(&json, "event", event->name);
		json_string(&json, "modes", modes_name(event->modes));
		json_bool(&json, "precise", event->attr.precise_ip > 1);
		json_unsigned(&json, "all_samples", p->all_samples[column]);
		json_unsigned(&json, "samples", total_of(p, column, CHOSEN)->samples);
		json_count(&json, "typical_samples",
			   count_if(p->slowest, total_of(p, column, TYPICAL)->samples));
		json_close(&json);
	}
	json_close(&json);
	json_table(&json, "functions", p, &p->by_function);
	json_table(&json, "lines", p, &p->by_line);
	json_lines(&json, "notes", p->notes);
	json_close(&json);
}
