// SPDX-License-Identifier: MIT
#include "collect/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define ASIDE_MAX 100000

const char *output_title(const struct output *output)
{
	return strcmp(output->name, OUTPUT_STDOUT) ? output->name : "standard output";
}

#define OUTPUT_REMEDY "Choose another place with -o FILE."

static struct error *output_error(const struct output *output, int number)
{
	return error_remedy(error_system(number, "cannot write %s", output_title(output)),
			    OUTPUT_REMEDY);
}

struct error *output_connect(struct output *output)
{
	output->fd = open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (output->fd < 0)
		return errno == ENXIO ? NULL : output_error(output, errno);
	/* A daemon's command inherits its log, and expects writes to wait. */
	fcntl(output->fd, F_SETFL, 0);
	return NULL;
}

static struct error *special_open(struct output *output, const struct stat *status)
{
	if (S_ISFIFO(status->st_mode))
		return output_connect(output);
	if (S_ISDIR(status->st_mode))
		return output_error(output, EISDIR);
	if (S_ISBLK(status->st_mode))
		return error_remedy(error_usage("%s is a block device", output->name),
				    "Give -o a file.");
	if (strcmp(output->name, OUTPUT_STDOUT))
		output->fd = open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (output->fd < 0)
		return output_error(output, errno);
	if (isatty(output->fd))
		return error_remedy(
			error_usage("a trace is binary, and -o %s is a terminal", output->name),
			"Give -o a file or a pipe.");
	return NULL;
}

static struct error *stdout_open(struct output *output)
{
	struct stat status = { 0 };
	struct error *error = special_open(output, &status);

	if (error)
		return error;
	/* The wrong end of a pipe would never become writable. */
	if ((fcntl(output->fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return output_error(output, EBADF);
	output->is_file = !fstat(output->fd, &status) && S_ISREG(status.st_mode);
	return NULL;
}

struct error *output_check(struct output *output, const char *name, bool force)
{
	CLEANUP_FREE char *folder = NULL;
	struct stat status = { 0 };
	bool exists;

	*output = (struct output){ .name = name, .force = force, .fd = -1 };
	if (!strcmp(name, OUTPUT_STDOUT))
		return stdout_open(output);
	exists = !stat(name, &status);
	if (!exists && errno != ENOENT)
		return output_error(output, errno);
	if (exists && !S_ISREG(status.st_mode))
		return special_open(output, &status);
	if (name[strlen(name) - 1] == '/')
		return output_error(output, EISDIR);

	output->is_file = true;
	output->path = exists ? realpath(name, NULL) : xstrdup(name);
	if (!output->path)
		return output_error(output, errno);
	/* Its owner has protected it. Someone else's trace is only in the way. */
	if (exists && status.st_uid == geteuid() && eaccess(name, W_OK))
		return output_error(output, errno);
	/* An empty file, such as mktemp makes, is no trace. */
	output->force |= exists && !status.st_size;
	folder = xstrdup(output->path);
	return eaccess(dirname(folder), W_OK | X_OK) ? output_error(output, errno) : NULL;
}

/* As rename(), but never replaces a file. Returns an errno, or 0. */
static int rename_to_new(const char *from, const char *to)
{
	struct stat status;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return errno;
	/* NFS and a few others lack the flag. */
	if (!lstat(to, &status))
		return EEXIST;
	return rename(from, to) ? errno : 0;
}

static struct error *output_move_aside(struct output *output)
{
	int number = EEXIST;

	for (unsigned int i = 0; number == EEXIST && i < ASIDE_MAX; i++) {
		CLEANUP_FREE char *aside = i ? xasprintf("%s.old.%u", output->path, i) :
					       xasprintf("%s.old", output->path);

		number = rename_to_new(output->path, aside);
		if (!number)
			output->aside = TAKE(aside);
	}
	if (!number)
		return NULL;
	return error_remedy(error_system(number, "cannot move the existing %s aside", output->name),
			    "Remove it, or choose another name with -o FILE.");
}

struct error *output_open(struct output *output)
{
	struct error *error = NULL;
	struct stat status;

	if (!output->path) {
		if (output->fd < 0)
			output->fd = open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return output->fd < 0 ? output_error(output, errno) : NULL;
	}
	if (!lstat(output->path, &status))
		error = output_move_aside(output);
	if (error)
		return error;
	output->fd = open(output->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	output->created = output->fd >= 0;
	if (!output->created)
		return output_error(output, errno);
	/* The umask may have taken more. Not every file system has modes. */
	fchmod(output->fd, 0600);
	/* For sep seal, which must not replace it meanwhile. Not every file system has locks. */
	flock(output->fd, LOCK_EX | LOCK_NB);
	return NULL;
}

void output_keep(struct output *output)
{
	output->kept = true;
	if (output->aside && (!output->force || unlink(output->aside)))
		notice("moved the earlier %s to %s.", output->name, basename(output->aside));
}

static int folder_open(const struct output *output)
{
	CLEANUP_FREE char *link = xasprintf("/proc/self/fd/%d", output->fd);
	CLEANUP_FREE char *path = output->path ? xstrdup(output->path) : realpath(link, NULL);

	return path ? open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

static void sync_run(struct job *job)
{
	struct output *output = container_of(job, struct output, sync);

	if (fdatasync(output->fd) && errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP)
		output->sync_errno = errno;
	if (!output->folder_is_synced) {
		CLEANUP_CLOSE int folder = folder_open(output);

		/* A folder may be writable and not readable. */
		output->folder_is_synced = folder >= 0 && !fsync(folder);
	}
}

static void sync_finish(struct job *job)
{
	container_of(job, struct output, sync)->syncing = false;
}

void output_sync(struct output *output, struct worker *worker)
{
	if (!output->is_file || output->fd < 0 || output->syncing)
		return;
	output->syncing = true;
	output->sync = (struct job){ .run = sync_run, .finish = sync_finish };
	worker_submit(worker, &output->sync);
}

struct error *output_sync_error(const struct output *output)
{
	if (output->syncing || !output->sync_errno)
		return NULL;
	return error_remedy(error_system(output->sync_errno, "cannot write %s: fdatasync",
					 output_title(output)),
			    OUTPUT_REMEDY);
}

struct error *output_close(struct output *output)
{
	int number = output->fd >= 0 && close(output->fd) ? errno : 0;

	output->fd = -1;
	if (output->created && !output->kept)
		unlink(output->path);
	if (output->aside && !output->kept && rename_to_new(output->aside, output->path))
		notice("the earlier %s is now %s.", output->name, output->aside);
	output->created = false;
	free(TAKE(output->aside));
	free(TAKE(output->path));
	return number && output->kept ? output_error(output, number) : NULL;
}
