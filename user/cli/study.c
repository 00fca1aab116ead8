// SPDX-License-Identifier: MIT
#include "cli/study.h"

#include "cli/report_filters.h"

struct error *study_load(struct study *study, char *path, const struct trace_visitor *of_names,
			 const struct trace_visitor *of_samples)
{
	const struct operands operands = { .count = path ? 1 : 0, .words = &path };
	struct error *error =
		report_traces_open(&study->traces, &operands, &study->filter, of_names);

	study->input = &study->traces.items->input;
	study->overview = &study->traces.items->overview;
	study->profile.request.filter = study->filter.kinds ? &study->filter : NULL;
	return error ?: report_traces_read(&study->traces, &study->profile, of_samples);
}

struct error *study_check_filter(struct study *study)
{
	return study->filter.kinds ? report_filters_check(&study->profile, &study->traces) : NULL;
}

void study_free(struct study *study)
{
	profile_free(&study->profile);
	report_traces_close(&study->traces);
	filter_free(&study->filter);
}
