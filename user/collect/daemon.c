// SPDX-License-Identifier: MIT
#include "collect/daemon.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <syslog.h>

#include "collect/supervisor.h"
#include "util/limits.h"

#define FORWARD_BYTES (16U << 10)
#define LOG_RESERVE_BYTES (16U << 10)

/* Until it samples, the daemon's messages come through the socket. A zero byte ends them. */
static int daemon_await(int socket, pid_t pid)
{
	char text[4096];
	ssize_t size;
	int status;

	while ((size = TEMP_FAILURE_RETRY(read(socket, text, sizeof(text)))) > 0) {
		size_t length = strnlen(text, (size_t)size);

		fwrite(text, 1, length, stderr);
		if (length < (size_t)size) {
			printf("%d\n", pid);
			return STATUS_OK;
		}
	}
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error_report(error_system(errno, "the recording did not start: waitpid"));
	if (WIFSIGNALED(status))
		return error_report(error_create("the recording was ended before it started: %s",
						 strsignal(WTERMSIG(status))));
	return WEXITSTATUS(status);
}

/* Whoever waits for the end of an inherited pipe would wait for ours. Our own are close-on-exec. */
static void inherited_close(void)
{
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && !fcntl(fd, F_GETFD))
			close(fd);
	}
	closedir(folder);
}

struct error *daemon_fork(struct daemon *daemon, int *status)
{
	int sockets[2], number;
	pid_t pid;

	streams_reserve();
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return error_system(errno, "cannot detach: socketpair");
	/* If our parent left it ignored, the kernel would discard the status. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	number = errno;
	close(sockets[pid ? 1 : 0]);
	if (!pid) {
		daemon->starter = sockets[1];
		setsid();
		inherited_close();
		return NULL;
	}
	if (pid > 0)
		*status = daemon_await(sockets[0], pid);
	close(sockets[0]);
	return pid < 0 ? error_task_limit(error_system(number, "cannot detach: fork")) : NULL;
}

struct error *daemon_open_log(struct daemon *daemon, const char *trace, bool force)
{
	CLEANUP_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct error *error;

	if (nothing < 0)
		return error_system(errno, "cannot open /dev/null");
	daemon->log_name = xasprintf("%s.log", trace);
	error = output_check(&daemon->log, daemon->log_name, force) ?: output_open(&daemon->log);
	if (error)
		return error;
	/* Room for when the trace has filled the disk. Not every file system can set it aside. */
	if (daemon->log.created)
		fallocate(daemon->log.fd, FALLOC_FL_KEEP_SIZE, 0, LOG_RESERVE_BYTES);
	if (dup2(nothing, STDIN_FILENO) < 0 || dup2(daemon->log.fd, STDOUT_FILENO) < 0 ||
	    dup2(daemon->log.fd, STDERR_FILENO) < 0)
		return error_system(errno, "cannot detach: dup2");
	return NULL;
}

/* Only its beginning, since the command may be writing to it already. */
static void log_forward(const struct daemon *daemon)
{
	char text[FORWARD_BYTES];
	ssize_t size = pread(daemon->log.fd, text, sizeof(text), 0);

	if (size > 0)
		send(daemon->starter, text, strnlen(text, (size_t)size), MSG_NOSIGNAL);
}

void daemon_detach(struct daemon *daemon)
{
	if (!daemon->starter)
		return;
	output_keep(&daemon->log);
	log_forward(daemon);
	send(daemon->starter, "", 1, MSG_NOSIGNAL);
	close(daemon->starter);
	daemon->starter = 0;
}

void daemon_hold_messages(struct daemon *daemon)
{
	int ends[2];

	if (!daemon->log_name || pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return;
	dup2(ends[1], STDERR_FILENO);
	close(ends[1]);
	daemon->held = ends[0];
}

/*
 * text begins with a newline. A log that cannot grow gives up its last bytes, since their room is
 * its own already. Returns an errno, or 0.
 */
static int log_put(int fd, const char *text, size_t size)
{
	struct stat status;
	ssize_t written;

	if (write(fd, text + 1, size - 1) == (ssize_t)size - 1)
		return 0;
	if (fstat(fd, &status))
		return errno;
	written = pwrite(fd, text, size, MAX(status.st_size - (off_t)size, 0));
	if (written < 0)
		return errno;
	return written == (ssize_t)size ? 0 : ENOSPC;
}

static void syslog_put(const char *log_name, int number, char *text)
{
	char *rest;

	openlog("sep", LOG_PID, LOG_USER);
	syslog(LOG_ERR, "cannot write %s: %s. Its last lines follow.", log_name, strerror(number));
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		syslog(LOG_ERR, "%s", line);
	closelog();
}

static void held_deliver(struct daemon *daemon)
{
	char text[FORWARD_BYTES] = "\n";
	ssize_t size = read(daemon->held, text + 1, sizeof(text) - 2);
	int number = 0;

	dup2(daemon->log.fd, STDERR_FILENO);
	close(daemon->held);
	daemon->held = 0;
	if (size <= 0)
		return;
	if (daemon->starter)
		send(daemon->starter, text + 1, (size_t)size, MSG_NOSIGNAL);
	else
		number = log_put(daemon->log.fd, text, (size_t)size + 1);
	if (number)
		syslog_put(daemon->log_name, number, text);
}

void daemon_close(struct daemon *daemon)
{
	if (daemon->starter && daemon->log.created)
		log_forward(daemon);
	if (daemon->held)
		held_deliver(daemon);
	if (daemon->log_name)
		error_destroy(output_close(&daemon->log));
	free(TAKE(daemon->log_name));
}
