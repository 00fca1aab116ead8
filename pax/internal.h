/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PAX_INTERNAL_H
#define PAX_INTERNAL_H

#include "pax.h"

int pax_lease_query(enum pax_resource resource, struct pax_holder *holder);

/* The lease table's lock serialises the rest. */
int pax_core_claim(bool *watchdog_paused);
void pax_core_unclaim(void);

/* 1 for on, 0 for off, or an errno where the kernel has no such switch. */
int pax_watchdog_get(void);
int pax_watchdog_set(bool on);

#endif
