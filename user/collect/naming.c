// SPDX-License-Identifier: MIT
#include "collect/naming.h"

#include <string.h>
#include <sys/prctl.h>

#include "collect/lookups.h"
#include "symbols/debuginfod.h"

/* Large debug information takes seconds to read, which a few samples do not justify. */
#define LINES_SAMPLES_ENOUGH 500
#define LINES_SAMPLES_MIN 8 /* with this share of all, once no more can come: */
#define LINES_SHARE_MIN 100
#define LINES_INTERVAL_NS NS_PER_S /* the trace stores them best in batches */
#define LINELESS_MAX (1U << 18)

/* How long the end of a recording waits. Functions are waited for unless a read is blocked. */
#define END_FETCH_NS (5 * NS_PER_S)
#define END_LINES_NS (60 * NS_PER_S)

#define NOTES_MAX 8
#define COUNT_EXACT_SAMPLES 256
#define COUNT_STRIDE_MAX 127

/* An image that is being named. A job on a worker holds a reference to the image. */
struct subject {
	struct naming *naming;
	struct image *image;
	struct offsets unnamed, lineless, data;
	uint64_t lines_due_ns;
	bool listed, unreadable, in_stacks, last_call, noted;

	struct job job;
	struct lookup lookup; /* the worker's while busy */
	bool busy;

	struct job fetch_job;
	struct fetched fetched; /* the fetcher's while fetching */
	bool fetching, fetch_tried;
};

static void offsets_move(struct offsets *to, struct offsets *from)
{
	if (!to->all.count) {
		vec_free(&to->all);
		*to = *from;
		*from = (struct offsets){ 0 };
	}
	vec_for_each(offset, &from->all)
		vec_push(&to->all, *offset);
	vec_free(&from->all);
}

static void subject_list(struct naming *naming, struct subject *subject)
{
	if (subject->listed)
		return;
	subject->listed = true;
	vec_push(&naming->waiting, subject);
}

static void subject_write(struct subject *subject)
{
	struct naming *naming = subject->naming;
	struct lookup *lookup = &subject->lookup;
	uint32_t module = lookup->module.id;

	if (lookup->module_changed)
		trace_write_module(naming->writer, &lookup->module);
	vec_for_each(f, &lookup->functions)
		trace_write_symbol(
			naming->writer,
			&(struct trace_symbol){ module, f->start, f->end - f->start, f->name });
	vec_for_each(variable, &lookup->variables)
		trace_write_data_symbol(naming->writer, variable);
	vec_for_each(l, &lookup->locations)
		trace_write_location(naming->writer,
				     &(struct trace_location){ module, l->offset,
							       lookup->lines.items + l->first_line,
							       l->count });
	lookup_clear_answers(lookup);
	if (lookup->why_no_lines && !subject->noted && naming->notes++ < NOTES_MAX) {
		CLEANUP_FREE char *text =
			xasprintf("%s lacks lines: %s", subject->image->path, lookup->why_no_lines);

		subject->noted = true;
		trace_write_note(naming->writer, &(struct trace_note){ .text = text });
	}
}

static void fetch_run(struct job *job)
{
	struct subject *subject = container_of(job, struct subject, fetch_job);

	/* No job changes the identity once the file has been read. */
	fetch_debug_files(&subject->lookup.identity, &subject->naming->stop_fetching,
			  &subject->fetched);
}

static void fetch_finish(struct job *job)
{
	struct subject *subject = container_of(job, struct subject, fetch_job);

	subject->fetching = false;
	subject_list(subject->naming, subject);
	image_put(subject->image);
}

static void functions_run(struct job *job)
{
	struct subject *subject = container_of(job, struct subject, job);

	lookup_functions(&subject->lookup, &subject->naming->contents);
}

static void lines_run(struct job *job)
{
	struct subject *subject = container_of(job, struct subject, job);

	if (!subject->naming->stop_lines)
		lookup_lines(&subject->lookup);
}

