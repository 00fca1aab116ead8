// SPDX-License-Identifier: MIT
/*
 * Writes the trace that a script describes: make-trace <SCRIPT >FILE
 *
 * Each line is a word and its fields, separated by "|". In text, \xNN is that byte; "?" is a
 * number that was not measured. Enums are given by their values in trace/model.h.
 *
 *	session|BACKEND|SOURCE|COMMAND		event|NAME|PERIOD|FLAGS (before the session)
 *	note|KIND|TEXT|REMEDY			module|ID|KIND|PATH|BUILD ID AS TEXT|WHY UNNAMED
 *	symbol|MODULE|START|SIZE|NAME		thread|PID|TID|PROCESS|NAME|PROCESS NAME
 *	mapping|MODULE|UNMAPPED|START|OFFSET	cpu|CPU
 *	samples|COUNT|ADDRESS|WEIGHT|EVENT|MODE	(of the last thread, mapping and CPU)
 *	gap|CAUSE|CPU|START|END|COUNT		totals|CPU|TAKEN|STORED|LOST|FILTERED|THROTTLES|NS
 *	times|EVENT|ENABLED|RUNNING		uncore|BACKEND|PLATFORM|LEFT OUT
 *	traffic|COUNT|MS|SOCKET 0|SOCKET 1...	rewind|MS
 *	flush (prints the size so far on standard error)	end
 *
 *	stacks|KIND|CGROUP (before the session)	place|INNER PID|INNER TID|CGROUP|CONTAINER
 *	stack|END|TICKET|FRAME...		later|END|TICKET|FRAME...
 *	location|MODULE|OFFSET|FUNCTION|FILE|LINE|FUNCTION|FILE|LINE... (the innermost first)
 *	jit|PROCESS|START|SIZE|FROM|UNTIL|NAME	task|PID|TID|START|END|NAME
 *
 *	core-type|NAME|CPUS, cpus|LIST and event|NAME|PERIOD|FLAGS|CORE TYPES (before the session)
 *	mark|TIME|TEXT				waits|KIND and host|NAME (before the session)
 *	wait|START|NANOSECONDS|EVENT|ADDRESS|MODE (as a sample, with the event 254 or 255)
 *
 *	preset|NAME and metric|NAME|TITLE|UNIT|FORMULA|INPUT... (before the session)
 *	event|NAME|PERIOD|FLAGS|CORE TYPES|LEAST LATENCY	data|MODULE|START|SIZE|NAME
 *	access|KIND|ADDRESS|OBJECT|MODULE|OFFSET|LEVEL|LATENCY|FLAGS|NODE|CPU'S NODE
 *	segment|OFFSET|ADDRESS|SIZE (of the next module)
 *	branches|FROM FRAME|TO FRAME|PREDICTION|CYCLES|FROM FRAME... (the latest first)
 *
 * A place is that of the last thread. A stack is that of the samples after it, until the next; one
 * with no fields is none. A FRAME is MODULE:OFFSET or MODULE:OFFSET:MODE, the nearest caller first.
 * An access and branches hold as a stack does. Their frames are in the last mapping, if that is of
 * their module, and 0:0 is a hidden address.
 *
 * Samples come a millisecond apart, and rewind turns their clock back. Intervals of traffic have
 * their own clock, from the same start. A socket's is in MB/s: READ/WRITE or TOTAL, maybe with
 * @PERCENT counted; or "disturbed" or "uncounted".
 */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "trace/writer.h"
#include "util/vec.h"

#define START_NS (5 * NS_PER_S)

struct script_stack {
	struct trace_stack stack;
	struct trace_frame frames[TRACE_MAX_FRAMES];
	struct trace_mapping mappings[TRACE_MAX_FRAMES];
};

struct script_detail {
	struct trace_access access;
	bool has_access;
	struct trace_branch branches[TRACE_MAX_BRANCHES];
	struct trace_mapping mappings[TRACE_MAX_BRANCHES][2];
	uint32_t nr_branches;
};

