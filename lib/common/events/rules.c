// SPDX-License-Identifier: MIT
#include "common/events/rules.h"
#include "common/events/generic.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <inttypes.h>

#define ON_GOLDEN FROM(GOLDEN_COVE, REDWOOD_COVE)
#define ANY_COUNTER 0xffffffffU
#define ANY_THREAD BIT(21)

enum { AMD_FLOPS = 0x003, AMD_MISSES_IN_FLIGHT = 0x05f, AMD_MERGE = 0xfff };
enum { INTEL_MEMORY_SAMPLES = 0xcd };

/*
 * The counters that a range of event codes may use, for events that no table describes. The first
 * row that matches is used, and a unit mask of 0 matches any.
 */
static const struct {
	uint32_t uarchs;
	uint16_t first, last;
	uint8_t umask;
	uint32_t counters;
} constraints[] = {
	{ FROM(HASWELL, SKYLAKE), 0xc0, 0xc0, 0x01, 0x2 },
	{ FROM(HASWELL, BROADWELL), 0x48, 0x48, 0x01, 0x4 },
	{ FROM(HASWELL, BROADWELL) | ON(LION_COVE), 0xa3, 0xa3, 0x08, 0x4 },
	{ FROM(HASWELL, BROADWELL) | ON(LION_COVE), 0xa3, 0xa3, 0x0c, 0x4 },
	{ FROM(HASWELL, BROADWELL), 0xa3, 0xa3, 0, 0xf },
	{ FROM(HASWELL, SKYLAKE), 0xb7, 0xbc, 0, 0xf },
	{ FROM(HASWELL, SKYLAKE), 0xc6, 0xc6, 0, 0xf },
	{ FROM(HASWELL, SKYLAKE), 0xd0, 0xd4, 0, 0xf },

	{ ON(SUNNY_COVE), 0x03, 0x0a, 0, 0xf },
	{ ON(SUNNY_COVE), 0x1f, 0x28, 0, 0xf },
	{ ON(SUNNY_COVE), 0x32, 0x32, 0, 0xf },
	{ ON(SUNNY_COVE), 0x48, 0x56, 0, 0xf },
	{ ON(SUNNY_COVE), 0x60, 0x8b, 0, 0xf },
	{ ON(SUNNY_COVE) | ON_GOLDEN, 0xa3, 0xa3, 0x04, ANY_COUNTER },
	{ ON(SUNNY_COVE) | ON_GOLDEN, 0xa3, 0xa3, 0x10, ANY_COUNTER },
	{ ON(SUNNY_COVE), 0xa3, 0xa3, 0x14, ANY_COUNTER },
	{ ON(SUNNY_COVE) | ON_GOLDEN, 0xa3, 0xa3, 0, 0xf },
	{ ON(SUNNY_COVE), 0xa8, 0xb0, 0, 0xf },
	{ ON(SUNNY_COVE), 0xb7, 0xbd, 0, 0xf },
	{ ON(SUNNY_COVE), 0xd0, 0xe6, 0, 0xf },
	{ ON(SUNNY_COVE), 0xef, 0xf4, 0, 0xf },

	{ ON_GOLDEN, 0x2e, 0x2e, 0, ANY_COUNTER },
	{ ON_GOLDEN, 0x3c, 0x3c, 0, ANY_COUNTER },
	{ ON_GOLDEN, 0x01, 0x8f, 0, 0xf },
	{ ON_COVE, 0xa4, 0xa4, 0x04, 0x1 },
	{ ON_COVE, 0xa4, 0xa4, 0x08, 0x1 },
	{ ON_GOLDEN | ON(PANTHER_COVE), 0xce, 0xce, 0, 0x1 },
	{ FROM(LION_COVE, PANTHER_COVE), 0x20, 0x20, 0, 0xf },
	{ FROM(LION_COVE, PANTHER_COVE), 0x2a, 0x2b, 0, 0xf },
	{ FROM(LION_COVE, PANTHER_COVE), 0xb1, 0xb1, 0x01, 0x8 },
	{ ON(LION_COVE), 0x48, 0x48, 0x01, 0x4 },
	{ ON(LION_COVE), 0x75, 0x75, 0x01, 0x4 },
	{ FROM(LION_COVE, PANTHER_COVE), 0xa4, 0xa4, 0x10, 0x8 },
	{ ON(LION_COVE), 0xd0, 0xd0, 0x87, ANY_COUNTER },
	{ ON(PANTHER_COVE), 0x46, 0x4f, 0, 0xf },
	{ ON(PANTHER_COVE), 0x75, 0x79, 0, 0xf },
	{ ON(PANTHER_COVE), 0xb2, 0xb2, 0, 0xf },
	{ ON_COVE, 0xd0, 0xdf, 0, 0xf },

	{ ON(ARCTIC_WOLF), 0xb7, 0xb7, 0x01, 0x1 },
	{ ON(ARCTIC_WOLF), 0xb7, 0xb7, 0x02, 0x2 },
	{ ON(ARCTIC_WOLF), 0xb7, 0xb7, 0x04, 0x4 },
	{ ON(ARCTIC_WOLF), 0xb7, 0xb7, 0x08, 0x8 },
	{ ON(ARCTIC_WOLF), 0x75, 0x75, 0x01, 0x1 },
	{ ON(ARCTIC_WOLF), 0x75, 0x75, 0x02, 0x2 },
	{ ON(ARCTIC_WOLF), 0xd3, 0xd3, 0x21, 0x1 },
	{ ON(ARCTIC_WOLF), 0xd3, 0xd3, 0x22, 0x1 },

	/* Where family 15h's rules depend on the unit mask, these rows are stricter than needed. */
	{ ON(BULLDOZER), 0x000, 0x01f, 0, 0x8 },
	{ ON(BULLDOZER), 0x02d, 0x02e, 0, 0x8 },
	{ ON(BULLDOZER), 0x0c0, 0x0cf, 0, ANY_COUNTER },
	{ ON(BULLDOZER), 0x08f, 0x08f, 0, 0x1 },
	{ ON(BULLDOZER), 0x187, 0x188, 0, 0x1 },
	{ ON(BULLDOZER), 0x1c0, 0x1c0, 0, 0x38 },
	{ ON(BULLDOZER), 0x000, 0xfff, 0, 0x7 },
};

