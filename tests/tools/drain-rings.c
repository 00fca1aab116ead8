// SPDX-License-Identifier: MIT
/*
 * drain-rings RINGS SECONDS SLICE TRACE: the collector on so many of the driver's rings, which another
 * thread fills at 1 kHz with samples of 5,000 processes. They run this program and its libraries,
 * keep a CPU for SLICE samples on average, and 200 a second are replaced. The clock leaps over the
 * waits, so it takes a fraction of the time.
 *
 * Prints the samples that were put in the rings, and for the last two thirds of the time: the percent
 * of a core that the collector took, the same for the thread that reads names, and the most KiB on
 * the heap in the first of those thirds and in the last.
 */
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "collect/collector.h"
#include "collect/driver_source.h"
#include "crowd.h"

#define RINGS_MAX 4096
#define RING_BYTES (1U << 16)
#define PAGE_BYTES 4096U
#define FILES_MAX 8
#define HOT_ADDRESSES 16384 /* in each file */
#define REPLACED_A_STEP 20
#define PAUSE_US 500

static struct {
	int fd;
	uint64_t size, code_offset, code_size;
	const char *path;
} files[FILES_MAX];
static uint32_t nr_files;

static struct cpu {
	struct sep_ring_control *control;
	uint8_t *data;
	uint64_t time_ns;
	uint32_t process;
} cpus[RINGS_MAX];
static uint32_t nr_cpus, slice_samples;

static uint32_t pids[CROWD_PROCESSES], last_pid;
static uint64_t now_ns, samples;
static uint64_t own_cpu_ns, collector_cpu_ns; /* the first is outside the collector */
static _Atomic uint64_t leapt_ns;
static struct source_ops ops, driver_ops;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): it stands in for libc's. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	int result = (int)syscall(SYS_clock_gettime, clock, now);
	uint64_t ns = (uint64_t)now->tv_sec * NS_PER_S + (uint64_t)now->tv_nsec + leapt_ns;

	if (clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME)
		*now = (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	return result;
}

static int file_add(struct dl_phdr_info *info, size_t size, void *context)
{
	const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	(void)size, (void)context;
	if (fd < 0 || fstat(fd, &status))
		return 0;
	for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
	     part++)
		if (part->p_type == PT_LOAD && part->p_flags & PF_X)
			files[nr_files] = (typeof(*files)){ fd, (uint64_t)status.st_size,
							    part->p_offset, part->p_filesz, path };
	return ++nr_files == FILES_MAX;
}

static uint64_t file_address(uint32_t pid, uint32_t file)
{
	return (uint64_t)pid << 32 | (uint64_t)file << 28;
}

static void process_start(uint32_t process, struct source_sink *sink)
{
	uint32_t pid = pids[process] = ++last_pid;
	struct task_event event = { TASK_PROCESS, now_ns, pid, pid, .name = "worker" };

	sink->task(sink, &event);
	event.kind = TASK_MAPPING;
	event.mapping.kind = MAPPING_FILE;
	for (uint32_t i = 0; i < nr_files; i++) {
		event.mapping.start = file_address(pid, i);
		event.mapping.end = event.mapping.start + files[i].code_size;
		event.mapping.file_offset = files[i].code_offset;
		event.mapping.file_id = i + 1;
		event.mapping.file_size = files[i].size;
		event.mapping.path = files[i].path;
		sink->task(sink, &event);
	}
}

static struct error *tasks_list(struct source *source, uint32_t only_pid, struct source_sink *sink)
{
	(void)source;
	for (uint32_t i = 0; !only_pid && i < CROWD_PROCESSES; i++)
		process_start(i, sink);
	return NULL;
}

static struct error *tasks_read(struct source *source, struct source_sink *sink)
{
	for (uint32_t i = 0; i < REPLACED_A_STEP; i++) {
		uint32_t process = crowd_draw(CROWD_PROCESSES), pid = pids[process];

		sink->task(sink, &(struct task_event){ TASK_EXIT, now_ns, pid, pid, .last = true });
		process_start(process, sink);
	}
	return driver_ops.read_tasks(source, sink);
}

static struct error *nothing_start(struct source *source)
{
	(void)source;
	return NULL;
}

static ssize_t file_read(struct source *source, uint64_t id, void *buffer, size_t size,
			 uint64_t offset)
{
	(void)source;
	return pread(files[id - 1].fd, buffer, size, (off_t)offset);
}

/* Each CPU has a ring of samples, and an empty one of tasks. */
static struct source *source_create(void)
{
	size_t nr_rings = 2 * (size_t)nr_cpus, stride = PAGE_BYTES + RING_BYTES;
	size_t first = roundup(
		sizeof(struct sep_layout) + nr_rings * sizeof(struct sep_ring_layout), PAGE_BYTES);
	struct sep_config config = { .nr_events = 1, .map_size = first + nr_rings * stride };
	int fd = memfd_create("rings", MFD_CLOEXEC);
	struct sep_ring_layout *rings;
	struct source *source;
	uint8_t *map;

