/* SPDX-License-Identifier: MIT */
/* Looks up the name of an event for one CPU, among the generic names and in the model's table. */
#ifndef COMMON_EVENTS_CATALOG_H
#define COMMON_EVENTS_CATALOG_H

#include "common/events/event.h"
#include "common/events/table.h"

#define ONLY_STAT "only `rawpmu stat` counts it"

/* PERF_COUNT_SW_CGROUP_SWITCHES, which the headers have only since Linux 5.13. */
enum { SOFTWARE_CGROUP_SWITCHES = 11 };

struct catalog;

/* Adds what only a command can count: the events and constants of the rest of the system. */
struct catalog_extension {
	/* Takes the place of event_parse(), and hands the core's events to core_event_parse(). */
	int (*parse)(struct catalog *catalog, const char *text, unsigned int default_modes,
		     struct event *event, struct rawpmu_error *error);
	/* Gives the value of a formula's constant, such as #num_packages, or says why not. */
	int (*constant)(const struct catalog *catalog, const char *name, double *value,
			struct rawpmu_error *error);
};

struct catalog {
	struct cpu cpu;
	struct catalog_extension *extension; /* or NULL */
	struct table table; /* read on first use; see catalog_table() */
	bool table_tried;
	bool lenient; /* also accept software events, and generic events that this CPU lacks */
	struct rawpmu_error problem; /* why the table could not be read; .code is 0 otherwise */
};

void catalog_init(struct catalog *catalog, const struct cpu *cpu);
void catalog_free(struct catalog *catalog);
/* Returns the model's table, which the first call reads. If that fails, the table is empty. */
const struct table *catalog_table(struct catalog *catalog);
/* Fills in the encoding of the event called @name, or says why this CPU cannot count it. */
int catalog_find(struct catalog *catalog, const char *name, struct event *event,
		 struct rawpmu_error *error);
/* The name of the software event at @index and then its aliases, after commas; or NULL. */
const char *software_event_names(size_t index);
bool is_software_name(const char *name);
/* Fails, with the reason, if @cpu cannot count the generic event called @name. */
int catalog_check_generic(const struct cpu *cpu, const char *name, struct rawpmu_error *error);
/* Fills in @event's encoding, native name and counters from an entry of the table. */
void catalog_encode(const struct cpu *cpu, const struct table_event *entry, struct event *event);

#endif