/*
 * With SMT off, the cores up to Skylake have counters 4 to 7 as well, and these further events
 * cannot use them. Intel's own tables say so, in a field that Linux's leave out.
 */
static const struct {
	uint32_t uarchs;
	uint8_t code, umask; /* a unit mask of 0 matches any */
	bool with_cmask; /* the rule holds only if the event has a counter mask */
} lower_four_only[] = {
	{ FROM(HASWELL, BROADWELL), 0x0e, 0x01, true },
	{ FROM(HASWELL, BROADWELL), 0x3c, 0x02, false },
	{ FROM(HASWELL, BROADWELL), 0x79, 0x02, false },
	{ FROM(HASWELL, BROADWELL), 0x9c, 0, false },
	{ ON(BROADWELL), 0xa0, 0, false },
	{ ON(SKYLAKE), 0xa3, 0x14, false },
	{ FROM(HASWELL, BROADWELL), 0xb1, 0x01, true },
	{ FROM(HASWELL, BROADWELL), 0xc2, 0x01, true },
	{ FROM(HASWELL, SKYLAKE), 0xc4, 0x04, false },
	{ FROM(HASWELL, SKYLAKE), 0xc5, 0x04, false },
	{ ON(BROADWELL), 0xc7, 0, false },
	{ FROM(HASWELL, BROADWELL), 0xc9, 0, false },
	{ FROM(HASWELL, BROADWELL), 0xca, 0x1e, false },
};

/* Intel's architectural events, in the order of their bits in cpu.absent_events. */
static const uint16_t architectural[] = { 0x003c, 0x00c0, 0x013c, 0x4f2e,
					  0x412e, 0x00c4, 0x00c5, 0x01a4 };

