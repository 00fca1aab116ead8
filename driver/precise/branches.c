// SPDX-License-Identifier: GPL-2.0-only
/*
 * The registers of the last branch records. They do not say whose branches they hold, so they are
 * cleared for each task. The hardware's filter goes by where a branch ends, and lets through the
 * kernel's address in a return to user mode; so both ends are judged again here.
 */
#include <linux/bitfield.h>

#include "../compat/cpu.h"
#include "../pmu/pmu.h"
#include "branches.h"
#include "cores.h"
#include "fused.h"

#define CAPABILITY_LBR_FORMAT GENMASK_ULL(5, 0)
#define FORMAT_WITH_INFO 5
#define LEGACY_DEPTH 32

#define LEAF_ARCH_LBR 0x1c
#define EAX_DEPTHS GENMASK(SEP_BRANCHES_MAX / 8 - 1, 0)
#define EBX_FILTERS (BIT(0) | BIT(1))
#define EBX_CALL_STACK BIT(2)
#define ECX_MISSES BIT(0)
#define ECX_CYCLES BIT(1)

#define LEAF_AMD_PMU 0x80000022
#define EAX_AMD_LBR BIT(1)
#define EAX_AMD_FREEZE BIT(2)
#define EBX_AMD_DEPTH GENMASK(9, 4)

#define AMD_SELECT_MSR 0xc000010e
#define AMD_DEBUG_CONFIG_MSR 0xc000010f
#define AMD_ENABLE BIT_ULL(6)
#define AMD_FROM_MSR 0xc0010300
#define AMD_ADDRESS_SIGN 57
#define AMD_FROM_MISSED BIT_ULL(63)
#define AMD_TO_VALID BIT_ULL(63)
#define AMD_TO_BOGUS BIT_ULL(61) /* erratum 1452 */

/* Each bit of the legacy filter, and of AMD's, leaves some branches out. */
#define SKIP_KERNEL BIT(0)
#define SKIP_USER BIT(1)
#define SKIP_JUMPS (BIT(2) | BIT(6) | BIT(7))
#define SKIP_FAR BIT(8)
#define SELECT_CALL_STACK BIT(9)

/* Each of the architectural one lets some in. */
#define ARCH_ENABLE BIT(0)
#define ARCH_KERNEL BIT(1)
#define ARCH_USER BIT(2)
#define ARCH_CALL_STACK BIT(3)
#define ARCH_JUMPS GENMASK(18, 16)
#define ARCH_CALLS GENMASK(21, 19) /* and returns */
#define ARCH_FAR BIT(22)

#define INFO_MISSED BIT_ULL(63)
#define INFO_CYCLES_VALID BIT_ULL(60)
#define INFO_CYCLES GENMASK_ULL(15, 0)

#define STATUS_FROZEN BIT_ULL(58)

#define BOTH_MODES (SEP_CONFIG_USER_BRANCHES | SEP_CONFIG_KERNEL_BRANCHES)

struct sep_lbr_model sep_lbr_model __ro_after_init;

static void __init legacy_probe(struct sep_lbr_model *model)
{
	if (FIELD_GET(CAPABILITY_LBR_FORMAT, sep_intel_capabilities()) != FORMAT_WITH_INFO)
		return;
	*model = (struct sep_lbr_model){
		.kind = SEP_BRANCHES_LBR,
		.depth = LEGACY_DEPTH,
		.has_call_stack = true,
		.tells_misses = true,
		.freezes = true,
		.cycles_mask = INFO_CYCLES,
		.enable_msr = MSR_IA32_DEBUGCTLMSR,
		.enable_bit = DEBUGCTLMSR_LBR,
		.setup_msr = MSR_LBR_SELECT,
		.from_msr = MSR_LBR_NHM_FROM,
		.to_msr = MSR_LBR_NHM_TO,
		.info_msr = MSR_LBR_INFO_0,
		.msr_stride = 1,
	};
}

