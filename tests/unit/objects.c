// SPDX-License-Identifier: MIT
/* What lies at an address of data: by made-up mappings, and by this program's own symbols. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <link.h>

#include "collect/objects.h"
#include "symbols/debug_file.h"
#include "symbols/variables.h"

#define PID 7

static struct images images;
static struct tasks *tasks;

static int setup(void **state)
{
	(void)state;
	tasks = tasks_create(&images, "idle");
	tasks_keep_memory(tasks);
	tasks_queue(tasks, &(struct task_event){ .kind = TASK_EXEC, .pid = PID, .tid = PID });
	return 0;
}

static int teardown(void **state)
{
	(void)state;
	tasks_destroy(tasks);
	u64map_for_each(entry, &images.by_path)
		assert_int_equal(((struct image *)entry->pointer)->references, 0);
	images_free(&images);
	return 0;
}

static void map(uint64_t time_ns, uint64_t start, uint64_t end, enum mapping_use use,
		const char *path, uint64_t offset)
{
	struct task_event event = { .kind = TASK_MAPPING, .time_ns = time_ns, .pid = PID };

	event.mapping = (typeof(event.mapping)){ .kind = path ? MAPPING_FILE : MAPPING_ANONYMOUS,
						 .use = use,
						 .start = start,
						 .end = end,
						 .file_offset = offset,
						 .path = path };
	tasks_queue(tasks, &event);
	tasks_advance(tasks, UINT64_MAX);
}

static void library_map(uint64_t base, const char *path)
{
	map(1, base, base + 0x6000, MAPPING_DATA, path, 0);
	map(1, base + 0x1000, base + 0x2000, MAPPING_CODE, path, 0x1000);
	map(1, base + 0x3000, base + 0x4000, MAPPING_DATA, path, 0x2000);
	map(1, base + 0x4000, base + 0x6000, MAPPING_DATA, NULL, 0);
}

/* code is the start of the mapping by which it may be a variable, or 0. */
#define EXPECT(pid, time_ns, at, sp, wanted, code_start)                            \
	do {                                                                        \
		struct source_access access = { .address = (at), .user_sp = (sp) }; \
		struct task_view view;                                              \
		struct object object;                                               \
		tasks_find(tasks, pid, pid, time_ns, &view);                        \
		object = object_find(&view, &access, time_ns);                      \
		assert_int_equal(object.kind, TRACE_OBJECT_##wanted);               \
		assert_int_equal(object.code ? object.code->start : 0, code_start); \
	} while (0)

static void each_segment_leads_to_its_own_files_code(void **state)
{
	(void)state;
	library_map(0x10000, "/a.so");
	library_map(0x16000, "/b.so");
	map(1, 0x30000, 0x31000, MAPPING_DATA, "/table", 0);
	map(1, 0x31000, 0x32000, MAPPING_DATA, NULL, 0);
	EXPECT(PID, 2, 0x10010, 0, FILE, 0x11000);
	EXPECT(PID, 2, 0x11010, 0, FILE, 0x11000);
	EXPECT(PID, 2, 0x13010, 0, FILE, 0x11000);
	EXPECT(PID, 2, 0x15ff0, 0, ANONYMOUS, 0x11000);
	EXPECT(PID, 2, 0x16010, 0, FILE, 0x17000);
	EXPECT(PID, 2, 0x30010, 0, FILE, 0);
	EXPECT(PID, 2, 0x31010, 0, ANONYMOUS, 0);
	EXPECT(PID, 2, 0x32000, 0, UNKNOWN, 0);
	EXPECT(PID, 2, 0, 0, HIDDEN, 0);
	EXPECT(PID, 2, UINT64_MAX - 8, 0, KERNEL, 0);
}

static void what_replaces_a_library_is_not_its_data(void **state)
{
	(void)state;
	library_map(0x10000, "/a.so");
	map(5, 0x15000, 0x16000, MAPPING_DATA, NULL, 0);
	map(9, 0x11000, 0x12000, MAPPING_DATA, "/dev/zero (deleted)", 0);
	EXPECT(PID, 4, 0x15010, 0, ANONYMOUS, 0x11000);
	EXPECT(PID, 6, 0x15010, 0, ANONYMOUS, 0);
	EXPECT(PID, 6, 0x14010, 0, ANONYMOUS, 0x11000);
	EXPECT(PID, 10, 0x14010, 0, ANONYMOUS, 0);
	EXPECT(PID, 10, 0x11010, 0, ANONYMOUS, 0);
}

static void a_stack_needs_a_guard_and_the_stack_pointer(void **state)
{
	(void)state;
	map(1, 0x10000, 0x20000, MAPPING_GUARD, NULL, 0);
	map(1, 0x11000, 0x20000, MAPPING_DATA, NULL, 0);
	map(1, 0x30000, 0x40000, MAPPING_DATA, NULL, 0);
	map(1, 0x50000, 0x60000, MAPPING_STACK, NULL, 0);
	EXPECT(PID, 2, 0x1f000, 0x1e000, STACK, 0);
	EXPECT(PID, 2, 0x1f000, 0x5e000, ANONYMOUS, 0);
	EXPECT(PID, 2, 0x3f000, 0x3e000, ANONYMOUS, 0);
	EXPECT(PID, 2, 0x5f000, 0x1e000, STACK, 0);
	EXPECT(PID, 2, 0x10010, 0x1e000, UNKNOWN, 0);
}

static void data_is_inherited_and_is_never_code(void **state)
{
	struct task_view parent;

	(void)state;
	map(1, 0x10000, 0x20000, MAPPING_HEAP, NULL, 0);
	tasks_queue(tasks, &(struct task_event){ .kind = TASK_FORK,
						 .time_ns = 3,
						 .pid = 8,
						 .tid = 8,
						 .parent_pid = PID,
						 .parent_tid = PID });
	map(5, 0x10000, 0x20000, MAPPING_DATA, "/table", 0);
	EXPECT(8, 6, 0x10010, 0, HEAP, 0);
	EXPECT(PID, 6, 0x10010, 0, FILE, 0);
	tasks_find(tasks, PID, PID, 6, &parent);
	assert_null(space_find(parent.space, 0x10010, 6));
}

char zeroed_variable[1 << 20];
int set_variable[4] = { 1 };

/* The first object is the program. */
static int code_base_find(struct dl_phdr_info *info, size_t size, void *base)
{
	const ElfW(Phdr) *header = info->dlpi_phdr;

	(void)size;
	while (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
		header++;
	*(uint64_t *)base = info->dlpi_addr + header->p_vaddr - header->p_offset;
	return 1;
}

static void variables_are_found_by_their_distance_from_the_code(void **state)
{
	CLEANUP_ELF_FILE struct elf_file file = { 0 };
	struct variables *variables;
	struct elf_layout layout;
	struct variable found;
	uint64_t base;

	(void)state;
	dl_iterate_phdr(code_base_find, &base);
	assert_null(elf_file_open(&file, "/proc/self/exe"));
	assert_null(elf_image_layout(&file.image, &layout));
	variables = variables_load(&layout, &file.image, NULL);
	found = variables_find(variables, (uintptr_t)&zeroed_variable[900000] - base);
	assert_string_equal(found.symbol.name, "zeroed_variable");
	assert_int_equal(found.symbol.start, (uintptr_t)zeroed_variable - base);
	assert_int_equal(found.symbol.size, sizeof(zeroed_variable));
	assert_true(found.segment.size >= sizeof(zeroed_variable));
	found = variables_find(variables, (uintptr_t)&set_variable[3] - base);
	assert_string_equal(found.symbol.name, "set_variable");
	found = variables_find(variables, (uintptr_t)code_base_find - base);
	assert_true(found.segment.size && !found.symbol.size);
	found = variables_find(variables, UINT64_C(1) << 40);
	assert_true(!found.segment.size && !found.symbol.size);
	variables_destroy(variables);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	static const struct CMUnitTest tests[] = {
		TEST(each_segment_leads_to_its_own_files_code),
		TEST(what_replaces_a_library_is_not_its_data),
		TEST(a_stack_needs_a_guard_and_the_stack_pointer),
		TEST(data_is_inherited_and_is_never_code),
		cmocka_unit_test(variables_are_found_by_their_distance_from_the_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
