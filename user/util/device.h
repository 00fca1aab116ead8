/* SPDX-License-Identifier: MIT */
/* Opening /dev/sep and /dev/pax, and saying in words why that failed or who is in the way. */
#ifndef SEP_UTIL_DEVICE_H
#define SEP_UTIL_DEVICE_H

#include "pax/uapi/pax.h"
#include "util/error.h"

/*
 * path is SEP_DEVICE or PAX_DEVICE, and access is O_RDONLY or O_RDWR. The descriptor is closed on
 * exec. On failure it is -1 and the error has a remedy; its number is ENOENT if our module is not
 * loaded, and EACCES if the caller may not use it.
 */
struct error *device_open(const char *path, int access, int *fd);

/*
 * "pid 812 (sep) of user alice, since 2025-03-01 14:02:11", or "the kernel's perf, or a virtual
 * machine". The command is not escaped: notice() and error_report() do that. The caller frees it.
 */
char *device_describe_holder(const struct pax_holder *holder);

/* Of our module "sep" or "pax", or NULL if it is not loaded. The caller frees it. */
char *device_module_version(const char *name);

/* Gives the error the remedy of building and loading the modules again, and returns it. */
struct error *device_remedy_rebuild(struct error *error);

/* By enum pax_resource; ends with NULL. */
extern const char *const device_resource_names[];
struct error *device_query_holders(struct pax_holder holders[PAX_RESOURCES]);

/* For a call on a configured session that failed with EPERM. */
struct error *device_explain_lockdown(void);

/* The user's name, or the number if there is none. The caller frees it. */
char *device_user_name(uid_t uid);

#endif