static void __init arch_probe(struct sep_lbr_model *model)
{
	u32 eax, ebx, ecx, edx;

	cpuid(LEAF_ARCH_LBR, &eax, &ebx, &ecx, &edx);
	if (!(eax & EAX_DEPTHS) || (ebx & EBX_FILTERS) != EBX_FILTERS)
		return;
	*model = (struct sep_lbr_model){
		.kind = SEP_BRANCHES_ARCH_LBR,
		.depth = 8 * fls(eax & EAX_DEPTHS),
		.has_call_stack = ebx & EBX_CALL_STACK,
		.tells_misses = ecx & ECX_MISSES,
		.freezes = true,
		.cycles_valid = INFO_CYCLES_VALID,
		.cycles_mask = ecx & ECX_CYCLES ? INFO_CYCLES : 0,
		.enable_msr = MSR_ARCH_LBR_CTL,
		.enable_bit = ARCH_ENABLE,
		.setup_msr = MSR_ARCH_LBR_DEPTH,
		.from_msr = MSR_ARCH_LBR_FROM_0,
		.to_msr = MSR_ARCH_LBR_TO_0,
		.info_msr = MSR_ARCH_LBR_INFO_0,
		.msr_stride = 1,
	};
}

/* PerfMonV2 says that the leaf is there. */
static void __init amd_probe(struct sep_lbr_model *model)
{
	u32 eax, ebx, ecx, edx, depth;

	cpuid(LEAF_AMD_PMU, &eax, &ebx, &ecx, &edx);
	depth = FIELD_GET(EBX_AMD_DEPTH, ebx);
	if (!(eax & EAX_AMD_LBR) || !depth || depth > SEP_BRANCHES_MAX)
		return;
	*model = (struct sep_lbr_model){
		.kind = SEP_BRANCHES_AMD_LBR,
		.depth = depth,
		.tells_misses = true,
		.freezes = eax & EAX_AMD_FREEZE,
		.enable_msr = AMD_DEBUG_CONFIG_MSR,
		.enable_bit = AMD_ENABLE,
		.setup_msr = AMD_SELECT_MSR,
		.from_msr = AMD_FROM_MSR,
		.to_msr = AMD_FROM_MSR + 1,
		.msr_stride = 2,
	};
}

/* A hypervisor may show the model without the registers. */
static bool model_answers(const struct sep_lbr_model *model)
{
	u32 last = (model->depth - 1) * model->msr_stride;
	u64 value;

	return !rdmsrq_safe(model->from_msr + last, &value) &&
	       !rdmsrq_safe(model->to_msr + last, &value) &&
	       (!model->info_msr || !rdmsrq_safe(model->info_msr + last, &value)) &&
	       (model->kind != SEP_BRANCHES_LBR || !rdmsrq_safe(MSR_LBR_TOS, &value));
}

/* Before version 4 a frozen recording is thawed in another way. */
void __init sep_lbr_probe(void)
{
	struct sep_lbr_model model = {};

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL) {
		if (sep_pmu.version >= 2)
			amd_probe(&model);
	} else if (sep_pmu.version >= 4 && boot_cpu_has(X86_FEATURE_ARCH_LBR)) {
		arch_probe(&model);
	} else if (sep_pmu.version >= 4 && sep_cores_are_known()) {
		legacy_probe(&model);
	}
	/* The architectural entries answer only up to the depth that was last set. */
	if (model.kind == SEP_BRANCHES_ARCH_LBR || (model.kind && model_answers(&model)))
		sep_lbr_model = model;
}

/* With one mode the far branches are all to or from the other, and would only take up entries. */
static u64 legacy_filter(u32 wanted)
{
	if (wanted == SEP_CONFIG_CALL_STACK)
		return SKIP_KERNEL | SKIP_JUMPS | SKIP_FAR | SELECT_CALL_STACK;
	if (wanted == BOTH_MODES)
		return 0;
	return SKIP_FAR | (wanted == SEP_CONFIG_USER_BRANCHES ? SKIP_KERNEL : SKIP_USER);
}

static u64 arch_filter(u32 wanted)
{
	if (wanted == SEP_CONFIG_CALL_STACK)
		return ARCH_USER | ARCH_CALLS | ARCH_CALL_STACK;
	if (wanted == BOTH_MODES)
		return ARCH_USER | ARCH_KERNEL | ARCH_JUMPS | ARCH_CALLS | ARCH_FAR;
	return ARCH_JUMPS | ARCH_CALLS |
	       (wanted == SEP_CONFIG_USER_BRANCHES ? ARCH_USER : ARCH_KERNEL);
}

/* The kernel keeps bits of its own in the debug control. */
static int msr_change(u32 msr, u64 mask, u64 bits)
{
	u64 value;

	return rdmsrq_safe(msr, &value) ?: wrmsrq_safe(msr, (value & ~mask) | (bits & mask));
}

