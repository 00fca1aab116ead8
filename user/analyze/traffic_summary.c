// SPDX-License-Identifier: MIT
#include "analyze/traffic_summary.h"

#include "analyze/figures.h"

#define SLIVER_MAX_NS (100 * NS_PER_MS)

bool traffic_span_is_sliver(uint64_t span_ns, uint64_t planned_ns)
{
	return span_ns < MIN(planned_ns / 2, SLIVER_MAX_NS);
}

static void peak_raise(struct traffic *peak, const struct traffic *traffic)
{
	peak->total_mb_s = fmax(peak->total_mb_s, traffic->total_mb_s);
	peak->read_mb_s =
		isnan(traffic->read_mb_s) ? NAN : fmax(peak->read_mb_s, traffic->read_mb_s);
	peak->write_mb_s =
		isnan(traffic->write_mb_s) ? NAN : fmax(peak->write_mb_s, traffic->write_mb_s);
}

void traffic_summary_add(struct traffic_summary *summary, const struct traffic *traffic,
			 uint64_t span_ns, uint64_t planned_ns)
{
	summary->intervals++;
	summary->disturbed += traffic->state == TRAFFIC_DISTURBED;
	summary->uncounted += traffic->state == TRAFFIC_UNCOUNTED;
	if (traffic->state != TRAFFIC_COUNTED)
		return;
	summary->counted_ns = figure_add(summary->counted_ns, span_ns);
	summary->is_multiplexed |= traffic_is_multiplexed(traffic);
	summary->sum.total_mb_s += traffic->total_mb_s * (double)span_ns;
	summary->sum.read_mb_s += traffic->read_mb_s * (double)span_ns;
	summary->sum.write_mb_s += traffic->write_mb_s * (double)span_ns;
	summary->sum.counted_percent += traffic->counted_percent * (double)span_ns;
	if (!traffic_span_is_sliver(span_ns, planned_ns))
		peak_raise(&summary->peak, traffic);
}

struct traffic traffic_summary_average(const struct traffic_summary *summary)
{
	double ns = (double)summary->counted_ns;

	if (!summary->counted_ns)
		return traffic_unknown(summary->disturbed ? TRAFFIC_DISTURBED : TRAFFIC_UNCOUNTED);
	return (struct traffic){
		.total_mb_s = summary->sum.total_mb_s / ns,
		.read_mb_s = summary->sum.read_mb_s / ns,
		.write_mb_s = summary->sum.write_mb_s / ns,
		.counted_percent =
			summary->is_multiplexed ? summary->sum.counted_percent / ns : 100,
	};
}

struct traffic traffic_summary_peak(const struct traffic_summary *summary)
{
	struct traffic average = traffic_summary_average(summary), peak = summary->peak;

	if (average.state != TRAFFIC_COUNTED)
		return average;
	peak_raise(&peak, &average);
	peak.counted_percent = average.counted_percent;
	return peak;
}

double traffic_round_up(double mb_s)
{
	double decade = pow(10, floor(log10(fmax(mb_s, 1))));

	if (mb_s <= 2 * decade)
		return mb_s <= decade ? decade : 2 * decade;
	return mb_s <= 5 * decade ? 5 * decade : 10 * decade;
}
