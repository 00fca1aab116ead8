// SPDX-License-Identifier: GPL-2.0-only
/* Puts a sample's record together: the kernel's callers, then what may be shown of user mode. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <asm/unwind.h>

#include "../compat/compat.h"
#include "stack.h"
#include "walk.h"

#define KERNEL_CALLERS_MAX 255
#define OWN_FRAMES_MAX 8
#define RECORD_SIZE_MAX round_down(U16_MAX, sizeof(u64))

/* Threads that have a process's memory but never run its code: those of io_uring and vhost. */
#ifdef PF_USER_WORKER
#define WORKER_FLAGS (PF_IO_WORKER | PF_USER_WORKER)
#else
#define WORKER_FLAGS PF_IO_WORKER
#endif

/* The callers are gathered here first, so that a record takes only the room that it needs. */
struct sep_stack {
	const struct sep_plan *plan;
	u64 ip; /* of the sample that it last walked for */
	struct pt_regs *user;
	u16 flags;
	u16 nr_kernel;
	u16 nr_user;
	bool readable; /* the session may see the task's registers and memory */
	struct sep_memory memory;
	u64 callers[SEP_STACK_CALLERS_MAX];
};

struct sep_stack *sep_stack_create(const struct sep_plan *plan, unsigned int cpu)
{
	struct sep_stack *stack =
		kzalloc_node(sizeof(*stack), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));

	if (stack)
		stack->plan = plan;
	return stack;
}

void sep_stack_destroy(struct sep_stack *stack)
{
	kfree(stack);
}

static u32 record_size(u32 callers, u32 copy_size)
{
	return min_t(u32, sizeof(struct sep_stack_sample) + callers * sizeof(u64) + copy_size,
		     RECORD_SIZE_MAX);
}

u32 sep_stack_record_size_max(const struct sep_plan *plan)
{
	return record_size(plan->frame_pointers ? SEP_STACK_CALLERS_MAX : KERNEL_CALLERS_MAX,
			   plan->stack_copy_size);
}

/*
 * The entry code saves user mode's registers at the top of the task's stack, with interrupts off.
 * Until the stack pointer has passed them, they are in part those of an earlier entry.
 */
static struct pt_regs *saved_user_regs(const struct pt_regs *regs)
{
	struct pt_regs *saved = task_pt_regs(current);

	if (regs->sp < (unsigned long)task_stack_page(current) || regs->sp > (unsigned long)saved)
		return NULL;
	return user_mode(saved) ? saved : NULL;
}

/* Adds the callers from the unwinder's frame on. True if it stopped at user mode's registers. */
static __always_inline bool stack_unwind(struct sep_stack *stack, struct unwind_state *state,
					 struct pt_regs **user)
{
	for (; !unwind_done(state); unwind_next_frame(state)) {
		bool partial = false;
		struct pt_regs *entry = unwind_get_entry_regs(state, &partial);
		unsigned long address;

		/* Early in an entry the frame pointer is the user's, and may lead anywhere. */
		if (entry && user_mode(entry)) {
			*user = !partial && entry == task_pt_regs(current) ? entry : NULL;
			return true;
		}
		address = unwind_get_return_address(state);
		if (!address)
			break;
		if (stack->nr_kernel == KERNEL_CALLERS_MAX) {
			stack->flags |= SEP_STACK_TOO_DEEP;
			break;
		}
		stack->callers[stack->nr_kernel++] = entry ? address + 1 : address;
	}
	if (!unwind_done(state) || unwind_error(state))
		stack->flags |= SEP_STACK_KERNEL_CUT;
	return false;
}

/* Returns the registers with which the task entered the kernel, or NULL if they are not known. */
static struct pt_regs *stack_walk_kernel(struct sep_stack *stack, struct pt_regs *regs)
{
	struct unwind_state state;
	struct pt_regs *user;

	unwind_start(&state, current, regs, NULL);
	return stack_unwind(stack, &state, &user) ? user : saved_user_regs(regs);
}

/*
 * Finds the function that one of our own callers returns to at ip, or with is_relayed its caller.
 * Returns the address in it, and adds its callers if the session has stacks.
 */
