// SPDX-License-Identifier: MIT
#include "analysis/system/uncore_table.h"
#include "common/support/array.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <stdio.h>

/* The units whose PMU is not called uncore_ and then the unit. */
static const char *const pmu_of_unit[][2] = {
	{ "L3PMC", "amd_l3" },	    { "DFPMC", "amd_df" },	{ "UMCPMC", "amd_umc" },
	{ "CBO", "uncore_cbox" },   { "SBO", "uncore_sbox" },	{ "QPI LL", "uncore_qpi" },
	{ "UPI LL", "uncore_upi" }, { "iMPH-U", "uncore_arb" },
};

static const char *const term_of_key[][2] = {
	{ "UMask", "umask" },
	{ "CounterMask", "cmask" },
	{ "EdgeDetect", "edge" },
	{ "Invert", "inv" },
	{ "PortMask", "ch_mask" },
	{ "FCMask", "fc_mask" },
	{ "RdWrMask", "rdwrmask" },
	{ "EnAllCores", "enallcores" },
	{ "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },
	{ "ThreadMask", "threadmask" },
};

static void name_pmu(struct uncore_entry *entry, const char *unit)
{
	snprintf(entry->pmu, sizeof(entry->pmu), "uncore_%s", unit);
	make_lower(entry->pmu);
	for (size_t i = 0; i < ARRAY_SIZE(pmu_of_unit); i++)
		if (same_name(unit, pmu_of_unit[i][0]))
			copy_text(entry->pmu, sizeof(entry->pmu), pmu_of_unit[i][1]);
}

static bool is_zero(const char *text)
{
	uint64_t value;

	return !text || (parse_unsigned(text, 0, &value) && !value);
}

/* A field of 0 gets no term, since a PMU that has no use for a field does not offer it. */
static bool write_terms(const struct json_object *object, struct pmu_alias *alias)
{
	const char *filter = json_member(object, "Filter");
	uint64_t code;
	SCOPED_BUFFER(terms);

	if (!parse_unsigned(json_member(object, "EventCode") ?: "0", 0, &code))
		return false;
	/* Older tables keep the ninth bit of the code apart. */
	code |= is_zero(json_member(object, "ExtSel")) ? 0 : 0x100;
	buffer_add(&terms, "event=0x%llx", (unsigned long long)code);
	for (size_t i = 0; i < ARRAY_SIZE(term_of_key); i++)
		if (!is_zero(json_member(object, term_of_key[i][0])))
			buffer_add(&terms, ",%s=%s", term_of_key[i][1],
				   json_member(object, term_of_key[i][0]));
	if (filter && *filter)
		buffer_add(&terms, ",%s", filter);
	return !terms.failed && copy_text(alias->terms, sizeof(alias->terms), terms.bytes);
}

static int add_uncore_entry(const struct json_object *object, void *data,
			    struct rawpmu_error *error)
{
	struct uncore_entry entry = { .name = json_member(object, "EventName"),
				      .description = json_member(object, "BriefDescription") ?:
											       "" };
	const char *unit = json_member(object, "Unit"), *scale = json_member(object, "ScaleUnit");
	struct uncore_table *table = data;

	if (!entry.name || !unit || !*unit || has_prefix(unit, "cpu"))
		return 0;
	name_pmu(&entry, unit);
	if (!write_terms(object, &entry.alias))
		return fail(error, EBADMSG, "a field of %.100s is too long, or is no number",
			    entry.name);
	entry.alias.scale = parse_double(scale ?: "1", &unit);
	copy_text(entry.alias.unit, sizeof(entry.alias.unit), unit);
	return array_push(table->entries, table->count, entry) ? 0 : out_of_memory(error);
}

void uncore_table_load(struct uncore_table *table, const struct cpu *cpu)
{
	if (!table->tried)
		table_visit(&table->files, cpu, add_uncore_entry, table, &table->problem);
	table->tried = true;
}

void uncore_table_free(struct uncore_table *table)
{
	table_free(&table->files);
	free(table->entries);
	*table = (struct uncore_table){ 0 };
}

const struct uncore_entry *uncore_table_find(const struct uncore_table *table, const char *name,
					     const struct pmu *pmu)
{
	for_each_item(entry, table->entries, table->count)
		if (same_name(entry->name, name) && (!pmu || pmu_matches(pmu, entry->pmu)))
			return entry;
	return NULL;
}
