// SPDX-License-Identifier: MIT
#include "cli/trace_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "cli/progress.h"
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

/* In memory if it cannot be a file. NULL with errno set if there can be none. */
static FILE *copy_create(void)
{
	CLEANUP_FREE char *path = xasprintf("%s/sep-XXXXXX", copy_folder());
	int fd = mkostemp(path, O_CLOEXEC);
	FILE *copy;

	if (fd >= 0)
		unlink(path);
	else
		fd = memfd_create("trace", MFD_CLOEXEC);
	copy = fd < 0 ? NULL : fdopen(fd, "w");
	if (!copy)
		close_pointer(&fd);
	return copy;
}

static struct error *copy_refuse(const struct trace_input *input, int number)
{
	return error_remedy(
		error_system(number, "cannot keep a copy of %s in %s", input->name, copy_folder()),
		"It is read twice. Name a file, or set TMPDIR to a folder with room.");
}

struct error *trace_input_preview(struct trace_input *input, const struct trace_visitor *visitors,
				  size_t nr_visitors)
{
	struct trace_reading reading = { input->fd, input->name, .skips_samples = true };
	CLEANUP_FCLOSE FILE *copy = NULL;
	struct error *error;

	trace_guard_start(input->name, &input->previewed.bytes);
	input->start = lseek(input->fd, 0, SEEK_CUR);
	if (input->start < 0) {
		input->start = 0;
		reading.copy = copy = copy_create();
		if (!copy)
			return copy_refuse(input, errno);
	}
	error = trace_read_with(&reading, visitors, nr_visitors, &input->previewed);
	errno = ENOSPC;
	if (!error && copy &&
	    (fflush(copy) || ferror(copy) || dup3(fileno(copy), input->fd, O_CLOEXEC) < 0))
		return copy_refuse(input, errno);
	return error;
}

static uint64_t input_size(const struct trace_input *input)
{
	struct stat status;

	return fstat(input->fd, &status) || !S_ISREG(status.st_mode) ? 0 : (uint64_t)status.st_size;
}

struct error *trace_input_read(const struct trace_input *input,
			       const struct trace_visitor *visitors, size_t nr_visitors,
			       struct trace_extent *extent)
{
	const struct trace_extent *previewed = &input->previewed;
	/* One byte past an end tells that there are more. */
	struct trace_reading reading = { input->fd, input->name,
					 .max_bytes = previewed->bytes + previewed->has_end };
	CLEANUP(progress_hide)
	struct progress progress = { extent, .total_bytes = input_size(input) };
	CLEANUP_FREE struct trace_visitor *all = xcalloc(nr_visitors + 1, sizeof(*all));

	if (previewed->bytes && lseek(input->fd, input->start, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s again", input->name);
	memcpy(all, visitors, nr_visitors * sizeof(*all));
	all[nr_visitors] = progress_visitor(&progress);
	return trace_read_with(&reading, all, nr_visitors + 1, extent);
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
