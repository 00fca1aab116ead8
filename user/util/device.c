// SPDX-License-Identifier: MIT
#include "util/device.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "util/install.h"
#include "util/parse.h"

char *device_user_name(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);

	return user ? xstrdup(user->pw_name) : xasprintf("%u", uid);
}

static bool has_sysfs(void)
{
	return access("/sys/module", F_OK) == 0;
}

static bool module_is_loaded(const char *name)
{
	CLEANUP_FREE char *path = xasprintf("/sys/module/%s", name);

	return access(path, F_OK) == 0;
}

/* Intel's kit has a module named pax too, which must not be sent our ioctls. */
static bool pax_is_foreign(void)
{
	return module_is_loaded("pax") && access("/sys/module/pax/parameters/project", F_OK) &&
	       errno == ENOENT;
}

char *device_module_version(const char *name)
{
	CLEANUP_FREE char *path = xasprintf("/sys/module/%s/version", name);

	return pax_is_foreign() ? NULL : read_first_line(path);
}

static struct error *error_with_number(struct error *error, int number)
{
	error->number = number;
	return error;
}

static struct error *explain_absence(const char *path, const char *module)
{
	if (pax_is_foreign())
		return error_remedy(error_create("Intel's sampling driver kit is loaded, not ours"),
				    "Unload it with its own rmmod-sep, then run: %s",
				    install_load_command());
	if (module_is_loaded(module))
		return error_remedy(
			error_create("the %s driver is loaded, but %s is missing or stale", module,
				     path),
			"Make it again with: %s -r", install_load_command());
	return error_remedy(error_create("the %s driver is not loaded", module),
			    "Load it with: %s && %s", install_build_command(),
			    install_load_command());
}

static bool group_lists_user(const struct group *group, const char *user)
{
	for (char *const *member = group->gr_mem; *member; member++)
		if (!strcmp(*member, user))
			return true;
	return false;
}

static struct error *explain_refusal(const char *path, int number)
{
	CLEANUP_FREE char *user = device_user_name(geteuid());
	CLEANUP_FREE char *name = NULL;
	const struct group *group;
	struct error *error;
	struct stat node;

	if (number != EACCES || !geteuid() || stat(path, &node))
		return error_remedy(error_system(number, "cannot open %s", path),
				    "A container or a security policy may forbid it.");
	if (!node.st_gid || (node.st_mode & 0060) != 0060)
		return error_remedy(error_create("only root may use %s", path),
				    "Use sudo, or give it to a group: %s -r -g GROUP -p 660",
				    install_load_command());
	if (group_member(node.st_gid) || getegid() == node.st_gid)
		return error_remedy(
			error_system(number, "cannot open %s", path),
			"You are in its group, so a mount option or a policy forbids it.");

	group = getgrgid(node.st_gid);
	name = group ? xstrdup(group->gr_name) : xasprintf("%u", node.st_gid);
	error = error_create("only members of the group %s may use %s", name, path);
	if (group && group_lists_user(group, user))
		return error_remedy(error, "You joined it after this login began: log in again.");
	return error_remedy(error, "Join it with 'sudo usermod -aG %s %s', and log in again.", name,
			    user);
}

struct error *device_open(const char *path, int access, int *fd)
{
	const char *module = basename(path);
	int number;

	/* A node that outlived its module may have the number of some other device by now. */
	*fd = -1;
	if (pax_is_foreign() || (has_sysfs() && !module_is_loaded(module)))
		return error_with_number(explain_absence(path, module), ENOENT);

	*fd = open(path, access | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	number = errno;
	if (number == ENOENT || number == ENODEV || number == ENXIO)
		return error_with_number(explain_absence(path, module), ENOENT);
	if (number == EACCES || number == EPERM)
		return error_with_number(explain_refusal(path, number), EACCES);
	return error_remedy(error_system(number, "cannot open %s", path),
			    "The kernel's log may say more: sudo dmesg");
}

struct error *device_remedy_rebuild(struct error *error)
{
	return error_remedy(error, "Run: %s && %s -r", install_build_command(),
			    install_load_command());
}

const char *const device_resource_names[PAX_RESOURCES + 1] = {
	[PAX_RESOURCE_CORE] = "core",
	[PAX_RESOURCE_MEMORY] = "memory",
	[PAX_RESOURCE_CACHE] = "cache",
	[PAX_RESOURCE_LINK] = "link",
};

struct error *device_query_holders(struct pax_holder holders[PAX_RESOURCES])
{
	CLEANUP_CLOSE int fd = -1;
	struct error *error = device_open(PAX_DEVICE, O_RDONLY, &fd);

	for (int i = 0; !error && i < PAX_RESOURCES; i++) {
		struct pax_request request = { .resource = i };

		if (ioctl(fd, PAX_IOC_QUERY, &request))
			error = error_system(errno, "cannot ask who holds %s",
					     device_resource_names[i]);
		holders[i] = request.holder;
	}
	return error;
}

struct error *device_explain_lockdown(void)
{
	return error_remedy(
		error_create(
			"the session ended, since the kernel was locked down for confidentiality"),
		"Only a reboot lowers that. Profiling needs lockdown=integrity or none.");
}

char *device_describe_holder(const struct pax_holder *holder)
{
	CLEANUP_FREE char *process = NULL;
	CLEANUP_FREE char *user = NULL;
	time_t since = (time_t)holder->since_s;
	char when[32] = "an unknown time";
	struct tm local;

	if (holder->kind == PAX_HOLDER_NONE)
		return xstrdup("nobody");
	if (holder->kind == PAX_HOLDER_KERNEL)
		return xstrdup("the kernel's perf, or a virtual machine");

	process = holder->pid ? xasprintf("pid %u", holder->pid) :
				xstrdup("a process in another pid namespace");
	user = device_user_name(holder->uid);
	if (localtime_r(&since, &local))
		strftime(when, sizeof(when), "%F %T", &local);
	return xasprintf("%s (%.*s) of user %s, since %s", process, (int)sizeof(holder->command),
			 holder->command, user, when);
}