static bool subject_deserves_lines(const struct subject *subject)
{
	const struct naming *naming = subject->naming;
	const struct u64map_entry *entry = u64map_find(&naming->samples, subject->image->module);
	uint64_t samples = entry ? entry->value : 0;

	if (!subject->last_call && !naming->ending && naming->now_ns < subject->lines_due_ns)
		return false;
	return !subject->lookup.lines_are_dear || subject->in_stacks ||
	       samples >= LINES_SAMPLES_ENOUGH || subject->lineless.all.count > LINELESS_MAX ||
	       ((subject->last_call || naming->ending) && samples >= LINES_SAMPLES_MIN &&
		samples * LINES_SHARE_MIN >= naming->all_samples);
}

static void subject_submit(struct subject *subject, void (*run)(struct job *job),
			   struct offsets *offsets)
{
	subject->busy = true;
	subject->job.run = run;
	subject->job.urgent = run == functions_run;
	offsets_move(&subject->lookup.offsets, offsets);
	if (run == functions_run)
		offsets_move(&subject->lookup.data_offsets, &subject->data);
	image_get(subject->image);
	worker_submit(subject->naming->worker, &subject->job);
}

/* Starts the next job that it needs. Functions come before lines, unless they just had a turn. */
static void subject_advance(struct subject *subject, bool lines_first)
{
	struct lookup *lookup = &subject->lookup;
	bool wants_lines;

	if (subject->busy)
		return;
	if (!subject->fetching && subject->fetched.debug) {
		lookup->fetched = subject->fetched;
		subject->fetched = (struct fetched){ 0 };
		offsets_move(&subject->unnamed, &subject->lineless);
	}
	if (subject->unreadable) {
		vec_free(&subject->unnamed.all);
		vec_free(&subject->data.all);
	}
	if (!subject->fetching && !lookup->has_dwarf)
		vec_free(&subject->lineless.all);
	wants_lines = lookup->has_dwarf && subject->lineless.all.count &&
		      !subject->naming->stop_lines && subject_deserves_lines(subject);
	if ((subject->unnamed.all.count || subject->data.all.count) &&
	    !(wants_lines && lines_first))
		subject_submit(subject, functions_run, &subject->unnamed);
	else if (wants_lines)
		subject_submit(subject, lines_run, &subject->lineless);
}

static void job_finish(struct job *job)
{
	struct subject *subject = container_of(job, struct subject, job);
	struct lookup *lookup = &subject->lookup;

	subject->busy = false;
	subject->unreadable = !lookup->content;
	subject_write(subject);
	if (job->run == lines_run && !lookup->offsets.all.count)
		subject->lines_due_ns = subject->naming->now_ns + LINES_INTERVAL_NS;
	offsets_move(&subject->lineless, &lookup->offsets);
	if (lookup->content && !lookup->has_dwarf && !subject->fetch_tried && fetch_is_enabled()) {
		subject->fetching = subject->fetch_tried = true;
		image_get(subject->image);
		worker_submit(subject->naming->fetcher, &subject->fetch_job);
	}
	subject_advance(subject, job->run == functions_run);
	if (subject->lineless.all.count)
		subject_list(subject->naming, subject);
	image_put(subject->image);
}

static void subjects_advance(struct naming *naming)
{
	size_t kept = 0;

	vec_for_each(waiting, &naming->waiting) {
		struct subject *subject = *waiting;

		subject_advance(subject, false);
		subject->listed = subject->lineless.all.count;
		if (subject->listed)
			naming->waiting.items[kept++] = subject;
	}
	naming->waiting.count = kept;
}

void naming_step(struct naming *naming)
{
	naming->now_ns = clock_ns(CLOCK_MONOTONIC);
	worker_collect(naming->fetcher, 0);
	worker_collect(naming->worker, 0);
	subjects_advance(naming);
}

static bool naming_is_busy(const struct naming *naming)
{
	return worker_is_busy(naming->worker) || worker_is_busy(naming->fetcher);
}

