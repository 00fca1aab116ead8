// SPDX-License-Identifier: MIT
/* Turns the addresses that have samples into the function's instructions. */
#include <inttypes.h>
#include <string.h>

#include "analyze/phrases.h"
#include "annotate/annotation.h"
#include "annotate/decoder.h"

#define FUNCTION_MAX_BYTES (4U << 20)

struct listing {
	struct annotation *annotation;
	struct decoder *decoder;
	struct spots done;
	size_t next; /* of the annotation's spots, the first that is not yet among those */
	uint64_t undecoded, unread;
};

static void target_name(const struct listing *listing, const struct spot *from,
			struct decoded *decoded)
{
	const struct code *code = &listing->annotation->code;
	CLEANUP_FREE char *name = NULL;
	const struct elf_symbol *symbol;
	uint64_t offset;

	if (!decoded->has_target || !code_offset(code, decoded->target, &offset))
		return;
	if (from->symbol && offset > from->symbol->start && offset < from->symbol->end) {
		phrase_append(&decoded->text, " ", "<+0x%" PRIx64 ">",
			      offset - from->symbol->start);
		return;
	}
	symbol = code->binary ? binary_function(code->binary, offset) : NULL;
	if (!symbol)
		return;
	name = name_shorten(symbol->name);
	if (offset == symbol->start)
		phrase_append(&decoded->text, " ", "<%s>", name);
	else
		phrase_append(&decoded->text, " ", "<%s+0x%" PRIx64 ">", name,
			      offset - symbol->start);
}

/* After bytes of unknown length, only a sample says where an instruction begins. */
static size_t unknown_size(const struct listing *listing, uint64_t offset, size_t available)
{
	const struct spots *spots = &listing->annotation->spots;

	for (size_t i = listing->next; i < spots->count; i++)
		if (spots->items[i].offset > offset && spots->items[i].heat.self.samples)
			return MIN(spots->items[i].offset - offset, available);
	return available;
}

static char *bytes_describe(const uint8_t *bytes, size_t size)
{
	char *text = xstrdup("(not decoded)");

	for (size_t i = 0; i < MIN(size, INSTRUCTION_MAX_BYTES); i++)
		phrase_append(&text, " ", "%02x", bytes[i]);
	if (size > INSTRUCTION_MAX_BYTES)
		phrase_append(&text, " ", "... (%s bytes)", text_count(size).text);
	return text;
}

/* Gives the instruction the samples of its bytes: a caller's address is inside its call. */
static void samples_take(struct listing *listing, struct spot *instruction, size_t size)
{
	const struct spots *spots = &listing->annotation->spots;

	for (; listing->next < spots->count; listing->next++) {
		const struct spot *spot = &spots->items[listing->next];

		if (spot->offset - instruction->offset >= size)
			break;
		if (!heat_is_some(&instruction->heat))
			instruction->origin = spot->origin;
		amount_add(&instruction->heat.self, spot->heat.self);
		amount_add(&instruction->heat.calls, spot->heat.calls);
	}
}

/* Returns its size. */
static size_t instruction_add(struct listing *listing, struct spot *instruction,
			      const uint8_t *bytes, size_t available)
{
	struct annotation *annotation = listing->annotation;
	struct decoded decoded = decoder_run(listing->decoder, bytes, available,
					     code_address(&annotation->code, instruction->offset));
	size_t size = decoded.size ?: unknown_size(listing, instruction->offset, available);
	bool is_wanted;

	instruction->heat = (struct heat){ 0 };
	samples_take(listing, instruction, size);
	if (!heat_is_some(&instruction->heat))
		instruction->origin = annotation_origin(annotation, instruction);
	is_wanted = instruction->origin.is_known || heat_is_some(&instruction->heat);
	if (is_wanted) {
		listing->undecoded += !decoded.text;
		target_name(listing, instruction, &decoded);
		instruction->instruction = TAKE(decoded.text) ?: bytes_describe(bytes, size);
		vec_push(&listing->done, *instruction);
	}
	free(decoded.text);
	instruction->follows = is_wanted;
	return size;
}

/* Lists the symbol of the next spot; or just its instruction, if it has none. False if it cannot. */
static bool symbol_list(struct listing *listing)
{
	const struct elf_reader *reader = &listing->annotation->code.reader;
	struct spot at = listing->annotation->spots.items[listing->next];
	uint64_t start = at.symbol ? at.symbol->start : at.offset;
	uint64_t size = at.symbol ? at.symbol->end - start : INSTRUCTION_MAX_BYTES;
	CLEANUP_FREE uint8_t *bytes = NULL;
	struct error *error;

	/* Without a symbol, nothing says where a caller's instruction begins. */
	if (!at.symbol && !at.heat.self.samples)
		return false;
	if (size > FUNCTION_MAX_BYTES || start >= reader->size ||
	    (at.symbol && size > reader->size - start)) {
		listing->unread++;
		return false;
	}
	size = MIN(size, reader->size - start);
	bytes = xcalloc(size, 1);
	error = elf_read(reader, start, bytes, size);
	if (error) {
		error_destroy(error);
		listing->unread++;
		return false;
	}
	for (size_t done = 0; done < size && (at.symbol || !done);) {
		at.offset = start + done;
		done += instruction_add(listing, &at, bytes + done, size - done);
	}
	return true;
}

struct error *annotation_disassemble(struct annotation *annotation, bool intel_syntax)
{
	struct listing listing = { .annotation = annotation };
	struct error *error;

	if (!annotation->code.reader.read)
		return NULL;
	error = decoder_create(annotation->code.is_32_bit, intel_syntax, &listing.decoder);
	if (error)
		return error;
	while (listing.next < annotation->spots.count)
		if (!symbol_list(&listing))
			vec_push(&listing.done, annotation->spots.items[listing.next++]);
	decoder_destroy(listing.decoder);
	vec_free(&annotation->spots);
	annotation->spots = listing.done;
	if (listing.unread)
		warnings_add(&annotation->warnings, "no-binary", "",
			     "Some instructions are missing: their function is larger than %s, "
			     "or could not be read from the file.",
			     text_bytes(FUNCTION_MAX_BYTES).text);
	if (listing.undecoded)
		warnings_add(&annotation->warnings, "undecoded",
			     "objdump -d may know them, at the same addresses.",
			     "Capstone does not know the bytes in %s %s.",
			     text_count(listing.undecoded).text,
			     plural(listing.undecoded, "place", "places"));
	return NULL;
}
