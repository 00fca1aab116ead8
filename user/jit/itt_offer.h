/* SPDX-License-Identifier: MIT */
/* Names the collector library in the environment, for a workload to inherit. */
#ifndef SEP_JIT_ITT_OFFER_H
#define SEP_JIT_ITT_OFFER_H

#include "jit/itt_channel.h"
#include "util/base.h"

/* All zeros is none. */
struct itt_offer {
	bool made;
	struct itt_address address;
};

/* Call it before making the workload or a thread. It says so if it keeps a value of the user's. */
void itt_offer_make(struct itt_offer *offer);

#endif
