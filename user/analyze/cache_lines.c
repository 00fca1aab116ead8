// SPDX-License-Identifier: MIT
#include "analyze/cache_lines.h"

/* Linux has no more. A set of CPUs takes a bit for each below its highest. */
#define MAX_CPUS 8192
/* A line's sharing is of one kind if so much of its contention is. */
#define CLEAR_SHARE 0.9

static bool access_has_address(const struct trace_access *access)
{
	return access->object != TRACE_OBJECT_HIDDEN;
}

/* The kernel's memory and a shared file's are the same in every process of a machine. */
static struct row_key line_key(struct names *names, const struct trace_detail *detail)
{
	const struct trace_access *access = detail->access;
	struct row_key key = { .place = access->address / CACHE_LINE_BYTES, .line = names->trace };

	if (access->flags & TRACE_ACCESS_SHARED && access->object == TRACE_OBJECT_FILE &&
	    access->module) {
		key.module = names_module(names, access->module);
		key.place = access->offset / CACHE_LINE_BYTES;
	} else if (access->object == TRACE_OBJECT_KERNEL) {
		key.placeless = true;
	} else {
		key.process = detail->sample->thread->process;
	}
	return key;
}

void cache_lines_note(struct cache_lines *set, struct names *names,
		      const struct trace_detail *detail)
{
	const struct trace_access *access = detail->access;
	struct row_key key;

	if (!(access->flags & TRACE_ACCESS_CONTENDED) || !access_has_address(access))
		return;
	key = line_key(names, detail);
	if (row_set_find(&set->line_keys, &key) < set->lines.count)
		return;
	u64map_insert(&set->numbers, key.place);
	vec_push(&set->lines,
		 (struct cache_line){ .address = access->address & -(uint64_t)CACHE_LINE_BYTES,
				      .pid = detail->sample->thread->pid });
}

struct cache_line *cache_lines_find(struct cache_lines *set, struct names *names,
				    const struct trace_detail *detail)
{
	struct row_key key = line_key(names, detail);
	uint32_t index;

	if (!access_has_address(detail->access) || !u64map_find(&set->numbers, key.place))
		return NULL;
	/* The keys past the lines are those of other processes, which have the same address. */
	index = row_set_find(&set->line_keys, &key);
	return index < set->lines.count ? &set->lines.items[index] : NULL;
}

static bool access_writes(const struct trace_access *access)
{
	return access->kind == TRACE_ACCESS_STORE ||
	       access->flags & (TRACE_ACCESS_LOCKED | TRACE_ACCESS_ALSO_STORES);
}

/* threads holds the pairs of an index and a thread that were seen. */
static void users_add(struct line_users *users, struct u64map *threads, uint32_t index,
		      const struct trace_detail *detail, double weight)
{
	const struct trace_sample *sample = detail->sample;
	size_t known = threads->count;

	access_sum_add(&users->sum, detail->access, weight);
	u64map_insert(threads, (uint64_t)index << 32 | sample->thread->tid);
	if (threads->count > known && !users->nr_threads++)
		users->tid = sample->thread->tid;
	if (sample->cpu >= MAX_CPUS)
		return;
	cpus_add(&users->cpus, sample->cpu);
	if (access_writes(detail->access))
		cpus_add(&users->writer_cpus, sample->cpu);
}

void cache_lines_add(struct cache_lines *set, struct cache_line *line,
		     const struct trace_detail *detail, const struct data_object *object,
		     const struct instructions *instructions, uint32_t instruction, double weight)
{
	const struct instruction *code = &instructions->all.items[instruction];
	uint32_t index = (uint32_t)(line - set->lines.items);
	uint32_t offset = detail->access->address % CACHE_LINE_BYTES;
	struct row_key key = { code->module, code->function, code->file,
			       .place = (uint64_t)index * CACHE_LINE_BYTES + offset,
			       .line = code->file ? code->line : instruction };
	uint32_t part = row_set_find(&set->part_keys, &key);

	if (part == set->parts.count)
		vec_push(&set->parts,
			 (struct line_part){ index, offset, instruction, .object = *object });
	users_add(&line->users, &set->line_threads, index, detail, weight);
	users_add(&set->parts.items[part].users, &set->part_threads, part, detail, weight);
}

/*
 * An offset is truly shared if several threads use it and one writes it. Where no write to the line
 * was sampled, any offset of several threads may be.
 */
static enum sharing line_judge(const struct cache_line *line)
{
	const struct line_part *end = line->parts + line->nr_parts;
	double all = line->users.sum.contended_weight, shared = 0, doubtful = 0;

	for (const struct line_part *first = line->parts, *part; first < end; first = part) {
		bool is_common = false, is_written = false;
		double contended = 0;

		for (part = first; part < end && part->offset == first->offset; part++) {
			is_common |=
				part->users.nr_threads > 1 || part->users.tid != first->users.tid;
			is_written |= part->users.writer_cpus.nr_words != 0;
			contended += part->users.sum.contended_weight;
		}
		if (is_common && is_written)
			shared += contended;
		else if (is_common && !line->users.writer_cpus.nr_words)
			doubtful += contended;
	}
	if (line->users.nr_threads < 2 || !all || doubtful > (1 - CLEAR_SHARE) * all)
		return SHARING_UNKNOWN;
	if (shared >= CLEAR_SHARE * all)
		return SHARING_TRUE;
	return all - shared >= CLEAR_SHARE * all ? SHARING_FALSE : SHARING_BOTH;
}

static int users_compare(const struct line_users *a, const struct line_users *b)
{
	return COMPARE(b->sum.contended_weight, a->sum.contended_weight) ?:
		       access_sum_compare(&a->sum, &b->sum);
}

static int part_compare(const void *left, const void *right)
{
	const struct line_part *a = left, *b = right;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return users_compare(&a->users, &b->users) ?: COMPARE(a->instruction, b->instruction);
}

static int line_compare(const void *left, const void *right)
{
	const struct cache_line *a = left, *b = right;

	return users_compare(&a->users, &b->users)     ?:
		       COMPARE(a->address, b->address) ?:
							 COMPARE(a->pid, b->pid);
}

void cache_lines_finish(struct cache_lines *set)
{
	size_t kept = 0;

	vec_sort(&set->parts, part_compare);
	vec_for_each(part, &set->parts) {
		struct cache_line *line = &set->lines.items[part->line];

		if (!line->nr_parts++)
			line->parts = line->worst = part;
		if (users_compare(&part->users, &line->worst->users) < 0)
			line->worst = part;
	}
	/* A line has no parts only if the file changed between the readings. */
	vec_for_each(line, &set->lines) {
		if (!line->nr_parts)
			continue;
		line->sharing = line_judge(line);
		set->lines.items[kept++] = *line;
	}
	set->lines.count = kept;
	vec_sort(&set->lines, line_compare);
}

static void users_free(struct line_users *users)
{
	cpus_free(&users->cpus);
	cpus_free(&users->writer_cpus);
}

void cache_lines_free(struct cache_lines *set)
{
	vec_for_each(line, &set->lines)
		users_free(&line->users);
	vec_for_each(part, &set->parts)
		users_free(&part->users);
	vec_free(&set->lines);
	vec_free(&set->parts);
	row_set_free(&set->line_keys);
	row_set_free(&set->part_keys);
	u64map_free(&set->line_threads);
	u64map_free(&set->part_threads);
	u64map_free(&set->numbers);
}
