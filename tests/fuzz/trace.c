// SPDX-License-Identifier: MIT
/*
 * A trace's records, through the reader, the analysis and each output.
 *
 * The first byte chooses a command. Then come blocks as tools/trace-bodies prints them, which are
 * compressed and given their checksums here. The top bit of a kind leaves a gap before its block.
 */
#include "cli/commands.h"
#include "fuzz.h"
#include "trace/block_writer.h"
#include "util/vec.h"

#define AFTER_GAP 0x80

static const char *const commands[] = {
	"info",
	"info --format json",
	"report",
	"report --format json",
	"report --format csv --by module",
	"report --format folded",
	"report --tree",
	"report --callers serve --format json",
	"report --callees main",
	"report --by line --format json",
	"report --by thread --cpu 0-2",
	"report --by task --format csv",
	"report --by container --time 0-1",
	"report --by cpu --sort total",
	"report --bandwidth",
	"report --bandwidth --format json",
	"report --by core-type",
	"report --waits --time 0-1",
	"report --waits --tree --by host",
	"report --format html",
	"dump --inline",
	"dump --format json",
	"export --to pprof",
	"export --to speedscope",
	"export --to firefox",
	"export --to profgen",
	"report --memory --by line",
	"report --by cache-line --format csv",
	"report --memory --format json --cpu 0",
	"report --branches --by thread",
	"report --branches --format json",
	"report --topdown --wide",
	"report --topdown --format json --by cpu",
	"report --metrics --format csv",
};

static int command_run(int count, char **words)
{
	if (!strcmp(words[0], "info"))
		return command_info(count, words);
	if (!strcmp(words[0], "dump"))
		return command_dump(count, words);
	if (!strcmp(words[0], "export"))
		return command_export(count, words);
	return command_report(count, words);
}

static void blocks_write(int fd, const uint8_t *at, const uint8_t *end)
{
	CLEANUP(block_writer_free) struct block_writer out;

	block_writer_init(&out, fd, "input");
	out.trace_id = 1;
	while (end - at > BLOCK_MARKER_SIZE) {
		const uint8_t kind = at[BLOCK_MARKER_SIZE], *body = at + BLOCK_MARKER_SIZE + 1;

		at = memmem(body, (size_t)(end - body), BLOCK_MARKER, BLOCK_MARKER_SIZE) ?: end;
		out.sequence += !!(kind & AFTER_GAP);
		block_begin(&out, (size_t)(at - body));
		block_end(&out, kind & ~AFTER_GAP, body, (size_t)(at - body));
	}
	assert(!block_writer_error(&out));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP_CLOSE int fd = memfd_create("trace", MFD_CLOEXEC);
	CLEANUP_FREE char *line = NULL;
	char *words[8] = { NULL };
	int count = 0, status;

	if (!size)
		return 0;
	blocks_write(fd, data + 1, data + size);
	line = xasprintf("%s /proc/self/fd/%d", commands[data[0] % ARRAY_SIZE(commands)], fd);
	for (char *rest = line; rest;)
		words[count++] = strsep(&rest, " ");
	assert(words[0]);
	status = command_run(count, words);
	assert(status >= STATUS_OK && status <= STATUS_INCOMPLETE);
	return 0;
}
