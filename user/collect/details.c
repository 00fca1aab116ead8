// SPDX-License-Identifier: MIT
#include "collect/details.h"

#include "collect/objects.h"

/* The sample at hand. */
struct context {
	const struct source_sample *sample;
	const struct task_view *view;
	const struct mapping *mapping; /* of the last end of a branch, or NULL */
};

static enum trace_level level_of(const struct source_access *found)
{
	static const uint8_t levels[SOURCE_LEVELS] = {
		[SOURCE_LEVEL_L1] = TRACE_LEVEL_L1,
		[SOURCE_LEVEL_FILL_BUFFER] = TRACE_LEVEL_FILL_BUFFER,
		[SOURCE_LEVEL_L2] = TRACE_LEVEL_L2,
		[SOURCE_LEVEL_L3] = TRACE_LEVEL_L3,
		[SOURCE_LEVEL_OTHER_CACHE] = TRACE_LEVEL_REMOTE_CACHE,
		[SOURCE_LEVEL_DRAM] = TRACE_LEVEL_DRAM,
		[SOURCE_LEVEL_FAR_MEMORY] = TRACE_LEVEL_PAST_L1,
		[SOURCE_LEVEL_IO] = TRACE_LEVEL_IO,
		[SOURCE_LEVEL_UNCACHED] = TRACE_LEVEL_IO,
		[SOURCE_LEVEL_BEYOND_L1] = TRACE_LEVEL_PAST_L1,
	};
	bool is_remote = found->flags & SOURCE_ACCESS_REMOTE;

	if (is_remote && found->level == SOURCE_LEVEL_DRAM)
		return TRACE_LEVEL_REMOTE_DRAM;
	if (is_remote && found->level == SOURCE_LEVEL_L3)
		return TRACE_LEVEL_REMOTE_CACHE;
	return found->level < SOURCE_LEVELS ? levels[found->level] : TRACE_LEVEL_UNKNOWN;
}

/* What does both is a load, since that is the part which was timed. */
static enum trace_access_kind kind_of(const struct source_access *found)
{
	if (found->flags & SOURCE_ACCESS_LOAD)
		return TRACE_ACCESS_LOAD;
	return found->flags & SOURCE_ACCESS_STORE ? TRACE_ACCESS_STORE : TRACE_ACCESS_UNKNOWN;
}

static uint32_t node_of(uint16_t node)
{
	return node == SOURCE_NO_NODE ? TRACE_NO_NODE : node;
}

static void object_resolve(struct details *details, const struct context *context,
			   const struct source_access *found, struct trace_access *access)
{
	const struct source_sample *sample = context->sample;
	struct object object = object_find(context->view, found, sample->time_ns);
	const struct mapping *base = object.code ?: object.mapping;

	access->object = object.kind;
	/* mremap() may have moved it there, which a listing shows. */
	if (object.kind == TRACE_OBJECT_UNKNOWN && context->view->memory &&
	    !(sample->flags & SOURCE_SAMPLE_KERNEL))
		tasks_doubt(details->tasks, sample->pid, sample->time_ns);
	if (!base)
		return;
	access->offset -= base->start;
	/* Files in memory may share a name and nothing else. */
	if (object.kind == TRACE_OBJECT_FILE && object.mapping->is_shared &&
	    !base->image->may_be_jit)
		access->flags |= TRACE_ACCESS_SHARED;
	if (base->image->kind == IMAGE_ANONYMOUS)
		return;
	access->module = naming_module(details->naming, base->image);
	access->offset += base->file_offset;
	if (object.code)
		naming_want_data(details->naming, base->image, access->offset);
}

