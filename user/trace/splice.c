// SPDX-License-Identifier: MIT
#include "trace/splice.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "trace/block_reader.h"
#include "trace/block_writer.h"

#define COPY_BYTES (1U << 30)
/* Older kernels' headers lack these two. */
#define CIFS_MAGIC 0xff534d42
#define SMB2_MAGIC 0xfe534d42
#define ACL_ATTRIBUTE "system.posix_acl_access"

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	(void)samples;
	((struct splice_tally *)context)->samples += count;
}

static void on_end(void *context, const struct trace_end *end)
{
	(void)end;
	((struct splice_tally *)context)->ends++;
}

static void on_damage(void *context, const struct trace_damage *damage)
{
	struct splice_tally *tally = context;

	tally->damage++;
	tally->harmed |= damage->kind != TRACE_DAMAGE_CUT;
}

static struct trace_visitor tally_visitor(struct splice_tally *tally)
{
	return (struct trace_visitor){
		.context = tally, .samples = on_samples, .end = on_end, .damage = on_damage
	};
}

/* These refuse a lease whenever their server has granted none. */
static bool is_remote(int fd)
{
	struct statfs system;

	if (fstatfs(fd, &system))
		return true;
	return system.f_type == NFS_SUPER_MAGIC || system.f_type == CIFS_MAGIC ||
	       system.f_type == SMB2_MAGIC;
}

