// SPDX-License-Identifier: MIT
/* abi CASE: checks one promise of /dev/sep, written from its header alone. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

static void case_order(void)
{
	struct sep_task_list list = { 0 };
	struct sep_event_times times, later;

	CHECK_ERRNO(ioctl(device, SEP_IOC_EVENT_TIMES, &times), EBADFD);
	CHECK_ERRNO(ioctl(device, SEP_IOC_START), EBADFD);
	CHECK_ERRNO(ioctl(device, SEP_IOC_STOP), EBADFD);
	CHECK_ERRNO(ioctl(device, SEP_IOC_LIST_TASKS, &list), EBADFD);
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, device, 0) == MAP_FAILED);
	CHECK_ERRNO(ioctl(device, _IO(SEP_IOC_TYPE, 0xff)), ENOTTY);
	session_start();
	CHECK_ERRNO(configure(), EBADFD);
	CHECK_ERRNO(ioctl(device, SEP_IOC_START), EBADFD);
	CHECK(mmap(NULL, config.map_size, PROT_READ, MAP_PRIVATE, device, 0) == MAP_FAILED);
	CHECK(!ioctl(device, SEP_IOC_STOP));
	CHECK_ERRNO(ioctl(device, SEP_IOC_START), EBADFD);
	CHECK(!ioctl(device, SEP_IOC_EVENT_TIMES, &times) && times.events[0].enabled_ns);
	CHECK(times.events[0].running_ns == times.events[0].enabled_ns);
	CHECK(!ioctl(device, SEP_IOC_EVENT_TIMES, &later) &&
	      !memcmp(&times, &later, sizeof(times)));
}

static void case_fields(void)
{
	static const int control_bits[] = { CONTROL_BITS };
	struct {
		struct sep_config config;
		uint64_t unknown;
	} newer = { config, 1 };
	unsigned long newer_call = _IOWR(SEP_IOC_TYPE, _IOC_NR(SEP_IOC_CONFIGURE), newer);

	for (size_t i = 0; i < ARRAY_SIZE(control_bits); i++)
		CHECK_REFUSED(event.code[0], event.code[0] | 1ULL << control_bits[i], EINVAL,
			      SEP_REFUSAL_EVENT);
	CHECK_REFUSED(event.extra, 1, EINVAL, SEP_REFUSAL_EVENT);
	CHECK_REFUSED(event.absent_types, 1, EINVAL, SEP_REFUSAL_EVENT);
	CHECK_REFUSED(event.absent_types, 1U << 31, EINVAL, SEP_REFUSAL_EVENT);
	CHECK_REFUSED(event.period, 1, ERANGE, SEP_REFUSAL_PERIOD);
	CHECK_REFUSED(event.period, UINT64_MAX, ERANGE, SEP_REFUSAL_PERIOD);
	CHECK_REFUSED(event.frequency_hz, info.max_rate_hz + 1, ERANGE, SEP_REFUSAL_PERIOD);
	CHECK_REFUSED(event.flags, 0, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(event.reserved[ARRAY_SIZE(event.reserved) - 1], 1, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.flags, 1U << 31, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.source, 99, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.nr_events, SEP_MAX_EVENTS + 1, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.sample_ring_size, 5000, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.events, 8, EFAULT, SEP_REFUSAL_NONE);

	CHECK_ERRNO(ioctl(device, newer_call, &newer), E2BIG);
	newer.unknown = 0;
	CHECK(!ioctl(device, newer_call, &newer));
}

/* A program of the first release passes shorter structures, and nothing past them is touched. */
static void case_first_release(void)
{
	struct sep_info old_info = { .features = 77 };
	unsigned long info_call = _IOC(_IOC_READ, SEP_IOC_TYPE, 0x10, 136);
	unsigned long configure_call = _IOC(_IOC_READ | _IOC_WRITE, SEP_IOC_TYPE, 0x11, 112);
	unsigned long eight_bytes = _IOC(0, 0, 0, 8);

	CHECK_ERRNO(ioctl(device, info_call - eight_bytes, &old_info), EINVAL);
	CHECK(!ioctl(device, info_call, &old_info));
	CHECK(old_info.abi_version == 1 && old_info.features == 77);
	config.stack_copy_size = 77;
	CHECK_ERRNO(ioctl(device, configure_call - eight_bytes, &config), EINVAL);
	CHECK(!ioctl(device, configure_call, &config));
	CHECK(config.map_size && config.stack_copy_size == 77);
}

