// SPDX-License-Identifier: MIT
#include "output/bandwidth_live.h"

#include <inttypes.h>

#include "count/units.h"
#include "output/csv.h"
#include "output/overview_view.h"
#include "output/plain.h"

/* Wide enough for "999,999.99" and a whole bar, so that the columns stay where they are. */
#define FIGURE_WIDTH 10
#define TIME_WIDTH 8

_Static_assert(MEMORY_ALL == TRAFFIC_ALL, "a part's place is printed as it is");

enum {
	SHOWN_TIME,
	SHOWN_SOCKET,
	SHOWN_CHANNEL,
	SHOWN_READ,
	SHOWN_READ_BAR,
	SHOWN_WRITE,
	SHOWN_WRITE_BAR,
	SHOWN_TOTAL,
	SHOWN_TOTAL_BAR,
	SHOWN_REMARK,

	FIELD_KIND,
	FIELD_TIME,
	FIELD_DURATION,
	FIELD_SOCKET,
	FIELD_CHANNEL,
	FIELD_TOTAL,
	FIELD_READ,
	FIELD_WRITE,
	FIELD_STATE,
	FIELD_COUNTED,
	NR_COLUMNS,
};

static const struct column columns[NR_COLUMNS] = {
	[SHOWN_TIME] = { NULL, "Time", COLUMN_FIGURE },
	[SHOWN_SOCKET] = { NULL, "Socket", COLUMN_FIGURE },
	[SHOWN_CHANNEL] = { NULL, "Channel", COLUMN_FIGURE },
	[SHOWN_READ] = { NULL, "Read", COLUMN_REAL },
	[SHOWN_READ_BAR] = { NULL, NULL, COLUMN_BAR },
	[SHOWN_WRITE] = { NULL, "Write", COLUMN_REAL },
	[SHOWN_WRITE_BAR] = { NULL, NULL, COLUMN_BAR },
	[SHOWN_TOTAL] = { NULL, "Total", COLUMN_REAL },
	[SHOWN_TOTAL_BAR] = { NULL, NULL, COLUMN_BAR },
	[SHOWN_REMARK] = { NULL, NULL, COLUMN_TEXT },
	[FIELD_KIND] = { "kind", NULL, COLUMN_TEXT },
	[FIELD_TIME] = { "time_ns", NULL, COLUMN_COUNT },
	[FIELD_DURATION] = { "duration_ns", NULL, COLUMN_COUNT },
	[FIELD_SOCKET] = { "socket", NULL, COLUMN_ID },
	[FIELD_CHANNEL] = { "channel", NULL, COLUMN_ID },
	[FIELD_TOTAL] = { "total_mb_s", NULL, COLUMN_REAL },
	[FIELD_READ] = { "read_mb_s", NULL, COLUMN_REAL },
	[FIELD_WRITE] = { "write_mb_s", NULL, COLUMN_REAL },
	[FIELD_STATE] = { "state", NULL, COLUMN_TEXT },
	[FIELD_COUNTED] = { "traffic_counted_percent", NULL, COLUMN_PERCENT },
};

static bool part_is_channel(const struct memory_part *part)
{
	return part->channel != MEMORY_ALL;
}

static bool part_is_socket(const struct memory_part *part)
{
	return part->channel == MEMORY_ALL && part->socket != MEMORY_ALL;
}

/* People need no row for the one socket beside the machine's. */
static bool part_is_shown(const struct bandwidth_live *live, const struct memory_part *part)
{
	if (part_is_channel(part))
		return live->by_channel;
	return !part_is_socket(part) || live->nr_sockets > 1 || live->format != BANDWIDTH_TEXT;
}

static bool live_is_split(const struct bandwidth_live *live)
{
	return live->memory->platform->memory[0].direction != MEMORY_BOTH;
}

static const char *state_word(const struct traffic *traffic)
{
	if (traffic->state != TRAFFIC_COUNTED)
		return traffic->state == TRAFFIC_DISTURBED ? "disturbed" : "not counted";
	return traffic_is_multiplexed(traffic) ? "multiplexed" : "counted";
}

