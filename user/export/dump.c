// SPDX-License-Identifier: MIT
#include "export/dump.h"

#include <string.h>

#include "analyze/data_objects.h"
#include "export/json_text.h"

#define WRITE_SIZE (64U << 10)

/* A line of a stack: one function at an address. */
struct entry {
	const struct trace_frame *frame;
	const struct site *site; /* NULL where callers were skipped */
	const struct level *level;
};

/* A trace with stacks has tens of millions of numbers, for which printf() is too slow. */

static inline void text_put(struct dump *dump, const char *text)
{
	buffer_put(&dump->text, text, strlen(text));
}

static inline void digits_put(struct dump *dump, uint64_t value, unsigned int base, ptrdiff_t least)
{
	char digits[20], *end = digits + sizeof(digits), *at = end;

	for (; value || end - at < least; value /= base)
		*--at = "0123456789abcdef"[value % base];
	buffer_put(&dump->text, at, (size_t)(end - at));
}

static inline void number_put(struct dump *dump, const char *before, uint64_t value)
{
	text_put(dump, before);
	digits_put(dump, value, 10, 1);
}

static inline void hex_put(struct dump *dump, const char *before, uint64_t value)
{
	text_put(dump, before);
	digits_put(dump, value, 16, 1);
}

/* name must last as long as the dump. */
static const char *name_escape(struct dump *dump, const char *name)
{
	struct u64map_entry *entry = u64map_insert(&dump->escaped, (uintptr_t)name);

	if (!entry->pointer)
		entry->pointer = dump->as_json ? json_text_quote(name) : text_printable(name);
	return entry->pointer;
}

static inline void name_put(struct dump *dump, const char *before, const char *name)
{
	text_put(dump, before);
	text_put(dump, name ? name_escape(dump, name) : "null");
}

/* As sep report calls it. */
static void function_put(struct dump *dump, const struct entry *entry)
{
	const struct module *module = entry->site->module;

	name_put(dump, "", entry->level->name ?: module->name);
	if (entry->level->name || module->addressless)
		return;
	dump->text.count -= dump->as_json; /* the offset goes inside the quotes */
	hex_put(dump, "+0x", entry->site->offset);
	text_put(dump, dump->as_json ? "\"" : "");
}

static void entry_put_text(struct dump *dump, const struct entry *entry)
{
	if (!entry->site) {
		text_put(dump, "- [skipped]");
		return;
	}
	if (entry->site->module->addressless)
		text_put(dump, "-");
	else
		hex_put(dump, "0x", entry->frame->address);
	text_put(dump, " ");
	function_put(dump, entry);
	name_put(dump, entry->level->inlined ? " (inlined) (" : " (", entry->site->module->name);
	text_put(dump, ")");
	if (entry->level->file) {
		name_put(dump, " ", entry->level->file);
		number_put(dump, ":", entry->level->line);
	}
}

static void address_put_json(struct dump *dump, const char *key, uint64_t value, bool known)
{
	text_put(dump, key);
	if (known)
		hex_put(dump, "\"0x", value);
	text_put(dump, known ? "\"" : "null");
}

static void entry_put_json(struct dump *dump, const struct entry *entry)
{
	static const char *const modes[] = { "user", "kernel", "guest" };
	const struct site *site = entry->site;
	bool placed = site && !site->module->addressless;
	uint8_t mode = entry->frame->mode;

	address_put_json(dump, "\"address\":", entry->frame->address, placed);
	name_put(dump, ",\"mode\":", site && mode < ARRAY_SIZE(modes) ? modes[mode] : NULL);
	text_put(dump, ",\"function\":");
	if (site)
		function_put(dump, entry);
	else
		text_put(dump, "\"[skipped]\"");
	name_put(dump, ",\"module\":", site ? site->module->name : NULL);
	address_put_json(dump, ",\"offset\":", placed ? site->offset : 0,
			 placed && !site->jit_name && !site->module->per_process);
	name_put(dump, ",\"file\":", entry->level->file);
	if (entry->level->file)
		number_put(dump, ",\"line\":", entry->level->line);
	else
		text_put(dump, ",\"line\":null");
	text_put(dump, entry->level->inlined ? ",\"inlined\":true" : ",\"inlined\":false");
}

static void text_write(struct dump *dump, size_t least)
{
	if (dump->text.count < least)
		return;
	fwrite(dump->text.items, 1, dump->text.count, dump->out);
	dump->text.count = 0;
}

/* The sample's own entry has the number 0, and is part of its line. */
static void entry_put(struct dump *dump, const struct entry *entry, size_t number)
{
	if (!dump->as_json) {
		text_put(dump, number ? "\n\t" : " ");
		entry_put_text(dump, entry);
	} else if (number) {
		text_put(dump, number == 1 ? ",\"stack\":[{" : ",{");
		entry_put_json(dump, entry);
		text_put(dump, "}");
	} else {
		text_put(dump, ",");
		entry_put_json(dump, entry);
	}
	text_write(dump, WRITE_SIZE);
}

