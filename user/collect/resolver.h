/* SPDX-License-Identifier: MIT */
/* Finds each sample's thread and mapping, and hands it to the trace. This runs once a sample. */
#ifndef SEP_COLLECT_RESOLVER_H
#define SEP_COLLECT_RESOLVER_H

#include "collect/kernel_names.h"
#include "collect/tasks.h"
#include "jit/jit.h"

struct resolver;

struct resolver *resolver_create(struct tasks *tasks, struct naming *naming,
				 struct kernel_names *kernel, struct jit *jit);
void resolver_destroy(struct resolver *resolver);

/* Call it after any change to the tasks or the kernel's names, before the next sample. */
void resolver_forget(struct resolver *resolver);

void resolver_write(struct resolver *resolver, uint32_t cpu, const struct source_sample *samples,
		    size_t count);

/* For a caller that adds the stack and writes the sample itself. Both hold until the next one. */
struct trace_sample *resolver_sample(struct resolver *resolver, uint32_t cpu,
				     const struct source_sample *sample,
				     const struct task_view **view);
/* Only the thread, which holds until the next reset. */
struct trace_thread *resolver_thread(struct resolver *resolver, uint32_t pid, uint32_t tid,
				     uint64_t time_ns);
/* A note on that sample's code in user mode, which may be forgotten: it has its frame there. */
bool resolver_is_framed(const struct resolver *resolver);
void resolver_set_framed(struct resolver *resolver);
/* Once it is written: writes the first of its repeats that have such a note. Returns how many. */
size_t resolver_repeat(struct resolver *resolver, const struct source_series *series);

/* The address is a return address, as the kernel's unwinder gave it. */
struct trace_frame resolver_kernel_frame(struct resolver *resolver, uint64_t address,
					 uint64_t time_ns);
/* The address is the frame's own, inside the mapping. Without one it stands for skipped callers. */
struct trace_frame resolver_user_frame(struct resolver *resolver, const struct mapping *mapping,
				       uint64_t address);

/* These take the address of an instruction: in a mapping, in the kernel, and in none that is known. */
struct trace_frame resolver_user_code(struct resolver *resolver, const struct mapping *mapping,
				      uint64_t address);
struct trace_frame resolver_kernel_code(struct resolver *resolver, uint64_t address,
					uint64_t time_ns);
struct trace_frame resolver_unmapped(struct resolver *resolver, uint64_t address, bool after_gap);
/* Whether both addresses are known to lie in one function of the kernel. */
bool resolver_kernel_joins(struct resolver *resolver, uint64_t address, uint64_t other);

/* Frees the threads that it keeps for the trace's open block. Call after a flush. */
void resolver_reset(struct resolver *resolver);

#endif
