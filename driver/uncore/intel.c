// SPDX-License-Identifier: GPL-2.0-only
/* Intel's platforms, as data. A new model that behaves like a known one is a row at the end. */
#include <linux/pci.h>
#include <asm/cpufeature.h>

#include "inventory.h"
#include "topology.h"

/* Event and unit mask; edge; invert and threshold. The unit mask may continue from bit 32. */
#define FIELDS (GENMASK_ULL(15, 0) | BIT_ULL(18) | GENMASK_ULL(31, 23))
#define FIELDS_AND(more_mask) (FIELDS | (u64)(more_mask) << 32)

/* Before Sapphire Rapids, and from then on, when a counter has no enable bit. */
#define OLD_ENABLE BIT(22)
#define OLD_CONTROLS \
	.enable = OLD_ENABLE, .freeze = BIT(8), .resets = GENMASK(1, 0), SEP_TIMES_48_BITS
#define NEW_CONTROLS .clock = 0x01, .freeze = BIT(0), .resets = GENMASK(9, 8), SEP_TIMES_48_BITS

#define LAYOUT(box, first_control, control_step, bits, first_counter, counter_step)       \
	{                                                                                 \
		.box_control = (box), .control = (first_control), .control_bits = (bits), \
		.control_stride = (control_step), .counter = (first_counter),             \
		.counter_stride = (counter_step), .counter_bits = 48, .nr_counters = 4    \
	}

#define MSR_LAYOUT LAYOUT(0, 0x1, 1, 64, 0x8, 1)
#define ICX_UPI_LAYOUT LAYOUT(0x318, 0x350, 8, 64, 0x320, 8)

#define ALL_COUNTERS U16_MAX
#define ALL_BUT_THE_FIRST (U16_MAX - 1)

/* Event 0xff stands for a channel's fixed counter, which is not used. */
static const struct sep_event_rule old_channel_rules[] = {
	{ 0x04, .single = true },
	{ 0xff, .barred = ALL_COUNTERS },
	{},
};

static const struct sep_event_rule new_channel_rules[] = {
	{ 0x05, .single = true },
	{ 0x06, .single = true },
	{ 0xff, .barred = ALL_COUNTERS },
	{},
};

/* Only the first counter can add up the occupancy of a queue. */
static const struct sep_event_rule slice_rules[] = {
	{ 0x11, .barred = ALL_BUT_THE_FIRST },
	{ 0x36, .barred = ALL_BUT_THE_FIRST },
	{},
};

/* Skylake-SP and Cascade Lake */

static const struct sep_pci_place skx_channel_places[] = {
	{ 0x2042, PCI_DEVFN(10, 2) }, { 0x2046, PCI_DEVFN(10, 6) }, { 0x204a, PCI_DEVFN(11, 2) },
	{ 0x2042, PCI_DEVFN(12, 2) }, { 0x2046, PCI_DEVFN(12, 6) }, { 0x204a, PCI_DEVFN(13, 2) },
};

static const struct sep_box_type skx_imc = {
	.kind = SEP_UNIT_IMC,
	.find = sep_pci_find,
	.pci_places = skx_channel_places,
	.nr_places = ARRAY_SIZE(skx_channel_places),
	.layout = LAYOUT(0xf4, 0xd8, 4, 32, 0xa0, 8),
	.fields = FIELDS,
	.rules = old_channel_rules,
	.clock = OLD_ENABLE,
	OLD_CONTROLS,
};

static const struct sep_event_rule skx_slice_rules[] = {
	{ 0x11, .barred = ALL_BUT_THE_FIRST },
	{ 0x34, .filtered = true },
	{ 0x35, .filtered = true },
	{ 0x36, .filtered = true, .barred = ALL_BUT_THE_FIRST },
	{ 0x3b, .barred = ALL_BUT_THE_FIRST },
	{},
};

static u32 skx_slice_base(u32 index)
{
	return 0xe00 + 0x10 * index;
}

static const struct sep_box_type skx_cha = {
	.kind = SEP_UNIT_CHA,
	.find = sep_msr_find_slices,
	.device = 0x2083,
	.max_slices = 28,
	.msr_base = skx_slice_base,
	.layout = MSR_LAYOUT,
	.fields = FIELDS,
	.rules = skx_slice_rules,
	.filter = 0x5,
	/* Line states; remote and local; any opcode, near memory or not; opcodes and attributes. */
	.filter_fields = GENMASK_ULL(26, 17) | GENMASK_ULL(33, 32) | GENMASK_ULL(37, 35) |
			 GENMASK_ULL(63, 41),
	.clock = OLD_ENABLE,
	OLD_CONTROLS,
};

