// SPDX-License-Identifier: MIT
#include "annotate/annotation.h"

#include <string.h>

void annotation_begin(struct annotation *annotation)
{
	const struct rows *frames = &annotation->profile->frames.set.rows;

	annotation->row = annotation->focus->row;
	annotation->nr_rows = frames->count;
	for (size_t i = 0; i < frames->count; i++) {
		if (!annotation->focus->frames[i])
			continue;
		vec_push(&annotation->forms, frames->items[i]);
		if (annotation->row->key.inlined && !frames->items[i].key.inlined)
			annotation->row = &frames->items[i];
	}
}

static struct source_line *line_find(struct annotation *annotation, const struct trace_line *known)
{
	struct source_file *file;
	struct source_line *line;
	struct u64map_entry *entry;
	const char *path;

	if (!known->file || !*known->file || !known->line)
		return NULL;
	path = string_pool_add(&annotation->profile->request.names->strings, known->file);
	entry = u64map_insert(&annotation->files_by_path, (uintptr_t)path);
	file = entry->pointer;
	if (!file) {
		entry->pointer = file = xcalloc(1, sizeof(*file));
		file->path = path;
		vec_push(&annotation->files, file);
	}
	entry = u64map_insert(&file->lines, known->line);
	if (!entry->pointer) {
		entry->pointer = line = xcalloc(1, sizeof(*line));
		*line = (struct source_line){ .file = file, .number = known->line };
	}
	return entry->pointer;
}

static bool is_own_symbol(const struct annotation *annotation, const struct spot *spot)
{
	vec_for_each(form, &annotation->forms)
		if (!form->key.inlined &&
		    (form->key.placeless ||
		     form->key.place == (spot->symbol ? spot->symbol->start : spot->offset)))
			return true;
	return false;
}

static bool is_inlined_form(const struct annotation *annotation, const char *name)
{
	vec_for_each(form, &annotation->forms)
		if (form->key.inlined &&
		    !strcmp(form->key.name, name && *name ? name : "[inlined]"))
			return true;
	return false;
}

struct origin annotation_origin(struct annotation *annotation, const struct spot *spot)
{
	const struct location *location = u64map_pointer(&spot->module->locations, spot->offset);
	struct origin origin = { .is_known = is_own_symbol(annotation, spot) };
	struct trace_line found[TRACE_MAX_INLINED];
	const struct trace_line *lines = location ? location->lines : found;
	uint32_t level = location ? location->count : 0;

	if (!location && annotation->code.binary)
		level = binary_lines(annotation->code.binary, spot->offset, found);
	if (!level--)
		return origin;
	while (!origin.is_known && level)
		origin.is_known = is_inlined_form(annotation, lines[--level].function);
	if (!origin.is_known)
		return origin;
	origin.line = line_find(annotation, &lines[level]);
	if (level && lines[0].function)
		origin.inlined = string_pool_add(&annotation->profile->request.names->strings,
						 lines[0].function);
	return origin;
}

static bool frame_is_in_focus(struct annotation *annotation, const struct trace_frame *frame,
			      const struct trace_sample *sample)
{
	struct frames *frames = &annotation->profile->frames;
	struct lifetime lifetime = { 0 };
	struct address_rows rows = frames_find(frames, frame, sample, &lifetime);

	for (uint32_t i = 0; i < rows.count; i++) {
		uint32_t row = frames_row(frames, rows, i);

		/* A file that changes between two readings can bring new rows. */
		if (row < annotation->nr_rows && annotation->focus->frames[row])
			return true;
	}
	return false;
}

static struct spot *spot_find(struct annotation *annotation, const struct trace_frame *frame,
			      const struct trace_sample *sample)
{
	struct site site = names_site(annotation->profile->request.names, frame, sample);
	struct spot spot = { .offset = site.jit_name ? frame->address : site.offset,
			     .module = site.module };
	struct u64map_entry *entry = u64map_insert(&annotation->spot_indexes, spot.offset);
	const struct unnamed *why;

	if (!entry->value) {
		spot.symbol = names_resolve(spot.module, spot.offset, &why);
		spot.origin = annotation_origin(annotation, &spot);
		vec_push(&annotation->spots, spot);
		entry->value = annotation->spots.count;
	}
	return &annotation->spots.items[entry->value - 1];
}

