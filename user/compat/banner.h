/* SPDX-License-Identifier: MIT */
/* What SEP's -version and EMON's -v and -M print. */
#ifndef SEP_COMPAT_BANNER_H
#define SEP_COMPAT_BANNER_H

#include "util/error.h"

void banner_print_versions(const char *program);
struct error *banner_print_cpus(void);

#endif
