/* SPDX-License-Identifier: MIT */
/* The least of a client's side of ITT and the JIT profiling API, for where Intel's is absent. */
#ifndef ITT_STUB_H
#define ITT_STUB_H

#include <dlfcn.h>
#include <stdlib.h>

struct stub_id {
	uint64_t words[3];
};

static void *(*stub_domain_create)(const char *name);
static void *(*stub_string_create)(const char *name);
static void (*stub_task_begin)(void *domain, struct stub_id id, struct stub_id parent, void *name);
static void (*stub_task_end)(void *domain);
static void (*stub_pause)(void);
static void (*stub_resume)(void);
static unsigned int (*stub_notify)(unsigned int event, void *data);

static inline void *stub_find(const char *variable, const char *name)
{
	const char *path = getenv(variable);
	void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
	void *function = library ? dlsym(library, name) : NULL;

	if (!function)
		errx(3, "%s does not lead to %s", variable, name);
	return function;
}

static inline void client_start(void)
{
	static const void *table[][5] = {
		{ "__itt_domain_create", &stub_domain_create },
		{ "__itt_string_handle_create", &stub_string_create },
		{ "__itt_task_begin", &stub_task_begin },
		{ "__itt_task_end", &stub_task_end },
		{ "__itt_pause", &stub_pause },
		{ "__itt_resume", &stub_resume },
		{ NULL },
	};
	void *state[16] = { [15] = table };
	void (*init)(void *, int) = stub_find("INTEL_LIBITTNOTIFY64", "__itt_api_init");

	init(state, 0);
	stub_notify = stub_find("INTEL_JIT_PROFILER64", "NotifyEvent");
}

static inline void client_task_begin(const char *name)
{
	struct stub_id none = { 0 };

	stub_task_begin(stub_domain_create("test"), none, none, stub_string_create(name));
}

static inline void client_task_end(void)
{
	stub_task_end(stub_domain_create("test"));
}

/* Without a name, it is an update. */
static inline void client_method(unsigned int id, char *name, void *start, unsigned int size)
{
	uint64_t method[8] = { id, (uintptr_t)name, (uintptr_t)start, size };

	stub_notify(name ? 13 : 15, method);
}

#define client_pause() stub_pause()
#define client_resume() stub_resume()

#endif
