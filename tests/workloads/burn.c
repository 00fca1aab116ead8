// SPDX-License-Identifier: MIT
/*
 * burn MILLISECONDS: spends so much of its CPU time in one function, which -DNAME renames.
 * burn load LIBRARY...: builds of this file as libraries run for 50 ms each, one after the other.
 * burn memfd FILE ARGUMENT...: runs a copy of a program that has no path.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#ifndef NAME
#define NAME burning
#endif

/* A longer turn was a pause of the virtual machine, in which no timer took samples either. */
#define TURN_MAX_NS 2000000

static int64_t cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static NAMED void NAME(int64_t left_ns)
{
	for (int64_t last_ns = cpu_ns(); left_ns > 0;) {
		int64_t turn_ns;

		spin(100000);
		turn_ns = cpu_ns() - last_ns;
		last_ns += turn_ns;
		left_ns -= turn_ns < TURN_MAX_NS ? turn_ns : TURN_MAX_NS;
	}
}

void (*const burn_entry)(int64_t) = NAME;

static void library_run(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*const *entry)(int64_t) = library ? dlsym(library, "burn_entry") : NULL;

	if (!entry)
		errx(1, "cannot load %s", path);
	printf("%p\n", (const void *)entry);
	(*entry)(50000000);
	dlclose(library);
}

static void __attribute__((noreturn)) copy_run(char **arguments)
{
	int from = open(arguments[0], O_RDONLY | O_CLOEXEC), to = memfd_create("copy", MFD_CLOEXEC);

	if (from >= 0 && to >= 0 && sendfile(to, from, NULL, INT_MAX) > 0)
		fexecve(to, arguments, environ);
	err(1, "%s", arguments[0]);
}

int main(int argc, char **argv)
{
	if (argc == 2)
		NAME((int64_t)number_parse(argv[1]) * 1000000);
	else if (argc > 2 && !strcmp(argv[1], "memfd"))
		copy_run(argv + 2);
	else if (argc > 2 && !strcmp(argv[1], "load"))
		for (int i = 2; i < argc; i++)
			library_run(argv[i]);
	else
		errx(2, "give the milliseconds");
	return 0;
}
