/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a machine's boxes. None of this writes to a register, and all of it may sleep. */
#ifndef SEP_UNCORE_INVENTORY_H
#define SEP_UNCORE_INVENTORY_H

#include "platform.h"

struct sep_inventory {
	const struct sep_platform *platform; /* NULL where it is unknown */
	struct list_head boxes; /* in order of kind, socket and index */
};

/* Finds the boxes of some kinds, a bit for each. Clear the inventory afterwards in any case. */
int sep_inventory_take(struct sep_inventory *inventory, u32 kinds);
void sep_inventory_clear(struct sep_inventory *inventory);

/* For a type's find(). */

/* A box that is absent until it is placed. -EEXIST if the socket has one with that index. */
struct sep_box *sep_inventory_add(struct sep_inventory *inventory, const struct sep_box_type *type,
				  unsigned int cpu, u32 index);
void sep_box_set_counters(struct sep_box *box, u32 nr_counters);

void sep_msr_place(struct sep_box *box, u32 base);
void sep_pci_place(struct sep_box *box, struct pci_dev *device, u32 base);
void sep_mmio_place(struct sep_inventory *inventory, struct sep_box *box, u64 base);

extern const struct sep_box_access sep_msr_access;

/* NULL for an address that firmware cannot have meant. */
void __iomem *sep_mmio_map(u64 address, size_t size);

/* The first CPU of a device's socket, SEP_SOCKET_UNKNOWN or SEP_SOCKET_DOWN. */
int sep_pci_leader(const struct sep_platform *platform, struct pci_dev *device);

/* The ways to find a type. */

int sep_msr_find_slices(struct sep_inventory *inventory, const struct sep_box_type *type);
int sep_msr_find_free(struct sep_inventory *inventory, const struct sep_box_type *type);
int sep_pci_find(struct sep_inventory *inventory, const struct sep_box_type *type);
int sep_mmio_find_channels(struct sep_inventory *inventory, const struct sep_box_type *type);
int sep_mmio_find_client(struct sep_inventory *inventory, const struct sep_box_type *type);
int sep_discovery_find(struct sep_inventory *inventory, const struct sep_box_type *type);

extern const struct sep_box_type sep_clocks_type;

#endif
