/* SPDX-License-Identifier: MIT */
/* The source that reads /dev/sep. */
#ifndef SEP_COLLECT_DRIVER_SOURCE_H
#define SEP_COLLECT_DRIVER_SOURCE_H

#include "collect/source.h"
#include "driver/uapi/sep.h"

/* Takes over fd, a session that was configured with config, if it succeeds. */
struct error *driver_source_create(int fd, const struct sep_config *config, struct source **source);

#endif
