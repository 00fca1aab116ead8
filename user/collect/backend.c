// SPDX-License-Identifier: MIT
#include "collect/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "collect/driver_events.h"
#include "collect/driver_precise.h"
#include "collect/driver_setup.h"
#include "collect/driver_source.h"
#include "collect/lacks.h"
#include "util/device.h"
#include "util/limits.h"
#include "util/parse.h"
#include "util/text.h"

#define EVENTS_NAMED_MAX 10
#define NO_PMU "no PMU is available"
#define OTHER_RELEASE "the loaded driver belongs to another release of sep"
#define PER_USER_NOTE \
	"The driver is in per-user mode: the kernel, other users' processes and setuid programs are left out."

static const char *const kvm_modules[] = { "/sys/module/kvm_intel", "/sys/module/kvm_amd" };

bool kvm_has(const char *file)
{
	for (size_t i = 0; i < ARRAY_SIZE(kvm_modules); i++) {
		CLEANUP_FREE char *path = xasprintf("%s/%s", kvm_modules[i], file);
		CLEANUP_FREE char *value = read_first_line(path);

		if (value && value[0] && !strchr("0N", value[0]))
			return true;
	}
	return false;
}

static struct error *explain_info(int number)
{
	/* It knows no such request, or none of this size. */
	if (number == ENOTTY || number == EINVAL)
		return device_remedy_rebuild(error_system(number, OTHER_RELEASE ": SEP_IOC_INFO"));
	return error_remedy(error_kernel(number, "cannot query " SEP_DEVICE ": SEP_IOC_INFO"),
			    number == EACCES || number == EPERM ?
				    "A container or a security policy may forbid it." :
				    "The kernel's log may say more: sudo dmesg");
}

struct error *driver_query(int fd, struct sep_info *info)
{
	if (ioctl(fd, SEP_IOC_INFO, info))
		return explain_info(errno);
	if (info->abi_version != SEP_ABI_VERSION)
		return device_remedy_rebuild(error_create(OTHER_RELEASE
							  ": its ABI is version %u, not %u",
							  info->abi_version, SEP_ABI_VERSION));
	info->driver_version[sizeof(info->driver_version) - 1] = 0;
	info->pmu_name[sizeof(info->pmu_name) - 1] = 0;
	if (info->features & SEP_FEATURE_CORE_TYPES)
		info->pmu_state = SEP_PMU_USABLE;
	return NULL;
}

struct error *driver_open(struct sep_info *info, int *fd)
{
	return device_open(SEP_DEVICE, O_RDWR, fd) ?: driver_query(*fd, info);
}

static struct error *explain_no_pmu(const struct sep_info *info, const struct event *event)
{
	if (event->precise && !info->pmu_fault)
		return lack_of_precision(event->name);
	if (info->pmu_fault)
		return error_remedy(
			error_create("cannot sample %s: %s", event->name,
				     driver_pmu_fault(info->pmu_fault)),
			"Sample time with -e cpu-clock, or check the PMU's settings in the hypervisor or the firmware.");
	return error_remedy(error_create("cannot count %s: this machine has no PMU", event->name),
			    "Sample time with -e cpu-clock, or give the virtual machine a PMU.");
}

/* *perf_may is false after an error that perf would not mend. */
static struct error *driver_choose(const struct sep_info *info, const struct source_config *config,
				   enum sep_source *kind, bool *perf_may)
{
	bool absent = info->pmu_state == SEP_PMU_ABSENT, timer = absent;
	const struct event *end = config->events + config->event_count;
	struct error *error = NULL;

	if (absent && (config->branches || config->stacks == SOURCE_STACKS_CALLS)) {
		*perf_may = false;
		return lack_of_branches(config->stacks);
	}
	for (const struct event *event = config->events; event < end; event++) {
		timer |= event->kind == EVENT_CLOCK;
		if (absent && event->kind == EVENT_HARDWARE && !event->is_cycles) {
			*perf_may = false;
			return explain_no_pmu(info, event);
		}
	}
	*kind = timer ? SEP_SOURCE_TIMER : SEP_SOURCE_PMU;
	if (timer && config->event_count > 1 && info->pmu_fault) {
		/* perf has no better PMU, and the kernel may not survive one that faults. */
		*perf_may = false;
		return error_remedy(error_create("%s, and the timer samples only one event",
						 driver_pmu_fault(info->pmu_fault)),
				    "Record them one at a time.");
	}
	if (timer && config->event_count > 1)
		return error_remedy(error_create("the driver's timer cannot share a session with "
						 "other events"),
				    "Record them one at a time, or try --backend perf.");
	if (timer)
		return NULL;
	if (info->pmu_state != SEP_PMU_USABLE)
		return driver_explain_pmu(info->pmu_state);
	for (const struct event *event = config->events; !error && event < end; event++)
		error = driver_event_check(event);
	return error;
}

