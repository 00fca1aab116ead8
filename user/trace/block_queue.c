// SPDX-License-Identifier: MIT
#include "trace/block_queue.h"

#include <pthread.h>
#include <sched.h>

#include "trace/shelf.h"

/* One thread adds up what these decode, and more of them would only wait for it. */
#define HELPERS_MAX 7
#define ENTRIES 32
/* A smaller body is decoded sooner than another thread is woken. */
#define SHARED_BODY_BYTES (32U << 10)

enum entry_state {
	ENTRY_DONE,
	ENTRY_WAITING,
	ENTRY_TAKEN
};

struct entry {
	struct queued_block queued;
	struct buffer payload;
	enum entry_state state;
};

struct helper {
	struct block_queue *queue;
	pthread_t thread;
	ZSTD_DCtx *zstd;
};

struct block_queue {
	ZSTD_DCtx *zstd;
	size_t wanted_helpers, nr_helpers;
	struct helper helpers[HELPERS_MAX];
	struct decoded_samples decoded[HELPERS_MAX + 1];
	VEC(struct decoded_samples *) idle;

	pthread_mutex_t lock; /* for the counts and the states */
	pthread_cond_t pushed, finished;
	size_t popped, count; /* for ever */
	bool ending;
	struct entry entries[ENTRIES];
};

/* Decodes the oldest block that waits, without the lock. False if there is none. */
static bool queue_work(struct block_queue *queue, ZSTD_DCtx *zstd)
{
	for (size_t i = queue->popped; i < queue->count; i++) {
		struct entry *entry = &queue->entries[i % ENTRIES];
		const struct block *block = &entry->queued.block;
		struct decoded_samples *out = entry->queued.samples;

		if (entry->state != ENTRY_WAITING)
			continue;
		entry->state = ENTRY_TAKEN;
		pthread_mutex_unlock(&queue->lock);
		out->is_sound =
			payload_decompress(zstd, block->payload, block->body_size, &out->body) &&
			sample_decoder_run(&out->decoder, cursor_over(&out->body));
		pthread_mutex_lock(&queue->lock);
		entry->state = ENTRY_DONE;
		pthread_cond_signal(&queue->finished);
		return true;
	}
	return false;
}

static void *helper_main(void *argument)
{
	const struct helper *helper = argument;
	struct block_queue *queue = helper->queue;

	pthread_setname_np(pthread_self(), "sep-decode");
	pthread_mutex_lock(&queue->lock);
	while (!queue->ending)
		if (!queue_work(queue, helper->zstd))
			pthread_cond_wait(&queue->pushed, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

/* Without it, the work only takes longer. */
static void helper_start(struct block_queue *queue)
{
	struct helper *helper = &queue->helpers[queue->nr_helpers];

	*helper = (struct helper){ .queue = queue, .zstd = ZSTD_createDCtx() };
	if (helper->zstd && !pthread_create(&helper->thread, NULL, helper_main, helper)) {
		vec_push(&queue->idle, &queue->decoded[++queue->nr_helpers]);
		return;
	}
	ZSTD_freeDCtx(helper->zstd);
	queue->wanted_helpers = queue->nr_helpers;
}

static size_t cores_count(void)
{
	cpu_set_t allowed;

	/* That fails where there are more CPUs than the set holds. */
	return sched_getaffinity(0, sizeof(allowed), &allowed) ? CPU_SETSIZE :
								 (size_t)CPU_COUNT(&allowed);
}

struct block_queue *block_queue_create(ZSTD_DCtx *zstd)
{
	struct block_queue *queue = xcalloc(1, sizeof(*queue));

	queue->zstd = zstd;
	queue->wanted_helpers = MIN(cores_count() - 1, HELPERS_MAX);
	vec_push(&queue->idle, &queue->decoded[0]);
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->pushed, NULL);
	pthread_cond_init(&queue->finished, NULL);
	return queue;
}

void block_queue_destroy(struct block_queue *queue)
{
	if (!queue)
		return;
	pthread_mutex_lock(&queue->lock);
	queue->ending = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->pushed);
	for (size_t i = 0; i < queue->nr_helpers; i++) {
		pthread_join(queue->helpers[i].thread, NULL);
		ZSTD_freeDCtx(queue->helpers[i].zstd);
	}
	for (size_t i = 0; i < ARRAY_SIZE(queue->decoded); i++) {
		sample_decoder_free(&queue->decoded[i].decoder);
		vec_free(&queue->decoded[i].body);
	}
	for (size_t i = 0; i < ENTRIES; i++)
		vec_free(&queue->entries[i].payload);
	vec_free(&queue->idle);
	pthread_cond_destroy(&queue->finished);
	pthread_cond_destroy(&queue->pushed);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}

bool block_queue_has_room(const struct block_queue *queue)
{
	return queue->idle.count && queue->count - queue->popped < ENTRIES;
}

void block_queue_push(struct block_queue *queue, const struct block *block, uint64_t end_offset,
		      bool decode_samples)
{
	struct entry *entry = &queue->entries[queue->count % ENTRIES];
	bool is_shared = decode_samples && block->body_size >= SHARED_BODY_BYTES;

	entry->payload.count = 0;
	buffer_put(&entry->payload, block->payload.at, block->payload.left);
	entry->queued = (struct queued_block){ *block, end_offset, NULL };
	entry->queued.block.payload = cursor_over(&entry->payload);
	if (decode_samples)
		entry->queued.samples = queue->idle.items[--queue->idle.count];
	if (is_shared && queue->nr_helpers < queue->wanted_helpers)
		helper_start(queue);
	pthread_mutex_lock(&queue->lock);
	entry->state = decode_samples ? ENTRY_WAITING : ENTRY_DONE;
	queue->count++;
	pthread_mutex_unlock(&queue->lock);
	if (is_shared)
		pthread_cond_signal(&queue->pushed);
}

const struct queued_block *block_queue_pop(struct block_queue *queue)
{
	struct entry *entry = &queue->entries[queue->popped % ENTRIES];

	if (queue->popped == queue->count)
		return NULL;
	pthread_mutex_lock(&queue->lock);
	while (entry->state != ENTRY_DONE)
		if (!queue_work(queue, queue->zstd))
			pthread_cond_wait(&queue->finished, &queue->lock);
	queue->popped++;
	pthread_mutex_unlock(&queue->lock);
	if (entry->queued.samples)
		vec_push(&queue->idle, entry->queued.samples);
	return &entry->queued;
}