struct script {
	struct trace_writer *writer;
	char *fields; /* what is left of the line */
	VEC(struct trace_event) events;
	VEC(struct trace_core_type) core_types;
	enum trace_stacks stacks;
	enum trace_waits waits;
	const char *cgroup, *cpus, *host, *preset;
	struct trace_metric metrics[TRACE_MAX_METRICS];
	uint32_t inputs[TRACE_MAX_METRICS][TRACE_MAX_METRIC_INPUTS], nr_metrics;
	struct script_detail detail;
	struct trace_segment segment;
	struct script_stack stack;
	bool has_stack;
	struct trace_thread thread;
	struct trace_mapping mapping;
	uint32_t cpu;
	uint64_t time_ns, traffic_ns;
};

static const char *text_next(struct script *script)
{
	char *field = strsep(&script->fields, "|"), *out = field;

	if (!field)
		return "";
	for (const char *in = field; *in; out++) {
		if (in[0] == '\\' && in[1] == 'x' && isxdigit(in[2]) && isxdigit(in[3])) {
			*out = (char)strtoul((char[]){ in[2], in[3], 0 }, NULL, 16);
			in += strlen("\\xNN");
		} else {
			*out = *in++;
		}
	}
	*out = 0;
	return field;
}

static uint64_t number_next(struct script *script)
{
	const char *text = text_next(script);

	return *text == '?' ? TRACE_UNKNOWN : strtoull(text, NULL, 0);
}

static void event_run(struct script *script)
{
	struct trace_event event = { .name = text_next(script) };

	event.period = number_next(script);
	event.flags = (uint32_t)number_next(script);
	event.core_types = text_next(script);
	event.min_latency = (uint32_t)number_next(script);
	vec_push(&script->events, event);
}

static void preset_run(struct script *script)
{
	script->preset = text_next(script);
}

static void metric_run(struct script *script)
{
	uint32_t index = MIN(script->nr_metrics, TRACE_MAX_METRICS - 1);
	struct trace_metric metric = { .name = text_next(script), .inputs = script->inputs[index] };

	metric.title = text_next(script);
	metric.unit = text_next(script);
	metric.formula = text_next(script);
	while (script->fields && metric.nr_inputs < TRACE_MAX_METRIC_INPUTS)
		script->inputs[index][metric.nr_inputs++] = (uint32_t)number_next(script);
	script->metrics[index] = metric;
	script->nr_metrics = index + 1;
}

static void core_type_run(struct script *script)
{
	struct trace_core_type type = { .name = text_next(script) };

	type.cpus = text_next(script);
	vec_push(&script->core_types, type);
}

static void cpus_run(struct script *script)
{
	script->cpus = text_next(script);
}

static void session_run(struct script *script)
{
	struct trace_session session = {
		.start_ns = START_NS,
		.start_unix_ns = 1700000000 * NS_PER_S,
		.system_wide = true,
		.cpus = script->cpus ?: "0-3",
		.host = "testhost",
		.kernel = "6.1.0-test",
		.cpu_model = "Synthetic CPU",
		.sep_version = "0.0",
		.stacks = script->stacks,
		.cgroup = script->cgroup,
		.events = script->events.items,
		.nr_events = (uint32_t)script->events.count,
		.core_types = script->core_types.items,
		.nr_core_types = (uint32_t)script->core_types.count,
		.preset = script->preset,
		.metrics = script->metrics,
		.nr_metrics = script->nr_metrics,
	};

	session.backend = number_next(script);
	session.source = number_next(script);
	session.command = text_next(script);
	session.waits = script->waits;
	session.host = script->host ?: session.host;
	trace_write_session(script->writer, &session);
}

static void note_run(struct script *script)
{
	struct trace_note note = { .kind = number_next(script) };

	note.text = text_next(script);
	note.remedy = text_next(script);
	trace_write_note(script->writer, &note);
}

static void module_run(struct script *script)
{
	struct trace_module module = { .id = (uint32_t)number_next(script) };
	const char *identity;

	module.kind = number_next(script);
	module.path = text_next(script);
	identity = text_next(script);
	module.identity_kind = *identity ? TRACE_IDENTITY_BUILD_ID : TRACE_IDENTITY_NONE;
	module.identity_size = (uint32_t)strnlen(identity, TRACE_MAX_IDENTITY);
	memcpy(module.identity, identity, module.identity_size);
	module.why_unnamed = text_next(script);
	module.segments[0] = script->segment;
	module.nr_segments = script->segment.size != 0;
	script->segment.size = 0;
	trace_write_module(script->writer, &module);
}

static void segment_run(struct script *script)
{
	script->segment.offset = number_next(script);
	script->segment.address = number_next(script);
	script->segment.size = number_next(script);
}

