// SPDX-License-Identifier: MIT
/* The columns of what surrounds the samples: the overview, memory traffic, gaps and sheets. */
#include <errno.h>
#include <string.h>

#include "output/overview_view.h"
#include "output/sheet.h"
#include "page/columns.h"

#define ROWS_OF_A_SHEET 100

struct traffic_slice {
	uint64_t counted_ns;
	double total, read; /* MB/s times nanoseconds */
};

static ssize_t column_write(void *column, const char *bytes, size_t size)
{
	buffer_put(column, bytes, size);
	return (ssize_t)size;
}

static FILE *column_open(struct buffer *column)
{
	FILE *out = fopencookie(column, "w", (cookie_io_functions_t){ .write = column_write });

	if (out)
		return out;
	error_report(error_system(errno, "cannot make the page"));
	abort();
}

static void text_print(struct json_printer *printer, const char *key, const char *text)
{
	json_print_cell(printer, key, COLUMN_TEXT, cell_text(text));
}

static void count_print(struct json_printer *printer, const char *key, uint64_t count)
{
	json_print_cell(printer, key, COLUMN_COUNT, cell_measured(count));
}

static void flag_print(struct json_printer *printer, const char *key, bool flag)
{
	json_print_cell(printer, key, COLUMN_FLAG, cell_number(flag));
}

/* Whether a thread that is not seen to wait was running. */
static bool waits_are_whole(const struct page_content *content)
{
	const struct filter *filter = content->request.filter;
	size_t ranges = 0;

	if (!filter)
		return true;
	vec_for_each(term, &filter->terms)
		ranges += term->kind == FILTER_TIME;
	return ranges < 2 && !(filter->kinds & (1U << FILTER_CPU | 1U << FILTER_MODULE));
}

static void streamer_print(struct json_printer *printer, const struct page_streamer *streamer)
{
	text_print(printer, "streamer", streamer->function);
	if (!streamer->function)
		return;
	count_print(printer, "highMbS", (uint64_t)streamer->high_mb_s);
	count_print(printer, "highNs", streamer->high_ns);
	text_print(printer, "streamerHigh", streamer->high_share.text);
	text_print(printer, "streamerLow", streamer->low_share.text);
}

static void about_print(FILE *out, const struct page_content *content,
			const struct page_frame *frame)
{
	const struct overview *overview = frame->overview;
	const struct page_request *request = &content->request;
	const struct reduction *reduction = &content->reduction;
	CLEANUP_FREE char *target = overview_describe_target(overview);
	CLEANUP_FREE char *method = overview_describe_method(overview);
	CLEANUP_FREE char *stacks = overview_describe_stacks(overview, &frame->stack_ends);
	CLEANUP_FREE char *filters =
		request->filter ? filter_describe(request->filter, UINT32_MAX) : NULL;
	struct json_printer printer = { .out = out };

	text_print(&printer, "target", target);
	text_print(&printer, "method", method);
	text_print(&printer, "stacks", stacks);
	text_print(&printer, "filters", filters);
	count_print(&printer, "event",
		    request->event == PAGE_ALL_EVENTS ? TRACE_UNKNOWN : request->event);
	flag_print(&printer, "inlined", frame->shows_inlined);
	flag_print(&printer, "hasStacks", request->has_stacks);
	flag_print(&printer, "seesWakeUps", overview->session.waits != TRACE_WAITS_SWITCHES);
	flag_print(&printer, "waitsAreWhole", waits_are_whole(content));
	count_print(&printer, "fromNs", content->cells.axis.from_ns);
	count_print(&printer, "untilNs", content->cells.axis.until_ns);
	count_print(&printer, "sliceNs", content->cells.axis.slice_ns);
	count_print(&printer, "slices", axis_count(&content->cells.axis));
	count_print(&printer, "least", reduction->least);
	flag_print(&printer, "poolsStacks", reduction->stacks);
	flag_print(&printer, "poolsFunctions", reduction->functions);
	flag_print(&printer, "poolsLines", reduction->lines);
	flag_print(&printer, "poolsTasks", reduction->tasks);
	streamer_print(&printer, &frame->streamer);
	json_print_finish(&printer);
}

