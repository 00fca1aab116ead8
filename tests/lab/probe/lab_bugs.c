// SPDX-License-Identifier: GPL-2.0-only
/*
 * Commits one fault for each of the debug kernel's checkers, to show that they are awake. Writing a
 * fault's name to the parameter "commit" commits it.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define SIZE 64

static DEFINE_MUTEX(first);
static DEFINE_MUTEX(second);

/* The compiler must not see through these faults, or it would remove them. */
static char *block;

static int use_after_free(void)
{
	WRITE_ONCE(block, kzalloc(SIZE, GFP_KERNEL));
	if (!block)
		return -ENOMEM;
	kfree(block);
	pr_info("a freed block holds %d\n", *READ_ONCE(block));
	return 0;
}

static void nest(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static int lock_inversion(void)
{
	nest(&first, &second);
	nest(&second, &first);
	return 0;
}

/* Many, since a stale word on a stack may still point to one. */
static int leak(void)
{
	int i;

	for (i = 0; i < 16; i++)
		WRITE_ONCE(block, kzalloc(SIZE, GFP_KERNEL));
	return 0;
}

static int text_copy(void)
{
	static size_t size = SIZE;

	WRITE_ONCE(block, (char *)kfree);
	return copy_to_user((void __user *)PAGE_SIZE, READ_ONCE(block), READ_ONCE(size)) ? -EFAULT :
											   0;
}

static int commit_set(const char *name, const struct kernel_param *param)
{
	if (sysfs_streq(name, "use-after-free"))
		return use_after_free();
	if (sysfs_streq(name, "lock-inversion"))
		return lock_inversion();
	if (sysfs_streq(name, "leak"))
		return leak();
	if (sysfs_streq(name, "text-copy"))
		return text_copy();
	return -EINVAL;
}

static const struct kernel_param_ops commit_ops = { .set = commit_set };
module_param_cb(commit, &commit_ops, NULL, 0200);

MODULE_DESCRIPTION("Commits the faults that a debug kernel must find");
MODULE_LICENSE("GPL");
