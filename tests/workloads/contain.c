// SPDX-License-Identifier: MIT
/*
 * contain [OPTION]... PROGRAM [ARGUMENT]...: runs a program as pid 1 of new pid and mount
 * namespaces, as a container's runtime does, and exits with its status; or with 125 if the
 * container cannot be made. The options are carried out in their order, by pid 1:
 *
 *   -g FOLDER     join this cgroup; give one for each hierarchy
 *   -c            enter a new cgroup namespace
 *   -b FROM:TO    bind a file or folder over another
 *   -t FOLDER     mount an empty tmpfs
 *   -p FOLDER     mount the container's own proc
 *   -r FOLDER     change the root
 *
 * Beforehand, -u makes a user namespace in which the caller is root, and -w FILE writes the
 * program's pid as the caller sees it.
 */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define OPTIONS "+ucg:b:t:p:r:w:"
#define CANNOT 125

static void must(int result, const char *what)
{
	if (result < 0)
		err(CANNOT, "%s", what);
}

static void file_write(const char *path, const char *format, int number)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	must(fd, path);
	must(dprintf(fd, format, number), path);
	close(fd);
}

static void user_namespace_enter(void)
{
	int user = (int)geteuid(), group = (int)getegid();

	must(unshare(CLONE_NEWUSER), "a user namespace");
	file_write("/proc/self/setgroups", "deny", 0);
	file_write("/proc/self/uid_map", "0 %d 1", user);
	file_write("/proc/self/gid_map", "0 %d 1", group);
}

static void option_apply(int option, char *value)
{
	char path[PATH_MAX], *colon;

	switch (option) {
	case 'g':
		snprintf(path, sizeof(path), "%s/cgroup.procs", value);
		file_write(path, "%d", 0);
		break;
	case 'c':
		must(unshare(CLONE_NEWCGROUP), "a cgroup namespace");
		break;
	case 'b':
		colon = strchr(value, ':');
		if (!colon)
			errx(2, "-b needs FROM:TO");
		*colon = '\0';
		must(mount(value, colon + 1, NULL, MS_BIND | MS_REC, NULL), colon + 1);
		break;
	case 't':
		must(mount("none", value, "tmpfs", 0, NULL), value);
		break;
	case 'p':
		must(mount("none", value, "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL), value);
		break;
	case 'r':
		must(chroot(value), value);
		must(chdir("/"), value);
		break;
	default:
		break;
	}
}

static void __attribute__((noreturn)) container_run(int argc, char **argv)
{
	int option;

	must(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
	must(unshare(CLONE_NEWNS), "a mount namespace");
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "private mounts");
	optind = 0;
	while ((option = getopt(argc, argv, OPTIONS)) != -1)
		option_apply(option, optarg);
	execvp(argv[optind], argv + optind);
	err(127, "%s", argv[optind]);
}

int main(int argc, char **argv)
{
	const char *pid_path = NULL;
	int option, status;
	pid_t child;

	while ((option = getopt(argc, argv, OPTIONS)) != -1) {
		if (option == '?')
			return 2;
		if (option == 'u')
			user_namespace_enter();
		if (option == 'w')
			pid_path = optarg;
	}
	if (optind == argc)
		errx(2, "no program was given");
	must(unshare(CLONE_NEWPID), "a pid namespace");
	child = fork();
	must(child, "fork");
	if (!child)
		container_run(argc, argv);
	if (pid_path)
		file_write(pid_path, "%d\n", child);
	must(waitpid(child, &status, 0), "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