static u64 enable_mask(void)
{
	return sep_lbr_model.kind == SEP_BRANCHES_ARCH_LBR ? U64_MAX : sep_lbr_model.enable_bit;
}

static int lbr_set_enable(u64 bits)
{
	return msr_change(sep_lbr_model.enable_msr, enable_mask(), bits);
}

static int lbr_set_freeze(u64 bits)
{
	if (!sep_lbr_model.freezes)
		return 0;
	return msr_change(MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_FREEZE_LBRS_ON_PMI, bits);
}

/* Where the newest entry lies. Only the legacy ones are a ring; the others move up. */
static u32 lbr_top(void)
{
	return sep_lbr_model.kind == SEP_BRANCHES_LBR ? native_rdmsrq(MSR_LBR_TOS) : 0;
}

/* From the registers of entry 0 to those of the entry with that many newer ones. */
static u32 entry_offset(u32 top, u32 age)
{
	if (sep_lbr_model.kind == SEP_BRANCHES_LBR)
		return (top - age) % LEGACY_DEPTH;
	return age * sep_lbr_model.msr_stride;
}

/* While nothing is recorded. A deep idle state may have cleared the filter. */
static void lbr_clear(const struct sep_lbr *lbr)
{
	const struct sep_lbr_model *model = &sep_lbr_model;
	/* The half by which an entry is known to be empty. */
	u32 i, msr = model->kind == SEP_BRANCHES_AMD_LBR ? model->to_msr : model->from_msr;

	/* Setting the depth clears the architectural ones. */
	native_wrmsrq(model->setup_msr, lbr->setup);
	for (i = 0; model->kind != SEP_BRANCHES_ARCH_LBR && i < model->depth; i++)
		native_wrmsrq(msr + i * model->msr_stride, 0);
}

void sep_lbr_hand_over(struct sep_lbr *lbr, const struct task_struct *task,
		       const struct sep_lbr_entry *calls, u32 count)
{
	u32 i, top;

	if (!lbr->taken)
		return;
	lbr_set_enable(0);
	lbr_clear(lbr);
	top = count ? lbr_top() : 0;
	for (i = 0; i < count; i++) {
		native_wrmsrq(sep_lbr_model.from_msr + entry_offset(top, i), calls[i].from);
		native_wrmsrq(sep_lbr_model.to_msr + entry_offset(top, i), calls[i].to);
	}
	lbr->owner = task;
	lbr_set_enable(lbr->enable_bits);
}

static void lbr_put_back(const struct sep_lbr *lbr)
{
	lbr_set_enable(0);
	wrmsrq_safe(sep_lbr_model.setup_msr, lbr->saved_setup);
	lbr_set_freeze(lbr->saved_debug_control);
	lbr_set_enable(lbr->saved_enable);
}

void sep_lbr_take(struct sep_lbr *lbr, u32 wanted)
{
	const struct sep_lbr_model *model = &sep_lbr_model;
	bool is_arch = model->kind == SEP_BRANCHES_ARCH_LBR;
	/* A frozen call stack would miss calls and returns, and stay wrong. */
	u64 freeze = wanted == SEP_CONFIG_CALL_STACK ? 0 : DEBUGCTLMSR_FREEZE_LBRS_ON_PMI;

	lbr->wanted = wanted;
	lbr->enable_bits = model->enable_bit | (is_arch ? arch_filter(wanted) : 0);
	lbr->setup = is_arch ? model->depth : legacy_filter(wanted);
	if (rdmsrq_safe(MSR_IA32_DEBUGCTLMSR, &lbr->saved_debug_control) ||
	    rdmsrq_safe(model->enable_msr, &lbr->saved_enable) ||
	    rdmsrq_safe(model->setup_msr, &lbr->saved_setup))
		return;
	if (wrmsrq_safe(model->setup_msr, lbr->setup) || !model_answers(model) ||
	    lbr_set_freeze(freeze) || lbr_set_enable(lbr->enable_bits)) {
		lbr_put_back(lbr);
		return;
	}
	lbr->taken = true;
	sep_lbr_hand_over(lbr, current, NULL, 0);
	sep_lbr_thaw(lbr);
}

/* The entries are left empty: whoever reads them next is not to see these tasks' addresses. */
void sep_lbr_restore(struct sep_lbr *lbr)
{
	if (!lbr->taken)
		return;
	lbr_set_enable(0);
	lbr_clear(lbr);
	sep_lbr_thaw(lbr);
	lbr->taken = false;
	lbr_put_back(lbr);
}

