// SPDX-License-Identifier: MIT
/* Counting through perf_event_open. */
#include "count/source.h"

struct error *count_perf_create(struct count_request *request, struct count_source **source)
{
	*source = NULL;
	for (size_t i = 0; i < request->config->event_count; i++)
		if (request->pending[i])
			return error_create("only the driver can count %s",
					    request->config->events[i].name);
	return NULL;
}
