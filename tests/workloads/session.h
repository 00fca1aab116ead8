/* SPDX-License-Identifier: MIT */
/* A session of /dev/sep in which a program samples itself. */
#ifndef SESSION_H
#define SESSION_H

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "driver/uapi/sep.h"

#define PERIOD 200000

static int device;
static struct sep_info info;
static struct sep_event event = { .period = PERIOD, .flags = SEP_EVENT_USER };
static struct sep_config config = { .nr_events = 1,
				    .sample_ring_size = SEP_RING_SIZE_MIN,
				    .task_ring_size = 1 << 16 };
static uint64_t session_cpus = 1;
static char *area;

static inline int configure(void)
{
	return ioctl(device, SEP_IOC_CONFIGURE, &config);
}

/* For this process alone, on session_cpus, where the caller has bound it. */
static inline void session_prepare(void)
{
	uint32_t self = (uint32_t)getpid();

	config.cpus = ADDRESS(&session_cpus);
	config.cpus_size = sizeof(session_cpus);
	config.targets = ADDRESS(&self);
	config.nr_targets = 1;
	CHECK(!configure());
	config.targets = 0;
	area = mmap(NULL, config.map_size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
	CHECK(area != MAP_FAILED);
}

static inline void session_start(void)
{
	session_prepare();
	CHECK(!ioctl(device, SEP_IOC_START));
}

static inline const struct sep_ring_layout *sample_ring(uint32_t cpu)
{
	const struct sep_layout *layout = (void *)area;

	for (size_t i = 0; i < layout->nr_rings; i++) {
		const struct sep_ring_layout *ring =
			(void *)(area + layout->rings_offset + i * layout->ring_stride);

		if (ring->kind == SEP_RING_SAMPLES && ring->cpu == cpu)
			return ring;
	}
	errx(1, "there is no sample ring");
}

static inline volatile struct sep_ring_control *sample_control_of(uint32_t cpu)
{
	return (void *)(area + sample_ring(cpu)->control_offset);
}

static inline volatile struct sep_ring_control *sample_control(void)
{
	return sample_control_of(0);
}

static inline void samples_drain(uint64_t *stored, uint64_t *reported_lost)
{
	const struct sep_ring_layout *ring = sample_ring(0);
	volatile struct sep_ring_control *control = sample_control();
	uint64_t tail = control->tail;

	for (uint64_t head = control->head; tail < head;) {
		const struct sep_gap *record =
			(void *)(area + ring->data_offset + tail % ring->data_size);

		CHECK(record->header.size &&
		      tail % ring->data_size + record->header.size <= ring->data_size);
		*stored += record->header.type == SEP_RECORD_SAMPLE;
		*reported_lost += record->header.type == SEP_RECORD_LOST ? record->count : 0;
		tail += record->header.size;
	}
	control->tail = tail;
}

static inline void spin_until_lost(uint64_t count)
{
	while (sample_control()->lost < count)
		spin(PERIOD);
}

static inline void session_open(void)
{
	device = open(SEP_DEVICE, O_RDWR | O_CLOEXEC);
	CHECK(device >= 0 && !ioctl(device, SEP_IOC_INFO, &info));
	config.source = info.pmu_state == SEP_PMU_USABLE ? SEP_SOURCE_PMU : SEP_SOURCE_TIMER;
	config.events = ADDRESS(&event);
	event.code[0] = config.source == SEP_SOURCE_PMU ? CODE_INSTRUCTIONS : 0;
}

#endif