/* Tells the jobs of one kind to give up. */
static void naming_cut_short(struct naming *naming, atomic_bool *stop, const char *text)
{
	if (atomic_exchange(stop, true))
		return;
	trace_write_note(
		naming->writer,
		&(struct trace_note){ .text = text,
				      .remedy = "Run sep seal on the trace to add the rest." });
}

/* Nothing can end a read from a file system that does not answer, so its thread is left to it. */
static void naming_abandon(struct naming *naming)
{
	static const struct trace_note note = {
		.text = "Some names are missing, because a file system stopped answering",
		.remedy = "Check the FUSE and network mounts that hold programs or debug files.",
	};

	naming->stuck = true;
	naming->stop_fetching = true;
	naming->stop_lines = true;
	trace_write_note(naming->writer, &note);
}

void naming_finish(struct naming *naming)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), now_ns, cpu_ns = 0, blocked_polls = 0;

	naming->ending = true;
	for (naming_step(naming); naming_is_busy(naming); naming_step(naming)) {
		uint64_t cpu_before_ns = cpu_ns;

		cpu_ns = worker_cpu_ns(naming->worker) + worker_cpu_ns(naming->fetcher);
		blocked_polls = cpu_ns == cpu_before_ns ? blocked_polls + 1 : 0;
		if (blocked_polls > WORKER_BLOCKED_POLLS) {
			naming_abandon(naming);
			return;
		}
		now_ns = clock_ns(CLOCK_MONOTONIC);
		if (worker_is_busy(naming->fetcher) && now_ns - start_ns > END_FETCH_NS)
			naming_cut_short(naming, &naming->stop_fetching,
					 "The recording ended before debuginfod had answered");
		if (worker_is_busy(naming->worker) && now_ns - start_ns > END_LINES_NS)
			naming_cut_short(naming, &naming->stop_lines,
					 "The recording ended before all lines were read");
		worker_collect(worker_is_busy(naming->worker) ? naming->worker : naming->fetcher,
			       now_ns + WORKER_POLL_NS);
	}
}

uint32_t naming_new_module(struct naming *naming)
{
	return ++naming->last_module;
}

/* Returns why the image will have no names, or NULL if it has a subject now. */
static const char *subject_create(struct naming *naming, struct image *image,
				  const struct trace_module *module)
{
	struct elf_reader reader;
	struct subject *subject;

	if (image->kind == IMAGE_ANONYMOUS)
		return "the code was made at run time";
	if (!image_reader(image, &reader))
		return image->kind == IMAGE_FILE ? "the file that was mapped could not be opened" :
						   "the collector has no copy of this vDSO";
	image->subject = subject = xcalloc(1, sizeof(*subject));
	subject->naming = naming;
	subject->image = image;
	subject->lines_due_ns = clock_ns(CLOCK_MONOTONIC) + LINES_INTERVAL_NS;
	subject->job.finish = job_finish;
	subject->fetch_job = (struct job){ .run = fetch_run, .finish = fetch_finish };
	subject->lookup.reader = reader;
	subject->lookup.module = *module;
	return NULL;
}

uint32_t naming_module(struct naming *naming, struct image *image)
{
	static const enum trace_module_kind kinds[] = {
		[IMAGE_FILE] = TRACE_MODULE_FILE,      [IMAGE_ANONYMOUS] = TRACE_MODULE_ANONYMOUS,
		[IMAGE_VDSO] = TRACE_MODULE_VDSO,      [IMAGE_VDSO_32] = TRACE_MODULE_VDSO,
		[IMAGE_DATA_FILE] = TRACE_MODULE_FILE,
	};
	struct trace_module module;

	if (image->module)
		return image->module;
	image->module = naming_new_module(naming);
	module = (struct trace_module){ .id = image->module,
					.kind = kinds[image->kind],
					.path = image->path };
	if (image->kind != IMAGE_DATA_FILE)
		module.why_unnamed = subject_create(naming, image, &module) ?:
					     "the recording ended before the file was read";
	trace_write_module(naming->writer, &module);
	return image->module;
}

