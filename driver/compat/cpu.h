/* SPDX-License-Identifier: GPL-2.0-only */
/* CPUID, feature bits and model-specific registers, by the newest kernel's names. */
#ifndef SEP_COMPAT_CPU_H
#define SEP_COMPAT_CPU_H

#include <linux/types.h>
#include <asm/cpu.h>
#include <asm/cpufeature.h>
#include <asm/msr.h>
#include <asm/processor.h>

#include "sep-probes.h"

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* Without SMP the kernel's macro reads a variable that is not exported. Any id will do. */
#ifndef CONFIG_SMP
#undef cpu_physical_id
#define cpu_physical_id(cpu) ((u32)(cpu))
#endif

/* A kernel keeps all of leaf 7's EDX as its word 18, also the bits that it has no name for. */
#ifndef X86_FEATURE_RTM_ALWAYS_ABORT
#define X86_FEATURE_RTM_ALWAYS_ABORT (18 * 32 + 11)
#endif
#ifndef X86_FEATURE_HYBRID_CPU
#define X86_FEATURE_HYBRID_CPU (18 * 32 + 15)
#endif

#ifndef HAVE_WRMSRQ
#define native_rdmsrq __rdmsr
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe

/* A function, since the old macro evaluates its value twice. */
static __always_inline void native_wrmsrq(u32 msr, u64 value)
{
	native_wrmsrl(msr, value);
}
#endif

#endif