static struct trace_access access_resolve(struct details *details, const struct context *context,
					  uint32_t cpu, const struct source_access *found)
{
	struct trace_access access = {
		.address = found->address,
		.offset = found->address,
		.latency = found->latency,
		.node = node_of(found->node),
		.cpu_node = node_of(nodes_find_cpu(&details->nodes, cpu)),
		.kind = kind_of(found),
		.level = level_of(found),
		.flags = (found->flags & SOURCE_ACCESS_CONTENDED ? TRACE_ACCESS_CONTENDED : 0) |
			 (found->flags & SOURCE_ACCESS_LOCKED ? TRACE_ACCESS_LOCKED : 0) |
			 (found->flags & SOURCE_ACCESS_TLB_MISS ? TRACE_ACCESS_TLB_MISS : 0),
	};

	if (access.kind == TRACE_ACCESS_LOAD && found->flags & SOURCE_ACCESS_STORE)
		access.flags |= TRACE_ACCESS_ALSO_STORES;
	object_resolve(details, context, found, &access);
	return access;
}

static struct trace_frame end_resolve(struct details *details, struct context *context,
				      uint64_t address)
{
	const struct source_sample *sample = context->sample;
	const struct mapping *mapping = context->mapping;
	const struct task_view *view = context->view;

	if (address_is_kernel(address))
		return resolver_kernel_code(details->resolver, address, sample->time_ns);
	if (!mapping || address < mapping->start || address >= mapping->end)
		mapping = view->space ? space_find(view->space, address, sample->time_ns) : NULL;
	context->mapping = mapping;
	if (!mapping)
		return resolver_unmapped(details->resolver, address, view->after_gap);
	if (mapping->image->may_be_jit)
		jit_want(details->jit, view->process_id, sample->pid, address, sample->time_ns);
	return resolver_user_code(details->resolver, mapping, address);
}

static enum trace_prediction prediction_of(const struct source_branch *branch)
{
	if (branch->flags & SOURCE_BRANCH_MISPREDICTED)
		return TRACE_PREDICTION_WRONG;
	return branch->flags & SOURCE_BRANCH_PREDICTED ? TRACE_PREDICTION_RIGHT :
							 TRACE_PREDICTION_UNKNOWN;
}

static uint32_t branches_resolve(struct details *details, struct context *context,
				 const struct source_detail *found)
{
	uint32_t count = MIN(found->branch_count, TRACE_MAX_BRANCHES);

	for (uint32_t i = 0; i < count; i++) {
		const struct source_branch *branch = &found->branches[i];
		struct trace_branch *out = &details->branches[i];

		out->from = end_resolve(details, context, branch->from);
		out->to = end_resolve(details, context, branch->to);
		out->cycles = (uint16_t)MIN(branch->cycles, UINT16_MAX);
		out->prediction = prediction_of(branch);
	}
	return count;
}

void details_write(struct details *details, uint32_t cpu, const struct source_sample *sample,
		   const struct source_detail *found)
{
	struct context context = { .sample = sample };
	struct trace_sample *out = resolver_sample(details->resolver, cpu, sample, &context.view);
	struct trace_detail detail = { .sample = out, .branches = details->branches };
	bool is_guest = out->mode == TRACE_MODE_GUEST;
	struct trace_access access;

	if (details->stack_kind != SOURCE_STACKS_NONE)
		stacks_attach(details->stacks, context.view, out, found);
	if (found->access && !is_guest) {
		access = access_resolve(details, &context, cpu, found->access);
		detail.access = &access;
	}
	if (details->stack_kind != SOURCE_STACKS_CALLS && !is_guest)
		detail.nr_branches = branches_resolve(details, &context, found);
	if (detail.access || detail.nr_branches)
		trace_write_detail(details->naming->writer, &detail);
	else
		trace_write_samples(details->naming->writer, out, 1);
}

void details_start(struct details *details, enum source_stacks stack_kind, bool has_accesses)
{
	details->stack_kind = stack_kind;
	if (has_accesses)
		nodes_read(&details->nodes, NODES_SYSTEM);
}

void details_free(struct details *details)
{
	nodes_free(&details->nodes);
}