void naming_want(struct naming *naming, struct image *image, uint64_t offset)
{
	struct subject *subject = image->subject;

	if (!subject || subject->unreadable)
		return;
	vec_push(&subject->unnamed.all, offset);
	subject_list(naming, subject);
}

void naming_want_frame(struct naming *naming, struct image *image, uint64_t offset)
{
	if (image->subject)
		image->subject->in_stacks = true;
	naming_want(naming, image, offset);
}

void naming_want_data(struct naming *naming, struct image *image, uint64_t offset)
{
	struct subject *subject = image->subject;

	if (!subject || subject->unreadable)
		return;
	vec_push(&subject->data.all, offset);
	subject_list(naming, subject);
}

/* A process in another pid namespace may have the same number there, hence the name. */
static bool thread_is_own(const struct naming *naming, const struct trace_thread *thread)
{
	return (thread->inner_pid ?: thread->pid) == naming->own_pid &&
	       !strcmp(thread->process_name, naming->own_name);
}

void naming_count_alike(struct naming *naming, const struct trace_sample *model, size_t count)
{
	if (!thread_is_own(naming, model->thread))
		u64map_insert(&naming->samples, model->mapping->module)->value += count;
	naming->all_samples += count;
}

void naming_count(struct naming *naming, const struct trace_sample *samples, size_t count)
{
	size_t stride = MIN(naming->all_samples / COUNT_EXACT_SAMPLES, COUNT_STRIDE_MAX) | 1, i;

	for (i = naming->uncounted; i < count; i += stride)
		if (!thread_is_own(naming, samples[i].thread))
			u64map_insert(&naming->samples, samples[i].mapping->module)->value +=
				stride;
	naming->uncounted = i - count;
	naming->all_samples += count;
}

/* Nothing maps the image any more. A job that starts here keeps it for a little longer. */
static void image_last_call(struct image *image)
{
	if (!image->subject)
		return;
	image->subject->last_call = true;
	subject_advance(image->subject, false);
}

static void image_forget(struct image *image)
{
	struct subject *subject = image->subject;
	struct naming *naming;

	if (!subject)
		return;
	naming = subject->naming;
	for (size_t i = 0; subject->listed && i < naming->waiting.count; i++)
		if (naming->waiting.items[i] == subject)
			naming->waiting.items[i] = naming->waiting.items[--naming->waiting.count];
	u64map_remove(&naming->samples, image->module);
	vec_free(&subject->unnamed.all);
	vec_free(&subject->lineless.all);
	vec_free(&subject->data.all);
	fetched_free(&subject->fetched);
	lookup_free(&subject->lookup);
	free(subject);
}

bool naming_settle(struct naming *naming)
{
	naming->stop_fetching = true;
	naming->stop_lines = true;
	while (!naming->stuck && naming_is_busy(naming))
		naming->stuck = !worker_settle(naming->worker) || !worker_settle(naming->fetcher);
	return !naming->stuck;
}

static void images_quiesce(struct images *images)
{
	naming_settle(images->naming);
}

void naming_init(struct naming *naming, struct images *images, struct source *source,
		 struct trace_writer *writer)
{
	static const struct image_hooks hooks = { image_last_call, image_forget, images_quiesce };

	*naming = (struct naming){
		.source = source,
		.writer = writer,
		.worker = worker_create("sep-names"),
		.fetcher = worker_create("sep-fetch"),
		.own_pid = (uint32_t)getpid(),
	};
	prctl(PR_GET_NAME, naming->own_name);
	images->source = source;
	images->naming = naming;
	images->hooks = &hooks;
}

void naming_free(struct naming *naming)
{
	worker_destroy(naming->fetcher);
	worker_destroy(naming->worker);
	contents_free(&naming->contents);
	vec_free(&naming->waiting);
	u64map_free(&naming->samples);
}
