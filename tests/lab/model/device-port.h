/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* I/O ports that no real machine has, through which a test reaches any of Intel's uncore devices. */
#ifndef LAB_DEVICE_PORT_H
#define LAB_DEVICE_PORT_H

/* Four general counters, and a memory channel's fixed one. */
#define LAB_UNIT_COUNTERS 5
#define LAB_UNIT_FIXED 4

enum lab_health {
	LAB_ABSENT, /* cannot be set */
	LAB_LIVE,
	LAB_STUCK, /* takes its settings, and never counts */
	LAB_ALL_ONES, /* ignores writes, as does the next */
	LAB_ALL_ZEROS,
	LAB_HEALTH_COUNT
};

enum lab_register {
	LAB_HEALTH,
	LAB_UNIT_CONTROL,
	LAB_CONTROL0,
	LAB_COUNTER0 = LAB_CONTROL0 + LAB_UNIT_COUNTERS,
	LAB_REGISTER_COUNT = LAB_COUNTER0 + LAB_UNIT_COUNTERS
};

/* Each is 32 bits wide. The access happens at the low half: write it last, and read it first. */
#define LAB_PORT 0x5c0
#define LAB_PORT_SELECT 0
#define LAB_PORT_LOW 4
#define LAB_PORT_HIGH 8
#define LAB_PORT_BYTES 12

#define LAB_PORT_NAME(path, socket, unit, name) \
	((path) << 24 | (socket) << 16 | (unit) << 8 | (name))

#endif
