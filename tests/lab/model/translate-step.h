/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call that precedes each instruction of stepped code. A part of translate.h. */
#ifndef LAB_TRANSLATE_STEP_H
#define LAB_TRANSLATE_STEP_H

#include "translate-memory.h"

/* The move whose operand is the instruction's shape, which is known only once it is decoded. */
static __thread TCGOp *lab_shape_op;

/* Leaves the translator's state alone: these operations are dropped if the block ends here. */
static void lab_instruction_start(DisasContext *context)
{
	TCGv_i32 shape;
	TCGv ip;

	if (!lab_block_is_stepped)
		return;
	shape = tcg_temp_new_i32();
	ip = tcg_temp_new();
	if (context->cc_op_dirty)
		tcg_gen_movi_i32(cpu_cc_op, context->cc_op);
	tcg_gen_addi_tl(ip, cpu_eip, context->base.pc_next - context->pc_save);
	tcg_gen_mov_i32(shape, tcg_constant_i32(0));
	lab_shape_op = tcg_last_op();
	gen_helper_lab_step(cpu_env, ip, shape);
	tcg_temp_free_i32(shape);
	tcg_temp_free(ip);
}

static bool lab_is_prefix(const DisasContext *context, uint8_t byte)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					    0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	return memchr(prefixes, byte, sizeof(prefixes)) ||
	       (CODE64(context) && (byte & 0xf0) == 0x40);
}

/* INT and exceptions are left to lab_interrupt_enter(). */
static enum lab_branch lab_branch_of(uint8_t opcode, uint8_t next)
{
	static const enum lab_branch group_ff[8] = {
		[2] = LAB_INDIRECT_CALL, [3] = LAB_FAR, [4] = LAB_INDIRECT_JUMP, [5] = LAB_FAR
	};

	switch (opcode) {
	case 0x0f:
		if (next == 0x05 || next == 0x07 || next == 0x34 || next == 0x35)
			return LAB_FAR;
		return (next & 0xf0) == 0x80 ? LAB_CONDITIONAL : LAB_NO_BRANCH;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return LAB_CONDITIONAL;
	case 0xc2:
	case 0xc3:
		return LAB_RETURN;
	case 0x9a:
	case 0xca:
	case 0xcb:
	case 0xcf:
	case 0xea:
		return LAB_FAR;
	case 0xe8:
		return LAB_CALL;
	case 0xe9:
	case 0xeb:
		return LAB_JUMP;
	case 0xff:
		return group_ff[next >> 3 & 7];
	default:
		return LAB_NO_BRANCH;
	}
}

/* CMP and TEST. */
static bool lab_compares(uint8_t opcode, uint8_t next)
{
	switch (opcode) {
	case 0x38 ... 0x3d:
	case 0x84:
	case 0x85:
	case 0xa8:
	case 0xa9:
		return true;
	case 0x80 ... 0x83:
		return (next >> 3 & 7) == 7;
	case 0xf6:
	case 0xf7:
		return (next >> 3 & 7) == 0;
	default:
		return false;
	}
}

static void lab_shape_set(CPUX86State *env, DisasContext *context)
{
	target_ulong at = context->base.pc_next;
	uint8_t opcode = 0, next = 0;
	uint32_t shape;

	while (at < context->pc) {
		opcode = translator_ldub(env, &context->base, at++);
		if (!lab_is_prefix(context, opcode))
			break;
	}
	if (at < context->pc)
		next = translator_ldub(env, &context->base, at);
	shape = LAB_SHAPE(lab_branch_of(opcode, next), cur_insn_len(context) & 0xf);
	if (lab_compares(opcode, next))
		shape |= LAB_SHAPE_COMPARES;
	if (context->prefix & (PREFIX_REPZ | PREFIX_REPNZ))
		shape |= LAB_SHAPE_REPEATS;
	tcg_set_insn_param(lab_shape_op, 1, tcgv_i32_arg(tcg_constant_i32(shape)));
}

#endif
