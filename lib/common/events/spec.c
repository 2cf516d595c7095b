// SPDX-License-Identifier: MIT
#include "common/events/spec.h"
#include "common/events/generic.h"
#include "common/events/rules.h"
#include "common/events/terms.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A raw encoding from libpfm has the bits for the modes, the interrupt and enabling set too. */
#define CONTROL_BITS 0x530000ULL

/* What has been parsed of the event so far. */
struct spec {
	struct catalog *catalog;
	struct event *event;
	bool named; /* the encoding came from an event's name */
	bool encoded; /* a name, a raw encoding or a term has given the event code */
	uint64_t field_mask, field_bits; /* config bits set by terms, which override the name's */
	uint64_t extra_value;
	const char *extra_term; /* the term that gave .extra_value, or NULL */
	unsigned int modes_on, modes_off;
};

/* The fields of a config. A value's low eight bits go at .shift, and the rest at .high_shift. */
static const struct field {
	const char *names;
	uint32_t uarchs;
	unsigned int bits, shift, high_shift;
} fields[] = {
	{ "event", ON_AMD, 12, 0, 32 },	  { "event", ~0U, 8, 0, 0 },
	{ "umask", ON_INTEL, 16, 8, 40 }, { "umask", ~0U, 8, 8, 0 },
	{ "edge,e", ~0U, 1, 18, 0 },	  { "any,t", ON_INTEL, 1, 21, 0 },
	{ "inv,i", ~0U, 1, 23, 0 },	  { "cmask,c", ~0U, 8, 24, 0 },
	{ "eq", ON_INTEL, 1, 36, 0 },	  { "config", ~0U, 64, 0, 8 },
};

static const struct field *find_field(const struct cpu *cpu, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (cpu_is(cpu, fields[i].uarchs) && is_listed(fields[i].names, ',', name))
			return &fields[i];
	return NULL;
}

static uint64_t field_encode(const struct field *field, uint64_t value)
{
	return (value & 0xff) << field->shift | value >> 8 << field->high_shift;
}

static int set_field(struct spec *s, const struct field *field, const char *key, uint64_t value,
		     struct rawpmu_error *error)
{
	bool narrow_umask = field->high_shift == 40 && !(s->catalog->cpu.config_bits >> 40);
	unsigned int bits = narrow_umask ? 8 : field->bits;
	uint64_t all = UINT64_MAX >> (64 - bits), mask = field_encode(field, all);

	if (value > all)
		return fail(error, ERANGE, "%s=%#" PRIx64 " is too wide for the field's %u bit%s",
			    key, value, bits, bits > 1 ? "s" : "");
	if (bits < 64 && s->field_mask != UINT64_MAX && s->field_mask & mask &&
	    (s->field_bits & mask) != field_encode(field, value))
		return fail(error, EINVAL, "%s is given twice", key);
	s->field_bits = (bits < 64 ? s->field_bits & ~mask : s->field_bits) |
			field_encode(field, value);
	s->field_mask |= mask;
	s->encoded |= !field->shift;
	return 0;
}

static int set_term(struct spec *s, const char *key, const char *text, struct rawpmu_error *error)
{
	const struct field *field = find_field(&s->catalog->cpu, key);
	unsigned int mode = same_name(key, "u") ? MODE_USER : same_name(key, "k") ? MODE_KERNEL : 0;
	bool extra = is_listed("offcore_rsp,ocr_msr_val,frontend,config1", ',', key);
	uint64_t value;

	if (same_name(key, "ldlat"))
		return fail(error, EOPNOTSUPP, "load latency counts only while PEBS is sampling");
	if (!field && !mode && !extra && !same_name(key, "period"))
		return fail(error, EINVAL,
			    "unknown term '%s'; the terms are event, umask, cmask, inv, "
			    "edge, eq, config, offcore_rsp, frontend and name",
			    key);
	if (!parse_unsigned(text, 0, &value))
		return fail(error, EINVAL,
			    "%s needs a decimal or 0x number of at most 64 bits, not '%s'", key,
			    text);
	if (extra) {
		s->extra_value = value;
		s->extra_term = key;
	}
	*(value ? &s->modes_on : &s->modes_off) |= mode;
	return field ? set_field(s, field, key, value, error) : 0;
}

/* Takes the encoding that the terms then modify from a name or from rHEX. */
static int set_base(struct spec *s, const char *text, struct rawpmu_error *error)
{
	if (s->named || (s->encoded && s->field_mask == UINT64_MAX))
		return fail(error, EINVAL, "'%s' is a second event in one item", text);
	s->encoded = true;
	if (!is_raw_encoding(text)) {
		s->named = true;
		return catalog_find(s->catalog, text, s->event, error);
	}
	if (!parse_unsigned(text + 1, 16, &s->event->config))
		return fail(error, ERANGE, "a raw encoding has at most 64 bits");
	return 0;
}