static struct cell *row_add(const struct bandwidth_live *live, struct table *table,
			    const char *kind, const struct memory_part *part,
			    const struct traffic *traffic)
{
	struct cell *cells = table_add_row(table);
	double percent = 100 / live->full_bar_mb_s;

	cells[FIELD_KIND] = cell_text(kind);
	cells[FIELD_SOCKET] = cell_place(part->socket);
	cells[FIELD_CHANNEL] = cell_place(part->channel);
	cells[SHOWN_SOCKET] = traffic_place_text(table, part->socket);
	cells[SHOWN_CHANNEL] = traffic_place_text(table, part->channel);
	cells[SHOWN_TOTAL] = cells[FIELD_TOTAL] = cell_real(traffic->total_mb_s);
	cells[SHOWN_READ] = cells[FIELD_READ] = cell_real(traffic->read_mb_s);
	cells[SHOWN_WRITE] = cells[FIELD_WRITE] = cell_real(traffic->write_mb_s);
	cells[SHOWN_TOTAL_BAR] = cell_real(traffic->total_mb_s * percent);
	cells[SHOWN_READ_BAR] = cell_real(traffic->read_mb_s * percent);
	cells[SHOWN_WRITE_BAR] = cell_real(traffic->write_mb_s * percent);
	cells[FIELD_STATE] = cell_text(state_word(traffic));
	cells[FIELD_COUNTED] = cell_real(traffic->counted_percent);
	cells[SHOWN_REMARK] = traffic_remark(table, traffic);
	return cells;
}

/* Text */

/* The scale only grows, and says whether it did. */
static bool scale_fit(struct bandwidth_live *live)
{
	double before = live->full_bar_mb_s, most = 0;

	vec_for_each(part, &live->memory->parts) {
		const struct traffic *traffic = &part->traffic;

		most = fmax(most, live_is_split(live) ?
					  fmax(traffic->read_mb_s, traffic->write_mb_s) :
					  traffic->total_mb_s);
	}
	live->full_bar_mb_s = fmax(before, traffic_round_up(most));
	return live->full_bar_mb_s > before;
}

static void text_rows_print(struct bandwidth_live *live, struct table *table, bool has_rescaled)
{
	CLEANUP_FREE char *scale =
		xasprintf("of %s", text_count((uint64_t)fmin(live->full_bar_mb_s, 0x1p63)).text);
	struct column *shown = table->columns.items;
	size_t bar = live_is_split(live) ? SHOWN_READ_BAR : SHOWN_TOTAL_BAR;
	bool is_first = !live->widths[SHOWN_TIME];

	shown[bar].title = scale;
	if (live_is_split(live))
		shown[SHOWN_WRITE_BAR].title = scale;
	if (!live->by_channel)
		shown[SHOWN_CHANNEL].title = NULL;
	live->widths[SHOWN_REMARK] = 0;
	for (size_t row = 0; row < table_rows(table); row++)
		if (*table_row(table, row)[SHOWN_REMARK].text)
			shown[SHOWN_REMARK].title = "";
	if (is_first) {
		struct table empty = { .columns = { shown, NR_COLUMNS, NR_COLUMNS } };
		int *widths = live->widths;

		widths[SHOWN_TIME] = TIME_WIDTH;
		widths[SHOWN_READ] = widths[SHOWN_WRITE] = widths[SHOWN_TOTAL] = FIGURE_WIDTH;
		plain_print_stream(live->out, &empty, widths, false);
		for (size_t i = 0; i < NR_COLUMNS; i++)
			if (shown[i].type == COLUMN_BAR && widths[i])
				widths[i] = FIGURE_WIDTH;
	}
	plain_print_stream(live->out, table, live->widths,
			   is_first || (has_rescaled && live->widths[bar]));
}

/* JSON: an interval has arrays of its own, with a line for each row. */

/* The cells are numbers and our own plain words. */
static void json_members_print(FILE *out, const struct cell *cells, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		fprintf(out, "%s\"%s\": ", i == first ? "" : ", ", columns[i].key);
		if (!cells[i].present)
			fputs("null", out);
		else if (columns[i].type == COLUMN_TEXT)
			fprintf(out, "\"%s\"", cells[i].text);
		else if (columns[i].type == COLUMN_REAL || columns[i].type == COLUMN_PERCENT)
			fprintf(out, "%.9g", cells[i].real);
		else
			fprintf(out, "%" PRIu64, cells[i].number);
	}
}

