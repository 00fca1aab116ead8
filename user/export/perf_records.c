// SPDX-License-Identifier: MIT
#include "export/perf_records.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>

#include "trace/buffer.h"

/* perf's own record, and a flag that the headers of Linux 5.10 lack. */
#define RECORD_FINISHED_ROUND 68
#define MISC_MMAP_BUILD_ID (1U << 14)

#define ROUND_SAMPLES 16384 /* perf holds two rounds in memory */
#define MAX_NAME_LENGTH 255
#define NO_TASK UINT32_MAX

/* What perf has been told of an address space. */
struct space {
	struct u64map used_by; /* for each region that is mapped, the last sample that was in it */
};

/* And of a thread, which it knows by the tid alone. */
struct known_task {
	uint32_t pid, space;
	uint64_t process;
	const char *name; /* or NULL */
};

struct writer {
	FILE *out;
	const struct capture *capture;
	const struct perf_layout *layout;
	uint32_t event;
	struct capture_sample sample; /* whose records are being written */
	uint64_t number; /* of that sample, from 1 */
	uint32_t pid, tid;

	struct buffer record;
	struct u64map tasks;
	VEC(struct space) spaces;
	VEC(uint64_t) chain;
	VEC(uint64_t) doomed;
};

static void word_put(struct writer *writer, uint64_t word)
{
	buffer_put(&writer->record, &word, sizeof(word));
}

static void pair_put(struct writer *writer, uint32_t first, uint32_t second)
{
	word_put(writer, (uint64_t)second << 32 | first);
}

static void string_put(struct writer *writer, const char *text)
{
	size_t length = strlen(text);

	buffer_put(&writer->record, text, length);
	buffer_put_fixed(&writer->record, 0, sizeof(uint64_t) - length % sizeof(uint64_t));
}

static void name_put(struct writer *writer, const char *name)
{
	CLEANUP_FREE char *printable = text_printable(name);
	size_t length = MAX_NAME_LENGTH - strlen("...");

	if (strlen(printable) > MAX_NAME_LENGTH) {
		while ((printable[length] & 0xc0) == 0x80)
			length--;
		memcpy(printable + length, "...", sizeof("..."));
	}
	string_put(writer, printable);
}

static void record_write(struct writer *writer, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { type, misc,
					    (uint16_t)(sizeof(header) + writer->record.count) };

	fwrite(&header, sizeof(header), 1, writer->out);
	if (writer->record.count)
		fwrite(writer->record.items, 1, writer->record.count, writer->out);
	writer->record.count = 0;
}

/* It has the time of the sample after it, and perf keeps the order of records of one time. */
static void sideband_write(struct writer *writer, uint32_t type, uint16_t misc)
{
	pair_put(writer, writer->pid, writer->tid);
	word_put(writer, writer->sample.time_ns);
	pair_put(writer, writer->sample.cpu, 0);
	word_put(writer, perf_event_id(writer->event));
	record_write(writer, type, misc);
}

