// SPDX-License-Identifier: GPL-2.0-only
/* Puts a sample's record together: the kernel's callers, then what may be shown of user mode. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <asm/unwind.h>

#include "memory.h"
#include "stack.h"
#include "walk.h"

#define KERNEL_CALLERS_MAX 255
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
	u32 steps; /* in this interrupt; 0 until it has walked */
	u64 ip; /* of the sample that it walked for */
	struct pt_regs *user;
	u16 flags;
	u16 nr_kernel;
	u16 nr_user;
	bool readable; /* the session may see the task's registers and memory */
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

/* Returns the registers with which the task entered the kernel, or NULL if they are not known. */
static struct pt_regs *stack_walk_kernel(struct sep_stack *stack, struct pt_regs *regs)
{
	struct unwind_state state;

	for (unwind_start(&state, current, regs, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		bool partial = false;
		struct pt_regs *entry = unwind_get_entry_regs(&state, &partial);
		unsigned long address;

		/* Early in an entry the frame pointer is the user's, and may lead anywhere. */
		if (entry && user_mode(entry))
			return !partial && entry == task_pt_regs(current) ? entry : NULL;
		address = unwind_get_return_address(&state);
		if (!address)
			break;
		if (stack->nr_kernel == KERNEL_CALLERS_MAX) {
			stack->flags |= SEP_STACK_TOO_DEEP;
			break;
		}
		stack->callers[stack->nr_kernel++] = entry ? address + 1 : address;
	}
	if (!unwind_done(&state) || unwind_error(&state))
		stack->flags |= SEP_STACK_KERNEL_CUT;
	return saved_user_regs(regs);
}

/* In an exec the registers may be the old program's, and the memory the new one's. */
static bool task_has_user_stack(void)
{
	return current->mm && !(current->flags & (PF_KTHREAD | WORKER_FLAGS)) &&
	       !current->in_execve;
}

/* Returns user mode's registers, or NULL with the reason in the flags. */
static struct pt_regs *stack_find_user(struct sep_stack *stack, const struct sep_sample *sample,
				       struct pt_regs *regs)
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

static void stack_walk_user(struct sep_stack *stack, struct pt_regs *regs)
{
	const struct sep_plan *plan = stack->plan;
	bool too_deep = false;

	if (!user_64bit_mode(regs))
		stack->flags |= SEP_STACK_32_BIT;
	stack->readable = sep_opener_may_read_stack(plan->opener);
	if (plan->frame_pointers)
		stack->nr_user =
			sep_walk_frames(regs, stack->callers + stack->nr_kernel,
					SEP_STACK_CALLERS_MAX - stack->nr_kernel, &too_deep);
	else if (plan->stack_copy_size && !stack->readable)
		stack->flags |= SEP_STACK_DENIED;
	if (too_deep)
		stack->flags |= SEP_STACK_TOO_DEEP;
}

static void stack_walk(struct sep_stack *stack, const struct sep_sample *sample,
		       struct pt_regs *regs)
{
	stack->ip = sample->ip;
	stack->flags = 0;
	stack->nr_kernel = 0;
	stack->nr_user = 0;
	stack->readable = false;
	stack->user = stack_find_user(stack, sample, regs);
	if (stack->user)
		stack_walk_user(stack, stack->user);
	stack->steps += 1 + stack->nr_kernel + stack->nr_user;
}

static void registers_store(const struct sep_stack *stack, u64 *to, const struct pt_regs *regs)
{
	const u64 all[SEP_REGISTERS] = {
		regs->ax,  regs->dx,  regs->cx,	 regs->bx,  regs->si,  regs->di,
		regs->bp,  regs->sp,  regs->r8,	 regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,
	};

	if (stack->readable) {
		memcpy(to, all, sizeof(all));
		return;
	}
	to[SEP_REGISTER_IP] = regs->ip;
	to[SEP_REGISTER_SP] = regs->sp;
	/* Code without frame pointers keeps its data there. */
	if (stack->nr_user)
		to[SEP_REGISTER_BP] = regs->bp;
}

/* Above a process's first frame lie only its arguments and its environment. */
static u32 copy_size_wanted(const struct sep_stack *stack, const struct pt_regs *regs)
{
	unsigned long to_top = current->mm->start_stack - regs->sp;
	u32 size = stack->plan->stack_copy_size;

	return to_top < size ? round_up(to_top + 1, sizeof(u64)) : size;
}

void sep_stack_store(struct sep_stack *stack, struct sep_ring *ring,
		     const struct sep_sample *sample, struct pt_regs *regs)
{
	struct sep_stack_sample *record;
	u32 callers, size, room;
	struct pt_regs *user;

	/* An event that does not count this mode has no address, and is shown less. */
	if (!stack->steps || stack->ip != sample->ip)
		stack_walk(stack, sample, regs);
	user = stack->user;
	callers = stack->nr_kernel + stack->nr_user;
	size = record_size(callers, 0);
	room = stack->readable ? record_size(callers, copy_size_wanted(stack, user)) : size;
	record = sep_ring_reserve(ring, room, sample->time_ns);
	if (!record)
		return;
	*record = (struct sep_stack_sample){
		.sample = *sample,
		.flags = stack->flags,
		.nr_kernel = stack->nr_kernel,
		.nr_user = stack->nr_user,
	};
	memcpy(record->words, stack->callers, callers * sizeof(u64));
	if (user) {
		u32 copied = sep_memory_copy(record->words + callers, user->sp, room - size);

		registers_store(stack, record->registers, user);
		copied = round_down(copied, sizeof(u64));
		record->copy_size = copied;
		size += copied;
		stack->steps += copied / PAGE_SIZE;
	}
	record->sample.header.type = SEP_RECORD_STACK_SAMPLE;
	record->sample.header.size = size;
	sep_ring_commit(ring, size);
}

u32 sep_stack_finish(struct sep_stack *stack)
{
	u32 steps = stack->steps;

	stack->steps = 0;
	return steps;
}
