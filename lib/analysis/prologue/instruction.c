// SPDX-License-Identifier: MIT
#include "analysis/prologue/instruction.h"

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return FLOW_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	default:
		return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_ONWARD;
	}
}

static void describe(struct instruction *instruction, const struct section *section,
		     uint64_t address)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	instruction->address = address;
	instruction->next = address + decoded->length;
	instruction->bytes = section->bytes + (address - section->start);
	instruction->flow = flow_of(decoded);
	instruction->is_direct = decoded->raw.imm[0].is_relative;
	instruction->is_rip_relative = decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM &&
				       decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5 &&
				       decoded->raw.disp.size == 32;
	instruction->target = 0;
	if (instruction->is_direct)
		instruction->target = instruction->next + decoded->raw.imm[0].value.u;
	else if (instruction->is_rip_relative)
		instruction->target = instruction->next + (uint64_t)decoded->raw.disp.value;
}

bool decode_at(const struct image *image, uint64_t address, struct instruction *instruction)
{
	const struct section *section = section_at(image, address);
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!section || !section->is_code ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(
		    &decoder, section->bytes + (address - section->start), section->end - address,
		    &instruction->decoded, instruction->operands)))
		return false;
	describe(instruction, section, address);
	return true;
}

void skimmer_init(ZydisDecoder *skimmer)
{
	ZydisDecoderInit(skimmer, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(skimmer, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
}

bool skim(const ZydisDecoder *skimmer, const struct section *section, uint64_t address,
	  struct instruction *instruction)
{
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(
		    skimmer, NULL, section->bytes + (address - section->start),
		    section->end - address, &instruction->decoded)))
		return false;
	describe(instruction, section, address);
	return true;
}

bool decode_next(const struct image *image, struct span span, uint64_t *at,
		 struct instruction *instruction)
{
	for (; *at < span.end; ++*at) {
		if (decode_at(image, *at, instruction)) {
			*at = instruction->next;
			return true;
		}
	}
	return false;
}

uint64_t skip_endbr64(const struct image *image, uint64_t address)
{
	struct instruction first;

	if (decode_at(image, address, &first) && first.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
		return first.next;
	return address;
}
