// SPDX-License-Identifier: MIT
/* mapping-abi CASE: checks what is told of mappings that are not executable. */
#include <alloca.h>

#include "session.h"

#define PAGE ((size_t)4096)
#define MAX_MAPPINGS 512
#define DATA SEP_MAPPING_DATA

static struct sep_mapping mappings[MAX_MAPPINGS];
static size_t nr_mappings;
static char variables[8 * PAGE];

static void records_note(const char *start, size_t size)
{
	for (size_t at = 0; at < size;) {
		const struct sep_mapping *record = (const void *)(start + at);

		if (record->header.type == SEP_RECORD_MAPPING) {
			CHECK(nr_mappings < MAX_MAPPINGS);
			CHECK(!(record->header.flags & DATA) || !record->file_id);
			mappings[nr_mappings++] = *record;
		}
		at += record->header.size;
	}
}

static void mappings_list(void)
{
	static uint64_t buffer[SEP_LIST_BUFFER_MIN / sizeof(uint64_t)];
	struct sep_task_list list = { .buffer = ADDRESS(buffer), .buffer_size = sizeof(buffer) };

	nr_mappings = 0;
	while (!(list.flags & SEP_LIST_DONE)) {
		CHECK(!ioctl(device, SEP_IOC_LIST_TASKS, &list));
		records_note((const char *)buffer, list.used);
	}
}

/* The caller is bound to one CPU, whose ring has not wrapped. */
static void mappings_drain(void)
{
	const struct sep_layout *layout = (void *)area;

	nr_mappings = 0;
	for (size_t i = 0; i < layout->nr_rings; i++) {
		const struct sep_ring_layout *ring =
			(void *)(area + layout->rings_offset + i * layout->ring_stride);
		const struct sep_ring_control *control = (void *)(area + ring->control_offset);

		if (ring->kind == SEP_RING_TASKS)
			records_note(area + ring->data_offset, control->head);
	}
}

/* Of the last mapping that holds the address, or -1. */
static int flags_at(const void *address)
{
	for (size_t i = nr_mappings; i--;)
		if (ADDRESS(address) >= mappings[i].start && ADDRESS(address) < mappings[i].end)
			return mappings[i].header.flags;
	return -1;
}

static char *pages_map(int protection, int flags, int fd)
{
	char *start = mmap(NULL, 2 * PAGE, protection, flags, fd, 0);

	CHECK(start != MAP_FAILED);
	return start;
}

static void mappings_check(uint32_t flags)
{
	int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	char *guard, *mapped, *shared, *moved, *heap, *stack;

	session_open();
	config.flags = flags;
	session_prepare();
	guard = pages_map(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	mapped = pages_map(PROT_READ, MAP_PRIVATE, file);
	shared = pages_map(PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
	moved = mremap(pages_map(PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1), PAGE, PAGE,
		       MREMAP_MAYMOVE | MREMAP_FIXED, guard + PAGE);
	heap = (char *)sbrk(4 * PAGE) + 2 * PAGE;
	stack = alloca(256 * PAGE);
	*stack = variables[0];

	for (int listed = 0; listed < 2; listed++) {
		(listed ? mappings_list : mappings_drain)();
		if (!flags) {
			for (size_t i = 0; i < nr_mappings; i++)
				CHECK(!(mappings[i].header.flags & DATA));
			CHECK(flags_at(mapped) < 0 && flags_at(heap) < 0 && flags_at(moved) < 0);
			continue;
		}
		CHECK(flags_at(guard) == (DATA | SEP_MAPPING_GUARD) && flags_at(moved) == DATA);
		CHECK(flags_at(mapped) == (DATA | SEP_MAPPING_FILE));
		CHECK(flags_at(shared) == (DATA | SEP_MAPPING_FILE | SEP_MAPPING_SHARED));
		CHECK(flags_at(heap) == (DATA | SEP_MAPPING_HEAP));
		CHECK(flags_at(stack) == (DATA | SEP_MAPPING_STACK));
		CHECK(!listed || flags_at(variables + 4 * PAGE) == DATA);
	}
}

static void case_data(void)
{
	mappings_check(SEP_CONFIG_DATA_MAPPINGS);
}

static void case_only_code(void)
{
	mappings_check(0);
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "data", case_data },
		{ "only-code", case_only_code },
	};

	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
