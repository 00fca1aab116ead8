// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holds mapped files, and serves bounded reads of them.
 *
 * What is held is the path, not the open file, which would keep its owner's locks alive.
 */
#include <linux/elf.h>
#include <linux/hashtable.h>
#include <linux/path.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "deferred.h"
#include "files.h"
#include "reading.h"

#define MAX_FILES 8192
#define HASH_BITS_FILES 10

/* The change time, and what moves it while the content stays: names, links, mode and owner. */
struct file_label {
	struct timespec64 ctime;
	u64 name_hash; /* of its name and its folder */
	u32 links;
	u32 mode;
	kuid_t user;
	kgid_t group;
};

/* One version of one file, reached through one mount. Without padding, for memcmp(). */
struct file_key {
	struct path path;
	const struct inode *inode; /* under overlayfs, the layer's; never dereferenced */
	loff_t size;
	struct timespec64 mtime;
	struct file_label label;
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

	for (i = 0; files && i < MAX_FILES; i++)
		if (files->held[i].id)
			sep_deferred_put(&files->held[i].key.path);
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

static struct file_label file_label_of(const struct dentry *dentry)
{
	const struct inode *inode = d_inode(dentry);

	return (struct file_label){
		.ctime = inode_get_ctime(inode),
		.name_hash = READ_ONCE(dentry->d_name.hash_len),
		.links = inode->i_nlink,
		.mode = inode->i_mode,
		.user = inode->i_uid,
		.group = inode->i_gid,
	};
}

u64 sep_files_hold(struct sep_files *files, struct file *file)
{
	const struct inode *inode = file_inode(file);
	const struct file_key key = {
		.path = *file_user_path(file),
		.inode = inode,
		.size = i_size_read(inode),
		.mtime = inode_get_mtime(inode),
		.label = file_label_of(file_user_path(file)->dentry),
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
		sep_deferred_put(&path);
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

bool sep_files_get_path(struct sep_files *files, u64 id, struct path *path)
{
	struct file_key key;

	if (!files_get_key(files, id, &key))
		return false;
	*path = key.path;
	return true;
}

/*
 * Whoever overwrites a file can put its modification time back, as "cp -p" does, but not its change
 * time. Renaming or deleting moves that too, so it counts only where nothing else explains it.
 * An overwrite that keeps size and time, followed by such a change, therefore goes unseen.
 */
static int label_check(const struct file_key *key)
{
	struct inode *inode = d_inode(key->path.dentry);
	struct file_label label = file_label_of(key->path.dentry);

	if (timespec64_equal(&label.ctime, &key->label.ctime))
		return 0;
	/* Such an explanation may be half made. */
	if (down_read_killable(&inode->i_rwsem))
		return -EINTR;
	label = file_label_of(key->path.dentry);
	up_read(&inode->i_rwsem);
	label.ctime = key->label.ctime;
	return memcmp(&label, &key->label, sizeof(label)) ? 0 : -ESTALE;
}

static int file_check_unchanged(struct file *file, const struct file_key *key)
{
	struct timespec64 mtime = inode_get_mtime(file_inode(file));

	if (i_size_read(file_inode(file)) != key->size || !timespec64_equal(&mtime, &key->mtime))
		return -ESTALE;
	return label_check(key);
}

static int file_check_elf(struct file *file)
{
	char magic[SELFMAG];
	loff_t position = 0;
	ssize_t length = kernel_read(file, magic, SELFMAG, &position);

	if (length < 0)
		return length;
	return length == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG) ? 0 : -ENOEXEC;
}

static long file_read_as_caller(const struct file_key *key, const struct sep_file_read *request)
{
	struct file *file = sep_reading_open(&key->path);
	long result;

	if (IS_ERR(file))
		return PTR_ERR(file);
	result = file_check_elf(file);
	if (!result)
		result = sep_reading_copy(file, request->offset, request->buffer, request->size);
	result = file_check_unchanged(file, key) ?: result;
	fput(file);
	return result;
}

long sep_files_read(struct sep_files *files, const struct sep_file_read *request)
{
	struct file_key key;
	long result;

	if (request->reserved || !sep_reading_is_bounded(request->offset, request->size))
		return -EINVAL;
	if (!files_get_key(files, request->file_id, &key))
		return -ENOENT;
	result = file_read_as_caller(&key, request);
	path_put(&key.path);
	return result;
}