static const struct sep_pci_place skx_link_places[] = {
	{ 0x2058, PCI_DEVFN(14, 0) },
	{ 0x2058, PCI_DEVFN(15, 0) },
	{ 0x2058, PCI_DEVFN(16, 0) },
};

static const struct sep_box_type skx_upi = {
	.kind = SEP_UNIT_UPI,
	.find = sep_pci_find,
	.pci_places = skx_link_places,
	.nr_places = ARRAY_SIZE(skx_link_places),
	.layout = LAYOUT(0x378, 0x350, 8, 64, 0x318, 8),
	.fields = FIELDS_AND(0xffefff),
	.clock = OLD_ENABLE | 0x01,
	OLD_CONTROLS,
};

/* Ice Lake-SP */

static const struct sep_box_type icx_imc = {
	.kind = SEP_UNIT_IMC,
	.find = sep_mmio_find_channels,
	.device = 0x3451,
	.base = 0x22800,
	.nr_places = 12,
	.layout = LAYOUT(0, 0x40, 4, 32, 0x8, 8),
	.fields = FIELDS,
	.rules = old_channel_rules,
	.clock = OLD_ENABLE,
	OLD_CONTROLS,
};

/* Three runs of boxes, 14 registers apart. */
static u32 icx_slice_base(u32 index)
{
	if (index < 18)
		return 0xe00 + 14 * index;
	return index < 34 ? 0xf0a + 14 * (index - 18) : 0xb60 + 14 * (index - 34);
}

static const struct sep_box_type icx_cha = {
	.kind = SEP_UNIT_CHA,
	.find = sep_msr_find_slices,
	.device = 0x345b,
	.max_slices = 40,
	.msr_base = icx_slice_base,
	.layout = MSR_LAYOUT,
	.fields = FIELDS_AND(0x3ffffff),
	.rules = slice_rules,
	.clock = OLD_ENABLE,
	OLD_CONTROLS,
};

static const struct sep_pci_place icx_link_places[] = {
	{ 0x3441, PCI_DEVFN(2, 1) },
	{ 0x3441, PCI_DEVFN(3, 1) },
	{ 0x3441, PCI_DEVFN(4, 1) },
};

static const struct sep_box_type icx_upi = {
	.kind = SEP_UNIT_UPI,
	.find = sep_pci_find,
	.pci_places = icx_link_places,
	.nr_places = ARRAY_SIZE(icx_link_places),
	.layout = ICX_UPI_LAYOUT,
	.fields = FIELDS_AND(0xffffff),
	.clock = OLD_ENABLE | 0x01,
	OLD_CONTROLS,
};

/* Sapphire, Emerald and Granite Rapids. The discovery table completes a layout. */

static const struct sep_box_type spr_imc = {
	.kind = SEP_UNIT_IMC,
	.find = sep_discovery_find,
	.discovery_type = 6,
	.discovery_path = SEP_PATH_MMIO,
	.layout = { .control_stride = 4, .control_bits = 32, .counter_stride = 8 },
	.fields = FIELDS,
	.rules = new_channel_rules,
	NEW_CONTROLS,
};

#define DISCOVERED_SLICES                                                           \
	.kind = SEP_UNIT_CHA, .find = sep_discovery_find, .discovery_type = 0,      \
	.discovery_path = SEP_PATH_MSR,                                             \
	.layout = { .control_stride = 1, .control_bits = 64, .counter_stride = 1 }, \
	.fields = FIELDS_AND(U32_MAX), .rules = slice_rules, NEW_CONTROLS

static const struct sep_box_type spr_cha = { DISCOVERED_SLICES, .count_msr = 0x2ffe };
static const struct sep_box_type gnr_cha = { DISCOVERED_SLICES };

/* The links' entries in the table are wrong on some Sapphire Rapids. */
static const struct sep_pci_place spr_link_places[] = {
	{ 0x3241, PCI_DEVFN(1, 1) },
	{ 0x3241, PCI_DEVFN(2, 1) },
	{ 0x3241, PCI_DEVFN(3, 1) },
	{ 0x3241, PCI_DEVFN(4, 1) },
};

static const struct sep_box_type spr_upi = {
	.kind = SEP_UNIT_UPI,
	.find = sep_pci_find,
	.pci_places = spr_link_places,
	.nr_places = ARRAY_SIZE(spr_link_places),
	.layout = ICX_UPI_LAYOUT,
	.fields = FIELDS_AND(0xffffff),
	NEW_CONTROLS,
};

