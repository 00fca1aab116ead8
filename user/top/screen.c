// SPDX-License-Identifier: MIT
#include "top/screen.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <wchar.h>

/* The second screen, without a cursor and without wrapping. CAN ends a sequence that was cut. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\030\033[0m\033[?7h\033[?25h\033[?1049l"
#define ESCAPE '\033'
#define DEFAULT_WIDTH 80
#define DEFAULT_HEIGHT 24
/* For a terminal that takes no output. */
#define WRITE_WAIT_MS 1000

static struct {
	int fd;
	struct termios found;
	int messages, real_stderr; /* or -1 */
	volatile sig_atomic_t is_shown, must_stop, has_changed;
	enum {
		KEYS_PLAIN,
		KEYS_AFTER_ESCAPE,
		KEYS_IN_SEQUENCE
	} keys;
} screen = { .fd = -1, .messages = -1, .real_stderr = -1 };

/* From here to screen_leave(), all is safe in a signal's handler. */
static void bytes_write(int fd, const char *bytes, size_t size)
{
	while (size && poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, WRITE_WAIT_MS)) {
		ssize_t written = write(fd, bytes, size);

		if (written < 0 && errno != EAGAIN && errno != EINTR)
			return;
		bytes += MAX(written, 0);
		size -= (size_t)MAX(written, 0);
	}
}

static void messages_release(void)
{
	char bytes[512];
	ssize_t size;

	if (screen.messages < 0)
		return;
	dup2(screen.real_stderr, STDERR_FILENO);
	lseek(screen.messages, 0, SEEK_SET);
	while ((size = read(screen.messages, bytes, sizeof(bytes))) > 0)
		bytes_write(STDERR_FILENO, bytes, (size_t)size);
	close(screen.messages);
	screen.messages = -1;
}

static bool is_in_foreground(int fd)
{
	return tcgetpgrp(fd) == getpgrp();
}

static void screen_leave(void)
{
	if (!screen.is_shown)
		return;
	screen.is_shown = false;
	bytes_write(screen.fd, LEAVE, strlen(LEAVE));
	/* After SIGSTOP the shell has the terminal, with modes of its own. */
	if (is_in_foreground(screen.fd))
		tcsetattr(screen.fd, TCSANOW, &screen.found);
	messages_release();
}

static void screen_enter(void)
{
	struct termios modes = screen.found;

	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	modes.c_iflag &= ~(tcflag_t)IXON;
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	screen.is_shown = true;
	tcsetattr(screen.fd, TCSANOW, &modes);
	bytes_write(screen.fd, ENTER, strlen(ENTER));
	if (screen.real_stderr >= 0)
		screen.messages = memfd_create("sep-messages", MFD_CLOEXEC);
	if (screen.messages >= 0)
		dup2(screen.messages, STDERR_FILENO);
}

/* The action is reset, so the signal ends the process once this returns. */
static void on_fatal(int number)
{
	screen_leave();
	raise(number);
}

static void on_change(int number)
{
	if (number == SIGTSTP)
		screen.must_stop = true;
	else
		screen.has_changed = true;
}

