// SPDX-License-Identifier: GPL-2.0-or-later
/* A server's socket: which functions are on which bus, and where its memory controllers are. */
#include "device.h"

enum {
	UBOX_NODE = 0xc0,
	UBOX_NODE_MAP = 0xd4,
	UBOX_MEMORY_BASE = 0xd0, /* in units of 8 MB */
	UBOX_CONTROLLER0 = 0xd8, /* in pages from there */
	PCU_CAPID6 = 0x9c,
	LINK_STATUS = 0x120,
};

#define LINK_TRAINED BIT(4)

/* Above 4 GB, where a truncated address finds nothing. */
#define MEMORY_BASE(socket) (0xf000000000ULL + (socket)*0x800000ULL)
#define CONTROLLER_BYTES 0x80000ULL
#define CONTROLLERS 4
#define FREE_RUNNING 0x2200
#define CHANNEL0 0x22800

struct memory_map {
	const struct lab_layout *channel, *controller;
	unsigned int numbers; /* that a controller has for its channels */
	unsigned int channels; /* that it uses */
	uint64_t channel_bytes;
};

/* No socket is the node of its own number, and the map is not its own inverse. */
static unsigned int node_of(unsigned int socket)
{
	return (socket + 1) % LAB_SOCKETS;
}

static void ubox_create(PCIBus *bus, unsigned int slot, uint16_t id,
			const struct lab_socket *socket)
{
	PCIDevice *ubox = lab_function_create(bus, PCI_DEVFN(slot, 0), id, NULL);
	uint32_t map = 0;

	for (unsigned int i = 0; i < LAB_SOCKETS; i++)
		map |= node_of(i) << 3 * i;
	pci_set_long(ubox->config + UBOX_NODE, node_of(socket->number));
	pci_set_long(ubox->config + UBOX_NODE_MAP, map);
}

static uint64_t controller_address(const struct lab_socket *socket, unsigned int controller)
{
	return MEMORY_BASE(socket->number) + (controller + 1) * CONTROLLER_BYTES;
}

static void ubox_bases_create(PCIBus *bus, uint16_t id, const struct lab_socket *socket)
{
	PCIDevice *ubox = lab_function_create(bus, PCI_DEVFN(0, 1), id, NULL);
	uint64_t base = MEMORY_BASE(socket->number);

	pci_set_long(ubox->config + UBOX_MEMORY_BASE, base >> 23);
	for (size_t i = 0; i < CONTROLLERS; i++)
		pci_set_long(ubox->config + UBOX_CONTROLLER0 + 4 * i,
			     (controller_address(socket, i) - base) >> 12);
}

/* The CHAs that are left on a part are not the first ones. */
static void pcu_create(PCIBus *bus, uint16_t first_id)
{
	PCIDevice *pcu;

	lab_function_create(bus, PCI_DEVFN(30, 0), first_id, NULL);
	pcu = lab_function_create(bus, PCI_DEVFN(30, 3), first_id + 3, NULL);
	pci_set_long(pcu->config + PCU_CAPID6, MAKE_64BIT_MASK(2, LAB_DEVICE_CHAS - 1) | 1);
}

static struct lab_unit *unit_create(const struct lab_layout *layout,
				    const struct lab_socket *socket, unsigned int number)
{
	return lab_port_publish(lab_unit_create(layout, socket->number, number));
}

/* A link in each slot from devfn's on. */
static void links_create(PCIBus *bus, unsigned int devfn, uint16_t id,
			 const struct lab_layout *layout, const struct lab_socket *socket,
			 struct lab_discovery *found)
{
	found->link_layout = layout;
	for (unsigned int i = 0; i < LAB_DEVICE_LINKS; i++, devfn += PCI_FUNC_MAX) {
		PCIDevice *link;

		if (PCI_FUNC(devfn))
			lab_function_create(bus, devfn - 1, id - 1, NULL);
		link = lab_function_create(bus, devfn, id, unit_create(layout, socket, i));
		pci_set_long(link->config + LINK_STATUS, LINK_TRAINED);
		found->link[i] = link;
	}
}

