// SPDX-License-Identifier: MIT
/* Intel's JIT profiling API. A runtime's stub loads INTEL_JIT_PROFILER64 and calls these two. */
#include "jit/library/channel.h"

#define PROFILER_IS_SAMPLING 1

enum method_event {
	METHOD_SHUTDOWN = 2,
	METHOD_LOAD = 13,
	METHOD_UNLOAD = 14,
	METHOD_UPDATE = 15,
	METHOD_LOAD_2 = 21,
	METHOD_LOAD_3 = 22,
};

/* How the data of each of those events but the first begins. */
struct method {
	unsigned int id;
	const char *name;
	const void *start;
	unsigned int size;
};

EXPORTED unsigned int Initialize(void);
EXPORTED unsigned int NotifyEvent(unsigned int event, const void *data);

unsigned int Initialize(void)
{
	return channel_is_offered() ? PROFILER_IS_SAMPLING : 0;
}

unsigned int NotifyEvent(unsigned int event, const void *data)
{
	bool loads = event == METHOD_LOAD || event == METHOD_LOAD_2 || event == METHOD_LOAD_3;
	const struct method *method = data;

	if (!method || (!loads && event != METHOD_UPDATE && event != METHOD_UNLOAD))
		return event == METHOD_SHUTDOWN;
	/* Only a load has to give a name, so another event's may point anywhere. */
	return channel_send(
		(struct itt_record){
			.kind = event == METHOD_UNLOAD ? ITT_CODE_GONE : ITT_CODE,
			.number = method->id,
			.start = (uintptr_t)method->start,
			.code_size = method->size,
		},
		loads ? method->name : NULL);
}