/* Leaves alone a signal that is ignored, or that a sanitizer handles. */
static void signal_catch(int number, void (*handler)(int number))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, old;

	if (handler == on_fatal)
		action.sa_flags |= (int)SA_RESETHAND;
	if (!sigaction(number, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(number, &action, NULL);
}

static void signals_catch(void)
{
	/* SIGINT, SIGTERM and SIGHUP are the supervisor's, and end the session in good order. */
	static const int fatal[] = { SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT, SIGBUS,   SIGFPE,
				     SIGUSR1, SIGSEGV,	 SIGUSR2, SIGALRM, SIGSYS,   SIGXCPU,
				     SIGPROF, SIGVTALRM, SIGIO,	  SIGPWR,  SIGSTKFLT };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		signal_catch(fatal[i], on_fatal);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		signal_catch(number, on_fatal);
	signal_catch(SIGTSTP, on_change);
	signal_catch(SIGCONT, on_change);
	signal_catch(SIGWINCH, on_change);
}

int screen_open(void)
{
	const char *kind = getenv("TERM");

	if (!kind || !*kind || !strcmp(kind, "dumb") || !is_in_foreground(STDOUT_FILENO))
		return -1;
	screen.fd = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (screen.fd < 0 || tcgetattr(screen.fd, &screen.found)) {
		screen_close();
		return -1;
	}
	if (is_in_foreground(STDERR_FILENO))
		screen.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	signals_catch();
	return screen.fd;
}

void screen_close(void)
{
	screen_leave();
	close_pointer(&screen.real_stderr);
	close_pointer(&screen.fd);
	screen.fd = screen.real_stderr = -1;
}

static void process_stop(void)
{
	screen.must_stop = false;
	screen_leave();
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	signal_catch(SIGTSTP, on_change);
}

bool screen_sync(void)
{
	bool has_changed = screen.has_changed;
	struct termios modes;

	screen.has_changed = false;
	if (screen.must_stop)
		process_stop();
	/* A stop that cannot be caught lets the shell put its own modes back. */
	if (!is_in_foreground(screen.fd) ||
	    (has_changed && !tcgetattr(screen.fd, &modes) && modes.c_lflag & ICANON))
		screen_leave();
	if (screen.is_shown || !is_in_foreground(screen.fd))
		return has_changed;
	screen_enter();
	return true;
}

bool screen_is_shown(void)
{
	return screen.is_shown;
}

bool screen_is_gone(void)
{
	return tcgetpgrp(screen.fd) < 0;
}

struct screen_size screen_measure(void)
{
	struct winsize window = { 0 };

	ioctl(screen.fd, TIOCGWINSZ, &window);
	return (struct screen_size){ window.ws_col ?: DEFAULT_WIDTH,
				     window.ws_row ?: DEFAULT_HEIGHT };
}

int screen_read_key(void)
{
	unsigned char byte;

	while (screen.is_shown && read(screen.fd, &byte, 1) == 1) {
		if (byte == ESCAPE)
			screen.keys = KEYS_AFTER_ESCAPE;
		else if (screen.keys == KEYS_AFTER_ESCAPE && (byte == '[' || byte == 'O'))
			screen.keys = KEYS_IN_SEQUENCE;
		else if (screen.keys == KEYS_IN_SEQUENCE)
			screen.keys = byte >= '@' ? KEYS_PLAIN : KEYS_IN_SEQUENCE;
		else if (byte != SCREEN_NO_KEY) {
			screen.keys = KEYS_PLAIN;
			return byte;
		}
	}
	return SCREEN_NO_KEY;
}

/* How many bytes of a text fit. *room is left with the columns that remain. */
static size_t text_clip(const char *text, size_t *room)
{
	static locale_t utf8;
	size_t length = strlen(text), done = 0;
	mbstate_t state = { 0 };
	locale_t before;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	while (done < length) {
		wchar_t wide = L'?';
		size_t size = mbrtowc(&wide, text + done, length - done, &state);
		size_t width = wcwidth(wide) < 0 ? 1 : (size_t)wcwidth(wide);

		if (width > *room)
			break;
		*room -= width;
		done += size > length ? 1 : size;
	}
	uselocale(before);
	return done;
}

static void line_draw(struct outbox *outbox, const struct frame_line *line, size_t row, size_t room)
{
	static const char *const styles[] = {
		[LINE_PLAIN] = "",
		[LINE_BOLD] = "\033[1m",
		[LINE_DIM] = "\033[2m",
		[LINE_TITLES] = "\033[7m",
	};
	const char *no_colour = getenv("NO_COLOR");
	CLEANUP_FREE char *start = xasprintf("\033[%zuH%s", row + 1,
					     no_colour && *no_colour ? "" : styles[line->style]);

	outbox_put_text(outbox, start);
	outbox_put(outbox, line->text, text_clip(line->text, &room));
	for (; line->style == LINE_TITLES && room; room--)
		outbox_put_text(outbox, " ");
	/* In the last column, erasing would take the last character too. */
	outbox_put_text(outbox, room ? "\033[0m\033[K" : "\033[0m");
}

void screen_draw(struct outbox *outbox, const struct frame_lines *lines, struct screen_size size)
{
	char nothing[] = "";
	const struct frame_line blank = { nothing, LINE_PLAIN };

	for (size_t row = 0; row + 1 < size.height; row++)
		line_draw(outbox, row + 1 < lines->count ? &lines->items[row] : &blank, row,
			  size.width);
	line_draw(outbox, &lines->items[lines->count - 1], size.height - 1, size.width);
}
