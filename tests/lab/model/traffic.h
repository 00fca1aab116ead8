/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The traffic that the uncore counts: a set rate for each direction of each memory channel, link
 * and cache slice, flowing on the virtual clock whatever the guest does.
 */
#ifndef LAB_TRAFFIC_H
#define LAB_TRAFFIC_H

#include "qemu/osdep.h"
#include "abi.h"

int64_t lab_clock_ns(void);
uint64_t lab_clock_tsc(void);

/* The ticks of a clock from power-on to now_ns. */
uint64_t lab_ticks(uint32_t mhz, int64_t now_ns);

/* The 64-byte lines moved from power-on to now_ns, which is no earlier than the last change. */
uint64_t lab_traffic_lines(enum lab_path path, unsigned int socket, unsigned int unit,
			   enum lab_direction direction, int64_t now_ns);

/* The energy used from power-on to now_ns, in units of 2^-shift J. */
uint64_t lab_energy(unsigned int socket, enum lab_domain domain, unsigned int shift,
		    int64_t now_ns);

/* Adds this part of one streaming access to the first memory channel, also while paused. */
void lab_traffic_stream(enum lab_direction direction, uint64_t percent);

/* While paused, nothing flows and no energy is used. Clocks go on. */
void lab_traffic_pause(bool pause);

/* The registers of abi.h. Each returns false where the access faults. */
bool lab_traffic_read(uint32_t msr, uint64_t *value);
bool lab_traffic_write(uint32_t msr, uint64_t value);

#endif
