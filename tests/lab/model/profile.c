// SPDX-License-Identifier: GPL-2.0-or-later
/* The modelled CPU, from the KEY=VALUE arguments that ../profiles lists. */
#include "model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct profile profile = { .width = 48,
			   .percent = 100,
			   .faulty = UINT32_MAX,
			   .types = { { .slots = 4 }, { .slots = 4 } } };

static const char *const core_names[] = {
	[CORE_NONE] = "none",
	[CORE_ARCH] = "arch",
	[CORE_BROADWELL] = "broadwell",
	[CORE_SKYLAKE] = "skylake",
	[CORE_GOLDEN_COVE] = "goldencove",
	[CORE_LION_COVE] = "lioncove",
	[CORE_GRACEMONT] = "gracemont",
	[CORE_SKYMONT] = "skymont",
	[CORE_K10] = "k10",
	[CORE_ZEN] = "zen",
};

static const struct {
	const char *key;
	uint64_t *value, limit;
} numbers[] = {
	{ "version", &profile.version, 255 },
	{ "width", &profile.width, 63 },
	{ "full-width", &profile.full_width, 1 },
	{ "leaf23", &profile.leaf23, 1 },
	{ "force-abort", &profile.force_abort, 1 },
	{ "weak-lfence", &profile.weak_lfence, 1 },
	{ "tsc", &profile.modelled_tsc, 1 },
	{ "shared_tsc", &profile.shared_tsc, 1 },
	{ "percent", &profile.percent, 100000 },
	{ "spares-perf", &profile.spares_perf, 1 },
	{ "skew", &profile.skew, UINT64_MAX },
	{ "jitter", &profile.jitter, 1000000 },
	{ "freezes", &profile.freezes, 1 },
	{ "filtered", &profile.filtered, 0xffff },
	{ "leaky", &profile.leaky, 0xffff },
	{ "absent", &profile.absent, 0xff },
	{ "ignored", &profile.ignored, UINT64_MAX },
	{ "trap", &profile.trap, 1000000 },
	{ "socket-cpus", &profile.socket_cpus, MAX_CPUS },
	{ "faulty", &profile.faulty, UINT32_MAX },
	{ "gp", &profile.types[0].gp, BIT(MAX_GP) - 1 },
	{ "fixed", &profile.types[0].fixed, BIT(MAX_FIXED) - 1 },
	{ "leaf1a", &profile.types[0].id, UINT32_MAX },
	{ "slots", &profile.types[0].slots, 16 },
	{ "odd-gp", &profile.types[1].gp, BIT(MAX_GP) - 1 },
	{ "odd-fixed", &profile.types[1].fixed, BIT(MAX_FIXED) - 1 },
	{ "odd-leaf1a", &profile.types[1].id, UINT32_MAX },
	{ "odd-slots", &profile.types[1].slots, 16 },
};

static const char *value_of(const char *argument, const char *key)
{
	size_t length = strlen(key);

	return !strncmp(argument, key, length) && argument[length] == '=' ? argument + length + 1 :
									    NULL;
}

static bool set_kind(struct core_type *type, const char *name)
{
	for (size_t kind = 0; name && kind < ARRAY_SIZE(core_names); kind++) {
		if (!strcmp(name, core_names[kind])) {
			type->kind = kind;
			return true;
		}
	}
	return false;
}

bool profile_set(const char *argument)
{
	const char *text = value_of(argument, "log");

	if (text) {
		profile.log = strdup(text);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		char *end;

		text = value_of(argument, numbers[i].key);
		if (!text)
			continue;
		*numbers[i].value = strtoull(text, &end, 0);
		return end != text && !*end && *numbers[i].value <= numbers[i].limit;
	}
	return set_kind(&profile.types[0], value_of(argument, "core")) ||
	       set_kind(&profile.types[1], value_of(argument, "odd-core"));
}

bool is_amd(void)
{
	return profile.types[0].kind >= CORE_K10;
}

bool is_hybrid(void)
{
	return profile.types[1].kind != CORE_NONE;
}

void violation(unsigned int cpu, const char *format, ...)
{
	static unsigned int reported;
	char text[200];
	va_list arguments;
	FILE *log;

	if (__atomic_fetch_add(&reported, 1, __ATOMIC_RELAXED) >= 20)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	log = fopen(profile.log, "ae");
	if (!log)
		abort();
	fprintf(log, "PMU model, CPU %u: %s\n", cpu, text);
	fclose(log);
}
