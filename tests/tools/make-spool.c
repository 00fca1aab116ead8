// SPDX-License-Identifier: MIT
/*
 * Leaves the spool of a killed collector beside a trace of make-trace's: make-spool TRACE IP RETURN
 *
 * It holds the stack of ticket 1, taken on entering a function. Both offsets are in module 1, and
 * the copy of the stack ends after the return address.
 */
#include "unwind/spool.h"
#include "util/error.h"

#define START_NS (5 * NS_PER_S)
#define CODE 0x400000
#define STACK 0x7ffc00000000

int main(int argc, char **argv)
{
	const struct spool_mapping code = {
		.start = CODE, .end = CODE + (1U << 24), .until_ns = UINT64_MAX, .module = 1
	};
	struct spool_stack stack = { .ticket = 1,
				     .input = { .by_copy = true, .limit = TRACE_MAX_FRAMES } };
	uint64_t return_address;
	struct spool *spool;
	bool added;

	if (argc != 4)
		return error_report(error_usage("give a trace and two offsets"));
	return_address = CODE + strtoull(argv[3], NULL, 0);
	stack.input.stack.registers[SOURCE_IP] = CODE + strtoull(argv[2], NULL, 0);
	stack.input.stack.registers[SOURCE_SP] = STACK;
	stack.input.stack.copy = &return_address;
	stack.input.stack.copy_size = sizeof(return_address);

	spool = spool_create(argv[1], START_NS);
	stack.space = spool_add_space(spool, &code, 1);
	added = stack.space && spool_add_stack(spool, &stack);
	spool_close(spool);
	return added ? STATUS_OK : error_report(error_create("cannot write the spool"));
}
