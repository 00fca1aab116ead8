// SPDX-License-Identifier: MIT
/* The contended cache lines of sep report --memory. */
#include <inttypes.h>
#include <string.h>

#include "analyze/phrases.h"
#include "output/access_table.h"
#include "output/overview_view.h"

#define LINES_SHOWN 3
#define PARTS_SHOWN 12

static const struct {
	const char *word, *verdict, *advice;
} sharings[] = {
	[SHARING_UNKNOWN] = { NULL, "too little was seen to tell how it is shared", "" },
	[SHARING_FALSE] = { "false", "false sharing",
			    " Give each thread's data a line of its own." },
	[SHARING_TRUE] = { "true", "true sharing",
			   " Write it less often, or keep a copy for each thread." },
	[SHARING_BOTH] = { "both", "true and false sharing",
			   " Move what is written often to a line of its own." },
};

/* Of a line, and of each of its parts. */
static const struct column shared_columns[] = {
	{ "address", NULL, COLUMN_TEXT },	{ "pid", NULL, COLUMN_ID },
	{ "sharing", NULL, COLUMN_TEXT },	{ "object", NULL, COLUMN_TEXT },
	{ "object_offset", NULL, COLUMN_TEXT }, { "kind", NULL, COLUMN_TEXT },
	{ "threads", NULL, COLUMN_COUNT },	{ "cpus", NULL, COLUMN_TEXT },
	{ "writer_cpus", NULL, COLUMN_TEXT },
};

static struct cell *shared_fill(struct table *table, struct cell *cell,
				const struct cache_line *line, const struct data_object *object,
				const struct line_users *users)
{
	*cell++ = cell_hex(table, line->address);
	*cell++ = cell_number(line->pid);
	*cell++ = cell_text(sharings[line->sharing].word);
	*cell++ = cell_text(object->name);
	*cell++ = cell_hex(table, object->offset);
	*cell++ = cell_text(data_object_word(object->kind));
	*cell++ = cell_number(users->nr_threads);
	*cell++ = table_keep(table, cpus_format(&users->cpus));
	*cell++ = table_keep(table, cpus_format(&users->writer_cpus));
	return cell;
}

static char *place_describe(const struct data_object *object, bool wide)
{
	char *text = data_object_describe(object, wide);

	if (object->offset && object->offset != TRACE_UNKNOWN)
		phrase_append(&text, "", "+0x%" PRIx64, object->offset);
	return text;
}

/* The objects in a line: "hits, misses". */
static char *objects_describe(const struct cache_line *line, bool wide)
{
	char *text = NULL;

	for (const struct line_part *part = line->parts; part < line->parts + line->nr_parts;
	     part++) {
		CLEANUP_FREE char *name = NULL;

		if (part > line->parts && !strcmp(part[-1].object.name, part->object.name))
			continue;
		name = data_object_describe(&part->object, wide);
		phrase_append(&text, ", ", "%s", name);
	}
	return text;
}

static void part_add(struct table *table, const struct accesses *accesses, size_t rank,
		     const struct line_part *part, bool wide)
{
	const struct instruction *user = &accesses->instructions.all.items[part->instruction];
	const struct line_users *users = &part->users;
	struct cell *cell = table_add_row(table);

	cell = shared_fill(table, cell, &accesses->contended.lines.items[rank], &part->object,
			   users);
	*cell++ = cell_number(rank + 1);
	*cell++ = cell_number(part->offset);
	*cell++ = cell_measured(users->nr_threads == 1 ? users->tid : TRACE_UNKNOWN);
	*cell++ = cell_function(table, user);
	*cell++ = cell_text(user->module->name);
	*cell++ = cell_text(user->file);
	*cell++ = cell_nonzero(user->line);
	cell = access_cells_fill(table, cell, &users->sum, &accesses->all);
	*cell++ = table_keep(table, users->nr_threads == 1 ?
					    xasprintf("%u", users->tid) :
					    xasprintf("%u threads", users->nr_threads));
	*cell++ = table_keep(table, cpus_format(&users->cpus));
	*cell++ = table_keep(table, place_describe(&part->object, wide));
	*cell = table_keep(table, instruction_describe(user, false, wide));
}

static struct sheet_section *parts_begin(struct sheet *sheet, const struct access_sum *all)
{
	static const struct column fields[] = {
		{ "rank", NULL, COLUMN_ID },	 { "line_offset", "Offset", COLUMN_ID },
		{ "tid", NULL, COLUMN_ID },	 { "function", NULL, COLUMN_TEXT },
		{ "module", NULL, COLUMN_TEXT }, { "file", NULL, COLUMN_TEXT },
		{ "line", NULL, COLUMN_ID },
	};
	static const struct column shown[] = {
		{ NULL, "Thread", COLUMN_TEXT },
		{ NULL, "CPUs", COLUMN_TEXT },
		{ NULL, "Data", COLUMN_TEXT },
		{ NULL, "Code", COLUMN_TEXT },
	};
	struct sheet_section *section =
		sheet_add_section(sheet, "cache_line_parts", SHEET_CACHE_LINE);
	struct column *sums;

