/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of Intel's uncore that is reached through PCI configuration space or through memory. */
#ifndef LAB_DEVICE_H
#define LAB_DEVICE_H

#include "box.h"
#include "device-port.h"
#include "exec/memory.h"
#include "hw/pci/pci.h"

#define LAB_DEVICE_CHAS 3
#define LAB_DEVICE_LINKS 2

/* Where a kind of unit has its registers, and what the bits of its unit control do. */
struct lab_layout {
	struct lab_box_type type;
	enum lab_path path;
	uint16_t counter[LAB_UNIT_COUNTERS];
	/* Free-running counters have none of the rest, and ignore writes. */
	uint8_t control_bytes;
	uint16_t control[LAB_UNIT_COUNTERS];
	uint16_t unit_control;
	uint32_t freeze, reset_controls, reset_counters;
};

struct lab_unit {
	struct lab_box box;
	const struct lab_layout *layout;
	enum lab_health health;
	uint32_t unit_control;
	uint32_t channels; /* a mask of those that a free-running counter adds up */
	MemoryRegion window;
};

/* What a platform is told of each socket. */
struct lab_socket {
	unsigned int number;
	unsigned int first_bus, last_bus;
	uint32_t absent; /* a mask of memory channels */
};

/* device-unit.c. Units last as long as the machine. */
struct lab_unit *lab_unit_create(const struct lab_layout *layout, unsigned int socket,
				 unsigned int number);
void lab_unit_map(struct lab_unit *unit, uint64_t address);
uint64_t lab_unit_get(struct lab_unit *unit, enum lab_register name);
void lab_unit_set(struct lab_unit *unit, enum lab_register name, uint64_t value);
/* The guest's accesses. Each returns false where the unit has no register. */
bool lab_unit_read(struct lab_unit *unit, uint64_t offset, unsigned int size, uint64_t *value);
bool lab_unit_write(struct lab_unit *unit, uint64_t offset, unsigned int size, uint64_t value);

/* device-events.c */
extern const struct lab_layout lab_skx_channel, lab_icx_channel, lab_spr_channel, lab_gnr_channel;
extern const struct lab_layout lab_skx_link, lab_icx_link, lab_spr_link;
extern const struct lab_layout lab_icx_controller, lab_spr_controller;
extern const struct lab_layout lab_skl_controller, lab_rpl_controller;

/* device-bus.c. A function has the unit's registers, if it is given one; all else is read-only. */
PCIDevice *lab_host_bridge(void);
PCIBus *lab_bus_create(const struct lab_socket *socket, unsigned int number);
PCIDevice *lab_function_create(PCIBus *bus, unsigned int devfn, uint16_t id, struct lab_unit *unit);

/* device-port.c. Tests can name only the units that are published. */
void lab_port_create(void);
struct lab_unit *lab_port_publish(struct lab_unit *unit);

/* device-discovery.c. A null channel is an absent one. */
struct lab_discovery {
	const struct lab_unit *channel[LAB_UNITS];
	const struct lab_layout *link_layout;
	const PCIDevice *link[LAB_DEVICE_LINKS];
};

void lab_discovery_create(PCIBus *bus, const struct lab_discovery *found);

/* device-server.c, device-client.c */
void lab_skx_create(const struct lab_socket *socket);
void lab_icx_create(const struct lab_socket *socket);
void lab_spr_create(const struct lab_socket *socket);
void lab_gnr_create(const struct lab_socket *socket);
void lab_skl_create(const struct lab_socket *socket);
void lab_rpl_create(const struct lab_socket *socket);

#endif
