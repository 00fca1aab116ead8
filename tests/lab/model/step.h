/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What stepped code tells the model of each instruction. */
#ifndef LAB_STEP_H
#define LAB_STEP_H

/* A bit of hflags that QEMU leaves free. Blocks are looked up by hflags, so both kinds coexist. */
#define LAB_HF_STEPPED (1U << 29)

enum lab_branch {
	LAB_NO_BRANCH,
	LAB_CONDITIONAL,
	LAB_JUMP,
	LAB_INDIRECT_JUMP,
	LAB_CALL,
	LAB_INDIRECT_CALL,
	LAB_RETURN,
	LAB_FAR,
	LAB_BRANCH_COUNT
};

/* An instruction's shape is its kind of branch, its length and these flags. */
#define LAB_SHAPE(branch, length) ((branch) | (length) << 4)
#define LAB_SHAPE_BRANCH(shape) ((enum lab_branch)((shape)&0xf))
#define LAB_SHAPE_LENGTH(shape) ((shape) >> 4 & 0xf)
#define LAB_SHAPE_COMPARES 0x100
#define LAB_SHAPE_REPEATS 0x200

/* An access is its size in bytes and these flags. Only a locked one is both. */
#define LAB_ACCESS_SIZE 0xff
#define LAB_ACCESS_LOAD 0x100
#define LAB_ACCESS_STORE 0x200

#endif
