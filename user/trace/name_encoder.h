/* SPDX-License-Identifier: MIT */
/* The records of a block of names. Each call appends one. */
#ifndef SEP_TRACE_NAME_ENCODER_H
#define SEP_TRACE_NAME_ENCODER_H

#include "trace/buffer.h"
#include "trace/watcher.h"

/* Without its events. */
void session_record_put(struct buffer *out, const struct trace_session *session);
void event_record_put(struct buffer *out, uint32_t index, const struct trace_event *event);
void metric_record_put(struct buffer *out, uint32_t index, const struct trace_metric *metric);
/* Not for a location, which belongs in a block of its own kind. */
void name_record_put(struct buffer *out, const struct trace_name *name);

#endif
