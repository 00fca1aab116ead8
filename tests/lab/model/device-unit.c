// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A unit's registers. Each access sees the counter as it is at that instant: nothing latches the
 * other half, so two 32-bit reads of a running counter can tear.
 */
#include "device.h"
#include "exec/address-spaces.h"

#define CONTROL_RESET BIT_ULL(17)
#define FIXED_CONTROL_RESET BIT_ULL(19)
#define WINDOW_BYTES 0x100

struct place {
	enum lab_register name;
	unsigned int shift, bits; /* the part of the register that an access covers */
};

struct lab_unit *lab_unit_create(const struct lab_layout *layout, unsigned int socket,
				 unsigned int number)
{
	struct lab_unit *unit = g_new0(struct lab_unit, 1);

	unit->layout = layout;
	unit->health = LAB_LIVE;
	unit->channels = BIT(number);
	lab_box_init(&unit->box, &layout->type, socket, number);
	return unit;
}

/* 0 where the unit has no such register. */
static unsigned int register_bytes(const struct lab_layout *layout, enum lab_register name)
{
	if (name >= LAB_COUNTER0 + layout->type.counters)
		return 0;
	if (name >= LAB_COUNTER0)
		return layout->type.width > 32 ? 8 : 4;
	if (!layout->control_bytes || name >= LAB_CONTROL0 + layout->type.counters)
		return 0;
	return name == LAB_UNIT_CONTROL ? 4 : layout->control_bytes;
}

static unsigned int register_offset(const struct lab_layout *layout, enum lab_register name)
{
	if (name >= LAB_COUNTER0)
		return layout->counter[name - LAB_COUNTER0];
	return name >= LAB_CONTROL0 ? layout->control[name - LAB_CONTROL0] : layout->unit_control;
}

static bool place_find(const struct lab_layout *layout, uint64_t offset, unsigned int size,
		       struct place *place)
{
	for (enum lab_register name = LAB_UNIT_CONTROL; name < LAB_REGISTER_COUNT; name++) {
		uint64_t inside = offset - register_offset(layout, name);
		unsigned int bytes = register_bytes(layout, name);

		if (inside < bytes) {
			*place = (struct place){ name, 8 * inside, 8 * MIN(size, bytes - inside) };
			return true;
		}
	}
	return false;
}

uint64_t lab_unit_get(struct lab_unit *unit, enum lab_register name)
{
	if (name == LAB_HEALTH)
		return unit->health;
	if (!register_bytes(unit->layout, name))
		return 0;
	if (name >= LAB_COUNTER0)
		return lab_box_read(&unit->box, name - LAB_COUNTER0);
	return name >= LAB_CONTROL0 ? unit->box.control[name - LAB_CONTROL0] : unit->unit_control;
}

/* Here and in a counter's control, the reset bits act once and read as zero. */
static void unit_control_set(struct lab_unit *unit, uint32_t value)
{
	const struct lab_layout *layout = unit->layout;

	if (value & layout->reset_controls)
		lab_box_reset_controls(&unit->box);
	if (value & layout->reset_counters)
		lab_box_reset_counters(&unit->box);
	unit->unit_control = value & ~(layout->reset_controls | layout->reset_counters);
}

static void control_set(struct lab_unit *unit, unsigned int counter, uint64_t value)
{
	uint64_t reset = counter == LAB_UNIT_FIXED ? FIXED_CONTROL_RESET : CONTROL_RESET;

	lab_box_control(&unit->box, counter,
			extract64(value & ~reset, 0, 8 * unit->layout->control_bytes));
	if (value & reset)
		lab_box_write(&unit->box, counter, 0);
}

void lab_unit_set(struct lab_unit *unit, enum lab_register name, uint64_t value)
{
	if (name == LAB_HEALTH) {
		if (value > LAB_ABSENT && value < LAB_HEALTH_COUNT)
			unit->health = value;
	} else if (!register_bytes(unit->layout, name)) {
		return;
	} else if (name >= LAB_COUNTER0) {
		lab_box_write(&unit->box, name - LAB_COUNTER0, value);
	} else if (name >= LAB_CONTROL0) {
		control_set(unit, name - LAB_CONTROL0, value);
	} else {
		unit_control_set(unit, value);
	}
	lab_box_freeze(&unit->box,
		       unit->health == LAB_STUCK || unit->unit_control & unit->layout->freeze);
}

bool lab_unit_read(struct lab_unit *unit, uint64_t offset, unsigned int size, uint64_t *value)
{
	struct place place;

	if (!place_find(unit->layout, offset, size, &place))
		return false;
	lab_uncore_note_read();
	if (unit->health == LAB_ALL_ONES)
		*value = MAKE_64BIT_MASK(0, 8 * size);
	else if (unit->health == LAB_ALL_ZEROS)
		*value = 0;
	else
		*value = extract64(lab_unit_get(unit, place.name), place.shift, place.bits);
	return true;
}

bool lab_unit_write(struct lab_unit *unit, uint64_t offset, unsigned int size, uint64_t value)
{
	struct place place;

	if (!place_find(unit->layout, offset, size, &place))
		return false;
	lab_uncore_note_write();
	if (unit->layout->control_bytes && unit->health < LAB_ALL_ONES)
		lab_unit_set(
			unit, place.name,
			deposit64(lab_unit_get(unit, place.name), place.shift, place.bits, value));
	return true;
}

static uint64_t window_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct lab_unit *unit = opaque;
	uint64_t value;

	if (lab_unit_read(unit, offset, size, &value))
		return value;
	return unit->health == LAB_ALL_ONES ? MAKE_64BIT_MASK(0, 8 * size) : 0;
}

static void window_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	lab_unit_write(opaque, offset, size, value);
}

void lab_unit_map(struct lab_unit *unit, uint64_t address)
{
	static const MemoryRegionOps ops = {
		.read = window_read,
		.write = window_write,
		.endianness = DEVICE_LITTLE_ENDIAN,
		.valid = { .min_access_size = 1, .max_access_size = 8 },
		.impl = { .min_access_size = 1, .max_access_size = 8 },
	};

	memory_region_init_io(&unit->window, NULL, &ops, unit, "lab-unit", WINDOW_BYTES);
	memory_region_add_subregion(get_system_memory(), address, &unit->window);
}
