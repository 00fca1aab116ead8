// SPDX-License-Identifier: MIT
/*
 * print-waits TRACE: prints what a trace says of waits, a line for each thing, in nanoseconds.
 *
 *	session WAITS START		end END		gap CAUSE START END COUNT
 *	blocked|runnable TID START LENGTH CPU THREAD ;OUTERMOST;...;INNERMOST; STACK'S END
 *	totals CPU TAKEN STORED LOST FILTERED		samples COUNT
 */
#include <fcntl.h>
#include <inttypes.h>

#include "analyze/names.h"

struct printer {
	struct names names;
	uint64_t samples;
};

static void on_session(void *context, const struct trace_session *session)
{
	(void)context;
	printf("session %d %" PRIu64 "\n", session->waits, session->start_ns);
}

static void on_end(void *context, const struct trace_end *end)
{
	(void)context;
	printf("end %" PRIu64 "\n", end->end_ns);
}

static void on_gap(void *context, const struct trace_gap *gap)
{
	(void)context;
	printf("gap %d %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", gap->cause, gap->start_ns,
	       gap->end_ns, gap->count);
}

static void on_totals(void *context, const struct trace_cpu_totals *totals)
{
	(void)context;
	printf("totals %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", totals->cpu,
	       totals->taken, totals->stored, totals->lost, totals->filtered);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct printer *printer = context;

	(void)samples;
	printer->samples += count;
}

static void word_print(const char *text)
{
	for (text = text[0] ? text : "?"; *text; text++)
		putchar(*text > ' ' && *text <= '~' ? *text : '_');
}

/* One in the kernel ends in [k]. */
static void frame_print(struct names *names, const struct trace_frame *frame,
			const struct trace_sample *wait)
{
	struct site site = names_site(names, frame, wait);
	const struct unnamed *why;
	const struct claim *symbol = names_resolve(site.module, site.offset, &why);

	word_print(symbol ? symbol->name : "");
	fputs(frame->mode == TRACE_MODE_KERNEL ? "[k];" : ";", stdout);
}

static void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	struct printer *printer = context;

	for (const struct trace_sample *wait = waits; wait < waits + count; wait++) {
		printf("%s %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu32 " ",
		       wait->event == TRACE_WAIT_BLOCKED ? "blocked" : "runnable",
		       wait->thread->tid, wait->time_ns, wait->weight, wait->cpu);
		word_print(wait->thread->name);
		fputs(" ;", stdout);
		for (uint32_t i = wait->stack ? wait->stack->count : 0; i--;)
			frame_print(&printer->names, &wait->stack->frames[i], wait);
		frame_print(&printer->names,
			    &(struct trace_frame){ wait->address, wait->mapping, wait->mode },
			    wait);
		printf(" %d\n", wait->stack ? (int)wait->stack->end : -1);
	}
}

static struct error *trace_visit(const char *path, struct trace_visitor visitor)
{
	CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct trace_extent extent;

	return trace_read(fd, path, &visitor, 1, &extent);
}

int main(int argc, char **argv)
{
	struct printer printer = { 0 };
	struct error *error;

	if (argc != 2)
		return error_report(error_usage("give one trace"));
	error = trace_visit(argv[1], names_visitor(&printer.names));
	names_finish(&printer.names);
	error = error ?:
			trace_visit(argv[1], (struct trace_visitor){
						     .context = &printer,
						     .session = on_session,
						     .end = on_end,
						     .gap = on_gap,
						     .cpu_totals = on_totals,
						     .samples = on_samples,
						     .waits = on_waits,
					     });
	printf("samples %" PRIu64 "\n", printer.samples);
	names_free(&printer.names);
	return error ? error_report(error) : fclose(stdout) != 0;
}