static struct trace_symbol symbol_next(struct script *script)
{
	struct trace_symbol symbol = { .module = (uint32_t)number_next(script) };

	symbol.start = number_next(script);
	symbol.size = number_next(script);
	symbol.name = text_next(script);
	return symbol;
}

static void symbol_run(struct script *script)
{
	struct trace_symbol symbol = symbol_next(script);

	trace_write_symbol(script->writer, &symbol);
}

static void data_run(struct script *script)
{
	struct trace_symbol symbol = symbol_next(script);

	trace_write_data_symbol(script->writer, &symbol);
}

static void thread_run(struct script *script)
{
	script->thread = (struct trace_thread){ .pid = (uint32_t)number_next(script) };
	script->thread.tid = (uint32_t)number_next(script);
	script->thread.process = number_next(script);
	script->thread.name = text_next(script);
	script->thread.process_name = text_next(script);
}

static void place_run(struct script *script)
{
	script->thread.slot = (struct trace_slot){ 0 };
	script->thread.inner_pid = (uint32_t)number_next(script);
	script->thread.inner_tid = (uint32_t)number_next(script);
	script->thread.cgroup = text_next(script);
	script->thread.container = text_next(script);
}

static void stacks_run(struct script *script)
{
	script->stacks = number_next(script);
	script->cgroup = text_next(script);
}

static struct trace_frame frame_next(struct script *script, struct trace_mapping *mapping)
{
	struct trace_frame frame = { .mapping = mapping };
	char *end;

	*mapping =
		(struct trace_mapping){ .module = (uint32_t)strtoul(text_next(script), &end, 0) };
	frame.address = *end ? strtoull(end + 1, &end, 0) : 0;
	frame.mode = *end ? (uint8_t)strtoul(end + 1, NULL, 0) : TRACE_MODE_USER;
	return frame;
}

static struct trace_frame end_next(struct script *script, struct trace_mapping *mapping)
{
	struct trace_frame frame = frame_next(script, mapping);

	if (!mapping->module && !frame.address) {
		mapping->unmapped = TRACE_UNMAPPED_HIDDEN;
	} else if (mapping->module == script->mapping.module) {
		*mapping = script->mapping;
		frame.address += mapping->start - mapping->file_offset;
	}
	return frame;
}

static void branches_run(struct script *script)
{
	struct script_detail *detail = &script->detail;
	uint32_t count = 0;

	for (; script->fields && count < TRACE_MAX_BRANCHES; count++) {
		struct trace_branch *branch = &detail->branches[count];

		branch->from = end_next(script, &detail->mappings[count][0]);
		branch->to = end_next(script, &detail->mappings[count][1]);
		branch->prediction = (uint8_t)number_next(script);
		branch->cycles = (uint16_t)number_next(script);
	}
	detail->nr_branches = count;
}

static void access_run(struct script *script)
{
	struct trace_access *access = &script->detail.access;

	script->detail.has_access = script->fields;
	access->kind = (uint8_t)number_next(script);
	access->address = number_next(script);
	access->object = (uint8_t)number_next(script);
	access->module = (uint32_t)number_next(script);
	access->offset = number_next(script);
	access->level = (uint8_t)number_next(script);
	access->latency = (uint32_t)number_next(script);
	access->flags = (uint8_t)number_next(script);
	access->node = (uint32_t)number_next(script);
	access->cpu_node = (uint32_t)number_next(script);
}

static void stack_next(struct script *script, struct script_stack *out)
{
	struct trace_stack *stack = &out->stack;

	*stack = (struct trace_stack){ .frames = out->frames, .end = number_next(script) };
	stack->ticket = number_next(script);
	for (; script->fields && stack->count < TRACE_MAX_FRAMES; stack->count++)
		out->frames[stack->count] = frame_next(script, &out->mappings[stack->count]);
}

static void stack_run(struct script *script)
{
	script->has_stack = script->fields;
	stack_next(script, &script->stack);
}

static void later_run(struct script *script)
{
	struct script_stack later;

	stack_next(script, &later);
	trace_write_later_stack(script->writer, later.stack.ticket, &later.stack);
}

