// SPDX-License-Identifier: GPL-2.0-or-later
/* A client part: free-running counters behind the host bridge's MCHBAR. */
#include "device.h"
#include "cpu.h"

#define MCHBAR 0x48
#define MCHBAR_ENABLE 1

static uint16_t bridge_id;

/* The firmware knows the chipset by QEMU's identifier, and never enters long mode. */
static uint32_t bridge_read(PCIDevice *bridge, uint32_t offset, int size)
{
	if (current_cpu && X86_CPU(current_cpu)->env.hflags & HF_LMA_MASK)
		pci_config_set_device_id(bridge->config, bridge_id);
	return pci_default_read_config(bridge, offset, size);
}

static void bridge_amend(uint16_t id, uint64_t base)
{
	PCIDevice *bridge = lab_host_bridge();

	bridge_id = id;
	bridge->config_read = bridge_read;
	pci_set_quad(bridge->config + MCHBAR, base | MCHBAR_ENABLE);
	pci_set_quad(bridge->wmask + MCHBAR, 0);
}

static void controller_create(const struct lab_layout *layout, unsigned int number,
			      uint64_t address)
{
	lab_unit_map(lab_port_publish(lab_unit_create(layout, 0, number)), address);
}

void lab_skl_create(const struct lab_socket *socket)
{
	const uint64_t base = 0xfed10000;

	bridge_amend(0x191f, base);
	controller_create(&lab_skl_controller, 0, base + 0x5000);
}

void lab_rpl_create(const struct lab_socket *socket)
{
	const uint64_t base = 0xfedc0000;

	bridge_amend(0xa700, base);
	controller_create(&lab_rpl_controller, 0, base + 0xd800);
	controller_create(&lab_rpl_controller, 1, base + 0x1d800);
}