static const struct sep_box_type gnr_upi = {
	.kind = SEP_UNIT_UPI,
	.find = sep_discovery_find,
	.discovery_type = 8,
	.discovery_path = SEP_PATH_PCI,
	.layout = { .control_stride = 8, .control_bits = 64, .counter_stride = 8 },
	.fields = FIELDS_AND(0xffffff),
	NEW_CONTROLS,
};

/* The memory controllers of client parts */

#define CLIENT_IMC(registers, offset, controllers)                                   \
	.kind = SEP_UNIT_CLIENT_IMC, .find = sep_mmio_find_client, .base = (offset), \
	.nr_places = (controllers), .free = (registers),                             \
	.counters = BIT(SEP_FREE_READS) | BIT(SEP_FREE_WRITES)

static const struct sep_free_register narrow_lines[SEP_FREE_COUNTERS] = {
	[SEP_FREE_READS] = { 0x50, 32 },
	[SEP_FREE_WRITES] = { 0x54, 32 },
};

static const struct sep_free_register wide_lines[SEP_FREE_COUNTERS] = {
	[SEP_FREE_READS] = { 0x58, 64 },
	[SEP_FREE_WRITES] = { 0xa0, 64 },
};

/* 32 bits of lines last for 2.7 s at 100 GB/s, which is more than these parts can carry. */
static const struct sep_box_type skl_imc = {
	CLIENT_IMC(narrow_lines, 0x5000, 1),
	.poll_ms = 200,
	.wrap_ms = 2500,
};

static const struct sep_box_type tgl_mobile_imc = { CLIENT_IMC(wide_lines, 0x5000, 2) };
static const struct sep_box_type tgl_imc = { CLIENT_IMC(wide_lines, 0xd800, 2) };

/* Energy and idle states */

#define PACKAGE_REGISTERS(dram_shift)                                                \
	{                                                                            \
		[SEP_FREE_ENERGY_PACKAGE] = { MSR_PKG_ENERGY_STATUS, 32 },           \
		[SEP_FREE_ENERGY_DRAM] = { MSR_DRAM_ENERGY_STATUS, 32, dram_shift }, \
		[SEP_FREE_TSC] = { MSR_IA32_TSC, 64 },                               \
		[SEP_FREE_C2] = { MSR_PKG_C2_RESIDENCY, 64 },                        \
		[SEP_FREE_C3] = { MSR_PKG_C3_RESIDENCY, 64 },                        \
		[SEP_FREE_C6] = { MSR_PKG_C6_RESIDENCY, 64 },                        \
		[SEP_FREE_C7] = { MSR_PKG_C7_RESIDENCY, 64 },                        \
		[SEP_FREE_C8] = { MSR_PKG_C8_RESIDENCY, 64 },                        \
		[SEP_FREE_C9] = { MSR_PKG_C9_RESIDENCY, 64 },                        \
		[SEP_FREE_C10] = { MSR_PKG_C10_RESIDENCY, 64 },                      \
	}

static const struct sep_free_register package_registers[SEP_FREE_COUNTERS] = PACKAGE_REGISTERS(0);

/* Servers before Sapphire Rapids count DRAM's energy in a unit of its own. */
static const struct sep_free_register skx_registers[SEP_FREE_COUNTERS] = PACKAGE_REGISTERS(16);

static const struct sep_free_register core_registers[SEP_FREE_COUNTERS] = {
	[SEP_FREE_TSC] = { MSR_IA32_TSC, 64 },
	[SEP_FREE_C1] = { MSR_CORE_C1_RES, 64 },
	[SEP_FREE_C3] = { MSR_CORE_C3_RESIDENCY, 64 },
	[SEP_FREE_C6] = { MSR_CORE_C6_RESIDENCY, 64 },
	[SEP_FREE_C7] = { MSR_CORE_C7_RESIDENCY, 64 },
};

#define C(state) BIT(SEP_FREE_C##state)

#define PACKAGE(registers, states)                                                \
	.kind = SEP_UNIT_PACKAGE, .find = sep_msr_find_free, .free = (registers), \
	.energy_unit_msr = MSR_RAPL_POWER_UNIT, SEP_TIMES_ENERGY,                 \
	.counters = SEP_ENERGY_COUNTERS | BIT(SEP_FREE_TSC) | C(2) | C(6) | (states)

#define CORE(states)                                                                    \
	.kind = SEP_UNIT_CORE_IDLE, .scope = SEP_SCOPE_CORE, .find = sep_msr_find_free, \
	.free = core_registers, .counters = BIT(SEP_FREE_TSC) | C(6) | (states)