/* Events that both a fixed and a programmable counter can count, with the config for each. */
static const struct {
	uint32_t uarchs;
	int fixed;
	uint16_t on_fixed, on_gp;
} fixed_equivalents[] = {
	{ ON_INTEL, 0, 0x00c0, 0x00c0 },
	{ ON_INTEL, 1, 0x003c, 0x003c },
	{ ON_INTEL, 1, 0x0200, 0x003c },
	{ ON_COVE | ON_NEW_ATOM, 2, 0x0300, 0x013c },
	{ FROM(SUNNY_COVE, PANTHER_COVE), 3, 0x0400, 0x01a4 },
	{ FROM(SKYMONT, ARCTIC_WOLF), 4, 0x0500, 0x0073 },
	{ FROM(SKYMONT, ARCTIC_WOLF), 5, 0x0600, 0x019c },
	{ FROM(SKYMONT, ARCTIC_WOLF), 6, 0x0700, 0x02c2 },
};

/* Events that need an extra MSR: configs[n] goes with the MSR numbered first_msr + n. */
static const struct extra_rule {
	uint32_t uarchs, first_msr;
	uint16_t configs[MAX_WAYS];
} extra_rules[] = {
	{ FROM(HASWELL, SUNNY_COVE), MSR_OFFCORE, { 0x01b7, 0x01bb } },
	{ FROM(GOLDEN_COVE, LION_COVE), MSR_OFFCORE, { 0x012a, 0x012b } },
	{ FROM(GOLDMONT, SKYMONT), MSR_OFFCORE, { 0x01b7, 0x02b7 } },
	{ ON(PANTHER_COVE), MSR_OMR, { 0x012a, 0x022a, 0x042a, 0x082a } },
	{ ON(PANTHER_COVE), MSR_OMR, { 0x014f, 0x024f, 0x044f, 0x084f } },
	{ ON(ARCTIC_WOLF), MSR_OMR, { 0x01b7, 0x02b7, 0x04b7, 0x08b7 } },
	{ FROM(SKYLAKE, GOLDEN_COVE), MSR_FRONTEND, { 0x01c6 } },
	{ FROM(REDWOOD_COVE, PANTHER_COVE), MSR_FRONTEND, { 0x02c6 } },
	{ FROM(REDWOOD_COVE, PANTHER_COVE), MSR_FRONTEND, { 0x03c6 } },
	{ ON_COVE, MSR_FRONTEND, { 0x40ad } },
	{ ON_COVE, MSR_FRONTEND, { 0x04c2 } },
};

static unsigned int event_code(const struct cpu *cpu, uint64_t config)
{
	return (config & 0xff) | (cpu_is(cpu, ON_AMD) ? config >> 24 & 0xf00 : 0);
}

uint32_t counters_by_rule(const struct cpu *cpu, uint64_t config)
{
	unsigned int code = event_code(cpu, config), umask = config >> 8 & 0xff;

	for (size_t i = 0; i < ARRAY_SIZE(constraints); i++)
		if (cpu_is(cpu, constraints[i].uarchs) && code >= constraints[i].first &&
		    code <= constraints[i].last &&
		    (!constraints[i].umask || constraints[i].umask == umask))
			return constraints[i].counters;
	return ANY_COUNTER;
}

static void add_way(const struct cpu *cpu, struct event *event, uint64_t config, uint32_t msr)
{
	event->ways[event->way_count++] =
		(struct way){ config, msr, counters_by_rule(cpu, config) };
}

/* Returns the rule that lists @config, and its index there in *@way; or NULL. */
static const struct extra_rule *find_extra_rule(const struct cpu *cpu, uint64_t config, size_t *way)
{
	for (size_t i = 0; i < ARRAY_SIZE(extra_rules) && config & 0xff; i++)
		for (*way = 0; *way < MAX_WAYS; ++*way)
			if (cpu_is(cpu, extra_rules[i].uarchs) &&
			    extra_rules[i].configs[*way] == (config & 0xffff))
				return &extra_rules[i];
	return NULL;
}

