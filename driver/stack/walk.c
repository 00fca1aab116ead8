// SPDX-License-Identifier: GPL-2.0-only
/*
 * User mode's callers, by frame pointer. Every word here is the task's, and may be anything.
 *
 * A signal handler's frame leads on to the frame of the code that was interrupted, but has no
 * address of that code: it is in the signal's context, just above the handler's return address.
 */
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <asm/sigframe.h>
#include <asm/vdso.h>

#include "walk.h"

/* No frame is larger than a whole stack usually is. Further off lies other memory. */
#define FRAME_SIZE_MAX SZ_8M

#define PAGE_FRAMES_MAX ((long)(PAGE_SIZE / (2 * sizeof(u64))))

/* From a handler's frame to the code segment in its context. */
#define CONTEXT_CS_OFFSET (sizeof(u64) + offsetof(struct rt_sigframe, uc.uc_mcontext.cs))

struct walk {
	struct sep_memory *memory;
	bool is_32_bit;
	bool too_deep;
	unsigned long floor; /* the next frame lies at or above this */
	unsigned long bp;
	u64 *caller, *end; /* the room that is left */
};

struct frame {
	u64 next;
	u64 caller;
	u64 above[2]; /* after a handler's frame, the start of what the kernel pushed; or zeros */
};

struct interrupted {
	unsigned long ip, sp;
};

static u32 walk_word_size(const struct walk *walk)
{
	return walk->is_32_bit ? sizeof(u32) : sizeof(u64);
}

static bool walk_may_go_on(const struct walk *walk)
{
	return walk->bp - walk->floor <= FRAME_SIZE_MAX &&
	       IS_ALIGNED(walk->bp, walk_word_size(walk));
}

static bool frame_read(const struct walk *walk, struct frame *frame)
{
	u32 word = walk_word_size(walk), narrow[4] = {}, size;

	*frame = (struct frame){};
	if (walk->is_32_bit) {
		size = sep_memory_copy(walk->memory, narrow, walk->bp, sizeof(narrow));
		*frame = (struct frame){ narrow[0], narrow[1], { narrow[2], narrow[3] } };
	} else {
		size = sep_memory_copy(walk->memory, frame, walk->bp, sizeof(*frame));
	}
	return size >= 2 * word;
}

static __always_inline bool flags_may_be_context(u64 flags)
{
	return (flags | UC_FP_XSTATE) == (UC_FP_XSTATE | UC_SIGCONTEXT_SS | UC_STRICT_RESTORE_SS);
}

static bool context_read_64(const struct walk *walk, const struct frame *frame,
			    struct interrupted *code)
{
	unsigned long at = walk->bp + sizeof(u64) + offsetof(struct rt_sigframe, uc.uc_mcontext);
	u32 size = offsetofend(struct sigcontext, cs);
	struct sigcontext context;

	/* These are the context's flags and its link. */
	if (!flags_may_be_context(frame->above[0]) || frame->above[1] ||
	    sep_memory_copy(walk->memory, &context, at, size) != size)
		return false;
	*code = (struct interrupted){ context.ip, context.sp };
	return context.bp == frame->next && context.cs == __USER_CS;
}

#ifdef CONFIG_IA32_EMULATION
static bool context_read_32(const struct walk *walk, const struct frame *frame,
			    struct interrupted *code)
{
	unsigned long at = walk->bp + sizeof(u32);
	struct sigcontext_32 context;

	/* First comes the signal's number, and with SA_SIGINFO then a pointer to its details. */
	if (!frame->above[0] || frame->above[0] > _NSIG)
		return false;
	if (frame->above[1] == at + offsetof(struct rt_sigframe_ia32, info))
		at += offsetof(struct rt_sigframe_ia32, uc.uc_mcontext);
	else
		at += offsetof(struct sigframe_ia32, sc);
	if (sep_memory_copy(walk->memory, &context, at, sizeof(context)) != sizeof(context))
		return false;
	*code = (struct interrupted){ context.ip, context.sp };
	return context.bp == frame->next && context.cs == __USER32_CS;
}
#else
static bool context_read_32(const struct walk *walk, const struct frame *frame,
			    struct interrupted *code)
{
	return false;
}
#endif

