// SPDX-License-Identifier: MIT
/* The part of a trace's overview that is about memory traffic. */
#include "output/overview_view.h"
#include "output/plain.h"
#include "output/traffic_view.h"

void overview_tabulate_traffic(struct table *table, const struct overview *overview, bool sockets,
			       bool machine)
{
	traffic_table_init(table, false);
	for (size_t i = 0; sockets && i < overview->sockets.count; i++)
		traffic_table_add(table, overview->sockets.items[i].socket, TRAFFIC_ALL,
				  &overview->sockets.items[i].traffic);
	if (machine)
		traffic_table_add(table, TRAFFIC_ALL, TRAFFIC_ALL, &overview->traffic);
}

void overview_print_bandwidth(FILE *out, const struct overview *overview)
{
	const struct trace_uncore *uncore = &overview->uncore;
	CLEANUP(table_free) struct table table = { 0 };

	fputc('\n', out);
	plain_print_heading(out, "Memory bandwidth%s%s: average and peak, in MB/s",
			    uncore->platform ? " of " : "", uncore->platform ?: "");
	overview_tabulate_traffic(&table, overview, overview->sockets.count > 1, true);
	plain_print_table(out, &table);
	if (uncore->left_out && *uncore->left_out)
		plain_print_line(out, "  Left out: %s.", uncore->left_out);
}

void overview_print_json_bandwidth(struct json_printer *printer, const struct overview *overview)
{
	CLEANUP(table_free) struct table sockets = { 0 };

	json_print_cell(printer, "platform", COLUMN_TEXT, cell_text(overview->uncore.platform));
	json_print_cell(printer, "uncore_backend", COLUMN_TEXT,
			cell_text(overview_uncore_backend(overview)));
	json_print_cell(printer, "left_out_text", COLUMN_TEXT,
			cell_text(overview->uncore.left_out));
	traffic_print_json(printer, &overview->traffic);
	overview_tabulate_traffic(&sockets, overview, true, false);
	json_print_tables(printer, "sockets", &sockets, 1);
}
