// SPDX-License-Identifier: GPL-2.0-only
/*
 * The discovery table, in which firmware describes each box from Sapphire Rapids on. A PCI
 * capability names the BAR that points to it. Firmware can be wrong, so each entry is checked.
 */
#include <linux/bitfield.h>
#include <linux/io.h>
#include <linux/pci.h>

#include "../compat/compat.h"
#include "inventory.h"
#include "topology.h"

#define TABLE_DEVICE 0x09a7

#define CAPABILITY_VENDOR 0x23
#define CAPABILITY_OWNER 0x4
#define CAPABILITY_ENTRY 0x8
#define ENTRY_ID GENMASK(15, 0)
#define ENTRY_ID_COUNTERS 1
#define CAPABILITY_BAR 0xc

/* The table's first entry describes the table. */
#define TABLE_STRIDE GENMASK_ULL(15, 8) /* in words of 64 bits */
#define TABLE_ENTRIES GENMASK_ULL(25, 16)

#define SHAPE_COUNTERS GENMASK_ULL(7, 0)
#define SHAPE_CONTROL GENMASK_ULL(15, 8)
#define SHAPE_BITS GENMASK_ULL(23, 16)
#define SHAPE_COUNTER GENMASK_ULL(31, 24)
#define SHAPE_PATH GENMASK_ULL(63, 62)
#define NAME_TYPE GENMASK_ULL(15, 0)
#define NAME_ID GENMASK_ULL(31, 16)

#define ADDRESS_PCI_OFFSET GENMASK_ULL(11, 0)
#define ADDRESS_PCI_DEVFN GENMASK_ULL(19, 12)
#define ADDRESS_PCI_BUS GENMASK_ULL(27, 20)
#define ADDRESS_PCI_DOMAIN GENMASK_ULL(30, 28)

#define MAX_BOX_ID 255
#define MIN_COUNTER_BITS 48 /* the types' times rest on it */

struct entry {
	u64 shape;
	u64 address;
	u64 name;
};

struct search {
	struct sep_inventory *inventory;
	const struct sep_box_type *type;
	u32 device; /* the id of those that may have a table */
	u32 nr_ids;
	u32 nr_tables;
	u32 ordinal; /* of the table at hand */
};

static bool entry_read(const void __iomem *where, struct entry *entry)
{
	memcpy_fromio(entry, where, sizeof(*entry));
	return entry->shape && entry->shape != U64_MAX && entry->address &&
	       entry->address != U64_MAX && entry->name != U64_MAX;
}

static void box_place_pci(struct sep_box *box, u64 address)
{
	struct pci_dev *device = pci_get_domain_bus_and_slot(FIELD_GET(ADDRESS_PCI_DOMAIN, address),
							     FIELD_GET(ADDRESS_PCI_BUS, address),
							     FIELD_GET(ADDRESS_PCI_DEVFN, address));
	u32 offset = FIELD_GET(ADDRESS_PCI_OFFSET, address);

	if (device && device->vendor == PCI_VENDOR_ID_INTEL && offset >= PCI_STD_HEADER_SIZEOF)
		sep_pci_place(box, device, offset);
	pci_dev_put(device);
}

static void box_place(struct sep_inventory *inventory, struct sep_box *box,
		      const struct entry *entry)
{
	struct sep_box_layout *layout = &box->layout;
	u32 path = FIELD_GET(SHAPE_PATH, entry->shape);

	layout->control = FIELD_GET(SHAPE_CONTROL, entry->shape);
	layout->counter = FIELD_GET(SHAPE_COUNTER, entry->shape);
	layout->counter_bits = FIELD_GET(SHAPE_BITS, entry->shape);
	sep_box_set_counters(box, FIELD_GET(SHAPE_COUNTERS, entry->shape));
	if (path != box->type->discovery_path || !layout->control || !layout->counter ||
	    !layout->nr_counters || layout->counter_bits < MIN_COUNTER_BITS ||
	    layout->counter_bits > 64)
		return;
	if (path == SEP_PATH_MMIO)
		sep_mmio_place(inventory, box, entry->address);
	else if (path == SEP_PATH_PCI)
		box_place_pci(box, entry->address);
	else if (!upper_32_bits(entry->address))
		sep_msr_place(box, entry->address);
}

