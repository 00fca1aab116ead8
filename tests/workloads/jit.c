// SPDX-License-Identifier: MIT
/*
 * jit STEP...: a runtime that makes its code as it goes. Slots are the places for that code.
 *
 *   map, dump, tsc-dump  from now on, names go to /tmp/perf-PID.map, or to jit-PID.dump here
 *   load:SLOT:NAME       makes a function, and names it unless NAME is empty
 *   call:SLOT:NAME       the same, for one that calls the function in slot 0
 *   move:SLOT:TO         moves one, in a jitdump
 *   run:SLOT:MS          spends that much CPU time in it
 *   turns:SLOT:N         runs N turns of its loop
 *   text:TEXT            appends to the file
 *   as:NAME              names the thread, by which a test knows what the later samples are in
 *   shared               comes first: the code is mapped from a memfd
 *   fork                 the later steps are a child's
 *   sh:COMMAND           runs a command, with $MAP as the path of the perf map
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit_code.h"

static int file = -1, is_dump, has_tsc;
static char map_path[64];

static void put(const void *bytes, size_t size)
{
	if (write(file, bytes, size) != (ssize_t)size)
		err(1, "cannot write");
}

static void dump_open(void)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid(), [8] = has_tsc };
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
	put(header, sizeof(header));
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) == MAP_FAILED)
		err(125, "cannot map %s", path);
	is_dump = 1;
}

static void record_begin(uint32_t kind, size_t rest)
{
	uint32_t ids[] = { getpid(), getpid() }, prefix[] = { kind, 24 + rest };
	uint64_t time = has_tsc ? __builtin_ia32_rdtsc() : time_ns(CLOCK_MONOTONIC);

	put(prefix, sizeof(prefix));
	put(&time, sizeof(time));
	put(ids, sizeof(ids));
}

static void caller_fill(uint64_t slot)
{
	/* push %rbp; mov %rsp, %rbp; mov $SLOTS, %eax; call *%rax; pop %rbp; ret */
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xb8, 0,	 0,
					      0,    0x10, 0xff, 0xd0, 0x5d, 0xc3 };

	memcpy(slot_address(slot), code, sizeof(code));
}

static void load(uint64_t slot, const char *name)
{
	uint64_t start = (uintptr_t)slot_fill(slot), fields[] = { start, start, SLOT_SIZE, slot };

	if (!*name)
		return;
	if (is_dump) {
		record_begin(0, sizeof(fields) + strlen(name) + 1 + SLOT_SIZE);
		put(fields, sizeof(fields));
		put(name, strlen(name) + 1);
		put(slot_address(slot), SLOT_SIZE);
	} else {
		dprintf(file, "%lx %x %s\n", start, SLOT_SIZE, name);
	}
}

static void move(uint64_t slot, uint64_t to)
{
	uint64_t start = (uintptr_t)slot_fill(to);
	uint64_t fields[] = { start, (uintptr_t)slot_address(slot), start, SLOT_SIZE, slot };

	record_begin(1, sizeof(fields));
	put(fields, sizeof(fields));
}

static void slots_share(void)
{
	int memory = memfd_create("code", 0);

	if (memory < 0 || ftruncate(memory, SLOTS_SIZE) ||
	    mmap(SLOTS, SLOTS_SIZE, SLOTS_ACCESS, MAP_SHARED | MAP_FIXED, memory, 0) == MAP_FAILED)
		err(125, "cannot map a memfd for code");
	slots_are_mapped = 1;
}

static void child_become(void)
{
	int status = 0;

	if (!fork())
		return;
	wait(&status);
	exit(status != 0);
}

static void slot_step(const char *verb, char *rest)
{
	uint64_t slot = number_parse(strsep(&rest, ":"));

	if (rest && !strcmp(verb, "call")) {
		load(slot, rest);
		caller_fill(slot);
		return;
	}
	if (rest && !strcmp(verb, "load"))
		load(slot, rest);
	else if (rest && !strcmp(verb, "move"))
		move(slot, number_parse(rest));
	else if (rest && !strcmp(verb, "run"))
		slot_run_for(slot, number_parse(rest));
	else if (rest && !strcmp(verb, "turns"))
		slot_run(slot, number_parse(rest));
	else
		errx(2, "there is no step '%s'", verb);
}

int main(int argc, char **argv)
{
	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	setenv("MAP", map_path, 1);
	for (int i = 1; i < argc; i++) {
		char *rest = argv[i];
		const char *verb = strsep(&rest, ":");

		if (!strcmp(verb, "map")) {
			file = open(map_path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644);
			if (file < 0)
				err(1, "cannot make %s", map_path);
		} else if (!strcmp(verb, "dump") || !strcmp(verb, "tsc-dump")) {
			has_tsc = *verb == 't';
			dump_open();
		} else if (!strcmp(verb, "fork")) {
			child_become();
		} else if (!strcmp(verb, "shared")) {
			slots_share();
		} else if (!rest) {
			errx(2, "there is no step '%s'", verb);
		} else if (!strcmp(verb, "as")) {
			prctl(PR_SET_NAME, rest);
		} else if (!strcmp(verb, "text")) {
			put(rest, strlen(rest));
		} else if (!strcmp(verb, "sh")) {
			if (system(rest)) /* NOLINT(cert-env33-c): the test's own command */
				errx(1, "failed: %s", rest);
		} else {
			slot_step(verb, rest);
		}
	}
	return 0;
}
