// SPDX-License-Identifier: MIT
/* Walks of made-up stacks, for what stacks.bats cannot bring about at will. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "unwind/walk.h"

/* An address's page says what code it is. */
enum {
	FRAMED = 0x1008,
	BARE = 0x2008,
	REUSES_BP = 0x3008,
	SIGNAL = 0x4008,
	FIRST = 0x5008
};
enum {
	NO_RULE = 0x6008,
	JIT = 0x7008,
	LATER = 0x8008,
	STUCK = 0x9008,
	DATA = 0xa008
};

/* The rule for signals starts here, and the code before it has none. */
#define RESTORER (SIGNAL - 4)
#define STACK 0x70000000
#define WORD(index) (STACK + 8 * (index))
#define SAVED(at)                                    \
	{                                            \
		.kind = VALUE_AT_CFA, .offset = (at) \
	}
#define CFA(from, plus)                                                  \
	{                                                                \
		.kind = VALUE_REGISTER, .base = (from), .offset = (plus) \
	}
#define IP_AND_BP (REGISTER_BIT(SOURCE_IP) | REGISTER_BIT(SOURCE_BP))

static const struct rule rules[] = {
	[FRAMED >> 12] = { .is_framed = true,
			   .changed = IP_AND_BP,
			   .cfa = CFA(SOURCE_BP, 16),
			   .values = { [SOURCE_BP] = SAVED(-16), [SOURCE_IP] = SAVED(-8) } },
	[BARE >> 12] = { .changed = REGISTER_BIT(SOURCE_IP),
			 .cfa = CFA(SOURCE_SP, 8),
			 .values[SOURCE_IP] = SAVED(-8) },
	[REUSES_BP >> 12] = { .changed = IP_AND_BP,
			      .cfa = CFA(SOURCE_SP, 16),
			      .values = { [SOURCE_BP] = SAVED(-16), [SOURCE_IP] = SAVED(-8) } },
	[SIGNAL >> 12] = { .is_signal = true,
			   .changed = REGISTER_BIT(SOURCE_IP),
			   .cfa = CFA(SOURCE_SP, 8),
			   .values[SOURCE_IP] = SAVED(-8) },
	[FIRST >> 12] = { .is_first = true },
	[STUCK >> 12] = { .changed = REGISTER_BIT(SOURCE_IP),
			  .cfa = CFA(SOURCE_SP, 0),
			  .values[SOURCE_IP] = SAVED(0) },
};

static enum code_kind code_find(struct walk_code *code, uint64_t address, const struct rule **rule)
{
	uint64_t page = address >> 12;

	(void)code;
	if (!page || page >= ARRAY_SIZE(rules))
		return CODE_NONE;
	if (page == JIT >> 12)
		return CODE_ANONYMOUS;
	if (rule && page == LATER >> 12)
		return CODE_LATER;
	if (rule && page != NO_RULE >> 12 && address != RESTORER - 1)
		*rule = &rules[page];
	return CODE_FILE;
}

/* FRAMED and BARE are two parts of one function, and every other page is one of its own. */
static bool code_joins(struct walk_code *code, uint64_t address, uint64_t other)
{
	(void)code;
	return address >> 12 == other >> 12 || MAX(address, other) < (REUSES_BP & ~0xfff);
}

#define WORDS(...) ((const uint64_t[]){ __VA_ARGS__ })
#define COUNT(...) (sizeof(WORDS(__VA_ARGS__)) / sizeof(uint64_t))
#define AT(ip, bp) .registers = { [SOURCE_IP] = (ip), [SOURCE_SP] = STACK, [SOURCE_BP] = (bp) }
#define CHAIN(...) .user = WORDS(__VA_ARGS__), .user_count = COUNT(__VA_ARGS__)
#define COPY(...) .copy = WORDS(__VA_ARGS__), .copy_size = sizeof(WORDS(__VA_ARGS__))

static struct walk_result result;

static void walk(bool by_copy, struct source_stack stack)
{
	struct walk_input input = { stack, by_copy, false, TRACE_MAX_FRAMES };

	walk_run(&input, &(struct walk_code){ code_find, code_joins }, &result);
}