/* Where a channel is absent, memory reads as zero and ignores writes. */
static void controllers_create(const struct memory_map *map, const struct lab_socket *socket,
			       struct lab_discovery *found)
{
	for (unsigned int i = 0; i < CONTROLLERS; i++) {
		uint64_t address = controller_address(socket, i);
		uint32_t present =
			MAKE_64BIT_MASK(i * map->numbers, map->channels) & ~socket->absent;
		struct lab_unit *unit;

		for (unsigned int j = 0; j < map->channels; j++) {
			unsigned int number = i * map->numbers + j;

			if (!(present & BIT(number)))
				continue;
			unit = unit_create(map->channel, socket, number);
			lab_unit_map(unit, address + CHANNEL0 + j * map->channel_bytes);
			found->channel[number] = unit;
		}
		if (map->controller) {
			unit = lab_unit_create(map->controller, socket->number, i);
			unit->channels = present;
			lab_unit_map(unit, address + FREE_RUNNING);
		}
	}
}

/* The UBOX is on a socket's first bus, and the units are on later ones. */
void lab_skx_create(const struct lab_socket *socket)
{
	PCIBus *first = lab_bus_create(socket, socket->first_bus);
	PCIBus *memory = lab_bus_create(socket, socket->first_bus + 0x1a);
	PCIBus *links = lab_bus_create(socket, socket->first_bus + 0x1d);
	struct lab_discovery found;

	ubox_create(first, 8, 0x2014, socket);
	pcu_create(memory, 0x2080);
	for (unsigned int slot = 10; slot <= 13; slot++)
		lab_function_create(memory, PCI_DEVFN(slot, 0), slot % 2 ? 0x2048 : 0x2040, NULL);
	for (unsigned int i = 0; i < 6; i++) {
		if (!(socket->absent & BIT(i)))
			lab_function_create(memory, PCI_DEVFN(10 + i / 3 * 2, 2) + i % 3 * 4,
					    0x2042 + i % 3 * 4,
					    unit_create(&lab_skx_channel, socket, i));
	}
	links_create(links, PCI_DEVFN(14, 0), 0x2058, &lab_skx_link, socket, &found);
}

/* From here on the UBOX is on a socket's last bus but one. */
void lab_icx_create(const struct lab_socket *socket)
{
	static const struct memory_map map = { &lab_icx_channel, &lab_icx_controller, 3, 2,
					       0x4000 };
	PCIBus *bus = lab_bus_create(socket, socket->last_bus - 1);
	struct lab_discovery found;

	ubox_create(bus, 0, 0x3450, socket);
	ubox_bases_create(bus, 0x3451, socket);
	links_create(bus, PCI_DEVFN(2, 1), 0x3441, &lab_icx_link, socket, &found);
	pcu_create(lab_bus_create(socket, socket->last_bus), 0x3458);
	controllers_create(&map, socket, &found);
}

void lab_spr_create(const struct lab_socket *socket)
{
	static const struct memory_map map = { &lab_spr_channel, &lab_spr_controller, 2, 2,
					       0x8000 };
	PCIBus *bus = lab_bus_create(socket, socket->last_bus - 1);
	struct lab_discovery found = { 0 };

	ubox_create(bus, 0, 0x3250, socket);
	ubox_bases_create(bus, 0x3251, socket);
	links_create(bus, PCI_DEVFN(1, 1), 0x3241, &lab_spr_link, socket, &found);
	controllers_create(&map, socket, &found);
	lab_discovery_create(lab_bus_create(socket, socket->last_bus - 0x15), &found);
}

/* Only the table says where the units are, and only its bus's NUMA node whose they are. */
void lab_gnr_create(const struct lab_socket *socket)
{
	static const struct memory_map map = { &lab_gnr_channel, NULL, 3, 3, 0x8000 };
	PCIBus *bus = lab_bus_create(socket, socket->last_bus - 1);
	struct lab_discovery found = { 0 };

	links_create(bus, PCI_DEVFN(24, 1), 0x3241, &lab_spr_link, socket, &found);
	controllers_create(&map, socket, &found);
	lab_discovery_create(lab_bus_create(socket, socket->last_bus - 0x15), &found);
}
