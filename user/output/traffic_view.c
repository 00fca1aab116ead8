// SPDX-License-Identifier: MIT
#include "output/traffic_view.h"

#include "util/text.h"

enum {
	FIELD_CHANNEL,
	FIELD_SOCKET,
	SHOWN_SOCKET,
	SHOWN_CHANNEL,
	SHOWN_READ,
	SHOWN_WRITE,
	FIELD_TOTAL, /* from here on, each column with a key is a figure */
	FIELD_READ,
	FIELD_WRITE,
	SHOWN_PEAK_READ,
	SHOWN_PEAK_WRITE,
	FIELD_PEAK,
	FIELD_PEAK_READ,
	FIELD_PEAK_WRITE,
	FIELD_MULTIPLEXED,
	FIELD_COUNTED,
	FIELD_MEASURED,
	FIELD_DISTURBED,
	FIELD_UNCOUNTED,
	SHOWN_REMARK,
	NR_COLUMNS,
};

static const struct column columns[NR_COLUMNS] = {
	[FIELD_CHANNEL] = { "channel", NULL, COLUMN_ID },
	[FIELD_SOCKET] = { "socket", NULL, COLUMN_ID },
	[SHOWN_SOCKET] = { NULL, "Socket", COLUMN_FIGURE },
	[SHOWN_CHANNEL] = { NULL, "Channel", COLUMN_FIGURE },
	[SHOWN_READ] = { NULL, "Read", COLUMN_REAL },
	[SHOWN_WRITE] = { NULL, "Write", COLUMN_REAL },
	[FIELD_TOTAL] = { "total_mb_s", "Total", COLUMN_REAL },
	[FIELD_READ] = { "read_mb_s", NULL, COLUMN_REAL },
	[FIELD_WRITE] = { "write_mb_s", NULL, COLUMN_REAL },
	[SHOWN_PEAK_READ] = { NULL, "Peak read", COLUMN_REAL },
	[SHOWN_PEAK_WRITE] = { NULL, "Peak write", COLUMN_REAL },
	[FIELD_PEAK] = { "peak_mb_s", "Peak total", COLUMN_REAL },
	[FIELD_PEAK_READ] = { "peak_read_mb_s", NULL, COLUMN_REAL },
	[FIELD_PEAK_WRITE] = { "peak_write_mb_s", NULL, COLUMN_REAL },
	[FIELD_MULTIPLEXED] = { "multiplexed", NULL, COLUMN_FLAG },
	[FIELD_COUNTED] = { "traffic_counted_percent", NULL, COLUMN_PERCENT },
	[FIELD_MEASURED] = { "measured_ns", NULL, COLUMN_COUNT },
	[FIELD_DISTURBED] = { "disturbed_intervals", NULL, COLUMN_COUNT },
	[FIELD_UNCOUNTED] = { "uncounted_intervals", NULL, COLUMN_COUNT },
	[SHOWN_REMARK] = { NULL, NULL, COLUMN_TEXT },
};

struct cell traffic_place_text(struct table *table, uint32_t place)
{
	return place == TRAFFIC_ALL ? cell_text("all") : table_keep(table, xasprintf("%u", place));
}

struct cell traffic_remark(struct table *table, const struct traffic *traffic)
{
	if (traffic->state != TRAFFIC_COUNTED)
		return cell_text(traffic->state == TRAFFIC_DISTURBED ? "disturbed" : "not counted");
	if (!traffic_is_multiplexed(traffic))
		return (struct cell){ .present = true, .text = "" };
	return table_keep(table, xasprintf("scaled: counted %s of the time",
					   text_percent(traffic->counted_percent).text));
}

void traffic_table_init(struct table *table, bool has_channels)
{
	table_init(table, columns, NR_COLUMNS);
	if (!has_channels)
		table->columns.items[FIELD_CHANNEL].key =
			table->columns.items[SHOWN_CHANNEL].title = NULL;
}

void traffic_table_add(struct table *table, uint32_t socket, uint32_t channel,
		       const struct traffic_summary *summary)
{
	struct traffic average = traffic_summary_average(summary);
	struct traffic peak = traffic_summary_peak(summary);
	struct cell *cells = table_add_row(table);

	cells[FIELD_CHANNEL] = cell_place(channel);
	cells[FIELD_SOCKET] = cell_place(socket);
	cells[SHOWN_CHANNEL] = traffic_place_text(table, channel);
	cells[SHOWN_SOCKET] = traffic_place_text(table, socket);
	cells[FIELD_TOTAL] = cell_real(average.total_mb_s);
	cells[SHOWN_READ] = cells[FIELD_READ] = cell_real(average.read_mb_s);
	cells[SHOWN_WRITE] = cells[FIELD_WRITE] = cell_real(average.write_mb_s);
	cells[FIELD_PEAK] = cell_real(peak.total_mb_s);
	cells[SHOWN_PEAK_READ] = cells[FIELD_PEAK_READ] = cell_real(peak.read_mb_s);
	cells[SHOWN_PEAK_WRITE] = cells[FIELD_PEAK_WRITE] = cell_real(peak.write_mb_s);
	cells[FIELD_MULTIPLEXED] = cell_number(summary->is_multiplexed);
	cells[FIELD_COUNTED] = cell_real(average.counted_percent);
	cells[FIELD_MEASURED] = cell_number(summary->counted_ns);
	cells[FIELD_DISTURBED] = cell_number(summary->disturbed);
	cells[FIELD_UNCOUNTED] = cell_number(summary->uncounted);
	cells[SHOWN_REMARK] = traffic_remark(table, &average);
	if (*cells[SHOWN_REMARK].text)
		table->columns.items[SHOWN_REMARK].title = "";
}

void traffic_print_json(struct json_printer *printer, const struct traffic_summary *summary)
{
	CLEANUP(table_free) struct table table = { 0 };

	traffic_table_init(&table, false);
	traffic_table_add(&table, TRAFFIC_ALL, TRAFFIC_ALL, summary);
	for (size_t i = FIELD_TOTAL; i < NR_COLUMNS; i++)
		if (columns[i].key)
			json_print_cell(printer, columns[i].key, columns[i].type,
					table_row(&table, 0)[i]);
}
