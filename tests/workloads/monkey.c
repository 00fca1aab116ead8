// SPDX-License-Identifier: MIT
/*
 * monkey SEED STEPS: four threads take that many random steps each, on descriptors and mappings of
 * /dev/sep and /dev/pax that they share. The seed fixes each thread's steps, but not how they mix.
 * Prints how often each call worked and failed. The kernel's log has the rest of the verdict.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "monkey_calls.h"

#define THREADS 4
#define SLOTS 4 /* the last is for /dev/pax */
#define NOISE_SIZE 4096

/* A place for each mapping and each scratch, where no spoilt pointer is near our own memory. */
#define PLACES ((char *)0x200000000000)
#define PLACE_SIZE (UINT64_C(1) << 32)

static struct slot {
	atomic_int fd; /* -1 for none */
	_Atomic uint64_t map_size;
	struct ids ids;
} slots[SLOTS];

static atomic_uint outcomes[ARRAY_SIZE(calls)][2], mappings, orphans, scribbles;
static uint64_t seed, steps;
static int noise;

static char *slot_place(const struct slot *slot)
{
	return PLACES + (size_t)(slot - slots) * PLACE_SIZE;
}

static void word_spoil(uint32_t *words, size_t count)
{
	uint32_t *word = &words[draw(count)];
	const uint32_t values[] = { 0, draw(70), UINT32_MAX, 1U << draw(32),
				    *word ^ 1U << draw(32) };

	*word = values[draw(ARRAY_SIZE(values))];
}

/* Some other size, direction or number. */
static unsigned long command_spoil(unsigned long command)
{
	unsigned long sizeless = command & ~(unsigned long)IOCSIZE_MASK;

	switch (draw(4)) {
	case 0:
		return sizeless | (unsigned long)draw(_IOC_SIZE(command) + 64) << IOCSIZE_SHIFT;
	case 1:
		return sizeless | (unsigned long)draw(_IOC_SIZEMASK + 1) << IOCSIZE_SHIFT;
	case 2:
		return command ^ 1UL << (_IOC_DIRSHIFT + draw(2));
	default:
		return command ^ 1UL << draw(_IOC_NRBITS);
	}
}

static void step_ioctl(struct slot *slot, struct scratch *scratch, size_t index)
{
	unsigned long command = calls[index].command;
	void *const wild[] = { NULL, (void *)0xffffffff81000000, (char *)scratch - 8,
			       slot_place(slot) + 4096 };
	void *argument = &scratch->argument;
	int result;

	argument_fill(scratch, command, &slot->ids);
	while (draw(3) == 0) {
		uint32_t what = draw(8);

		if (what < 4)
			word_spoil(scratch->argument.words, _IOC_SIZE(calls[index].command) / 4);
		else if (what < 6)
			word_spoil(scratch->events.words, ARRAY_SIZE(scratch->events.words));
		else if (what < 7)
			command = command_spoil(command);
		else
			argument = wild[draw(ARRAY_SIZE(wild))];
	}
	result = ioctl(slot->fd, command, argument);
	/* A number that the C library does not know is one that the kernel meant to keep. */
	if (result < 0 && !strerrorname_np(errno))
		errx(1, "%s failed with the number %d", calls[index].name, errno);
	outcomes[index][result < 0]++;
	if (result < 0)
		return;
	ids_learn(&slot->ids, scratch, command);
	if (command == SEP_IOC_CONFIGURE)
		slot->map_size = scratch->argument.config.map_size % PLACE_SIZE;
}

/* Another thread may be in a call on the old descriptor, and its mapping stays. */
static void step_reopen(struct slot *slot)
{
	const char *path = slot == &slots[SLOTS - 1] ? PAX_DEVICE : SEP_DEVICE;
	int fd = open(path, (draw(16) ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	unsigned char resident;

	CHECK(fd >= 0);
	fd = atomic_exchange(&slot->fd, fd);
	CHECK(fd < 0 || !close(fd));
	orphans += !mincore(slot_place(slot), 1, &resident);
}

static void step_map(struct slot *slot)
{
	size_t size = slot->map_size + (draw(8) ? 0 : 4096);
	int flags = MAP_FIXED | (draw(8) ? MAP_SHARED : MAP_PRIVATE);
	off_t offset = draw(8) ? 0 : 4096;

	mappings += mmap(slot_place(slot), size, PROT_READ | PROT_WRITE, flags, slot->fd, offset) !=
		    MAP_FAILED;
}

/* Through the kernel, for which a page that has just gone is an error and no signal. */
static void step_scribble(struct slot *slot)
{
	char *page = slot_place(slot) + (size_t)draw(slot->map_size / 4096) * 4096;

	scribbles += pread(noise, page, 256, (off_t)draw(NOISE_SIZE / 8 - 32) * 8) > 0;
}

static void step_unmap(struct slot *slot)
{
	char *place = slot_place(slot);

	switch (draw(4)) {
	case 0:
		CHECK(!munmap(place + (size_t)draw(8) * 4096, 4096));
		break;
	case 1:
		(void)madvise(place, slot->map_size, MADV_DONTNEED);
		break;
	default:
		CHECK(!munmap(place, PLACE_SIZE));
	}
}

static void step(struct scratch *scratch)
{
	struct slot *slot = &slots[draw(SLOTS)];
	uint32_t what = draw(100);

	if (what < 70)
		step_ioctl(slot, scratch, draw(ARRAY_SIZE(calls)));
	else if (what < 78)
		step_map(slot);
	else if (what < 90)
		step_scribble(slot);
	else if (what < 94)
		CHECK(poll(&(struct pollfd){ .fd = slot->fd, .events = POLLIN }, 1, 0) >= 0);
	else if (what < 98)
		step_unmap(slot);
	else
		step_reopen(slot);
}

static bool has_covered_all(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (!outcomes[i][1] || (calls[i].vital && !outcomes[i][0]))
			return false;
	return mappings && orphans && scribbles;
}

static void *thread_run(void *scratch)
{
	random_state = seed * THREADS + ADDRESS(scratch) / PLACE_SIZE;
	for (uint64_t i = 0; i < steps || !has_covered_all(); i++)
		step(scratch);
	return NULL;
}

/* As tails, small numbers lie before the head or just past it, and large ones far away. */
static void noise_create(void)
{
	uint64_t words[NOISE_SIZE / 8];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = draw(2) ? draw(1 << 14) : random_state;
	noise = memfd_create("noise", MFD_CLOEXEC);
	CHECK(noise >= 0 && write(noise, words, sizeof(words)) == sizeof(words));
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc != 3)
		errx(2, "usage: monkey SEED STEPS");
	seed = number_parse(argv[1]);
	steps = number_parse(argv[2]);
	random_state = seed;
	noise_create();
	for (size_t i = 0; i < SLOTS; i++) {
		slots[i].fd = -1;
		step_reopen(&slots[i]);
	}
	for (size_t i = 0; i < THREADS; i++) {
		void *scratch = mmap(PLACES + (SLOTS + i + 1) * PLACE_SIZE, sizeof(struct scratch),
				     PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

		CHECK(scratch != MAP_FAILED);
		CHECK(!pthread_create(&threads[i], NULL, thread_run, scratch));
	}
	for (size_t i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		printf("%s worked %u times and failed %u\n", calls[i].name, outcomes[i][0],
		       outcomes[i][1]);
	printf("%u mappings, %u closes under one, %u scribbles\n", mappings, orphans, scribbles);
	return 0;
}
