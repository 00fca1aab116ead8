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

#include "memory.h"
#include "walk.h"

/* No frame is larger than a whole stack usually is. Further off lies other memory. */
#define FRAME_SIZE_MAX SZ_8M

struct walk {
	bool is_32_bit;
	unsigned long floor; /* the next frame lies at or above this */
	unsigned long bp;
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

static bool frame_read(const struct walk *walk, struct frame *frame)
{
	u32 word = walk_word_size(walk), narrow[4] = {}, size;

	if (walk->bp - walk->floor > FRAME_SIZE_MAX || !IS_ALIGNED(walk->bp, word))
		return false;
	*frame = (struct frame){};
	if (walk->is_32_bit) {
		size = sep_memory_copy(narrow, walk->bp, sizeof(narrow));
		*frame = (struct frame){ narrow[0], narrow[1], { narrow[2], narrow[3] } };
	} else {
		size = sep_memory_copy(frame, walk->bp, sizeof(*frame));
	}
	return size >= 2 * word;
}

static bool context_read_64(const struct walk *walk, const struct frame *frame,
			    struct interrupted *code)
{
	unsigned long at = walk->bp + sizeof(u64) + offsetof(struct rt_sigframe, uc.uc_mcontext);
	u32 size = offsetofend(struct sigcontext, cs);
	struct sigcontext context;

	/* These are the context's flags and its link. */
	if ((frame->above[0] | UC_FP_XSTATE) !=
		    (UC_FP_XSTATE | UC_SIGCONTEXT_SS | UC_STRICT_RESTORE_SS) ||
	    frame->above[1] || sep_memory_copy(&context, at, size) != size)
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
	if (sep_memory_copy(&context, at, sizeof(context)) != sizeof(context))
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

u32 sep_walk_frames(struct pt_regs *regs, u64 *callers, u32 capacity, bool *too_deep)
{
	struct walk walk = { !user_64bit_mode(regs), regs->sp, regs->bp };
	struct frame frame;
	u32 count = 0;

	while (frame_read(&walk, &frame)) {
		struct interrupted code;
		bool handler = frame_is_handler(&walk, &frame, &code);

		/* The page that a handler returns to may never have been touched. */
		if (!handler && !sep_memory_may_be_code(frame.caller, walk.is_32_bit))
			break;
		*too_deep = count + (handler ? 2 : 1) > capacity;
		if (*too_deep)
			break;
		if (handler) {
			callers[count++] = frame.caller + 1;
			if (!sep_memory_may_be_code(code.ip, walk.is_32_bit))
				break;
			callers[count++] = code.ip + 1;
			/* The handler may have had a stack of its own. */
			walk.floor = code.sp;
		} else {
			callers[count++] = frame.caller;
			walk.floor = walk.bp + 2 * walk_word_size(&walk);
		}
		walk.bp = frame.next;
	}
	return count;
}
