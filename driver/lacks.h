/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_LACKS_H
#define SEP_LACKS_H

/* Logs what the kernel was built without, and what follows from that. */
void sep_lacks_announce(void);

#endif
