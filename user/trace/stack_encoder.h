/* SPDX-License-Identifier: MIT */
/* Gathers the stacks of one block into a tree, in which they share their outer frames. */
#ifndef SEP_TRACE_STACK_ENCODER_H
#define SEP_TRACE_STACK_ENCODER_H

#include "trace/block_writer.h"

struct stack_encoder;

struct stack_encoder *stack_encoder_create(void);
void stack_encoder_destroy(struct stack_encoder *encoder);

/* Whether any stack would still fit. */
bool stack_encoder_has_room(const struct stack_encoder *encoder);
size_t stack_encoder_count(const struct stack_encoder *encoder);

/* The stack of the next sample, which may be NULL. */
void stack_encoder_add(struct stack_encoder *encoder, const struct trace_stack *stack);
/* The last stack, which is not pending, for so many more samples. There is always room. */
void stack_encoder_repeat(struct stack_encoder *encoder, size_t count);
/* The next entry of a block of later stacks. */
void stack_encoder_add_later(struct stack_encoder *encoder, uint64_t ticket,
			     const struct trace_stack *stack);

/* What stack_encoder_move() will add to the open block. It then begins anew. */
size_t stack_encoder_size(const struct stack_encoder *encoder);
void stack_encoder_move(struct stack_encoder *encoder, struct block_writer *out);

#endif
