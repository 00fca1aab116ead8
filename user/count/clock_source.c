// SPDX-License-Identifier: MIT
/* The clock of a whole CPU is the time for which it was online, busy or not. */
#include "count/source.h"
#include "count/units.h"

static struct error *clock_read(struct count_source *source)
{
	CLEANUP_CPUS struct cpus online = { 0 };
	struct error *error = cpus_online(&online);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	vec_for_each(reading, &source->readings) {
		bool is_online = cpus_has(&online, reading->index);

		/* Nothing tells when it came or went. */
		if (reading->time_ns && is_online != (reading->state == SEP_UNIT_READY))
			reading->disturbances++;
		else if (reading->time_ns && is_online)
			reading->value += now_ns - reading->time_ns;
		reading->enabled_ns = reading->running_ns = reading->value;
		reading->state = is_online ? SEP_UNIT_READY : SEP_UNIT_OFFLINE;
		reading->time_ns = now_ns;
	}
	return error;
}

static void clock_destroy(struct count_source *source)
{
	vec_free(&source->readings);
	free(source);
}

static const struct count_source_ops clock_ops = {
	.start = clock_read,
	.read = clock_read,
	.stop = clock_read,
	.destroy = clock_destroy,
};

struct error *count_clock_create(struct count_request *request, struct count_source **source)
{
	const struct counting_config *config = request->config;
	CLEANUP_CPUS struct cpus cpus = { 0 };

	for (size_t i = 0; !config->pid_count && i < config->event_count; i++) {
		if (!request->pending[i] || config->events[i].kind != EVENT_CLOCK)
			continue;
		if (!*source) {
			struct error *error = counting_config_cpus(config, &cpus);

			if (error)
				return error;
			*source = xcalloc(1, sizeof(**source));
			(*source)->ops = &clock_ops;
		}
		request->pending[i] = false;
		cpus_for_each(cpu, &cpus) vec_push(&(*source)->readings,
						   (struct sep_reading){ .event = (uint16_t)i,
									 .socket = cpu_socket(cpu),
									 .index = cpu });
	}
	return NULL;
}
