// SPDX-License-Identifier: MIT
#include "cli/commands.h"
#include "util/error.h"

int command_export(int argc, char **argv)
{
	(void)argc;
	return error_report(error_usage("there is no command '%s'", argv[0]));
}
