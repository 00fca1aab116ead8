// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves the files in which runtimes name their code, to a caller that may not look into another
 * user's root. The caller never gives a path, and every look-up runs with its own rights.
 */
#include <linux/namei.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "deferred.h"
#include "jits.h"
#include "reading.h"

#define DUMP_PREFIX "jit-"
#define DUMP_SUFFIX ".dump"

struct held_jit {
	u64 id; /* its index, plus a serial number times SEP_MAX_JITS; 0 while vacant */
	struct path path; /* a jitdump, or the folder of a perf map */
	pid_t pid;
	pid_t inner_pid; /* 0 for a jitdump */
	kuid_t user;
};

struct sep_jits {
	const struct sep_view *view;
	spinlock_t lock; /* for what follows */
	u64 serial;
	struct held_jit held[SEP_MAX_JITS];
};

struct sep_jits *sep_jits_create(const struct sep_view *view)
{
	struct sep_jits *jits = kvzalloc(sizeof(*jits), GFP_KERNEL_ACCOUNT);

	if (!jits)
		return NULL;
	jits->view = view;
	spin_lock_init(&jits->lock);
	return jits;
}

void sep_jits_destroy(struct sep_jits *jits)
{
	u32 i;

	for (i = 0; jits && i < SEP_MAX_JITS; i++)
		if (jits->held[i].id)
			sep_deferred_put(&jits->held[i].path);
	kvfree(jits);
}

/* Takes over the reference to the path, unless it returns 0 for want of room. */
static u64 jits_add(struct sep_jits *jits, const struct held_jit *jit)
{
	u64 id = 0;
	u32 i;

	spin_lock(&jits->lock);
	for (i = 0; !id && i < SEP_MAX_JITS; i++) {
		if (!jits->held[i].id) {
			id = ++jits->serial * SEP_MAX_JITS + i;
			jits->held[i] = *jit;
			jits->held[i].id = id;
		}
	}
	spin_unlock(&jits->lock);
	return id;
}

/* Copies the entry, with a reference to its path that the caller drops. */
static bool jits_get(struct sep_jits *jits, u64 id, bool remove, struct held_jit *jit)
{
	struct held_jit *held = &jits->held[id % SEP_MAX_JITS];
	bool found;

	spin_lock(&jits->lock);
	found = id && held->id == id;
	if (found) {
		*jit = *held;
		if (remove)
			held->id = 0;
		else
			path_get(&jit->path);
	}
	spin_unlock(&jits->lock);
	return found;
}

static bool dentry_is_dump(struct dentry *dentry)
{
	struct name_snapshot snapshot;
	const char *name;
	bool is_dump;

	take_dentry_name_snapshot(&snapshot, dentry);
	name = snapshot.name.name;
	is_dump = strstarts(name, DUMP_PREFIX) && !strcmp(strrchr(name, '.') ?: "", DUMP_SUFFIX);
	release_dentry_name_snapshot(&snapshot);
	return is_dump;
}

static int dump_find(struct sep_files *files, u64 file_id, struct held_jit *jit)
{
	if (!sep_files_get_path(files, file_id, &jit->path))
		return -ENOENT;
	if (dentry_is_dump(jit->path.dentry))
		return 0;
	sep_deferred_put(&jit->path);
	return -EINVAL;
}

static bool path_is_remote(const struct path *path)
{
	static const char *const types[] = { SEP_REMOTE_FILE_SYSTEMS };

	return match_string(types, ARRAY_SIZE(types), path->dentry->d_sb->s_type->name) >= 0;
}

/*
 * A look-up from a given root resolves ".." and absolute links within it. LOOKUP_DIRECTORY would
 * set off an automount.
 */
static int tmp_look_up(const struct path *root, unsigned int flags, struct path *path)
{
	return vfs_path_lookup(root->dentry, root->mnt, "tmp", flags | LOOKUP_NO_MAGICLINKS, path);
}

/* Asks no file system but the root's, and that only if it is local. The rest must be cached. */
static int tmp_find(const struct path *root, struct path *path)
{
	int err;

	if (!path_is_remote(root)) {
		err = tmp_look_up(root, 0, path);
		if (err || !d_is_symlink(path->dentry))
			return err;
		sep_deferred_put(path);
		err = tmp_look_up(root, LOOKUP_FOLLOW | LOOKUP_NO_XDEV, path);
		if (err != -EXDEV)
			return err;
	}
	err = LOOKUP_CACHED ? tmp_look_up(root, LOOKUP_FOLLOW | LOOKUP_CACHED, path) : -EAGAIN;
	return err == -EAGAIN ? -EREMOTE : err;
}

