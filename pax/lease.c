// SPDX-License-Identifier: GPL-2.0-only
/* The table of leases, one for each resource. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "internal.h"

struct pax_lease {
	enum pax_holder_kind kind;
	bool watchdog_paused;
	struct pid *pid;
	kuid_t uid;
	time64_t since_s;
	char command[TASK_COMM_LEN];
};

static DEFINE_MUTEX(leases_lock);
static struct pax_lease leases[PAX_RESOURCES];

static void lease_describe(const struct pax_lease *lease, struct pax_holder *holder)
{
	memset(holder, 0, sizeof(*holder));
	if (lease->kind == PAX_HOLDER_NONE)
		return;
	holder->kind = lease->kind;
	holder->flags = lease->watchdog_paused ? PAX_HOLDER_WATCHDOG_PAUSED : 0;
	holder->pid = pid_vnr(lease->pid);
	holder->uid = from_kuid_munged(current_user_ns(), lease->uid);
	holder->since_s = lease->since_s;
	strscpy(holder->command, lease->command, sizeof(holder->command));
}

static int lease_take(enum pax_resource resource, enum pax_holder_kind kind,
		      struct pax_holder *holder)
{
	struct pax_lease *lease = &leases[resource];
	int err;

	if (lease->kind != PAX_HOLDER_NONE) {
		lease_describe(lease, holder);
		return -EBUSY;
	}
	err = resource == PAX_RESOURCE_CORE ? pax_core_claim(&lease->watchdog_paused) : 0;
	if (err) {
		if (err == -EBUSY)
			holder->kind = PAX_HOLDER_KERNEL;
		return err;
	}
	lease->kind = kind;
	lease->pid = get_pid(task_tgid(current));
	lease->uid = current_uid();
	lease->since_s = ktime_get_real_seconds();
	get_task_comm(lease->command, current);
	lease_describe(lease, holder);
	return 0;
}

struct pax_lease *pax_lease_acquire(enum pax_resource resource, enum pax_holder_kind kind,
				    struct pax_holder *holder)
{
	int err;

	memset(holder, 0, sizeof(*holder));
	err = mutex_lock_killable(&leases_lock);
	if (err)
		return ERR_PTR(err);
	err = lease_take(resource, kind, holder);
	mutex_unlock(&leases_lock);
	return err ? ERR_PTR(err) : &leases[resource];
}
EXPORT_SYMBOL_GPL(pax_lease_acquire);

void pax_lease_release(struct pax_lease *lease)
{
	mutex_lock(&leases_lock);
	if (lease == &leases[PAX_RESOURCE_CORE])
		pax_core_unclaim();
	put_pid(lease->pid);
	memset(lease, 0, sizeof(*lease));
	mutex_unlock(&leases_lock);
}
EXPORT_SYMBOL_GPL(pax_lease_release);

int pax_lease_query(enum pax_resource resource, struct pax_holder *holder)
{
	int err = mutex_lock_killable(&leases_lock);

	if (err)
		return err;
	lease_describe(&leases[resource], holder);
	mutex_unlock(&leases_lock);
	return 0;
}