static unsigned long stack_walk_kernel_above(struct sep_stack *stack, unsigned long ip,
					     bool is_relayed)
{
	struct unwind_state state;
	struct pt_regs *user;
	u32 i;

	unwind_start(&state, current, NULL, NULL);
	for (i = 0; i < OWN_FRAMES_MAX && !unwind_done(&state); i++) {
		unsigned long address = unwind_get_return_address(&state);

		unwind_next_frame(&state);
		if (address != ip)
			continue;
		if (is_relayed) {
			ip = unwind_get_return_address(&state) ?: ip;
			unwind_next_frame(&state);
		}
		if (stack->plan->stacks)
			stack_unwind(stack, &state, &user);
		return ip;
	}
	stack->flags |= SEP_STACK_KERNEL_CUT;
	return ip;
}

/* In an exec the registers may be the old program's, and the memory the new one's. */
static bool task_has_user_stack(void)
{
	return current->mm && !(current->flags & (PF_KTHREAD | WORKER_FLAGS)) &&
	       !current->in_execve;
}

struct pt_regs *sep_stack_user_regs(struct pt_regs *regs)
{
	if (!task_has_user_stack())
		return NULL;
	if (!user_mode(regs))
		regs = saved_user_regs(regs);
	return regs && regs->ip ? regs : NULL;
}

/* Returns user mode's registers, or NULL with the reason in the flags. */
static __always_inline struct pt_regs *
stack_find_user(struct sep_stack *stack, const struct sep_sample *sample, struct pt_regs *regs)
{
	/* A virtual machine, or a skid into user mode, which was not to be sampled. */
	if (!sample->ip && !(sample->header.flags & SEP_SAMPLE_KERNEL)) {
		stack->flags |= SEP_STACK_KERNEL_CUT;
		return NULL;
	}
	if (!user_mode(regs))
		regs = stack_walk_kernel(stack, regs);
	/* After a skid into the kernel, the user's callers are still the event's. */
	if (!sample->ip)
		stack->nr_kernel = 0;

	if (!task_has_user_stack()) {
		stack->flags |= SEP_STACK_NO_USER;
		return NULL;
	}
	/* SYSENTER saves no instruction pointer: the kernel fills one in later. */
	if (!regs || !regs->ip) {
		stack->flags |= SEP_STACK_KERNEL_CUT;
		return NULL;
	}
	return regs;
}

static __always_inline void stack_walk_user(struct sep_stack *stack, struct pt_regs *regs)
{
	const struct sep_plan *plan = stack->plan;
	bool too_deep = false;

	if (!user_64bit_mode(regs))
		stack->flags |= SEP_STACK_32_BIT;
	stack->readable = sep_opener_may_read_stack(plan->opener);
	sep_memory_begin(&stack->memory);
	if (plan->frame_pointers)
		stack->nr_user =
			sep_walk_frames(&stack->memory, regs, stack->callers + stack->nr_kernel,
					SEP_STACK_CALLERS_MAX - stack->nr_kernel, &too_deep);
	else if (plan->stack_copy_size && !stack->readable)
		stack->flags |= SEP_STACK_DENIED;
	if (too_deep)
		stack->flags |= SEP_STACK_TOO_DEEP;
}

static void stack_clear(struct sep_stack *stack)
{
	stack->flags = 0;
	stack->nr_kernel = 0;
	stack->nr_user = 0;
	stack->readable = false;
}

/* Returns the steps that it took. */
static __always_inline u32 stack_walk(struct sep_stack *stack, const struct sep_sample *sample,
				      struct pt_regs *regs)
{
	stack->ip = sample->ip;
	stack_clear(stack);
	stack->user = stack_find_user(stack, sample, regs);
	if (stack->user)
		stack_walk_user(stack, stack->user);
	return 1 + stack->nr_kernel + stack->nr_user;
}

static __always_inline void registers_store(const struct sep_stack *stack, u64 *to,
					    const struct pt_regs *regs)
{
	if (!stack->readable) {
		memset(to, 0, SEP_REGISTERS * sizeof(*to));
		if (!regs)
			return;
		to[SEP_REGISTER_IP] = regs->ip;
		to[SEP_REGISTER_SP] = regs->sp;
		/* Code without frame pointers keeps its data there. */
		if (stack->nr_user)
			to[SEP_REGISTER_BP] = regs->bp;
		return;
	}
	*to++ = regs->ax;
	*to++ = regs->dx;
	*to++ = regs->cx;
	*to++ = regs->bx;
	*to++ = regs->si;
	*to++ = regs->di;
	*to++ = regs->bp;
	*to++ = regs->sp;
	*to++ = regs->r8;
	*to++ = regs->r9;
	*to++ = regs->r10;
	*to++ = regs->r11;
	*to++ = regs->r12;
	*to++ = regs->r13;
	*to++ = regs->r14;
	*to++ = regs->r15;
	*to = regs->ip;
}

