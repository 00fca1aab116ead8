// SPDX-License-Identifier: GPL-2.0-or-later
/* A test's way to the units. It counts as no access, and works on a dead unit too. */
#include "device.h"
#include "exec/address-spaces.h"

static struct lab_unit *units[LAB_PATH_COUNT][LAB_SOCKETS][LAB_UNITS];
static struct lab_unit *selected;
static enum lab_register selected_name;
static uint32_t high;

struct lab_unit *lab_port_publish(struct lab_unit *unit)
{
	units[unit->layout->path][unit->box.socket][unit->box.unit] = unit;
	return unit;
}

static void register_select(uint32_t value)
{
	unsigned int path = extract32(value, 24, 8), socket = extract32(value, 16, 8);
	unsigned int unit = extract32(value, 8, 8), name = extract32(value, 0, 8);

	selected = NULL;
	if (path < LAB_PATH_COUNT && socket < LAB_SOCKETS && unit < LAB_UNITS &&
	    name < LAB_REGISTER_COUNT) {
		selected = units[path][socket][unit];
		selected_name = name;
	}
}

static uint64_t port_read(void *opaque, hwaddr offset, unsigned int size)
{
	uint64_t value;

	if (offset != LAB_PORT_LOW)
		return high;
	value = selected ? lab_unit_get(selected, selected_name) : LAB_ABSENT;
	high = value >> 32;
	return (uint32_t)value;
}

static void port_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	if (offset == LAB_PORT_SELECT)
		register_select(value);
	else if (offset == LAB_PORT_HIGH)
		high = value;
	else if (selected)
		lab_unit_set(selected, selected_name, deposit64(value, 32, 32, high));
}

void lab_port_create(void)
{
	static const MemoryRegionOps ops = {
		.read = port_read,
		.write = port_write,
		.endianness = DEVICE_LITTLE_ENDIAN,
		.valid = { .min_access_size = 4, .max_access_size = 4 },
	};
	static MemoryRegion ports;

	memory_region_init_io(&ports, NULL, &ops, NULL, "lab-port", LAB_PORT_BYTES);
	memory_region_add_subregion(get_system_io(), LAB_PORT, &ports);
}
