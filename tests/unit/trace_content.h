/* SPDX-License-Identifier: MIT */
/* Seeded random values, and hashes of all that a trace holds, to compare written with read. */
#ifndef SEP_TESTS_TRACE_CONTENT_H
#define SEP_TESTS_TRACE_CONTENT_H

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <cmocka.h>

#include "trace/block_reader.h"
#include "trace/block_writer.h"
#include "trace/reader.h"
#include "trace/writer.h"
#include "util/vec.h"

/* A hash of every field of each sample, and the sum of such hashes for all else. */
struct content {
	size_t nr_waits;
	VEC(uint64_t) samples;
	uint64_t facts;
	size_t nr_symbols;
	VEC(struct trace_damage) damage;
	bool ended;
	struct trace_extent extent;
};

static uint64_t seed;

static inline uint64_t random_next(void)
{
	seed++;
	return XXH64(&seed, sizeof(seed), 0);
}

/* Of any magnitude, so that every length of a number occurs. */
static inline uint64_t random_number(void)
{
	uint64_t shift = random_next() % 64;

	return random_next() >> shift;
}

static inline const char *random_text(void)
{
	static const char *const texts[] = { "", "a", "kworker/0:1", "\xff\x1b[2J\n", "größe" };

	return texts[random_next() % ARRAY_SIZE(texts)];
}

#define HASH(...) XXH64((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }), 0)

static inline uint64_t text_hash(const char *text)
{
	return text && *text ? XXH64(text, strlen(text), 0) : 0;
}

static inline uint64_t stack_hash(const struct trace_stack *stack)
{
	uint64_t hash;

	if (!stack)
		return 0;
	hash = HASH(stack->end);
	for (const struct trace_frame *f = stack->frames; f < stack->frames + stack->count; f++)
		hash = HASH(hash, f->address, f->mode, f->mapping->module, f->mapping->unmapped,
			    f->mapping->start, f->mapping->file_offset);
	return hash;
}

static inline void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct content *content = context;

	for (const struct trace_sample *s = samples; s < samples + count; s++)
		vec_push(&content->samples,
			 HASH(s->time_ns / NS_PER_US, s->address, s->weight, s->cpu, s->event,
			      s->mode, s->thread->pid, s->thread->tid, s->thread->process,
			      text_hash(s->thread->name), text_hash(s->thread->process_name),
			      s->mapping->module, s->mapping->unmapped, s->mapping->start,
			      s->mapping->file_offset, s->thread->inner_pid, s->thread->inner_tid,
			      text_hash(s->thread->cgroup), text_hash(s->thread->container),
			      stack_hash(s->stack),
			      s->stack && s->stack->end == TRACE_STACK_PENDING ? s->stack->ticket :
										 0));
}

/* Also holds the reader to what it promises of a stack's index. */
static inline void on_samples_read(void *context, const struct trace_sample *samples, size_t count)
{
	CLEANUP_FREE uint64_t *hash_by_index = xcalloc(count + 1, sizeof(*hash_by_index));

	assert_false(((struct content *)context)->ended);
	for (size_t i = 0; i < count; i++) {
		const struct trace_stack *stack = samples[i].stack;

		if (!stack)
			continue;
		assert_true(stack->index < count && stack->count <= TRACE_MAX_FRAMES);
		if (hash_by_index[stack->index])
			assert_int_equal(hash_by_index[stack->index], stack_hash(stack));
		else
			hash_by_index[stack->index] = stack_hash(stack);
	}
	on_samples(context, samples, count);
}

static inline void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	(void)waits;
	((struct content *)context)->nr_waits += count;
}

static inline void on_session(void *context, const struct trace_session *s)
{
	uint64_t hash = HASH(s->start_ns, s->stacks, text_hash(s->cgroup));

	for (uint32_t i = 0; i < s->nr_core_types; i++)
		hash = HASH(hash, text_hash(s->core_types[i].name),
			    text_hash(s->core_types[i].cpus));
	((struct content *)context)->facts += hash;
}

static inline void on_event(void *context, uint32_t index, const struct trace_event *e)
{
	((struct content *)context)->facts +=
		HASH(index, text_hash(e->name), e->period, e->frequency_hz, e->flags,
		     text_hash(e->core_types), e->min_latency);
}

static inline void on_note(void *context, const struct trace_note *n)
{
	((struct content *)context)->facts +=
		HASH(n->kind, text_hash(n->text), text_hash(n->remedy));
}

static inline void on_mark(void *context, const struct trace_mark *m)
{
	((struct content *)context)->facts += HASH(m->time_ns, text_hash(m->text));
}

static inline void on_location(void *context, const struct trace_location *location)
{
	uint64_t hash = HASH(location->module, location->offset);

	for (const struct trace_line *l = location->lines; l < location->lines + location->count;
	     l++)
		hash = HASH(hash, text_hash(l->function), text_hash(l->file), l->line);
	((struct content *)context)->facts += hash;
}

