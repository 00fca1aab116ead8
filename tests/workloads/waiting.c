// SPDX-License-Identifier: MIT
/*
 * waiting CASE: threads that wait in known places. Most cases print for how many nanoseconds, by
 * their own clock.
 *
 *	sleep		10 sleeps of 30 ms in nap()
 *	convoy		4 threads each hold one lock 5 times for 10 ms, and wait for it in queue_up()
 *	compete		3 threads on one CPU each work for 100 ms in compete()
 *	woken		a thread of the lowest priority is woken in doze() beside one that works on
 *	deadlock	2 threads never leave embrace(); makes the file "stuck"
 *	flood		2 threads on one CPU take 10,000 turns each, under 900 callers
 *	overflow	stops its parent, floods, and only then ends a wait in doze()
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

#define MS UINT64_C(1000000)
#define THREADS_MAX 4

static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t barrier;
static sem_t alarm_bell;
static int turns[2][2]; /* pipes */
static atomic_uint_least64_t waited_ns, woken_ns;
static atomic_uint arrivals;
static atomic_bool is_over;
static unsigned int volleys;

static uint64_t now_ns(clockid_t clock)
{
	struct timespec now;

	CHECK(!clock_gettime(clock, &now));
	return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

static void sleep_ms(long ms)
{
	CHECK(!nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * (long)MS }, NULL));
}

static void work_ms(uint64_t ms)
{
	uint64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * MS;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		spin(100000);
}

static void cpu_keep(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	CHECK(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static void threads_run(unsigned int count, void *(*function)(void *))
{
	pthread_t threads[THREADS_MAX];

	CHECK(!pthread_barrier_init(&barrier, NULL, count));
	for (unsigned int i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, function, NULL));
	for (unsigned int i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

static NAMED void nap(void)
{
	uint64_t start_ns = now_ns(CLOCK_MONOTONIC);

	sleep_ms(30);
	waited_ns += now_ns(CLOCK_MONOTONIC) - start_ns;
}

static void case_sleep(void)
{
	for (int i = 0; i < 10; i++)
		nap();
}

static NAMED void queue_up(void)
{
	uint64_t start_ns = now_ns(CLOCK_MONOTONIC);

	CHECK(!pthread_mutex_lock(&locks[0]));
	waited_ns += now_ns(CLOCK_MONOTONIC) - start_ns;
}

static NAMED void hold(void)
{
	sleep_ms(10);
	CHECK(!pthread_mutex_unlock(&locks[0]));
}

static void *convoy_member(void *unused)
{
	for (int i = 0; i < 5; i++) {
		pthread_barrier_wait(&barrier);
		queue_up();
		hold();
	}
	return unused;
}

static void case_convoy(void)
{
	threads_run(4, convoy_member);
}

static NAMED void compete(void)
{
	uint64_t start_ns = now_ns(CLOCK_MONOTONIC) - now_ns(CLOCK_THREAD_CPUTIME_ID);

	work_ms(100);
	waited_ns += now_ns(CLOCK_MONOTONIC) - now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

static void *competitor(void *unused)
{
	pthread_barrier_wait(&barrier);
	compete();
	return unused;
}

static void case_compete(void)
{
	cpu_keep();
	threads_run(3, competitor);
}

static NAMED void doze(void)
{
	CHECK(!sem_wait(&alarm_bell));
}

/* Such a thread never takes the CPU from another as it is woken. */
static void *idler(void *unused)
{
	CHECK(!pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){ 0 }));
	for (int i = 0; i < 10; i++) {
		arrivals++;
		doze();
		waited_ns += now_ns(CLOCK_MONOTONIC) - woken_ns;
	}
	return unused;
}

static void case_woken(void)
{
	pthread_t thread;

	cpu_keep();
	CHECK(!pthread_create(&thread, NULL, idler, NULL));
	for (unsigned int i = 0; i < 10; i++) {
		while (arrivals <= i)
			sleep_ms(1);
		sleep_ms(20);
		woken_ns = now_ns(CLOCK_MONOTONIC);
		CHECK(!sem_post(&alarm_bell));
		work_ms(20);
	}
	CHECK(!pthread_join(thread, NULL));
}

static NAMED void *embrace(void *unused)
{
	unsigned int own = arrivals++;

	CHECK(!pthread_mutex_lock(&locks[own]));
	pthread_barrier_wait(&barrier);
	CHECK(!close(open("stuck", O_WRONLY | O_CREAT | O_CLOEXEC, 0644)));
	CHECK(!pthread_mutex_lock(&locks[!own]));
	return unused;
}

static void case_deadlock(void)
{
	threads_run(2, embrace);
}

/* Through its own system call, since the C library may have no frame pointers. */
static NAMED void turn_await(unsigned int own)
{
	char byte;
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(SYS_read), "D"(turns[own][0]), "S"(&byte), "d"(1)
			 : "rcx", "r11", "memory");
	CHECK(result == 1);
}

static NAMED void *volley(void *unused)
{
	unsigned int own = arrivals++;

	for (unsigned int i = 0; i < volleys; i++) {
		if (own)
			turn_await(own);
		CHECK(write(turns[!own][1], "", 1) == 1);
		if (!own)
			turn_await(own);
	}
	return unused;
}

/* NOLINTNEXTLINE(misc-no-recursion): a deep stack is its purpose. */
static NAMED void descend(unsigned int depth)
{
	if (depth)
		descend(depth - 1);
	else
		volley(NULL);
	keep_frame();
}

static void *deep_volley(void *unused)
{
	descend(900);
	return unused;
}

static void case_flood(void)
{
	cpu_keep();
	volleys = 10000;
	threads_run(2, deep_volley);
}

static void *dozer(void *unused)
{
	uint64_t start_ns = now_ns(CLOCK_MONOTONIC);

	arrivals++;
	doze();
	waited_ns = now_ns(CLOCK_MONOTONIC) - start_ns;
	while (!is_over)
		spin(100000);
	return unused;
}

static void case_overflow(void)
{
	pthread_t thread;

	cpu_keep();
	CHECK(!pthread_create(&thread, NULL, dozer, NULL));
	while (!arrivals)
		sleep_ms(1);
	arrivals = 0;
	sleep_ms(200);
	CHECK(!kill(getppid(), SIGSTOP));
	volleys = 3000;
	threads_run(2, volley);
	CHECK(!sem_post(&alarm_bell));
	while (!waited_ns)
		sleep_ms(1);
	CHECK(!kill(getppid(), SIGCONT));
	sleep_ms(1000);
	is_over = true;
	CHECK(!pthread_join(thread, NULL));
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "sleep", case_sleep },       { "convoy", case_convoy },
		{ "compete", case_compete },   { "woken", case_woken },
		{ "deadlock", case_deadlock }, { "flood", case_flood },
		{ "overflow", case_overflow },
	};

	CHECK(!pipe(turns[0]) && !pipe(turns[1]) && !sem_init(&alarm_bell, 0, 0));
	check_main(cases, ARRAY_SIZE(cases), argc, argv);
	printf("%" PRIu64 "\n", (uint64_t)waited_ns);
	return 0;
}
