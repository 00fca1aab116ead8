// SPDX-License-Identifier: MIT
#include "trace/joiner.h"

#include "trace/sample_decoder.h"
#include "util/u64map.h"

/*
 * Tickets in no order would have every block read again for every other. Work is counted in bytes
 * and samples looked at, and may be this many times what was held, plus a fixed allowance.
 */
#define WORK_FACTOR 256
#define WORK_ALLOWANCE (UINT64_C(1) << 30)

/* Blocks of samples are joined in groups, so that a later block is read once for many of them. */
#define GROUP_BYTES (32U << 20)
#define GROUP_BLOCKS 1024
/* A small group will do if it needs only a few later blocks for each of its own. */
#define SMALL_GROUP_BYTES (1U << 20)
#define FEW_LATER_BLOCKS 4

#define BATCH_SAMPLES 8192
#define BATCH_FRAMES (1U << 18)

struct held {
	struct shelf_place place;
	uint64_t lowest, highest; /* tickets */
	uint64_t highest_so_far; /* of the later blocks up to this one, once they are sorted */
};

struct member {
	const struct held *held;
	struct buffer body;
	struct sample_decoder decoded;
};

/* Joined samples on their way to the visitors. Neither stacks nor frames ever move. */
struct batch {
	struct trace_sample samples[BATCH_SAMPLES];
	struct trace_stack stacks[BATCH_SAMPLES];
	struct trace_frame frames[BATCH_FRAMES];
	uint32_t count, nr_frames;
};

struct joiner {
	const struct trace_visitor *visitors;
	size_t nr_visitors;
	struct shelf shelf;
	ZSTD_DCtx *zstd;
	VEC(struct held) waiting, later;
	uint64_t work, work_limit;

	VEC(struct member) group;
	uint64_t lowest, highest; /* of its tickets */
	const struct held *loaded; /* the later block that the next three describe */
	struct buffer later_body;
	struct stack_decoder rests;
	struct u64map rest_by_ticket;

	struct batch *batch;
	struct u64map stack_by_parts;
};

struct joiner *joiner_create(int fd, const char *path, ZSTD_DCtx *zstd,
			     const struct trace_visitor *visitors, size_t nr_visitors)
{
	struct joiner *joiner = xcalloc(1, sizeof(*joiner));

	shelf_init(&joiner->shelf, fd, path);
	joiner->zstd = zstd;
	joiner->visitors = visitors;
	joiner->nr_visitors = nr_visitors;
	joiner->work_limit = WORK_ALLOWANCE;
	return joiner;
}

void joiner_destroy(struct joiner *joiner)
{
	if (!joiner)
		return;
	u64map_free(&joiner->stack_by_parts);
	free(joiner->batch);
	u64map_free(&joiner->rest_by_ticket);
	stack_decoder_free(&joiner->rests);
	vec_free(&joiner->later_body);
	vec_free(&joiner->group);
	vec_free(&joiner->later);
	vec_free(&joiner->waiting);
	shelf_free(&joiner->shelf);
	free(joiner);
}

void joiner_hold(struct joiner *joiner, const struct block *block,
		 const struct stack_decoder *stacks)
{
	struct held held = { .place = shelf_put(&joiner->shelf, block),
			     .lowest = stacks->lowest_ticket,
			     .highest = stacks->highest_ticket };

	joiner->work_limit += (uint64_t)WORK_FACTOR * block->body_size;
	if (block->kind == BLOCK_SAMPLES)
		vec_push(&joiner->waiting, held);
	else
		vec_push(&joiner->later, held);
}

static void sorted_deliver(const struct trace_visitor *visitors, size_t nr_visitors,
			   const struct trace_sample *samples, size_t count, size_t nr_waits)
{
	for (const struct trace_visitor *visitor = visitors; nr_visitors--; visitor++) {
		if (visitor->samples && count > nr_waits)
			visitor->samples(visitor->context, samples + nr_waits, count - nr_waits);
		if (visitor->waits && nr_waits)
			visitor->waits(visitor->context, samples, nr_waits);
	}
}