static bool refusal_leaves_perf(const struct sep_config *session)
{
	if (session->refusal == SEP_REFUSAL_HELD)
		return session->holder.kind == PAX_HOLDER_KERNEL;
	if (driver_precise_leaves_perf(session))
		return true;
	if (session->refusal == SEP_REFUSAL_PER_USER || session->refusal == SEP_REFUSAL_HIDDEN)
		return true;
	return session->refusal == SEP_REFUSAL_NO_PMU || session->refusal == SEP_REFUSAL_EVENT ||
	       session->refusal == SEP_REFUSAL_HOOKS || session->refusal == SEP_REFUSAL_TURNS;
}

static struct error *backend_open_driver(struct backend *backend, enum backend_choice choice,
					 const struct source_config *config,
					 const struct event_list *events, bool *perf_may)
{
	enum sep_source kind = SEP_SOURCE_NONE;
	struct sep_info info = { 0 };
	struct sep_config session;
	CLEANUP_CLOSE int fd = -1;
	struct error *error = driver_open(&info, &fd);

	*perf_may = true;
	if (!error)
		error = driver_choose(&info, config, &kind, perf_may);
	for (size_t i = 0; !error && i < events->count; i++) {
		error = event_check_cpus(&events->items[i], config->cpus, config->cpu_count);
		*perf_may = !error;
	}
	if (error)
		return error;
	if (choice == BACKEND_AUTO && kind == SEP_SOURCE_PMU &&
	    kvm_has("parameters/enable_mediated_pmu"))
		return error_remedy(error_create("KVM's mediated PMU is on"),
				    "Use --backend driver only while no guest has a PMU.");

	error = driver_configure(fd, &info, kind, config, &session);
	if (error && session.refusal == SEP_REFUSAL_BROKEN_PMU) {
		error_destroy(error);
		driver_disown_pmu(&info, session.culprit);
		error = driver_choose(&info, config, &kind, perf_may) ?:
				driver_configure(fd, &info, kind, config, &session);
	}
	*perf_may = error && refusal_leaves_perf(&session) && !info.pmu_fault;
	if (!error)
		error = driver_source_create(fd, &session, &backend->source);
	if (error)
		return error;
	fd = -1;
	if (info.features & SEP_FEATURE_PER_USER) {
		backend->source->user_only = true;
		backend->source->note = PER_USER_NOTE;
	}
	backend->is_driver = true;
	backend->info = info;
	return NULL;
}

struct error *errors_join(struct error *perf, const struct error *driver)
{
	struct error *both = error_create("%s, and through perf: %s", driver->cause, perf->cause);

	both->status = perf->status;
	if (driver->remedy && perf->remedy)
		error_remedy(both, "For the driver: %s%s For perf: %s", driver->remedy,
			     driver->remedy[strlen(driver->remedy) - 1] == '.' ? "" : " ...",
			     perf->remedy);
	else if (driver->remedy || perf->remedy)
		error_remedy(both, "%s", perf->remedy ? perf->remedy : driver->remedy);
	error_destroy(perf);
	return both;
}

