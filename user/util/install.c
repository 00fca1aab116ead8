// SPDX-License-Identifier: MIT
#include "util/install.h"

#include <libgen.h>

char *install_program(void)
{
	return realpath("/proc/self/exe", NULL);
}

/* NULL unless the program is an installed one. A package may have been moved since its build. */
static char *prefix_find(void)
{
	CLEANUP_FREE char *program = install_program();
	const char *prefix = program ? dirname(dirname(program)) : NULL;
	CLEANUP_FREE char *script = prefix ? xasprintf("%s/lib/sep/insmod-sep", prefix) : NULL;

	return script && !access(script, F_OK) ? xstrdup(prefix) : NULL;
}

char *install_path(const char *place)
{
	CLEANUP_FREE char *prefix = prefix_find();

	return xasprintf("%s/%s", prefix ?: SEP_PREFIX, place);
}

const char *install_load_command(void)
{
	CLEANUP_FREE char *prefix = prefix_find();

	return prefix ? "sudo insmod-sep" : "sudo scripts/insmod-sep";
}

const char *install_build_command(void)
{
	CLEANUP_FREE char *prefix = prefix_find();

	return prefix ? "sudo sep-build-driver -ni" : "scripts/build-driver -ni";
}
