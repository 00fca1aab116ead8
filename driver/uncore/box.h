/* SPDX-License-Identifier: GPL-2.0-only */
/* A box is one unit of the uncore: what type it is, where it is, and how to reach its registers. */
#ifndef SEP_UNCORE_BOX_H
#define SEP_UNCORE_BOX_H

#include <linux/list.h>

#include "../uapi/count.h"

#define SEP_BOX_MAX_COUNTERS 16
#define SEP_EVENT_NUMBER GENMASK_ULL(7, 0) /* in a control register; or its low bits */
#define SEP_ENERGY_COUNTERS (BIT(SEP_FREE_ENERGY_PACKAGE) | BIT(SEP_FREE_ENERGY_DRAM))

struct pci_dev;
struct sep_box;
struct sep_inventory;

/* The CPUs that share a box. */
enum sep_scope {
	SEP_SCOPE_SOCKET,
	SEP_SCOPE_COMPLEX,
	SEP_SCOPE_CORE,
	SEP_SCOPE_CPU,
};

/* The access paths, as the discovery table numbers them. */
enum sep_path {
	SEP_PATH_MSR,
	SEP_PATH_MMIO,
	SEP_PATH_PCI,
};

/* An access path. A register of more than 32 bits is a wide one. Only release may sleep. */
struct sep_box_access {
	bool (*read)(const struct sep_box *box, u32 offset, u32 bits, u64 *value);
	bool (*write)(const struct sep_box *box, u32 offset, u32 bits, u64 value);
	void (*release)(struct sep_box *box);
};

/* A programmable box's registers, as offsets from its base. */
struct sep_box_layout {
	u16 box_control;
	u16 control;
	u16 counter;
	u8 control_stride;
	u8 counter_stride;
	u8 control_bits;
	u8 counter_bits;
	u8 nr_counters;
};

/* What sets one event number apart. A list ends with event 0. */
struct sep_event_rule {
	u8 event;
	bool filtered; /* it depends on the box's filter */
	bool single; /* it adds at most one in a cycle */
	u16 barred; /* a bit for each counter that cannot count it */
};

struct sep_free_register {
	u32 offset;
	u8 bits; /* 0 where there is none */
	u8 energy_shift; /* a count is 2^-N joules; 0 for the unit that the CPU names */
};

struct sep_pci_place {
	u16 device;
	u8 devfn;
};

struct sep_box_type {
	enum sep_unit_kind kind;
	enum sep_scope scope;

	/* Adds its boxes. The members after it are for this function alone. */
	int (*find)(struct sep_inventory *inventory, const struct sep_box_type *type);
	u32 nr_places; /* in a socket */
	const struct sep_pci_place *pci_places;
	u32 (*msr_base)(u32 index);
	u32 max_slices;
	u32 base;
	u32 count_msr; /* holds the number of boxes, if not 0 */
	u32 energy_unit_msr;
	u32 counters; /* of the free registers, those that this model may have */
	u16 device; /* the PCI device that tells where the boxes are, or how many */
	u16 discovery_type;
	enum sep_path discovery_path;

	/* Programmable */
	struct sep_box_layout layout;
	u64 fields; /* the bits of a control register that an event may set */
	u64 enable; /* 0 where any event number enables the counter */
	u64 (*complete)(u64 code); /* fills in the fields whose 0 would count nothing */
	const struct sep_event_rule *rules;
	u32 freeze; /* in the box's control register; 0 where there is none */
	u32 resets;
	u32 filter; /* the offset of its low half; the high half follows */
	u64 filter_fields;
	bool saturates;
	u64 clock; /* a control register's value that counts its clock, or 0 */

	/* Free running: by enum sep_free_counter */
	const struct sep_free_register *free;

	/* For counters under 64 bits: how often to read them, and after how long one may wrap. */
	u32 poll_ms;
	u32 wrap_ms;
};

struct sep_box {
	struct list_head link;
	const struct sep_box_type *type;
	struct sep_unit unit;
	unsigned int cpu; /* the first of those that share it, online or not */

	const struct sep_box_access *access;
	struct sep_box_layout layout;
	u64 base; /* an MSR, an offset in configuration space, or a physical address */
	struct pci_dev *device;
	void __iomem *mapping;
	u8 energy_shift;
};

static inline u32 sep_box_control(const struct sep_box *box, u32 counter)
{
	return box->layout.control + counter * box->layout.control_stride;
}

static inline u32 sep_box_counter(const struct sep_box *box, u32 counter)
{
	return box->layout.counter + counter * box->layout.counter_stride;
}

/*
 * False if the box does not answer: the access fails, or nothing drives the bus. A free-running
 * memory counter that is still at zero has no memory behind it.
 */
static inline bool sep_box_read(const struct sep_box *box, u32 offset, u32 bits, u64 *value)
{
	return box->access->read(box, offset, bits, value) &&
	       *value != (bits > 32 ? U64_MAX : U32_MAX) &&
	       (*value || box->unit.kind != SEP_UNIT_CLIENT_IMC);
}

static inline bool sep_box_write(const struct sep_box *box, u32 offset, u32 bits, u64 value)
{
	return box->access->write(box, offset, bits, value);
}

#endif
