/* SPDX-License-Identifier: MIT */
/* What sep top shows of one slice, as lines that are harmless on a terminal. */
#ifndef SEP_TOP_FRAME_H
#define SEP_TOP_FRAME_H

#include "analyze/profile.h"

enum line_style {
	LINE_PLAIN,
	LINE_BOLD,
	LINE_DIM,
	LINE_TITLES,
};

struct frame_line {
	char *text;
	enum line_style style;
};

/* All zeros is an empty list. */
struct frame_lines {
	struct frame_line *items;
	size_t count, capacity;
};

/* A slice, added up. Start with zeros. */
struct top_frame {
	struct overview overview;
	struct names names;
	struct profile profile;
};

/* The session up to the end of a slice. */
struct top_totals {
	uint64_t elapsed_ns, samples, lost;
	uint64_t dropped_frames; /* that a slow reader did not get */
};

struct top_layout {
	struct top_totals totals;
	const char *why_no_bandwidth; /* or NULL */
	uint64_t limit; /* of rows for each event */
	bool tells_notes; /* what stays the same from frame to frame */

	/* For a screen, which has one event at a time: */
	size_t height; /* or 0 */
	uint32_t event;
	bool is_paused;
};

struct error *top_frame_read(struct top_frame *frame, int fd, enum profile_by by);
void top_frame_free(struct top_frame *frame);

void top_frame_lay(struct frame_lines *lines, const struct top_frame *frame,
		   const struct top_layout *layout);

void frame_lines_add(struct frame_lines *lines, enum line_style style, const char *format, ...)
	PRINTF_LIKE(3, 4);
void frame_lines_free(struct frame_lines *lines);

#endif