#define BY_CHAIN(...) walk(false, (struct source_stack){ __VA_ARGS__ })
#define BY_COPY(...) walk(true, (struct source_stack){ __VA_ARGS__ })

static void result_check(enum trace_stack_end end, const uint64_t *addresses, size_t count)
{
	assert_int_equal(result.end, end);
	assert_int_equal(result.count, count);
	assert_memory_equal(result.addresses, addresses, count * sizeof(*addresses));
}

#define EXPECT(end, ...) result_check(TRACE_STACK_##end, WORDS(__VA_ARGS__), COUNT(__VA_ARGS__))
#define EXPECT_NONE(end) result_check(TRACE_STACK_##end, result.addresses, 0)

static void a_chain_is_whole_only_at_the_first_function(void **state)
{
	(void)state;
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN(FRAMED, FIRST, FRAMED));
	EXPECT(WHOLE, FRAMED - 1, FIRST - 1);
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN(FRAMED));
	EXPECT(BROKEN, FRAMED - 1);
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN(FRAMED), .flags = SOURCE_STACK_TOO_DEEP);
	EXPECT(TOO_DEEP, FRAMED - 1);
	BY_COPY(AT(FRAMED, 0), .flags = SOURCE_STACK_DENIED);
	EXPECT_NONE(DENIED);
}

static void data_never_becomes_a_frame(void **state)
{
	(void)state;
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN(FRAMED, DATA, FIRST));
	EXPECT(BROKEN, FRAMED - 1);
	BY_COPY(AT(BARE, 0), COPY(BARE, DATA, FIRST));
	EXPECT(BROKEN, BARE - 1);
}

static void a_return_probe_is_not_taken_for_the_code_before_it(void **state)
{
	(void)state;
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN(FRAMED, (JIT | 0xfff) + 1, FIRST));
	EXPECT(BROKEN, FRAMED - 1);
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN((FRAMED | 0xfff) + 1, FIRST));
	EXPECT(WHOLE, FRAMED | 0xfff, FIRST - 1);
}

static void a_skipped_caller_is_found_or_marked(void **state)
{
	(void)state;
	BY_CHAIN(AT(BARE, WORD(4)), CHAIN(FIRST), COPY(FRAMED));
	EXPECT(WHOLE, FRAMED - 1, FIRST - 1);
	BY_CHAIN(AT(BARE, WORD(4)), CHAIN(FIRST));
	EXPECT(BROKEN, WALK_SKIPPED, FIRST - 1);
	BY_CHAIN(AT(JIT, WORD(4)), CHAIN(FIRST), COPY(JIT));
	EXPECT(BROKEN, WALK_SKIPPED, FIRST - 1);
	BY_CHAIN(AT(JIT, WORD(4)), CHAIN(JIT, FIRST), COPY(DATA, JIT));
	EXPECT(WHOLE, JIT - 1, FIRST - 1);
}

static void a_chain_from_a_reused_bp_is_not_believed(void **state)
{
	(void)state;
	BY_CHAIN(AT(REUSES_BP, WORD(9)), CHAIN(FIRST));
	EXPECT_NONE(BROKEN);
	BY_CHAIN(AT(REUSES_BP, WORD(9)), CHAIN(FIRST), COPY(WORD(20), FRAMED));
	EXPECT(BROKEN, FRAMED - 1);
}

static void a_signal_interrupts_at_an_exact_address(void **state)
{
	(void)state;
	BY_COPY(AT(BARE, 0), COPY(SIGNAL, BARE, FIRST));
	EXPECT(WHOLE, SIGNAL, BARE, FIRST - 1);
	BY_COPY(AT(BARE, 0), COPY(RESTORER, BARE, FIRST));
	EXPECT(WHOLE, RESTORER, BARE, FIRST - 1);
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN(SIGNAL, FIRST));
	EXPECT(BROKEN, SIGNAL, WALK_SKIPPED, FIRST - 1);
	BY_CHAIN(AT(FRAMED, WORD(2)), CHAIN(SIGNAL + 1, FRAMED + 1, FIRST),
		 .flags = SOURCE_STACK_SIGNALS);
	EXPECT(WHOLE, SIGNAL, FRAMED, FIRST - 1);
	BY_CHAIN(AT(FRAMED, WORD(0)), CHAIN(SIGNAL + 1, FRAMED + 1, FIRST),
		 COPY(WORD(9), SIGNAL, FRAMED), .flags = SOURCE_STACK_SIGNALS);
	EXPECT(WHOLE, SIGNAL, FRAMED, FIRST - 1);
}

