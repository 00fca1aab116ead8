// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task leads to its version 2 cgroup directly, and to one of version 1 through any controller of
 * that hierarchy. RCU keeps both alive, so neither needs a lock of the cgroup core's.
 */
#include <linux/file.h>
#include <linux/magic.h>

#include "cgroups.h"

#ifdef CONFIG_CGROUPS

/* Under RCU. NULL for a version 1 hierarchy without a controller. */
static struct cgroup *cgroup_in_hierarchy(const struct css_set *set, const struct cgroup_root *root)
{
	unsigned long controllers = READ_ONCE(root->subsys_mask);

	if (root == set->dfl_cgrp->root)
		return set->dfl_cgrp;
	return controllers ? READ_ONCE(set->subsys[__ffs(controllers)])->cgroup : NULL;
}

/* As cgroup_get_from_fd(), which knows only version 2. */
static struct cgroup *cgroup_of_folder(const struct inode *inode)
{
	const struct kernfs_node *node = inode->i_private;
	unsigned long magic = inode->i_sb->s_magic;
	struct cgroup *cgroup;

	if (!S_ISDIR(inode->i_mode) ||
	    (magic != CGROUP_SUPER_MAGIC && magic != CGROUP2_SUPER_MAGIC))
		return ERR_PTR(-ENOTDIR);
	rcu_read_lock();
	/* Removing the folder clears this pointer, a grace period before the cgroup is freed. */
	cgroup = READ_ONCE(node->priv);
	if (cgroup && !cgroup_in_hierarchy(task_css_set(current), cgroup->root))
		cgroup = ERR_PTR(-EOPNOTSUPP);
	else if (!cgroup || !cgroup_tryget(cgroup))
		cgroup = ERR_PTR(-ENOENT);
	rcu_read_unlock();
	return cgroup;
}

struct cgroup *sep_cgroup_get(u32 fd)
{
	struct file *file = fget_raw(fd);
	struct cgroup *cgroup;

	if (!file)
		return ERR_PTR(-EBADF);
	cgroup = cgroup_of_folder(file_inode(file));
	fput(file);
	return cgroup;
}

void sep_cgroup_put(struct cgroup *cgroup)
{
	cgroup_put(cgroup);
}

bool sep_cgroup_has_current(struct cgroup *cgroup)
{
	struct cgroup *own;
	bool inside;

	rcu_read_lock();
	own = cgroup_in_hierarchy(task_css_set(current), cgroup->root);
	inside = own && cgroup_is_descendant(own, cgroup);
	rcu_read_unlock();
	return inside;
}

/* Adds the path unless it is there already. Returns the bytes in use, or 0 for too many. */
static u32 paths_add(char *paths, u32 used, u32 size, struct cgroup *cgroup)
{
	char *path = paths + used;
	int length = used < size ? cgroup_path(cgroup, path, size - used) : -E2BIG;

	/* Some kernels cut a path short, and return the length of what is left. */
	if (length < 0 || length + 1 >= size - used)
		return 0;
	for (; paths < path; paths += strlen(paths) + 1)
		if (!strcmp(paths, path))
			return used;
	return used + length + 1;
}

u32 sep_cgroups_describe(struct task_struct *task, char *paths, u32 size)
{
	const struct css_set *set;
	u32 used, i;

	rcu_read_lock();
	set = task_css_set(task);
	used = paths_add(paths, 0, size, set->dfl_cgrp);
	for (i = 0; used && i < CGROUP_SUBSYS_COUNT; i++) {
		struct cgroup *cgroup = READ_ONCE(set->subsys[i])->cgroup;

		if (cgroup->root != set->dfl_cgrp->root && cgroup->level)
			used = paths_add(paths, used, size, cgroup);
	}
	rcu_read_unlock();
	return used;
}

#endif
