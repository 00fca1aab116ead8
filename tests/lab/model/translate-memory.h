/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes stepped code announce its accesses. Included by QEMU's x86 translator, before it makes any. */
#ifndef LAB_TRANSLATE_MEMORY_H
#define LAB_TRANSLATE_MEMORY_H

#include "step.h"

static __thread bool lab_block_is_stepped;

static void lab_access_note(TCGv address, MemOp memop, uint32_t flags)
{
	if (lab_block_is_stepped)
		gen_helper_lab_access(cpu_env, address,
				      tcg_constant_i32(flags | memop_size(memop)));
}

#define LAB_PLAIN(op, flags, value, address, index, memop) \
	(lab_access_note(address, memop, flags), op(value, address, index, memop))
#define tcg_gen_qemu_ld_i32(...) LAB_PLAIN(tcg_gen_qemu_ld_i32, LAB_ACCESS_LOAD, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...) LAB_PLAIN(tcg_gen_qemu_ld_i64, LAB_ACCESS_LOAD, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...) LAB_PLAIN(tcg_gen_qemu_st_i32, LAB_ACCESS_STORE, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...) LAB_PLAIN(tcg_gen_qemu_st_i64, LAB_ACCESS_STORE, __VA_ARGS__)

#define LAB_BOTH (LAB_ACCESS_LOAD | LAB_ACCESS_STORE)
#define LAB_LOCKED(op, result, address, value, index, memop) \
	(lab_access_note(address, memop, LAB_BOTH), op(result, address, value, index, memop))
#define tcg_gen_atomic_add_fetch_i64(...) LAB_LOCKED(tcg_gen_atomic_add_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_and_fetch_i64(...) LAB_LOCKED(tcg_gen_atomic_and_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_or_fetch_i64(...) LAB_LOCKED(tcg_gen_atomic_or_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_xor_fetch_i64(...) LAB_LOCKED(tcg_gen_atomic_xor_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_add_i64(...) LAB_LOCKED(tcg_gen_atomic_fetch_add_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_and_i64(...) LAB_LOCKED(tcg_gen_atomic_fetch_and_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_or_i64(...) LAB_LOCKED(tcg_gen_atomic_fetch_or_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_xor_i64(...) LAB_LOCKED(tcg_gen_atomic_fetch_xor_i64, __VA_ARGS__)
#define tcg_gen_atomic_xchg_i64(...) LAB_LOCKED(tcg_gen_atomic_xchg_i64, __VA_ARGS__)
#define tcg_gen_atomic_cmpxchg_i64(result, address, old, value, index, memop) \
	(lab_access_note(address, memop, LAB_BOTH),                           \
	 tcg_gen_atomic_cmpxchg_i64(result, address, old, value, index, memop))

#endif