void samples_deliver(const struct trace_visitor *visitors, size_t nr_visitors,
		     const struct trace_sample *samples, size_t count, bool may_have_waits)
{
	CLEANUP_FREE struct trace_sample *sorted = NULL;
	size_t nr_waits = 0;

	for (size_t i = 0; may_have_waits && i < count; i++)
		nr_waits += samples[i].event >= TRACE_WAIT_BLOCKED;
	if (nr_waits && nr_waits < count) {
		size_t next[2] = { nr_waits, 0 };

		sorted = xreallocarray(NULL, count, sizeof(*sorted));
		for (size_t i = 0; i < count; i++)
			sorted[next[samples[i].event >= TRACE_WAIT_BLOCKED]++] = samples[i];
	}
	sorted_deliver(visitors, nr_visitors, sorted ?: samples, count, nr_waits);
}

static void batch_deliver(struct joiner *joiner)
{
	struct batch *batch = joiner->batch;

	if (batch->count)
		samples_deliver(joiner->visitors, joiner->nr_visitors, batch->samples, batch->count,
				true);
	batch->count = batch->nr_frames = 0;
	u64map_clear(&joiner->stack_by_parts);
}

static struct trace_stack stack_join(struct batch *batch, const struct trace_stack *first,
				     const struct trace_stack *rest)
{
	struct trace_frame *frames = &batch->frames[batch->nr_frames];
	struct trace_stack joined = *first;
	uint32_t taken;

	joined.index = batch->count;
	if (!rest)
		return joined;
	taken = MIN(rest->count, TRACE_MAX_FRAMES - first->count);
	memcpy(frames, first->frames, first->count * sizeof(*frames));
	memcpy(frames + first->count, rest->frames, taken * sizeof(*frames));
	joined.frames = frames;
	joined.count += taken;
	joined.end = taken < rest->count ? TRACE_STACK_TOO_DEEP : rest->end;
	batch->nr_frames += joined.count;
	return joined;
}

/* rest is NULL for a sample that stays as it is. */
static void batch_add(struct joiner *joiner, const struct trace_sample *sample,
		      const struct trace_stack *rest)
{
	struct batch *batch = joiner->batch;

	if (batch->count == BATCH_SAMPLES || batch->nr_frames > BATCH_FRAMES - TRACE_MAX_FRAMES)
		batch_deliver(joiner);
	batch->samples[batch->count] = *sample;
	if (sample->stack) {
		uint64_t parts =
			(uint64_t)sample->stack->index << 32 | (rest ? rest->index : STACK_ABSENT);
		struct u64map_entry *known = u64map_insert(&joiner->stack_by_parts, parts);
		struct trace_stack *stack = &batch->stacks[batch->count];

		*stack = known->pointer ? *(struct trace_stack *)known->pointer :
					  stack_join(batch, sample->stack, rest);
		stack->ticket = rest ? 0 : sample->stack->ticket;
		known->pointer = stack;
		batch->samples[batch->count].stack = stack;
	}
	batch->count++;
}

static bool later_load(struct joiner *joiner, const struct held *later)
{
	if (joiner->loaded == later)
		return true;
	/* The batch points to the mappings of the block that is loaded now. */
	batch_deliver(joiner);
	joiner->loaded = NULL;
	if (!shelf_get(&joiner->shelf, &later->place, joiner->zstd, &joiner->later_body) ||
	    !stack_decoder_run(&joiner->rests, cursor_over(&joiner->later_body), true))
		return false;
	u64map_free(&joiner->rest_by_ticket);
	vec_for_each(rest, &joiner->rests.entries)
		u64map_insert(&joiner->rest_by_ticket, rest->ticket)->pointer = rest;
	joiner->loaded = later;
	joiner->work += later->place.body_size + joiner->rests.paths.count;
	return true;
}

/* Passes on the samples whose rest is in the loaded block, and keeps the others. */
static void samples_join(struct joiner *joiner, struct sample_decoder *decoded)
{
	size_t kept = 0;

	joiner->work += decoded->samples.count + 1;
	vec_for_each(sample, &decoded->samples) {
		const struct trace_stack *rest = NULL;

		if (sample->stack && sample->stack->end == TRACE_STACK_PENDING)
			rest = u64map_pointer(&joiner->rest_by_ticket, sample->stack->ticket);
		if (rest)
			batch_add(joiner, sample, rest);
		else
			decoded->samples.items[kept++] = *sample;
	}
	decoded->samples.count = kept;
}

