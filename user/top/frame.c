// SPDX-License-Identifier: MIT
#include "top/frame.h"

#include <errno.h>
#include <string.h>

#include "analyze/phrases.h"
#include "output/overview_view.h"
#include "output/plain.h"
#include "output/profile_table.h"

#define SOCKETS_SHOWN 8
/* Notes get at most one in this many of a screen's lines. */
#define NOTES_SHARE 6
/* Around a table's rows: a blank line, its heading, its titles and the rest. */
#define TABLE_EXTRA_LINES 4

static struct error *slice_read(int fd, bool skips_samples, const struct trace_visitor *visitors,
				size_t nr_visitors, struct trace_extent *extent)
{
	const struct trace_reading reading = { fd, "the samples in memory",
					       .skips_samples = skips_samples };

	if (lseek(fd, 0, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s", reading.path);
	return trace_read_with(&reading, visitors, nr_visitors, extent);
}

struct error *top_frame_read(struct top_frame *frame, int fd, enum profile_by by)
{
	struct trace_visitor visitors[2] = { names_visitor(&frame->names) };
	struct error *error = slice_read(fd, true, visitors, 1, &frame->overview.extent);

	if (error)
		return error;
	names_finish(&frame->names);
	frame->profile.request = (struct profile_request){
		.by = by,
		.names = &frame->names,
		.core_types = &frame->overview.core_types,
	};
	visitors[0] = overview_visitor(&frame->overview);
	visitors[1] = profile_visitor(&frame->profile);
	error = slice_read(fd, false, visitors, ARRAY_SIZE(visitors), &frame->overview.extent);
	if (error)
		return error;
	overview_finish(&frame->overview);
	profile_finish(&frame->profile);
	return NULL;
}

void top_frame_free(struct top_frame *frame)
{
	profile_free(&frame->profile);
	names_free(&frame->names);
	overview_free(&frame->overview);
	memset(frame, 0, sizeof(*frame));
}

void frame_lines_add(struct frame_lines *lines, enum line_style style, const char *format, ...)
{
	CLEANUP_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	vec_push(lines, { text_printable(text), style });
}

void frame_lines_free(struct frame_lines *lines)
{
	vec_for_each(line, lines)
		free(line->text);
	vec_free(lines);
}

static void blank_add(struct frame_lines *lines)
{
	vec_push(lines, { xstrdup(""), LINE_PLAIN });
}

static void title_lay(struct frame_lines *lines, const struct overview *overview,
		      const struct top_layout *layout)
{
	CLEANUP_FREE char *target = overview_describe_target(overview);
	CLEANUP_FREE char *method = overview_describe_method(overview);
	const struct top_totals *totals = &layout->totals;
	uint64_t lost = overview->all.totals.lost;

	frame_lines_add(lines, LINE_BOLD, "%ssep top: %s, through %s",
			layout->is_paused ? "[paused] " : "", target, method);
	frame_lines_add(lines, LINE_PLAIN, "Last %s: %s %s, %s lost. In all %s: %s, %s lost.",
			text_duration(overview->duration_ns).text,
			text_count(overview->all.samples).text,
			plural(overview->all.samples, "sample", "samples"),
			lost ? text_count(lost).text : "none",
			text_duration(totals->elapsed_ns).text, text_count(totals->samples).text,
			totals->lost ? text_count(totals->lost).text : "none");
	if (totals->dropped_frames)
		frame_lines_add(lines, LINE_BOLD,
				"Warning: the reader was too slow for %s %s so far.",
				text_count(totals->dropped_frames).text,
				plural(totals->dropped_frames, "frame", "frames"));
}

static struct short_text rate_text(double mb_s)
{
	return isfinite(mb_s) ? text_count((uint64_t)fmin(round(mb_s), 0x1p63)) :
				(struct short_text){ "-" };
}

static void traffic_lay(struct frame_lines *lines, const char *label,
			const struct traffic_summary *summary)
{
	struct traffic mean = traffic_summary_average(summary);

	if (!isfinite(mean.total_mb_s))
		frame_lines_add(lines, LINE_PLAIN, "%s: not counted", label);
	else if (!isfinite(mean.read_mb_s))
		frame_lines_add(lines, LINE_PLAIN, "%s: %s MB/s, peak %s", label,
				rate_text(mean.total_mb_s).text,
				rate_text(traffic_summary_peak(summary).total_mb_s).text);
	else
		frame_lines_add(lines, LINE_PLAIN, "%s: %s MB/s (%s read, %s written), peak %s",
				label, rate_text(mean.total_mb_s).text,
				rate_text(mean.read_mb_s).text, rate_text(mean.write_mb_s).text,
				rate_text(traffic_summary_peak(summary).total_mb_s).text);
}

static void bandwidth_lay(struct frame_lines *lines, const struct overview *overview)
{
	size_t sockets = overview->sockets.count;

	if (!overview->has_bandwidth)
		return;
	traffic_lay(lines, "Machine's memory", &overview->traffic);
	for (size_t i = 0; sockets > 1 && i < MIN(sockets, SOCKETS_SHOWN); i++) {
		CLEANUP_FREE char *label =
			xasprintf("  Socket %u", overview->sockets.items[i].socket);

		traffic_lay(lines, label, &overview->sockets.items[i].traffic);
	}
	if (overview->uncore.left_out && *overview->uncore.left_out)
		frame_lines_add(lines, LINE_PLAIN, "  Left out: %s.", overview->uncore.left_out);
}

static bool warning_is_standing(const struct warning *warning)
{
	static const char *const kinds[] = { "fallback", "timer", "core-types", "multiplexed" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(warning->kind, kinds[i]))
			return true;
	return false;
}

/* What went wrong in this slice goes above the table, and the rest below it. */
static void warnings_lay(struct frame_lines *above, struct frame_lines *below,
			 const struct top_frame *frame, const struct top_layout *layout)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };

	warnings_of_health(&warnings, &frame->overview);
	warnings_of_traffic(&warnings, &frame->overview.traffic);
	warnings_of_names(&warnings, &frame->profile);
	vec_for_each(warning, &warnings) {
		bool is_standing = warning_is_standing(warning);

		/* Plain frames follow the announcement of the fallbacks. */
		if (!strcmp(warning->kind, "empty") || (is_standing && !layout->tells_notes) ||
		    (!strcmp(warning->kind, "fallback") && !layout->height))
			continue;
		if (is_standing || !strcmp(warning->kind, "note") ||
		    !strcmp(warning->kind, "unnamed")) {
			frame_lines_add(below, LINE_DIM, "Note: %s", warning->message);
			continue;
		}
		frame_lines_add(above, LINE_BOLD, "Warning: %s", warning->message);
		if (*warning->remedy)
			frame_lines_add(above, LINE_PLAIN, "         %s", warning->remedy);
	}
	if (layout->why_no_bandwidth && layout->tells_notes)
		frame_lines_add(below, LINE_DIM, "Note: No memory bandwidth: %s.",
				layout->why_no_bandwidth);
}

