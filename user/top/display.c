// SPDX-License-Identifier: MIT
#include "top/display.h"

#include "top/screen.h"

#define PLAIN_ROWS 15
#define CONTROL(letter) ((letter) - '@')

/* In the order in which g goes through them. */
static const struct {
	enum profile_by by;
	char key;
} groupings[] = {
	{ PROFILE_BY_FUNCTION, 'f' }, { PROFILE_BY_MODULE, 'm' }, { PROFILE_BY_PROCESS, 'p' },
	{ PROFILE_BY_THREAD, 't' },   { PROFILE_BY_CPU, 'c' },	  { PROFILE_BY_CONTAINER, 0 },
	{ PROFILE_BY_CGROUP, 0 },
};

void top_display_open(struct top_display *display, bool is_plain)
{
	int fd = is_plain ? -1 : screen_open();

	display->is_screen = fd >= 0;
	display->outbox.fd = display->is_screen ? fd : STDOUT_FILENO;
}

static void slice_forget(struct top_display *display)
{
	top_frame_free(&display->frame);
	if (display->slice_fd)
		close(display->slice_fd);
	display->slice_fd = 0;
	display->is_read = false;
}

void top_display_close(struct top_display *display)
{
	screen_close();
	slice_forget(display);
	vec_free(&display->outbox.bytes);
}

static struct error *frame_lay(struct top_display *display, struct frame_lines *lines)
{
	if (!display->is_read || display->frame.profile.request.by != display->by) {
		struct error *error;

		top_frame_free(&display->frame);
		error = top_frame_read(&display->frame, display->slice_fd, display->by);
		display->is_read = !error;
		if (error)
			return error;
	}
	display->layout.why_no_bandwidth = display->why_no_bandwidth;
	top_frame_lay(lines, &display->frame, &display->layout);
	return NULL;
}

static struct error *plain_print(struct top_display *display)
{
	CLEANUP(frame_lines_free) struct frame_lines lines = { 0 };
	struct error *error;

	display->layout.height = 0;
	display->layout.limit = display->limit ?: PLAIN_ROWS;
	display->layout.tells_notes = !display->plain_frames;
	error = frame_lay(display, &lines);
	if (display->plain_frames++)
		outbox_put_text(&display->outbox, "\n");
	vec_for_each(line, &lines) {
		outbox_put_text(&display->outbox, line->text);
		outbox_put_text(&display->outbox, "\n");
	}
	return error;
}

static struct error *screen_print(struct top_display *display)
{
	CLEANUP(frame_lines_free) struct frame_lines lines = { 0 };
	struct screen_size size = screen_measure();
	struct error *error = NULL;

	display->layout.height = MAX(size.height - 1, 1);
	display->layout.limit = display->limit ?: UINT64_MAX;
	display->layout.tells_notes = true;
	if (display->slice_fd)
		error = frame_lay(display, &lines);
	else
		frame_lines_add(&lines, LINE_BOLD, "%ssep top: waiting for the first samples",
				display->layout.is_paused ? "[paused] " : "");
	frame_lines_add(&lines, LINE_TITLES,
			"q quit  space %s  f/m/p/t/c function module process thread cpu  g next%s",
			display->layout.is_paused ? "go on" : "pause",
			display->nr_events > 1 ? "  e event" : "");
	screen_draw(&display->outbox, &lines, size);
	display->must_draw = false;
	return error;
}

struct error *top_display_offer(struct top_display *display, int slice_fd, struct top_totals totals)
{
	bool is_late = !display->is_screen && display->outbox.bytes.count;

	display->layout.totals.dropped_frames += is_late;
	if (is_late || display->layout.is_paused) {
		close(slice_fd);
		return NULL;
	}
	slice_forget(display);
	display->slice_fd = slice_fd;
	totals.dropped_frames = display->layout.totals.dropped_frames;
	display->layout.totals = totals;
	display->must_draw = true;
	return display->is_screen ? NULL : plain_print(display);
}

static void key_obey(struct top_display *display, int key)
{
	size_t next = 0;

	display->must_draw = true;
	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++) {
		if (groupings[i].by == display->by)
			next = (i + 1) % ARRAY_SIZE(groupings);
		if (groupings[i].key == key)
			display->by = groupings[i].by;
	}
	if (key == 'q' || key == 'Q' || key == CONTROL('D'))
		display->must_quit = true;
	else if (key == ' ')
		display->layout.is_paused = !display->layout.is_paused;
	else if (key == 'g')
		display->by = groupings[next].by;
	else if (key == 'e')
		display->layout.event = (display->layout.event + 1) % display->nr_events;
}

struct error *top_display_step(struct top_display *display)
{
	struct error *error = NULL;

	if (!display->is_screen)
		return outbox_send(&display->outbox);
	/* Also where SIGHUP is ignored. */
	display->must_quit |= screen_is_gone();
	if (screen_sync() || !screen_is_shown()) {
		outbox_clear(&display->outbox);
		display->must_draw = true;
	}
	/* What is typed after q is the shell's. */
	for (int key; !display->must_quit && (key = screen_read_key()) != SCREEN_NO_KEY;)
		key_obey(display, key);
	if (display->must_draw && screen_is_shown() && !display->outbox.bytes.count)
		error = screen_print(display);
	return error ?: outbox_send(&display->outbox);
}

int top_display_key_fd(const struct top_display *display)
{
	return display->is_screen && screen_is_shown() ? display->outbox.fd : 0;
}

struct error *top_display_end(struct top_display *display, bool keeps_frame)
{
	if (!display->is_screen)
		return NULL;
	screen_close();
	outbox_clear(&display->outbox);
	display->outbox.fd = STDOUT_FILENO;
	display->is_screen = false;
	return keeps_frame && display->slice_fd ? plain_print(display) : NULL;
}
