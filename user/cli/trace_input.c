// SPDX-License-Identifier: MIT
#include "cli/trace_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "cli/trace_guard.h"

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
	trace_guard_stop();
	close_pointer(&input->fd);
}

static const char *copy_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : P_tmpdir;
}

/* NULL with errno set if there can be none. */
static FILE *copy_create(void)
{
	CLEANUP_FREE char *path = xasprintf("%s/sep-XXXXXX", copy_folder());
	int fd = mkostemp(path, O_CLOEXEC);
	FILE *copy;

	if (fd < 0)
		return NULL;
	unlink(path);
	copy = fdopen(fd, "w");
	if (!copy)
		close(fd);
	return copy;
}

struct error *trace_input_read(struct trace_input *input, const struct trace_visitor *visitors,
			       size_t nr_visitors, struct trace_extent *extent)
{
	CLEANUP_FCLOSE FILE *copy = NULL;
	struct error *error;

	trace_guard_start(input->name, &extent->bytes);
	input->start = lseek(input->fd, 0, SEEK_CUR);
	if (input->start < 0) {
		input->start = 0;
		copy = copy_create();
		input->copy_errno = copy ? 0 : errno;
	}
	if (!copy)
		return trace_read(input->fd, input->name, visitors, nr_visitors, extent);
	error = trace_read_copying(input->fd, input->name, visitors, nr_visitors, extent, copy);
	errno = ENOSPC;
	if (fflush(copy) || ferror(copy) || dup3(fileno(copy), input->fd, O_CLOEXEC) < 0)
		input->copy_errno = errno;
	return error;
}

struct error *trace_input_reread(const struct trace_input *input,
				 const struct trace_visitor *visitor)
{
	struct trace_extent extent;

	if (input->copy_errno)
		return error_remedy(
			error_system(input->copy_errno, "cannot keep a copy of %s in %s",
				     input->name, copy_folder()),
			"It is read twice. Name a file, or set TMPDIR to a folder with room.");
	if (lseek(input->fd, input->start, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s again", input->name);
	return trace_read(input->fd, input->name, visitor, 1, &extent);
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
