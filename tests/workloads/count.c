// SPDX-License-Identifier: MIT
/*
 * count units: prints each unit as "KIND SOCKET INDEX STATE COUNTERS".
 *
 * count [-C MASK] [-p PID | -t | -x] [-i MS] [-s] EVENT... -- COMMAND...: counts through /dev/sep
 * while the command runs, and prints each reading as
 * "EVENT SOCKET INDEX STATE VALUE ENABLED_NS RUNNING_NS DISTURBANCES".
 *
 *	EVENT  KIND:CODE[,u][,k][,extra=N][,counters=N][,group=N], as in core:0xc0,u or imc:0x304
 *	       On a hybrid CPU, small=CODE is for the small cores, and absent=MASK leaves types out
 *	-C     only these CPUs
 *	-p     only that process; -t only the command; -x only the command, from its exec on
 *	-i     also prints the readings that often, each set followed by an empty line
 *	-s     sums over the units: "EVENT VALUE ESTIMATE ENABLED_NS RUNNING_NS DISTURBANCES"
 *
 * A refusal prints "refused ERRNO REFUSAL CULPRIT RESOURCE", and the exit status is 1.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/uapi/count.h"
#include "workload.h"

static const char *const kinds[SEP_UNIT_KINDS] = {
	"core", "imc",	      "cha",	 "upi",	      "df",	"umc",
	"l3",	"client-imc", "package", "core-idle", "clocks",
};
static const char *const states[] = { "ready", "absent", "dead", "offline" };

static int device;
static bool summed;
static struct sep_count_event events[SEP_MAX_COUNT_EVENTS];
static struct sep_count_config config;

static void call(unsigned long request, void *argument)
{
	if (ioctl(device, request, argument))
		err(1, "ioctl %#lx", request);
}

static void *array_create(size_t count, size_t size)
{
	void *array = calloc(count + 1, size);

	if (!array)
		err(1, "calloc");
	return array;
}

static void units_print(void)
{
	struct sep_unit_list list = { 0 };
	struct sep_unit *units;

	call(SEP_IOC_UNITS, &list);
	units = array_create(list.count, sizeof(*units));
	list.units = (uintptr_t)units;
	list.capacity = list.count;
	call(SEP_IOC_UNITS, &list);
	for (uint32_t i = 0; i < list.count && i < list.capacity; i++)
		printf("%s %u %u %s %#x\n", kinds[units[i].kind], units[i].socket, units[i].index,
		       states[units[i].state], units[i].counters);
	free(units);
}

static void event_parse(struct sep_count_event *event, char *text)
{
	const char *kind = strsep(&text, ":");

	while (event->kind < SEP_UNIT_KINDS && strcmp(kinds[event->kind], kind) != 0)
		event->kind++;
	if (event->kind == SEP_UNIT_KINDS || !text)
		errx(2, "an event is KIND:CODE, and '%s' does not begin one", kind);
	event->code[0] = number_parse(strsep(&text, ","));
	while (text) {
		char *value = strsep(&text, ",");
		const char *name = strsep(&value, "=");

		if (!strcmp(name, "u"))
			event->flags |= SEP_EVENT_USER;
		else if (!strcmp(name, "k"))
			event->flags |= SEP_EVENT_KERNEL;
		else if (value && !strcmp(name, "extra"))
			event->extra = number_parse(value);
		else if (value && !strcmp(name, "counters"))
			event->counters = number_parse(value);
		else if (value && !strcmp(name, "small"))
			event->code[1] = number_parse(value);
		else if (value && !strcmp(name, "absent"))
			event->absent_types = (uint32_t)number_parse(value);
		else if (value && !strcmp(name, "group"))
			event->group = (uint32_t)number_parse(value);
		else
			errx(2, "an event has no '%s'", name);
	}
	if (event->kind == SEP_UNIT_CORE && !event->flags)
		event->flags = SEP_EVENT_USER | SEP_EVENT_KERNEL;
}

static void sum_print(const struct sep_reading *readings, uint32_t event)
{
	struct sep_reading sum = { 0 };
	double estimate = 0;

	for (const struct sep_reading *at = readings; at < readings + config.nr_readings; at++) {
		if (at->event != event)
			continue;
		sum.value += at->value;
		sum.enabled_ns += at->enabled_ns;
		sum.running_ns += at->running_ns;
		sum.disturbances += at->disturbances;
		if (at->running_ns)
			estimate +=
				(double)at->value * (double)at->enabled_ns / (double)at->running_ns;
	}
	printf("%u %llu %.0f %llu %llu %u\n", event, sum.value, estimate, sum.enabled_ns,
	       sum.running_ns, sum.disturbances);
}

static void readings_print(void)
{
	struct sep_reading *readings = array_create(config.nr_readings, sizeof(*readings));
	struct sep_count_read request = { (uintptr_t)readings, config.nr_readings, 0 };

	call(SEP_IOC_COUNT_READ, &request);
	for (uint32_t i = 0; summed && i < config.nr_events; i++)
		sum_print(readings, i);
	for (uint32_t i = 0; !summed && i < config.nr_readings; i++)
		printf("%u %u %u %s %llu %llu %llu %u\n", readings[i].event, readings[i].socket,
		       readings[i].index, states[readings[i].state], readings[i].value,
		       readings[i].enabled_ns, readings[i].running_ns, readings[i].disturbances);
	free(readings);
}

/* The child runs the command once a byte comes through *gate, and ends if none does. */
static pid_t child_create(char **command, int *gate)
{
	int ends[2];
	pid_t child;
	char byte;

	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	*gate = ends[1];
	if (child)
		return child;
	close(device);
	close(ends[1]);
	if (read(ends[0], &byte, 1) != 1)
		_exit(1);
	execvp(command[0], command);
	err(127, "%s", command[0]);
}

