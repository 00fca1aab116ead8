/* SPDX-License-Identifier: GPL-2.0-only */
/* PAX's interface for other modules. All of it may sleep, and none under the CPU hotplug lock. */
#ifndef PAX_H
#define PAX_H

#include "uapi/pax.h"

struct pax_lease;

/*
 * Leases a resource in the name of the current process, and describes the holder: that process,
 * or with -EBUSY the one in the way. -EOPNOTSUPP: the kernel's perf cannot be shut out.
 */
struct pax_lease *pax_lease_acquire(enum pax_resource resource, enum pax_holder_kind kind,
				    struct pax_holder *holder);

/* The hardware must be as it was found, since the NMI watchdog takes a counter at once. */
void pax_lease_release(struct pax_lease *lease);

/* Whether a core lease can shut out the kernel's perf on this CPU. */
bool pax_core_is_exclusive(void);

#endif
