// SPDX-License-Identifier: MIT
#include "trace/records.h"

#include "trace/traffic_codec.h"

static void session_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_core_type core_types[TRACE_MAX_CORE_TYPES];
	struct trace_session session = { .cgroup = "", .core_types = core_types, .preset = "" };

	session.backend = cursor_u32(fields);
	session.source = cursor_u32(fields);
	session.start_ns = cursor_number(fields);
	session.start_unix_ns = cursor_number(fields);
	session.system_wide = cursor_number(fields);
	session.command = cursor_string(fields);
	session.pids = cursor_string(fields);
	session.cpus = cursor_string(fields);
	session.host = cursor_string(fields);
	session.kernel = cursor_string(fields);
	session.cpu_model = cursor_string(fields);
	session.pmu = cursor_string(fields);
	session.sep_version = cursor_string(fields);
	session.driver_version = cursor_string(fields);
	if (fields->left) {
		session.stacks = cursor_u32(fields);
		session.cgroup = cursor_string(fields);
	}
	if (fields->left)
		session.nr_core_types = (uint32_t)cursor_below(fields, TRACE_MAX_CORE_TYPES + 1);
	for (uint32_t i = 0; i < session.nr_core_types; i++) {
		core_types[i].name = cursor_string(fields);
		core_types[i].cpus = cursor_string(fields);
	}
	if (fields->left)
		session.waits = cursor_u32(fields);
	if (fields->left)
		session.preset = cursor_string(fields);
	if (visitor->session)
		visitor->session(visitor->context, &session);
}

static void event_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	uint32_t index = (uint32_t)cursor_below(fields, TRACE_MAX_EVENTS);
	struct trace_event event;

	event.name = cursor_string(fields);
	event.period = cursor_number(fields);
	event.frequency_hz = cursor_u32(fields);
	event.flags = cursor_u32(fields);
	event.core_types = fields->left ? cursor_string(fields) : "";
	event.min_latency = fields->left ? cursor_u32(fields) : 0;
	if (visitor->event)
		visitor->event(visitor->context, index, &event);
}

static void metric_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	uint32_t index = (uint32_t)cursor_below(fields, TRACE_MAX_METRICS);
	uint32_t inputs[TRACE_MAX_METRIC_INPUTS];
	struct trace_metric metric = { .inputs = inputs };

	metric.name = cursor_string(fields);
	metric.title = cursor_string(fields);
	metric.unit = cursor_string(fields);
	metric.formula = cursor_string(fields);
	metric.nr_inputs = (uint32_t)cursor_below(fields, TRACE_MAX_METRIC_INPUTS + 1);
	for (uint32_t i = 0; i < metric.nr_inputs; i++)
		inputs[i] = (uint32_t)cursor_below(fields, TRACE_MAX_EVENTS);
	if (visitor->metric)
		visitor->metric(visitor->context, index, &metric);
}

static void note_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_note note;

	note.kind = cursor_u32(fields);
	note.text = cursor_string(fields);
	note.remedy = cursor_string(fields);
	if (visitor->note)
		visitor->note(visitor->context, &note);
}

static void uncore_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_uncore uncore;

	uncore.backend = cursor_u32(fields);
	uncore.platform = cursor_string(fields);
	uncore.left_out = cursor_string(fields);
	if (visitor->uncore)
		visitor->uncore(visitor->context, &uncore);
}

static void module_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_module module = { 0 };

	module.id = cursor_u32(fields);
	module.kind = cursor_u32(fields);
	module.path = cursor_string(fields);
	module.identity_kind = cursor_u32(fields);
	module.identity_size = (uint32_t)cursor_below(fields, TRACE_MAX_IDENTITY + 1);
	for (uint32_t i = 0; i < module.identity_size; i++)
		module.identity[i] = (uint8_t)cursor_fixed(fields, 1);
	module.why_unnamed = cursor_string(fields);
	if (fields->left)
		module.nr_segments = (uint32_t)cursor_below(fields, TRACE_MAX_SEGMENTS + 1);
	for (uint32_t i = 0; i < module.nr_segments; i++) {
		module.segments[i].offset = cursor_number(fields);
		module.segments[i].address = cursor_number(fields);
		module.segments[i].size = cursor_number(fields);
	}
	if (visitor->module)
		visitor->module(visitor->context, &module);
}

