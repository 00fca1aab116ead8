/* SPDX-License-Identifier: MIT */
/* Chooses between the driver's PMU, its timer and perf_event_open, and keeps the reasons. */
#ifndef SEP_COLLECT_BACKEND_H
#define SEP_COLLECT_BACKEND_H

#include "collect/source.h"
#include "driver/uapi/sep.h"
#include "events/events.h"
#include "trace/writer.h"

enum backend_choice {
	BACKEND_AUTO,
	BACKEND_DRIVER,
	BACKEND_PERF,
};

struct backend {
	struct source *source;
	bool is_driver;
	struct sep_info info; /* zeros unless is_driver */
	struct error *why_not_driver; /* if auto chose perf */
	bool timer_stands_in; /* for cycles */
};

/*
 * config's events are those of the list, each with a period or a frequency. They are changed to
 * what is really sampled. Close the backend even after an error.
 */
struct error *backend_open(struct backend *backend, enum backend_choice choice,
			   const struct source_config *config, struct event_list *events);
void backend_close(struct backend *backend);

/* Puts every fallback into the trace. */
void backend_write_notes(const struct backend *backend, struct trace_writer *writer);
/* Says in one line how the events are sampled, and why. With quiet, only if it fell back. */
void backend_announce(const struct backend *backend, const struct event_list *events, bool quiet);

/* Opens the device and checks its release. *fd is the caller's to close, even after an error. */
struct error *driver_open(struct sep_info *info, int *fd);
/* The same, for a device that is open. */
struct error *driver_query(int fd, struct sep_info *info);
/* Whether a file of either KVM module holds something other than a zero or a no. */
bool kvm_has(const char *file);
/* Both ways are shut, and either remedy may be the easier one. Destroys perf's error. */
struct error *errors_join(struct error *perf, const struct error *driver);

#endif