static void heat_add(struct heat *heat, uint64_t weight, uint64_t call)
{
	if (call && heat->last_call == call)
		return;
	heat->last_call = call;
	amount_add(call ? &heat->calls : &heat->self, (struct amount){ 1, weight });
}

/* call is the sample's number if the frame is a caller, and else 0. */
static void frame_count(struct annotation *annotation, const struct trace_frame *frame,
			const struct trace_sample *sample, uint64_t call)
{
	struct spot *spot;

	if (!frame_is_in_focus(annotation, frame, sample))
		return;
	spot = spot_find(annotation, frame, sample);
	heat_add(&annotation->all, sample->weight, call);
	heat_add(&spot->heat, sample->weight, call);
	if (spot->origin.line)
		heat_add(&spot->origin.line->heat, sample->weight, call);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct annotation *annotation = context;
	const struct profile_request *request = &annotation->profile->request;

	frames_begin_batch(&annotation->profile->frames);
	if (request->filter)
		filter_forget(request->filter);
	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };

		if (sample->event != annotation->event ||
		    (request->filter &&
		     !filter_passes(request->filter, sample,
				    names_site(request->names, &sampled, sample).module)))
			continue;
		frame_count(annotation, &sampled, sample, 0);
		annotation->sample_number++;
		for (uint32_t i = 0; sample->stack && i < sample->stack->count; i++)
			frame_count(annotation, &sample->stack->frames[i], sample,
				    annotation->sample_number);
	}
}

struct trace_visitor annotation_visitor(struct annotation *annotation)
{
	return (struct trace_visitor){ .context = annotation, .samples = on_samples };
}

static int spot_compare(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

static int file_compare(const void *left, const void *right)
{
	const struct source_file *a = *(struct source_file *const *)left;
	const struct source_file *b = *(struct source_file *const *)right;

	return amount_compare(a->self, b->self) ?: strcmp(a->path, b->path);
}

static void lines_warn(struct annotation *annotation)
{
	const struct code *code = &annotation->code;
	const char *why = code->binary ? binary_why_no_lines(code->binary) : NULL;
	uint64_t lineless = 0;

	vec_for_each(spot, &annotation->spots)
		lineless += spot->origin.line ? 0 : spot->heat.self.samples;
	if (annotation->files.count && !lineless)
		return;
	if (!code->stated) {
		warnings_add(&annotation->warnings, "no-lines", "",
			     "There are no source lines: a trace has them only for code in files.");
		return;
	}
	if (annotation->files.count) {
		warnings_add(&annotation->warnings, "no-lines", "", "%s %s no source line.",
			     text_count(lineless).text,
			     plural(lineless, "sample has", "samples have"));
		return;
	}
	if (!code->binary)
		why = "the trace has none, and no file of this build was found";
	else if (!why)
		why = binary_has_dwarf(code->binary) ?
			      "the debug information does not cover this function" :
			      "this build has no debug information here";
	warnings_add(&annotation->warnings, "no-lines",
		     "Build with -g, or install the debug files, or name them with --debug-dir.",
		     "There are no source lines: %s.", why);
}

void annotation_finish(struct annotation *annotation)
{
	u64map_free(&annotation->spot_indexes);
	vec_sort(&annotation->spots, spot_compare);
	vec_for_each(spot, &annotation->spots)
		if (spot->origin.line)
			amount_add(&spot->origin.line->file->self, spot->heat.self);
	vec_sort(&annotation->files, file_compare);
	if (annotation->row->unnamed)
		warnings_add(&annotation->warnings, "unnamed", annotation->row->unnamed->remedy,
			     "This is one address, and no whole function: %s.",
			     annotation->row->unnamed->reason);
	lines_warn(annotation);
}

static void file_destroy(struct source_file *file)
{
	u64map_for_each(entry, &file->lines)
		free(entry->pointer);
	u64map_free(&file->lines);
	vec_free(&file->starts);
	free(file->text);
	free(file);
}

void annotation_free(struct annotation *annotation)
{
	vec_for_each(file, &annotation->files)
		file_destroy(*file);
	vec_free(&annotation->files);
	vec_for_each(spot, &annotation->spots)
		free(spot->instruction);
	vec_free(&annotation->spots);
	vec_free(&annotation->forms);
	u64map_free(&annotation->spot_indexes);
	u64map_free(&annotation->files_by_path);
	warnings_free(&annotation->warnings);
	code_close(&annotation->code);
}