static int map_folder_find(const struct sep_process_origin *origin, struct held_jit *jit)
{
	int err = tmp_find(&origin->root, &jit->path);

	jit->inner_pid = origin->inner_pid;
	jit->user = origin->user;
	if (err || d_can_lookup(jit->path.dentry))
		return err;
	sep_deferred_put(&jit->path);
	return -ENOTDIR;
}

int sep_jits_open(struct sep_jits *jits, struct sep_files *files, struct sep_origins *origins,
		  struct sep_jit_open *request)
{
	struct sep_process_origin origin = { 0 };
	struct held_jit jit = { .pid = request->pid };
	int err;

	if (request->reserved)
		return -EINVAL;
	if (sep_view_hides(jits->view, jit.pid))
		return -EACCES;
	err = sep_origins_find(origins, request->pid, &origin);
	if (request->file_id)
		err = dump_find(files, request->file_id, &jit);
	else if (!err)
		err = map_folder_find(&origin, &jit);
	if (origin.root.dentry)
		sep_deferred_put(&origin.root);
	if (err)
		return err;

	request->process_start_ns = origin.root.dentry ? origin.start_ns : 0;
	err = path_is_remote(&jit.path) ? -EREMOTE : 0;
	request->jit_id = err ? 0 : jits_add(jits, &jit);
	if (request->jit_id)
		return 0;
	sep_deferred_put(&jit.path);
	return err ?: -EMFILE;
}

int sep_jits_close(struct sep_jits *jits, u64 jit_id)
{
	struct held_jit jit;

	if (!jits_get(jits, jit_id, true, &jit))
		return -EBADF;
	sep_deferred_put(&jit.path);
	return 0;
}

static int path_status(const struct path *path, struct kstat *status)
{
	return vfs_getattr(path, status, STATX_BASIC_STATS, AT_STATX_SYNC_AS_STAT);
}

/* The file is a regular one. */
static long jit_file_read(const struct path *path, struct sep_jit_read *request)
{
	struct file *file = sep_reading_open(path);
	struct kstat status;
	long length;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	length = sep_reading_copy(file, request->offset, request->buffer, request->size);
	fput(file);
	err = length < 0 ? length : path_status(path, &status);
	if (err)
		return err;
	request->file_size = status.size;
	request->device = status.dev;
	request->inode = status.ino;
	request->modified_unix_ns = timespec64_to_ns(&status.mtime);
	return length;
}

/* Anyone may write to the folder, and no kind of link may lead from there to another file. */
static int map_check(const struct path *path, kuid_t user)
{
	struct kstat status;
	int err = path_status(path, &status);

	if (err)
		return err;
	if (!d_is_reg(path->dentry) || status.nlink > 1)
		return -EINVAL;
	return uid_eq(status.uid, user) || uid_eq(status.uid, GLOBAL_ROOT_UID) ? 0 : -EPERM;
}

static long map_read(const struct held_jit *jit, struct sep_jit_read *request)
{
	char name[sizeof("perf--2147483648.map")];
	struct path path;
	long result;

	snprintf(name, sizeof(name), "perf-%d.map", jit->inner_pid);
	result = vfs_path_lookup(jit->path.dentry, jit->path.mnt, name, LOOKUP_NO_XDEV, &path);
	if (result)
		return result == -EXDEV ? -EINVAL : result;
	result = map_check(&path, jit->user) ?: jit_file_read(&path, request);
	path_put(&path);
	return result;
}

long sep_jits_read(struct sep_jits *jits, struct sep_jit_read *request)
{
	struct held_jit jit;
	long result;

	if (request->reserved || !sep_reading_is_bounded(request->offset, request->size))
		return -EINVAL;
	if (!jits_get(jits, request->jit_id, false, &jit))
		return -EBADF;
	if (sep_view_hides(jits->view, jit.pid))
		result = -EACCES;
	else if (jit.inner_pid)
		result = map_read(&jit, request);
	else
		result = jit_file_read(&jit.path, request);
	path_put(&jit.path);
	return result;
}
