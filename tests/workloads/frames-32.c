// SPDX-License-Identifier: MIT
/*
 * A 32-bit program with no C library. It spends 20 million instructions in leaf() under each of
 * outer(), and handlers with either kind of signal frame that interrupt trapped().
 */
#define CALL_EXIT 1
#define CALL_RT_SIGACTION 174
#define SIGNAL_TRAP 5
#define WITH_DETAILS 4

struct action {
	void (*handler)(void);
	unsigned long flags;
	void (*restorer)(void);
	unsigned int mask[2];
};

static void system_call(long number, long first, const void *second)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(0), "S"(8)
			 : "memory");
}

static void leaf(void)
{
	unsigned int turns = 10000000;

	__asm__ volatile("1: sub $1, %0; jnz 1b" : "+r"(turns) : : "cc");
}

static void outer(void)
{
	leaf();
}

static void plain_handler(void)
{
	leaf();
}

static void detailed_handler(void)
{
	leaf();
}

static void trapped(const struct action *action)
{
	system_call(CALL_RT_SIGACTION, SIGNAL_TRAP, action);
	__asm__ volatile("int3; nop");
}

void begin(void) __asm__("_start");

void begin(void)
{
	static const struct action plain = { .handler = plain_handler };
	static const struct action detailed = { .handler = detailed_handler,
						.flags = WITH_DETAILS };

	outer();
	trapped(&plain);
	trapped(&detailed);
	system_call(CALL_EXIT, 0, 0);
}