static inline void on_jit_code(void *context, const struct trace_jit_code *c)
{
	((struct content *)context)->facts +=
		HASH(c->process, c->start, c->size, c->from_ns, c->until_ns, text_hash(c->name));
}

static inline void on_task(void *context, const struct trace_task *t)
{
	((struct content *)context)->facts +=
		HASH(t->pid, t->tid, t->start_ns, t->end_ns, text_hash(t->name));
}

static inline void on_symbol(void *context, const struct trace_symbol *s)
{
	struct content *content = context;

	content->facts += HASH(s->module, s->start, s->size, text_hash(s->name));
	content->nr_symbols++;
}

static inline void on_module(void *context, const struct trace_module *m)
{
	struct content *content = context;

	content->facts += HASH(m->id, m->kind, text_hash(m->path), m->identity_kind,
			       XXH64(m->identity, m->identity_size, 0), text_hash(m->why_unnamed),
			       XXH64(m->segments, m->nr_segments * sizeof(*m->segments), 0));
}

static inline void on_gap(void *context, const struct trace_gap *g)
{
	((struct content *)context)->facts +=
		HASH(g->cause, g->cpu, g->start_ns, g->end_ns, g->count);
}

static inline void on_cpu_totals(void *context, const struct trace_cpu_totals *t)
{
	((struct content *)context)->facts +=
		HASH(t->cpu, t->taken, t->stored, t->lost, t->filtered, t->throttles,
		     t->throttled_ns, t->handler_ns);
}

static inline void on_event_times(void *context, const struct trace_event_times *t)
{
	((struct content *)context)->facts += t->event + 3 * t->enabled_ns + 5 * t->running_ns;
}

static inline uint64_t figure_hash(double figure)
{
	return isnan(figure) ? 1 : (uint64_t)llround(figure * 1000);
}

static inline void on_traffic(void *context, const struct traffic_interval *interval)
{
	uint64_t hash = interval->start_ns + 3 * interval->end_ns + 5 * interval->planned_ns;

	for (uint32_t i = 0; i < interval->nr_sockets; i++) {
		const struct traffic *t = &interval->sockets[i].traffic;

		hash = hash * 31 + interval->sockets[i].socket + 3 * (uint64_t)t->state +
		       5 * figure_hash(t->total_mb_s) + 7 * figure_hash(t->read_mb_s) +
		       11 * figure_hash(t->write_mb_s) + 13 * figure_hash(t->counted_percent);
	}
	((struct content *)context)->facts += hash;
}

static inline void on_end(void *context, const struct trace_end *e)
{
	struct content *content = context;

	content->facts += HASH(e->end_ns, e->collector_cpu_ns, e->command_status);
	content->ended = true;
}

static inline void on_damage(void *context, const struct trace_damage *damage)
{
	vec_push(&((struct content *)context)->damage, *damage);
}

static inline void content_free(struct content *content)
{
	vec_free(&content->samples);
	vec_free(&content->damage);
}

static inline struct error *content_read(struct content *content, int fd)
{
	struct trace_visitor visitor = { .context = content,
					 .session = on_session,
					 .event = on_event,
					 .note = on_note,
					 .mark = on_mark,
					 .location = on_location,
					 .jit_code = on_jit_code,
					 .task = on_task,
					 .samples = on_samples_read,
					 .waits = on_waits,
					 .symbol = on_symbol,
					 .module = on_module,
					 .gap = on_gap,
					 .cpu_totals = on_cpu_totals,
					 .event_times = on_event_times,
					 .traffic = on_traffic,
					 .end = on_end,
					 .damage = on_damage };

	return trace_read(fd, "t.tb", &visitor, 1, &content->extent);
}

static inline struct error *content_try(struct content *content, const uint8_t *bytes, size_t size)
{
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);

	assert_int_equal(pwrite(fd, bytes, size, 0), size);
	return content_read(content, fd);
}

#define CONTENT_READ(name, bytes, size)                    \
	CLEANUP(content_free) struct content name = { 0 }; \
	assert_null(content_try(&(name), bytes, size))

static inline void file_load(struct buffer *file, int fd)
{
	file->count = (size_t)lseek(fd, 0, SEEK_END);
	vec_reserve(file, file->count);
	assert_int_equal(pread(fd, file->items, file->count, 0), file->count);
}

static inline int seed_reset(void **state)
{
	(void)state;
	seed = 0;
	return 0;
}

static inline void block_read_back(struct content *read, uint32_t kind, const struct buffer *body)
{
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct buffer file = { 0 };
	struct block_writer out;

	block_writer_init(&out, fd, "t.tb");
	block_begin(&out, body->count);
	block_end(&out, kind, body->items, body->count);
	block_writer_free(&out);
	file_load(&file, fd);
	assert_null(content_try(read, file.items, file.count));
	vec_free(&file);
}

#define TEST(function) cmocka_unit_test_setup(function, seed_reset)

#endif