static void interval_spread(struct traffic_slice *slices, const struct axis *axis,
			    const struct page_traffic *interval)
{
	uint64_t end_ns = MIN(interval->end_ns, axis->until_ns);

	for (uint64_t at_ns = MAX(interval->start_ns, axis->from_ns); at_ns < end_ns;) {
		struct traffic_slice *slice = &slices[axis_slice(axis, at_ns)];
		uint64_t part_ns = axis->slice_ns - (at_ns - axis->from_ns) % axis->slice_ns;

		part_ns = MIN(part_ns, end_ns - at_ns);
		slice->counted_ns += part_ns;
		slice->total += interval->total_mb_s * (double)part_ns;
		slice->read += interval->read_mb_s * (double)part_ns;
		at_ns += part_ns;
	}
}

static uint64_t rate_round(double sum, uint64_t counted_ns)
{
	return counted_ns ? (uint64_t)llround(fmin(fmax(sum / (double)counted_ns, 0), 1e15)) : 0;
}

static void socket_put(struct buffer *column, const struct page_content *content, uint32_t socket)
{
	const struct axis *axis = &content->cells.axis;
	size_t count = axis_count(axis);
	CLEANUP_FREE struct traffic_slice *slices = xcalloc(count, sizeof(*slices));

	vec_for_each(interval, &content->traffic)
		if (interval->socket == socket)
			interval_spread(slices, axis, interval);
	for (const struct traffic_slice *slice = slices; count; slice++, count--) {
		buffer_put_number(column, slice->counted_ns);
		buffer_put_number(column, rate_round(slice->total, slice->counted_ns));
		buffer_put_number(column, isnan(slice->read) ?
						  0 :
						  rate_round(slice->read, slice->counted_ns) + 1);
	}
}

static int gap_compare(const void *left, const void *right)
{
	const struct trace_gap *a = left, *b = right;

	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : COMPARE(a->start_ns, b->start_ns);
}

/* Gaps of one kind and CPU that are less than a slice apart become one. */
static void gaps_put(struct buffer *column, struct page_content *content)
{
	const struct trace_gap *gaps = content->gaps.items;

	vec_sort(&content->gaps, gap_compare);
	for (size_t first = 0, end; first < content->gaps.count; first = end) {
		struct trace_gap all = gaps[first];

		for (end = first + 1; end < content->gaps.count; end++) {
			if (gaps[end].cause != all.cause || gaps[end].cpu != all.cpu ||
			    gaps[end].start_ns >=
				    figure_add(all.end_ns, content->cells.axis.slice_ns))
				break;
			all.end_ns = MAX(all.end_ns, gaps[end].end_ns);
			all.count = figure_add(all.count, gaps[end].count);
		}
		buffer_put_number(column, all.cause);
		buffer_put_number(column, all.cpu == TRACE_ALL_CPUS ? 0 : (uint64_t)all.cpu + 1);
		buffer_put_number(column, all.start_ns);
		buffer_put_number(column, all.end_ns - all.start_ns);
		buffer_put_number(column, all.count == TRACE_UNKNOWN ? 0 : all.count);
		buffer_put_number(column, end - first);
	}
}

static void sheet_put(struct buffer *column, enum insight insight, const struct insights *insights)
{
	CLEANUP_FCLOSE FILE *out = column_open(column);
	CLEANUP(sheet_free) struct sheet sheet = { 0 };
	struct json_printer printer = { .out = out };

	sheet_fill(&sheet, insight, insights, &(struct sheet_request){ .limit = ROWS_OF_A_SHEET });
	warnings_print_json(&printer, &sheet.warnings);
	sheet_print_json(&printer, &sheet);
	json_print_finish(&printer);
}

static void sheets_put(struct buffer *columns, const struct page_frame *frame)
{
	for (enum insight insight = 0; insight < NR_INSIGHTS; insight++) {
		const char *word = insight_texts[insight].word;

		if (frame->insights->wanted & INSIGHT_BIT(insight))
			sheet_put(&columns[DATA_TOPDOWN + insight], insight, frame->insights);
		if (insight == frame->first_sheet)
			buffer_put(&columns[DATA_SHEET], word, strlen(word));
	}
}

void columns_put_setting(struct buffer *columns, struct page_content *content,
			 const struct page_frame *frame)
{
	CLEANUP_FCLOSE FILE *info = column_open(&columns[DATA_INFO]);
	CLEANUP_FCLOSE FILE *about = column_open(&columns[DATA_ABOUT]);

	overview_print_json(info, frame->overview, &frame->warnings);
	about_print(about, content, frame);
	vec_for_each(socket, &frame->overview->sockets)
		socket_put(&columns[DATA_TRAFFIC], content, socket->socket);
	gaps_put(&columns[DATA_GAP], content);
	if (frame->insights)
		sheets_put(columns, frame);
}
