// SPDX-License-Identifier: MIT
#include "cli/progress.h"

#include "util/terminal.h"
#include "util/text.h"

#define DELAY_NS (250 * NS_PER_MS)
#define INTERVAL_NS (100 * NS_PER_MS)

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	static const char bar[] = "##############################";
	struct progress *progress = context;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), total = progress->total_bytes;
	double done = total ? (double)MIN(progress->extent->bytes, total) / (double)total : 0;
	int width = sizeof(bar) - 1;

	(void)samples;
	progress->samples += count;
	if (now_ns < progress->due_ns)
		return;
	progress->due_ns = now_ns + INTERVAL_NS;
	progress->is_shown = true;
	if (total)
		terminal_show_status("sep: [%-*.*s] %3d%%, %s samples", width, (int)(done * width),
				     bar, (int)(done * 100), text_count(progress->samples).text);
	else
		terminal_show_status("sep: %s samples", text_count(progress->samples).text);
}

struct trace_visitor progress_visitor(struct progress *progress)
{
	progress->due_ns = clock_ns(CLOCK_MONOTONIC) + DELAY_NS;
	return (struct trace_visitor){ .context = progress, .samples = on_samples };
}

void progress_hide(const struct progress *progress)
{
	if (progress->is_shown)
		terminal_hide_status();
}
