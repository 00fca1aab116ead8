// SPDX-License-Identifier: MIT
/* libdebuginfod brings some thirty libraries with it, so it is loaded only for those who use it. */
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define STALL_NS (30 * NS_PER_S)

struct client;

static struct {
	struct client *client;
	int (*find)(struct client *client, const unsigned char *id, int size, char **path);
	bool loaded, stalled;

	const atomic_bool *stop;
	long progress;
	uint64_t progress_ns;
} fetcher;

bool fetch_is_enabled(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

/* Called at least once a second. Not zero ends the transfer. */
static int fetcher_on_progress(struct client *client, long done, long total)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	(void)client;
	/* Until a server answers, there is no total, and done only counts these calls. */
	if (total > 0 && done != fetcher.progress) {
		fetcher.progress = done;
		fetcher.progress_ns = now_ns;
	}
	if (now_ns - fetcher.progress_ns > STALL_NS && !getenv("DEBUGINFOD_TIMEOUT"))
		fetcher.stalled = true;
	return fetcher.stalled || (fetcher.stop && *fetcher.stop);
}

static void fetcher_load(void)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	void (*watch)(struct client * client, typeof(fetcher_on_progress) *callback);
	struct client *(*begin)(void);

	fetcher.loaded = true;
	if (!library) {
		notice("DEBUGINFOD_URLS is set, but libdebuginfod is not installed.");
		return;
	}
	begin = dlsym(library, "debuginfod_begin");
	watch = dlsym(library, "debuginfod_set_progressfn");
	fetcher.find = dlsym(library, "debuginfod_find_debuginfo");
	if (!begin || !watch || !fetcher.find)
		return;
	fetcher.client = begin();
	if (fetcher.client)
		watch(fetcher.client, fetcher_on_progress);
}

static char *fetch_one(const struct elf_identity *identity)
{
	char *path = NULL;
	int fd;

	if (identity->kind != ELF_IDENTITY_BUILD_ID || fetcher.stalled ||
	    (fetcher.stop && *fetcher.stop))
		return NULL;
	if (!fetcher.loaded)
		fetcher_load();
	if (!fetcher.client)
		return NULL;
	fetcher.progress_ns = clock_ns(CLOCK_MONOTONIC);
	fd = fetcher.find(fetcher.client, identity->bytes, (int)identity->size, &path);
	fetcher.stalled = fetcher.stalled || fd == -ETIME;
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

void fetch_debug_files(const struct elf_identity *identity, const atomic_bool *stop,
		       struct fetched *fetched)
{
	CLEANUP_ELF_FILE struct elf_file file = { 0 };
	struct elf_identity shared;

	fetcher.stop = stop;
	*fetched = (struct fetched){ .debug = fetch_is_enabled() ? fetch_one(identity) : NULL };
	if (fetched->debug)
		error_destroy(elf_file_open(&file, fetched->debug));
	if (file.path && debug_shared_link(&file.image, &shared))
		fetched->shared = fetch_one(&shared);
	fetcher.stop = NULL;
}

void fetched_free(struct fetched *fetched)
{
	free(TAKE(fetched->debug));
	free(TAKE(fetched->shared));
}
