// SPDX-License-Identifier: MIT
#include "commands/top/show.h"
#include "common/support/array.h"
#include "view/metric.h"
#include "view/provenance.h"

#include <math.h>
#include <unistd.h>

static const percentile_t percentiles[] = { PERCENTILE(50), PERCENTILE(99), PERCENTILE(99.9),
					    PERCENTILE(100) };

/* One group of one region. */
struct entry {
	const struct tally *tally;
	const struct region_tally *whole;
	const struct group_tally *group;
	struct captured_region region;
	double rate;
};

static void each_entry(const struct tally *tally, double seconds,
		       void (*show)(const struct entry *entry, void *data), void *data)
{
	for (size_t i = 0; i < tally->region_count; i++) {
		const struct region_tally *whole = tally->regions[i];

		for_each_item(group, whole->groups, whole->group_count) {
			struct entry entry = { tally, whole, group,
					       region_of_group(tally, whole, group),
					       group->made / seconds };

			show(&entry, data);
			free(entry.region.title);
		}
	}
}

/* Why the rate is an estimate, or NULL if every pass was counted. */
static const char *rate_doubt(const struct entry *e)
{
	if (e->tally->losses.loss_unknown)
		return "a rate leaves out the passes that were lost without being counted";
	if (e->whole->is_sampled)
		return "a sampled region's rate is scaled up; its other figures are of the "
		       "recorded passes";
	if (e->region.dropped && query_selects(e->tally->query))
		return "a rate includes a share of the region's dropped passes";
	return NULL;
}

static double share_disturbed(const struct entry *e)
{
	return e->region.flags_known && e->group->passes ?
		       (double)e->group->disturbed / (double)e->group->passes :
		       NAN;
}

struct screen {
	struct grid grid;
	struct buffer footnotes;
};

/* @doubt is NULL for an exact figure. */
static void add_figure(struct screen *screen, struct cell figure, const char *doubt)
{
	grid_add(&screen->grid, "%s%s", doubt ? "~" : "", figure.text);
	if (doubt)
		buffer_add_note(&screen->footnotes, "%s", doubt);
}

static void add_rows(const struct entry *e, void *data)
{
	const struct captured_region *region = &e->region;
	struct screen *screen = data;
	struct grid *grid = &screen->grid;

	for (unsigned int row = 0; row < region->rows; row++) {
		struct row_tally *figures = &e->group->rows[row];

		grid_add(grid, "%s%s", row ? "  " : "",
			 row ? row_name(region, row) : region_title(region));
		if (row)
			grid_headings(grid, "");
		else
			add_figure(screen, number_cell(round(e->rate)), rate_doubt(e));
		for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++) {
			struct bounded_time time =
				times_percentile(&figures->times, percentiles[p]);

			add_figure(screen, count_cell(time.ns),
				   time.error ? "a percentile is within 0.025%" : NULL);
		}
		grid_add(grid, "%s", metric_cell(&e->whole->ipc, row_ipc(e->whole, figures)).text);
		if (row) {
			grid_headings(grid, "||");
			continue;
		}
		grid_add(grid, isnan(share_disturbed(e)) ? "unknown" : "%.2f%%",
			 100 * share_disturbed(e));
		grid_add(grid, "%s",
			 dropped_cell(region->dropped, e->tally->losses.loss_unknown).text);
		grid_add(grid, "%s%s", stream_value(region->first, "backend"),
			 region->first->cpu.emulated ? ", emulated" : "");
	}
}

void show_table(const struct tally *tally, double seconds)
{
	struct screen screen = { .grid.alignment = "lrrrrrrrrl" };

	grid_headings(&screen.grid, "region|passes/s|p50 ns|p99 ns|p99.9 ns|max ns|"
				    "IPC|disturbed|dropped|backend");
	each_entry(tally, seconds, add_rows, &screen);
	fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
	grid_print(&screen.grid, stdout, "");
	print_lines(stdout, "~ ", buffer_text(&screen.footnotes));
	buffer_free(&screen.footnotes);
}

static void json_row(struct json *json, const struct entry *e, unsigned int row)
{
	struct row_tally *figures = &e->group->rows[row];
	struct bounded_time times[ARRAY_SIZE(percentiles)];

	json_object(json, "ns");
	for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++) {
		times[p] = times_percentile(&figures->times, percentiles[p]);
		json_count(json, percentile_name(percentiles[p]).text, times[p].ns);
	}
	json_close(json);
	json_object(json, "ns_error");
	for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++)
		json_count(json, percentile_name(percentiles[p]).text, times[p].error);
	json_close(json);
	json_number(json, "ipc", row_ipc(e->whole, figures));
}

static void json_entry(const struct entry *e, void *data)
{
	struct json *json = data;

	json_object(json, NULL);
	json_provenance(json, &e->tally->losses, &e->region, NULL);
	json_unsigned(json, "passes", e->group->passes);
	json_unsigned(json, "dropped", e->region.dropped);
	json_number(json, "passes_per_second", e->rate);
	json_bool(json, "rate_is_estimate", rate_doubt(e));
	json_number(json, "disturbed_share", share_disturbed(e));
	json_row(json, e, 0);
	json_array(json, "stages");
	for (unsigned int row = 1; row < e->region.rows; row++) {
		json_object(json, NULL);
		json_string(json, "name", row_name(&e->region, row));
		json_row(json, e, row);
		json_close(json);
	}
	json_close(json);
	json_close(json);
}

void show_json(const struct tally *tally, double seconds)
{
	struct json json = { .out = stdout, .one_line = true };

	json_object(&json, NULL);
	json_number(&json, "seconds", seconds);
	json_array(&json, "regions");
	each_entry(tally, seconds, json_entry, &json);
	json_close(&json);
	json_close(&json);
}
