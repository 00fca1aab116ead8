// SPDX-License-Identifier: MIT
/* The task model, on sequences of events whose answers are known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collect/tasks.h"

#define LATER (10 * TASKS_GRACE_NS)

static struct images images;
static struct tasks *tasks;
static uint64_t released;

static int setup(void **state)
{
	(void)state;
	tasks = tasks_create(&images, "idle");
	released = 0;
	return 0;
}

static int teardown(void **state)
{
	(void)state;
	tasks_destroy(tasks);
	u64map_for_each(entry, &images.by_file)
		assert_int_equal(((struct image *)entry->pointer)->references, 0);
	images_free(&images);
	return 0;
}

static void task(enum task_event_kind kind, uint64_t time_ns, uint32_t pid, uint32_t tid,
		 const char *name)
{
	struct task_event event = { .kind = kind, .time_ns = time_ns, .pid = pid, .tid = tid };

	snprintf(event.name, sizeof(event.name), "%s", name);
	tasks_queue(tasks, &event);
}

static void forked(uint64_t time_ns, uint32_t pid, uint32_t tid, uint32_t parent)
{
	tasks_queue(tasks, &(struct task_event){ .kind = TASK_FORK,
						 .time_ns = time_ns,
						 .pid = pid,
						 .tid = tid,
						 .parent_pid = parent,
						 .parent_tid = parent });
}

static void map(uint64_t time_ns, uint32_t pid, uint64_t start, uint64_t end, uint64_t file_id)
{
	tasks_queue(tasks, &(struct task_event){
				   .kind = TASK_MAPPING,
				   .time_ns = time_ns,
				   .pid = pid,
				   .mapping = { .kind = MAPPING_FILE,
						.start = start,
						.end = end,
						.file_id = file_id,
						.path = "/same" },
			   });
}

static void lose(uint64_t start_ns, uint64_t end_ns)
{
	tasks_queue(tasks, &(struct task_event){
				   .kind = TASK_LOST, .time_ns = start_ns, .end_ns = end_ns });
}

/* Process 10, with file 1 at 0x1000 to 0x5000. */
static void list_shell(uint64_t time_ns)
{
	task(TASK_PROCESS, time_ns, 10, 10, "shell");
	map(time_ns, 10, 0x1000, 0x5000, 1);
}

static struct task_view view_at(uint32_t pid, uint32_t tid, uint64_t time_ns)
{
	struct task_view view;

	tasks_find(tasks, pid, tid, time_ns, &view);
	assert_true(view.from_ns <= time_ns && time_ns < view.until_ns);
	return view;
}

static const struct mapping *mapping_at(uint32_t pid, uint64_t address, uint64_t time_ns)
{
	struct task_view view = view_at(pid, pid, time_ns);

	return view.space ? space_find(view.space, address, time_ns) : NULL;
}

static uint64_t file_at(uint32_t pid, uint64_t address, uint64_t time_ns)
{
	const struct mapping *mapping = mapping_at(pid, address, time_ns);

	return mapping ? mapping->image->file_id : 0;
}

static void placed(uint64_t time_ns, uint32_t pid, uint32_t tid, uint32_t inner, const char *cgroup)
{
	tasks_queue(tasks,
		    &(struct task_event){ .kind = TASK_PLACE,
					  .time_ns = time_ns,
					  .pid = pid,
					  .tid = tid,
					  .place = { pid == tid ? inner : 0, inner, cgroup } });
}

static bool release_file(struct source *source, uint64_t file_id, uint64_t seen_until_ns)
{
	(void)source;
	(void)seen_until_ns;
	released |= UINT64_C(1) << file_id;
	return true;
}

static void prune(uint64_t watermark_ns)
{
	static const struct source_ops ops = { .release_file = release_file };

	tasks_advance(tasks, watermark_ns);
	tasks_prune(tasks, watermark_ns);
	images_release(&images, &(struct source){ .ops = &ops }, watermark_ns);
}

