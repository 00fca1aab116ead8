// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holds mapped files, and serves bounded reads of them.
 *
 * What is held is the path, not the open file, which would keep its owner's locks alive. No
 * descriptor is ever handed out: even a read-only one can be reopened for writing through /proc.
 */
#include <linux/cred.h>
#include <linux/elf.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/mount.h>
#include <linux/path.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "files.h"

#define MAX_FILES 8192
#define HASH_BITS_FILES 10
#define CHUNK_SIZE SZ_16K

/* One version of one file, reached through one mount. Without padding, for memcmp(). */
struct file_key {
	struct path path;
	const struct inode *inode; /* under overlayfs, the layer's; never dereferenced */
	loff_t size;
	struct timespec64 mtime;
	struct timespec64 ctime;
};

struct held_file {
	struct hlist_node node; /* in the hash table, or among the vacant */
	struct file_key key;
	u64 id; /* its index, plus a serial number times MAX_FILES; 0 while vacant */
	u64 reported_ns;
	u32 unreported;
};

struct sep_files {
	spinlock_t lock; /* for all of it */
	u64 serial;
	DECLARE_HASHTABLE(by_dentry, HASH_BITS_FILES);
	struct hlist_head vacant;
	struct held_file held[MAX_FILES];
};

struct sep_files *sep_files_create(void)
{
	struct sep_files *files = kvzalloc(sizeof(*files), GFP_KERNEL_ACCOUNT);
	u32 i;

	if (!files)
		return NULL;
	spin_lock_init(&files->lock);
	for (i = 0; i < MAX_FILES; i++)
		hlist_add_head(&files->held[i].node, &files->vacant);
	return files;
}

void sep_files_destroy(struct sep_files *files)
{
	u32 i;

	for (i = 0; i < MAX_FILES; i++)
		if (files->held[i].id)
			path_put(&files->held[i].key.path);
	kvfree(files);
}

static struct held_file *files_find_id(struct sep_files *files, u64 id)
{
	struct held_file *held = &files->held[id % MAX_FILES];

	return id && held->id == id ? held : NULL;
}

static struct held_file *files_find_or_add(struct sep_files *files, const struct file_key *key)
{
	unsigned long hash_key = (unsigned long)key->path.dentry;
	struct held_file *held;

	hash_for_each_possible(files->by_dentry, held, node, hash_key)
		if (!memcmp(&held->key, key, sizeof(*key)))
			return held;
	if (hlist_empty(&files->vacant))
		return NULL;

	held = hlist_entry(files->vacant.first, struct held_file, node);
	hlist_del(&held->node);
	hash_add(files->by_dentry, &held->node, hash_key);
	held->key = *key;
	held->id = ++files->serial * MAX_FILES + (held - files->held);
	path_get(&key->path);
	return held;
}

u64 sep_files_hold(struct sep_files *files, struct file *file)
{
	const struct inode *inode = file_inode(file);
	const struct file_key key = {
		.path = *file_user_path(file),
		.inode = inode,
		.size = i_size_read(inode),
		.mtime = inode_get_mtime(inode),
		.ctime = inode_get_ctime(inode),
	};
	struct held_file *held;
	u64 id = 0;

	if (!S_ISREG(inode->i_mode))
		return 0;
	spin_lock(&files->lock);
	held = files_find_or_add(files, &key);
	if (held) {
		held->unreported++;
		id = held->id;
	}
	spin_unlock(&files->lock);
	return id;
}

void sep_files_reported(struct sep_files *files, u64 id)
{
	struct held_file *held;

	if (!id)
		return;
	spin_lock(&files->lock);
	held = files_find_id(files, id);
	held->unreported--;
	held->reported_ns = ktime_get_ns();
	spin_unlock(&files->lock);
}

int sep_files_release(struct sep_files *files, const struct sep_file_release *request)
{
	struct held_file *held;
	struct path path;
	int err = 0;

	spin_lock(&files->lock);
	held = files_find_id(files, request->file_id);
	if (!held) {
		err = -ENOENT;
	} else if (held->unreported || held->reported_ns >= request->seen_until_ns) {
		err = -EAGAIN;
	} else {
		path = held->key.path;
		held->id = 0;
		hash_del(&held->node);
		hlist_add_head(&held->node, &files->vacant);
	}
	spin_unlock(&files->lock);
	if (!err)
		path_put(&path);
	return err;
}

/* Copies the key, with a reference to its path that the caller drops. */
static bool files_get_key(struct sep_files *files, u64 id, struct file_key *key)
{
	struct held_file *held;

	spin_lock(&files->lock);
	held = files_find_id(files, id);
	if (held) {
		*key = held->key;
		path_get(&key->path);
	}
	spin_unlock(&files->lock);
	return held;
}

/* The change time is no guide here: renaming or deleting a file moves it too. */
static bool file_is_unchanged(struct file *file, const struct file_key *key)
{
	struct timespec64 mtime = inode_get_mtime(file_inode(file));

	return i_size_read(file_inode(file)) == key->size && timespec64_equal(&mtime, &key->mtime);
}

static long file_copy_out(struct file *file, const struct sep_file_read *request, void *chunk)
{
	u8 __user *buffer = u64_to_user_ptr(request->buffer);
	loff_t position = 0;
	ssize_t length = kernel_read(file, chunk, SELFMAG, &position);
	u32 done;

	if (length < 0)
		return length;
	if (length != SELFMAG || memcmp(chunk, ELFMAG, SELFMAG))
		return -ENOEXEC;

	position = request->offset;
	for (done = 0; length && done < request->size; done += length) {
		if (fatal_signal_pending(current))
			return -EINTR;
		length = kernel_read(file, chunk, min_t(u32, request->size - done, CHUNK_SIZE),
				     &position);
		if (length < 0)
			return length;
		if (copy_to_user(buffer + done, chunk, length))
			return -EFAULT;
	}
	return done;
}

/* A memfd or shared memory has mode 0777 whoever made it: other rules guard the way to it. */
static int path_check_readable(const struct path *path)
{
	if (path->mnt->mnt_flags & MNT_INTERNAL &&
	    !uid_eq(d_inode(path->dentry)->i_uid, current_fsuid()) && !capable(CAP_SYS_PTRACE))
		return -EACCES;
	return path_permission(path, MAY_READ);
}

/* With the caller's own rights, except that no folder on the way to the file is asked. */
static long file_read_as_caller(const struct file_key *key, const struct sep_file_read *request)
{
	long result = path_check_readable(&key->path);
	struct file *file;
	void *chunk;

	if (result)
		return result;
	/* O_NONBLOCK: do not wait for the owner of a lease on it. */
	file = dentry_open(&key->path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
	if (IS_ERR(file))
		return PTR_ERR(file);
	/* Most reads are of a small header, and many kernels clear all that they allocate. */
	chunk = kmalloc(clamp_t(u32, request->size, SELFMAG, CHUNK_SIZE), GFP_KERNEL);
	result = chunk ? file_copy_out(file, request, chunk) : -ENOMEM;
	if (!file_is_unchanged(file, key))
		result = -ESTALE;
	kfree(chunk);
	fput(file);
	return result;
}

long sep_files_read(struct sep_files *files, const struct sep_file_read *request)
{
	struct file_key key;
	long result;

	if (request->reserved || request->size > SEP_FILE_READ_MAX ||
	    request->offset > MAX_LFS_FILESIZE - SEP_FILE_READ_MAX)
		return -EINVAL;
	if (!files_get_key(files, request->file_id, &key))
		return -ENOENT;
	result = file_read_as_caller(&key, request);
	path_put(&key.path);
	return result;
}
