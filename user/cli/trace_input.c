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

static struct error *copy_refuse(int number, const struct trace_input *input, const char *folder)
{
	return error_remedy(
		error_system(number, "cannot keep a copy of %s in %s", input->name, folder),
		"It is read twice. Name a file, or set TMPDIR to a folder with room.");
}

static struct error *pipe_preview(struct trace_input *input, const struct trace_visitor *visitors,
				  size_t nr_visitors, struct trace_extent *extent)
{
	const char *folder = getenv("TMPDIR");
	CLEANUP_FREE char *path = NULL;
	CLEANUP_FCLOSE FILE *copy = NULL;
	struct error *error;
	int fd;

	folder = folder && *folder ? folder : P_tmpdir;
	path = xasprintf("%s/sep-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return copy_refuse(errno, input, folder);
	unlink(path);
	copy = fdopen(fd, "w");
	if (!copy) {
		close(fd);
		return copy_refuse(ENOMEM, input, folder);
	}
	error = trace_read_copying(input->fd, input->name, visitors, nr_visitors, extent, copy);
	if (error)
		return error;
	errno = ENOSPC;
	if (fflush(copy) || ferror(copy) || lseek(fd, 0, SEEK_SET) < 0 ||
	    dup3(fd, input->fd, O_CLOEXEC) < 0)
		return copy_refuse(errno, input, folder);
	return NULL;
}

struct error *trace_input_preview(struct trace_input *input, const struct trace_visitor *visitors,
				  size_t nr_visitors, struct trace_extent *extent)
{
	off_t start = lseek(input->fd, 0, SEEK_CUR);
	struct error *error;

	if (start < 0)
		return pipe_preview(input, visitors, nr_visitors, extent);
	error = trace_read(input->fd, input->name, visitors, nr_visitors, extent);
	if (!error && lseek(input->fd, start, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s again", input->name);
	return error;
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
