// SPDX-License-Identifier: GPL-2.0-only
/* /dev/pax: leases for programs that drive the hardware themselves. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "internal.h"

/* A resource has one lease, so no two threads ever store to the same slot. */
struct pax_client {
	struct pax_lease *leases[PAX_RESOURCES];
};

static int pax_open(struct inode *inode, struct file *file)
{
	struct pax_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	file->private_data = client;
	return client ? nonseekable_open(inode, file) : -ENOMEM;
}

static int pax_release(struct inode *inode, struct file *file)
{
	struct pax_client *client = file->private_data;
	u32 i;

	for (i = 0; i < PAX_RESOURCES; i++)
		if (client->leases[i])
			pax_lease_release(client->leases[i]);
	kfree(client);
	return 0;
}

static int pax_acquire(struct file *file, enum pax_resource resource, struct pax_holder *holder)
{
	struct pax_client *client = file->private_data;
	struct pax_lease *lease;

	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;
	lease = pax_lease_acquire(resource, PAX_HOLDER_TOOL, holder);
	if (IS_ERR(lease))
		return PTR_ERR(lease);
	client->leases[resource] = lease;
	return 0;
}

static long pax_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct pax_request __user *user = (struct pax_request __user *)argument;
	struct pax_request request;
	u32 resource;
	int err;

	if (command != PAX_IOC_QUERY && command != PAX_IOC_ACQUIRE)
		return -ENOTTY;
	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;
	if (request.resource >= PAX_RESOURCES || request.reserved)
		return -EINVAL;
	resource = array_index_nospec(request.resource, PAX_RESOURCES);

	if (command == PAX_IOC_QUERY)
		err = pax_lease_query(resource, &request.holder);
	else
		err = pax_acquire(file, resource, &request.holder);
	return copy_to_user(user, &request, sizeof(request)) ? -EFAULT : err;
}

static const struct file_operations pax_operations = {
	.owner = THIS_MODULE,
	.open = pax_open,
	.release = pax_release,
	.unlocked_ioctl = pax_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice pax_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pax",
	.fops = &pax_operations,
	.mode = 0600,
};
module_misc_device(pax_device);

static int project_get(char *buffer, const struct kernel_param *parameter)
{
	return sysfs_emit(buffer, "sep\n");
}

static int project_set(const char *value, const struct kernel_param *parameter)
{
	return -EPERM;
}

static const struct kernel_param_ops project_operations = {
	.get = project_get,
	.set = project_set,
};

module_param_cb(project, &project_operations, NULL, 0444);
MODULE_PARM_DESC(project, "Reads \"sep\", which tells this module from Intel's of the same name");

MODULE_DESCRIPTION("Arbitration of the performance monitoring hardware");
MODULE_VERSION(SEP_VERSION);
MODULE_LICENSE("GPL");
