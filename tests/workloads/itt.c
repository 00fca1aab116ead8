// SPDX-License-Identifier: MIT
/*
 * itt STEP...: reports to a collector library. Each stretch of work runs under a
 * thread name that says what a profile should show for it.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit_code.h"
#ifdef REAL_CLIENT
#include "itt_real.h"
#else
#include "itt_stub.h"
#endif

#define FLOOD_THREADS 4
#define FLOOD_TASKS 50000

/* The margins keep the work apart from the calls around it, whose times are kept less exactly. */
static void work_as(const char *name, uint64_t slot)
{
	usleep(100);
	prctl(PR_SET_NAME, name);
	slot_run_for(slot, 50);
	prctl(PR_SET_NAME, "between");
	usleep(100);
}

static void child_run(void *(*function)(void *))
{
	int status = 0;

	if (!fork()) {
		function(NULL);
		_exit(0);
	}
	if (wait(&status) < 0 || status)
		errx(1, "the child failed");
}

static void *child_methods(void *unused)
{
	work_as("second", 0);
	client_method(4, "own", slot_fill(0), SLOT_SIZE);
	work_as("own", 0);
	return unused;
}

static void methods(void)
{
	client_method(1, "first", slot_fill(0), SLOT_SIZE);
	work_as("first", 0);
	client_method(2, "second", slot_fill(0), SLOT_SIZE);
	client_method(3, "third", slot_fill(1), SLOT_SIZE);
	client_method(3, NULL, slot_fill(2), SLOT_SIZE);
	work_as("third", 2);
	child_run(child_methods);
	work_as("second", 0);
}

static void *task_run(void *name)
{
	client_task_begin(name ?: "child");
	work_as(name ?: "child", 0);
	client_task_end();
	return NULL;
}

static void tasks(void)
{
	pthread_t thread;

	work_as("none", 0);
	client_task_begin("outer");
	task_run("inner");
	pthread_create(&thread, NULL, task_run, "thread");
	work_as("outer", 0);
	pthread_join(thread, NULL);
	client_task_end();
	child_run(task_run);
	work_as("none", 0);
	client_task_begin("open");
	work_as("open", 0);
}

static void pauses(void)
{
	work_as("before", 0);
	client_pause();
	for (int i = 0; i < 4; i++)
		work_as("paused", 0);
	client_resume();
	work_as("after", 0);
}

static void *flood_thread(void *unused)
{
	for (int i = 0; i < FLOOD_TASKS; i++) {
		errno = EDOM;
		client_task_begin("drop");
		client_task_end();
		if (errno != EDOM)
			errx(1, "errno was changed");
	}
	return unused;
}

/* Several rings' worth, from threads and a child. */
static void flood(void)
{
	pthread_t threads[FLOOD_THREADS];

	for (int i = 0; i < FLOOD_THREADS; i++)
		pthread_create(&threads[i], NULL, flood_thread, NULL);
	for (int i = 0; i < FLOOD_THREADS; i++)
		pthread_join(threads[i], NULL);
	child_run(flood_thread);
}

int main(int argc, char **argv)
{
	client_start();
	slot_fill(0);
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "methods"))
			methods();
		else if (!strcmp(argv[i], "tasks"))
			tasks();
		else if (!strcmp(argv[i], "pause"))
			pauses();
		else if (!strcmp(argv[i], "flood"))
			flood();
		else if (!strcmp(argv[i], "stop-parent"))
			kill(getppid(), SIGSTOP);
		else if (!strcmp(argv[i], "continue-parent"))
			kill(getppid(), SIGCONT);
		else if (!strcmp(argv[i], "kill-parent"))
			kill(getppid(), SIGKILL);
		else if (!strcmp(argv[i], "say-done"))
			puts("done");
		else
			errx(2, "there is no step '%s'", argv[i]);
	}
	return 0;
}
