// SPDX-License-Identifier: MIT
#include "collect/driver_source.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "collect/driver_rings.h"
#include "util/device.h"
#include "util/limits.h"
#include "util/u64map.h"
#include "util/vec.h"

#define LIST_BUFFER_SIZE (1U << 16)
#define FORGET_INTERVAL_NS (400 * NS_PER_MS)

struct driver_source {
	struct source source; /* its poll_fd is the session */
	uint8_t *map;
	size_t map_size;
	VEC(struct driver_ring) sample_rings, task_rings, switch_rings;
	struct u64map jit_starts; /* by id: when its process began */
	uint64_t forget_ns; /* the watermark of an earlier drain */
	bool is_batched;
	bool named_dynamic_code; /* since the last drain */
	uint64_t list_buffer[LIST_BUFFER_SIZE / sizeof(uint64_t)];
};

static struct driver_source *driver_of(struct source *source)
{
	return container_of(source, struct driver_source, source);
}

/* The result, or a negative errno. */
static int driver_call(const struct source *source, unsigned long request, void *argument)
{
	int result = (int)TEMP_FAILURE_RETRY(ioctl(source->poll_fd, request, argument));

	return result < 0 ? -errno : result;
}

static struct error *driver_list_tasks(struct source *source, uint32_t only_pid,
				       struct source_sink *sink)
{
	struct driver_source *driver = driver_of(source);
	struct sep_task_list list = {
		.buffer = (uintptr_t)driver->list_buffer,
		.buffer_size = sizeof(driver->list_buffer),
		.only_pid = only_pid,
	};
	struct error *error = NULL;

	while (!error && !(list.flags & SEP_LIST_DONE)) {
		int result;

		list.used = list.flags = 0;
		result = driver_call(source, SEP_IOC_LIST_TASKS, &list);
		if (result == -ESRCH && only_pid)
			return NULL;
		if (result == -EPERM)
			return device_explain_lockdown();
		if (result < 0)
			return error_kernel(-result, "the driver cannot list the running tasks");
		error = driver_list_read((const uint8_t *)driver->list_buffer, list.used, sink);
	}
	return error;
}

static struct error *driver_start(struct source *source)
{
	int result;

	vec_for_each(ring, &driver_of(source)->switch_rings)
		ring->last_ns = ring->looked_ns = clock_ns(CLOCK_MONOTONIC);
	result = driver_call(source, SEP_IOC_START, NULL);
	if (result == -EPERM)
		return device_explain_lockdown();
	if (result < 0)
		return error_remedy(error_kernel(-result, "the driver cannot start sampling"),
				    "See the kernel's log, or try --backend perf.");
	return NULL;
}

static struct error *driver_read_tasks(struct source *source, struct source_sink *sink)
{
	struct driver_source *driver = driver_of(source);

	/* Such a name holds only for the samples that were taken before it was asked for. */
	if (driver->named_dynamic_code)
		sink->task(sink, &(struct task_event){ .kind = TASK_KERNEL_MODULE });
	driver->named_dynamic_code = false;
	vec_for_each(ring, &driver->task_rings) {
		struct error *error = driver_ring_read_tasks(ring, sink);

		if (error)
			return error;
	}
	return NULL;
}

static struct error *driver_read_samples(struct source *source, uint64_t until_ns,
					 struct source_sink *sink)
{
	struct driver_source *driver = driver_of(source);
	int result = 0;

	if (driver->is_batched)
		driver_call(source, SEP_IOC_FLUSH, NULL);
	/* Every sample of the processes that had ended by then has been dealt with. */
	if (until_ns - driver->forget_ns >= FORGET_INTERVAL_NS) {
		result = driver_call(source, SEP_IOC_FORGET_ENDED, &driver->forget_ns);
		driver->forget_ns = until_ns;
	}
	vec_for_each(ring, &driver->sample_rings) {
		struct error *error = driver_ring_read_samples(ring, until_ns, sink);

		if (error)
			return error;
	}
	vec_for_each(ring, &driver->switch_rings) {
		struct error *error = driver_ring_read_switches(ring, until_ns, sink);

		if (error)
			return error;
	}
	return result == -EPERM ? device_explain_lockdown() : NULL;
}

static void driver_stop(struct source *source)
{
	driver_call(source, SEP_IOC_STOP, NULL);
}

static void driver_totals(struct source *source, size_t index, struct source_totals *totals)
{
	const struct driver_ring *ring = &driver_of(source)->sample_rings.items[index];
	const struct sep_ring_control *control = ring->control;

	*totals = (struct source_totals){
		.cpu = ring->cpu,
		.lost = control->lost,
		.filtered = control->filtered,
		.throttles = control->throttles,
		.throttled_ns = control->throttled_ns,
		.has_taken = true,
		.taken = control->taken,
		.has_handler_time = control->cycles_per_ms || !control->taken,
	};
	if (control->cycles_per_ms)
		totals->handler_ns = (uint64_t)((unsigned __int128)control->handler_cycles *
						NS_PER_MS / control->cycles_per_ms);
}

static bool driver_event_times(struct source *source, struct source_times *times)
{
	struct sep_event_times all = { 0 };

	if (driver_call(source, SEP_IOC_EVENT_TIMES, &all) < 0)
		return false;
	for (size_t i = 0; i < source->event_count; i++)
		times[i] =
			(struct source_times){ all.events[i].enabled_ns, all.events[i].running_ns };
	return true;
}

static ssize_t driver_read_file(struct source *source, uint64_t file_id, void *buffer, size_t size,
				uint64_t offset)
{
	struct sep_file_read request = {
		.file_id = file_id,
		.offset = offset,
		.buffer = (uintptr_t)buffer,
		.size = (uint32_t)MIN(size, SEP_FILE_READ_MAX),
	};

	return driver_call(source, SEP_IOC_READ_FILE, &request);
}