/* Tells a signal's context from the remains of one. A task that has memory has its actions too. */
static bool handlers_return_to(const struct walk *walk, unsigned long address)
{
	const mm_context_t *context = &current->mm->context;
	const struct vdso_image *vdso = READ_ONCE(context->vdso_image);
	const struct k_sigaction *actions = rcu_dereference_raw(current->sighand)->action;
	u32 i;

	if (walk->is_32_bit && vdso && address - (unsigned long)context->vdso < vdso->size)
		return true;
	for (i = 0; i < _NSIG; i++)
		if ((unsigned long)READ_ONCE(actions[i].sa.sa_restorer) == address)
			return true;
	return false;
}

static bool frame_is_handler(const struct walk *walk, const struct frame *frame,
			     struct interrupted *code)
{
	bool has_context = walk->is_32_bit ? context_read_32(walk, frame, code) :
					     context_read_64(walk, frame, code);

	return has_context && handlers_return_to(walk, frame->caller);
}

/* One frame of any kind. False if the walk ends. Rare where code keeps its frames. */
static noinline bool walk_step(struct walk *walk)
{
	struct interrupted code;
	struct frame frame;
	bool handler;

	if (!frame_read(walk, &frame))
		return false;
	handler = frame_is_handler(walk, &frame, &code);
	/* The page that a handler returns to may never have been touched. */
	if (!handler && !sep_memory_may_be_code(walk->memory, frame.caller, walk->is_32_bit))
		return false;
	walk->too_deep = walk->end - walk->caller < (handler ? 2 : 1);
	if (walk->too_deep)
		return false;
	if (handler) {
		*walk->caller++ = frame.caller + 1;
		if (!sep_memory_may_be_code(walk->memory, code.ip, walk->is_32_bit))
			return false;
		*walk->caller++ = code.ip + 1;
		/* The handler may have had a stack of its own. */
		walk->floor = code.sp;
	} else {
		*walk->caller++ = frame.caller;
		walk->floor = walk->bp + 2 * walk_word_size(walk);
	}
	walk->bp = frame.next;
	return true;
}

/*
 * The same steps for the 64-bit frames that follow on BP's page, until one may be a handler's or
 * returns to a page that is not known.
 */
static void walk_page(struct walk *walk)
{
	unsigned long bp = walk->bp, floor = walk->floor, page = bp & PAGE_MASK;
	unsigned long last = page + PAGE_SIZE - sizeof(struct frame);
	struct sep_memory *memory = walk->memory;
	u64 *caller = walk->caller;

	if (walk->is_32_bit || walk->end - caller < PAGE_FRAMES_MAX ||
	    !sep_memory_is_stack(memory, bp) ||
	    !sep_memory_open((const void __user *)page, PAGE_SIZE))
		return;
	while (bp >= floor && bp <= last && IS_ALIGNED(bp, sizeof(u64))) {
		const struct frame __user *frame = (const struct frame __user *)bp;
		u64 flags, address, next;
		u16 segment;

		unsafe_get_user(flags, &frame->above[0], out);
		unsafe_get_user(address, &frame->caller, out);
		unsafe_get_user(next, &frame->next, out);
		if (!sep_memory_was_code(memory, address))
			break;
		/* Those flags are a small number, as many a variable is. */
		if (unlikely(flags_may_be_context(flags))) {
			if (bp + CONTEXT_CS_OFFSET > last)
				break;
			unsafe_get_user(segment, (const u16 __user *)(bp + CONTEXT_CS_OFFSET), out);
			if (segment == __USER_CS)
				break;
		}
		*caller++ = address;
		floor = bp + 2 * sizeof(u64);
		bp = next;
	}
out:
	sep_memory_close();
	walk->caller = caller;
	walk->floor = floor;
	walk->bp = bp;
}

u32 sep_walk_frames(struct sep_memory *memory, struct pt_regs *regs, u64 *callers, u32 capacity,
		    bool *too_deep)
{
	struct walk walk = {
		.memory = memory,
		.is_32_bit = !user_64bit_mode(regs),
		.floor = regs->sp,
		.bp = regs->bp,
		.caller = callers,
		.end = callers + capacity,
	};

	while (walk_may_go_on(&walk)) {
		walk_page(&walk);
		if (!walk_may_go_on(&walk) || !walk_step(&walk))
			break;
	}
	*too_deep = walk.too_deep;
	return walk.caller - callers;
}