static void json_parts_print(FILE *out, const struct table *table, bool channels)
{
	const char *separator = "";

	fprintf(out, ", \"%s\": [", channels ? "channels" : "sockets");
	for (size_t row = 0; row + 1 < table_rows(table); row++) {
		const struct cell *cells = table_row(table, row);

		if (cells[FIELD_CHANNEL].present != channels)
			continue;
		fprintf(out, "%s\n      {", separator);
		json_members_print(out, cells, FIELD_SOCKET, FIELD_CHANNEL + channels);
		fputs(", ", out);
		json_members_print(out, cells, FIELD_TOTAL, NR_COLUMNS);
		fputc('}', out);
		separator = ",";
	}
	fputc(']', out);
}

static void json_interval_print(struct bandwidth_live *live, const struct table *table,
				bool is_last)
{
	const struct cell *machine = table_row(table, table_rows(table) - 1);
	struct table empty = { .columns = { table->columns.items, NR_COLUMNS, NR_COLUMNS } };

	json_print_stream(&live->json, "intervals", &empty, false);
	fputs("    {", live->out);
	json_members_print(live->out, machine, FIELD_TIME, FIELD_SOCKET);
	fputs(", ", live->out);
	json_members_print(live->out, machine, FIELD_TOTAL, NR_COLUMNS);
	json_parts_print(live->out, table, false);
	if (live->by_channel)
		json_parts_print(live->out, table, true);
	fputs(is_last ? "}\n" : "},\n", live->out);
	json_print_stream(&live->json, "intervals", &empty, is_last);
}

static void json_head_print(struct bandwidth_live *live, const struct counting *counting)
{
	static const char *const states[] = {
		[SEP_UNIT_ABSENT] = "absent",
		[SEP_UNIT_DEAD] = "dead",
		[SEP_UNIT_OFFLINE] = "offline",
	};
	static const struct column left_out[] = {
		{ "reason", NULL, COLUMN_TEXT },
		{ "socket", NULL, COLUMN_ID },
		{ "channel", NULL, COLUMN_ID },
	};
	CLEANUP(table_free) struct table table = { 0 };

	json_print_cell(&live->json, "platform", COLUMN_TEXT,
			cell_text(live->memory->platform->name));
	json_print_cell(&live->json, "backend", COLUMN_TEXT,
			cell_text(counting->is_driver ? "driver" : "perf"));
	json_print_cell(&live->json, "interval_ns", COLUMN_COUNT, cell_number(live->interval_ns));
	table_init(&table, left_out, ARRAY_SIZE(left_out));
	vec_for_each(unit, &counting->missing) {
		struct cell *cell = table_add_row(&table);

		*cell++ = cell_text(unit->state < ARRAY_SIZE(states) ? states[unit->state] : NULL);
		*cell++ = cell_number(unit->socket);
		*cell++ = cell_place(memory_unit_channel(live->memory, unit->index));
	}
	json_print_tables(&live->json, "left_out", &table, 1);
}

/* The run */

void bandwidth_live_begin(struct bandwidth_live *live, const struct counting *counting)
{
	CLEANUP_FREE char *missing = units_describe_missing(counting);
	CLEANUP(table_free) struct table table = { 0 };

	memory_update(live->memory, counting);
	live->summaries = xcalloc(live->memory->parts.count, sizeof(*live->summaries));
	live->widths = xcalloc(NR_COLUMNS, sizeof(*live->widths));
	live->json.out = live->out;
	vec_for_each(part, &live->memory->parts)
		live->nr_sockets += part_is_socket(part);

	if (live->format == BANDWIDTH_JSON) {
		json_head_print(live, counting);
	} else if (live->format == BANDWIDTH_CSV) {
		table_init(&table, columns, NR_COLUMNS);
		csv_print_keys(live->out, &table);
		if (missing)
			notice("left out: %s.", missing);
	} else {
		plain_print_heading(live->out, "Memory bandwidth of %s in MB/s, through %s",
				    live->memory->platform->name,
				    counting->is_driver ? "the driver" : "perf");
		if (missing)
			plain_print_line(live->out, "Left out: %s.", missing);
		if (!live_is_split(live))
			plain_print_line(live->out, "This hardware cannot tell reads from writes.");
		fputc('\n', live->out);
	}
}

