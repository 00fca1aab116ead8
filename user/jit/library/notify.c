// SPDX-License-Identifier: MIT
/*
 * ITT: pauses and named tasks. A program's stub loads INTEL_LIBITTNOTIFY64 and hands over its table
 * of function pointers to be filled in.
 */
#include <pthread.h>

#include "jit/library/channel.h"
#include "util/base.h"

#define SCOPE_HOST (1U << 0)
#define NAME_BUCKETS 4096

/* The layouts that a stub and its collector agree on, as far as they are used here. */

struct stub_function {
	const char *name; /* NULL ends the table */
	void **pointer;
	void *first_call;
	void *absent; /* for a function that the collector lacks */
	int group;
};

struct stub {
	unsigned char magic[8];
	unsigned long version[3];
	long state[3];
	pthread_mutex_t mutex;
	void *library, *error_handler, *paths;
	const struct stub_function *functions;
};

struct task_id {
	unsigned long long words[3];
};

struct domain {
	int enabled;
	const char *name;
	void *unused[4];
};

struct string {
	const char *text;
	void *unused[4];
};

/* Handles: one for each name, for good. */

struct handle {
	union {
		struct domain domain;
		struct string string;
	};
	struct handle *next;
	bool is_domain;
	char name[];
};

static struct handle *handles[NAME_BUCKETS];

static struct handle *handle_get(const char *name, bool is_domain)
{
	size_t size = strlen(name) + 1, hash = 0;
	struct handle *made = NULL, *first;

	for (const char *letter = name; *letter; letter++)
		hash = hash * 31 + (unsigned char)*letter;
	hash %= NAME_BUCKETS;
	first = __atomic_load_n(&handles[hash], __ATOMIC_ACQUIRE);
	do {
		for (struct handle *known = first; known; known = known->next) {
			if (known->is_domain == is_domain && !strcmp(known->name, name)) {
				free(made);
				return known;
			}
		}
		made = made ?: calloc(1, sizeof(*made) + size);
		if (!made)
			return NULL;
		memcpy(made->name, name, size);
		made->is_domain = is_domain;
		made->next = first;
		if (is_domain)
			made->domain = (struct domain){ .enabled = 1, .name = made->name };
		else
			made->string.text = made->name;
	} while (!__atomic_compare_exchange_n(&handles[hash], &first, made, false, __ATOMIC_RELEASE,
					      __ATOMIC_ACQUIRE));
	return made;
}

static struct domain *domain_create(const char *name)
{
	/* Callers look inside a domain without checking for NULL. */
	static struct domain disabled;
	struct handle *handle = name ? handle_get(name, true) : NULL;

	return handle ? &handle->domain : &disabled;
}

static struct string *string_create(const char *text)
{
	struct handle *handle = text ? handle_get(text, false) : NULL;

	return handle ? &handle->string : NULL;
}

/* Tasks */

static __thread uint32_t depth;
static __thread bool has_lost;

static void task_send(enum itt_kind kind, const char *name)
{
	has_lost = !channel_send((struct itt_record){ .kind = kind,
						      .flags = has_lost ? ITT_AFTER_LOSS : 0,
						      .number = depth },
				 name);
}

static void task_begin(const struct domain *domain __attribute__((unused)),
		       struct task_id id __attribute__((unused)),
		       struct task_id parent __attribute__((unused)), const struct string *name)
{
	task_send(ITT_TASK_BEGIN, name ? name->text : NULL);
	depth++;
}

/* The kinds of task that are not recorded still end with a call that would end a named one. */
static void task_begin_unnamed(void)
{
	depth++;
}

static void task_end(void)
{
	if (!depth)
		return;
	depth--;
	task_send(ITT_TASK_END, NULL);
}

/* Pauses */

static void collection_pause(void)
{
	channel_send((struct itt_record){ .kind = ITT_PAUSE }, NULL);
}

static void collection_resume(void)
{
	channel_send((struct itt_record){ .kind = ITT_RESUME }, NULL);
}

static void scope_pause(unsigned int scope)
{
	if (scope & SCOPE_HOST)
		collection_pause();
}

static void scope_resume(unsigned int scope)
{
	if (scope & SCOPE_HOST)
		collection_resume();
}

static const struct {
	const char *name;
	void *function;
} offered[] = {
	{ "__itt_domain_create", domain_create },
	{ "__itt_string_handle_create", string_create },
	{ "__itt_task_begin", task_begin },
	{ "__itt_task_begin_fn", task_begin_unnamed },
	{ "__itt_task_begin_ex", task_begin_unnamed },
	{ "__itt_task_begin_fn_ex", task_begin_unnamed },
	{ "__itt_task_end", task_end },
	{ "__itt_task_end_ex", task_end },
	{ "__itt_pause", collection_pause },
	{ "__itt_resume", collection_resume },
	{ "__itt_pause_scoped", scope_pause },
	{ "__itt_resume_scoped", scope_resume },
};

EXPORTED void stub_connect(const struct stub *stub) __asm__("__itt_api_init");

void stub_connect(const struct stub *stub)
{
	for (const struct stub_function *entry = stub->functions; entry->name; entry++) {
		void *function = entry->absent;

		for (size_t i = 0; i < ARRAY_SIZE(offered) && channel_is_offered(); i++)
			if (!strcmp(entry->name, offered[i].name))
				function = offered[i].function;
		*entry->pointer = function;
	}
}
