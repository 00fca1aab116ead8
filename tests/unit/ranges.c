// SPDX-License-Identifier: MIT
/* Whichever zones are sorted first, each byte belongs to the innermost symbol around it. */
#include "symbols/ranges.h"

#include "trace_content.h"

#define SYMBOLS 200
#define BYTES 8000

static const struct elf_symbol *owner_find(const struct elf_symbol *all, uint64_t offset)
{
	const struct elf_symbol *best = NULL;

	for (const struct elf_symbol *s = all; s < all + SYMBOLS; s++)
		if (offset - s->start < s->end - s->start &&
		    (!best || s->start > best->start ||
		     (s->start == best->start && s->end < best->end)))
			best = s;
	return best;
}

static void range_check(const struct elf_symbol *all, const struct elf_symbol *range,
			uint64_t offset)
{
	const struct elf_symbol *owner = owner_find(all, offset);
	uint64_t start = offset, end = offset;

	assert_ptr_equal(range ? range->name : NULL, owner ? owner->name : NULL);
	if (!owner || !range)
		return;
	while (owner_find(all, start - 1) == owner)
		start--;
	while (owner_find(all, end) == owner)
		end++;
	assert_int_equal(range->start, start);
	assert_int_equal(range->end, end);
}

static void test_nested_symbols(void **state)
{
	static const char names[SYMBOLS];

	(void)state;
	for (int round = 0; round < 50; round++) {
		struct candidate *candidates = xcalloc(SYMBOLS, sizeof(*candidates));
		struct elf_symbol all[SYMBOLS];
		struct ranges *ranges;

		for (size_t i = 0; i < SYMBOLS; i++) {
			/* Scattered, and no two alike. */
			uint64_t start = i * 77 % SYMBOLS * 30 + random_next() % 30;
			uint64_t size = 1 + random_next() % (i % 40 ? 60 : 1500);

			all[i] = (struct elf_symbol){ start, start + size, names + i };
			candidates[i].symbol = all[i];
		}
		ranges = ranges_create(candidates, SYMBOLS);
		for (int i = 0; i < 60; i++) {
			uint64_t offset = random_next() % BYTES;

			range_check(all, ranges_find(ranges, offset), offset);
		}
		assert_null(ranges_find(ranges, UINT64_MAX));
		ranges_destroy(ranges);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_nested_symbols) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
