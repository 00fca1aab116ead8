// SPDX-License-Identifier: MIT
#include "cli/commands.h"
#include "cli/view.h"
#include "util/error.h"

int command_view(int argc, char **argv)
{
	(void)argc;
	return error_report(error_usage("there is no command '%s'", argv[0]));
}

int report_page(struct report_settings *settings, const struct operands *operands)
{
	(void)settings, (void)operands;
	return error_report(error_usage("there is no format 'html'"));
}
