/* SPDX-License-Identifier: MIT */
/*
 * The terminal's second screen, with single keys. There is one for the process, since signals put
 * the terminal back: those that end it, and Ctrl-Z. Messages wait until it is back.
 */
#ifndef SEP_TOP_SCREEN_H
#define SEP_TOP_SCREEN_H

#include "top/frame.h"
#include "top/outbox.h"

#define SCREEN_NO_KEY 0

struct screen_size {
	size_t width, height;
};

/* A descriptor for keys and output; or -1 unless standard output is our terminal, and can draw. */
int screen_open(void);
/* Harmless if it is not open. */
void screen_close(void);

/* Follows stops, the foreground and the size. True if all must be drawn again. */
bool screen_sync(void);
/* False in the background. */
bool screen_is_shown(void);
/* The terminal has hung up. */
bool screen_is_gone(void);
struct screen_size screen_measure(void);

/* Never waits. A key that sends a sequence is dropped. */
int screen_read_key(void);

/* Clips the lines to the size, and puts the last on the last line of the screen. */
void screen_draw(struct outbox *outbox, const struct frame_lines *lines, struct screen_size size);

#endif
