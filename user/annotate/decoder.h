/* SPDX-License-Identifier: MIT */
/* One x86 instruction at a time, from bytes to text. */
#ifndef SEP_ANNOTATE_DECODER_H
#define SEP_ANNOTATE_DECODER_H

#include "util/error.h"

#define INSTRUCTION_MAX_BYTES 15

struct decoder;

struct decoded {
	size_t size; /* 0 if not even that is known */
	char *text; /* the caller's; NULL for an instruction that Capstone does not know */
	bool has_target; /* it is a direct jump or call */
	uint64_t target;
};

struct error *decoder_create(bool is_32_bit, bool intel_syntax, struct decoder **decoder);
void decoder_destroy(struct decoder *decoder);

struct decoded decoder_run(struct decoder *decoder, const uint8_t *bytes, size_t size,
			   uint64_t address);

#endif
