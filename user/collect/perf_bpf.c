// SPDX-License-Identifier: MIT
#include "collect/perf_bpf.h"

#include <endian.h>
#include <inttypes.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>

#define FUNCTIONS_MAX 256 /* in a program */
/* For so long, the record of a load may still be read after that of its unload. */
#define GONE_NS (10 * NS_PER_S)

/* Of two claims to an address, the later stands. Takes the name. */
static void function_put(struct perf_bpf *bpf, struct perf_bpf_function claim)
{
	bool is_outdated = false;
	size_t kept = 0;

	vec_for_each(old, &bpf->functions) {
		bool overlaps = old->start < claim.start + claim.size &&
				claim.start < old->start + old->size;

		is_outdated |= overlaps && old->time_ns > claim.time_ns;
		if ((overlaps && old->time_ns <= claim.time_ns) ||
		    (!old->name && old->time_ns + GONE_NS < claim.time_ns))
			free(old->name);
		else
			bpf->functions.items[kept++] = *old;
	}
	bpf->functions.count = kept;
	if (is_outdated)
		free(claim.name);
	else
		vec_push(&bpf->functions, claim);
}

void perf_bpf_loaded(struct perf_bpf *bpf, uint64_t start, uint64_t size, const char *name,
		     uint64_t time_ns)
{
	function_put(bpf, (struct perf_bpf_function){ start, size, time_ns, xstrdup(name) });
}

void perf_bpf_unloaded(struct perf_bpf *bpf, uint64_t start, uint64_t time_ns)
{
	function_put(bpf, (struct perf_bpf_function){ start, 1, time_ns, NULL });
}

static int bpf_call(int command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* The name of a function begins with a hash of its code, which shows whether kallsyms is current. */
static void program_list(struct perf_bpf *bpf, uint32_t id, const struct kallsyms *kallsyms)
{
	uint64_t starts[FUNCTIONS_MAX] = { 0 }, tags[FUNCTIONS_MAX] = { 0 };
	uint32_t sizes[FUNCTIONS_MAX] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = FUNCTIONS_MAX,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = FUNCTIONS_MAX,
		.jited_func_lens = (uintptr_t)sizes,
		.nr_prog_tags = FUNCTIONS_MAX,
		.prog_tags = (uintptr_t)tags,
	};
	uint64_t time_ns = clock_ns(CLOCK_MONOTONIC);
	CLEANUP_CLOSE int fd = -1;
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;
	fd = bpf_call(BPF_PROG_GET_FD_BY_ID, &attr);
	attr.info.bpf_fd = (uint32_t)fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	if (fd < 0 || bpf_call(BPF_OBJ_GET_INFO_BY_FD, &attr))
		return;
	for (size_t i = 0; i < MIN(info.nr_jited_ksyms, FUNCTIONS_MAX) && sizes[i]; i++) {
		CLEANUP_FREE char *plain = xasprintf("bpf_prog_%016" PRIx64, be64toh(tags[i]));
		const char *name = kallsyms_bpf_name(kallsyms, starts[i]);

		if (starts[i])
			perf_bpf_loaded(bpf, starts[i], sizes[i],
					name && !strncmp(name, plain, strlen(plain)) ? name : plain,
					time_ns);
	}
}

void perf_bpf_list(struct perf_bpf *bpf, const struct kallsyms *kallsyms)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	while (!bpf_call(BPF_PROG_GET_NEXT_ID, &attr)) {
		program_list(bpf, attr.next_id, kallsyms);
		attr.start_id = attr.next_id;
	}
}

bool perf_bpf_code(const struct perf_bpf *bpf, uint64_t address, struct kernel_code *code)
{
	vec_for_each(function, &bpf->functions) {
		if (!function->name || address - function->start >= function->size)
			continue;
		*code = (struct kernel_code){ .owner = KERNEL_CODE_DYNAMIC,
					      .start = function->start,
					      .size = function->size,
					      .loaded_ns = function->time_ns,
					      .module = "bpf" };
		snprintf(code->name, sizeof(code->name), "%s", function->name);
		return true;
	}
	return false;
}

void perf_bpf_free(struct perf_bpf *bpf)
{
	vec_for_each(function, &bpf->functions)
		free(function->name);
	vec_free(&bpf->functions);
}