/* Adds a way for each extra MSR that the event can use, starting with the typed config's. */
static int add_extra_ways(const struct cpu *cpu, struct event *event, struct rawpmu_error *error)
{
	size_t typed;
	const struct extra_rule *rule = find_extra_rule(cpu, event->config, &typed);
	/* On an Atom core, bit 63 asks for latency, which only the first MSR can measure. */
	bool first_only = cpu_is(cpu, FROM(GOLDMONT, SKYMONT)) && event->extra_value >> 63;

	if (!rule && event->has_extra)
		return fail(error, EINVAL, "event %#" PRIx64 " takes no extra value on %s",
			    event->config, uarch_name(cpu->uarch));
	if (!rule)
		return 0;
	if (!event->extra_value)
		return fail(error, EINVAL,
			    "this event counts what an extra MSR selects: add %s=VALUE "
			    "inside cpu/.../, or use a name from `rawpmu list`",
			    rule->first_msr == MSR_FRONTEND ? "frontend" : "offcore_rsp");
	for (size_t n = 0; n < MAX_WAYS; n++) {
		size_t way = (typed + n) % MAX_WAYS;

		if (rule->configs[way] && !(first_only && way))
			add_way(cpu, event, (event->config & ~0xffffULL) | rule->configs[way],
				rule->first_msr + way);
	}
	return 0;
}

static void apply_fixed_equivalent(const struct cpu *cpu, struct event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixed_equivalents); i++) {
		if (!cpu_is(cpu, fixed_equivalents[i].uarchs) ||
		    (event->config != fixed_equivalents[i].on_fixed &&
		     event->config != fixed_equivalents[i].on_gp))
			continue;
		event->fixed = fixed_equivalents[i].fixed;
		if (!event->way_count)
			add_way(cpu, event, fixed_equivalents[i].on_gp, 0);
		return;
	}
}

/* Counters 4 to 7 of a Broadwell count nothing in user mode alone, though no erratum says so. */
static void restrict_upper_counters(const struct cpu *cpu, struct event *event)
{
	unsigned int code = event->config & 0xff, umask = event->config >> 8 & 0xff;

	event->not_user_only = cpu->uarch == UARCH_BROADWELL ? UPPER_COUNTERS : 0;
	for (size_t i = 0; i < ARRAY_SIZE(lower_four_only); i++)
		if (cpu_is(cpu, lower_four_only[i].uarchs) && code == lower_four_only[i].code &&
		    (!lower_four_only[i].umask || umask == lower_four_only[i].umask) &&
		    (!lower_four_only[i].with_cmask || event->config >> 24))
			event->ways[0].counters &= ~UPPER_COUNTERS;
}

/* CPUID lists the fixed counters apart, so one of those may still count an event that it denies. */
static int drop_absent_ways(const struct cpu *cpu, struct event *event, struct rawpmu_error *error)
{
	for_each_bit(bit, cpu->absent_events) {
		if (!event->way_count || (event->ways[0].config & 0xffff) != architectural[bit])
			continue;
		event->way_count = 0;
		if (event->fixed < 0 || !(cpu->fixed & BIT(event->fixed)))
			return fail(error, EOPNOTSUPP,
				    "CPUID says that this CPU does not count it%s",
				    cpu->hypervisor ? "; the hypervisor may be hiding it" : "");
	}
	return 0;
}

static int check_config(const struct cpu *cpu, const struct event *event,
			struct rawpmu_error *error)
{
	uint64_t forbidden = event->config & ~cpu->config_bits;
	unsigned int code = event_code(cpu, event->config);

	if (forbidden == ANY_THREAD && cpu_is(cpu, ON_INTEL))
		return fail(error, EOPNOTSUPP,
			    "it needs the AnyThread bit, which would observe the "
			    "sibling hardware thread");
	if (forbidden && cpu->uarch != UARCH_OTHER_VENDOR)
		return fail(error, ERANGE,
			    "config %#" PRIx64 " sets bits %#" PRIx64
			    ", which are not part of an event on %s "
			    "(privilege is chosen with :u and :k)",
			    event->config, forbidden, uarch_name(cpu->uarch));
	if ((cpu_is(cpu, ON_BIG) && code == INTEL_MEMORY_SAMPLES) ||
	    (event->way_count && event->ways[0].extra_msr == MSR_LOAD_LATENCY))
		return fail(error, EOPNOTSUPP, "it counts only while PEBS is sampling");
	if (cpu_is(cpu, ON_ZEN) && code == AMD_MERGE)
		return fail(error, EINVAL,
			    "the merge event counts nothing, and is added where needed");
	if (cpu_is(cpu, FROM(AMD, BULLDOZER)) && (code & 0xe0) == 0xe0)
		return fail(error, EOPNOTSUPP, "it is an uncore event of the north bridge");
	return 0;
}