/* memcpy() may go by bytes. */
static void words_copy(u64 *to, const u64 *from, unsigned long count)
{
	asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

/* Above a process's first frame lie only its arguments and its environment. */
static u32 copy_size_wanted(const struct sep_stack *stack, const struct pt_regs *regs)
{
	unsigned long to_top = current->mm->start_stack - regs->sp;
	u32 size = stack->plan->stack_copy_size;

	return to_top < size ? round_up(to_top + 1, sizeof(u64)) : size;
}

/* Writes the sample with what the last walk found. Returns the pages that it copied. */
static __always_inline u32 stack_write(struct sep_stack *stack, struct sep_ring *ring,
				       const struct sep_sample *sample, enum sep_record_type type,
				       const void *parts, u32 parts_size)
{
	struct pt_regs *user = stack->user;
	u32 callers, size, room, copied = 0;
	struct sep_stack_sample *record;

	callers = stack->nr_kernel + stack->nr_user;
	size = record_size(callers, 0);
	room = stack->readable ? record_size(callers, copy_size_wanted(stack, user)) : size;
	if (parts_size)
		room = min_t(u32, room, RECORD_SIZE_MAX - parts_size);
	record = sep_ring_reserve(ring, room + parts_size, sample->time_ns);
	if (!record)
		return 0;
	record->sample = *sample;
	record->flags = stack->flags;
	record->nr_kernel = stack->nr_kernel;
	record->nr_user = stack->nr_user;
	registers_store(stack, record->registers, user);
	words_copy(record->words, stack->callers, callers);
	if (room > size)
		copied = sep_memory_copy_words(&stack->memory, record->words + callers, user->sp,
					       room - size);
	record->copy_size = copied;
	size += copied;
	if (parts_size)
		memcpy((void *)record + size, parts, parts_size);
	record->sample.header.type = type;
	record->sample.header.size = size + parts_size;
	sep_ring_commit(ring, size + parts_size);
	return copied / PAGE_SIZE;
}

u32 sep_stack_store(struct sep_stack *stack, struct sep_ring *ring, const struct sep_sample *sample,
		    struct pt_regs *regs, bool again)
{
	u32 steps = 0;

	/* An event that does not count this mode has no address, and is shown less. */
	if (!again || stack->ip != sample->ip)
		steps = stack_walk(stack, sample, regs);
	return steps + stack_write(stack, ring, sample, SEP_RECORD_STACK_SAMPLE, NULL, 0);
}

u32 sep_stack_store_parts(struct sep_stack *stack, struct sep_ring *ring,
			  const struct sep_sample *sample, struct pt_regs *regs, u64 ip, bool again,
			  const void *parts, u32 parts_size)
{
	struct sep_sample walked = *sample;
	u32 steps = 0;

	walked.ip = ip;
	if (!again || stack->ip != ip)
		steps = stack_walk(stack, &walked, regs);
	return steps + stack_write(stack, ring, sample, SEP_RECORD_STACK_SAMPLE, parts, parts_size);
}

/* No task is switched out before the entry code has saved its registers. */
static struct pt_regs *stack_find_switched_user(struct sep_stack *stack)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!task_has_user_stack())
		stack->flags |= SEP_STACK_NO_USER;
	else if (!user_mode(regs) || !regs->ip || failed_access_signals())
		stack->flags |= SEP_STACK_KERNEL_CUT;
	else
		return regs;
	return NULL;
}

u32 sep_stack_store_switch(struct sep_stack *stack, struct sep_ring *ring,
			   struct sep_sample *sample, unsigned long ip, bool is_relayed)
{
	const struct sep_plan *plan = stack->plan;
	struct pt_regs *user;

	stack_clear(stack);
	user = stack_find_switched_user(stack);
	if (plan->opener->confined) {
		sample->ip = user ? user->ip : 0;
	} else {
		sample->header.flags |= SEP_SAMPLE_KERNEL;
		if (plan->stacks || is_relayed)
			ip = stack_walk_kernel_above(stack, ip, is_relayed);
		sample->ip = ip;
	}
	stack->user = plan->stacks ? user : NULL;
	if (stack->user)
		stack_walk_user(stack, user);
	return stack->nr_kernel + stack->nr_user +
	       stack_write(stack, ring, sample, SEP_RECORD_SWITCH_OUT, NULL, 0);
}
