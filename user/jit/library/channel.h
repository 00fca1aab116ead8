/* SPDX-License-Identifier: MIT */
/* The library's end of jit/itt_channel.h. It takes no lock, and leaves errno as it was. */
#ifndef SEP_JIT_LIBRARY_CHANNEL_H
#define SEP_JIT_LIBRARY_CHANNEL_H

#include <stdbool.h>

#include "jit/itt_channel.h"

#define EXPORTED __attribute__((visibility("default")))

/* Whether a collector was named in the environment. */
bool channel_is_offered(void);
/* Fills in the size, the time and the thread. name may be NULL. False if it was dropped. */
bool channel_send(struct itt_record record, const char *name);

#endif