static void a_walk_that_cannot_go_on_says_why(void **state)
{
	(void)state;
	BY_COPY(AT(BARE, 0), COPY(BARE));
	EXPECT(COPY_ENDED, BARE - 1);
	BY_COPY(AT(BARE, 0), COPY(BARE, LATER, FIRST));
	EXPECT(PENDING, BARE - 1);
	BY_COPY(AT(NO_RULE, WORD(1)), COPY(FRAMED, 0, FIRST));
	EXPECT_NONE(NO_RULE);
	BY_COPY(AT(STUCK, 0), COPY(STUCK));
	EXPECT(BROKEN, STUCK - 1);
}

#define SAMPLED(address, origin) .flags = SOURCE_STACK_LATE, .skid = (origin) - (address)

static void a_late_stack_is_kept_only_in_the_same_frame(void **state)
{
	(void)state;
	BY_COPY(AT(BARE + 40, 0), COPY(FIRST), SAMPLED(BARE, BARE + 40));
	EXPECT(WHOLE, FIRST - 1);
	BY_COPY(AT(BARE, 0), COPY(FIRST), SAMPLED(BARE + 40, BARE));
	EXPECT(WHOLE, FIRST - 1);
	BY_COPY(AT(BARE, 0), COPY(FIRST), SAMPLED(REUSES_BP, BARE));
	EXPECT_NONE(SKID);
	BY_COPY(AT(BARE, 0), COPY(FIRST), SAMPLED(FRAMED, BARE));
	EXPECT_NONE(SKID);
	BY_COPY(AT(BARE + 40, 0), COPY(BARE + 5, FIRST), SAMPLED(BARE, BARE + 40));
	EXPECT_NONE(SKID);
	BY_CHAIN(AT(JIT + 4, WORD(2)), CHAIN(FIRST), SAMPLED(JIT, JIT + 4));
	EXPECT_NONE(SKID);
	BY_COPY(AT(LATER + 4, 0), COPY(FIRST), SAMPLED(LATER, LATER + 4));
	EXPECT_NONE(PENDING);
}

#define BY_CALLS(...) BY_CHAIN(AT(BARE, 0), CHAIN(__VA_ARGS__), .flags = SOURCE_STACK_CALLS)

static void open_calls_are_whole_only_from_the_start_of_the_thread(void **state)
{
	(void)state;
	BY_CALLS(NO_RULE + 1, JIT + 1, FIRST + 1, BARE + 1);
	EXPECT(WHOLE, NO_RULE, JIT, FIRST);
	BY_CALLS(FRAMED + 1, BARE + 1);
	EXPECT(RECORDS_ENDED, FRAMED, BARE);
	BY_CALLS(FRAMED + 1, DATA + 1, FIRST + 1);
	EXPECT(BROKEN, FRAMED);
	BY_CALLS(FRAMED + 1, LATER + 1);
	EXPECT(PENDING, FRAMED);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_is_whole_only_at_the_first_function),
		cmocka_unit_test(data_never_becomes_a_frame),
		cmocka_unit_test(a_return_probe_is_not_taken_for_the_code_before_it),
		cmocka_unit_test(a_skipped_caller_is_found_or_marked),
		cmocka_unit_test(a_chain_from_a_reused_bp_is_not_believed),
		cmocka_unit_test(a_signal_interrupts_at_an_exact_address),
		cmocka_unit_test(a_walk_that_cannot_go_on_says_why),
		cmocka_unit_test(a_late_stack_is_kept_only_in_the_same_frame),
		cmocka_unit_test(open_calls_are_whole_only_from_the_start_of_the_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
