// SPDX-License-Identifier: MIT
/*
 * llvm-profgen keeps one address for a binary, and takes whatever falls there for its code, in any
 * process. So each file is mapped once, at the top, in a range of its own: where it was first seen
 * if that is free. The addresses of other processes are moved there.
 */
#include "export/profgen.h"

#include <inttypes.h>
#include <string.h>

#define PAGE_BYTES UINT64_C(4096)
/* Above the addresses of any process with four levels of page tables. */
#define SPARE_ADDRESSES (UINT64_C(1) << 52)
/* No code lies further into its file, and ranges of this size fit however many there are. */
#define MAX_OFFSET (UINT64_C(1) << 36)

struct profgen_file {
	const struct module *module;
	uint32_t id, pid; /* its module's in the trace, and the first process that had it */
	uint64_t records;
	uint64_t base; /* the address of offset 0 */
	uint64_t start, end; /* the offsets that are mapped */
};

struct segments {
	uint32_t count;
	struct trace_segment items[TRACE_MAX_SEGMENTS];
};

static uint64_t page_down(uint64_t offset)
{
	return offset & -PAGE_BYTES;
}

static uint64_t page_up(uint64_t offset)
{
	return page_down(offset + PAGE_BYTES - 1);
}

/* NULL unless the frame is in a file. */
static const struct module *file_module(const struct profgen *profgen,
					const struct trace_frame *frame)
{
	const struct module *module;

	if (!frame->mapping->module || frame->mode != TRACE_MODE_USER ||
	    trace_frame_offset(frame) >= MAX_OFFSET)
		return NULL;
	module = names_module(profgen->selection->names, frame->mapping->module);
	return module->path ? module->canonical : NULL;
}

static void frame_survey(struct profgen *profgen, const struct trace_frame *frame, uint32_t pid)
{
	const struct module *module = file_module(profgen, frame);
	uint64_t offset = trace_frame_offset(frame);
	struct u64map_entry *entry;
	struct profgen_file *file;

	if (!module)
		return;
	entry = u64map_insert(&profgen->files, (uintptr_t)module);
	file = entry->pointer;
	if (!file) {
		file = entry->pointer = xcalloc(1, sizeof(*file));
		*file = (struct profgen_file){ module, frame->mapping->module, pid,
					       .base = frame->address - offset, .start = offset };
		vec_push(&profgen->placed, file);
	}
	file->records++;
	file->start = page_down(MIN(file->start, MIN(offset, frame->mapping->file_offset)));
	file->end = MAX(file->end, page_up(offset + 1));
}

static bool detail_counts(const struct profgen *profgen, const struct trace_detail *detail)
{
	return detail->nr_branches && selection_has(profgen->selection, detail->sample);
}

static void details_survey(void *context, const struct trace_detail *details, size_t count)
{
	struct profgen *profgen = context;

	selection_begin_batch(profgen->selection);
	for (const struct trace_detail *detail = details; count; detail++, count--) {
		const struct trace_sample *sample = detail->sample;
		uint32_t pid = sample->thread->pid;

		if (!detail_counts(profgen, detail))
			continue;
		profgen->samples++;
		frame_survey(
			profgen,
			&(struct trace_frame){ sample->address, sample->mapping, sample->mode },
			pid);
		for (uint32_t i = 0; i < detail->nr_branches; i++) {
			frame_survey(profgen, &detail->branches[i].from, pid);
			frame_survey(profgen, &detail->branches[i].to, pid);
		}
	}
}

static void module_survey(void *context, const struct trace_module *module)
{
	struct u64map_entry *entry =
		u64map_insert(&((struct profgen *)context)->segments, module->id);
	struct segments *segments = entry->pointer ?: xcalloc(1, sizeof(*segments));

	entry->pointer = segments;
	segments->count = 0;
	for (uint32_t i = 0; i < module->nr_segments; i++)
		if (module->segments[i].offset < MAX_OFFSET &&
		    module->segments[i].size < MAX_OFFSET)
			segments->items[segments->count++] = module->segments[i];
}

struct trace_visitor profgen_surveyor(struct profgen *profgen)
{
	return (struct trace_visitor){ .context = profgen,
				       .module = module_survey,
				       .details = details_survey };
}

struct error *profgen_check(const struct profgen *profgen, const char *name)
{
	if (profgen->samples)
		return NULL;
	if (overview_has_event(profgen->selection->overview, TRACE_EVENT_BRANCHES))
		return error_remedy(
			error_create("no sample of %s with branches is left to export", name),
			"Record for longer, or leave a filter out.");
	return error_remedy(
		error_create("%s has no branch records, which llvm-profgen needs", name),
		"Record them with: sep record -b -- COMMAND");
}

static int file_compare(const void *left, const void *right)
{
	const struct profgen_file *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->records, a->records) ?: COMPARE(a->id, b->id);
}

/* Whether one of the first count files has any of the addresses from start to before end. */
static bool range_is_taken(const struct profgen *profgen, size_t count, uint64_t start,
			   uint64_t end)
{
	for (size_t i = 0; i < count; i++) {
		const struct profgen_file *file = profgen->placed.items[i];

		if (start < file->base + file->end && end > file->base + file->start)
			return true;
	}
	return false;
}