static void mmap_write(struct writer *writer, const struct perf_region *region)
{
	const struct perf_file *file = &writer->layout->files.items[region->file];
	const struct perf_table *table = &writer->layout->tables.items[file->table];
	bool is_kernel = region->file == PERF_KERNEL;

	pair_put(writer, writer->pid, writer->tid);
	word_put(writer, region->start);
	word_put(writer, region->end - region->start);
	word_put(writer, region->offset);
	buffer_put_fixed(&writer->record, table->id_size, sizeof(uint32_t));
	buffer_put(&writer->record, table->id, sizeof(table->id));
	pair_put(writer, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	string_put(writer, is_kernel ? "[kernel.kallsyms]_text" : file->path);
	sideband_write(writer, PERF_RECORD_MMAP2,
		       MISC_MMAP_BUILD_ID |
			       (is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER));
}

/* Without an offset, perf warns that the kernel's addresses were hidden. */
static void kernel_map(struct writer *writer, uint64_t start, uint64_t end)
{
	mmap_write(writer, &(struct perf_region){ start, end, start ?: 1, PERF_KERNEL });
}

/*
 * The kernel's names go into the file itself, since even the same kernel has other addresses after
 * a boot. perf puts such a symbol at the start of the map that it falls in, so the kernel's map
 * visits each in turn. The symbols outlast the maps.
 */
static void kernel_write(struct writer *writer)
{
	const struct perf_layout *layout = writer->layout;

	writer->pid = NO_TASK;
	vec_for_each(symbol, &layout->tables.items[PERF_KERNEL].symbols) {
		CLEANUP_FREE char *name = capture_label(writer->capture, symbol->function);

		kernel_map(writer, symbol->start, symbol->start + symbol->size);
		word_put(writer, symbol->start);
		pair_put(writer, (uint32_t)symbol->size, PERF_RECORD_KSYMBOL_TYPE_UNKNOWN);
		name_put(writer, name);
		sideband_write(writer, PERF_RECORD_KSYMBOL, PERF_RECORD_MISC_KERNEL);
	}
	if (layout->kernel_start < layout->kernel_end)
		kernel_map(writer, layout->kernel_start, layout->kernel_end);
}

/* Has perf forget the thread that had the tid before. The flag keeps it from copying any maps. */
static void fork_write(struct writer *writer, uint32_t tid)
{
	uint32_t parent = tid == writer->pid ? 0 : writer->pid;

	pair_put(writer, writer->pid, parent);
	pair_put(writer, tid, parent);
	word_put(writer, writer->sample.time_ns);
	sideband_write(writer, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);
}

static void task_name(struct writer *writer, struct known_task *task, uint32_t tid,
		      const char *name, bool is_exec)
{
	if (task->name == name && !is_exec)
		return;
	task->name = name;
	pair_put(writer, writer->pid, tid);
	name_put(writer, *name ? name : "[unknown]");
	sideband_write(writer, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
}

/* leader is NULL when that is what is sought. */
static struct known_task *task_find(struct writer *writer, uint32_t tid,
				    const struct known_task *leader)
{
	struct u64map_entry *entry = u64map_insert(&writer->tasks, tid);
	struct known_task *task = entry->pointer;

	if (task && task->pid == writer->pid && (!leader || task->space == leader->space))
		return task;
	if (task)
		fork_write(writer, tid);
	else
		task = entry->pointer = xcalloc(1, sizeof(*task));
	*task = (struct known_task){ .pid = writer->pid,
				     .space = leader ? leader->space :
						       (uint32_t)writer->spaces.count };
	if (!leader)
		vec_push(&writer->spaces, (struct space){ 0 });
	return task;
}

/* perf keeps its maps over an exec. They do no harm, since every frame gets its own. */
static struct space *thread_announce(struct writer *writer, const struct capture_thread *thread)
{
	struct known_task *leader = task_find(writer, thread->pid, NULL);
	bool is_leader = thread->pid == thread->tid;
	bool is_exec = leader->name && leader->process != thread->process;

	if (is_leader || is_exec || !leader->name)
		task_name(writer, leader, thread->pid,
			  is_leader ? thread->name : thread->process_name, is_exec);
	leader->process = thread->process;
	if (!is_leader)
		task_name(writer, task_find(writer, thread->tid, leader), thread->tid, thread->name,
			  false);
	return &writer->spaces.items[leader->space];
}

/* False if that would unmap another frame of the same sample. */
static bool region_map(struct writer *writer, struct space *space, uint32_t index)
{
	const struct perf_region *regions = writer->layout->regions.items,
				 *region = &regions[index];
	struct u64map_entry *mapped = u64map_find(&space->used_by, index);

	if (mapped) {
		mapped->value = writer->number;
		return true;
	}
	writer->doomed.count = 0;
	u64map_for_each(entry, &space->used_by) {
		if (regions[entry->key].start >= region->end ||
		    regions[entry->key].end <= region->start)
			continue;
		if (entry->value == writer->number)
			return false;
		vec_push(&writer->doomed, entry->key);
	}
	vec_for_each(other, &writer->doomed)
		u64map_remove(&space->used_by, *other);
	u64map_add(&space->used_by, index)->value = writer->number;
	mmap_write(writer, region);
	return true;
}

static uint64_t frame_map(struct writer *writer, struct space *space,
			  const struct perf_frame *frame)
{
	if (frame->file == PERF_KERNEL || region_map(writer, space, frame->region))
		return frame->address;
	region_map(writer, space, writer->layout->files.items[frame->file].window);
	return perf_layout_window(writer->layout, frame);
}

static void sample_write(struct writer *writer)
{
	const struct capture_sample *sample = &writer->sample;
	const struct capture_thread *thread = &writer->capture->threads.items[sample->thread];
	const struct call_node *nodes = writer->capture->stacks.nodes.items;
	uint64_t context = 0;
	struct space *space;

	writer->pid = thread->pid;
	writer->tid = thread->tid;
	space = thread_announce(writer, thread);
	writer->chain.count = 0;
	for (uint32_t node = sample->stack; node != CALL_ROOT; node = nodes[node].parent) {
		const struct perf_frame *frame = &writer->layout->frames[nodes[node].frame];
		uint64_t own = frame->file == PERF_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (own != context)
			vec_push(&writer->chain, own);
		context = own;
		vec_push(&writer->chain, frame_map(writer, space, frame));
	}
	word_put(writer, perf_event_id(sample->event));
	word_put(writer, writer->chain.items[1]);
	pair_put(writer, thread->pid, thread->tid);
	word_put(writer, sample->time_ns);
	pair_put(writer, sample->cpu, 0);
	word_put(writer, sample->weight);
	if (perf_records_sample_type(writer->capture) & PERF_SAMPLE_CALLCHAIN) {
		word_put(writer, writer->chain.count);
		buffer_put(&writer->record, writer->chain.items,
			   writer->chain.count * vec_item_size(&writer->chain));
	}
	record_write(writer, PERF_RECORD_SAMPLE,
		     writer->chain.items[0] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL :
								     PERF_RECORD_MISC_USER);
}

static void losses_write(struct writer *writer)
{
	uint64_t lost = writer->capture->selection->overview->all.totals.lost;

	if (!lost || lost == TRACE_UNKNOWN)
		return;
	word_put(writer, lost);
	sideband_write(writer, PERF_RECORD_LOST_SAMPLES, 0);
}

uint64_t perf_records_sample_type(const struct capture *capture)
{
	return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
	       (overview_has_stacks(capture->selection->overview) ? PERF_SAMPLE_CALLCHAIN : 0);
}

static int sample_compare(const void *left, const void *right)
{
	const struct capture_sample *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns);
}

void perf_records_write(FILE *out, struct capture *capture, const struct perf_layout *layout,
			uint32_t event)
{
	struct writer writer = { out, capture, layout, .event = event };

	vec_sort(&capture->samples, sample_compare);
	kernel_write(&writer);
	while (writer.number < capture->samples.count && !ferror(out)) {
		writer.sample = capture->samples.items[writer.number++];
		sample_write(&writer);
		if (writer.number % ROUND_SAMPLES == 0)
			record_write(&writer, RECORD_FINISHED_ROUND, 0);
	}
	losses_write(&writer);
	record_write(&writer, RECORD_FINISHED_ROUND, 0);
	vec_free(&writer.doomed);
	vec_free(&writer.chain);
	vec_for_each(space, &writer.spaces)
		u64map_free(&space->used_by);
	vec_free(&writer.spaces);
	u64map_for_each(entry, &writer.tasks)
		free(entry->pointer);
	u64map_free(&writer.tasks);
	vec_free(&writer.record);
}
