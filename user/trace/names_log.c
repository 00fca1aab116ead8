// SPDX-License-Identifier: MIT
#include "trace/names_log.h"

bool names_log_lacks(struct names_log *log, uint64_t checksum)
{
	struct u64map_entry *block = u64map_find(&log->blocks, checksum);

	if (block)
		block->value = 1;
	return !block;
}

/* False if the record is out of date. Copies keep the order of their originals. */
static bool record_log(struct names_log *log, uint64_t checksum, bool is_copy, uint64_t type,
		       struct cursor fields)
{
	const struct u64map_entry *known;
	uint64_t key = type << 32;

	log->jit_records += type == RECORD_JIT_CODE;
	if (type == RECORD_EVENT || type == RECORD_MODULE || type == RECORD_METRIC)
		key |= cursor_u32(&fields);
	else if (type != RECORD_SESSION && type != RECORD_UNCORE)
		return true;
	known = u64map_find(&log->statements, key);
	if (is_copy && known && !u64map_insert(&log->blocks, known->value)->value)
		return false;
	u64map_insert(&log->statements, key)->value = checksum;
	return true;
}

void names_log_add(struct names_log *log, uint64_t checksum, bool is_copy, struct buffer *body)
{
	struct cursor records = cursor_over(body), fields;
	uint64_t type;

	u64map_insert(&log->blocks, checksum)->value = is_copy;
	body->count = 0;
	for (const uint8_t *at = records.at; cursor_record(&records, &type, &fields);
	     at = records.at) {
		if (!record_log(log, checksum, is_copy, type, fields))
			continue;
		memmove(body->items + body->count, at, (size_t)(records.at - at));
		body->count += (size_t)(records.at - at);
	}
}

void names_log_free(struct names_log *log)
{
	u64map_free(&log->blocks);
	u64map_free(&log->statements);
}