static void mapping_print(FILE *out, const struct profgen_file *file, uint64_t start, uint64_t end)
{
	CLEANUP_FREE char *path = text_printable(file->module->path);

	fprintf(out,
		"PERF_RECORD_MMAP2 %u/%u: [0x%" PRIx64 "(0x%" PRIx64 ") @ 0x%" PRIx64
		" 00:00 0 0]: r-xp %s\n",
		file->pid, file->pid, file->base + start, end - start, start, path);
}

/* llvm-profgen knows a mapping by the offset of its segment, also if the process had it in parts. */
static void file_print(const struct profgen *profgen, const struct profgen_file *file)
{
	const struct segments *segments = u64map_pointer(&profgen->segments, file->id);

	if (!segments || !segments->count)
		mapping_print(profgen->out, file, file->start, file->end);
	for (uint32_t i = 0; segments && i < segments->count; i++)
		mapping_print(profgen->out, file, page_down(segments->items[i].offset),
			      page_up(segments->items[i].offset + segments->items[i].size));
}

static void file_place(struct profgen *profgen, size_t index)
{
	struct profgen_file *file = profgen->placed.items[index];
	const struct segments *segments = u64map_pointer(&profgen->segments, file->id);
	uint64_t start, end;

	for (uint32_t i = 0; segments && i < segments->count; i++) {
		const struct trace_segment *segment = &segments->items[i];

		file->start = MIN(file->start, page_down(segment->offset));
		file->end = MAX(file->end, page_up(segment->offset + segment->size));
	}
	start = file->base + file->start;
	end = file->base + file->end;
	if (start >= end || end > SPARE_ADDRESSES || range_is_taken(profgen, index, start, end))
		file->base = SPARE_ADDRESSES + index * 4 * MAX_OFFSET;
}

/* It tells binaries apart by their base names alone, and the last mapping counts. */
static void namesakes_announce(const struct profgen *profgen)
{
	CLEANUP(u64map_free) struct u64map counts = { 0 };

	vec_for_each(file, &profgen->placed)
		if (u64map_insert(&counts, (uintptr_t)(*file)->module->name)->value++ == 1)
			notice("Several files are called %s, and llvm-profgen will see only the busiest. Choose a process with -p.",
			       (*file)->module->name);
}

void profgen_begin(struct profgen *profgen)
{
	vec_sort(&profgen->placed, file_compare);
	for (size_t i = 0; i < profgen->placed.count; i++)
		file_place(profgen, i);
	for (size_t i = profgen->placed.count; i--;)
		file_print(profgen, profgen->placed.items[i]);
	namesakes_announce(profgen);
}

/* Code in no file must not pass for a file's, so it is 0 where one has its address. */
static uint64_t address_of(const struct profgen *profgen, const struct trace_frame *frame)
{
	const struct profgen_file *file =
		u64map_pointer(&profgen->files, (uintptr_t)file_module(profgen, frame));

	if (file)
		return file->base + trace_frame_offset(frame);
	if (frame->mode == TRACE_MODE_GUEST || caller_is_skipped(frame))
		return 0;
	if (frame->address >> 63 ||
	    !range_is_taken(profgen, profgen->placed.count, frame->address, frame->address + 1))
		return frame->address;
	return 0;
}

static void detail_print(const struct profgen *profgen, const struct trace_detail *detail)
{
	static const char predictions[] = { [TRACE_PREDICTION_UNKNOWN] = '-',
					    [TRACE_PREDICTION_RIGHT] = 'P',
					    [TRACE_PREDICTION_WRONG] = 'M' };
	const struct trace_sample *sample = detail->sample;
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };

	if (profgen->with_events) {
		CLEANUP_FREE char *name =
			text_printable(selection_event(profgen->selection, sample->event)->name);

		fprintf(profgen->out, "%s: ", name);
	}
	fprintf(profgen->out, "%16" PRIx64, address_of(profgen, &sampled));
	for (uint32_t i = 0; i < detail->nr_branches; i++) {
		const struct trace_branch *branch = &detail->branches[i];

		fprintf(profgen->out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/-/-/%u ",
			address_of(profgen, &branch->from), address_of(profgen, &branch->to),
			predictions[branch->prediction % ARRAY_SIZE(predictions)], branch->cycles);
	}
	fputc('\n', profgen->out);
}

static void details_print(void *context, const struct trace_detail *details, size_t count)
{
	const struct profgen *profgen = context;

	selection_begin_batch(profgen->selection);
	for (size_t i = 0; i < count && !ferror(profgen->out); i++)
		if (detail_counts(profgen, &details[i]))
			detail_print(profgen, &details[i]);
}

struct trace_visitor profgen_visitor(struct profgen *profgen)
{
	return (struct trace_visitor){ .context = profgen, .details = details_print };
}

void profgen_free(struct profgen *profgen)
{
	u64map_for_each(entry, &profgen->files)
		free(entry->pointer);
	u64map_free(&profgen->files);
	u64map_for_each(entry, &profgen->segments)
		free(entry->pointer);
	u64map_free(&profgen->segments);
	vec_free(&profgen->placed);
}