static bool driver_release_file(struct source *source, uint64_t file_id, uint64_t seen_until_ns)
{
	struct sep_file_release request = { .file_id = file_id, .seen_until_ns = seen_until_ns };

	return driver_call(source, SEP_IOC_RELEASE_FILE, &request) != -EAGAIN;
}

static int driver_kernel_code(struct source *source, uint64_t address, struct kernel_code *code)
{
	struct sep_kernel_symbol symbol = { .address = address };
	int result = driver_call(source, SEP_IOC_KERNEL_SYMBOL, &symbol);

	if (result < 0)
		return -result;
	*code = (struct kernel_code){
		.owner = KERNEL_CODE_DYNAMIC,
		.start = symbol.start,
		.size = symbol.size,
		.loaded_ns = symbol.loaded_ns,
	};
	if (symbol.owner == SEP_SYMBOL_KERNEL)
		code->owner = KERNEL_CODE_IMAGE;
	else if (symbol.owner == SEP_SYMBOL_MODULE)
		code->owner = KERNEL_CODE_MODULE;
	else if (symbol.loaded_ns)
		driver_of(source)->named_dynamic_code = true;
	memcpy(code->module, symbol.module, sizeof(code->module) - 1);
	memcpy(code->name, symbol.name, sizeof(code->name) - 1);
	return 0;
}

static int driver_open_jit(struct source *source, uint32_t pid, uint64_t file_id, uint64_t *handle)
{
	struct sep_jit_open request = { .pid = pid, .file_id = file_id };
	int result = driver_call(source, SEP_IOC_OPEN_JIT, &request);

	if (result < 0)
		return result;
	*handle = request.jit_id;
	u64map_insert(&driver_of(source)->jit_starts, *handle)->value = request.process_start_ns;
	return 0;
}

static ssize_t driver_read_jit(struct source *source, uint64_t handle, void *buffer, size_t size,
			       uint64_t offset, struct source_jit_status *status)
{
	const struct u64map_entry *start = u64map_find(&driver_of(source)->jit_starts, handle);
	struct sep_jit_read request = {
		.jit_id = handle,
		.offset = offset,
		.buffer = (uintptr_t)buffer,
		.size = (uint32_t)MIN(size, SEP_FILE_READ_MAX),
	};
	int result = driver_call(source, SEP_IOC_READ_JIT, &request);

	*status = (struct source_jit_status){
		.size = request.file_size,
		.device = request.device,
		.inode = request.inode,
		.modified_unix_ns = request.modified_unix_ns,
		.process_start_ns = start ? start->value : 0,
	};
	return result;
}

static void driver_close_jit(struct source *source, uint64_t handle)
{
	driver_call(source, SEP_IOC_CLOSE_JIT, &handle);
	u64map_remove(&driver_of(source)->jit_starts, handle);
}

static void driver_destroy(struct source *source)
{
	struct driver_source *driver = driver_of(source);

	munmap(driver->map, driver->map_size);
	close(source->poll_fd);
	vec_free(&driver->sample_rings);
	vec_free(&driver->task_rings);
	vec_free(&driver->switch_rings);
	u64map_free(&driver->jit_starts);
	free(driver);
}

static const struct source_ops driver_ops = {
	.list_tasks = driver_list_tasks,
	.start = driver_start,
	.read_tasks = driver_read_tasks,
	.read_samples = driver_read_samples,
	.stop = driver_stop,
	.totals = driver_totals,
	.event_times = driver_event_times,
	.read_file = driver_read_file,
	.release_file = driver_release_file,
	.kernel_code = driver_kernel_code,
	.open_jit = driver_open_jit,
	.read_jit = driver_read_jit,
	.close_jit = driver_close_jit,
	.destroy = driver_destroy,
};

static void driver_find_rings(struct driver_source *driver)
{
	const struct sep_layout *layout = (const void *)driver->map;

	for (size_t i = 0; i < layout->nr_rings; i++) {
		const struct sep_ring_layout *place =
			(const void *)(driver->map + layout->rings_offset +
				       i * layout->ring_stride);
		struct driver_ring ring = {
			.cpu = place->cpu,
			.control = (void *)(driver->map + place->control_offset),
			.data = driver->map + place->data_offset,
			.size = place->data_size,
		};

		if (place->kind == SEP_RING_SAMPLES)
			vec_push(&driver->sample_rings, ring);
		else if (place->kind == SEP_RING_TASKS)
			vec_push(&driver->task_rings, ring);
		else if (place->kind == SEP_RING_SWITCHES)
			vec_push(&driver->switch_rings, ring);
	}
}

struct error *driver_source_create(int fd, const struct sep_config *config, struct source **source)
{
	void *map = mmap(NULL, config->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct driver_source *driver;

	if (map == MAP_FAILED)
		return error_remedy(error_system(errno, "cannot map the driver's rings"),
				    "Try a smaller --ring-size, or fewer CPUs with -C.");
	driver = xcalloc(1, sizeof(*driver));
	driver->map = map;
	driver->map_size = config->map_size;
	driver->is_batched = config->flags & SEP_CONFIG_BATCH;
	driver_find_rings(driver);
	driver->source = (struct source){
		.ops = &driver_ops,
		.poll_fd = fd,
		.cpu_count = driver->sample_rings.count,
		.event_count = config->nr_events,
		.ring_size = config->sample_ring_size,
		.may_multiplex = config->nr_events > 1,
		.is_timer = config->source == SEP_SOURCE_TIMER,
		.has_switches = config->flags & SEP_CONFIG_SWITCHES,
		.has_wake_ups = config->flags & SEP_CONFIG_SWITCHES,
	};
	*source = &driver->source;
	return NULL;
}