static int parse_term(struct spec *s, char *term, struct rawpmu_error *error)
{
	char *key = next_part(&term, '='), *value = term ? trim(term) : NULL;
	const struct field *flag = find_field(&s->catalog->cpu, key);

	if (value && same_name(key, "name")) {
		value = unquote(value);
		copy_text(s->event->name, sizeof(s->event->name), value);
		return *value ? 0 : fail(error, EINVAL, "name= is empty");
	}
	if (value || (flag && flag->bits == 1))
		return set_term(s, key, value ? value : "1", error);
	return *key ? set_base(s, key, error) : 0;
}

static int check_pmu(const struct cpu *cpu, const char *pmu, struct rawpmu_error *error)
{
	if (same_name(pmu, "cpu") || (cpu_is(cpu, ON_INTEL) && same_name(pmu, cpu->unit)))
		return 0;
	if (is_listed("cpu_core,cpu_atom,cpu_lowpower", ',', pmu))
		return fail(error, EOPNOTSUPP, "it is for the core type %s, and CPU %d is %s", pmu,
			    cpu->number, uarch_name(cpu->uarch));
	return fail(error, EOPNOTSUPP,
		    "%s is not the core's PMU, which is cpu/.../; if this is an uncore event "
		    "or another of the kernel's, " ONLY_STAT,
		    pmu);
}

static int refuse_modifier(const char *text, struct rawpmu_error *error)
{
	return fail(error, EINVAL,
		    "unknown modifier '%s'; the modifiers are u, k, uk, c=N, i and e", text);
}

/* Parses pmu/term,term=value/modes. */
static int parse_slash_form(struct spec *s, char *text, struct rawpmu_error *error)
{
	char *pmu = next_part(&text, '/'), *terms = text ? next_part(&text, '/') : NULL;
	int result = 0;

	if (!text)
		return fail(error, EINVAL, "the closing / is missing");
	/* As in perf, an event's name may stand in place of the PMU's. */
	if (generic_canonical(pmu) || is_software_name(pmu) || strchr(pmu, '.'))
		result = set_base(s, pmu, error);
	else
		result = check_pmu(&s->catalog->cpu, pmu, error);
	while (terms && !result)
		result = parse_term(s, next_part(&terms, ','), error);
	text = trim(text + (*text == ':'));
	if (!result && *text && !parse_modes(text, &s->modes_on, &s->event->precise))
		return refuse_modifier(text, error);
	return result;
}

/* Returns 1 if @part is not a modifier. Intel's spellings are accepted: c4, USER and SUP. */
static int parse_modifier(struct spec *s, char *part, struct rawpmu_error *error)
{
	static const char *const letters[] = { "c", "i", "e" };
	uint64_t number;

	if (same_name(part, "user") || same_name(part, "sup"))
		return set_term(s, same_name(part, "user") ? "u" : "k", "1", error);
	if (parse_modes(part, &s->modes_on, &s->event->precise))
		return 0;
	if (strchr(part, '=') || is_listed("i,e,inv,edge", ',', part))
		return parse_term(s, part, error);
	for (size_t i = 0; i < ARRAY_SIZE(letters); i++)
		if (lower(*part) == *letters[i] && parse_unsigned(part + 1, 0, &number))
			return set_term(s, letters[i], part + 1, error);
	return 1;
}

/* In libpfm's spelling, EVENT:A means EVENT.A, and EVENT:A:B sets both unit masks. */
static int add_umask(struct spec *s, const char *base, const char *umask,
		     struct rawpmu_error *error)
{
	char name[EVENT_NAME_SIZE]; /* both parts come from one text of at most this size */
	struct event more = { 0 };
	int result;

	snprintf(name, sizeof(name), "%s.%s", base, umask);
	if (!s->encoded)
		return set_base(s, name, error);
	result = catalog_find(s->catalog, name, &more, error);
	if (result)
		return result;
	if ((more.config ^ s->event->config) & ~0xff00ULL || more.has_extra ||
	    !(more.config & 0xff))
		return fail(error, EINVAL, "%s and %s cannot share a counter", s->event->native,
			    name);
	s->field_mask |= 0xff00;
	s->field_bits |= (s->event->config | more.config) & 0xff00;
	return 0;
}