	table_init(&section->table, shared_columns, ARRAY_SIZE(shared_columns));
	table_add_columns(&section->table, fields, ARRAY_SIZE(fields));
	sums = access_columns_add(&section->table, all);
	for (size_t i = 0; i < NR_ACCESS_COLUMNS; i++)
		if (i != ACCESS_MEAN_SHOWN)
			sums[i].title = NULL;
	sums[ACCESS_LOADS].title = "Loads";
	sums[ACCESS_STORES].title = "Stores";
	sums[ACCESS_CONTENDED].title = "Contended";
	table_add_columns(&section->table, shown, ARRAY_SIZE(shown));
	return section;
}

static int count_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* The fewest samples that one of a line's count busiest parts has, and how many have more. */
static uint64_t parts_threshold(const struct cache_line *line, size_t count, size_t *above)
{
	CLEANUP_FREE uint64_t *samples = xcalloc(line->nr_parts, sizeof(*samples));

	for (size_t i = 0; i < line->nr_parts; i++)
		samples[i] = line->parts[i].users.sum.samples;
	qsort(samples, line->nr_parts, sizeof(*samples), count_compare);
	for (*above = 0; samples[*above] > samples[count - 1];)
		++*above;
	return samples[count - 1];
}

static char *heading_make(const struct cache_line *line, const struct access_sum *all, bool wide)
{
	CLEANUP_FREE char *objects = objects_describe(line, wide);
	CLEANUP_FREE char *writers = cpus_format(&line->users.writer_cpus);

	return xasprintf(
		"Cache line 0x%" PRIx64 " (%s): %s of the contention, %u %s%s%s%s; %s",
		line->address, objects,
		text_part(line->users.sum.contended_weight, all->contended_weight).text,
		line->users.nr_threads, plural(line->users.nr_threads, "thread", "threads"),
		*writers ? ", written on " : "",
		*writers ? plural(cpus_count(&line->users.writer_cpus), "CPU ", "CPUs ") : "",
		writers, sharings[line->sharing].verdict);
}

/* The busiest parts, in the order of their offsets. */
static void parts_add(struct sheet *sheet, const struct accesses *accesses, size_t rank,
		      const struct sheet_request *request)
{
	const struct cache_line *line = &accesses->contended.lines.items[rank];
	struct sheet_section *section = parts_begin(sheet, &accesses->all);
	size_t count = MIN(MAX(request->limit, PARTS_SHOWN), line->nr_parts), above;
	uint64_t least = parts_threshold(line, count, &above);

	for (size_t i = 0, ties = count - above; i < line->nr_parts; i++) {
		uint64_t samples = line->parts[i].users.sum.samples;

		if (samples < least || (samples == least && !ties))
			continue;
		ties -= samples == least;
		part_add(&section->table, accesses, rank, &line->parts[i], request->wide);
	}
	section->heading = heading_make(line, &accesses->all, request->wide);
	sheet_section_omit(section, line->nr_parts - count, NULL);
}

static void finding_add(struct sheet *sheet, const struct accesses *accesses, bool wide)
{
	const struct cache_line *first = accesses->contended.lines.items;
	const struct access_sum *all = &accesses->all;
	size_t count = accesses->contended.lines.count;
	CLEANUP_FREE char *objects = objects_describe(first, wide);

	sheet_add_finding(sheet, "%s %s (%s) found %s modified in another core's cache, in %s %s.",
			  text_count(all->contended).text,
			  plural(all->contended, "sample", "samples"),
			  text_share(all->contended, all->samples).text,
			  plural(all->contended, "its line", "their line"), text_count(count).text,
			  plural(count, "cache line", "cache lines"));
	if (first->sharing != SHARING_UNKNOWN)
		sheet_add_finding(
			sheet, "The line that holds %s has %s of those, by %s.%s", objects,
			text_part(first->users.sum.contended_weight, all->contended_weight).text,
			sharings[first->sharing].verdict, sharings[first->sharing].advice);
}

void cache_line_sections_add(struct sheet *sheet, const struct accesses *accesses,
			     const struct sheet_request *request)
{
	const struct cache_lines *set = &accesses->contended;
	size_t shown = sheet_limit(request, LINES_SHOWN, set->lines.count);
	struct sheet_section *section;
	size_t rest = set->lines.count - shown;
	double rest_weight = 0;

	if (!set->lines.count)
		parts_begin(sheet, &accesses->all);
	for (size_t i = 0; i < shown; i++)
		parts_add(sheet, accesses, i, request);

	section = sheet_add_section(sheet, "cache_lines", SHEET_CACHE_LINE);
	section->in_csv = false;
	section->omitted = rest;
	table_init(&section->table, shared_columns, ARRAY_SIZE(shared_columns));
	access_columns_add(&section->table, &accesses->all);
	for (size_t i = 0; i < shown; i++) {
		const struct cache_line *line = &set->lines.items[i];
		struct cell *cell = shared_fill(&section->table, table_add_row(&section->table),
						line, &line->worst->object, &line->users);

		access_cells_fill(&section->table, cell, &line->users.sum, &accesses->all);
	}
	for (size_t i = shown; i < set->lines.count; i++)
		rest_weight += set->lines.items[i].users.sum.contended_weight;
	if (rest)
		phrase_append(&section[-1].footing, " ",
			      "%s more %s %s of the contention: --by cache-line --limit all.",
			      text_count(rest).text, plural(rest, "line has", "lines have"),
			      text_part(rest_weight, accesses->all.contended_weight).text);
	if (set->lines.count)
		finding_add(sheet, accesses, request->wide);
	else if (accesses->all.samples)
		sheet_add_finding(sheet, "No sample shows a cache line that CPUs fight over.");
}
