// SPDX-License-Identifier: MIT
/* A 32-bit program with no C library, which makes system calls through its vDSO. */
#define AT_SYSINFO 32
#define CALL_EXIT 1
#define CALL_GETPID 20
#define CALLS 50000

void begin(const unsigned long *stack);

__asm__(".globl _start\n"
	"_start: push %esp\n"
	"call begin\n");

static void call_through(unsigned long entry, long number)
{
	__asm__ volatile("call *%1" : "+a"(number) : "S"(entry), "b"(0) : "memory");
}

/* The stack has the count of arguments, those, the environment, and then the auxiliary vector. */
void begin(const unsigned long *stack)
{
	const unsigned long *word = stack + stack[0] + 2;

	while (*word++)
		continue;
	while (word[0] != AT_SYSINFO)
		word += 2;
	for (int i = 0; i < CALLS; i++)
		call_through(word[1], CALL_GETPID);
	call_through(word[1], CALL_EXIT);
}