static void events_apply_by_time_whatever_their_order(void **state)
{
	(void)state;
	map(31, 11, 0x1000, 0x2000, 2);
	task(TASK_EXEC, 30, 11, 11, "cc");
	forked(20, 11, 11, 10);
	list_shell(10);
	tasks_advance(tasks, 100);

	assert_int_equal(file_at(11, 0x1800, 40), 2);
	assert_int_equal(file_at(11, 0x4000, 40), 0);
	assert_int_equal(file_at(11, 0x1800, 30), 0);
	assert_int_equal(file_at(11, 0x1800, 29), 1);
	assert_int_equal(file_at(10, 0x1800, 40), 1);
	assert_string_equal(view_at(11, 11, 29).process_name, "shell");
	assert_string_equal(view_at(11, 11, 30).process_name, "cc");
}

static void events_wait_for_the_watermark(void **state)
{
	(void)state;
	list_shell(10);
	map(60, 10, 0x1000, 0x5000, 3);
	tasks_advance(tasks, 50);
	map(55, 10, 0x1000, 0x5000, 2);
	tasks_advance(tasks, 100);

	assert_int_equal(file_at(10, 0x1000, 57), 2);
	assert_int_equal(file_at(10, 0x1000, 60), 3);
}

static void a_mapping_splits_the_one_beneath_it(void **state)
{
	(void)state;
	list_shell(10);
	map(20, 10, 0x2000, 0x3000, 2);
	map(30, 10, 0x0800, 0x2800, 3);
	tasks_advance(tasks, 100);

	assert_int_equal(file_at(10, 0x2000, 19), 1);
	assert_int_equal(file_at(10, 0x1fff, 20), 1);
	assert_int_equal(file_at(10, 0x2000, 20), 2);
	assert_int_equal(file_at(10, 0x0800, 29), 0);
	assert_int_equal(file_at(10, 0x27ff, 30), 3);
	assert_int_equal(file_at(10, 0x2800, 30), 2);
	assert_int_equal(file_at(10, 0x5000, 30), 0);
	assert_int_equal(mapping_at(10, 0x2800, 30)->file_offset, 0x800);
	assert_int_equal(mapping_at(10, 0x3000, 30)->file_offset, 0x2000);
}

static void a_child_does_not_see_later_mappings_of_its_parent(void **state)
{
	(void)state;
	list_shell(10);
	forked(20, 11, 11, 10);
	forked(20, 10, 12, 10);
	map(30, 10, 0x1000, 0x5000, 2);
	tasks_advance(tasks, 100);

	assert_int_equal(file_at(11, 0x1000, 40), 1);
	assert_ptr_equal(view_at(10, 12, 40).space, view_at(10, 10, 40).space);
}

static void a_reused_pid_is_another_process(void **state)
{
	(void)state;
	list_shell(10);
	task(TASK_PROCESS, 10, 20, 20, "old");
	map(10, 20, 0x1000, 0x9000, 2);
	task(TASK_EXIT, 30, 20, 20, "");
	forked(40, 20, 20, 10);
	tasks_advance(tasks, 100);

	assert_int_equal(file_at(20, 0x1000, 25), 2);
	assert_int_equal(file_at(20, 0x1000, 45), 1);
	assert_int_equal(file_at(20, 0x8000, 45), 0);
	assert_string_equal(view_at(20, 20, 35).thread_name, "old");
	assert_string_equal(view_at(20, 20, 45).thread_name, "shell");
	assert_int_not_equal(view_at(20, 20, 25).process_id, view_at(20, 20, 45).process_id);
}

static void a_rename_holds_from_its_time(void **state)
{
	(void)state;
	list_shell(10);
	forked(20, 10, 12, 10);
	task(TASK_NAME, 30, 10, 12, "worker");
	tasks_advance(tasks, 100);

	assert_string_equal(view_at(10, 12, 29).thread_name, "shell");
	assert_int_equal(view_at(10, 12, 29).until_ns, 30);
	assert_string_equal(view_at(10, 12, 30).thread_name, "worker");
	assert_string_equal(view_at(10, 12, 30).process_name, "shell");
}

