/* SPDX-License-Identifier: MIT */
/* An event as the counters need it, and a list of such events. */
#ifndef COMMON_EVENTS_EVENT_H
#define COMMON_EVENTS_EVENT_H

#include "common/cpu/cpu.h"

enum { EVENT_NAME_SIZE = 192, EVENTS_MAX = 256, MAX_WAYS = 4 };
/* An event's "modes" are the privilege levels in which it counts. */
enum { MODE_USER = 1, MODE_KERNEL = 2 };
enum { CONFIG_CYCLES_INTEL = 0x3c, CONFIG_CYCLES_AMD = 0x76, CONFIG_INSTRUCTIONS = 0xc0 };
/* Intel's extra MSRs. Some events need a value in one of them, besides their config. */
enum { MSR_OFFCORE = 0x1a6, MSR_OMR = 0x3e0, MSR_LOAD_LATENCY = 0x3f6, MSR_FRONTEND = 0x3f7 };

/* These flags mark the config of an event that no counter counts; see catalog.lenient. */
#define CONFIG_SOFTWARE BIT(63) /* the low bits are perf's PERF_COUNT_SW_* number */
#define CONFIG_UNSUPPORTED BIT(62) /* the low bits are an index for generic_name() */

/* perf's modifiers other than the modes. Only `stat` takes them. */
enum {
	MODIFIER_GUEST = 1,
	MODIFIER_HOST = 2,
	MODIFIER_NOT_IDLE = 4,
	MODIFIER_PINNED = 8,
	MODIFIER_EXCLUSIVE = 16,
	MODIFIER_WEAK = 32,
};

struct system_event;

/*
 * One way to count an event on a programmable counter. An event has several if it can use any of
 * several extra MSRs, since each MSR goes with its own config.
 */
struct way {
	uint64_t config;
	uint32_t extra_msr; /* 0 if it needs none */
	uint32_t counters; /* the mask of the counters that can count it */
};

struct event {
	char name[EVENT_NAME_SIZE]; /* as the user typed it, or the value of name= */
	char native[EVENT_NAME_SIZE]; /* the vendor's name for it; empty if unknown */
	uint64_t config; /* perf's raw config */
	uint64_t extra_value; /* for the extra MSR, if .has_extra */
	bool has_extra;
	unsigned int modes;
	bool precise; /* the modifier :p, which only sampling can honour */
	unsigned int modifiers;
	/* If a catalog's extension found the event, this is set, and so is CONFIG_SOFTWARE. */
	const struct system_event *system;
	unsigned int pmu_count; /* the PMUs whose counts a system event adds up */

	int fixed; /* the fixed counter that can count it, or -1 */
	struct way ways[MAX_WAYS];
	unsigned int way_count;
	uint32_t not_user_only; /* counters that count it only if its modes include the kernel */
	bool paired; /* on AMD, it takes an even counter and the next one */
	bool needs_module; /* perf would not give it the pair, and would count it wrongly */

	unsigned int group; /* the number of its {group}, which must share a round; or 0 */
	unsigned int preset; /* the number of the preset that added it, or 0 */
	const char *preset_lacks; /* that preset's essential event, if the CPU lacks it */
	bool optional; /* it is the first to be dropped when counters are short */
	bool surveyed; /* a survey added it */
};

/* All zeros is an empty list. */
struct event_list {
	struct event *events;
	size_t count;
	unsigned int serial; /* the last number given to a group or a preset */
};

static inline bool event_is_hardware(const struct event *event)
{
	return !(event->config & (CONFIG_SOFTWARE | CONFIG_UNSUPPORTED));
}

static inline bool event_is_cycles(const struct cpu *cpu, const struct event *event)
{
	return event->config == (cpu_is(cpu, ON_AMD) ? CONFIG_CYCLES_AMD : CONFIG_CYCLES_INTEL);
}

/* The mask of the programmable counters that can count @event in one of its ways, in its modes. */
static inline uint32_t way_counters(const struct event *event, size_t way)
{
	return event->ways[way].counters & ~(event->modes == MODE_USER ? event->not_user_only : 0);
}

/* As way_counters(), for all its ways together. */
static inline uint32_t event_counters(const struct event *event)
{
	uint32_t counters = 0;

	for (size_t way = 0; way < event->way_count; way++)
		counters |= way_counters(event, way);
	return counters;
}

/* Returns the index of the first of @events that counts the same thing as @event, or -1. */
int event_find_same(const struct event *events, size_t count, const struct event *event,
		    bool any_modes);

/* Adds a copy of @event. Fails with E2BIG if the list holds EVENTS_MAX already. */
int event_list_add(struct event_list *list, const struct event *event, struct rawpmu_error *error);
void event_list_remove(struct event_list *list, size_t index);
void event_list_free(struct event_list *list);

/* Returns "u", "k" or "uk". */
const char *modes_name(unsigned int modes);
/* Adds the letters u, k and p to *@modes and *@precise. Returns false if there is any other. */
bool parse_modes(const char *letters, unsigned int *modes, bool *precise);
/* The same for all of perf's letters. Those that change no count are dropped. */
bool parse_perf_modifiers(const char *letters, unsigned int *modes, unsigned int *modifiers);
/* Adds ":u" or the like to the name of an event or a metric. Fails if the name gets too long. */
int add_modes_suffix(char name[EVENT_NAME_SIZE], unsigned int modes, struct rawpmu_error *error);

#endif