static void location_run(struct script *script)
{
	struct trace_line lines[TRACE_MAX_INLINED];
	struct trace_location location = { .module = (uint32_t)number_next(script),
					   .lines = lines };

	location.offset = number_next(script);
	for (; script->fields && location.count < TRACE_MAX_INLINED; location.count++) {
		lines[location.count].function = text_next(script);
		lines[location.count].file = text_next(script);
		lines[location.count].line = (uint32_t)number_next(script);
	}
	trace_write_location(script->writer, &location);
}

static void jit_run(struct script *script)
{
	struct trace_jit_code code = { .process = number_next(script) };

	code.start = number_next(script);
	code.size = number_next(script);
	code.from_ns = number_next(script);
	code.until_ns = number_next(script);
	code.name = text_next(script);
	trace_write_jit_code(script->writer, &code);
}

static void task_run(struct script *script)
{
	struct trace_task task = { .pid = (uint32_t)number_next(script) };

	task.tid = (uint32_t)number_next(script);
	task.start_ns = number_next(script);
	task.end_ns = number_next(script);
	task.name = text_next(script);
	trace_write_task(script->writer, &task);
}

static void mark_run(struct script *script)
{
	struct trace_mark mark = { .time_ns = number_next(script) };

	mark.text = text_next(script);
	trace_write_mark(script->writer, &mark);
}

static void mapping_run(struct script *script)
{
	script->mapping = (struct trace_mapping){ .module = (uint32_t)number_next(script) };
	script->mapping.unmapped = number_next(script);
	script->mapping.start = number_next(script);
	script->mapping.file_offset = number_next(script);
}

static void cpu_run(struct script *script)
{
	script->cpu = (uint32_t)number_next(script);
}

static void samples_run(struct script *script)
{
	struct trace_sample sample = { .thread = &script->thread,
				       .mapping = &script->mapping,
				       .stack = script->has_stack ? &script->stack.stack : NULL,
				       .cpu = script->cpu };
	struct trace_detail detail = { &sample,
				       script->detail.has_access ? &script->detail.access : NULL,
				       script->detail.branches, script->detail.nr_branches };
	uint64_t count = number_next(script);

	sample.address = number_next(script);
	sample.weight = number_next(script);
	sample.event = (uint8_t)number_next(script);
	sample.mode = (uint8_t)number_next(script);
	for (; count; count--) {
		sample.time_ns = script->time_ns += NS_PER_MS;
		trace_write_detail(script->writer, &detail);
	}
}

static void host_run(struct script *script)
{
	script->host = text_next(script);
}

static void waits_run(struct script *script)
{
	script->waits = number_next(script);
}

static void wait_run(struct script *script)
{
	struct trace_sample wait = { .thread = &script->thread,
				     .mapping = &script->mapping,
				     .stack = script->has_stack ? &script->stack.stack : NULL,
				     .cpu = script->cpu };

	wait.time_ns = number_next(script);
	wait.weight = number_next(script);
	wait.event = (uint8_t)number_next(script);
	wait.address = number_next(script);
	wait.mode = (uint8_t)number_next(script);
	trace_write_samples(script->writer, &wait, 1);
}

static void gap_run(struct script *script)
{
	struct trace_gap gap = { .cause = number_next(script) };

	gap.cpu = (uint32_t)number_next(script);
	gap.start_ns = number_next(script);
	gap.end_ns = number_next(script);
	gap.count = number_next(script);
	trace_write_gap(script->writer, &gap);
}

static void totals_run(struct script *script)
{
	struct trace_cpu_totals totals = { .cpu = (uint32_t)number_next(script),
					   .handler_ns = TRACE_UNKNOWN };

	totals.taken = number_next(script);
	totals.stored = number_next(script);
	totals.lost = number_next(script);
	totals.filtered = number_next(script);
	totals.throttles = number_next(script);
	totals.throttled_ns = number_next(script);
	trace_write_cpu_totals(script->writer, &totals);
}

static void times_run(struct script *script)
{
	struct trace_event_times times = { .event = (uint32_t)number_next(script) };

	times.enabled_ns = number_next(script);
	times.running_ns = number_next(script);
	trace_write_event_times(script->writer, &times);
}

static void uncore_run(struct script *script)
{
	struct trace_uncore uncore = { .backend = number_next(script) };

	uncore.platform = text_next(script);
	uncore.left_out = text_next(script);
	trace_write_uncore(script->writer, &uncore);
}

