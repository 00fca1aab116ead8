// SPDX-License-Identifier: MIT
#include "cli/trace_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define DEFAULT_TRACE "sep.tb"

struct error *trace_input_open(struct trace_input *input, const struct operands *operands)
{
	const char *path = operands->count ? operands->words[0] : DEFAULT_TRACE;
	bool is_stdin = !strcmp(path, "-");
	struct error *error;

	input->name = is_stdin ? "standard input" : path;
	input->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) :
			       open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd >= 0)
		return NULL;
	error = error_system(errno, "cannot open %s", input->name);
	if (error->number == ENOENT)
		return error_remedy(error, "Name a trace, or make one: sep record -- COMMAND");
	if (error->number == EACCES)
		return error_remedy(error,
				    "A trace is private to the user who recorded it. Read it "
				    "as that user, or ask them to share it.");
	return error;
}

void trace_input_close(struct trace_input *input)
{
	close_pointer(&input->fd);
}

int trace_input_status(const struct trace_input *input, const struct overview *overview,
		       bool output_is_seen)
{
	if (overview->complete)
		return STATUS_OK;
	if (!output_is_seen)
		notice("%s is %s. The output says what that means.", input->name,
		       overview->nr_damaged ? "damaged" : "incomplete");
	return STATUS_INCOMPLETE;
}
