// SPDX-License-Identifier: MIT
#include "collect/remote.h"

#include <string.h>

#include "collect/file_names.h"

static void path_put(char path[PATH_MAX], const char *name)
{
	CLEANUP_FREE char *absolute = file_name_absolute(name);

	snprintf(path, PATH_MAX, "%s", strcmp(name, OUTPUT_STDOUT) ? absolute : name);
}

/* file is NULL for the one that is written now. */
static void reply_fill(const struct remote *remote, struct control_reply *reply, const char *file,
		       const struct error *error)
{
	const struct series *series = remote->series;
	const struct collector_counts *counts = collector_counts(series->collector);

	*reply = (struct control_reply){
		.paused = remote->paused,
		.is_driver = series->backend->is_driver,
		.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - remote->start_ns,
		.samples = counts->stored,
		.lost = counts->lost,
		.marks = remote->marks,
		.bytes = series_bytes(series),
	};
	path_put(reply->file, file ?: series->spread.current->name);
	control_reply_fail(reply, error);
}

static void on_snapshot(void *context, uint64_t request, const char *name,
			const struct error *error)
{
	struct remote *remote = context;
	struct control_reply reply;

	reply_fill(remote, &reply, name, error);
	for (size_t i = 0; i < CONTROL_CLIENTS; i++)
		if (remote->control.clients[i].snapshot == request)
			control_answer(&remote->control.clients[i], &reply);
}

static void remote_pause(struct remote *remote, bool paused, uint64_t since_ns)
{
	remote->paused = paused;
	remote->resume_ns = 0;
	collector_pause(remote->series->collector, paused, since_ns);
}

void remote_begin_paused(struct remote *remote, uint64_t delay_ns)
{
	remote_pause(remote, true, remote->start_ns);
	remote->resume_ns = delay_ns ? remote->start_ns + delay_ns : 0;
}

static void on_request(struct control *control, struct control_client *client, const char *text)
{
	struct remote *remote = container_of(control, struct remote, control);
	struct series *series = remote->series;
	struct error *error = NULL;
	struct control_reply reply;

	if (remote->has_ended)
		return;
	switch (client->verb) {
	case CONTROL_PAUSE:
	case CONTROL_RESUME:
		remote_pause(remote, client->verb == CONTROL_PAUSE, clock_ns(CLOCK_MONOTONIC));
		break;
	case CONTROL_MARK:
		trace_write_mark(series->spread.writer,
				 &(struct trace_mark){ clock_ns(CLOCK_MONOTONIC), text });
		remote->marks++;
		break;
	case CONTROL_SNAPSHOT:
		error = series_request_snapshot(series, &client->snapshot);
		if (!error)
			return;
		break;
	case CONTROL_STOP:
		remote->supervisor->must_stop = true;
		return;
	default:
		break;
	}
	reply_fill(remote, &reply, NULL, error);
	control_answer(client, &reply);
	error_destroy(error);
}

struct error *remote_open(struct remote *remote, struct series *series,
			  struct supervisor *supervisor)
{
	struct error *error =
		control_open(&remote->control, series->plan->output, series->plan->origin);

	remote->series = series;
	remote->supervisor = supervisor;
	series->on_snapshot = on_snapshot;
	series->context = remote;
	if (series->plan->daemon)
		return error;
	error_report(error);
	return NULL;
}

void remote_serve(struct remote *remote)
{
	if (remote->resume_ns && clock_ns(CLOCK_MONOTONIC) >= remote->resume_ns)
		remote_pause(remote, false, remote->resume_ns);
	control_serve(&remote->control, on_request);
	remote->supervisor->other_fd = MAX(control_fd(&remote->control), 0);
}

void remote_end(struct remote *remote, const struct error *error)
{
	remote->has_ended = true;
	if (remote->start_ns)
		reply_fill(remote, &remote->last, NULL, error);
}

void remote_close(struct remote *remote)
{
	control_serve(&remote->control, on_request);
	control_stop_listening(&remote->control);
	for (size_t i = 0; remote->start_ns && i < CONTROL_CLIENTS; i++) {
		struct control_client *client = &remote->control.clients[i];

		if (client->has_asked &&
		    (client->verb == CONTROL_STOP || (client->snapshot && remote->last.failed)))
			control_answer(client, &remote->last);
	}
	control_close(&remote->control);
}
