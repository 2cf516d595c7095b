// SPDX-License-Identifier: MIT
#include "analysis/prologue/references.h"
#include "common/support/array.h"

/* A jump table holds offsets from its own start or, in a file at a fixed address, addresses. */
enum entry_bytes { OFFSETS = 4, ADDRESSES = 8 };

/* A number that only looks like an address is common, but seldom that of an instruction. */
static void mark_constant(struct image *image, uint64_t number)
{
	const struct section *section = section_at(image, number);

	if (section && (!section->is_code || marks_at(image, number) & MARK_INSTRUCTION))
		add_marks(image, number, MARK_TAKEN);
}

static void mark_target(struct image *image, const struct instruction *instruction)
{
	if (instruction->is_rip_relative)
		add_marks(image, instruction->target, MARK_TAKEN);
	else if (instruction->is_direct && instruction->flow == FLOW_CALL)
		add_marks(image, instruction->target, MARK_CALLED);
	else if (instruction->is_direct && instruction->flow == FLOW_JUMP)
		add_marks(image, instruction->target, MARK_JUMPED_TO);
	else if (instruction->is_direct)
		add_marks(image, instruction->target, MARK_BRANCHED_TO);
}

static void mark_constant_operands(struct image *image, const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	if (decoded->raw.imm[0].size >= 32 && !instruction->is_direct)
		mark_constant(image, decoded->raw.imm[0].value.u);
	if (decoded->raw.disp.size >= 32 && !instruction->is_rip_relative)
		mark_constant(image, decoded->raw.disp.value);
}

/* Data among the code can put decoding out of step, but only as far as the next function. */
static uint64_t next_start(const struct section *section, const struct instruction *instruction)
{
	uint64_t at = instruction->address + 1;

	while (at < instruction->next &&
	       !(section->marks[at - section->start] & (MARK_SYMBOL | MARK_COLD | MARK_FDE)))
		at++;
	return at;
}

static void sweep(struct image *image, void (*visit)(struct image *, const struct instruction *))
{
	struct instruction instruction;
	ZydisDecoder skimmer;

	skimmer_init(&skimmer);
	for_each_item(section, image->sections, image->section_count) {
		for (uint64_t at = section->start; section->is_code && at < section->end;) {
			if (!skim(&skimmer, section, at, &instruction)) {
				at++;
				continue;
			}
			section->marks[at - section->start] |= MARK_INSTRUCTION;
			visit(image, &instruction);
			at = next_start(section, &instruction);
		}
	}
}

static void mark_constant_data(struct image *image, const struct section *section)
{
	uint64_t word;

	for (uint64_t at = (section->start + 7) & ~7ULL; at + 8 <= section->end; at += 8) {
		memcpy(&word, section->bytes + (at - section->start), sizeof(word));
		mark_constant(image, word);
	}
}

/*
 * Returns where an entry of a table leads, or 0 past its end. Nothing gives a table's length, so
 * it is taken to last until an entry leads to no instruction, or something else is referred to.
 */
static uint64_t table_entry(const struct image *image, uint64_t table, enum entry_bytes bytes,
			    uint64_t index)
{
	uint64_t at = table + index * bytes, target;

	if (!read_number(image, at, bytes, &target))
		return 0;
	/* In a file at a fixed address, a chance constant must not cut a table short. */
	if (index && !image->is_fixed && marks_at(image, at) & MARK_TAKEN)
		return 0;
	if (bytes == OFFSETS)
		target = table + (uint64_t)(int32_t)target;
	return marks_at(image, target) & MARK_INSTRUCTION ? target : 0;
}

static void mark_tables(struct image *image, const struct section *section)
{
	for (uint64_t table = section->start; table < section->end; table++) {
		uint64_t target;

		if (!(section->marks[table - section->start] & MARK_TAKEN))
			continue;
		for (uint64_t i = 0; (target = table_entry(image, table, OFFSETS, i)); i++)
			add_marks(image, target, MARK_IN_TABLE);
	}
}

void mark_references(struct image *image)
{
	sweep(image, mark_target);
	if (image->is_fixed) {
		sweep(image, mark_constant_operands);
		for_each_item(section, image->sections, image->section_count)
			mark_constant_data(image, section);
	}
	for_each_item(section, image->sections, image->section_count)
		mark_tables(image, section);
}

bool table_leads_into(const struct image *image, const struct instruction *instruction,
		      struct span span)
{
	uint64_t table = instruction->target, target;
	enum entry_bytes bytes = OFFSETS;

	if (image->is_fixed && instruction->flow == FLOW_JUMP &&
	    instruction->decoded.raw.sib.scale) {
		table = instruction->decoded.raw.disp.value;
		bytes = ADDRESSES;
	} else if (!instruction->is_rip_relative ||
		   instruction->decoded.mnemonic != ZYDIS_MNEMONIC_LEA) {
		return false;
	}
	for (uint64_t i = 0; (target = table_entry(image, table, bytes, i)); i++)
		if (span_holds(span, target))
			return true;
	return false;
}
