// SPDX-License-Identifier: GPL-2.0-or-later
/* Uncore counters: counting, wrapping, freezing and resetting. */
#include "lab.h"
#include "box.h"

static struct lab_box *boxes;
static uint64_t preset;

static uint64_t box_mask(const struct lab_box *box)
{
	return MAKE_64BIT_MASK(0, box->type->width);
}

static void counter_sync(struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	uint64_t events = box->type->events(box, counter, now_ns);
	uint64_t fresh = box->frozen ? 0 : events - box->seen[counter];

	if (box->type->saturates)
		fresh = MIN(fresh, box_mask(box) - box->value[counter]);
	box->value[counter] = (box->value[counter] + fresh) & box_mask(box);
	box->seen[counter] = events;
}

static void box_fill(struct lab_box *box, uint64_t value)
{
	for (unsigned int i = 0; i < box->type->counters; i++)
		lab_box_write(box, i, value);
}

void lab_box_init(struct lab_box *box, const struct lab_box_type *type, unsigned int socket,
		  unsigned int unit)
{
	assert(type->counters <= LAB_BOX_COUNTERS);
	*box = (struct lab_box){ .type = type, .socket = socket, .unit = unit, .next = boxes };
	boxes = box;
	box_fill(box, preset);
}

uint64_t lab_box_read(struct lab_box *box, unsigned int counter)
{
	counter_sync(box, counter, lab_clock_ns());
	return box->value[counter];
}

void lab_box_write(struct lab_box *box, unsigned int counter, uint64_t value)
{
	counter_sync(box, counter, lab_clock_ns());
	box->value[counter] = value & box_mask(box);
}

void lab_box_control(struct lab_box *box, unsigned int counter, uint64_t control)
{
	int64_t now_ns = lab_clock_ns();

	counter_sync(box, counter, now_ns);
	box->control[counter] = control;
	box->seen[counter] = box->type->events(box, counter, now_ns);
}

void lab_box_freeze(struct lab_box *box, bool frozen)
{
	int64_t now_ns = lab_clock_ns();

	for (unsigned int i = 0; i < box->type->counters; i++)
		counter_sync(box, i, now_ns);
	box->frozen = frozen;
}

void lab_box_reset_counters(struct lab_box *box)
{
	box_fill(box, 0);
}

void lab_box_reset_controls(struct lab_box *box)
{
	for (unsigned int i = 0; i < box->type->counters; i++)
		lab_box_control(box, i, 0);
}

void lab_boxes_preset(uint64_t headroom)
{
	preset = -headroom;
	for (struct lab_box *box = boxes; box; box = box->next)
		box_fill(box, preset);
}

static void access_note(enum lab_tally tally)
{
	if (current_cpu)
		X86_CPU(current_cpu)->env.lab->tally[tally]++;
}

void lab_uncore_note_read(void)
{
	access_note(LAB_TALLY_UNCORE_READS);
}

void lab_uncore_note_write(void)
{
	access_note(LAB_TALLY_UNCORE_WRITES);
}