static void a_process_outlives_its_first_thread(void **state)
{
	(void)state;
	list_shell(10);
	forked(20, 10, 12, 10);
	task(TASK_EXIT, 30, 10, 10, "");
	prune(LATER);

	assert_string_equal(view_at(10, 12, LATER).process_name, "shell");
	assert_int_equal(file_at(10, 0x1000, LATER), 1);
}

static void a_loss_hides_names_until_the_next_listing(void **state)
{
	(void)state;
	list_shell(10);
	lose(20, 30);
	forked(35, 11, 11, 10);
	list_shell(50);
	tasks_advance(tasks, 100);

	assert_int_equal(file_at(10, 0x1000, 19), 1);
	assert_int_equal(file_at(10, 0x1000, 20), 0);
	assert_true(view_at(10, 10, 49).after_gap);
	assert_string_equal(view_at(10, 10, 49).process_name, "");
	assert_int_equal(file_at(11, 0x1000, 60), 0);
	assert_int_equal(file_at(10, 0x1000, 50), 1);
	assert_int_equal(view_at(10, 10, 19).process_id, view_at(10, 10, 50).process_id);
}

static void only_an_exec_after_a_loss_is_trusted(void **state)
{
	(void)state;
	lose(20, 30);
	task(TASK_EXEC, 25, 11, 11, "during");
	map(25, 11, 0x1000, 0x2000, 2);
	task(TASK_EXEC, 35, 12, 12, "after");
	map(35, 12, 0x1000, 0x2000, 3);
	tasks_advance(tasks, 100);

	assert_int_equal(file_at(11, 0x1000, 40), 0);
	assert_int_equal(file_at(12, 0x1000, 40), 3);
}

static void a_listing_buries_those_whose_exit_was_lost(void **state)
{
	(void)state;
	list_shell(10);
	task(TASK_PROCESS, 10, 20, 20, "gone");
	map(10, 20, 0x1000, 0x2000, 2);
	lose(20, 30);
	list_shell(50);
	tasks_listed(tasks, 45, 55);
	prune(LATER);

	assert_int_equal(released, 1U << 2);
	assert_int_equal(tasks_size(tasks), 2);
}

static void the_dead_are_freed_with_their_files(void **state)
{
	(void)state;
	list_shell(10);
	for (uint32_t pid = 100; pid < 1100; pid++) {
		forked(pid, pid, pid, 10);
		forked(pid, pid, pid + 5000, pid);
		task(TASK_EXEC, pid + 1, pid, pid, "cc");
		map(pid + 1, pid, 0x1000, 0x2000, 2);
		task(TASK_EXIT, pid + 2, pid, pid, "");
	}
	prune(TASKS_GRACE_NS);
	assert_int_equal(released, 0);
	prune(LATER);
	assert_int_equal(released, 1U << 2);
	assert_int_equal(tasks_size(tasks), 2);
}

static void asking_after_the_dead_does_not_keep_them(void **state)
{
	uint64_t from_ns, process;

	(void)state;
	list_shell(10);
	forked(20, 100, 100, 10);
	map(21, 100, 0x1000, 0x2000, 2);
	task(TASK_EXIT, 22, 100, 100, "");
	prune(23);
	process = tasks_process_at(tasks, 100, 21, &from_ns);
	assert_int_not_equal(process, 0);
	for (uint64_t now_ns = 30; now_ns < 4 * TASKS_GRACE_NS; now_ns += TASKS_GRACE_NS / 4) {
		tasks_process_at(tasks, 100, now_ns, &from_ns);
		prune(now_ns);
	}
	assert_int_equal(released, 1U << 2);
	assert_int_equal(tasks_process_at(tasks, 100, 4 * TASKS_GRACE_NS, &from_ns), 0);
}

static void the_dead_keep_their_names_while_they_are_sampled(void **state)
{
	uint64_t time_ns = 30;

	(void)state;
	list_shell(10);
	forked(20, 11, 11, 10);
	task(TASK_EXIT, time_ns, 11, 11, "");
	for (; time_ns < 5 * TASKS_GRACE_NS; time_ns += TASKS_GRACE_NS / 2) {
		prune(time_ns + 1);
		assert_string_equal(view_at(11, 11, time_ns).process_name, "shell");
	}
	prune(time_ns + LATER);
	assert_int_equal(tasks_size(tasks), 2);
}