/* sep record holds a lock. Other writers, such as the end of a pipe, make a read lease fail. */
static bool is_in_use(int fd)
{
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return true;
	/* A broken lease sends a signal, and the usual one would be fatal. */
	if (fcntl(fd, F_SETSIG, SIGURG))
		return false;
	if (fcntl(fd, F_SETLEASE, F_RDLCK))
		return errno == EAGAIN && !is_remote(fd);
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

static struct error *file_open(struct splice *splice)
{
	const char *name = splice->name;

	if (!stat(name, &splice->status) && !S_ISREG(splice->status.st_mode))
		return error_remedy(error_create("%s is not a regular file", name),
				    "Save the trace as a file, and name that.");
	splice->path = realpath(name, NULL);
	if (splice->path)
		splice->fd = open(splice->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (splice->fd < 0 || fstat(splice->fd, &splice->status))
		return error_remedy(error_system(errno, "cannot open %s", name),
				    "Name a trace, as the user who recorded it.");
	if (is_in_use(splice->fd))
		return error_remedy(
			error_create("%s is still being written", name),
			"Wait until sep record, or whatever else has it open, has ended.");
	return NULL;
}

struct error *splice_open(struct splice *splice, const char *name,
			  const struct trace_visitor *visitor)
{
	const struct trace_visitor visitors[] = { *visitor, tally_visitor(&splice->tally) };
	struct error *error;

	splice->name = name;
	error = file_open(splice);
	if (!error)
		error = trace_read(splice->fd, name, visitors, ARRAY_SIZE(visitors),
				   &splice->extent);
	if (error)
		return error;
	splice->additions_fd = memfd_create("additions", MFD_CLOEXEC);
	if (splice->additions_fd < 0)
		return error_system(errno, "cannot gather the additions to %s", name);
	splice->writer = trace_writer_resume(splice->additions_fd, name, &splice->extent.seam);
	return NULL;
}

void splice_close(struct splice *splice)
{
	trace_writer_destroy(splice->writer);
	close_pointer(&splice->additions_fd);
	close_pointer(&splice->fd);
	free(splice->path);
}

/* These return an errno, or 0. */
static int bytes_copy(int to, int from, uint64_t start, uint64_t end)
{
	for (off_t at = (off_t)start; (uint64_t)at < end;) {
		ssize_t copied = sendfile(to, from, &at, MIN(end - (uint64_t)at, COPY_BYTES));

		if (copied <= 0)
			return copied ? errno : ENODATA;
	}
	return 0;
}

/* The end block moves behind the additions, so it needs a later number. Advances *offset. */
static int end_copy(int to, const struct splice *splice, uint64_t *offset)
{
	struct trace_seam seam = trace_writer_seam(splice->writer);
	CLEANUP(block_reader_free) struct block_reader in = { .fd = splice->fd };
	CLEANUP(block_writer_free) struct block_writer out = { 0 };
	struct buffer payload;
	struct block end;

	if (lseek(splice->fd, (off_t)*offset, SEEK_SET) < 0 || !block_reader_next(&in, 1, &end))
		return in.read_errno ?: ENODATA;
	*offset += in.offset;
	payload = (struct buffer){ .items = (uint8_t *)end.payload.at, .count = end.payload.left };
	block_writer_init(&out, to, splice->name);
	block_writer_resume(&out, &seam);
	block_append(&out, end.kind, &payload, end.body_size);
	return out.write_errno;
}

static int content_copy(int to, const struct splice *splice)
{
	uint64_t offset = splice->extent.seam.offset;
	int number = bytes_copy(to, splice->fd, 0, offset);

	if (!number)
		number = bytes_copy(to, splice->additions_fd, 0,
				    trace_writer_bytes(splice->writer) - offset);
	if (!number && splice->tally.ends)
		number = end_copy(to, splice, &offset);
	/* A cut or damaged tail stays, so that a report still tells of it. */
	return number ?: bytes_copy(to, splice->fd, offset, (uint64_t)splice->status.st_size);
}

/* Only the access list must arrive: without it, the mode's group bits mean something else. */
static int attributes_copy(int to, int from)
{
	CLEANUP_FREE char *names = xcalloc(1, XATTR_LIST_MAX);
	CLEANUP_FREE char *value = xcalloc(1, XATTR_SIZE_MAX);
	ssize_t size = flistxattr(from, names, XATTR_LIST_MAX);

	/* The folder may have handed one down. */
	fremovexattr(to, ACL_ATTRIBUTE);
	for (const char *name = names; name - names < size; name += strlen(name) + 1) {
		ssize_t length = fgetxattr(from, name, value, XATTR_SIZE_MAX);

		if ((length < 0 || fsetxattr(to, name, value, (size_t)length, 0)) &&
		    !strcmp(name, ACL_ATTRIBUTE))
			return errno;
	}
	return 0;
}

static struct error *rights_copy(int to, const struct splice *splice)
{
	const struct stat *old = &splice->status;
	struct stat new;
	int number;

	if (fstat(to, &new) || ((new.st_uid != old->st_uid || new.st_gid != old->st_gid) &&
				fchown(to, old->st_uid, old->st_gid)))
		number = errno;
	else
		number = attributes_copy(to, splice->fd);
	if (!number && fchmod(to, old->st_mode & ALLPERMS))
		number = errno;
	if (!number)
		return NULL;
	return error_remedy(
		error_system(number, "cannot keep the owner and permissions of %s", splice->name),
		"It is unchanged. Seal it as its owner, or seal a copy.");
}

static struct error *copy_check(int fd, const struct splice *splice)
{
	struct splice_tally tally = { 0 };
	struct trace_visitor visitor = tally_visitor(&tally);
	struct trace_extent extent;
	struct error *error;

	lseek(fd, 0, SEEK_SET);
	error = trace_read(fd, splice->name, &visitor, 1, &extent);
	if (error || (tally.samples == splice->tally.samples && tally.ends == splice->tally.ends &&
		      tally.damage == splice->tally.damage))
		return error;
	return error_remedy(
		error_create("%s would not read the same with the additions", splice->name),
		"It is unchanged, and can be reported as it is.");
}

static bool is_unchanged(const struct splice *splice)
{
	const struct stat *old = &splice->status;
	struct stat now;

	return !stat(splice->path, &now) && now.st_dev == old->st_dev &&
	       now.st_ino == old->st_ino && now.st_size == old->st_size &&
	       now.st_mtim.tv_sec == old->st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == old->st_mtim.tv_nsec;
}

static struct error *write_refuse(const struct splice *splice, int number)
{
	bool lacks_room = number == ENOSPC || number == EDQUOT || number == EFBIG;

	return error_remedy(error_system(number, "cannot write the sealed %s", splice->name),
			    lacks_room ?
				    "It is unchanged. Make room for a second copy beside it." :
				    "It is unchanged. Make it and its folder writable, or seal "
				    "a copy.");
}

static struct error *copy_install(int fd, const char *path, const struct splice *splice)
{
	int number = content_copy(fd, splice);
	struct error *error = number ? write_refuse(splice, number) : rights_copy(fd, splice);

	if (!error && fsync(fd))
		error = write_refuse(splice, errno);
	if (!error)
		error = copy_check(fd, splice);
	if (error)
		return error;
	if (!is_unchanged(splice))
		return error_remedy(error_create("%s changed while it was sealed", splice->name),
				    "It is left as it is now. Seal it when nothing writes to it.");
	return rename(path, splice->path) ? write_refuse(splice, errno) : NULL;
}

static struct error *trace_replace(const struct splice *splice)
{
	CLEANUP_FREE char *copy = xstrdup(splice->path);
	const char *folder = dirname(copy);
	/* The lock makes this name ours, and so is whatever a killed attempt left there. */
	CLEANUP_FREE char *path =
		xasprintf("%s/.sep-seal-%" PRIu64, folder, (uint64_t)splice->status.st_ino);
	CLEANUP_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CLEANUP_CLOSE int fd = -1;
	struct error *error;

	unlink(path);
	fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return write_refuse(splice, errno);
	error = copy_install(fd, path, splice);
	if (error)
		unlink(path);
	else if (folder_fd >= 0)
		fsync(folder_fd);
	return error;
}

struct error *splice_commit(struct splice *splice)
{
	struct error *error = trace_writer_flush(splice->writer);
	sigset_t stops, before;

	if (error)
		return error_remedy(
			error,
			"It is unchanged. The additions did not fit in memory, or in the limit on the size of a file.");
	if (trace_writer_bytes(splice->writer) == splice->extent.seam.offset)
		return NULL;
	/* A rename would get past the file's own protection. Root is held to that too. */
	if (!(splice->status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
		return write_refuse(splice, EACCES);
	if (eaccess(splice->path, W_OK))
		return write_refuse(splice, errno);

	/* These wait until no half-made copy is left. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGHUP);
	sigprocmask(SIG_BLOCK, &stops, &before);
	error = trace_replace(splice);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return error;
}
