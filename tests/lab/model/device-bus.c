// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Root buses, and the functions on them. QEMU describes each root among the children of bus 0 to
 * the firmware and in ACPI. Its own expander bridge would bring all of CXL into the build.
 */
#include "device.h"
#include "hw/i386/pc.h"
#include "hw/pci/pci_bus.h"
#include "hw/pci/pci_host.h"
#include "qapi/error.h"
#include "sysemu/numa.h"

#define TYPE_HOST "lab-host"
#define TYPE_ROOT "lab-root"
#define TYPE_FUNCTION "lab-function"

struct root {
	PCIBus bus;
	uint8_t number;
	uint16_t node;
};

struct function {
	PCIDevice pci;
	struct lab_unit *unit;
};

static PCIBus *main_bus(void)
{
	return PC_MACHINE(qdev_get_machine())->bus;
}

PCIDevice *lab_host_bridge(void)
{
	return main_bus()->devices[0];
}

PCIBus *lab_bus_create(const struct lab_socket *socket, unsigned int number)
{
	PCIBus *first = main_bus(), *bus;
	DeviceState *host;
	struct root *root;

	if (!number)
		return first;
	host = qdev_new(TYPE_HOST);
	bus = pci_root_bus_new(host, NULL, first->address_space_mem, first->address_space_io, 0,
			       TYPE_ROOT);
	root = container_of(bus, struct root, bus);
	root->number = number;
	root->node = socket->number < MACHINE(qdev_get_machine())->numa_state->num_nodes ?
			     socket->number :
			     NUMA_NODE_UNASSIGNED;
	PCI_HOST_BRIDGE(host)->bus = bus;
	QLIST_INSERT_HEAD(&first->child, bus, sibling);
	sysbus_realize_and_unref(SYS_BUS_DEVICE(host), &error_fatal);
	return bus;
}

PCIDevice *lab_function_create(PCIBus *bus, unsigned int devfn, uint16_t id, struct lab_unit *unit)
{
	PCIDevice *pci = pci_new_multifunction((int)devfn, true, TYPE_FUNCTION);

	container_of(pci, struct function, pci)->unit = unit;
	pci_realize_and_unref(pci, bus, &error_fatal);
	pci_config_set_device_id(pci->config, id);
	if (unit)
		pci_config_set_class(pci->config, 0x1101); /* performance counters */
	memset(pci->wmask + PCI_CONFIG_HEADER_SIZE, 0,
	       PCIE_CONFIG_SPACE_SIZE - PCI_CONFIG_HEADER_SIZE);
	/* It has no interrupt, and its bus nowhere to send one. */
	pci_word_test_and_clear_mask(pci->wmask + PCI_COMMAND, PCI_COMMAND_INTX_DISABLE);
	/* Without this capability Linux reads only the first 256 bytes. */
	pcie_endpoint_cap_init(pci, PCI_CONFIG_HEADER_SIZE);
	return pci;
}

static uint32_t function_read(PCIDevice *pci, uint32_t offset, int size)
{
	struct lab_unit *unit = container_of(pci, struct function, pci)->unit;
	uint64_t value;

	if (unit && lab_unit_read(unit, offset, size, &value))
		return value;
	if (unit && unit->health == LAB_ALL_ONES)
		return MAKE_64BIT_MASK(0, 8 * size);
	return pci_default_read_config(pci, offset, size);
}

static void function_write(PCIDevice *pci, uint32_t offset, uint32_t value, int size)
{
	struct lab_unit *unit = container_of(pci, struct function, pci)->unit;

	if (!unit || !lab_unit_write(unit, offset, size, value))
		pci_default_write_config(pci, offset, value, size);
}

static void function_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->config_read = function_read;
	pci->config_write = function_write;
	pci->vendor_id = PCI_VENDOR_ID_INTEL;
	pci->class_id = PCI_CLASS_SYSTEM_OTHER;
	DEVICE_CLASS(class)->hotpluggable = false;
}

static int root_number(PCIBus *bus)
{
	return container_of(bus, struct root, bus)->number;
}

static uint16_t root_node(PCIBus *bus)
{
	return container_of(bus, struct root, bus)->node;
}

static void root_class_init(ObjectClass *class, void *data)
{
	PCI_BUS_CLASS(class)->bus_num = root_number;
	PCI_BUS_CLASS(class)->numa_node = root_node;
}

static const TypeInfo types[] = {
	{ .name = TYPE_HOST, .parent = TYPE_PCI_HOST_BRIDGE },
	{
		.name = TYPE_ROOT,
		.parent = TYPE_PCIE_BUS,
		.instance_size = sizeof(struct root),
		.class_init = root_class_init,
	},
	{
		.name = TYPE_FUNCTION,
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(struct function),
		.class_init = function_class_init,
		.interfaces = (InterfaceInfo[]){ { INTERFACE_PCIE_DEVICE }, { NULL } },
	},
};

DEFINE_TYPES(types)
