/* SPDX-License-Identifier: MIT */
/* Where this program and the files that go with it are. */
#ifndef SEP_UTIL_INSTALL_H
#define SEP_UTIL_INSTALL_H

#include "util/base.h"

/* The running program's own file, or NULL. The caller frees it. */
char *install_program(void);

/* A place such as "lib/sep", under the prefix that it runs from or was built for. The caller frees it. */
char *install_path(const char *place);

/* For remedies, as they are typed here: the command that loads the modules, and one that builds them. */
const char *install_load_command(void);
const char *install_build_command(void);

#endif