static void case_full_ring(void)
{
	struct pollfd ready = { .fd = device, .events = POLLIN };
	uint64_t stored = 0, reported_lost = 0;
	volatile struct sep_ring_control *control;

	session_start();
	control = sample_control();
	for (int round = 0; round < 3; round++) {
		spin_until_lost(control->lost + 10);
		CHECK(poll(&ready, 1, 0) == 1 && control->lost_since_ns);
		samples_drain(&stored, &reported_lost);
	}
	CHECK(!ioctl(device, SEP_IOC_STOP));
	samples_drain(&stored, &reported_lost);
	CHECK(stored > 2 * SEP_RING_SIZE_MIN / sizeof(struct sep_sample));
	CHECK(reported_lost == control->lost && !control->lost_since_ns);
	CHECK(control->taken == stored + control->lost + control->filtered);
}

static void case_wild_tail(void)
{
	volatile struct sep_ring_control *control;
	uint64_t head;

	session_start();
	control = sample_control();
	control->tail = UINT64_C(1) << 62;
	spin_until_lost(10);
	head = control->head;
	spin_until_lost(20);
	CHECK(control->head == head);
	control->tail = head;
	while (control->head == head)
		spin(PERIOD);
}

static void case_child(void)
{
	unsigned char resident;
	int status;

	session_start();
	if (!fork())
		_exit(mincore(area, 1, &resident) == -1 && errno == ENOMEM ? 0 : 1);
	CHECK(wait(&status) > 0 && !status);
}

/* The id of the file whose path holds the given text, through a buffer that needs many calls. */
static uint64_t file_find(const char *part)
{
	static uint64_t buffer[SEP_LIST_BUFFER_MIN / sizeof(uint64_t)];
	struct sep_task_list list = { .buffer = ADDRESS(buffer), .buffer_size = sizeof(buffer) };

	while (!(list.flags & SEP_LIST_DONE)) {
		CHECK(!ioctl(device, SEP_IOC_LIST_TASKS, &list));
		for (size_t at = 0; at < list.used;) {
			const struct sep_mapping *record = (void *)((char *)buffer + at);

			if (record->header.type == SEP_RECORD_MAPPING && strstr(record->path, part))
				return record->file_id;
			at += record->header.size;
		}
	}
	errx(1, "no mapping of '%s' was listed", part);
}

/* Makes a file, and maps it often enough to fill the list's buffer. */
static int file_map(const char *name, const char *content, mode_t mode)
{
	int fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	CHECK(fd >= 0 && write(fd, content, strlen(content)) > 0);
	for (int i = 0; i < 200; i++)
		CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED);
	return fd;
}

static int file_read(uint64_t id, char *text)
{
	struct sep_file_read request = {
		.file_id = id, .offset = 4, .buffer = ADDRESS(text), .size = 8
	};

	return ioctl(device, SEP_IOC_READ_FILE, &request);
}

/* Not as root, who may read whatever the mode says. */
static void case_files(void)
{
	int changing = file_map("changing-elf", "\177ELFold", 0644);
	struct sep_file_release release = { 0 };
	char text[8];

	file_map("deleted-elf", "\177ELFgone", 0644);
	file_map("secret-elf", "\177ELFsecret", 0200);
	file_map("plain-text", "no program", 0644);
	session_start();

	release.file_id = file_find("/deleted-elf");
	CHECK(!unlink("deleted-elf"));
	CHECK(file_read(release.file_id, text) == 4 && !memcmp(text, "gone", 4));
	CHECK_ERRNO(ioctl(device, SEP_IOC_RELEASE_FILE, &release), EAGAIN);
	release.seen_until_ns = UINT64_MAX;
	CHECK(!ioctl(device, SEP_IOC_RELEASE_FILE, &release));
	CHECK_ERRNO(file_read(release.file_id, text), ENOENT);

	CHECK_ERRNO(file_read(file_find("/secret-elf"), text), EACCES);
	CHECK_ERRNO(file_read(file_find("/plain-text"), text), ENOEXEC);
	release.file_id = file_find("/changing-elf");
	CHECK(write(changing, "new", 3) == 3);
	CHECK_ERRNO(file_read(release.file_id, text), ESTALE);
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "order", case_order },
		{ "fields", case_fields },
		{ "full-ring", case_full_ring },
		{ "wild-tail", case_wild_tail },
		{ "child", case_child },
		{ "files", case_files },
		{ "first-release", case_first_release },
	};

	session_open();
	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
