// SPDX-License-Identifier: MIT
/* The collector's short ways, for samples that repeat, give what each sample would get alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "collect/collector.h"
#include "collect/driver_rings.h"
#include "trace/reader.h"

#define SAMPLES 6000
#define DEPTH_MAX 4
#define RENAMED_AT 5123
#define PID 77
#define SP 0x7000

/* One function has a frame from framed on, one never makes one, and one has no caller. */
extern const char framed[], bare[], first[];
__asm__(".pushsection .text\n"
	".cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"mov %rsp, %rbp; .cfi_def_cfa_register %rbp; framed: .fill 16, 1, 0x90; .cfi_endproc\n"
	"bare: .cfi_startproc; .fill 16, 1, 0x90; .cfi_endproc\n"
	"first: .cfi_startproc; .cfi_undefined %rip; .fill 16, 1, 0x90; .cfi_endproc\n"
	".popsection");

static struct expected {
	uint64_t ip, callers[DEPTH_MAX + 1];
	uint32_t count;
} expected[SAMPLES];

static uint64_t data[SAMPLES * 32], start_ns;
static struct sep_ring_control control;
static struct driver_ring ring;
static struct task_event mapping;
static struct source_sink *collector_sink;
static size_t repeated, checked;
static int program;

static int mapping_describe(struct dl_phdr_info *info, size_t size, void *context)
{
	const ElfW(Phdr) *part = info->dlpi_phdr;
	struct stat status;

	(void)size, (void)context;
	while (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
		part++;
	assert_int_equal(fstat(program, &status), 0);
	mapping = (struct task_event){
		.kind = TASK_MAPPING,
		.pid = PID,
		.mapping = { .kind = MAPPING_FILE,
			     .start = info->dlpi_addr + part->p_vaddr,
			     .end = info->dlpi_addr + part->p_vaddr + part->p_memsz,
			     .file_offset = part->p_offset,
			     .file_id = 1,
			     .file_size = (uint64_t)status.st_size,
			     .path = "/program" },
	};
	return 1;
}

static struct error *tasks_list(struct source *source, uint32_t pid, struct source_sink *sink)
{
	(void)source, (void)pid;
	sink->task(sink, &(struct task_event){ TASK_PROCESS, 0, PID, PID, .name = "before" });
	sink->task(sink, &mapping);
	sink->task(sink, &(struct task_event){ TASK_NAME, start_ns + RENAMED_AT * NS_PER_US, PID,
					       PID, .name = "after" });
	return NULL;
}

static struct error *tasks_read(struct source *source, struct source_sink *sink)
{
	(void)source, (void)sink;
	return NULL;
}

static void on_plain(struct source_sink *sink, uint32_t cpu, const struct source_sample *samples,
		     size_t count)
{
	(void)sink;
	collector_sink->samples(collector_sink, cpu, samples, count);
}

static bool on_stack(struct source_sink *sink, uint32_t cpu, const struct source_sample *sample,
		     const struct source_stack *stack)
{
	(void)sink;
	return collector_sink->stack_sample(collector_sink, cpu, sample, stack);
}

static size_t on_repeats(struct source_sink *sink, uint32_t cpu, const struct source_series *series)
{
	size_t taken = collector_sink->stack_repeats(collector_sink, cpu, series);

	(void)sink;
	repeated += taken;
	return taken;
}

static struct error *samples_read(struct source *source, uint64_t until_ns,
				  struct source_sink *sink)
{
	struct source_sink counting = { .samples = on_plain,
					.stack_sample = on_stack,
					.stack_repeats = on_repeats };

	(void)source;
	collector_sink = sink;
	return driver_ring_read_samples(&ring, until_ns, &counting);
}

static ssize_t file_read(struct source *source, uint64_t id, void *buffer, size_t size,
			 uint64_t offset)
{
	(void)source, (void)id;
	return pread(program, buffer, size, (off_t)offset);
}

static bool file_keep(struct source *source, uint64_t id, uint64_t seen_until_ns)
{
	(void)source, (void)id, (void)seen_until_ns;
	return false;
}

static struct error *nothing_start(struct source *source)
{
	(void)source;
	return NULL;
}

static void nothing_stop(struct source *source)
{
	(void)source;
}

/* In the function without a frame the nearest caller is not in the chain, but on top of the copy. */
static void sample_put(size_t number, bool with_stack)
{
	static uint64_t chain[DEPTH_MAX];
	static uint16_t depth;
	struct sep_stack_sample *record = (void *)((char *)data + control.head);
	uint16_t size = sizeof(record->sample);
	struct expected *wanted = &expected[number];
	bool is_bare = random() % 10 == 0;

	if (!number || random() % 20 == 0) {
		depth = (uint16_t)(1 + random() % DEPTH_MAX);
		for (size_t i = 0; i < depth; i++)
			chain[i] = (uintptr_t)(i + 1 < depth ? framed : first) + 1 + random() % 2;
	}
	*wanted = (struct expected){ .ip = (uintptr_t)(is_bare ? bare : framed) + random() % 4 };
	if (with_stack) {
		*record = (struct sep_stack_sample){ .nr_user = depth,
						     .copy_size = sizeof(uint64_t) };
		record->registers[SEP_REGISTER_IP] = wanted->ip;
		record->registers[SEP_REGISTER_SP] = SP;
		record->registers[SEP_REGISTER_BP] = SP + 64;
		memcpy(record->words, chain, depth * sizeof(*chain));
		record->words[depth] = (uintptr_t)framed + 9;
		size = sizeof(*record) + (depth + 1) * sizeof(*chain);
		if (is_bare)
			wanted->callers[wanted->count++] = record->words[depth] - 1;
		for (size_t i = 0; i < depth; i++)
			wanted->callers[wanted->count++] = chain[i] - 1;
	}
	record->sample = (struct sep_sample){
		{ .type = with_stack ? SEP_RECORD_STACK_SAMPLE : SEP_RECORD_SAMPLE, .size = size },
		start_ns + number * NS_PER_US,
		PID,
		PID,
		wanted->ip,
		1,
	};
	control.head += size;
}

static void samples_check(void *context, const struct trace_sample *samples, size_t count)
{
	(void)context;
	for (const struct trace_sample *sample = samples; count--; sample++, checked++) {
		uint64_t number = (sample->time_ns - start_ns) / NS_PER_US;
		const struct expected *wanted = &expected[number % SAMPLES];

		assert_int_equal(sample->address, wanted->ip);
		assert_string_equal(sample->thread->name, number < RENAMED_AT ? "before" : "after");
		assert_int_equal(sample->stack ? sample->stack->count : 0, wanted->count);
		for (size_t i = 0; sample->stack && i < wanted->count; i++)
			assert_int_equal(sample->stack->frames[i].address, wanted->callers[i]);
		assert_true(!sample->stack || sample->stack->end == TRACE_STACK_WHOLE);
	}
}

/* The first samples come slowly, so that the file's rules have been read before the rest. */
static void samples_collect(enum source_stacks stacks)
{
	static const struct source_ops ops = { tasks_list,
					       nothing_start,
					       tasks_read,
					       samples_read,
					       nothing_stop,
					       .read_file = file_read,
					       .release_file = file_keep };
	struct source source = { .ops = &ops };
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct trace_writer *writer = trace_writer_create(fd, "t.tb");
	struct collector *collector = collector_create(&source, writer, "idle");
	struct trace_extent extent;
	uint64_t began_ns;
	bool busy;

	start_ns = (clock_ns(CLOCK_MONOTONIC) / NS_PER_US - SAMPLES) * NS_PER_US;
	control = (struct sep_ring_control){ 0 };
	ring = (struct driver_ring){ .control = &control,
				     .data = (void *)data,
				     .size = sizeof(data) };
	repeated = checked = 0;
	trace_write_session(writer,
			    &(struct trace_session){ .stacks = stacks != SOURCE_STACKS_NONE });
	assert_null(collector_start(collector, stacks, NULL, &began_ns));
	for (size_t i = 0; i < SAMPLES; i++) {
		sample_put(i, stacks);
		if (stacks && !repeated && i % 10 == 9) {
			usleep(20000);
			assert_null(collector_step(collector, &busy));
		}
	}
	assert_null(collector_stop(collector));
	assert_null(trace_writer_finish(writer, &(struct trace_end){ 0 }));
	assert_true(collector_destroy(collector));
	trace_writer_destroy(writer);
	lseek(fd, 0, SEEK_SET);
	assert_null(trace_read(fd, "t.tb", &(struct trace_visitor){ .samples = samples_check }, 1,
			       &extent));
	assert_int_equal(checked, SAMPLES);
}

static void a_streak_ends_where_its_thread_is_renamed(void **state)
{
	(void)state;
	samples_collect(SOURCE_STACKS_NONE);
}

static void a_function_without_a_frame_does_not_take_the_stack_before_it(void **state)
{
	(void)state;
	samples_collect(SOURCE_STACKS_FRAME_POINTER);
	assert_true(repeated > SAMPLES / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_streak_ends_where_its_thread_is_renamed),
		cmocka_unit_test(a_function_without_a_frame_does_not_take_the_stack_before_it),
	};

	program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	dl_iterate_phdr(mapping_describe, NULL);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