/* Parses name:umask:modifier, after libpfm's optional prefix pmu::. */
static int parse_colon_form(struct spec *s, char *text, struct rawpmu_error *error)
{
	char *pfm_pmu_end = strstr(text, "::"), *base;
	bool takes_no_umask;
	int result = 0;

	text = pfm_pmu_end ? pfm_pmu_end + 2 : text;
	base = next_part(&text, ':');
	takes_no_umask = generic_canonical(base) || is_raw_encoding(base) || strchr(base, '.');
	while (text && !result) {
		char *part = next_part(&text, ':');

		result = parse_modifier(s, part, error);
		if (result > 0)
			result = takes_no_umask || !*part ? refuse_modifier(part, error) :
							    add_umask(s, base, part, error);
	}
	return result || s->named ? result : set_base(s, base, error);
}

/* If the table lists the event's encoding, takes the native name and the counters from there. */
static void look_up_encoding(struct spec *s)
{
	const struct table *table = catalog_table(s->catalog);
	struct event *event = s->event;

	for (size_t i = 0; i < table->event_count; i++) {
		const struct table_event *entry = &table->events[i];

		if (entry->scope == SCOPE_CORE && entry->config == event->config &&
		    entry->fixed < 0 && !entry->any_thread && !entry->deprecated && !entry->flaw &&
		    entry->extra_value == event->extra_value) {
			catalog_encode(&s->catalog->cpu, entry, event);
			return;
		}
	}
}

/*
 * Applies the terms to the base encoding. The qualifiers (counter mask, invert, edge and equal)
 * do not affect which counters the event can use. After any other change, those are found anew.
 */
static void apply_overrides(struct spec *s)
{
	const uint64_t qualifiers = 0x10ff840000;
	struct event *event = s->event;
	uint64_t changed = (event->config ^ s->field_bits) & s->field_mask;

	event->config ^= changed;
	for (size_t i = 0; i < event->way_count; i++)
		event->ways[i].config ^= changed;
	if (s->extra_term) {
		event->extra_value = s->extra_value;
		event->has_extra = true;
	}
	if (s->named && !changed && !s->extra_term)
		return;
	if (changed & ~qualifiers || s->extra_term)
		event->way_count = 0;
	*event->native = 0;
	look_up_encoding(s);
}

static int check_extra_term(const struct spec *s, struct rawpmu_error *error)
{
	bool frontend = s->event->ways[0].extra_msr == MSR_FRONTEND;

	if (!s->extra_term || same_name(s->extra_term, "config1"))
		return 0;
	if (frontend != same_name(s->extra_term, "frontend"))
		return fail(error, EINVAL, "%s does not go with this event", s->extra_term);
	if (frontend && s->extra_value >> 24)
		return fail(error, ERANGE,
			    "frontend=%#" PRIx64 " is too wide for the field's 24 bits",
			    s->extra_value);
	return 0;
}

static int parse_spec(struct spec *s, char *text, unsigned int modes, struct rawpmu_error *error)
{
	int result = strchr(text, '/') ? parse_slash_form(s, text, error) :
					 parse_colon_form(s, text, error);

	if (result)
		return result;
	if (!s->encoded)
		return fail(error, EINVAL, "it names no event: add event=CODE");
	if (s->modes_on)
		modes = s->modes_on;
	else if (s->modes_off)
		modes = (MODE_USER | MODE_KERNEL) & ~s->modes_off;
	if (!modes)
		return fail(error, EINVAL, "it counts neither user nor kernel mode");
	s->event->modes = modes;
	if (s->named && !event_is_hardware(s->event))
		return s->field_mask || s->extra_term ? fail(error, EINVAL, "it takes no terms") :
							0;
	/* As in perf, only the modifiers choose the modes. */
	s->event->config &= ~CONTROL_BITS;
	s->field_bits &= ~CONTROL_BITS;
	apply_overrides(s);
	result = event_apply_rules(&s->catalog->cpu, s->event, error);
	return result ? result : check_extra_term(s, error);
}

int core_event_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		     struct event *event, struct rawpmu_error *error)
{
	struct spec s = { .catalog = catalog, .event = event };
	char copy[EVENT_NAME_SIZE];
	int result;

	*event = (struct event){ 0 };
	if (!copy_text(copy, sizeof(copy), text))
		return fail(error, E2BIG, "'%.40s...' is longer than the limit of %d characters",
			    text, EVENT_NAME_SIZE - 1);
	copy_text(event->name, sizeof(event->name), text);
	result = parse_spec(&s, copy, default_modes, error);
	if (result && error && !contains(error->text, text))
		return fail(error, -result, "event '%s': %s", text, error->text);
	return result;
}

int event_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		struct event *event, struct rawpmu_error *error)
{
	if (catalog->extension)
		return catalog->extension->parse(catalog, text, default_modes, event, error);
	return core_event_parse(catalog, text, default_modes, event, error);
}