static int table_search(const struct search *search, u64 address, unsigned int cpu)
{
	void __iomem *table = sep_mmio_map(address, sizeof(struct entry));
	u32 i, stride, nr_entries;
	struct entry entry;
	bool is_valid;
	int err = 0;

	if (!table)
		return 0;
	is_valid = entry_read(table, &entry);
	iounmap(table);
	stride = FIELD_GET(TABLE_STRIDE, entry.shape) * sizeof(u64);
	nr_entries = FIELD_GET(TABLE_ENTRIES, entry.shape);
	if (!is_valid || stride < sizeof(entry))
		return 0;

	table = sep_mmio_map(address, (nr_entries + 1) * stride);
	if (!table)
		return 0;
	for (i = 1; !err && i <= nr_entries; i++) {
		struct sep_box *box;

		if (!entry_read(table + i * stride, &entry) ||
		    FIELD_GET(NAME_TYPE, entry.name) != search->type->discovery_type ||
		    FIELD_GET(NAME_ID, entry.name) >= search->nr_ids)
			continue;
		box = sep_inventory_add(search->inventory, search->type, cpu,
					FIELD_GET(NAME_ID, entry.name));
		if (!IS_ERR(box))
			box_place(search->inventory, box, &entry);
		else if (box != ERR_PTR(-EEXIST))
			err = PTR_ERR(box);
	}
	iounmap(table);
	return err;
}

/* 0 if the device has no table. */
static u64 table_address(struct pci_dev *device)
{
	u32 id, bar, low, high = 0;
	int at = 0;
	u16 owner;

	while ((at = pci_find_next_ext_capability(device, at, CAPABILITY_VENDOR))) {
		if (pci_read_config_word(device, at + CAPABILITY_OWNER, &owner) ||
		    owner != PCI_VENDOR_ID_INTEL ||
		    pci_read_config_dword(device, at + CAPABILITY_ENTRY, &id) ||
		    FIELD_GET(ENTRY_ID, id) != ENTRY_ID_COUNTERS ||
		    pci_read_config_dword(device, at + CAPABILITY_BAR, &bar) ||
		    bar >= PCI_STD_NUM_BARS)
			continue;
		bar = PCI_BASE_ADDRESS_0 + bar * sizeof(u32);
		/* Plain memory: not ports, not prefetchable, and of no reserved type. */
		if (pci_read_config_dword(device, bar, &low) ||
		    low & ~(PCI_BASE_ADDRESS_MEM_MASK | PCI_BASE_ADDRESS_MEM_TYPE_64))
			continue;
		if (low & PCI_BASE_ADDRESS_MEM_TYPE_64 &&
		    (bar == PCI_BASE_ADDRESS_5 ||
		     pci_read_config_dword(device, bar + sizeof(u32), &high)))
			continue;
		return (u64)high << 32 | (low & PCI_BASE_ADDRESS_MEM_MASK);
	}
	return 0;
}

/* Where neither NUMA nor a UBOX tells, one table for each socket comes in their order. */
static int table_leader(const struct search *search, struct pci_dev *device)
{
	int leader = sep_node_leader(pcibus_to_node(device->bus));
	u32 nr_sockets = 0;
	unsigned int cpu;

	if (leader < 0) {
		int named = sep_pci_leader(search->inventory->platform, device);

		if (named != SEP_SOCKET_UNKNOWN)
			return named;
	}
	if (leader != SEP_SOCKET_UNKNOWN)
		return leader;
	for_each_present_cpu(cpu)
		if (sep_cpu_stands_for_socket(cpu) &&
		    (nr_sockets++ == search->ordinal || leader == SEP_SOCKET_UNKNOWN))
			leader = sep_socket_leader(sep_cpu_socket(cpu));
	return nr_sockets == search->nr_tables || nr_sockets == 1 ? leader : SEP_SOCKET_UNKNOWN;
}

static struct pci_dev *table_next(const struct search *search, struct pci_dev *device)
{
	do {
		device = pci_get_device(PCI_VENDOR_ID_INTEL, search->device, device);
	} while (device && !table_address(device));
	return device;
}

/* Where the device that is meant for it has the capability, no other is believed. */
static u32 table_device(void)
{
	struct pci_dev *device = pci_get_device(PCI_VENDOR_ID_INTEL, TABLE_DEVICE, NULL);
	bool is_there = device && pci_find_ext_capability(device, CAPABILITY_VENDOR);

	pci_dev_put(device);
	return is_there ? TABLE_DEVICE : PCI_ANY_ID;
}

int sep_discovery_find(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	struct search search = { .inventory = inventory, .type = type, .nr_ids = MAX_BOX_ID + 1 };
	struct pci_dev *device = NULL;
	int err = 0;
	u64 count;

	/* Some tables list slices that are not there. Where this register reads 0, they do not. */
	if (type->count_msr && !rdmsrq_safe(type->count_msr, &count) && count)
		search.nr_ids = min_t(u64, count, search.nr_ids);

	search.device = table_device();
	while ((device = table_next(&search, device)))
		search.nr_tables++;
	for (; !err && (device = table_next(&search, device)); search.ordinal++) {
		int cpu = table_leader(&search, device);

		if (cpu >= 0)
			err = table_search(&search, table_address(device), cpu);
	}
	pci_dev_put(device);
	return err;
}
