/* SPDX-License-Identifier: GPL-2.0-only */
/* On older kernels a worker has init's root all the time, and no task borrows it. */
#ifndef SEP_COMPAT_INIT_FS_H
#define SEP_COMPAT_INIT_FS_H

#include <linux/fs.h>
#include <linux/fs_struct.h>

#include "sep-probes.h"

#ifndef HAVE_REAL_FS
#define real_fs fs
#endif

#ifndef scoped_with_init_fs
#define scoped_with_init_fs()
#endif

#endif
