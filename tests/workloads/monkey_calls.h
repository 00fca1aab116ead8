/* SPDX-License-Identifier: MIT */
/* Every ioctl of the two devices, each with a way to make an argument that could well be taken. */
#ifndef MONKEY_CALLS_H
#define MONKEY_CALLS_H

#include <unistd.h>

#include "check.h"
#include "driver/uapi/count.h"

/* All that one thread shows the kernel. Nothing in here is believed afterwards. */
struct scratch {
	union {
		uint32_t words[256];
		uint64_t id;
		struct sep_config config;
		struct sep_count_config counting;
		struct sep_count_read count_read;
		struct sep_unit_list units;
		struct sep_task_list list;
		struct sep_file_read file_read;
		struct sep_file_release release;
		struct sep_kernel_symbol symbol;
		struct sep_jit_open jit_open;
		struct sep_jit_read jit_read;
		struct pax_request request;
	} argument;
	union {
		uint32_t words[64];
		struct sep_event sampled[8];
		struct sep_count_event counted[8];
	} events;
	uint64_t cpus;
	uint32_t target;
	char buffer[1 << 16];
};

static _Thread_local uint64_t random_state;

/* Below the limit, by Knuth's linear congruential generator. */
static inline uint32_t draw(uint64_t limit)
{
	random_state = random_state * 6364136223846793005ULL + 1;
	return (uint32_t)((random_state >> 32) * limit >> 32);
}

/* The first event becomes precise, and the last gets branches. A CPU may well lack either. */
static inline void details_fill(struct sep_config *config, struct sep_event *events)
{
	config->flags |= draw(2) * SEP_CONFIG_BATCH;
	if (draw(4)) {
		events[0].flags |= SEP_EVENT_PRECISE | (draw(4) ? 0 : SEP_EVENT_ACCESS);
		events[0].code[0] = __builtin_cpu_is("amd") ? 0x76 : 0x81d0;
	}
	if (draw(2)) {
		events[config->nr_events - 1].flags |= SEP_EVENT_BRANCHES;
		config->flags |= (1 + draw(4)) * SEP_CONFIG_USER_BRANCHES;
	}
}

static inline void config_fill(struct scratch *scratch)
{
	struct sep_config *config = &scratch->argument.config;
	uint32_t source = draw(3), stacks = source ? draw(2) : 0;

	*config = (struct sep_config){
		.source = source,
		.flags = stacks * (SEP_CONFIG_STACKS | SEP_CONFIG_FRAME_POINTERS) |
			 (draw(4) ? 0 : SEP_CONFIG_SWITCHES) |
			 (draw(4) ? 0 : SEP_CONFIG_DATA_MAPPINGS),
		.events = ADDRESS(&scratch->events),
		.nr_events = source == SEP_SOURCE_PMU ? 1 + draw(8) : source / SEP_SOURCE_TIMER,
		.cpus = ADDRESS(&scratch->cpus),
		.cpus_size = draw(2) * 8,
		.targets = ADDRESS(&scratch->target),
		.nr_targets = draw(2),
		.sample_ring_size = stacks ? 1 << 16 : SEP_RING_SIZE_MIN,
		.task_ring_size = SEP_RING_SIZE_MIN,
		.stack_copy_size = stacks * draw(512) * 8,
	};
	for (size_t i = 0; i < config->nr_events; i++) {
		scratch->events.sampled[i] = (struct sep_event){
			.code = { source == SEP_SOURCE_PMU ? CODE_INSTRUCTIONS : 0 },
			.period = source == SEP_SOURCE_PMU ? 200000 : 2000000,
			.flags = 1 + draw(3),
		};
	}
	if (source == SEP_SOURCE_PMU && !draw(4))
		details_fill(config, scratch->events.sampled);
}

static inline void counting_fill(struct scratch *scratch)
{
	static const struct sep_count_event others[] = {
		{ .kind = SEP_UNIT_CLOCKS, .code = { SEP_FREE_TSC } },
		{ .kind = SEP_UNIT_PACKAGE, .code = { SEP_FREE_ENERGY_PACKAGE } },
		{ .kind = SEP_UNIT_IMC, .code = { 0x304 } },
		{ .kind = SEP_UNIT_UMC, .code = { 0x10a } },
	};

	scratch->argument.counting = (struct sep_count_config){
		.events = ADDRESS(&scratch->events),
		.nr_events = draw(2) ? 1 : 1 + draw(8),
		.targets = ADDRESS(&scratch->target),
		.nr_targets = draw(2),
	};
	for (size_t i = 0; i < ARRAY_SIZE(scratch->events.counted); i++)
		scratch->events.counted[i] = (struct sep_count_event){
			.flags = 1 + draw(3),
			.code = { CODE_INSTRUCTIONS },
		};
	if (draw(2))
		scratch->events.counted[0] = others[draw(ARRAY_SIZE(others))];
}

