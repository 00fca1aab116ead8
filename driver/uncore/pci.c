// SPDX-License-Identifier: GPL-2.0-only
/* Boxes in PCI configuration space, and the socket that a bus belongs to. */
#include <linux/pci.h>

#include "inventory.h"
#include "topology.h"

#define UBOX_NODE_ID 0xc0
#define UBOX_NODE_MAP 0xd4 /* the node id of each socket in turn */
#define NODE_ID_BITS 3
#define NODE_ID_MASK 0x7
#define UBOX_MAX_SOCKETS 8

#define TORN_READ_TRIES 4

/* A wide register takes two reads, and a carry between them would be off by 2^32. */
static bool pci_box_read(const struct sep_box *box, u32 offset, u32 bits, u64 *value)
{
	u32 where = box->base + offset, low, high = 0, again = 0, tries;

	if (bits > 32 && pci_read_config_dword(box->device, where + 4, &again))
		return false;
	for (tries = 0; tries < TORN_READ_TRIES; tries++) {
		high = again;
		if (pci_read_config_dword(box->device, where, &low) ||
		    (bits > 32 && pci_read_config_dword(box->device, where + 4, &again)))
			return false;
		if (again == high) {
			*value = (u64)high << 32 | low;
			return true;
		}
	}
	return false;
}

/* The half that enables a counter goes last. */
static bool pci_box_write(const struct sep_box *box, u32 offset, u32 bits, u64 value)
{
	u32 where = box->base + offset;

	if (bits > 32 && pci_write_config_dword(box->device, where + 4, upper_32_bits(value)))
		return false;
	return !pci_write_config_dword(box->device, where, lower_32_bits(value));
}

static void pci_box_release(struct sep_box *box)
{
	pci_dev_put(box->device);
}

static const struct sep_box_access pci_access = {
	.read = pci_box_read,
	.write = pci_box_write,
	.release = pci_box_release,
};

void sep_pci_place(struct sep_box *box, struct pci_dev *device, u32 base)
{
	box->access = &pci_access;
	box->device = pci_dev_get(device);
	box->base = base;
}

static int ubox_leader(struct pci_dev *ubox)
{
	u32 node, map, socket;

	/* Its registers have no room for a larger machine. */
	if (nr_node_ids > UBOX_MAX_SOCKETS && pcibus_to_node(ubox->bus) >= 0)
		return sep_node_leader(pcibus_to_node(ubox->bus));
	if (pci_read_config_dword(ubox, UBOX_NODE_ID, &node) ||
	    pci_read_config_dword(ubox, UBOX_NODE_MAP, &map) || map == U32_MAX)
		return SEP_SOCKET_UNKNOWN;
	for (socket = 0; socket < UBOX_MAX_SOCKETS; socket++, map >>= NODE_ID_BITS)
		if (!((map ^ node) & NODE_ID_MASK))
			return sep_socket_leader(socket);
	return SEP_SOCKET_UNKNOWN;
}

/* A socket has a range of buses, with its UBOX at one end. */
int sep_pci_leader(const struct sep_platform *platform, struct pci_dev *device)
{
	int leader = SEP_SOCKET_UNKNOWN, nearest = INT_MAX;
	struct pci_dev *ubox = NULL;

	if (!platform->ubox_device)
		return SEP_SOCKET_UNKNOWN;
	while ((ubox = pci_get_device(PCI_VENDOR_ID_INTEL, platform->ubox_device, ubox))) {
		int distance = device->bus->number - ubox->bus->number;

		if (platform->ubox_is_last)
			distance = -distance;
		if (pci_domain_nr(ubox->bus) == pci_domain_nr(device->bus) && distance >= 0 &&
		    distance < nearest) {
			nearest = distance;
			leader = ubox_leader(ubox);
		}
	}
	return leader;
}

static int pci_box_add(struct sep_inventory *inventory, const struct sep_box_type *type,
		       struct pci_dev *device, u32 index)
{
	int cpu = sep_pci_leader(inventory->platform, device);
	struct sep_box *box;

	if (cpu < 0)
		return 0;
	box = sep_inventory_add(inventory, type, cpu, index);
	if (IS_ERR(box))
		return box == ERR_PTR(-EEXIST) ? 0 : PTR_ERR(box);
	sep_pci_place(box, device, 0);
	return 0;
}

int sep_pci_find(struct sep_inventory *inventory, const struct sep_box_type *type)
{
	struct pci_dev *device = NULL;
	int err = 0;
	u32 i;

	while (!err && (device = pci_get_device(PCI_VENDOR_ID_INTEL, PCI_ANY_ID, device)))
		for (i = 0; !err && i < type->nr_places; i++)
			if (device->device == type->pci_places[i].device &&
			    device->devfn == type->pci_places[i].devfn)
				err = pci_box_add(inventory, type, device, i);
	pci_dev_put(device);
	return err;
}
