/* SPDX-License-Identifier: MIT */
/* Parses the body of a block of names, of health, or of the end. */
#ifndef SEP_TRACE_RECORDS_H
#define SEP_TRACE_RECORDS_H

#include "trace/cursor.h"
#include "trace/reader.h"

/* False if the body is malformed: try it on a visitor of zeros first. */
bool records_visit(struct cursor body, const struct trace_visitor *visitor);

#endif
