// SPDX-License-Identifier: MIT
#include "annotate/decoder.h"

#include <capstone.h>

#define PREFIX_VEX_SHORT 0xc5
#define PREFIX_VEX_LONG 0xc4
#define PREFIX_EVEX 0x62

struct decoder {
	csh handle;
	cs_insn *instruction;
	bool is_32_bit;
};

struct error *decoder_create(bool is_32_bit, bool intel_syntax, struct decoder **decoder)
{
	CLEANUP_FREE struct decoder *new = xcalloc(1, sizeof(*new));
	cs_err failure = cs_open(CS_ARCH_X86, is_32_bit ? CS_MODE_32 : CS_MODE_64, &new->handle);

	*decoder = NULL;
	if (!failure)
		failure = cs_option(new->handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (!failure && !intel_syntax)
		failure = cs_option(new->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	if (!failure)
		new->instruction = cs_malloc(new->handle);
	if (!new->instruction) {
		cs_close(&new->handle);
		return error_remedy(error_create("Capstone cannot decode x86: %s",
						 cs_strerror(failure ?: CS_ERR_MEM)),
				    "Install a build of Capstone with x86 and both syntaxes.");
	}
	new->is_32_bit = is_32_bit;
	*decoder = TAKE(new);
	return NULL;
}

void decoder_destroy(struct decoder *decoder)
{
	if (!decoder)
		return;
	cs_free(decoder->instruction, 1);
	cs_close(&decoder->handle);
	free(decoder);
}

static bool vector_has_immediate(unsigned int map, uint8_t opcode)
{
	return map == 3 || (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
					 (opcode >= 0xc4 && opcode <= 0xc6)));
}

/*
 * The size of an instruction with a VEX or EVEX prefix, or 0. Capstone lacks many, but their
 * encoding is regular, so those after one can still be found.
 */
static size_t vector_size(const uint8_t *bytes, size_t available)
{
	uint8_t padded[INSTRUCTION_MAX_BYTES] = { 0 };
	unsigned int map, mode, base;
	size_t opcode_at, size;

	for (size_t i = 0; i < MIN(available, sizeof(padded)); i++)
		padded[i] = bytes[i];
	if (padded[0] == PREFIX_VEX_SHORT) {
		opcode_at = 2;
		map = 1;
	} else if (padded[0] == PREFIX_VEX_LONG) {
		opcode_at = 3;
		map = padded[1] & 0x1f;
	} else if (padded[0] == PREFIX_EVEX) {
		opcode_at = 4;
		map = padded[1] & 7;
	} else {
		return 0;
	}
	size = opcode_at + 1;
	/* vzeroupper and vzeroall alone have no operands. */
	if (map == 1 && padded[opcode_at] == 0x77)
		return size <= available ? size : 0;
	mode = padded[size] >> 6;
	base = padded[size++] & 7;
	if (mode != 3 && base == 4)
		base = padded[size++] & 7;
	if (mode == 1)
		size++;
	else if (mode == 2 || (!mode && base == 5))
		size += 4;
	size += vector_has_immediate(map, padded[opcode_at]);
	return size <= available ? size : 0;
}

struct decoded decoder_run(struct decoder *decoder, const uint8_t *bytes, size_t size,
			   uint64_t address)
{
	/* In 32-bit code these prefixes are old instructions, unless the next two bits are set. */
	bool may_be_vector = !decoder->is_32_bit || (size > 1 && bytes[1] >= 0xc0);
	struct decoded decoded = { .size = may_be_vector ? vector_size(bytes, size) : 0 };
	cs_insn *found = decoder->instruction;
	const cs_x86 *detail = &found->detail->x86;

	if (!cs_disasm_iter(decoder->handle, &bytes, &size, &address, found) ||
	    (decoded.size && decoded.size != found->size))
		return decoded;
	decoded.size = found->size;
	decoded.text = *found->op_str ? xasprintf("%-7s %s", found->mnemonic, found->op_str) :
					xstrdup(found->mnemonic);
	decoded.has_target = detail->op_count == 1 && detail->operands[0].type == X86_OP_IMM &&
			     (cs_insn_group(decoder->handle, found, CS_GRP_JUMP) ||
			      cs_insn_group(decoder->handle, found, CS_GRP_CALL));
	decoded.target = decoded.has_target ? (uint64_t)detail->operands[0].imm : 0;
	return decoded;
}
