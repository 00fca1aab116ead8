// SPDX-License-Identifier: MIT
/*
 * filters MILLIONS: runs the BPF program "first" for so many million instructions, and unloads it.
 * Then runs "second" as long at the same address, prints a line, and waits to be killed.
 */
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

#define LENGTH 2000
#define REPEAT_MAX 10000 /* on a preemptible kernel, a long call stalls RCU */
#define ALIGNMENT_SLACK 128 /* the kernel begins a program at a random offset */

static int bpf_call(enum bpf_cmd command, union bpf_attr *attribute)
{
	int result = (int)syscall(SYS_bpf, command, attribute, sizeof(*attribute));

	if (result < 0)
		err(1, "bpf command %d", command);
	return result;
}

/* Each addition becomes one instruction. */
static int program_load(const char *name, uint64_t *address)
{
	static struct bpf_insn code[LENGTH] = {
		{ .code = BPF_ALU64 | BPF_MOV },
		[LENGTH - 1] = { .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr load, query;
	struct bpf_prog_info info = { .nr_jited_ksyms = 1, .jited_ksyms = (uintptr_t)address };

	for (size_t i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_ADD, .imm = 1 };
	load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	load.insn_cnt = LENGTH;
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "MIT";
	snprintf(load.prog_name, sizeof(load.prog_name), "%s", name);
	query.info.bpf_fd = (uint32_t)bpf_call(BPF_PROG_LOAD, &load);
	query.info.info_len = sizeof(info);
	query.info.info = (uintptr_t)&info;
	bpf_call(BPF_OBJ_GET_INFO_BY_FD, &query);
	return (int)query.info.bpf_fd;
}

static void program_run(int fd, uint64_t instructions)
{
	static const char packet[64];
	static union bpf_attr run;

	run.test.prog_fd = (uint32_t)fd;
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof(packet);
	for (uint64_t left = instructions / LENGTH; left; left -= run.test.repeat) {
		run.test.repeat = left < REPEAT_MAX ? (uint32_t)left : REPEAT_MAX;
		bpf_call(BPF_PROG_TEST_RUN, &run);
	}
}

int main(int argc, char **argv)
{
	uint64_t instructions = (argc > 1 ? number_parse(argv[1]) : 10) * 1000000;
	uint64_t first = 0, second = 0;
	int fd = program_load("first", &first);

	program_run(fd, instructions);
	/* A program's memory is freed some time after its descriptor is closed. */
	do {
		close(fd);
		usleep(100000);
		fd = program_load("second", &second);
	} while (second - first + ALIGNMENT_SLACK > 2 * (uint64_t)ALIGNMENT_SLACK);
	program_run(fd, instructions);
	puts("done");
	fflush(stdout);
	pause();
	return 0;
}
