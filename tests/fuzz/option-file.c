// SPDX-License-Identifier: MIT
/* The file of emon's -i, whose words are then taken for a list of events in SEP's syntax. */
#include "compat/event_text.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP_CLOSE int fd = fuzz_file(data, size);
	CLEANUP_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	CLEANUP_WORDS struct words words = { 0 };
	CLEANUP_WORDS struct words line = { 0 };
	size_t taken;

	if (!fuzz_passed(words_read(&words, path)) || !words.count)
		return 0;
	assert(!words.items[words.count]);
	if (fuzz_passed(event_text_translate(&line, words.items[0], words.items + 1, &taken)))
		assert(taken < words.count && line.count && line.count % 2 == 0);
	return 0;
}