/* Returns the number of the next entry. */
static size_t frame_put(struct dump *dump, const struct trace_frame *frame,
			const struct trace_sample *sample, size_t number)
{
	struct levels levels;
	struct site site;

	if (number && caller_is_skipped(frame)) {
		entry_put(dump, &(struct entry){ frame, NULL, &(struct level){ 0 } }, number);
		return number + 1;
	}
	site = names_site(dump->selection->names, frame, sample);
	selection_name(dump->selection, &site, &levels);
	for (uint32_t i = 0; i < levels.count; i++)
		entry_put(dump, &(struct entry){ frame, &site, &levels.items[i] }, number++);
	return number;
}

static char *quote_or_null(const char *text)
{
	return *text ? json_text_quote(text) : xstrdup("null");
}

static char *thread_format_json(const struct trace_thread *thread)
{
	CLEANUP_FREE char *process = quote_or_null(thread->process_name);
	CLEANUP_FREE char *name = quote_or_null(thread->name);
	CLEANUP_FREE char *container = quote_or_null(thread->container);
	CLEANUP_FREE char *cgroup = quote_or_null(thread->cgroup);

	return xasprintf(
		",\"pid\":%u,\"tid\":%u,\"process\":%s,\"thread\":%s,\"container\":%s,\"cgroup\":%s",
		thread->pid, thread->tid, process, name, container, cgroup);
}

static char *thread_format_text(const struct trace_thread *thread)
{
	CLEANUP_FREE char *name = text_printable(*thread->name ? thread->name : "[unknown]");

	return xasprintf(" %u/%u %s", thread->pid, thread->tid, name);
}

static void thread_put(struct dump *dump, const struct trace_thread *thread)
{
	if (thread != dump->thread) {
		free(dump->thread_text);
		dump->thread = thread;
		dump->thread_text =
			dump->as_json ? thread_format_json(thread) : thread_format_text(thread);
	}
	text_put(dump, dump->thread_text);
}

/* kind is NULL for the sample itself. */
static void head_put(struct dump *dump, const struct trace_sample *sample, const char *kind)
{
	const char *event = selection_event(dump->selection, sample->event)->name;
	uint64_t start_ns = dump->selection->overview->session.start_ns;
	uint64_t time_ns = MAX(sample->time_ns, start_ns) - MIN(sample->time_ns, start_ns);
	const char *sign = sample->time_ns < start_ns ? "-" : "";

	if (!dump->as_json) {
		if (kind) {
			text_put(dump, kind);
			text_put(dump, ": ");
		}
		number_put(dump, sign, time_ns / NS_PER_S);
		text_put(dump, ".");
		digits_put(dump, time_ns % NS_PER_S / NS_PER_US, 10, 6);
		number_put(dump, " [", sample->cpu);
		text_put(dump, "]");
		thread_put(dump, sample->thread);
		name_put(dump, " ", event);
		number_put(dump, " ", sample->weight);
		return;
	}
	text_put(dump, "{\"kind\":\"");
	text_put(dump, kind ?: event_is_wait(sample->event) ? "wait" : "sample");
	text_put(dump, "\",\"time_ns\":");
	number_put(dump, sign, time_ns);
	number_put(dump, ",\"cpu\":", sample->cpu);
	thread_put(dump, sample->thread);
	name_put(dump, ",\"task\":", names_task(dump->selection->names, sample));
	name_put(dump, ",\"event\":", event);
	number_put(dump, ",\"weight\":", sample->weight);
}

static void sample_put(struct dump *dump, const struct trace_sample *sample, bool has_stacks)
{
	const struct stack_end_text *end = &stack_end_texts[stack_end_of(sample)];
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };
	size_t entries;

	head_put(dump, sample, NULL);
	entries = frame_put(dump, &sampled, sample, 0);
	for (uint32_t i = 0; sample->stack && i < sample->stack->count; i++)
		entries = frame_put(dump, &sample->stack->frames[i], sample, entries);
	if (dump->as_json) {
		text_put(dump, entries > 1 ? "]" : ",\"stack\":[]");
		name_put(dump, ",\"stack_end\":", has_stacks ? end->word ?: "whole" : NULL);
		text_put(dump, "}");
	} else if (has_stacks && end->mark) {
		name_put(dump, "\n\t- ", end->mark);
	}
	text_put(dump, "\n");
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct dump *dump = context;
	bool has_stacks = overview_has_stacks(dump->selection->overview);

	selection_begin_batch(dump->selection);
	dump->thread = NULL;
	for (size_t i = 0; i < count && !ferror(dump->out); i++)
		if (selection_has(dump->selection, &samples[i]))
			sample_put(dump, &samples[i], has_stacks);
	text_write(dump, 1);
}

/* Only the first of its functions. */
static void instruction_put(struct dump *dump, const struct trace_frame *frame,
			    const struct trace_sample *sample)
{
	struct site site = names_site(dump->selection->names, frame, sample);
	struct levels levels;

	selection_name(dump->selection, &site, &levels);
	(dump->as_json ? entry_put_json :
			 entry_put_text)(dump, &(struct entry){ frame, &site, levels.items });
}

