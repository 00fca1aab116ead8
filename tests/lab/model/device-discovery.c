// SPDX-License-Identifier: GPL-2.0-or-later
/* The table in which a socket lists its units, and the function whose capability leads to it. */
#include "device.h"

enum access {
	ACCESS_MSR,
	ACCESS_MEMORY,
	ACCESS_PCI
};
enum unit_type {
	TYPE_CHA = 0,
	TYPE_CHANNEL = 6,
	TYPE_LINK = 8
};
enum {
	VENDOR_CAPABILITY = 0x23,
	CAPABILITY_BYTES = 0x10,
	FEATURE_PMON = 1,
	FEATURE_TELEMETRY = 2
};
enum {
	GLOBAL_CONTROL = 0x2ff0,
	CHA0 = 0x2000,
	CHA_STEP = 0x10,
	CHA_CONTROL0 = 2,
	CHA_COUNTER0 = 8
};

#define TABLE_BAR 2
#define TABLE_BYTES 0x1000
#define ENTRY_WORDS 4

struct table {
	MemoryRegion region;
	uint64_t entry[TABLE_BYTES / 8 / ENTRY_WORDS]
		      [ENTRY_WORDS]; /* the first is the global one */
	uint64_t units;
};

static void entry_add(struct table *table, enum unit_type type, uint64_t id, enum access access,
		      uint64_t address, uint64_t control0, uint64_t counter0)
{
	uint64_t *entry = table->entry[++table->units];

	entry[0] = 4 | control0 << 8 | 48 << 16 | counter0 << 24 | (uint64_t)access << 62;
	entry[1] = address;
	entry[2] = type | id << 16;
}

static void device_entry_add(struct table *table, enum unit_type type, uint64_t id,
			     enum access access, uint64_t base, const struct lab_layout *layout)
{
	entry_add(table, type, id, access, base + layout->unit_control,
		  layout->control[0] - layout->unit_control,
		  layout->counter[0] - layout->unit_control);
}

static void table_fill(struct table *table, const struct lab_discovery *found)
{
	for (unsigned int i = 0; i < LAB_DEVICE_CHAS; i++)
		entry_add(table, TYPE_CHA, i, ACCESS_MSR, CHA0 + CHA_STEP * i, CHA_CONTROL0,
			  CHA_COUNTER0);
	for (unsigned int i = 0; i < LAB_UNITS; i++) {
		const struct lab_unit *unit = found->channel[i];

		if (unit)
			device_entry_add(table, TYPE_CHANNEL, i, ACCESS_MEMORY, unit->window.addr,
					 unit->layout);
		else
			table->units++; /* an empty entry does not end the table */
	}
	for (unsigned int i = 0; i < LAB_DEVICE_LINKS; i++) {
		const PCIDevice *link = found->link[i];

		device_entry_add(table, TYPE_LINK, i, ACCESS_PCI,
				 pci_dev_bus_num(link) << 20 | link->devfn << 12,
				 found->link_layout);
	}
	table->entry[0][0] = ENTRY_WORDS << 8 | table->units << 16 | (uint64_t)ACCESS_MSR << 62;
	table->entry[0][1] = GLOBAL_CONTROL;
}

static uint64_t table_read(void *opaque, hwaddr offset, unsigned int size)
{
	const struct table *table = opaque;

	return ldn_le_p((const uint8_t *)table->entry + offset, (int)size);
}

static void table_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
}

static void capability_add(PCIDevice *pci, uint16_t offset, uint32_t feature, uint32_t bar)
{
	pcie_add_capability(pci, VENDOR_CAPABILITY, 1, offset, CAPABILITY_BYTES);
	pci_set_long(pci->config + offset + 4,
		     PCI_VENDOR_ID_INTEL | 1 << 16 | CAPABILITY_BYTES << 20);
	pci_set_long(pci->config + offset + 8, feature);
	pci_set_long(pci->config + offset + 12, bar);
}

void lab_discovery_create(PCIBus *bus, const struct lab_discovery *found)
{
	static const MemoryRegionOps ops = {
		.read = table_read,
		.write = table_write,
		.endianness = DEVICE_LITTLE_ENDIAN,
		.valid = { .min_access_size = 1, .max_access_size = 8 },
	};
	struct table *table = g_new0(struct table, 1);
	PCIDevice *pci;

	table_fill(table, found);
	lab_function_create(bus, PCI_DEVFN(3, 0), 0x09a6, NULL);
	pci = lab_function_create(bus, PCI_DEVFN(3, 1), 0x09a7, NULL);
	capability_add(pci, PCI_CONFIG_SPACE_SIZE, FEATURE_TELEMETRY, 0);
	capability_add(pci, PCI_CONFIG_SPACE_SIZE + CAPABILITY_BYTES, FEATURE_PMON, TABLE_BAR);
	memory_region_init_io(&table->region, OBJECT(pci), &ops, table, "lab-discovery",
			      TABLE_BYTES);
	pci_register_bar(pci, TABLE_BAR, PCI_BASE_ADDRESS_MEM_TYPE_64, &table->region);
}