/* The last that a session gave out. */
struct ids {
	_Atomic uint64_t file, jit;
};

/* After a call that has worked. */
static inline void ids_learn(struct ids *ids, const struct scratch *scratch, unsigned long command)
{
	if (command == SEP_IOC_OPEN_JIT)
		ids->jit = scratch->argument.jit_open.jit_id;
	for (size_t at = 0; command == SEP_IOC_LIST_TASKS && at < scratch->argument.list.used &&
			    at < SEP_LIST_BUFFER_MIN;) {
		struct sep_mapping record;

		memcpy(&record, scratch->buffer + at, sizeof(record));
		if (record.header.type == SEP_RECORD_MAPPING && record.file_id)
			ids->file = record.file_id;
		at += record.header.size ? record.header.size : SEP_LIST_BUFFER_MIN;
	}
}

static inline void argument_fill(struct scratch *scratch, unsigned long command,
				 const struct ids *ids)
{
	typeof(scratch->argument) *argument = &scratch->argument;
	uint64_t buffer = ADDRESS(scratch->buffer);

	memset(argument, 0, sizeof(*argument));
	scratch->cpus = 1 + draw(3);
	scratch->target = (uint32_t)getpid();
	switch (command) {
	case SEP_IOC_CONFIGURE:
		config_fill(scratch);
		break;
	case SEP_IOC_COUNT_CONFIGURE:
		counting_fill(scratch);
		break;
	case SEP_IOC_COUNT_READ:
		argument->count_read = (struct sep_count_read){ buffer, 1 + draw(2), 0 };
		break;
	case SEP_IOC_UNITS:
		argument->units = (struct sep_unit_list){ buffer, draw(64), 0 };
		break;
	case SEP_IOC_LIST_TASKS:
		argument->list.buffer = buffer;
		argument->list.buffer_size = SEP_LIST_BUFFER_MIN;
		argument->list.only_pid = draw(2) * scratch->target;
		break;
	case SEP_IOC_READ_FILE:
		argument->file_read =
			(struct sep_file_read){ ids->file, draw(99), buffer, 4096, 0 };
		break;
	case SEP_IOC_RELEASE_FILE:
		argument->release = (struct sep_file_release){ ids->file, UINT64_MAX };
		break;
	case SEP_IOC_KERNEL_SYMBOL:
		argument->symbol.address = UINT64_C(0xffffffff81000000) + draw(1U << 30);
		break;
	case SEP_IOC_OPEN_JIT:
		argument->jit_open.pid = scratch->target;
		break;
	case SEP_IOC_READ_JIT:
		argument->jit_read.buffer = buffer;
		argument->jit_read.size = 4096;
		argument->jit_read.jit_id = ids->jit;
		break;
	case PAX_IOC_QUERY:
	case PAX_IOC_ACQUIRE:
		argument->request.resource = draw(PAX_RESOURCES);
		break;
	default:
		argument->id = ids->jit;
	}
}

/* A run goes on until those that are vital have both worked and failed. */
#define CALL(command, vital)             \
	{                                \
		command, #command, vital \
	}

static const struct call {
	unsigned long command;
	const char *name;
	bool vital;
} calls[] = {
	CALL(SEP_IOC_INFO, true),	  CALL(SEP_IOC_CONFIGURE, true),
	CALL(SEP_IOC_START, true),	  CALL(SEP_IOC_STOP, true),
	CALL(SEP_IOC_EVENT_TIMES, true),  CALL(SEP_IOC_FLUSH, true),
	CALL(SEP_IOC_LIST_TASKS, true),	  CALL(SEP_IOC_READ_FILE, true),
	CALL(SEP_IOC_RELEASE_FILE, true), CALL(SEP_IOC_KERNEL_SYMBOL, false),
	CALL(SEP_IOC_OPEN_JIT, true),	  CALL(SEP_IOC_READ_JIT, false),
	CALL(SEP_IOC_CLOSE_JIT, true),	  CALL(SEP_IOC_FORGET_ENDED, true),
	CALL(SEP_IOC_UNITS, true),	  CALL(SEP_IOC_COUNT_CONFIGURE, true),
	CALL(SEP_IOC_COUNT_READ, false),  CALL(PAX_IOC_QUERY, true),
	CALL(PAX_IOC_ACQUIRE, true),
};

#endif
