/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_SESSION_H
#define SEP_SESSION_H

#include <linux/mutex.h>

#include "area.h"
#include "count/counting.h"
#include "names.h"
#include "vigil.h"

enum sep_session_state {
	SEP_SESSION_NEW,
	SEP_SESSION_CONFIGURED,
	SEP_SESSION_STARTED,
	SEP_SESSION_STOPPED,
};

struct sep_session {
	struct mutex lock; /* for each change of state */
	enum sep_session_state state;
	wait_queue_head_t readers;
	struct sep_opener opener;
	struct sep_vigil vigil; /* over the process that configured it */

	/* From the configuration to the release. A session that counts has nothing below this. */
	struct sep_counting *counting;

	/*
	 * From the configuration to the release. They are used without the lock, which mmap could
	 * not take: its holder may be waiting for the address space that mmap has locked.
	 */
	struct sep_plan *plan;
	struct sep_area *area;
	struct sep_names names;

	/* From the configuration to the stop. */
	struct sep_sampling *sampling;
	struct sep_hooks *hooks;
	struct sep_switches *switches; /* NULL unless they were asked for */

	struct sep_event_times times; /* as they were at the stop */
};

struct sep_session *sep_session_create(void);
void sep_session_destroy(struct sep_session *session);

int sep_session_configure(struct sep_session *session, struct sep_config *config);
int sep_session_configure_counting(struct sep_session *session, struct sep_count_config *config);
int sep_session_read_counts(struct sep_session *session, const struct sep_count_read *request);
int sep_session_times(struct sep_session *session, struct sep_event_times *times);
int sep_session_flush(struct sep_session *session);
int sep_session_start(struct sep_session *session);
int sep_session_stop(struct sep_session *session);

static inline bool sep_session_has_rings(const struct sep_session *session)
{
	/* Pairs with the release in session_enter(): plan, area and names are there. */
	return smp_load_acquire(&session->state) != SEP_SESSION_NEW && !session->counting;
}

#endif
