// SPDX-License-Identifier: MIT
#include "collect/perf_lookup.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <xxhash.h>

#include "collect/worker.h"

/* File times are coarse: a write within so long of the last one may leave them as they are. */
#define SETTLE_NS (2 * NS_PER_S)
/* Nothing is drained meanwhile, and the default rings hold a little more than this. */
#define PATIENCE_POLLS (2 * NS_PER_S / WORKER_POLL_NS)
#define STALLS_MAX 4

/* It has all that it needs, since it may outlive its caller's interest. */
struct lookup {
	struct job job;
	struct perf_mapping mapping;
	struct held_allowance allowance;

	pthread_mutex_t lock;
	const struct u64map *by_key; /* under the lock; NULL once the caller has given up */

	int failure;
	struct held_file *known, *made;
	uint64_t proof;
	char path[];
};

uint64_t perf_proof_key(const struct perf_mapping *mapping, const struct statx *status,
			bool is_direct)
{
	uint64_t numbers[] = { mapping->device,	    mapping->inode,
			       mapping->generation, is_direct,
			       status->stx_size,    (uint64_t)statx_ns(status->stx_ctime) };
	uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - mapping->time_ns + SETTLE_NS;

	if (statx_ns(status->stx_ctime) > (int64_t)(clock_ns(CLOCK_REALTIME) - age_ns))
		return 0;
	return XXH3_64bits_withSeed(&mapping->build_id, sizeof(mapping->build_id),
				    XXH3_64bits(numbers, sizeof(numbers)));
}

/* The mount is part of the key, so that one container does not keep another's mount busy. */
static int candidate_judge(void *context, int handle, const struct statx *status, bool is_direct)
{
	struct lookup *lookup = context;
	const struct perf_mapping *mapping = &lookup->mapping;
	uint64_t numbers[] = { status->stx_dev_major, status->stx_dev_minor, status->stx_ino,
			       status->stx_mask & STATX_MNT_ID ? status->stx_mnt_id : 0 };
	uint64_t key = XXH3_64bits_withSeed(numbers, sizeof(numbers),
					    XXH3_64bits(mapping->path, strlen(mapping->path)));
	struct held_file seen = { 0 };
	CLEANUP_CLOSE int fd = -1;
	int failure;

	pthread_mutex_lock(&lookup->lock);
	lookup->known = lookup->by_key ? u64map_pointer(lookup->by_key, key) : NULL;
	if (lookup->known)
		seen = *lookup->known;
	pthread_mutex_unlock(&lookup->lock);
	lookup->proof = perf_proof_key(mapping, status, is_direct);
	if (lookup->proof && seen.proof == lookup->proof)
		return 0;

	fd = perf_file_reopen(handle);
	failure = fd < 0 ? -fd : perf_mapping_prove(mapping, fd, status, is_direct);
	if (failure ||
	    (lookup->known && (mapping->is_growing || held_file_is_same(&seen, fd, status, false))))
		return failure;
	lookup->made = held_file_take(mapping, handle, fd, status, &lookup->allowance);
	if (!lookup->made)
		return EMFILE;
	lookup->made->key = key;
	return 0;
}

static void lookup_run(struct job *job)
{
	struct lookup *lookup = container_of(job, struct lookup, job);

	lookup->failure = perf_candidates_offer(&lookup->mapping, candidate_judge, lookup);
}

static void lookup_destroy(struct lookup *lookup)
{
	if (lookup->made)
		held_file_destroy(lookup->made);
	pthread_mutex_destroy(&lookup->lock);
	free(lookup);
}

static void lookup_finish(struct job *job)
{
	struct lookup *lookup = container_of(job, struct lookup, job);

	if (!lookup->by_key)
		lookup_destroy(lookup);
}

/* Forgets the file systems that have answered at last. */
static void stalls_sweep(struct perf_lookups *lookups)
{
	size_t kept = 0;

	vec_for_each(stall, &lookups->stalls) {
		if (worker_collect(stall->worker, 0))
			lookups->stalls.items[kept++] = *stall;
		else
			worker_destroy(stall->worker);
	}
	lookups->stalls.count = kept;
}

static bool device_is_stalled(struct perf_lookups *lookups, dev_t device)
{
	stalls_sweep(lookups);
	vec_for_each(stall, &lookups->stalls)
		if (stall->device == device)
			return true;
	return lookups->stalls.count >= STALLS_MAX;
}

/* Runs it on another thread. False if that takes too long: it is then that thread's to keep. */
static bool lookup_await(struct perf_lookups *lookups, struct lookup *lookup)
{
	lookups->worker = lookups->worker ?: worker_create("sep-open");
	worker_submit(lookups->worker, &lookup->job);
	for (uint64_t polls = 0; polls < PATIENCE_POLLS; polls++)
		if (!worker_collect(lookups->worker, clock_ns(CLOCK_MONOTONIC) + WORKER_POLL_NS))
			return true;
	pthread_mutex_lock(&lookup->lock);
	lookup->by_key = NULL;
	pthread_mutex_unlock(&lookup->lock);
	vec_push(&lookups->stalls,
		 (struct perf_stall){ lookup->mapping.device, TAKE(lookups->worker) });
	return false;
}

int perf_lookup(struct perf_lookups *lookups, const struct perf_mapping *mapping,
		const struct u64map *by_key, const struct held_allowance *allowance,
		struct held_file **found)
{
	size_t path_size = strlen(mapping->path) + 1;
	struct lookup *lookup;
	int failure;

	*found = NULL;
	if (allowance->may_stall && device_is_stalled(lookups, mapping->device))
		return ETIMEDOUT;
	lookup = xcalloc(1, sizeof(*lookup) + path_size);
	lookup->job = (struct job){ .run = lookup_run, .finish = lookup_finish };
	lookup->mapping = *mapping;
	lookup->mapping.path = memcpy(lookup->path, mapping->path, path_size);
	lookup->allowance = *allowance;
	lookup->by_key = by_key;
	pthread_mutex_init(&lookup->lock, NULL);

	if (!allowance->may_stall)
		lookup_run(&lookup->job);
	else if (!lookup_await(lookups, lookup))
		return ETIMEDOUT;
	failure = lookup->failure;
	if (!failure) {
		*found = TAKE(lookup->made) ?: lookup->known;
		(*found)->proof = lookup->proof;
	}
	lookup_destroy(lookup);
	return failure;
}

void perf_lookups_free(struct perf_lookups *lookups)
{
	stalls_sweep(lookups);
	vec_free(&lookups->stalls);
	worker_destroy(TAKE(lookups->worker));
}
