// SPDX-License-Identifier: MIT
/* The Firefox Profiler's processed format, of which it upgrades any version. Tables are columns. */
#include "export/firefox.h"

#define PROCESSED_VERSION 56
#define GECKO_VERSION 31
static const char *const categories[][2] = {
	[CATEGORY_OTHER] = { "Other", "grey" },	    [CATEGORY_USER] = { "User", "yellow" },
	[CATEGORY_KERNEL] = { "Kernel", "orange" }, [CATEGORY_JIT] = { "JIT", "green" },
	[CATEGORY_WAIT] = { "Wait", "blue" },
};

/* A function has one file here, so a line of another is left out. */
static uint32_t frame_of(void *context, const struct capture_line *line)
{
	struct firefox *fox = context;
	bool fits = line->file == fox->capture->files.items[line->function];

	return numbering_find(&fox->frames,
			      (uint64_t)line->function << 32 | (fits ? line->line : 0));
}

static int gap_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The one that was asked for; else the median between two samples of a thread. */
static uint64_t interval_find(const struct firefox *fox, const struct capture_tracks *tracks)
{
	const struct trace_event *event = selection_event(fox->capture->selection, fox->job->event);
	VEC(uint64_t) gaps = { 0 };
	uint64_t interval_ns;

	if (event->frequency_hz)
		return NS_PER_S / event->frequency_hz;
	if (event->period && event->flags & TRACE_EVENT_NANOSECONDS)
		return event->period;
	vec_for_each(track, tracks)
		for (size_t i = 1; track->event == fox->job->event && i < track->count; i++)
			vec_push(&gaps, track->samples[i].time_ns - track->samples[i - 1].time_ns);
	vec_sort(&gaps, gap_compare);
	interval_ns = gaps.count ? gaps.items[gaps.count / 2] : NS_PER_MS;
	vec_free(&gaps);
	return interval_ns;
}

static void facts_print(const struct firefox *fox)
{
	text_print(fox,
		   ",\"extra\":[{\"label\":\"sep\",\"entries\":[{\"label\":\"Event\","
		   "\"format\":\"string\",\"value\":",
		   selection_event(fox->capture->selection, fox->job->event)->name);
	vec_for_each(warning, fox->job->warnings)
		text_print(fox, "},{\"label\":\"Warning\",\"format\":\"string\",\"value\":",
			   warning->message);
	fputs("}]}]", fox->out);
}

/* Without it the profiler would hide whatever lies after the last sample. */
static uint64_t end_find(const struct firefox *fox)
{
	uint64_t end_ns = fox->overview->session.start_ns;

	if (fox->overview->duration_ns != TRACE_UNKNOWN)
		end_ns = figure_add(end_ns, fox->overview->duration_ns);
	vec_for_each(sample, &fox->capture->samples) {
		uint64_t length_ns =
			event_is_wait(sample->event) ? sample->weight : fox->interval_ns;

		end_ns = MAX(end_ns, figure_add(sample->time_ns, length_ns));
	}
	return MIN(end_ns, TRACE_UNKNOWN - 1);
}

static void meta_print(const struct firefox *fox)
{
	const struct trace_session *session = &fox->overview->session;

	fprintf(fox->out,
		"{\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d,\"processType\":0,"
		"\"stackwalk\":%d,\"symbolicated\":true,\"symbolicationNotSupported\":true,"
		"\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
		"\"importedFrom\":\"sep " SEP_VERSION "\",\"interval\":",
		GECKO_VERSION, PROCESSED_VERSION, overview_has_stacks(fox->overview));
	length_print(fox, fox->interval_ns);
	fputs(",\"startTime\":", fox->out);
	length_print(fox, session->start_unix_ns);
	fputs(",\"profilingStartTime\":0,\"profilingEndTime\":", fox->out);
	time_print(fox, end_find(fox));
	text_print(fox, ",\"product\":", fox->job->title);
	text_print(fox, ",\"oscpu\":", session->kernel);
	text_print(fox, ",\"CPUName\":", session->cpu_model);
	if (event_is_cpu_time(fox))
		fputs(",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}",
		      fox->out);
	COLUMN(fox, "categories", ARRAY_SIZE(categories),
	       fprintf(fox->out, "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
		       categories[i][0], categories[i][1]));
	fputs(",\"markerSchema\":[{\"name\":\"Wait\",\"fields\":[],"
	      "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]},"
	      "{\"name\":\"Moment\",\"tableLabel\":\"{marker.data.text}\","
	      "\"fields\":[{\"key\":\"text\",\"label\":\"Text\",\"format\":\"string\"}],"
	      "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]}]",
	      fox->out);
	facts_print(fox);
	fputc('}', fox->out);
}

/* The profiler takes libraries with one name and id for the same. */
static void library_print(const struct firefox *fox, const struct module *module)
{
	text_print(fox, "\n{\"arch\":\"x86_64\",\"codeId\":null,\"name\":", module->name);
	text_print(fox, ",\"debugName\":", module->name);
	text_print(fox, ",\"path\":", module->path ?: module->name);
	text_print(fox, ",\"debugPath\":", module->path ?: module->name);
	fprintf(fox->out, ",\"breakpadId\":\"%033" PRIX64 "\"}", module->id);
}

static void firefox_free(struct firefox *fox)
{
	vec_free(&fox->path);
	u64map_free(&fox->tid_lives);
	u64map_free(&fox->pid_lives);
	free(fox->labels);
	string_pool_free(&fox->pool);
	numbering_free(&fox->libraries);
	numbering_free(&fox->strings);
	numbering_free(&fox->frames);
	free(fox->nodes);
	call_tree_free(&fox->tree);
}

struct error *firefox_export(const struct export_job *job)
{
	struct capture *capture = job->capture;
	CLEANUP(firefox_free)
	struct firefox fox = { job, capture, capture->selection->overview, .out = job->out };
	struct capture_tracks tracks = capture_split(capture);

	fox.labels = xcalloc(capture->functions.rows.count + 1, sizeof(*fox.labels));
	fox.nodes = capture_unfold(capture, &fox.tree, frame_of, &fox);
	fox.interval_ns = MAX(interval_find(&fox, &tracks), NS_PER_US);
	meta_print(&fox);
	fputs(",\n\"threads\":[", fox.out);
	for (size_t i = 0; i < tracks.count && !ferror(fox.out);)
		i = firefox_thread_print(&fox, &tracks, i);
	fputc(']', fox.out);
	COLUMN(&fox, "libs", fox.libraries.keys.count,
	       library_print(&fox, module_of(fox.libraries.keys.items[i])));
	fputs(",\n\"shared\":{\"stringArray\":[", fox.out);
	for (size_t i = 0; i < fox.strings.keys.count; i++)
		text_print(&fox, json_text_comma(i),
			   (const char *)(uintptr_t)fox.strings.keys.items[i]);
	fputs("]}}\n", fox.out);
	vec_free(&tracks);
	return NULL;
}
