// SPDX-License-Identifier: GPL-2.0-only
/* Puts a sample together with its parts, and decides which of them may be shown. */
#include <linux/mm.h>

#include "../stack/memory.h"
#include "detail.h"

static void *detail_add_part(struct sep_detail *detail, struct sep_sample *sample, u16 flag,
			     u32 size)
{
	void *part = detail->parts + detail->parts_size;

	sample->header.flags |= flag;
	detail->parts_size += size;
	return part;
}

/* Of the kernel's addresses, only those of its image and its direct map are looked up. */
static u16 address_node(u64 address)
{
	unsigned long pfn = 0;
	u32 node;

	if (!sep_is_kernel_address(address))
		pfn = current->mm ? sep_memory_first_pfn(address) : 0;
	else if (virt_addr_valid(address))
		pfn = PHYS_PFN(__pa(address));
	if (!pfn || !pfn_valid(pfn) || PagePoisoned(pfn_to_page(pfn)))
		return SEP_NODE_UNKNOWN;
	node = page_to_nid(pfn_to_page(pfn));
	return node < nr_node_ids ? node : SEP_NODE_UNKNOWN;
}

static void detail_add_access(struct sep_detail *detail, struct sep_sample *sample,
			      const struct sep_access *told)
{
	const struct pt_regs *user = detail->regs ? sep_stack_user_regs(detail->regs) : NULL;
	struct sep_access *access;

	/* User mode can prefetch the kernel's memory, and its latency would tell what is mapped. */
	if (sep_is_kernel_address(told->address) && !(sample->header.flags & SEP_SAMPLE_KERNEL))
		return;
	access = detail_add_part(detail, sample, SEP_SAMPLE_ACCESS, sizeof(*access));
	*access = *told;
	access->user_sp = user ? user->sp : 0;
	access->node = access->address ? address_node(access->address) : SEP_NODE_UNKNOWN;
}

/* recorded are those of a PEBS record, or NULL for the registers'. */
static void detail_add_branches(struct sep_detail *detail, struct sep_sample *sample,
				const struct sep_lbr_entry *recorded)
{
	struct sep_branches *part = (void *)detail->parts + detail->parts_size;
	u32 count = sep_lbr_model.depth;

	/* They may be the old program's, or a virtual machine's. */
	if (current->flags & PF_VCPU || !detail->lbr.taken ||
	    (current->in_execve && (!recorded || sample->header.flags & SEP_SAMPLE_KERNEL)))
		return;
	if (!recorded) {
		if (!detail->regs)
			return;
		if (!detail->has_read_branches)
			detail->nr_entries = sep_lbr_read(&detail->lbr, detail->entries);
		detail->has_read_branches = true;
		recorded = detail->entries;
		count = detail->nr_entries;
	}
	count = sep_lbr_convert(&detail->lbr, recorded, count, part->entries);
	if (!count)
		return;
	part->count = count;
	part->reserved = 0;
	detail_add_part(detail, sample, SEP_SAMPLE_BRANCHES, struct_size(part, entries, count));
}

/* With the stack of regs, which were at ip, if there are any and the session has stacks. */
static void detail_store(struct sep_detail *detail, struct sep_sample *sample, struct pt_regs *regs,
			 u64 ip)
{
	struct sep_sampler *sampler = detail->sampler;
	u32 size = sizeof(*sample) + detail->parts_size;
	struct sep_sample *record;

	if (regs && sampler->stack) {
		sampler->steps +=
			sep_stack_store_parts(sampler->stack, sampler->ring, sample, regs, ip,
					      sampler->steps, detail->parts, detail->parts_size);
		return;
	}
	record = sep_ring_reserve(sampler->ring, size, sample->time_ns);
	if (!record)
		return;
	sample->header.size = size;
	*record = *sample;
	if (detail->parts_size)
		memcpy(record + 1, detail->parts, detail->parts_size);
	sep_ring_commit(sampler->ring, size);
}

void sep_detail_filter(struct sep_detail *detail)
{
	struct sep_sampler *sampler = detail->sampler;

	WRITE_ONCE(sampler->control->taken, ++sampler->taken);
	WRITE_ONCE(sampler->control->filtered, ++sampler->filtered);
}

/* Counts a sample, and tells whether to store it. */
static bool detail_admit(struct sep_detail *detail, u64 time_ns)
{
	struct sep_sampler *sampler = detail->sampler;

	if (!sep_targets_want_sample(sampler->targets)) {
		sep_detail_filter(detail);
		return false;
	}
	WRITE_ONCE(sampler->control->taken, ++sampler->taken);
	detail->last_ns = max(detail->last_ns, time_ns);
	detail->parts_size = 0;
	return true;
}

void sep_detail_take_interrupt(struct sep_detail *detail, const struct sep_pace *pace, u64 now_ns)
{
	struct sep_sample sample;

	if (!detail_admit(detail, now_ns))
		return;
	sep_sample_fill(&sample, pace, detail->regs, detail->last_ns);
	if (sep_detail_event_flags(detail, pace) & SEP_EVENT_BRANCHES)
		detail_add_branches(detail, &sample, NULL);
	detail_store(detail, &sample, detail->regs, sample.ip);
}

/*
 * Says where the interrupt found the sample's mode, and returns the registers there. Without any,
 * nothing that the task has now can be the sample's callers.
 */
static struct pt_regs *detail_add_origin(struct sep_detail *detail, struct sep_sample *sample,
					 u64 sp)
{
	struct pt_regs *regs = detail->regs;
	struct sep_origin *origin;

	if (regs && !(sample->header.flags & SEP_SAMPLE_KERNEL))
		regs = sep_stack_user_regs(regs);
	else if (regs && user_mode(regs))
		regs = NULL;
	if (!regs)
		return NULL;
	origin = detail_add_part(detail, sample, SEP_SAMPLE_ORIGIN, sizeof(*origin));
	*origin = (struct sep_origin){
		.ip = regs->ip,
		.flags = sp && sp != regs->sp ? SEP_ORIGIN_MOVED : 0,
	};
	return regs;
}

void sep_detail_take_hit(struct sep_detail *detail, const struct sep_pace *pace,
			 const struct sep_hit *hit)
{
	bool kernel = sep_is_kernel_address(hit->ip);
	bool branches = sep_detail_event_flags(detail, pace) & SEP_EVENT_BRANCHES;
	bool call_stack = branches && detail->lbr.wanted == SEP_CONFIG_CALL_STACK;
	struct pt_regs *regs = NULL;
	struct sep_sample sample;

	if (!detail_admit(detail, hit->time_ns))
		return;
	sample = (struct sep_sample){
		.header = pace->header,
		.time_ns = detail->last_ns,
		.pid = current->tgid,
		.tid = current->pid,
		.period = hit->weight,
	};
	sample.header.flags = kernel ? SEP_SAMPLE_KERNEL : 0;

	/* A counter that overflowed in one mode can have its record made in the other. */
	if (sep_pace_counts(pace, kernel)) {
		sample.header.flags |= SEP_SAMPLE_PRECISE;
		sample.ip = hit->ip;
		if (detail->sampler->stack || call_stack)
			regs = detail_add_origin(detail, &sample, hit->sp);
		if (hit->access.flags)
			detail_add_access(detail, &sample, &hit->access);
		if (branches && (regs || !call_stack))
			detail_add_branches(detail, &sample, hit->branches);
	}
	detail_store(detail, &sample, regs, regs ? regs->ip : 0);
}
