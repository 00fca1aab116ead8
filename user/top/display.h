/* SPDX-License-Identifier: MIT */
/* Shows slices as they come: on a screen that obeys keys, or else as one plain frame after another. */
#ifndef SEP_TOP_DISPLAY_H
#define SEP_TOP_DISPLAY_H

#include "top/frame.h"
#include "top/outbox.h"

/* Set the members up to the blank line, and leave the rest zero. */
struct top_display {
	enum profile_by by;
	uint64_t limit; /* of rows; 0 for what fits, or the default */
	uint32_t nr_events;
	const char *why_no_bandwidth; /* or NULL */

	bool is_screen, must_quit;
	struct outbox outbox;
	int slice_fd; /* of what is shown; or 0 */
	struct top_frame frame;
	struct top_layout layout;
	bool is_read, must_draw;
	uint64_t plain_frames;
};

void top_display_open(struct top_display *display, bool is_plain);
/* Puts the terminal back. With keeps_frame, the last frame is then in the outbox as a plain one. */
struct error *top_display_end(struct top_display *display, bool keeps_frame);
void top_display_close(struct top_display *display);

/* Takes over the slice. */
struct error *top_display_offer(struct top_display *display, int slice_fd,
				struct top_totals totals);
/* Obeys keys, draws and writes, without waiting. */
struct error *top_display_step(struct top_display *display);
/* It is readable when there is a key; or 0. */
int top_display_key_fd(const struct top_display *display);

#endif