static void an_unknown_process_is_listed_again_but_not_at_each_sample(void **state)
{
	(void)state;
	for (uint64_t time_ns = 10; time_ns < 20; time_ns++) {
		assert_null(view_at(77, 77, time_ns).space);
		tasks_doubt(tasks, 77, time_ns);
	}
	assert_int_equal(tasks_next_doubted(tasks), 77);
	assert_int_equal(tasks_next_doubted(tasks), 0);
	prune(LATER);
	assert_int_equal(tasks_size(tasks), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void a_cgroup_is_inherited_and_holds_until_the_move(void **state)
{
	(void)state;
	list_shell(100);
	placed(100, 10, 10, 10, "/host");
	forked(200, 11, 11, 10);
	placed(300, 11, 11, 1, "/docker/" ID);
	task(TASK_EXEC, 400, 11, 11, "server");
	forked(500, 11, 12, 11);
	placed(600, 11, 12, 2, NULL);
	tasks_advance(tasks, 700);

	assert_string_equal(view_at(11, 11, 250).cgroup, "/host");
	assert_string_equal(view_at(11, 11, 250).container, "");
	assert_int_equal(view_at(11, 11, 250).inner_pid, 0);
	assert_string_equal(view_at(11, 11, 350).thread_name, "shell");
	assert_string_equal(view_at(11, 11, 450).container, ID);
	assert_int_equal(view_at(11, 12, 550).inner_pid, 1);
	assert_int_equal(view_at(11, 12, 550).inner_tid, 0);
	assert_int_equal(view_at(11, 12, 650).inner_tid, 2);
	assert_string_equal(view_at(11, 12, 650).container, ID);
	assert_string_equal(view_at(10, 10, 650).cgroup, "/host");
}

static void a_place_outlives_neither_its_process_nor_a_loss(void **state)
{
	(void)state;
	list_shell(100);
	placed(100, 10, 10, 1, "/docker/" ID);
	task(TASK_PROCESS, 100, 20, 20, "other");
	placed(100, 20, 20, 1, "/other");
	task(TASK_EXIT, 200, 10, 10, "");
	forked(300, 10, 10, 99);
	lose(400, 500);
	task(TASK_PROCESS, 600, 20, 20, "other");
	placed(700, 20, 20, 1, "/moved");
	tasks_advance(tasks, 800);

	assert_string_equal(view_at(10, 10, 350).cgroup, "");
	assert_int_equal(view_at(10, 10, 350).inner_pid, 0);
	assert_string_equal(view_at(20, 20, 350).cgroup, "/other");
	assert_string_equal(view_at(20, 20, 450).cgroup, "");
	assert_string_equal(view_at(20, 20, 650).cgroup, "");
	assert_string_equal(view_at(20, 20, 750).cgroup, "/moved");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(events_apply_by_time_whatever_their_order),
		TEST(events_wait_for_the_watermark),
		TEST(a_mapping_splits_the_one_beneath_it),
		TEST(a_child_does_not_see_later_mappings_of_its_parent),
		TEST(a_reused_pid_is_another_process),
		TEST(a_rename_holds_from_its_time),
		TEST(a_process_outlives_its_first_thread),
		TEST(a_loss_hides_names_until_the_next_listing),
		TEST(only_an_exec_after_a_loss_is_trusted),
		TEST(a_listing_buries_those_whose_exit_was_lost),
		TEST(the_dead_are_freed_with_their_files),
		TEST(asking_after_the_dead_does_not_keep_them),
		TEST(the_dead_keep_their_names_while_they_are_sampled),
		TEST(an_unknown_process_is_listed_again_but_not_at_each_sample),
		TEST(a_cgroup_is_inherited_and_holds_until_the_move),
		TEST(a_place_outlives_neither_its_process_nor_a_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
