/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * /dev/pax: who owns which part of the performance monitoring hardware.
 *
 * A lease on one resource belongs to an open file, and ends when that file is closed, however its
 * process ends. The core lease pauses the NMI watchdog and shuts out the kernel's perf, which gets
 * EBUSY. Reserved fields must be zero.
 */
#ifndef _UAPI_PAX_H
#define _UAPI_PAX_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PAX_DEVICE "/dev/pax"

enum pax_resource {
	PAX_RESOURCE_CORE = 0, /* the core PMU of every CPU */
	PAX_RESOURCE_MEMORY = 1, /* memory controllers: IMC, data fabric, UMC */
	PAX_RESOURCE_CACHE = 2, /* the shared cache: CHA, L3 */
	PAX_RESOURCE_LINK = 3, /* links between sockets: UPI */
	PAX_RESOURCES
};

enum pax_holder_kind {
	PAX_HOLDER_NONE = 0,
	PAX_HOLDER_SESSION = 1, /* a session of the sampling driver */
	PAX_HOLDER_TOOL = 2, /* a program that opened /dev/pax itself */
	PAX_HOLDER_KERNEL = 3, /* the kernel's perf, or a virtual machine; only in a refusal */
};

#define PAX_HOLDER_WATCHDOG_PAUSED (1U << 0) /* the NMI watchdog was on, and will be again */

/* Who took the lease. Ids are as the caller sees them; pid is 0 outside its namespace. */
struct pax_holder {
	__u32 kind; /* enum pax_holder_kind */
	__u32 flags;
	__u32 pid;
	__u32 uid;
	__u64 since_s; /* seconds since 1970 */
	char command[16];
};

struct pax_request {
	__u32 resource; /* in: enum pax_resource */
	__u32 reserved;
	struct pax_holder holder; /* out */
};

#define PAX_IOC_TYPE 0xbe

/* Tells who holds the lease. EINVAL: no such resource. */
#define PAX_IOC_QUERY _IOWR(PAX_IOC_TYPE, 0x00, struct pax_request)

/*
 * Takes the lease, on a file open for writing, and describes the holder: the caller, or with
 * EBUSY the one in the way. EOPNOTSUPP: the kernel's perf cannot be shut out of this PMU.
 */
#define PAX_IOC_ACQUIRE _IOWR(PAX_IOC_TYPE, 0x01, struct pax_request)

#endif
