// SPDX-License-Identifier: GPL-2.0-only
/* Boxes in memory space, and those of them whose address a PCI register holds. */
#include <linux/bitfield.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/pci.h>

#include "inventory.h"
#include "topology.h"

/* Ice Lake-SP: a base for the socket, and an offset from it for each controller. */
#define SERVER_BASE_REGISTER 0xd0
#define SERVER_BASE GENMASK(28, 0)
#define SERVER_BASE_SHIFT 23
#define SERVER_OFFSET_REGISTER(controller) (0xd8 + 4 * (controller))
#define SERVER_OFFSET GENMASK(10, 0)
#define SERVER_OFFSET_SHIFT 12
#define SERVER_CHANNELS 3 /* of a controller */
#define SERVER_CHANNEL_STRIDE 0x4000

/* Client parts: the host bridge's MCHBAR. */
#define CLIENT_BASE_REGISTER 0x48
#define CLIENT_BASE_ENABLE BIT(0)
#define CLIENT_CONTROLLER_STRIDE 0x10000

static bool mmio_read(const struct sep_box *box, u32 offset, u32 bits, u64 *value)
{
	*value = bits > 32 ? readq(box->mapping + offset) : readl(box->mapping + offset);
	return true;
}

static bool mmio_write(const struct sep_box *box, u32 offset, u32 bits, u64 value)
{
	if (bits > 32)
		writeq(value, box->mapping + offset);
	else
		writel(value, box->mapping + offset);
	return true;
}

static void mmio_release(struct sep_box *box)
{
	iounmap(box->mapping);
}

static const struct sep_box_access mmio_access = {
	.read = mmio_read,
	.write = mmio_write,
	.release = mmio_release,
};

void __iomem *sep_mmio_map(u64 address, size_t size)
{
	if (address < SZ_1M || !IS_ALIGNED(address, sizeof(u32)) || address + size < address ||
	    (address + size - 1) >> boot_cpu_data.x86_phys_bits || page_is_ram(PHYS_PFN(address)) ||
	    page_is_ram(PHYS_PFN(address + size - 1)))
		return NULL;
	return ioremap(address, size);
}

static size_t box_size(const struct sep_box *box)
{
	const struct sep_free_register *free = box->type->free;
	u32 i, size = 0;

	if (!free)
		return max(sep_box_control(box, box->layout.nr_counters),
			   sep_box_counter(box, box->layout.nr_counters));
	for (i = 0; i < SEP_FREE_COUNTERS; i++)
		size = max(size, free[i].offset + free[i].bits / BITS_PER_BYTE);
	return size;
}

/* A box stays absent if its address is nonsense, or is another's and would count twice. */
void sep_mmio_place(struct sep_inventory *inventory, struct sep_box *box, u64 base)
{
	const struct sep_box *other;

	list_for_each_entry(other, &inventory->boxes, link)
		if (other->mapping && other->base == base)
			return;
	box->mapping = sep_mmio_map(base, box_size(box));
	if (box->mapping) {
		box->access = &mmio_access;
		box->base = base;
	}
}

static int mmio_box_add(struct sep_inventory *inventory, const struct sep_box_type *type,
			unsigned int cpu, u32 index, u64 base)
{
	struct sep_box *box = sep_inventory_add(inventory, type, cpu, index);

	if (IS_ERR(box))
		return box == ERR_PTR(-EEXIST) ? 0 : PTR_ERR(box);
	sep_mmio_place(inventory, box, base);
	return 0;
}

static int channels_add(struct sep_inventory *inventory, const struct sep_box_type *type,
			struct pci_dev *device)
{
	int cpu = sep_pci_leader(inventory->platform, device), err = 0;
	u32 i, base, offset;

	if (cpu < 0 || pci_read_config_dword(device, SERVER_BASE_REGISTER, &base) ||
	    base == U32_MAX || !(base & SERVER_BASE))
		return 0;
	for (i = 0; !err && i < type->nr_places; i++) {
		u64 address = (u64)FIELD_GET(SERVER_BASE, base) << SERVER_BASE_SHIFT;

		if (pci_read_config_dword(device, SERVER_OFFSET_REGISTER(i / SERVER_CHANNELS),
					  &offset) ||
		    offset == U32_MAX)
			continue;
		address |= FIELD_GET(SERVER_OFFSET, offset) << SERVER_OFFSET_SHIFT;
		address += type->base + i % SERVER_CHANNELS * SERVER_CHANNEL_STRIDE;
		err = mmio_box_add(inventory, type, cpu, i, address);
	}
	return err;
}

int sep_mmio_find_channels(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	struct pci_dev *device = NULL;
	int err = 0;

	while (!err && (device = pci_get_device(PCI_VENDOR_ID_INTEL, type->device, device)))
		err = channels_add(inventory, type, device);
	pci_dev_put(device);
	return err;
}

/* 0 where firmware has left the window closed. */
static u64 client_base(void)
{
	struct pci_dev *bridge = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(0, 0));
	u32 low = 0, high = 0;
	bool is_open;

	is_open = bridge && bridge->vendor == PCI_VENDOR_ID_INTEL &&
		  !pci_read_config_dword(bridge, CLIENT_BASE_REGISTER, &low) &&
		  !pci_read_config_dword(bridge, CLIENT_BASE_REGISTER + 4, &high) &&
		  low & CLIENT_BASE_ENABLE && low != U32_MAX;
	pci_dev_put(bridge);
	return is_open ? ((u64)high << 32 | low) & PAGE_MASK : 0;
}

int sep_mmio_find_client(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	int cpu = sep_socket_leader(0), err = 0;
	u64 base = client_base();
	u32 i;

	for (i = 0; !err && base && cpu >= 0 && i < type->nr_places; i++)
		err = mmio_box_add(inventory, type, cpu, i,
				   base + type->base + i * CLIENT_CONTROLLER_STRIDE);
	return err;
}
