// SPDX-License-Identifier: MIT
/*
 * make-large SAMPLES >FILE: a trace of 512 CPUs and 5,000 processes, which run 100 programs and 100
 * libraries of 2,000 functions each. Every tenth sample is in the function "tenth".
 */
#include "crowd.h"
#include "trace/writer.h"

#define CPUS 512
#define SLICE_SAMPLES 10 /* for which a CPU stays with a process, on average */
#define PROGRAMS 100
#define LIBRARIES 100
#define MAPPINGS 8 /* of a process: its program, and some libraries */
#define FUNCTIONS 2000
#define FUNCTION_BYTES 512
#define INSTRUCTION_BYTES 4
#define TENTH_MODULE (PROGRAMS + LIBRARIES + 1)

static struct process {
	struct trace_thread thread;
	struct trace_mapping mappings[MAPPINGS];
	char name[16];
} processes[CROWD_PROCESSES];

static struct trace_mapping tenth = { .module = TENTH_MODULE };

static void names_write(struct trace_writer *writer)
{
	const struct trace_event event = { "cycles", .period = CROWD_PERIOD_NS };
	char name[32];

	trace_write_session(writer, &(struct trace_session){ .system_wide = true,
							     .cpus = "0-511",
							     .events = &event,
							     .nr_events = 1 });
	for (uint32_t id = 1; id <= TENTH_MODULE; id++) {
		snprintf(name, sizeof(name), "/usr/lib/module%u", id);
		trace_write_module(writer,
				   &(struct trace_module){ id, TRACE_MODULE_FILE, .path = name });
		for (uint64_t i = 0; id < TENTH_MODULE && i < FUNCTIONS; i++) {
			snprintf(name, sizeof(name), "function_%u_%u", id, (unsigned int)i);
			trace_write_symbol(writer, &(struct trace_symbol){ id, i * FUNCTION_BYTES,
									   FUNCTION_BYTES, name });
		}
	}
	trace_write_symbol(writer, &(struct trace_symbol){ TENTH_MODULE, 0, 1, "tenth" });
}

static void processes_make(void)
{
	for (uint32_t i = 0; i < CROWD_PROCESSES; i++) {
		struct process *process = &processes[i];
		uint32_t program = 1 + i % PROGRAMS;

		snprintf(process->name, sizeof(process->name), "module%u", program);
		process->thread = (struct trace_thread){ i + 1, i + 1, i + 1, process->name,
							 .process_name = process->name };
		for (uint32_t j = 0; j < MAPPINGS; j++)
			process->mappings[j] = (struct trace_mapping){
				.module = j ? PROGRAMS + 1 + (program * j) % LIBRARIES : program,
				.start = (uint64_t)crowd_draw(UINT32_MAX) << 12,
			};
	}
}

int main(int argc, char **argv)
{
	struct trace_writer *writer = trace_writer_create(STDOUT_FILENO, "standard output");
	static struct trace_sample cpus[CPUS];
	uint64_t left, until_ns = 0;
	struct error *error;

	if (argc != 2)
		errx(2, "usage: make-large SAMPLES >FILE");
	left = crowd_parse(argv[1], UINT32_MAX);
	names_write(writer);
	processes_make();
	for (uint32_t cpu = 0; left; cpu = (cpu + 1) % CPUS) {
		struct trace_sample *sample = &cpus[cpu];

		until_ns += cpu ? 0 : CROWD_STEP_NS;
		for (; left && sample->time_ns < until_ns; left--) {
			struct process *process;

			if (!sample->thread || !crowd_draw(SLICE_SAMPLES))
				sample->thread = &processes[crowd_draw(CROWD_PROCESSES)].thread;
			process = container_of(sample->thread, struct process, thread);
			sample->mapping = &process->mappings[crowd_draw_hot(MAPPINGS)];
			sample->address =
				sample->mapping->start +
				(uint64_t)crowd_draw_hot(FUNCTIONS) * FUNCTION_BYTES +
				(uint64_t)crowd_draw_hot(FUNCTION_BYTES / INSTRUCTION_BYTES) *
					INSTRUCTION_BYTES;
			if (left % 10 == 0) {
				sample->mapping = &tenth;
				sample->address = 0;
			}
			sample->time_ns += crowd_draw_period();
			sample->weight = CROWD_PERIOD_NS;
			sample->cpu = cpu;
			trace_write_samples(writer, sample, 1);
		}
	}
	error = trace_writer_finish(writer, &(struct trace_end){ until_ns, TRACE_UNKNOWN, 0 });
	trace_writer_destroy(writer);
	return error_report(error);
}
