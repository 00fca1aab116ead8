/* SPDX-License-Identifier: MIT */
/* Memory traffic's average and peak, as sep bandwidth, sep report and sep info all show them. */
#ifndef SEP_OUTPUT_TRAFFIC_VIEW_H
#define SEP_OUTPUT_TRAFFIC_VIEW_H

#include "analyze/traffic_summary.h"
#include "output/json.h"

/* Stands for all sockets, or all channels. */
#define TRAFFIC_ALL UINT32_MAX

/* A table of summaries. Its first columns say of what: the channel if it has them, and the socket. */
void traffic_table_init(struct table *table, bool has_channels);
void traffic_table_add(struct table *table, uint32_t socket, uint32_t channel,
		       const struct traffic_summary *summary);
/* The machine's figures, as members of the printer's object. */
void traffic_print_json(struct json_printer *printer, const struct traffic_summary *summary);

static inline struct cell cell_place(uint32_t place)
{
	return (struct cell){ .present = place != TRAFFIC_ALL, .number = place };
}

/* The number as text, or "all". */
struct cell traffic_place_text(struct table *table, uint32_t place);
/* "disturbed", "not counted", "scaled: counted 50.0% of the time", or absent. */
struct cell traffic_remark(struct table *table, const struct traffic *traffic);

#endif