static void detail_head_put(struct dump *dump, const struct trace_sample *sample, const char *kind)
{
	head_put(dump, sample, kind);
	text_put(dump, dump->as_json ? "," : " ");
	instruction_put(dump,
			&(struct trace_frame){ sample->address, sample->mapping, sample->mode },
			sample);
}

/* In text it is left out if it is not known. */
static void figure_put(struct dump *dump, const char *key, uint64_t value, bool is_known)
{
	if (!is_known && !dump->as_json)
		return;
	text_put(dump, dump->as_json ? ",\"" : " ");
	text_put(dump, key);
	text_put(dump, dump->as_json ? "\":" : "=");
	if (is_known)
		digits_put(dump, value, 10, 1);
	else
		text_put(dump, "null");
}

static void flag_put(struct dump *dump, const char *key, bool is_set)
{
	if (!is_set && !dump->as_json)
		return;
	text_put(dump, dump->as_json ? ",\"" : " ");
	text_put(dump, key);
	if (dump->as_json)
		text_put(dump, is_set ? "\":true" : "\":false");
}

static void access_put(struct dump *dump, const struct trace_detail *detail)
{
	const struct trace_access *access = detail->access;
	struct data_object object = data_object_of(dump->selection->names, access);
	bool has_address = access->object != TRACE_OBJECT_HIDDEN;

	detail_head_put(dump, detail->sample, "access");
	if (dump->as_json) {
		name_put(dump, ",\"access\":", access_kind_word(access->kind));
		address_put_json(dump, ",\"data_address\":", access->address, has_address);
		name_put(dump, ",\"object\":", object.name);
		address_put_json(dump, ",\"object_offset\":", object.offset,
				 object.offset != TRACE_UNKNOWN);
		name_put(dump, ",\"object_kind\":", data_object_word(object.kind));
		name_put(dump, ",\"object_module\":", object.module ? object.module->name : NULL);
		name_put(dump, ",\"level\":", access_level_word(access->level));
	} else {
		name_put(dump, "\n\t", access_kind_word(access->kind));
		if (has_address)
			hex_put(dump, " 0x", access->address);
		name_put(dump, has_address ? " " : " - ", object.name);
		if (object.offset != TRACE_UNKNOWN)
			hex_put(dump, "+0x", object.offset);
		name_put(dump, " level=", access_level_word(access->level));
	}
	figure_put(dump, "latency", access->latency, access->latency);
	figure_put(dump, "node", access->node, access->node != TRACE_NO_NODE);
	figure_put(dump, "cpu_node", access->cpu_node, access->cpu_node != TRACE_NO_NODE);
	flag_put(dump, "contended", access->flags & TRACE_ACCESS_CONTENDED);
	flag_put(dump, "locked", access->flags & TRACE_ACCESS_LOCKED);
	flag_put(dump, "tlb_miss", access->flags & TRACE_ACCESS_TLB_MISS);
	text_put(dump, dump->as_json ? "}\n" : "\n");
}

static void branches_put(struct dump *dump, const struct trace_detail *detail)
{
	bool as_json = dump->as_json;

	detail_head_put(dump, detail->sample, "branches");
	for (uint32_t i = 0; i < detail->nr_branches; i++) {
		const struct trace_branch *branch = &detail->branches[i];
		bool is_wrong = branch->prediction == TRACE_PREDICTION_WRONG;

		text_put(dump, !as_json ? "\n\t" :
			       i	? ",{\"from\":{" :
					  ",\"branches\":[{\"from\":{");
		instruction_put(dump, &branch->from, detail->sample);
		text_put(dump, as_json ? "},\"to\":{" : " -> ");
		instruction_put(dump, &branch->to, detail->sample);
		text_put(dump, as_json ? "}" : "");
		figure_put(dump, "cycles", branch->cycles, branch->cycles);
		if (is_wrong || branch->prediction == TRACE_PREDICTION_RIGHT)
			flag_put(dump, "mispredicted", is_wrong);
		else
			figure_put(dump, "mispredicted", 0, false);
		text_put(dump, as_json ? "}" : "");
	}
	text_put(dump, as_json ? "]}\n" : "\n");
}

static void on_details(void *context, const struct trace_detail *details, size_t count)
{
	struct dump *dump = context;

	selection_begin_batch(dump->selection);
	dump->thread = NULL;
	for (size_t i = 0; i < count && !ferror(dump->out); i++) {
		if (!selection_has(dump->selection, details[i].sample))
			continue;
		if (details[i].access)
			access_put(dump, &details[i]);
		if (details[i].nr_branches)
			branches_put(dump, &details[i]);
		text_write(dump, WRITE_SIZE);
	}
	text_write(dump, 1);
}

struct trace_visitor dump_visitor(struct dump *dump)
{
	return (struct trace_visitor){
		.context = dump, .samples = on_samples, .waits = on_samples, .details = on_details
	};
}

void dump_free(struct dump *dump)
{
	u64map_for_each(entry, &dump->escaped)
		free(entry->pointer);
	u64map_free(&dump->escaped);
	vec_free(&dump->text);
	free(dump->thread_text);
}
