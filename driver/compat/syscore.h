/* SPDX-License-Identifier: GPL-2.0-only */
/* Older kernels register the operations themselves, and pass them no data. */
#ifndef SEP_COMPAT_SYSCORE_H
#define SEP_COMPAT_SYSCORE_H

#include <linux/syscore_ops.h>

#include "sep-probes.h"

#ifdef HAVE_REGISTER_SYSCORE
#define SYSCORE_PARAMETERS void *data
#else
#define SYSCORE_PARAMETERS void

struct syscore {
	struct syscore_ops *ops;
};

static inline void register_syscore(struct syscore *syscore)
{
	register_syscore_ops(syscore->ops);
}

static inline void unregister_syscore(struct syscore *syscore)
{
	unregister_syscore_ops(syscore->ops);
}
#endif

#endif