	if (fd < 0 || ftruncate(fd, (off_t)config.map_size))
		err(1, "cannot make the rings");
	map = mmap(NULL, config.map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		err(1, "cannot map the rings");
	*(struct sep_layout *)map = (struct sep_layout){ (uint32_t)nr_rings, sizeof(*rings),
							 sizeof(struct sep_layout) };
	rings = (void *)(map + sizeof(struct sep_layout));
	for (uint32_t i = 0; i < nr_rings; i++) {
		size_t at = first + i * stride;

		rings[i] = (struct sep_ring_layout){ i % 2 ? SEP_RING_TASKS : SEP_RING_SAMPLES,
						     i / 2, at, at + PAGE_BYTES, RING_BYTES };
		if (rings[i].kind == SEP_RING_SAMPLES)
			cpus[i / 2] = (struct cpu){ (void *)(map + at), map + at + PAGE_BYTES,
						    now_ns, i / 2 % CROWD_PROCESSES };
	}
	if (error_report(driver_source_create(fd, &config, &source)))
		exit(1);
	ops = driver_ops = *source->ops;
	ops.list_tasks = tasks_list;
	ops.start = nothing_start;
	ops.read_tasks = tasks_read;
	ops.read_file = file_read;
	source->ops = &ops;
	return source;
}

static void sample_put(struct cpu *cpu)
{
	uint32_t pid = pids[cpu->process], file = crowd_draw_hot(nr_files);
	uint64_t offset =
		crowd_draw_hot(HOT_ADDRESSES) * UINT64_C(2654435761) % files[file].code_size;
	struct sep_ring_control *control = cpu->control;
	uint16_t size = sizeof(struct sep_sample);
	uint64_t to_end = RING_BYTES - control->head % RING_BYTES;

	if (to_end < size) {
		*(struct sep_record *)(cpu->data + RING_BYTES - to_end) =
			(struct sep_record){ .type = SEP_RECORD_PAD, .size = (uint16_t)to_end };
		control->head += to_end;
	}
	if (control->head + size - control->tail > RING_BYTES)
		errx(1, "a ring is full");
	*(struct sep_sample *)(cpu->data + control->head % RING_BYTES) = (struct sep_sample){
		.header = { .type = SEP_RECORD_SAMPLE, .size = size },
		.time_ns = cpu->time_ns,
		.pid = pid,
		.tid = pid,
		.ip = file_address(pid, file) + offset,
		.period = CROWD_PERIOD_NS,
	};
	control->head += size;
	control->taken++;
	samples++;
}

static void *rings_fill(void *unused)
{
	for (struct cpu *cpu = cpus; cpu < cpus + nr_cpus; cpu++) {
		for (; cpu->time_ns < now_ns; cpu->time_ns += crowd_draw_period()) {
			if (!crowd_draw(slice_samples))
				cpu->process = crowd_draw(CROWD_PROCESSES);
			sample_put(cpu);
		}
	}
	own_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return unused;
}

/* Lets the thread that reads names finish, as it would in the wait that is leapt over. */
static void names_await(void)
{
	uint64_t before_ns;

	do {
		before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		usleep(PAUSE_US);
	} while (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before_ns > PAUSE_US * NS_PER_US / 2);
}

static struct error *step(struct collector *collector, uint64_t *heap_bytes)
{
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct mallinfo2 heap;
	struct error *error;
	pthread_t filler;
	bool busy;

	names_await();
	heap = mallinfo2();
	*heap_bytes = MAX(*heap_bytes, heap.uordblks + heap.hblkhd);
	now_ns += CROWD_STEP_NS;
	if (pthread_create(&filler, NULL, rings_fill, NULL) || pthread_join(filler, NULL))
		errx(1, "cannot fill the rings");
	leapt_ns += now_ns + NS_PER_MS - MIN(clock_ns(CLOCK_MONOTONIC), now_ns + NS_PER_MS);
	own_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	error = collector_step(collector, &busy);
	collector_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	return error;
}

int main(int argc, char **argv)
{
	const struct trace_event event = { "cycles", .period = CROWD_PERIOD_NS };
	uint64_t third, start_ns, cpu_ns = 0, heap[3] = { 0 };
	struct trace_writer *writer;
	struct collector *collector;
	struct source *source;
	struct error *error;
	int fd;

	if (argc != 5)
		errx(2, "usage: drain-rings RINGS SECONDS SLICE TRACE");
	nr_cpus = (uint32_t)crowd_parse(argv[1], RINGS_MAX);
	third = crowd_parse(argv[2], UINT32_MAX) * NS_PER_S / CROWD_STEP_NS / 3;
	slice_samples = (uint32_t)crowd_parse(argv[3], UINT32_MAX);
	fd = open(argv[4], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		err(1, "%s", argv[4]);
	dl_iterate_phdr(file_add, NULL);
	now_ns = clock_ns(CLOCK_MONOTONIC);
	source = source_create();
	writer = trace_writer_create(fd, argv[4]);
	trace_write_session(writer, &(struct trace_session){ .events = &event, .nr_events = 1 });
	collector = collector_create(source, writer, "swapper");
	error = collector_start(collector, SOURCE_STACKS_NONE, NULL, &start_ns);
	for (uint64_t i = 0; !error && i < 3 * third; i++) {
		if (i == third) {
			cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own_cpu_ns;
			collector_cpu_ns = 0;
		}
		error = step(collector, &heap[i / third]);
	}
	cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own_cpu_ns - cpu_ns;
	leapt_ns = 0;
	error = error ?: collector_stop(collector);
	error = error ?: trace_writer_finish(writer, &(struct trace_end){ now_ns, cpu_ns, 0 });
	printf("%llu %.2f %.2f %llu %llu\n", (unsigned long long)samples,
	       100 * (double)collector_cpu_ns / (double)(2 * third * CROWD_STEP_NS),
	       100 * ((double)cpu_ns - (double)collector_cpu_ns) /
		       (double)(2 * third * CROWD_STEP_NS),
	       (unsigned long long)heap[1] >> 10, (unsigned long long)heap[2] >> 10);
	collector_destroy(collector);
	trace_writer_destroy(writer);
	source->ops->destroy(source);
	return error_report(error);
}
