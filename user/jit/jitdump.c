// SPDX-License-Identifier: MIT
/*
 * jit-PID.dump: a header, then records that each state their size.
 *
 * A size is never used to skip, since a record that was cut short would then swallow the next ones.
 * Every byte is tried as the start of a record instead. One is known by its kind, its pid, and a
 * size that agrees with its parts.
 */
#include <byteswap.h>
#include <string.h>

#include "jit/parser.h"

#define DUMP_MAGIC 0x4a695444
#define DUMP_VERSION_MAX 2
#define DUMP_CPU_TIMESTAMPS (1U << 0)

enum dump_kind {
	DUMP_LOAD = 0,
	DUMP_MOVE = 1,
};

struct dump_header {
	uint32_t magic, version, size, machine, unused, pid;
	uint64_t time, flags;
};

struct dump_prefix {
	uint32_t kind, size;
	uint64_t time;
};

/* The name and the code follow. */
struct dump_load {
	struct dump_prefix prefix;
	uint32_t pid, tid;
	uint64_t mapped_at, start, code_size, index;
};

struct dump_move {
	struct dump_prefix prefix;
	uint32_t pid, tid;
	uint64_t mapped_at, old_start, start, code_size, index;
};

enum verdict {
	RECORD_GOOD,
	RECORD_BAD,
	RECORD_SHORT
};

static void header_parse(struct jit_parser *parser, const char *data)
{
	struct dump_header header;

	memcpy(&header, data, sizeof(header));
	if (header.magic == bswap_32(DUMP_MAGIC))
		parser->refusal = "it is in another machine's byte order";
	else if (header.magic != DUMP_MAGIC)
		parser->refusal = "it does not begin as a jitdump does";
	else if (header.version > DUMP_VERSION_MAX)
		parser->refusal = "it is of a version after 2";
	parser->pid = header.pid;
	parser->has_foreign_clock = header.flags & DUMP_CPU_TIMESTAMPS;
	parser->next_record = header.size;
}

/* A forked child may write to its parent's file, of code that the parent does not have. */
static void record_hand_over(struct jit_parser *parser, uint32_t pid, struct jit_record record)
{
	if (parser->has_foreign_clock)
		record.time_ns = 0;
	if (record.size && (pid == parser->pid || !pid || !parser->pid))
		parser->found(parser, &record);
}

static enum verdict load_parse(struct jit_parser *parser, const char *data, size_t size)
{
	const char *name = data + sizeof(struct dump_load);
	struct dump_load load;
	size_t room, name_size;

	if (size < sizeof(load))
		return RECORD_SHORT;
	memcpy(&load, data, sizeof(load));
	if (!jit_range_is_sane(load.start, load.code_size) ||
	    load.prefix.size <= sizeof(load) + load.code_size)
		return RECORD_BAD;
	room = load.prefix.size - sizeof(load) - load.code_size;
	if (room > JIT_MAX_NAME)
		return RECORD_BAD;
	if (size < sizeof(load) + room)
		return RECORD_SHORT;
	name_size = strnlen(name, room);
	/* Some writers pad a record to a multiple of 8 bytes. */
	if (name_size == room || room - name_size > (load.prefix.size % 8 ? 1 : 8))
		return RECORD_BAD;
	record_hand_over(parser, load.pid,
			 (struct jit_record){ load.start, load.code_size, load.prefix.time,
					      load.index + 1, name, name_size });
	return RECORD_GOOD;
}

static enum verdict move_parse(struct jit_parser *parser, const char *data, size_t size)
{
	struct dump_move move;

	if (size < sizeof(move))
		return RECORD_SHORT;
	memcpy(&move, data, sizeof(move));
	if (move.prefix.size != sizeof(move) || !jit_range_is_sane(move.start, move.code_size) ||
	    !jit_range_is_sane(move.old_start, move.code_size))
		return RECORD_BAD;
	/* A moment earlier, since the two places may overlap. */
	record_hand_over(parser, move.pid,
			 (struct jit_record){ move.old_start, move.code_size,
					      move.prefix.time - !!move.prefix.time, 0, "", 0 });
	record_hand_over(parser, move.pid,
			 (struct jit_record){ move.start, move.code_size, move.prefix.time,
					      move.index + 1, NULL, 0 });
	return RECORD_GOOD;
}

/* Tries the place at which the parser stands. False if that needs more bytes. */
static bool place_try(struct jit_parser *parser, const char *data, size_t size, bool last)
{
	bool expected = parser->offset == parser->next_record;
	struct dump_prefix prefix;
	enum verdict verdict;

	memcpy(&prefix, data, sizeof(prefix));
	if (!expected) {
		if (prefix.kind > DUMP_MOVE || prefix.size < sizeof(struct dump_load))
			return true;
		if (size >= sizeof(prefix) + sizeof(parser->pid) &&
		    memcmp(data + sizeof(prefix), &parser->pid, sizeof(parser->pid)) != 0)
			return true;
	}
	if (prefix.kind == DUMP_LOAD)
		verdict = load_parse(parser, data, size);
	else if (prefix.kind == DUMP_MOVE)
		verdict = move_parse(parser, data, size);
	else
		verdict = prefix.size < sizeof(prefix) ? RECORD_BAD : RECORD_GOOD;

	if (verdict == RECORD_SHORT && !last)
		return false;
	if (verdict == RECORD_GOOD) {
		parser->malformed += !expected && parser->next_record;
		parser->next_record = parser->offset + prefix.size;
	} else if (expected) {
		parser->malformed++;
		parser->next_record = 0;
	}
	return true;
}

void jitdump_parse(struct jit_parser *parser, const char *data, size_t size, bool last)
{
	uint64_t end = parser->offset + size;
	size_t at = 0;

	if (!parser->offset) {
		if (size < sizeof(struct dump_header))
			return;
		header_parse(parser, data);
		parser->offset = at = sizeof(struct dump_header);
	}
	if (parser->refusal) {
		parser->offset = end;
		return;
	}
	while (size - at >= sizeof(struct dump_prefix) &&
	       place_try(parser, data + at, size - at, last)) {
		parser->offset++;
		at++;
	}
	parser->midway = parser->next_record != end;
}
