// SPDX-License-Identifier: MIT
#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "trace/reader.h"

static bool is_input(const struct stat *output, int input_fd)
{
	struct stat input;

	return !fstat(input_fd, &input) && S_ISREG(input.st_mode) &&
	       input.st_dev == output->st_dev && input.st_ino == output->st_ino;
}

static struct error *write_explain(const struct destination *destination, int number)
{
	return error_remedy(error_system(number, "cannot write %s", destination->path),
			    "Make room, or give -o another file.");
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* NULL where renaming would change more than the content: devices, links, another's file. */
static FILE *temporary_open(struct destination *destination)
{
	CLEANUP_FREE char *name = xasprintf("%s.XXXXXX", destination->path);
	struct stat old;
	bool exists = !lstat(destination->path, &old);
	FILE *out;
	int fd;

	if (exists && (!S_ISREG(old.st_mode) || old.st_nlink > 1 || old.st_uid != geteuid() ||
		       old.st_gid != getegid() || access(destination->path, W_OK)))
		return NULL;
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	fchmod(fd, exists ? old.st_mode & 0777 : new_file_mode());
	out = fdopen(fd, "w");
	if (!out) {
		close(fd);
		unlink(name);
		return NULL;
	}
	destination->temporary = TAKE(name);
	return out;
}

static struct error *destination_begin(struct destination *destination, const char *path,
				       int input_fd, bool in_place)
{
	bool to_file = path && strcmp(path, "-") != 0;
	struct stat status;

	*destination = (struct destination){ .out = stdout, .path = to_file ? path : NULL };
	if (!(to_file ? stat(path, &status) : fstat(STDOUT_FILENO, &status)) &&
	    is_input(&status, input_fd))
		return error_remedy(error_create("%s is the trace that is being read",
						 to_file ? path : "standard output"),
				    "Send the output to another file.");
	if (!to_file)
		return NULL;
	if (trace_file_exists(path))
		return error_remedy(error_create("%s is a trace, and -o would overwrite it", path),
				    "Give -o another name.%s",
				    input_fd < 0 ? "" : " The trace to read needs no option.");

	destination->out = in_place ? NULL : temporary_open(destination);
	if (!destination->out)
		destination->out = fopen(path, "we");
	if (!destination->out)
		return error_remedy(error_system(errno, "cannot write %s", path),
				    "Give -o a file in a folder that you may write to.");
	return NULL;
}

struct error *destination_open(struct destination *destination, const char *path, int input_fd)
{
	return destination_begin(destination, path, input_fd, false);
}

struct error *destination_open_live(struct destination *destination, const char *path)
{
	return destination_begin(destination, path, -1, true);
}

struct error *destination_flush(struct destination *destination)
{
	int number;

	if (!fflush(destination->out) && !ferror(destination->out))
		return NULL;
	number = errno ? errno : EIO;
	clearerr(destination->out);
	if (!destination->path)
		return error_system(number, "cannot write to standard %s",
				    destination->out == stderr ? "error" : "output");
	return write_explain(destination, number);
}

void destination_abandon(struct destination *destination)
{
	CLEANUP_FREE char *temporary = TAKE(destination->temporary);

	if (destination->path && destination->out)
		fclose(TAKE(destination->out));
	if (temporary)
		unlink(temporary);
}

struct error *destination_close(struct destination *destination)
{
	CLEANUP_FREE char *temporary = TAKE(destination->temporary);
	int number = 0;

	if (!destination->path)
		return NULL;
	if (fflush(destination->out) || ferror(destination->out))
		number = errno ? errno : EIO;
	if (fclose(TAKE(destination->out)) && !number)
		number = errno;
	if (temporary && !number && rename(temporary, destination->path))
		number = errno;
	if (!number)
		return NULL;
	if (temporary)
		unlink(temporary);
	return write_explain(destination, number);
}