static void table_lay(struct frame_lines *lines, const struct profile_section *section)
{
	CLEANUP(table_free) struct table table = { 0 };
	CLEANUP_FREE char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	enum line_style style = LINE_TITLES;

	if (!out)
		return;
	profile_tabulate(&table, section);
	profile_table_label(&table, section, false);
	plain_print_table(out, &table);
	fclose(out);
	for (char *rest = text; rest && *rest; style = LINE_PLAIN)
		vec_push(lines, { xstrdup(strsep(&rest, "\n")), style });
}

static void heading_lay(struct frame_lines *lines, const struct top_frame *frame,
			const struct event_overview *event)
{
	const struct overview *overview = &frame->overview;
	uint64_t estimate = overview_estimate(event, event->weight);
	double per_ns = (double)estimate / (double)MAX(overview->duration_ns, 1);
	CLEANUP_FREE char *text = xasprintf("%s by %s", event->event.name,
					    profile_by_words[frame->profile.request.by]);

	if (trace_times_are_uncounted(&event->times))
		phrase_append(&text, ": ", "not counted");
	else if (!event->samples)
		phrase_append(&text, ": ", "no samples");
	else if (estimate != TRACE_UNKNOWN && event->event.flags & TRACE_EVENT_NANOSECONDS)
		phrase_append(&text, ": ", "about %.2f CPUs", per_ns);
	else if (estimate != TRACE_UNKNOWN)
		phrase_append(&text, ": ", "about %s a second",
			      rate_text(per_ns * (double)NS_PER_S).text);
	frame_lines_add(lines, LINE_BOLD, "%s", text);
}

static void event_lay(struct frame_lines *lines, const struct top_frame *frame, uint32_t event,
		      uint64_t limit)
{
	struct profile_section section = {
		.by = frame->profile.request.by,
		.event = frame->overview.events[event],
		.core_types = &frame->overview.core_types,
	};
	struct amount rest = { 0 };

	vec_for_each(row, &frame->profile.rows) {
		if (row->key.event != event)
			continue;
		section.rows = section.rows ?: row;
		if (section.count++ >= limit)
			amount_add(&rest, row->self);
	}
	section.shown = MIN(section.count, limit);
	section.omitted = section.count - section.shown;
	blank_add(lines);
	heading_lay(lines, frame, &section.event);
	if (section.shown)
		table_lay(lines, &section);
	if (section.omitted)
		frame_lines_add(lines, LINE_DIM, "  ... and %s in %s more %s",
				text_share(rest.weight, section.event.weight).text,
				text_count(section.omitted).text,
				plural(section.omitted, "row", "rows"));
}

void top_frame_lay(struct frame_lines *lines, const struct top_frame *frame,
		   const struct top_layout *layout)
{
	CLEANUP(frame_lines_free) struct frame_lines notes = { 0 };
	size_t nr_notes, used;

	title_lay(lines, &frame->overview, layout);
	bandwidth_lay(lines, &frame->overview);
	warnings_lay(lines, &notes, frame, layout);
	nr_notes = layout->height ? MIN(notes.count, layout->height / NOTES_SHARE) : notes.count;
	used = lines->count + TABLE_EXTRA_LINES + nr_notes;
	if (layout->height)
		event_lay(lines, frame, layout->event,
			  MIN(layout->limit, MAX(layout->height, used + 1) - used));
	for (uint32_t i = 0; !layout->height && i < frame->overview.nr_events; i++)
		event_lay(lines, frame, i, layout->limit);
	while (lines->count + nr_notes < layout->height)
		blank_add(lines);
	for (size_t i = 0; i < nr_notes; i++)
		vec_push(lines, { TAKE(notes.items[i].text), notes.items[i].style });
}
