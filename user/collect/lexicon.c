// SPDX-License-Identifier: MIT
#include "collect/lexicon.h"

#include <string.h>
#include <xxhash.h>

#include "util/vec.h"

struct topic {
	VEC(struct trace_name) names; /* each points into the pool */
	struct u64map pool; /* strings and structures, by a hash of their bytes */
	uint32_t pid;
	bool is_file;
};

struct pooled {
	size_t size;
	char bytes[];
};

/* A name's structure, with zeros in its padding so that equal ones have equal bytes. */
union name_copy {
	struct trace_note note;
	struct trace_uncore uncore;
	struct trace_module module;
	struct trace_symbol symbol;
	struct trace_location location;
	struct trace_jit_code jit_code;
};

static const void *pool_add(struct topic *topic, const void *bytes, size_t size)
{
	for (uint64_t key = XXH3_64bits(bytes, size);; key++) {
		struct u64map_entry *entry = u64map_insert(&topic->pool, key);
		struct pooled *pooled = entry->pointer;

		if (!pooled) {
			entry->pointer = pooled = xcalloc(1, sizeof(*pooled) + size);
			pooled->size = size;
			return memcpy(pooled->bytes, bytes, size);
		}
		if (pooled->size == size && !memcmp(pooled->bytes, bytes, size))
			return pooled->bytes;
	}
}

static const char *text_add(struct topic *topic, const char *text)
{
	return text ? pool_add(topic, text, strlen(text) + 1) : NULL;
}

static void location_copy(struct topic *topic, struct trace_location *to,
			  const struct trace_location *from)
{
	CLEANUP_FREE struct trace_line *lines = xcalloc(from->count, sizeof(*lines));

	for (uint32_t i = 0; i < from->count; i++) {
		lines[i].function = text_add(topic, from->lines[i].function);
		lines[i].file = text_add(topic, from->lines[i].file);
		lines[i].line = from->lines[i].line;
	}
	to->module = from->module;
	to->offset = from->offset;
	to->lines = pool_add(topic, lines, from->count * sizeof(*lines));
	to->count = from->count;
}

/* Returns the size of the member that it filled. */
static size_t name_copy(struct topic *topic, union name_copy *copy, const struct trace_name *name)
{
	switch (name->kind) {
	case TRACE_NAME_NOTE:
		copy->note.kind = name->note->kind;
		copy->note.text = text_add(topic, name->note->text);
		copy->note.remedy = text_add(topic, name->note->remedy);
		return sizeof(copy->note);
	case TRACE_NAME_UNCORE:
		copy->uncore.backend = name->uncore->backend;
		copy->uncore.platform = text_add(topic, name->uncore->platform);
		copy->uncore.left_out = text_add(topic, name->uncore->left_out);
		return sizeof(copy->uncore);
	case TRACE_NAME_MODULE:
		topic->is_file = name->module->kind == TRACE_MODULE_FILE;
		copy->module = *name->module;
		copy->module.path = text_add(topic, name->module->path);
		copy->module.why_unnamed = text_add(topic, name->module->why_unnamed);
		return sizeof(copy->module);
	case TRACE_NAME_SYMBOL:
	case TRACE_NAME_DATA_SYMBOL:
		copy->symbol.module = name->symbol->module;
		copy->symbol.start = name->symbol->start;
		copy->symbol.size = name->symbol->size;
		copy->symbol.name = text_add(topic, name->symbol->name);
		return sizeof(copy->symbol);
	case TRACE_NAME_LOCATION:
		location_copy(topic, &copy->location, name->location);
		return sizeof(copy->location);
	default:
		copy->jit_code = *name->jit_code;
		copy->jit_code.name = text_add(topic, name->jit_code->name);
		return sizeof(copy->jit_code);
	}
}

uint64_t name_topic(const struct trace_name *name)
{
	switch (name->kind) {
	case TRACE_NAME_MODULE:
		return name->module->id;
	case TRACE_NAME_SYMBOL:
	case TRACE_NAME_DATA_SYMBOL:
		return name->symbol->module;
	case TRACE_NAME_LOCATION:
		return name->location->module;
	case TRACE_NAME_JIT_CODE:
		return TOPIC_PROCESS | name->jit_code->process;
	default:
		return TOPIC_GENERAL;
	}
}

static struct topic *topic_get(struct lexicon *lexicon, uint64_t key)
{
	struct u64map_entry *entry = u64map_insert(&lexicon->topics, key);

	if (!entry->pointer)
		entry->pointer = xcalloc(1, sizeof(struct topic));
	return entry->pointer;
}

static void topic_destroy(struct topic *topic)
{
	u64map_for_each(entry, &topic->pool)
		free(entry->pointer);
	u64map_free(&topic->pool);
	vec_free(&topic->names);
	free(topic);
}

bool lexicon_add(struct lexicon *lexicon, const struct trace_name *name)
{
	struct topic *topic = topic_get(lexicon, name_topic(name));
	struct trace_name kept = { .kind = name->kind };
	union name_copy copy;
	size_t size, before;

	memset(&copy, 0, sizeof(copy));
	size = name_copy(topic, &copy, name);
	before = topic->pool.count;
	kept.any = pool_add(topic, &copy, size);
	/* Of a module the last statement counts, even if it goes back to an earlier one. */
	if (topic->pool.count == before && name->kind != TRACE_NAME_MODULE)
		return false;
	vec_push(&topic->names, kept);
	return true;
}

void lexicon_set_pid(struct lexicon *lexicon, uint64_t topic, uint32_t pid)
{
	topic_get(lexicon, topic)->pid = pid;
}

void lexicon_write(const struct lexicon *lexicon, uint64_t topic, struct trace_writer *writer)
{
	const struct topic *found = u64map_pointer(&lexicon->topics, topic);

	if (!found)
		return;
	vec_for_each(name, &found->names)
		trace_write_name(writer, name);
}

void lexicon_prune(struct lexicon *lexicon, const struct u64map *used,
		   bool (*lives)(void *context, uint64_t process, uint32_t pid), void *context)
{
	VEC(uint64_t) spent = { 0 };

	u64map_for_each(entry, &lexicon->topics) {
		const struct topic *topic = entry->pointer;

		if (u64map_find(used, entry->key))
			continue;
		if (topic->is_file || (entry->key & TOPIC_PROCESS &&
				       !lives(context, entry->key & ~TOPIC_PROCESS, topic->pid)))
			vec_push(&spent, entry->key);
	}
	vec_for_each(key, &spent) {
		topic_destroy(u64map_pointer(&lexicon->topics, *key));
		u64map_remove(&lexicon->topics, *key);
	}
	vec_free(&spent);
}

void lexicon_free(struct lexicon *lexicon)
{
	u64map_for_each(entry, &lexicon->topics)
		topic_destroy(entry->pointer);
	u64map_free(&lexicon->topics);
}
