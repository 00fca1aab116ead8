// SPDX-License-Identifier: GPL-2.0-only
/* The life of a session: what it acquires, in what order, and how all of it is given back. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "hooks.h"
#include "pmu/source.h"
#include "sampling.h"
#include "session.h"
#include "switches.h"

/* Each adds hooks to every fork and mmap, and may have its own share of every CPU. */
#define MAX_SESSIONS 4

/* Each may add a hook to every context switch, and timers that read the hardware. */
#define MAX_COUNTING_SESSIONS 8

static atomic_t sessions_in_use;
static atomic_t counting_sessions_in_use;

struct sep_session *sep_session_create(void)
{
	struct sep_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);

	if (!session)
		return NULL;
	mutex_init(&session->lock);
	init_waitqueue_head(&session->readers);
	sep_opener_init(&session->opener);
	return session;
}

static void session_abandon(struct sep_vigil *vigil)
{
	sep_session_stop(container_of(vigil, struct sep_session, vigil));
}

static void session_enter(struct sep_session *session, enum sep_session_state state)
{
	if (state == SEP_SESSION_CONFIGURED)
		sep_vigil_begin(&session->vigil, session_abandon);
	/* Pairs with the acquire in sep_session_has_rings(). */
	smp_store_release(&session->state, state);
}

/* Takes the hardware and hooks into the kernel. */
static int session_attach(struct sep_session *session, struct sep_config *config)
{
	struct sep_sampling *sampling = NULL;
	struct sep_switches *switches = NULL;
	struct sep_hooks *hooks;
	int err;

	if (session->plan->source) {
		sampling = sep_sampling_create(session->plan, session->area, config);
		if (IS_ERR(sampling))
			return PTR_ERR(sampling);
	}
	hooks = sep_hooks_create(session->plan->targets, session->area, &session->names, config);
	err = PTR_ERR_OR_ZERO(hooks);
	if (err)
		goto destroy_sampling;
	if (session->plan->switch_ring_size) {
		switches = sep_switches_create(session->plan, session->area, config);
		err = PTR_ERR_OR_ZERO(switches);
		if (err)
			goto destroy_hooks;
	}
	session->sampling = sampling;
	session->hooks = hooks;
	session->switches = switches;
	return 0;

destroy_hooks:
	sep_hooks_destroy(hooks);
destroy_sampling:
	if (sampling)
		sep_sampling_destroy(sampling);
	return err;
}

/*
 * The one way out, for a clean stop and for kill -9 alike. It cannot fail or be interrupted, and
 * needs nothing of the calling task, which may have lost its memory and its files already.
 * Sampling and switches end first, so that neither outlives the records that name it.
 */
static void session_detach(struct sep_session *session)
{
	if (session->sampling) {
		sep_sampling_times(session->sampling, &session->times);
		sep_sampling_destroy(session->sampling);
	}
	if (session->switches)
		sep_switches_destroy(session->switches);
	sep_hooks_destroy(session->hooks);
	sep_area_flush(session->area);
	session->sampling = NULL;
	session->hooks = NULL;
	session->switches = NULL;
}

static int session_build(struct sep_session *session, struct sep_config *config)
{
	int err;

	session->plan = sep_plan_create(config, &session->opener);
	if (IS_ERR(session->plan))
		return PTR_ERR(session->plan);
	session->area = sep_area_create(session->plan, &session->readers, config);
	err = PTR_ERR_OR_ZERO(session->area);
	if (err)
		goto destroy_plan;
	err = sep_names_init(&session->names, &session->opener, session->plan->data_mappings);
	if (err)
		goto destroy_area;
	err = session_attach(session, config);
	if (err)
		goto free_names;
	config->map_size = session->area->size;
	return 0;

free_names:
	sep_names_free(&session->names);
destroy_area:
	sep_area_destroy(session->area);
destroy_plan:
	sep_plan_destroy(session->plan);
	return err;
}

static int session_configure(struct sep_session *session, struct sep_config *config)
{
	int err;

	if (session->state != SEP_SESSION_NEW)
		return -EBADFD;
	if (sep_is_locked_down())
		return sep_refuse(config, -EPERM, SEP_REFUSAL_LOCKDOWN, 0);
	if (!atomic_add_unless(&sessions_in_use, 1, MAX_SESSIONS))
		return sep_refuse(config, -EUSERS, SEP_REFUSAL_SESSIONS, MAX_SESSIONS);
	err = session_build(session, config);
	if (err)
		atomic_dec(&sessions_in_use);
	else
		session_enter(session, SEP_SESSION_CONFIGURED);
	return err;
}