void sep_lbr_thaw(const struct sep_lbr *lbr)
{
	if (lbr->taken && sep_lbr_model.freezes)
		wrmsrq_safe(sep_pmu.global_clear_msr, STATUS_FROZEN);
}

static u32 intel_read(struct sep_lbr_entry *entries, bool with_info)
{
	const struct sep_lbr_model *model = &sep_lbr_model;
	u32 i, top = lbr_top();

	for (i = 0; i < model->depth; i++) {
		u32 offset = entry_offset(top, i);

		entries[i].from = native_rdmsrq(model->from_msr + offset);
		if (!entries[i].from)
			break;
		entries[i].to = native_rdmsrq(model->to_msr + offset);
		entries[i].info = with_info ? native_rdmsrq(model->info_msr + offset) : 0;
	}
	return i;
}

/* AMD also records branches on a path that it then gave up. Those are not marked valid. */
static u32 amd_read(struct sep_lbr_entry *entries)
{
	const struct sep_lbr_model *model = &sep_lbr_model;
	u32 i, count = 0;

	for (i = 0; i < model->depth; i++) {
		u64 from, to = native_rdmsrq(model->to_msr + entry_offset(0, i));

		if ((to & (AMD_TO_VALID | AMD_TO_BOGUS)) != AMD_TO_VALID)
			continue;
		from = native_rdmsrq(model->from_msr + entry_offset(0, i));
		entries[count++] = (struct sep_lbr_entry){
			.from = sign_extend64(from, AMD_ADDRESS_SIGN),
			.to = sign_extend64(to, AMD_ADDRESS_SIGN),
			.info = from & AMD_FROM_MISSED ? INFO_MISSED : 0,
		};
	}
	return count;
}

u32 sep_lbr_read(struct sep_lbr *lbr, struct sep_lbr_entry *entries)
{
	const struct sep_lbr_model *model = &sep_lbr_model;
	/* Unless they happen to be frozen, this function's own branches would move the entries. */
	bool must_stop = lbr->wanted & SEP_CONFIG_KERNEL_BRANCHES;
	u64 enable;
	u32 count;

	/* The scheduler's hook hands them over a little before the task changes. */
	if (!lbr->taken || lbr->owner != current)
		return 0;
	/* A debug exception ends the recording, so what is there is out of date. */
	enable = native_rdmsrq(model->enable_msr);
	if (!(enable & model->enable_bit)) {
		sep_lbr_hand_over(lbr, current, NULL, 0);
		return 0;
	}
	if (must_stop)
		native_wrmsrq(model->enable_msr, enable & ~model->enable_bit);
	if (model->kind == SEP_BRANCHES_AMD_LBR)
		count = amd_read(entries);
	else
		count = intel_read(entries, lbr->wanted != SEP_CONFIG_CALL_STACK);
	if (must_stop)
		native_wrmsrq(model->enable_msr, enable);
	return count;
}

static bool lbr_wants(const struct sep_lbr *lbr, u64 address)
{
	if (address >= TASK_SIZE_MAX)
		return lbr->wanted & SEP_CONFIG_KERNEL_BRANCHES;
	return lbr->wanted != SEP_CONFIG_KERNEL_BRANCHES;
}

u32 sep_lbr_convert(const struct sep_lbr *lbr, const struct sep_lbr_entry *entries, u32 count,
		    struct sep_branch *branches)
{
	const struct sep_lbr_model *model = &sep_lbr_model;
	bool tells_misses = model->tells_misses && lbr->wanted != SEP_CONFIG_CALL_STACK;
	const struct sep_lbr_entry *entry;
	u32 kept = 0;

	for (entry = entries; entry < entries + count && entry->from; entry++) {
		struct sep_branch *branch = &branches[kept];

		if (!lbr_wants(lbr, entry->from) || !lbr_wants(lbr, entry->to))
			continue;
		*branch = (struct sep_branch){ .from = entry->from, .to = entry->to };
		if (model->kind == SEP_BRANCHES_AMD_LBR)
			branch->from += sep_fused_offset(entry->from, entry->to);
		if (tells_misses)
			branch->flags = entry->info & INFO_MISSED ? SEP_BRANCH_MISPREDICTED :
								    SEP_BRANCH_PREDICTED;
		if ((entry->info & model->cycles_valid) == model->cycles_valid)
			branch->cycles = entry->info & model->cycles_mask;
		kept++;
	}
	return kept;
}