static struct trace_symbol symbol_read(struct cursor *fields)
{
	struct trace_symbol symbol;

	symbol.module = cursor_u32(fields);
	symbol.start = cursor_number(fields);
	symbol.size = cursor_number(fields);
	symbol.name = cursor_string(fields);
	return symbol;
}

static void symbol_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_symbol symbol = symbol_read(fields);

	if (visitor->symbol)
		visitor->symbol(visitor->context, &symbol);
}

static void data_symbol_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_symbol symbol = symbol_read(fields);

	if (visitor->data_symbol)
		visitor->data_symbol(visitor->context, &symbol);
}

static void jit_code_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_jit_code code;

	code.process = cursor_number(fields);
	code.start = cursor_number(fields);
	code.size = cursor_number(fields);
	code.from_ns = cursor_number(fields);
	code.until_ns = cursor_number(fields);
	code.name = cursor_string(fields);
	if (visitor->jit_code)
		visitor->jit_code(visitor->context, &code);
}

static void task_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_task task;

	task.pid = cursor_u32(fields);
	task.tid = cursor_u32(fields);
	task.start_ns = cursor_number(fields);
	task.end_ns = task.start_ns + cursor_number(fields);
	task.name = cursor_string(fields);
	if (visitor->task)
		visitor->task(visitor->context, &task);
}

static void mark_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_mark mark;

	mark.time_ns = cursor_number(fields);
	mark.text = cursor_string(fields);
	if (visitor->mark)
		visitor->mark(visitor->context, &mark);
}

static void gap_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_gap gap;

	gap.cause = cursor_u32(fields);
	gap.cpu = cursor_u32(fields);
	gap.start_ns = cursor_number(fields);
	gap.end_ns = cursor_number(fields);
	gap.count = cursor_number(fields);
	if (visitor->gap)
		visitor->gap(visitor->context, &gap);
}

static void cpu_totals_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_cpu_totals totals;

	totals.cpu = cursor_u32(fields);
	totals.taken = cursor_number(fields);
	totals.stored = cursor_number(fields);
	totals.lost = cursor_number(fields);
	totals.filtered = cursor_number(fields);
	totals.throttles = cursor_number(fields);
	totals.throttled_ns = cursor_number(fields);
	totals.handler_ns = cursor_number(fields);
	if (visitor->cpu_totals)
		visitor->cpu_totals(visitor->context, &totals);
}

static void event_times_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_event_times times;

	times.event = (uint32_t)cursor_below(fields, TRACE_MAX_EVENTS);
	times.enabled_ns = cursor_number(fields);
	times.running_ns = cursor_number(fields);
	if (visitor->event_times)
		visitor->event_times(visitor->context, &times);
}

static void end_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct trace_end end;

	end.end_ns = cursor_number(fields);
	end.collector_cpu_ns = cursor_number(fields);
	end.command_status = cursor_number(fields);
	if (visitor->end)
		visitor->end(visitor->context, &end);
}

bool records_visit(struct cursor body, const struct trace_visitor *visitor)
{
	static void (*const parsers[])(struct cursor *, const struct trace_visitor *) = {
		[RECORD_SESSION] = session_visit,
		[RECORD_EVENT] = event_visit,
		[RECORD_NOTE] = note_visit,
		[RECORD_MODULE] = module_visit,
		[RECORD_SYMBOL] = symbol_visit,
		[RECORD_GAP] = gap_visit,
		[RECORD_CPU_TOTALS] = cpu_totals_visit,
		[RECORD_END] = end_visit,
		[RECORD_EVENT_TIMES] = event_times_visit,
		[RECORD_UNCORE] = uncore_visit,
		[RECORD_TRAFFIC] = traffic_visit,
		[RECORD_JIT_CODE] = jit_code_visit,
		[RECORD_TASK] = task_visit,
		[RECORD_MARK] = mark_visit,
		[RECORD_DATA_SYMBOL] = data_symbol_visit,
		[RECORD_METRIC] = metric_visit,
	};
	struct cursor fields;
	uint64_t type;

	while (cursor_record(&body, &type, &fields)) {
		if (type < ARRAY_SIZE(parsers) && parsers[type])
			parsers[type](&fields, visitor);
		if (fields.failed)
			return false;
	}
	return !body.failed;
}
