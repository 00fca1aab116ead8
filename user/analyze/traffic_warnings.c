// SPDX-License-Identifier: MIT
/* What limits trust in figures of memory traffic. */
#include "analyze/warnings.h"

static void intervals_warn(struct warnings *warnings, const char *kind, const char *remedy,
			   uint64_t count, uint64_t all, const char *what)
{
	if (count)
		warnings_add(
			warnings, kind, remedy,
			"In %s of %s %s %s. The machine's average and peak bandwidth leave %s out.",
			text_count(count).text, text_count(all).text,
			plural(all, "interval", "intervals"), what, plural(count, "it", "them"));
}

void warnings_of_traffic(struct warnings *warnings, const struct traffic_summary *machine)
{
	intervals_warn(warnings, "disturbed", "Stop other tools that program the uncore.",
		       machine->disturbed, machine->intervals,
		       "a memory counter was disturbed: it was reprogrammed, or stopped answering");
	intervals_warn(warnings, "uncounted",
		       "Keep a CPU of each socket online, and intervals long enough for all turns.",
		       machine->uncounted, machine->intervals, "some channel was not counted");
	if (machine->is_multiplexed)
		warnings_add(
			warnings, "multiplexed", "",
			"The memory channels took turns on the counters, so the bandwidth is scaled up from %s of the time.",
			text_percent(traffic_summary_average(machine).counted_percent).text);
}

void warnings_of_bandwidth(struct warnings *warnings, const struct overview *overview)
{
	if (overview->has_bandwidth && !overview->traffic.intervals)
		warnings_add(warnings, "empty", "Record for longer.",
			     "The trace ends before its first reading of the memory bandwidth.");
	warnings_of_traffic(warnings, &overview->traffic);
}
