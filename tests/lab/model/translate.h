/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the model adds to translated code. Included by QEMU's x86 translator alone. */
#ifndef LAB_TRANSLATE_H
#define LAB_TRANSLATE_H

#include "code.h"
#include "translate-step.h"

/* The addition whose operand is the block's length, which is known only at the block's end. */
static __thread TCGOp *lab_length_op;

static void lab_block_count(DisasContextBase *block)
{
	int ring = CPL(container_of(block, DisasContext, base)) ? LAB_USER : LAB_KERNEL;
	TCGLabel *not_due = gen_new_label();
	TCGv_i64 retired = tcg_temp_new_i64();
	TCGv_i64 due = tcg_temp_new_i64();

	tcg_gen_ld_i64(retired, cpu_env, offsetof(CPUX86State, lab_retired[ring]));
	tcg_gen_add_i64(retired, retired, tcg_constant_i64(0));
	lab_length_op = tcg_last_op();
	tcg_gen_st_i64(retired, cpu_env, offsetof(CPUX86State, lab_retired[ring]));
	tcg_gen_ld_i64(due, cpu_env, offsetof(CPUX86State, lab_due[ring]));
	tcg_gen_brcond_i64(TCG_COND_LTU, retired, due, not_due);
	gen_helper_lab_due(cpu_env);
	gen_set_label(not_due);
	tcg_temp_free_i64(retired);
	tcg_temp_free_i64(due);
}

/* A stepped block is counted an instruction at a time, by the model. */
static void lab_block_start(DisasContextBase *block)
{
	lab_block_is_stepped = block->tb->flags & LAB_HF_STEPPED;
	if (!lab_block_is_stepped)
		lab_block_count(block);
}

static void lab_block_end(DisasContextBase *block)
{
	if (!lab_block_is_stepped)
		tcg_set_insn_param(lab_length_op, 2,
				   tcgv_i64_arg(tcg_constant_i64(block->num_insns)));
}

/* Called once a long NOP is decoded. Mode 0x80 is %rax with a 32-bit displacement. */
static void lab_long_nop(CPUX86State *env, DisasContext *context, int modrm)
{
	uint32_t mark;

	if (modrm != 0x80 || !CODE64(context))
		return;
	mark = translator_ldl(env, &context->base, context->pc - 4);
	if (mark >= LAB_MISS_MARK && mark < LAB_MARKS_END)
		gen_helper_lab_mark(cpu_env, tcg_constant_i32(mark));
}

/* Called once an instruction is translated. MOVNTDQ is 66 0f e7, and MOVNTDQA 66 0f 38 2a. */
static void lab_instruction_end(CPUX86State *env, DisasContext *context)
{
	target_ulong at = context->base.pc_next;
	uint8_t bytes[5] = { 0 }, *opcode = bytes + 1;

	if (lab_block_is_stepped)
		lab_shape_set(env, context);
	if (!CODE64(context) || !CPL(context) ||
	    (context->prefix & (PREFIX_VEX | PREFIX_DATA)) != PREFIX_DATA)
		return;
	for (unsigned int i = 0; i < sizeof(bytes) && at + i < context->pc; i++)
		bytes[i] = translator_ldub(env, &context->base, at + i);
	if ((*opcode & 0xf0) == 0x40)
		opcode++;
	if (opcode[0] == 0x0f && (opcode[1] == 0xe7 || (opcode[1] == 0x38 && opcode[2] == 0x2a)))
		gen_helper_lab_stream(cpu_env, tcg_constant_i32(opcode[1] == 0xe7));
}

#endif
