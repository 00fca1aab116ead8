// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker polls for a session, whether or not its process runs. It may be on any CPU: the visits
 * are cross-calls, so a real-time task on a box's reader cannot hold them up.
 *
 * The poller's lock covers its meters. A CPU cannot leave without taking it, so a reader stays
 * online while it is held, and a visit does not need the hotplug lock.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/ktime.h>
#include <linux/workqueue.h>

#include "poller.h"
#include "topology.h"

/* A reader visits so many boxes, and then takes its interrupts again. */
#define VISITS_PER_CALL 4

struct sep_poller {
	struct mutex lock; /* see above */
	struct list_head *meters;
	struct hlist_node hotplug;
	struct workqueue_struct *workqueue;
	struct delayed_work work;
	bool running;
	ktime_t slept; /* the machine's time in suspend, as of the last visits */
	struct cpumask online;

	/* The visits at hand */
	enum sep_visit visit;
	struct cpumask called;
	struct sep_meter *queues[]; /* by CPU */
};

/* With no session there is no callback. */
static DEFINE_MUTEX(hotplug_lock);
static enum cpuhp_state hotplug_state;
static u32 hotplug_users;

static void poller_enqueue(struct sep_poller *poller, struct sep_meter *meter)
{
	if (meter->reader < 0)
		return;
	meter->next = poller->queues[meter->reader];
	poller->queues[meter->reader] = meter;
	cpumask_set_cpu(meter->reader, &poller->called);
}

static void reader_visit(void *data)
{
	struct sep_poller *poller = data;
	struct sep_meter **queue = &poller->queues[smp_processor_id()];
	u32 i;

	for (i = 0; *queue && i < VISITS_PER_CALL; i++) {
		sep_meter_visit(*queue, poller->visit);
		*queue = (*queue)->next;
	}
}

/* Counters lose their values in a suspend, and the monotonic clock does not show it. */
static void poller_check_sleep(struct sep_poller *poller)
{
	ktime_t slept = ktime_mono_to_any(0, TK_OFFS_BOOT);
	struct sep_meter *meter;

	if (slept == poller->slept)
		return;
	poller->slept = slept;
	list_for_each_entry(meter, poller->meters, link)
		sep_meter_spoil(meter);
}

/* Visits the queued meters, on all of their readers at once. */
static void poller_visit(struct sep_poller *poller, enum sep_visit visit)
{
	unsigned int cpu;

	poller_check_sleep(poller);
	poller->visit = visit;
	while (!cpumask_empty(&poller->called)) {
		on_each_cpu_mask(&poller->called, reader_visit, poller, true);
		for_each_cpu(cpu, &poller->called)
			if (!poller->queues[cpu])
				cpumask_clear_cpu(cpu, &poller->called);
		cond_resched();
	}
}

static void poller_visit_all(struct sep_poller *poller, enum sep_visit visit)
{
	struct sep_meter *meter;

	list_for_each_entry(meter, poller->meters, link) {
		if (meter->reader < 0)
			sep_meter_wait(meter);
		poller_enqueue(poller, meter);
	}
	poller_visit(poller, visit);
}

/*
 * Moves events off the counters that others have taken, and back onto those that they have left.
 * Where the rest are too few, the schedule stays and the events without a counter wait.
 */
static void poller_reschedule(struct sep_poller *poller)
{
	struct sep_meter *meter;

	list_for_each_entry(meter, poller->meters, link) {
		u32 culprit, counters = meter->box->unit.counters & ~meter->foreign;
		const struct sep_schedule *schedule;

		if (meter->box->type->free)
			continue;
		schedule = sep_duty_schedule(meter->duty, counters, &culprit);
		if (!IS_ERR(schedule) && schedule != meter->schedule) {
			meter->schedule = schedule;
			poller_enqueue(poller, meter);
		}
	}
	poller_visit(poller, SEP_VISIT_READ);
}

/* Follows up on visits, and sets the worker to wake when the next is due. */
static void poller_plan(struct sep_poller *poller)
{
	unsigned long now, soonest = MAX_JIFFY_OFFSET;
	struct sep_meter *meter;

	poller_reschedule(poller);
	now = jiffies;
	list_for_each_entry(meter, poller->meters, link) {
		unsigned long period = msecs_to_jiffies(sep_meter_poll_ms(meter));

		meter->polled = period && meter->reader >= 0;
		if (!meter->polled)
			continue;
		if (meter->fresh || time_after(meter->due, now + period))
			meter->due = now + period;
		meter->fresh = false;
		soonest = min(soonest, time_after(meter->due, now) ? meter->due - now : 0);
	}
	if (soonest != MAX_JIFFY_OFFSET)
		mod_delayed_work(poller->workqueue, &poller->work, soonest);
}

static void poller_work(struct work_struct *work)
{
	struct sep_poller *poller = container_of(work, struct sep_poller, work.work);
	struct sep_meter *meter;
	unsigned long now;

	mutex_lock(&poller->lock);
	now = jiffies;
	if (poller->running) {
		list_for_each_entry(meter, poller->meters, link)
			if (meter->polled && time_after_eq(now, meter->due))
				poller_enqueue(poller, meter);
		poller_visit(poller, SEP_VISIT_POLL);
		poller_plan(poller);
	}
	mutex_unlock(&poller->lock);
}

static int poller_choose(const struct sep_poller *poller, const struct sep_meter *meter)
{
	return sep_reader_choose(meter->box->cpu, meter->box->type->scope, &poller->online);
}