/* The later blocks whose tickets may meet the group's begin at *at. Returns where they end. */
static size_t group_range(const struct joiner *joiner, size_t *at)
{
	*at = joiner->lowest ? vec_count_upto(&joiner->later, highest_so_far, joiner->lowest - 1) :
			       0;
	return MAX(vec_count_upto(&joiner->later, lowest, joiner->highest), *at);
}

static bool group_is_full(const struct joiner *joiner, size_t bytes)
{
	size_t at, end = group_range(joiner, &at);

	return bytes >= (end - at <= FEW_LATER_BLOCKS * joiner->group.count ? SMALL_GROUP_BYTES :
									      GROUP_BYTES);
}

/* Decodes waiting blocks from the first on, until the group is full. Returns how many. */
static size_t group_load(struct joiner *joiner, size_t first)
{
	size_t most = MIN(joiner->waiting.count - first, GROUP_BLOCKS), bytes = 0, count = 0;
	uint32_t nr_stacks = 0;

	joiner->lowest = UINT64_MAX;
	joiner->highest = 0;
	for (; count < most && !group_is_full(joiner, bytes); count++) {
		struct member member = { .held = &joiner->waiting.items[first + count] };
		struct sample_decoder *decoded = &member.decoded;

		if (!shelf_get(&joiner->shelf, &member.held->place, joiner->zstd, &member.body) ||
		    !sample_decoder_run(decoded, cursor_over(&member.body)))
			decoded->samples.count = 0;
		/* Indexes must differ throughout the group. */
		vec_for_each(stack, &decoded->stacks.entries)
			stack->index += nr_stacks;
		nr_stacks += (uint32_t)decoded->stacks.entries.count;
		bytes += sizeof(member) + member.body.count + sample_decoder_bytes(decoded);
		vec_push(&joiner->group, member);
		joiner->lowest = MIN(joiner->lowest, member.held->lowest);
		joiner->highest = MAX(joiner->highest, member.held->highest);
	}
	return count;
}

static void group_join(struct joiner *joiner)
{
	size_t at, end = group_range(joiner, &at);

	for (; at < end && joiner->work <= joiner->work_limit; at++) {
		const struct held *later = &joiner->later.items[at];

		joiner->work += joiner->group.count;
		vec_for_each(member, &joiner->group)
			if (later->lowest <= member->held->highest &&
			    later->highest >= member->held->lowest && later_load(joiner, later))
				samples_join(joiner, &member->decoded);
	}
}

static void group_release(struct joiner *joiner)
{
	vec_for_each(member, &joiner->group)
		vec_for_each(sample, &member->decoded.samples)
			batch_add(joiner, sample, NULL);
	batch_deliver(joiner);
	vec_for_each(member, &joiner->group) {
		sample_decoder_free(&member->decoded);
		vec_free(&member->body);
	}
	joiner->group.count = 0;
}

static int held_compare(const void *left, const void *right)
{
	const struct held *a = left, *b = right;

	return COMPARE(a->lowest, b->lowest) ?: COMPARE(a->place.offset, b->place.offset);
}

struct error *joiner_deliver(struct joiner *joiner)
{
	uint64_t highest = 0;

	if (!joiner->waiting.count)
		return NULL;
	if (!joiner->batch)
		joiner->batch = xcalloc(1, sizeof(*joiner->batch));
	vec_sort(&joiner->later, held_compare);
	vec_for_each(later, &joiner->later) {
		highest = MAX(highest, later->highest);
		later->highest_so_far = highest;
	}
	for (size_t done = 0; done < joiner->waiting.count;) {
		done += group_load(joiner, done);
		group_join(joiner);
		group_release(joiner);
		if (joiner->work > joiner->work_limit)
			return error_remedy(
				error_create("the stacks of %s are too scattered to join",
					     joiner->shelf.path),
				"The program that wrote it must give rising tickets.");
	}
	joiner->waiting.count = 0;
	return TAKE(joiner->shelf.error);
}
