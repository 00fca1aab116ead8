/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A box of uncore counters, whatever the path to its registers. A counter is brought up to date
 * only when it is touched. Boxes last as long as the machine.
 */
#ifndef LAB_BOX_H
#define LAB_BOX_H

#include "traffic.h"

#define LAB_BOX_COUNTERS 16

struct lab_box;

struct lab_box_type {
	unsigned int counters;
	unsigned int width; /* in bits */
	bool saturates; /* sticks at its highest value rather than wrap */
	/*
	 * How often the event that box->control[counter] selects has happened from power-on to
	 * now_ns; 0 if the counter is not enabled or cannot count it. Match unit masks exactly.
	 * A free-running counter ignores its control.
	 */
	uint64_t (*events)(const struct lab_box *box, unsigned int counter, int64_t now_ns);
};

/* Read control[] and frozen freely; change them through the functions. */
struct lab_box {
	const struct lab_box_type *type;
	unsigned int socket, unit;
	bool frozen;
	uint64_t control[LAB_BOX_COUNTERS];
	uint64_t value[LAB_BOX_COUNTERS];
	uint64_t seen[LAB_BOX_COUNTERS]; /* the events that value[] covers */
	struct lab_box *next;
};

/* Powers a box on: not frozen, controls zero, counters as the knob uncore-headroom says. */
void lab_box_init(struct lab_box *box, const struct lab_box_type *type, unsigned int socket,
		  unsigned int unit);

uint64_t lab_box_read(struct lab_box *box, unsigned int counter);
void lab_box_write(struct lab_box *box, unsigned int counter, uint64_t value);
void lab_box_control(struct lab_box *box, unsigned int counter, uint64_t control);
void lab_box_freeze(struct lab_box *box, bool frozen);

/* Each sets them all to zero. */
void lab_box_reset_counters(struct lab_box *box);
void lab_box_reset_controls(struct lab_box *box);

/* Puts each counter of each box, present and future, this many events under its wrap. */
void lab_boxes_preset(uint64_t headroom);

/* Call one for each access of the guest to an uncore register: they keep the truth's tallies. */
void lab_uncore_note_read(void);
void lab_uncore_note_write(void);

#endif