int sep_session_configure(struct sep_session *session, struct sep_config *config)
{
	int err;

	config->map_size = 0;
	config->refusal = SEP_REFUSAL_NONE;
	config->culprit = 0;
	memset(&config->holder, 0, sizeof(config->holder));

	mutex_lock(&session->lock);
	err = session_configure(session, config);
	mutex_unlock(&session->lock);
	return err;
}

static int session_configure_counting(struct sep_session *session, struct sep_count_config *config)
{
	struct sep_counting *counting;

	if (session->state != SEP_SESSION_NEW)
		return -EBADFD;
	if (sep_is_locked_down())
		return sep_refuse(config, -EPERM, SEP_REFUSAL_LOCKDOWN, 0);
	if (!atomic_add_unless(&counting_sessions_in_use, 1, MAX_COUNTING_SESSIONS))
		return sep_refuse(config, -EUSERS, SEP_REFUSAL_SESSIONS, MAX_COUNTING_SESSIONS);
	counting = sep_counting_create(config, &session->opener);
	if (IS_ERR(counting)) {
		atomic_dec(&counting_sessions_in_use);
		return PTR_ERR(counting);
	}
	session->counting = counting;
	session_enter(session, SEP_SESSION_CONFIGURED);
	return 0;
}

int sep_session_configure_counting(struct sep_session *session, struct sep_count_config *config)
{
	int err;

	memset_after(config, 0, flags);
	mutex_lock(&session->lock);
	err = session_configure_counting(session, config);
	mutex_unlock(&session->lock);
	return err;
}

int sep_session_read_counts(struct sep_session *session, const struct sep_count_read *request)
{
	struct sep_reading *readings;
	int err = mutex_lock_killable(&session->lock);

	if (err)
		return err;
	if (!session->counting)
		readings = ERR_PTR(-EBADFD);
	else if (request->reserved)
		readings = ERR_PTR(-EINVAL);
	else
		readings = sep_counting_read(session->counting, request->nr_readings);
	mutex_unlock(&session->lock);
	if (IS_ERR(readings))
		return PTR_ERR(readings);

	/* Unlocked: a fault on the caller's page may never end, and a stop must not wait. */
	if (copy_to_user(u64_to_user_ptr(request->readings), readings,
			 request->nr_readings * sizeof(*readings)))
		err = -EFAULT;
	kvfree(readings);
	return err;
}

int sep_session_times(struct sep_session *session, struct sep_event_times *times)
{
	mutex_lock(&session->lock);
	if (session->sampling)
		sep_sampling_times(session->sampling, times);
	else
		*times = session->times;
	mutex_unlock(&session->lock);
	return 0;
}

int sep_session_flush(struct sep_session *session)
{
	if (!session->plan->source || !session->plan->source->flush)
		return 0;
	mutex_lock(&session->lock);
	if (session->sampling)
		session->plan->source->flush();
	mutex_unlock(&session->lock);
	return 0;
}

int sep_session_start(struct sep_session *session)
{
	int err = -EBADFD;

	mutex_lock(&session->lock);
	if (session->state == SEP_SESSION_CONFIGURED) {
		if (session->counting)
			sep_counting_start(session->counting);
		else if (session->sampling)
			sep_sampling_start(session->sampling);
		if (session->switches)
			sep_switches_start(session->switches);
		session_enter(session, SEP_SESSION_STARTED);
		err = 0;
	}
	mutex_unlock(&session->lock);
	return err;
}

int sep_session_stop(struct sep_session *session)
{
	int err = -EBADFD;

	mutex_lock(&session->lock);
	if (session->state == SEP_SESSION_CONFIGURED || session->state == SEP_SESSION_STARTED) {
		if (session->counting)
			sep_counting_stop(session->counting);
		else
			session_detach(session);
		session_enter(session, SEP_SESSION_STOPPED);
		err = 0;
	}
	mutex_unlock(&session->lock);
	return err;
}

void sep_session_destroy(struct sep_session *session)
{
	sep_vigil_end(&session->vigil);
	sep_session_stop(session);
	if (session->counting) {
		sep_counting_destroy(session->counting);
		atomic_dec(&counting_sessions_in_use);
	} else if (session->state != SEP_SESSION_NEW) {
		sep_names_free(&session->names);
		sep_area_destroy(session->area);
		sep_plan_destroy(session->plan);
		atomic_dec(&sessions_in_use);
	}
	sep_opener_release(&session->opener);
	mutex_destroy(&session->lock);
	kfree(session);
}