static const struct sep_box_type skx_package = { PACKAGE(skx_registers, C(3) | C(7)) };
static const struct sep_box_type icx_package = { PACKAGE(skx_registers, 0) };
static const struct sep_box_type spr_package = { PACKAGE(package_registers, 0) };
static const struct sep_box_type skl_package = { PACKAGE(package_registers, C(3) | C(7)) };
static const struct sep_box_type adl_package = { PACKAGE(package_registers, C(3) | C(8) | C(10)) };
static const struct sep_box_type kbl_package = {
	PACKAGE(package_registers, C(3) | C(7) | C(8) | C(9) | C(10)),
};

static const struct sep_box_type skl_core = { CORE(C(3) | C(7)) };
static const struct sep_box_type icl_core = { CORE(C(7)) };
static const struct sep_box_type icx_core = { CORE(C(1)) };
static const struct sep_box_type adl_core = { CORE(C(1) | C(7)) };

/* Platforms */

static const struct sep_platform skx = {
	.types = { &skx_imc, &skx_cha, &skx_upi, &skx_package, &skl_core },
	.ubox_device = 0x2014,
};

static const struct sep_platform icx = {
	.types = { &icx_imc, &icx_cha, &icx_upi, &icx_package, &icx_core },
	.ubox_device = 0x3450,
	.ubox_is_last = true,
};

static const struct sep_platform spr = {
	.types = { &spr_imc, &spr_cha, &spr_upi, &spr_package, &icx_core },
	.ubox_device = 0x3250,
	.ubox_is_last = true,
};

static const struct sep_platform gnr = {
	.types = { &spr_imc, &gnr_cha, &gnr_upi, &spr_package, &icx_core },
};

static const struct sep_platform skl = { .types = { &skl_imc, &skl_package, &skl_core } };
static const struct sep_platform kbl = { .types = { &skl_imc, &kbl_package, &skl_core } };
static const struct sep_platform icl = { .types = { &skl_imc, &kbl_package, &icl_core } };
static const struct sep_platform tgl_l = { .types = { &tgl_mobile_imc, &kbl_package, &icl_core } };
static const struct sep_platform tgl = { .types = { &tgl_imc, &kbl_package, &icl_core } };
static const struct sep_platform adl = { .types = { &tgl_imc, &adl_package, &adl_core } };

static const struct {
	u8 model;
	const struct sep_platform *platform;
} models[] = {
	{ 0x55, &skx }, /* Skylake-SP, Cascade Lake, Cooper Lake */
	{ 0x6a, &icx }, /* Ice Lake-SP */
	{ 0x6c, &icx }, /* Ice Lake-D */
	{ 0x8f, &spr }, /* Sapphire Rapids */
	{ 0xcf, &spr }, /* Emerald Rapids */
	{ 0xad, &gnr }, /* Granite Rapids */
	{ 0xae, &gnr }, /* Granite Rapids-D */
	{ 0x4e, &skl }, /* Skylake, mobile */
	{ 0x5e, &skl }, /* Skylake */
	{ 0x8e, &kbl }, /* Kaby, Coffee, Whiskey and Amber Lake, mobile */
	{ 0x9e, &kbl }, /* Kaby and Coffee Lake */
	{ 0xa5, &kbl }, /* Comet Lake */
	{ 0xa6, &kbl }, /* Comet Lake, mobile */
	{ 0x7d, &icl }, /* Ice Lake */
	{ 0x7e, &icl }, /* Ice Lake, mobile */
	{ 0xa7, &icl }, /* Rocket Lake */
	{ 0x8c, &tgl_l }, /* Tiger Lake, mobile */
	{ 0x8d, &tgl }, /* Tiger Lake */
	{ 0x97, &adl }, /* Alder Lake */
	{ 0x9a, &adl }, /* Alder Lake, mobile */
	{ 0xbe, &adl }, /* Alder Lake-N */
	{ 0xb7, &adl }, /* Raptor Lake */
	{ 0xba, &adl }, /* Raptor Lake, mobile */
	{ 0xbf, &adl }, /* Raptor Lake-S */
};

/*
 * CPUID says nothing of the uncore, so a hypervisor passes on the model without it. Cascade
 * Lake-AP has an uncore for each die, and half of its traffic would pass for the whole.
 */
const struct sep_platform *sep_intel_platform(void)
{
	u32 i;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL || boot_cpu_data.x86 != 6 ||
	    boot_cpu_has(X86_FEATURE_HYPERVISOR) || sep_sockets_have_several_dies())
		return NULL;
	for (i = 0; i < ARRAY_SIZE(models); i++)
		if (models[i].model == boot_cpu_data.x86_model)
			return models[i].platform;
	return NULL;
}