/* perf names fixed counter n by a pseudo-event, with event code 0 and unit mask n + 1. */
static int check_pseudo_event(const struct event *event, struct rawpmu_error *error)
{
	if (event->config >> 8 >= 0x80 && event->config >> 8 <= 0x87)
		return fail(error, EOPNOTSUPP,
			    "PERF_METRICS holds 8-bit fractions since its last reset, "
			    "which say nothing of a short region; use the metric topdown");
	if (!event->config || event->config > 0x1000)
		return fail(error, EINVAL,
			    "config %#" PRIx64 " has no event code, and a fixed counter "
			    "takes no counter mask, edge or invert",
			    event->config);
	return 0;
}

int event_apply_rules(const struct cpu *cpu, struct event *event, struct rawpmu_error *error)
{
	bool pseudo = cpu_is(cpu, ON_INTEL) && !(event->config & 0xff);
	int result = check_config(cpu, event, error);

	event->fixed = -1;
	if (!result && pseudo)
		result = check_pseudo_event(event, error);
	/* A table may list an offcore event with no MSR value. add_extra_ways() refuses it. */
	if (!event->has_extra && find_extra_rule(cpu, event->config, &(size_t){ 0 }))
		event->way_count = 0;
	if (!result && !event->way_count)
		result = add_extra_ways(cpu, event, error);
	if (result)
		return result;

	if (pseudo)
		event->fixed = (int)(event->config >> 8) - 1;
	apply_fixed_equivalent(cpu, event);
	if (!event->way_count && !pseudo)
		add_way(cpu, event, event->config, 0);
	/* On one counter, Zen 3 adds a quarter of the misses in flight, rounded down, each cycle.
	 */
	event->needs_module = cpu->uarch == UARCH_ZEN3 &&
			      event_code(cpu, event->config) == AMD_MISSES_IN_FLIGHT;
	event->paired = event->needs_module ||
			(cpu_is(cpu, ON_ZEN) && event_code(cpu, event->config) == AMD_FLOPS);
	restrict_upper_counters(cpu, event);
	return drop_absent_ways(cpu, event, error);
}

bool needs_lower_counter(const struct cpu *cpu, const struct event *event)
{
	return cpu_is(cpu, FROM(HASWELL, SKYLAKE)) && cpu->gp & UPPER_COUNTERS &&
	       event->way_count && !(event_counters(event) & UPPER_COUNTERS);
}

/* An emulated CPU has a note of its own, which covers every event that is not checked. */
bool may_filter_events(const struct cpu *cpu)
{
	return cpu->hypervisor && !cpu->emulated;
}

const char *doubt_about_zero(const struct cpu *cpu)
{
	return may_filter_events(cpu) ? "the hypervisor may filter it, so 0 may not mean none" :
					"its counter could not be checked, so 0 may not mean none";
}

static const char *caveat_of(const struct cpu *cpu, const struct event *event)
{
	unsigned int code = event_code(cpu, event->config);

	if (cpu->uarch == UARCH_HASWELL && cpu->smt && code >= 0xd0 && code <= 0xd3)
		return "leaks into the sibling thread's counter and back (erratum HSD29): keep the "
		       "sibling idle";
	if (same_name(event->native, "br_inst_retired.near_call_r3") && event->modes & MODE_KERNEL)
		return "has the encoding of near_call, so it counts the kernel's calls too: add :u";
	if (same_name(event->native, "topdown_bad_speculation.machine_clears") &&
	    cpu->uarch == UARCH_GOLDMONT)
		return "has the encoding of fastnuke, so it may miss the other machine clears";
	if (cpu->uarch == UARCH_INTEL && !*event->native)
		return "may need a particular counter, and the rules of this CPU are not known";
	return NULL;
}

void add_event_caveats(const struct cpu *cpu, const struct event *events, size_t count,
		       struct buffer *notes)
{
	for_each_item(event, events, count) {
		const char *caveat = event_is_hardware(event) ? caveat_of(cpu, event) : NULL;
		struct rawpmu_error reason;

		if (event->preset_lacks &&
		    generic_find(cpu, event->preset_lacks, &(struct event){ 0 }, &reason))
			buffer_add_note(notes, "%s", reason.text);
		if (caveat)
			buffer_add_note(notes, "%s %s", event->name, caveat);
	}
}