static struct traffic traffic_next(struct script *script)
{
	struct traffic traffic = traffic_unknown(TRAFFIC_COUNTED);
	const char *text = text_next(script);
	char *end;

	if (isalpha(*text))
		return traffic_unknown(*text == 'd' ? TRAFFIC_DISTURBED : TRAFFIC_UNCOUNTED);
	traffic.total_mb_s = strtod(text, &end);
	if (*end == '/') {
		traffic.read_mb_s = traffic.total_mb_s;
		traffic.write_mb_s = strtod(end + 1, &end);
		traffic.total_mb_s += traffic.write_mb_s;
	}
	traffic.counted_percent = *end == '@' ? strtod(end + 1, NULL) : 100;
	return traffic;
}

static void traffic_run(struct script *script)
{
	struct socket_traffic sockets[TRAFFIC_MAX_SOCKETS];
	struct traffic_interval interval = { .planned_ns = 10 * NS_PER_MS, .sockets = sockets };
	uint64_t count = number_next(script), length_ns = number_next(script) * NS_PER_MS;

	for (uint32_t i = 0; script->fields && i < TRAFFIC_MAX_SOCKETS; i++)
		sockets[interval.nr_sockets++] = (struct socket_traffic){ i, traffic_next(script) };
	for (; count; count--) {
		interval.start_ns = script->traffic_ns;
		interval.end_ns = script->traffic_ns += length_ns;
		trace_write_traffic(script->writer, &interval);
	}
}

static void rewind_run(struct script *script)
{
	script->time_ns -= number_next(script) * NS_PER_MS;
}

/* The writer remembers a failure, and main() reports it. */
static void flush_run(struct script *script)
{
	error_destroy(trace_writer_flush(script->writer));
	fprintf(stderr, "%" PRIu64 "\n", trace_writer_bytes(script->writer));
}

static void end_run(struct script *script)
{
	struct trace_end end = { script->time_ns, 3 * NS_PER_MS, 0 };

	error_destroy(trace_writer_finish(script->writer, &end));
}

static struct error *line_run(struct script *script)
{
	static const struct {
		const char *word;
		void (*run)(struct script *script);
	} commands[] = {
		{ "event", event_run },
		{ "session", session_run },
		{ "note", note_run },
		{ "module", module_run },
		{ "symbol", symbol_run },
		{ "thread", thread_run },
		{ "mapping", mapping_run },
		{ "cpu", cpu_run },
		{ "samples", samples_run },
		{ "gap", gap_run },
		{ "totals", totals_run },
		{ "flush", flush_run },
		{ "times", times_run },
		{ "uncore", uncore_run },
		{ "traffic", traffic_run },
		{ "rewind", rewind_run },
		{ "end", end_run },
		{ "stacks", stacks_run },
		{ "place", place_run },
		{ "stack", stack_run },
		{ "later", later_run },
		{ "location", location_run },
		{ "jit", jit_run },
		{ "task", task_run },
		{ "core-type", core_type_run },
		{ "cpus", cpus_run },
		{ "mark", mark_run },
		{ "host", host_run },
		{ "waits", waits_run },
		{ "wait", wait_run },
		{ "preset", preset_run },
		{ "metric", metric_run },
		{ "segment", segment_run },
		{ "data", data_run },
		{ "access", access_run },
		{ "branches", branches_run },
	};
	const char *word = text_next(script);

	word += strspn(word, " \t");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(word, commands[i].word)) {
			commands[i].run(script);
			return NULL;
		}
	}
	return !*word || *word == '#' ? NULL : error_usage("no line begins with '%s'", word);
}

int main(void)
{
	struct script script = { .writer = trace_writer_create(STDOUT_FILENO, "standard output"),
				 .time_ns = START_NS,
				 .traffic_ns = START_NS + NS_PER_MS };
	CLEANUP_FREE char *text = NULL;
	struct error *error = NULL;
	size_t size = 0;

	if (getdelim(&text, &size, 0, stdin) < 0)
		error = error_usage("standard input has no script");
	for (char *rest = text; !error && (script.fields = strsep(&rest, "\n"));)
		error = line_run(&script);
	if (!error)
		error = trace_writer_flush(script.writer);
	trace_writer_destroy(script.writer);
	vec_free(&script.core_types);
	vec_free(&script.events);
	return error_report(error);
}
