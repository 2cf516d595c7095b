/* SPDX-License-Identifier: MIT */
/* From what a user types to what a counter is told. */
#ifndef EVENTS_EVENT_H
#define EVENTS_EVENT_H

#include "common/cpu/cpu.h"
#include "common/events/table.h"
#include "common/support/buffer.h"

enum { EVENT_NAME_SIZE = 192, EVENTS_MAX = 256, EVENT_LIST_MAX_BYTES = 32 << 10, MAX_WAYS = 4 };
enum { MODE_USER = 1, MODE_KERNEL = 2 };
enum { CONFIG_CYCLES_INTEL = 0x3c, CONFIG_CYCLES_AMD = 0x76, CONFIG_INSTRUCTIONS = 0xc0 };
enum { MSR_OFFCORE = 0x1a6, MSR_OMR = 0x3e0, MSR_LOAD_LATENCY = 0x3f6, MSR_FRONTEND = 0x3f7 };

/*
 * In the config of an event that only `rawpmu stat` accepts. The rest is perf's number, or a
 * generic name's.
 */
#define CONFIG_SOFTWARE BIT(63)
#define CONFIG_UNSUPPORTED BIT(62)

/* One way to count an event on a programmable counter. */
struct way {
	uint64_t config;
	uint32_t extra_msr, counters;
};

struct event {
	char name[EVENT_NAME_SIZE]; /* as typed, or from name= */
	char native[EVENT_NAME_SIZE]; /* in the vendor's words; may be empty */
	uint64_t config; /* perf's raw config */
	uint64_t extra_value;
	bool has_extra;
	unsigned int modes;
	bool precise; /* :p, which only sampling can honour */

	int fixed; /* the fixed counter that counts it, or -1 */
	struct way ways[MAX_WAYS];
	unsigned int way_count;
	bool paired; /* AMD: takes an even counter and the next one */

	unsigned int group; /* events with the same number, if not 0, share a pass */
	unsigned int
		preset; /* likewise, events that give way to each other when counters are few */
	bool optional; /* gives way to every other event */
};

struct event_list {
	struct event *events;
	size_t count;
	unsigned int serial; /* the last number given to a group or a preset */
};

/* The events of one CPU. Its table is read when a name first needs it. */
struct catalog {
	struct cpu cpu;
	struct table table;
	bool tried;
	bool lenient; /* takes software events, and generic ones that this CPU lacks */
	struct rawpmu_error problem; /* why there is no table */
};

/* catalog.c */
void catalog_init(struct catalog *catalog, const struct cpu *cpu);
void catalog_free(struct catalog *catalog);
const struct table *catalog_table(struct catalog *catalog);
/* Fills in the encoding of a generic or a model-specific name. ENOENT: there is no such name. */
int catalog_find(struct catalog *catalog, const char *name, struct event *event,
		 struct rawpmu_error *error);
void catalog_encode(const struct cpu *cpu, const struct table_event *entry, struct event *event);

/* generic.c: perf's names */
struct generic_event {
	const char *name;
	uint32_t uarchs;
	uint64_t config;
	const char *native;
};

const char *generic_name(size_t index, const char **description);
/* Resolves an alias too. Returns NULL if it is no generic name. */
const char *generic_canonical(const char *name);
int generic_find(const struct cpu *cpu, const char *name, struct event *event,
		 struct rawpmu_error *error);

/* rules.c: what the hardware requires of a config, whatever it was called */
int event_apply_rules(const struct cpu *cpu, struct event *event, struct rawpmu_error *error);
uint32_t counters_by_rule(const struct cpu *cpu, uint64_t config);
/* Adds a line to @notes for each event whose count may be wrong on this CPU. */
void add_event_caveats(const struct cpu *cpu, const struct event *events, size_t count,
		       struct buffer *notes);
/* Deprecated: use add_event_caveats(). */
void note_event_caveats(const struct cpu *cpu, const struct event *events, size_t count,
			char *notes, size_t size);

/* spec.c: one event, in any spelling */
int event_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		struct event *event, struct rawpmu_error *error);
/* Letters such as "uk". Returns false if there is any other. */
bool parse_modes(const char *letters, unsigned int *modes, bool *precise);

/* presets.c */
struct preset {
	const char *name, *description, *events;
};

const struct preset *preset_at(size_t index);
int preset_expand(struct catalog *catalog, const char *name, unsigned int modes,
		  struct event_list *list, struct rawpmu_error *error);

/* list.c */
int event_list_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		     struct event_list *list, struct rawpmu_error *error);
int event_list_add(struct event_list *list, const struct event *event, struct rawpmu_error *error);
void event_list_remove(struct event_list *list, size_t index);
/* The first of @count events that counts the same thing as @event, or -1. */
int event_find_same(const struct event *events, size_t count, const struct event *event,
		    bool any_modes);
void event_list_free(struct event_list *list);
const char *modes_name(unsigned int modes);

static inline bool event_is_hardware(const struct event *event)
{
	return !(event->config & (CONFIG_SOFTWARE | CONFIG_UNSUPPORTED));
}

static inline bool event_is_cycles(const struct cpu *cpu, const struct event *event)
{
	return event->config == (cpu_is(cpu, ON_AMD) ? CONFIG_CYCLES_AMD : CONFIG_CYCLES_INTEL);
}

#endif