static int poller_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct sep_poller *poller = container_of(node, struct sep_poller, hotplug);
	struct sep_meter *meter;

	mutex_lock(&poller->lock);
	cpumask_set_cpu(cpu, &poller->online);
	list_for_each_entry(meter, poller->meters, link) {
		bool returns = meter->reader < 0;

		if (!sep_cpus_share(meter->box->cpu, cpu, meter->box->type->scope))
			continue;
		meter->reader = poller_choose(poller, meter);
		if (returns && poller->running) {
			sep_meter_wait(meter);
			poller_enqueue(poller, meter);
		}
	}
	if (poller->running) {
		poller_visit(poller, SEP_VISIT_READ);
		poller_plan(poller);
	}
	mutex_unlock(&poller->lock);
	return 0;
}

/* The last CPU of a box puts its registers back, since the session may end before one returns. */
static int poller_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct sep_poller *poller = container_of(node, struct sep_poller, hotplug);
	struct sep_meter *meter;

	mutex_lock(&poller->lock);
	cpumask_clear_cpu(cpu, &poller->online);
	list_for_each_entry(meter, poller->meters, link) {
		int heir;

		if (meter->reader != cpu)
			continue;
		heir = poller_choose(poller, meter);
		if (heir < 0 && poller->running)
			poller_enqueue(poller, meter);
		meter->reader = heir;
	}
	poller_visit(poller, SEP_VISIT_LEAVE);
	mutex_unlock(&poller->lock);
	return 0;
}

static int hotplug_get(void)
{
	int state = 0;

	mutex_lock(&hotplug_lock);
	if (!hotplug_users)
		state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "sep/uncore:online",
						poller_cpu_online, poller_cpu_offline);
	if (state > 0)
		hotplug_state = state;
	if (state >= 0)
		hotplug_users++;
	mutex_unlock(&hotplug_lock);
	return min(state, 0);
}

static void hotplug_put(void)
{
	mutex_lock(&hotplug_lock);
	if (!--hotplug_users)
		cpuhp_remove_multi_state(hotplug_state);
	mutex_unlock(&hotplug_lock);
}

static int poller_survey(struct sep_poller *poller)
{
	struct sep_meter *meter, *next;
	int err = cpuhp_state_add_instance_nocalls(hotplug_state, &poller->hotplug);

	if (err)
		return err;
	/* No callback runs meanwhile, so they go on from a true mask. */
	cpus_read_lock();
	cpumask_copy(&poller->online, cpu_online_mask);
	list_for_each_entry(meter, poller->meters, link) {
		meter->reader = poller_choose(poller, meter);
		if (!meter->box->type->free)
			poller_enqueue(poller, meter);
	}
	poller_visit(poller, SEP_VISIT_SURVEY);
	list_for_each_entry_safe(meter, next, poller->meters, link) {
		if (!sep_meter_is_alive(meter)) {
			list_del(&meter->link);
			sep_meter_destroy(meter);
		}
	}
	cpus_read_unlock();
	return 0;
}

struct sep_poller *sep_poller_create(struct list_head *meters)
{
	struct sep_poller *poller;
	int err = -ENOMEM;

	poller = kvzalloc(struct_size(poller, queues, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!poller)
		return ERR_PTR(-ENOMEM);
	mutex_init(&poller->lock);
	INIT_DELAYED_WORK(&poller->work, poller_work);
	poller->meters = meters;
	poller->workqueue =
		alloc_workqueue("sep_uncore", WQ_UNBOUND | WQ_HIGHPRI | WQ_FREEZABLE, 0);
	if (!poller->workqueue)
		goto free;
	err = hotplug_get();
	if (err)
		goto destroy_workqueue;
	err = poller_survey(poller);
	if (err)
		goto put_hotplug;
	return poller;

put_hotplug:
	hotplug_put();
destroy_workqueue:
	destroy_workqueue(poller->workqueue);
free:
	kvfree(poller);
	return ERR_PTR(err);
}

void sep_poller_start(struct sep_poller *poller)
{
	mutex_lock(&poller->lock);
	poller->running = true;
	poller_visit_all(poller, SEP_VISIT_READ);
	poller_plan(poller);
	mutex_unlock(&poller->lock);
}

void sep_poller_read(struct sep_poller *poller, struct sep_reading *readings)
{
	struct sep_meter *meter;

	mutex_lock(&poller->lock);
	if (poller->running) {
		poller_visit_all(poller, SEP_VISIT_READ);
		poller_plan(poller);
	}
	list_for_each_entry(meter, poller->meters, link) {
		sep_meter_report(meter, readings);
		readings += meter->duty->nr_jobs;
	}
	mutex_unlock(&poller->lock);
}

/* Once running is clear, nothing touches a register or queues the work again. */
void sep_poller_stop(struct sep_poller *poller)
{
	mutex_lock(&poller->lock);
	if (poller->running)
		poller_visit_all(poller, SEP_VISIT_LEAVE);
	poller->running = false;
	mutex_unlock(&poller->lock);

	cancel_delayed_work_sync(&poller->work);
	cpuhp_state_remove_instance_nocalls(hotplug_state, &poller->hotplug);
	hotplug_put();
	destroy_workqueue(poller->workqueue);
}

void sep_poller_destroy(struct sep_poller *poller)
{
	mutex_destroy(&poller->lock);
	kvfree(poller);
}
