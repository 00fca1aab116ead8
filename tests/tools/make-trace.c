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

struct script {
	struct trace_writer *writer;
	char *fields; /* what is left of the line */
	VEC(struct trace_event) events;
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
	vec_push(&script->events, event);
}

static void session_run(struct script *script)
{
	struct trace_session session = {
		.start_ns = START_NS,
		.start_unix_ns = 1700000000 * NS_PER_S,
		.system_wide = true,
		.cpus = "0-3",
		.host = "testhost",
		.kernel = "6.1.0-test",
		.cpu_model = "Synthetic CPU",
		.sep_version = "0.0",
		.events = script->events.items,
		.nr_events = (uint32_t)script->events.count,
	};

	session.backend = number_next(script);
	session.source = number_next(script);
	session.command = text_next(script);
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
	trace_write_module(script->writer, &module);
}

static void symbol_run(struct script *script)
{
	struct trace_symbol symbol = { .module = (uint32_t)number_next(script) };

	symbol.start = number_next(script);
	symbol.size = number_next(script);
	symbol.name = text_next(script);
	trace_write_symbol(script->writer, &symbol);
}

static void thread_run(struct script *script)
{
	script->thread = (struct trace_thread){ .pid = (uint32_t)number_next(script) };
	script->thread.tid = (uint32_t)number_next(script);
	script->thread.process = number_next(script);
	script->thread.name = text_next(script);
	script->thread.process_name = text_next(script);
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
				       .cpu = script->cpu };
	uint64_t count = number_next(script);

	sample.address = number_next(script);
	sample.weight = number_next(script);
	sample.event = (uint8_t)number_next(script);
	sample.mode = (uint8_t)number_next(script);
	for (; count; count--) {
		sample.time_ns = script->time_ns += NS_PER_MS;
		trace_write_samples(script->writer, &sample, 1);
	}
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
		{ "event", event_run },	    { "session", session_run }, { "note", note_run },
		{ "module", module_run },   { "symbol", symbol_run },	{ "thread", thread_run },
		{ "mapping", mapping_run }, { "cpu", cpu_run },		{ "samples", samples_run },
		{ "gap", gap_run },	    { "totals", totals_run },	{ "flush", flush_run },
		{ "times", times_run },	    { "uncore", uncore_run },	{ "traffic", traffic_run },
		{ "rewind", rewind_run },   { "end", end_run },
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
	vec_free(&script.events);
	return error_report(error);
}
