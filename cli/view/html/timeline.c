// SPDX-License-Identifier: MIT
#include "view/html/timeline.h"
#include "os/memory.h"

enum { HALF_WIDTH = 540, FULL_WIDTH = 1096, HEIGHT = 250, MOST_NARROW_STRIPS = 8 };
enum { LABEL_PIXELS = 56, LABEL_WITH_LENGTH_PIXELS = 88 };
#define STRIP_MARGIN 0.04 /* of its width, on each side */

static const struct unit {
	double ns;
	const char *symbol, *name;
} units[] = { { 1e9, "s", "seconds" },
	      { 1e6, "ms", "milliseconds" },
	      { 1e3, "µs", "microseconds" } };

static const struct unit *unit_for(double ns)
{
	const struct unit *unit = units;

	while (ns < unit->ns && unit + 1 < units + ARRAY_SIZE(units))
		unit++;
	return unit;
}

/* Unsigned, since a damaged capture's times can be any distance apart. */
static double ns_since_start(const struct run_span *run, int64_t unix_ns)
{
	return (double)((uint64_t)unix_ns - (uint64_t)run->first_unix_ns);
}

struct timeline timeline_new(unsigned int runs)
{
	return (struct timeline){ .runs = allocate(runs, sizeof(struct run_span)),
				  .run_count = runs };
}

void timeline_add(struct timeline *t, unsigned int run, int64_t unix_ns)
{
	struct run_span *span = &t->runs[run];

	if (!span->has_passes)
		*span = (struct run_span){ true, unix_ns, unix_ns, 0 };
	span->first_unix_ns = MIN(span->first_unix_ns, unix_ns);
	span->last_unix_ns = MAX(span->last_unix_ns, unix_ns);
}

static void label_strips(const struct timeline *t, const struct plot *plot)
{
	double pixels = plot_x(plot, 1) - plot_x(plot, 0);
	unsigned int every = (unsigned int)(LABEL_PIXELS / pixels) + 1;

	for_each_item(run, t->runs, t->run_count) {
		double ns = ns_since_start(run, run->last_unix_ns);
		SCOPED_BUFFER(label);

		if (!run->has_passes || run->strip % every)
			continue;
		buffer_add(&label, "run %td", run - t->runs + 1);
		if (pixels >= LABEL_WITH_LENGTH_PIXELS)
			buffer_add(&label, ": %.*f %s", ns < 10 * unit_for(ns)->ns,
				   ns / unit_for(ns)->ns, unit_for(ns)->symbol);
		plot_rule(plot, run->strip, run->strip + 0.5, buffer_text(&label));
	}
	plot_rule(plot, t->strips, t->strips, "");
}

struct plot timeline_start(struct timeline *t, FILE *out, struct axis y)
{
	struct plot plot = { out, HALF_WIDTH, HEIGHT, .y = y };
	double ns = 0;

	for (struct run_span *run = t->runs; run < t->runs + t->run_count; run++) {
		run->strip = t->strips;
		t->strips += run->has_passes;
		ns = MAX(ns, ns_since_start(run, run->last_unix_ns));
	}
	t->unit_ns = unit_for(ns)->ns;
	if (t->strips > 1)
		plot.x = (struct axis){ "each run, from its first pass to its last", STRIPS, 0,
					t->strips };
	else
		plot.x = (struct axis){ unit_for(ns)->name, LINEAR, 0, ns / t->unit_ns };
	if (t->strips > MOST_NARROW_STRIPS)
		plot.width = FULL_WIDTH;
	plot_start(&plot, "Passes over time");
	if (t->strips > 1)
		label_strips(t, &plot);
	return plot;
}

double timeline_place(const struct timeline *t, unsigned int run, int64_t unix_ns)
{
	const struct run_span *span = &t->runs[run];
	double ns = ns_since_start(span, unix_ns);

	if (t->strips == 1)
		return ns / t->unit_ns;
	return span->strip + STRIP_MARGIN +
	       (1 - 2 * STRIP_MARGIN) * ns / MAX(ns_since_start(span, span->last_unix_ns), 1);
}

void timeline_free(struct timeline *t)
{
	free(t->runs);
}
