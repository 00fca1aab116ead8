// SPDX-License-Identifier: MIT
#include "collect/workload.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/limits.h"
#include "util/vec.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./"

static __attribute__((noreturn)) void child_run(int socket, char *const *command, bool keep_stdout)
{
	char go;
	int number;

	/* The end of the stream means that the collector failed or died first. */
	if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) != 1)
		_exit(STATUS_FAILED);
	if (keep_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(command[0], command);
	number = errno;
	send(socket, &number, sizeof(number), MSG_NOSIGNAL);
	_exit(number == ENOENT || number == ENOTDIR ? WORKLOAD_NOT_FOUND : WORKLOAD_NOT_EXECUTABLE);
}

struct error *workload_create(struct workload *workload, char *const *command, bool keep_stdout)
{
	int sockets[2], number;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return error_system(errno, "cannot start %s: socketpair", command[0]);
	pid = fork();
	number = errno;
	close(sockets[pid ? 1 : 0]);
	if (!pid)
		child_run(sockets[1], command, keep_stdout);
	if (pid < 0) {
		close(sockets[0]);
		return error_task_limit(error_system(number, "cannot start %s: fork", command[0]));
	}
	/* If our parent left it ignored, the kernel would discard the status. */
	signal(SIGCHLD, SIG_DFL);
	*workload = (struct workload){
		.name = command[0],
		.pid = pid,
		.socket = sockets[0],
		.held = true,
	};
	return NULL;
}

static bool workload_reap(struct workload *workload, int options)
{
	int status;

	if (!workload->ended && TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, options)) > 0) {
		workload->ended = true;
		workload->status = WIFSIGNALED(status) ? WORKLOAD_SIGNALLED + WTERMSIG(status) :
							 WEXITSTATUS(status);
	}
	return workload->ended;
}

bool workload_has_ended(struct workload *workload)
{
	return workload->pid && workload_reap(workload, WNOHANG);
}

void workload_destroy(struct workload *workload)
{
	if (!workload->held)
		return;
	workload->held = false;
	close(workload->socket);
	kill(workload->pid, SIGKILL);
	workload_reap(workload, 0);
}

static struct error *exec_explain(const char *name, int number)
{
	bool is_path = strchr(name, '/');

	if (number == ENOENT && is_path && !access(name, F_OK))
		return error_remedy(
			error_create("cannot run %s: its interpreter was not found", name),
			"Check its first line, or that it was built for this system.");
	if (number == ENOENT && !is_path && !access(name, X_OK))
		return error_remedy(error_create("cannot run %s: command not found", name),
				    "For the one in this folder, write ./%s", name);
	if (number == ENOENT || number == ENOTDIR)
		return error_remedy(error_create("cannot run %s: command not found", name),
				    "Check its spelling%s.", is_path ? "" : ", and PATH");
	return error_remedy(error_system(number, "cannot run %s", name),
			    "Check that it is a program, and executable (chmod +x).");
}

struct error *workload_release(struct workload *workload)
{
	CLEANUP_CLOSE int socket = workload->socket;
	int number;

	/* A successful exec closes the other end. So does a signal, which the status then tells. */
	workload->held = false;
	if (send(socket, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(read(socket, &number, sizeof(number))) != sizeof(number))
		return NULL;
	workload_reap(workload, 0);
	return exec_explain(workload->name, number);
}

char *workload_quote(char *const *command)
{
	VEC(char) line = { 0 };

	for (char *const *word = command; *word; word++) {
		bool plain = **word && !(*word)[strspn(*word, PLAIN_CHARACTERS)];

		if (word != command)
			vec_push(&line, ' ');
		if (!plain)
			vec_push(&line, '\'');
		for (const char *letter = *word; *letter; letter++) {
			for (const char *escape = "'\\'"; *letter == '\'' && *escape; escape++)
				vec_push(&line, *escape);
			vec_push(&line, *letter);
		}
		if (!plain)
			vec_push(&line, '\'');
	}
	vec_push(&line, 0);
	return line.items;
}
