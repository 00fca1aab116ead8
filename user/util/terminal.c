// SPDX-License-Identifier: MIT
#include "util/terminal.h"

#include <string.h>
#include <sys/ioctl.h>

#define ERASE_LINE "\033[K"

static bool terminal_is_ours(void)
{
	const char *kind = getenv("TERM");

	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !(kind && !strcmp(kind, "dumb"));
}

void terminal_show_status(const char *format, ...)
{
	CLEANUP_FREE char *line = NULL;
	struct winsize window = { 0 };
	va_list arguments;

	if (!terminal_is_ours())
		return;
	va_start(arguments, format);
	line = xvasprintf(format, arguments);
	va_end(arguments);
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	/* The cursor goes back, so that a workload's next line starts at the margin. */
	fprintf(stderr, "%.*s" ERASE_LINE "\r", window.ws_col ? window.ws_col - 1 : INT16_MAX,
		line);
}

void terminal_hide_status(void)
{
	if (terminal_is_ours())
		fputs("\r" ERASE_LINE, stderr);
}