struct error *backend_open(struct backend *backend, enum backend_choice choice,
			   const struct source_config *config, struct event_list *events)
{
	struct error *error = branches_check_events(config);
	bool perf_may = true;

	*backend = (struct backend){ 0 };
	if (error)
		return error;
	if (choice != BACKEND_PERF)
		error = backend_open_driver(backend, choice, config, events, &perf_may);
	if (error && (choice == BACKEND_DRIVER || !perf_may))
		return error;
	if (!backend->source) {
		backend->why_not_driver = error;
		error = perf_source_create(config, &backend->source);
		if (error && backend->why_not_driver)
			return errors_join(error, backend->why_not_driver);
		if (error)
			return error;
	}
	vec_for_each(event, events) {
		backend->source->has_accesses |= event->access != EVENT_NO_ACCESS;
		if (event->access == EVENT_LOADS_AND_STORES)
			backend->source->sifted_events |= 1U << (event - events->items);
		if (backend->source->is_timer && event->kind == EVENT_HARDWARE) {
			event_use_clock(event);
			backend->timer_stands_in = true;
		}
		if (backend->source->user_only && event->kernel)
			event_use_user_mode(event);
	}
	return NULL;
}

void backend_close(struct backend *backend)
{
	if (backend->source)
		backend->source->ops->destroy(TAKE(backend->source));
	error_destroy(TAKE(backend->why_not_driver));
}

static void note_write(struct trace_writer *writer, const char *text, const char *remedy)
{
	trace_write_note(writer, &(struct trace_note){ TRACE_NOTE_FALLBACK, text, remedy });
}

/* The source's own note without its full stop, or NULL. The caller frees it. */
static char *source_note(const struct source *source)
{
	size_t length = source->note ? strlen(source->note) : 0;

	if (!length)
		return NULL;
	return xasprintf("%.*s", (int)(length - (source->note[length - 1] == '.')), source->note);
}

void backend_write_notes(const struct backend *backend, struct trace_writer *writer)
{
	const struct error *why = backend->why_not_driver;
	CLEANUP_FREE char *note = source_note(backend->source);

	if (why) {
		CLEANUP_FREE char *text = xasprintf("recorded through perf, since %s", why->cause);

		note_write(writer, text, why->remedy);
	}
	if (backend->timer_stands_in && backend->is_driver) {
		CLEANUP_FREE char *text = xasprintf(
			"a timer stands in for cycles, since %s; it is blind where interrupts are off",
			backend->info.pmu_fault ? driver_pmu_fault(backend->info.pmu_fault) :
						  NO_PMU);

		note_write(writer, text, NULL);
	}
	if (note)
		note_write(writer, note, NULL);
}

static char *events_describe(const struct event_list *events)
{
	size_t count = events->count > EVENTS_NAMED_MAX ? 1 : events->count;
	char *text = xstrdup("");

	for (size_t i = 0; i < count; i++) {
		const struct event *event = &events->items[i];
		CLEANUP_FREE char *before = text;
		const char *comma = i ? ", " : "";

		if (event->period)
			text = xasprintf("%s%s%s every %s%s", before, comma, event->name,
					 text_count(event->period).text,
					 event->kind == EVENT_CLOCK ? " ns" : "");
		else
			text = xasprintf("%s%s%s at %s Hz", before, comma, event->name,
					 text_count(event->frequency_hz).text);
	}
	if (count < events->count) {
		CLEANUP_FREE char *first = text;

		text = xasprintf("%s and %zu more events", first, events->count - count);
	}
	return text;
}

void backend_announce(const struct backend *backend, const struct event_list *events, bool quiet)
{
	const struct error *why = backend->why_not_driver;
	const struct source *source = backend->source;
	CLEANUP_FREE char *what = events_describe(events);

	if (why && why->number == EACCES && why->remedy)
		notice("sampling %s through perf, since %s. %s", what, why->cause, why->remedy);
	else if (why)
		notice("sampling %s through perf, since %s.", what, why->cause);
	else if (backend->timer_stands_in && backend->info.pmu_fault)
		notice("sampling %s with the driver's timer, since %s.", what,
		       driver_pmu_fault(backend->info.pmu_fault));
	else if (backend->is_driver && backend->timer_stands_in)
		notice("sampling %s with the driver's timer, since " NO_PMU " for cycles.", what);
	else if (!quiet && backend->is_driver)
		notice("sampling %s with the driver%s.", what, source->is_timer ? "'s timer" : "");
	else if (!quiet)
		notice("sampling %s through perf.", what);

	if (source->note)
		notice("%s", source->note);
	/* Each virtual machine holds a reference to KVM's module. */
	if (backend->is_driver && !source->is_timer && kvm_has("refcnt"))
		notice("the counters of this host's virtual machines stop while sep holds the PMU.");
}
