// SPDX-License-Identifier: MIT
#include "trace/name_encoder.h"

void event_record_put(struct buffer *out, uint32_t index, const struct trace_event *event)
{
	size_t start = buffer_begin_record(out, RECORD_EVENT);

	buffer_put_number(out, index);
	buffer_put_string(out, event->name);
	buffer_put_number(out, event->period);
	buffer_put_number(out, event->frequency_hz);
	buffer_put_number(out, event->flags);
	buffer_put_string(out, event->core_types);
	if (event->min_latency)
		buffer_put_number(out, event->min_latency);
	buffer_end_record(out, start);
}

void metric_record_put(struct buffer *out, uint32_t index, const struct trace_metric *metric)
{
	size_t start = buffer_begin_record(out, RECORD_METRIC);
	size_t nr_inputs = MIN(metric->nr_inputs, TRACE_MAX_METRIC_INPUTS);

	buffer_put_number(out, index);
	buffer_put_string(out, metric->name);
	buffer_put_string(out, metric->title);
	buffer_put_string(out, metric->unit);
	buffer_put_string(out, metric->formula);
	buffer_put_number(out, nr_inputs);
	for (size_t i = 0; i < nr_inputs; i++)
		buffer_put_number(out, MIN(metric->inputs[i], TRACE_MAX_EVENTS - 1));
	buffer_end_record(out, start);
}

void session_record_put(struct buffer *out, const struct trace_session *session)
{
	size_t start = buffer_begin_record(out, RECORD_SESSION);
	size_t nr_core_types = MIN(session->nr_core_types, TRACE_MAX_CORE_TYPES);
	bool has_preset = session->preset && *session->preset;

	buffer_put_number(out, session->backend);
	buffer_put_number(out, session->source);
	buffer_put_number(out, session->start_ns);
	buffer_put_number(out, session->start_unix_ns);
	buffer_put_number(out, session->system_wide);
	buffer_put_string(out, session->command);
	buffer_put_string(out, session->pids);
	buffer_put_string(out, session->cpus);
	buffer_put_string(out, session->host);
	buffer_put_string(out, session->kernel);
	buffer_put_string(out, session->cpu_model);
	buffer_put_string(out, session->pmu);
	buffer_put_string(out, session->sep_version);
	buffer_put_string(out, session->driver_version);
	buffer_put_number(out, session->stacks);
	buffer_put_string(out, session->cgroup);
	buffer_put_number(out, nr_core_types);
	for (size_t i = 0; i < nr_core_types; i++) {
		buffer_put_string(out, session->core_types[i].name);
		buffer_put_string(out, session->core_types[i].cpus);
	}
	if (session->waits || has_preset)
		buffer_put_number(out, session->waits);
	if (has_preset)
		buffer_put_string(out, session->preset);
	buffer_end_record(out, start);
}

static void note_put(struct buffer *out, const struct trace_note *note)
{
	size_t start = buffer_begin_record(out, RECORD_NOTE);

	buffer_put_number(out, note->kind);
	buffer_put_string(out, note->text);
	buffer_put_string(out, note->remedy);
	buffer_end_record(out, start);
}

static void uncore_put(struct buffer *out, const struct trace_uncore *uncore)
{
	size_t start = buffer_begin_record(out, RECORD_UNCORE);

	buffer_put_number(out, uncore->backend);
	buffer_put_string(out, uncore->platform);
	buffer_put_string(out, uncore->left_out);
	buffer_end_record(out, start);
}

static void module_put(struct buffer *out, const struct trace_module *module)
{
	size_t start = buffer_begin_record(out, RECORD_MODULE);
	size_t identity_size = MIN(module->identity_size, TRACE_MAX_IDENTITY);
	size_t nr_segments = MIN(module->nr_segments, TRACE_MAX_SEGMENTS);

	buffer_put_number(out, module->id);
	buffer_put_number(out, module->kind);
	buffer_put_string(out, module->path);
	buffer_put_number(out, module->identity_kind);
	buffer_put_number(out, identity_size);
	buffer_put(out, module->identity, identity_size);
	buffer_put_string(out, module->why_unnamed);
	buffer_put_number(out, nr_segments);
	for (size_t i = 0; i < nr_segments; i++) {
		buffer_put_number(out, module->segments[i].offset);
		buffer_put_number(out, module->segments[i].address);
		buffer_put_number(out, module->segments[i].size);
	}
	buffer_end_record(out, start);
}

static void symbol_put(struct buffer *out, enum record_type type, const struct trace_symbol *symbol)
{
	size_t start = buffer_begin_record(out, type);

	buffer_put_number(out, symbol->module);
	buffer_put_number(out, symbol->start);
	buffer_put_number(out, symbol->size);
	buffer_put_string(out, symbol->name);
	buffer_end_record(out, start);
}

static void jit_code_put(struct buffer *out, const struct trace_jit_code *code)
{
	size_t start = buffer_begin_record(out, RECORD_JIT_CODE);

	buffer_put_number(out, code->process);
	buffer_put_number(out, code->start);
	buffer_put_number(out, code->size);
	buffer_put_number(out, code->from_ns);
	buffer_put_number(out, code->until_ns);
	buffer_put_string(out, code->name);
	buffer_end_record(out, start);
}

void name_record_put(struct buffer *out, const struct trace_name *name)
{
	switch (name->kind) {
	case TRACE_NAME_NOTE:
		note_put(out, name->note);
		break;
	case TRACE_NAME_UNCORE:
		uncore_put(out, name->uncore);
		break;
	case TRACE_NAME_MODULE:
		module_put(out, name->module);
		break;
	case TRACE_NAME_SYMBOL:
		symbol_put(out, RECORD_SYMBOL, name->symbol);
		break;
	case TRACE_NAME_DATA_SYMBOL:
		symbol_put(out, RECORD_DATA_SYMBOL, name->symbol);
		break;
	case TRACE_NAME_JIT_CODE:
		jit_code_put(out, name->jit_code);
		break;
	case TRACE_NAME_LOCATION:
		break;
	}
}