void bandwidth_live_interval(struct bandwidth_live *live, const struct counting *counting,
			     bool is_last)
{
	uint64_t time_ns = counting->read_ns - counting->start_ns;
	CLEANUP(table_free) struct table table = { 0 };
	struct traffic_summary *summary = live->summaries;
	struct cell time;
	bool has_rescaled;

	memory_update(live->memory, counting);
	has_rescaled = scale_fit(live);
	table_init(&table, columns, NR_COLUMNS);
	time = table_keep(&table, xasprintf("%.*f s", live->interval_ns % (100 * NS_PER_MS) ? 3 : 2,
					    (double)time_ns / (double)NS_PER_S));
	vec_for_each(part, &live->memory->parts) {
		uint64_t span_ns = part->end_ns - part->start_ns;
		struct cell *cells;

		traffic_summary_add(summary++, &part->traffic, span_ns, live->interval_ns);
		if (!part_is_shown(live, part))
			continue;
		cells = row_add(live, &table, "interval", part, &part->traffic);
		cells[FIELD_TIME] = cell_number(time_ns);
		cells[FIELD_DURATION] = cell_number(span_ns);
		cells[SHOWN_TIME] = time;
		if (!*cells[SHOWN_REMARK].text &&
		    traffic_span_is_sliver(span_ns, live->interval_ns))
			cells[SHOWN_REMARK] = cell_text("too short for a peak");
		time.text = "";
	}
	if (live->format == BANDWIDTH_JSON)
		json_interval_print(live, &table, is_last);
	else if (live->format == BANDWIDTH_CSV)
		csv_print_rows(live->out, &table);
	else
		text_rows_print(live, &table, has_rescaled);
}

/* The summaries of the parts that pass the test; for NULL, of those that are shown. */
static void summaries_tabulate(struct table *table, const struct bandwidth_live *live,
			       bool (*test)(const struct memory_part *part))
{
	const struct traffic_summary *summary = live->summaries;

	traffic_table_init(table, test ? test == part_is_channel : live->by_channel);
	vec_for_each(part, &live->memory->parts) {
		if (test ? test(part) : part_is_shown(live, part))
			traffic_table_add(table, part->socket, part->channel, summary);
		summary++;
	}
}

static void csv_summaries_print(const struct bandwidth_live *live, const char *kind,
				struct traffic (*figure)(const struct traffic_summary *summary))
{
	CLEANUP(table_free) struct table table = { 0 };

	table_init(&table, columns, NR_COLUMNS);
	for (size_t i = 0; i < live->memory->parts.count; i++) {
		const struct memory_part *part = &live->memory->parts.items[i];
		struct traffic traffic = figure(&live->summaries[i]);

		if (part_is_shown(live, part))
			row_add(live, &table, kind, part, &traffic)[FIELD_DURATION] =
				cell_number(live->summaries[i].counted_ns);
	}
	csv_print_rows(live->out, &table);
}

void bandwidth_live_end(struct bandwidth_live *live, const struct counting *counting)
{
	const struct traffic_summary *machine = &live->summaries[live->memory->parts.count - 1];
	uint64_t duration_ns = counting->read_ns - counting->start_ns;
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	CLEANUP(table_free) struct table table = { 0 }, channels = { 0 };

	warnings_of_traffic(&warnings, machine);
	if (live->format == BANDWIDTH_JSON) {
		vec_for_each(note, &counting->notes)
			warnings_add(&warnings, "note", (*note)->remedy ?: "", "%s.",
				     (*note)->cause);
		json_print_cell(&live->json, "duration_ns", COLUMN_COUNT, cell_number(duration_ns));
		traffic_print_json(&live->json, machine);
		summaries_tabulate(&table, live, part_is_socket);
		json_print_tables(&live->json, "sockets", &table, 1);
		summaries_tabulate(&channels, live, part_is_channel);
		json_print_tables(&live->json, "channels", &channels, 1);
		warnings_print_json(&live->json, &warnings);
		json_print_finish(&live->json);
	} else if (live->format == BANDWIDTH_CSV) {
		csv_summaries_print(live, "average", traffic_summary_average);
		csv_summaries_print(live, "peak", traffic_summary_peak);
		fflush(live->out);
		warnings_print_notices(&warnings);
	} else {
		fputc('\n', live->out);
		plain_print_heading(live->out, "Average and peak over %s, in MB/s",
				    text_duration(duration_ns).text);
		summaries_tabulate(&table, live, NULL);
		plain_print_table(live->out, &table);
		warnings_print_text(live->out, warnings.items, warnings.count);
	}
}

void bandwidth_live_free(struct bandwidth_live *live)
{
	free(live->summaries);
	free(live->widths);
}
