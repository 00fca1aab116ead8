/* SPDX-License-Identifier: MIT */
/* The calls of itt_stub.h, through Intel's own client. */
#ifndef ITT_REAL_H
#define ITT_REAL_H

#include <ittnotify.h>
#include <jitprofiling.h>

static __itt_domain *domain;

static inline void client_start(void)
{
	domain = __itt_domain_create("test");
	if (iJIT_IsProfilingActive() != iJIT_SAMPLING_ON)
		errx(3, "no profiler is active");
}

static inline void client_task_begin(const char *name)
{
	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static inline void client_task_end(void)
{
	__itt_task_end(domain);
}

/* Each id takes another version of the call. */
static inline void client_method(unsigned int id, char *name, void *start, unsigned int size)
{
	if (name && id % 3 == 2)
		iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2,
				 &(iJIT_Method_Load_V2){ id, name, start, size });
	else if (name && id % 3 == 0)
		iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3,
				 &(iJIT_Method_Load_V3){ id, name, start, size });
	else
		iJIT_NotifyEvent(name ? iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED :
					iJVM_EVENT_TYPE_METHOD_UPDATE,
				 &(iJIT_Method_Load){ id, name, start, size });
}

#define client_pause() __itt_pause()
#define client_resume() __itt_resume()

#endif