static int session_run(pid_t child, int gate, uint64_t interval_ms)
{
	int status = 0;

	if (ioctl(device, SEP_IOC_COUNT_CONFIGURE, &config)) {
		printf("refused %s %u %u %u\n", strerrorname_np(errno), config.refusal,
		       config.culprit, config.resource);
		return 1;
	}
	call(SEP_IOC_START, NULL);
	if (write(gate, "", 1) != 1)
		err(1, "write");
	while (!waitpid(child, &status, interval_ms ? WNOHANG : 0)) {
		usleep((useconds_t)(interval_ms * 1000));
		readings_print();
		printf("\n");
		fflush(stdout);
	}
	call(SEP_IOC_STOP, NULL);
	readings_print();
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	static uint64_t cpus;
	static uint32_t target;
	uint64_t interval_ms = 0;
	int option, gate;
	pid_t child;

	device = open(SEP_DEVICE, O_RDWR | O_CLOEXEC);
	if (device < 0)
		err(1, SEP_DEVICE);
	if (argc == 2 && !strcmp(argv[1], "units")) {
		units_print();
		return 0;
	}
	while ((option = getopt(argc, argv, "+C:p:txi:s")) != -1) {
		if (option == '?')
			return 2;
		if (option == 'C')
			cpus = number_parse(optarg);
		if (option == 'p')
			target = (uint32_t)number_parse(optarg);
		if (option == 'i')
			interval_ms = number_parse(optarg);
		summed |= option == 's';
		config.flags |= option == 'x' ? SEP_COUNT_FROM_EXEC : 0;
		config.nr_targets |= option == 'p' || option == 't' || option == 'x';
	}
	for (; optind < argc && strcmp(argv[optind], "--") != 0; optind++) {
		if (config.nr_events == SEP_MAX_COUNT_EVENTS)
			errx(2, "too many events");
		event_parse(&events[config.nr_events++], argv[optind]);
	}
	if (optind + 1 >= argc)
		errx(2, "usage: count units | count [OPTION...] EVENT... -- COMMAND...");

	child = child_create(argv + optind + 1, &gate);
	target = target ?: (uint32_t)child;
	config.events = (uintptr_t)events;
	config.targets = (uintptr_t)&target;
	config.cpus = (uintptr_t)&cpus;
	config.cpus_size = cpus ? sizeof(cpus) : 0;
	return session_run(child, gate, interval_ms);
}
