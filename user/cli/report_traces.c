// SPDX-License-Identifier: MIT
#include "cli/report_traces.h"

#include "analyze/wait_view.h"

/* Its samples would count twice. */
static struct error *twin_refuse(const struct report_traces *traces,
				 const struct report_trace *last)
{
	const struct trace_seam *seam = &last->input.previewed.seam;

	for (const struct report_trace *trace = traces->items; trace < last; trace++)
		if (last->preview.has_session &&
		    seam->trace_id == trace->input.previewed.seam.trace_id &&
		    last->preview.session.start_unix_ns == trace->preview.session.start_unix_ns)
			return error_remedy(error_usage("%s and %s are the same trace",
							trace->input.name, last->input.name),
					    "Name each trace once.");
	return NULL;
}

static struct error *trace_open(struct report_traces *traces, const struct operands *name,
				const struct trace_visitor *also)
{
	struct report_trace *trace = &traces->items[traces->count];
	const struct trace_visitor visitors[] = {
		overview_visitor(&trace->preview),
		names_visitor(&traces->names),
		also ? *also : (struct trace_visitor){ 0 },
	};
	struct error *error = trace_input_open(&trace->input, name);

	traces->names.trace = (uint32_t)traces->count++;
	if (!error)
		error = trace_input_preview(&trace->input, visitors, ARRAY_SIZE(visitors));
	if (error)
		return error;
	overview_finish(&trace->preview);
	return twin_refuse(traces, trace);
}

struct error *report_traces_open(struct report_traces *traces, const struct operands *operands,
				 const struct filter *filter, const struct trace_visitor *also)
{
	struct error *error = NULL;

	traces->items = xcalloc((size_t)MAX(operands->count, 1), sizeof(*traces->items));
	for (int i = 0; !error && i < MAX(operands->count, 1); i++)
		error = trace_open(traces,
				   &(struct operands){ .count = operands->count > 0,
						       .words = operands->words + i },
				   also);
	if (error)
		return error;
	names_finish(&traces->names);
	for (size_t i = 0; filter->kinds >> FILTER_TIME & 1 && i < traces->count; i++)
		if (!traces->items[i].preview.has_session)
			return error_remedy(error_create("%s does not say when it started",
							 traces->items[i].input.name),
					    "Leave --time out.");
	return NULL;
}

static void trace_warn(const struct overview *overview, bool of_waits, struct warnings *warnings)
{
	warnings_of_health(warnings, overview);
	if (of_waits)
		warnings_of_waits(warnings, overview);
}

static struct error *trace_read_into(struct report_traces *traces, struct report_trace *trace,
				     struct profile *profile, const struct trace_visitor *also)
{
	const struct trace_session *session = &trace->preview.session;
	struct profile_request *request = &profile->request;
	CLEANUP(wait_view_free)
	struct wait_view waits = { .names = &traces->names,
				   .filter = request->filter,
				   .blames_caller = !request->as_stacks };
	struct trace_visitor visitors[] = { { 0 },
					    overview_visitor(&trace->overview),
					    also ? *also : (struct trace_visitor){ 0 } };
	struct trace_extent extent;
	struct error *error;

	traces->names.trace = (uint32_t)(trace - traces->items);
	request->names = &traces->names;
	request->core_types = &trace->preview.core_types;
	request->host = session->host && *session->host ? session->host : "[unknown]";
	request->is_merged = traces->count > 1;
	if (request->filter)
		request->filter->start_ns = session->start_ns;
	visitors[0] = waits.next = profile_visitor(profile);
	error = request->is_merged ? merger_learn_events(&traces->merger, &trace->preview) : NULL;
	if (request->of_waits)
		visitors[0] = wait_view_visitor(&waits);
	else if (request->is_merged)
		visitors[0] = merger_visitor(&traces->merger, visitors[0]);
	if (error || traces->overview)
		return error ?: trace_input_read(&trace->input, visitors, 1, &extent);

	error = trace_input_read(&trace->input, visitors, ARRAY_SIZE(visitors),
				 &trace->overview.extent);
	overview_finish(&trace->overview);
	if (!error && request->is_merged) {
		CLEANUP(warnings_free) struct warnings warnings = { 0 };

		trace_warn(&trace->overview, request->of_waits, &warnings);
		merger_add(&traces->merger, &trace->overview, trace->input.name, &warnings);
	}
	if (!error && traces->merger.has_nameless)
		error = error_remedy(
			error_create("%s does not say what its events are, so it cannot be merged",
				     trace->input.name),
			"Report it alone.");
	return error;
}

struct error *report_traces_read(struct report_traces *traces, struct profile *profile,
				 const struct trace_visitor *also)
{
	for (size_t i = 0; i < traces->count; i++) {
		struct error *error = trace_read_into(traces, &traces->items[i], profile, also);

		if (error)
			return error;
	}
	profile_finish(profile);
	if (!traces->overview)
		merger_finish(&traces->merger);
	traces->overview = traces->count > 1 ? &traces->merger.sum : &traces->items->overview;
	return NULL;
}

struct error *report_traces_scan(struct report_traces *traces, struct filter *filter,
				 const struct trace_visitor *visitor)
{
	struct error *error = NULL;

	for (size_t i = 0; !error && i < traces->count; i++) {
		struct trace_extent extent;

		traces->names.trace = (uint32_t)i;
		if (filter)
			filter->start_ns = traces->items[i].preview.session.start_ns;
		error = trace_input_read(&traces->items[i].input, visitor, 1, &extent);
	}
	return error;
}

void report_traces_warn(const struct report_traces *traces, bool of_waits,
			struct warnings *warnings)
{
	if (traces->count == 1)
		trace_warn(traces->overview, of_waits, warnings);
	vec_for_each(warning, &traces->merger.warnings)
		warnings_add(warnings, warning->kind, warning->remedy, "%s", warning->message);
}

int report_traces_status(const struct report_traces *traces, bool output_is_seen)
{
	int status = STATUS_OK;

	for (size_t i = 0; i < traces->count; i++) {
		const struct report_trace *trace = &traces->items[i];
		int own = trace_input_status(&trace->input, &trace->overview, output_is_seen);

		status = own ?: status;
	}
	return status;
}

void report_traces_close(struct report_traces *traces)
{
	merger_free(&traces->merger);
	names_free(&traces->names);
	for (size_t i = 0; i < traces->count; i++) {
		overview_free(&traces->items[i].overview);
		overview_free(&traces->items[i].preview);
		trace_input_close(&traces->items[i].input);
	}
	free(traces->items);
}
