// SPDX-License-Identifier: MIT
#include "collect/driver_precise.h"

#include "collect/lacks.h"
#include "events/events.h"

#define SAME_FIELD(type, field) \
	(offsetof(struct source_##type, field) == offsetof(struct sep_##type, field))
#define SAME_VALUE(name) ((int)SOURCE_##name == (int)SEP_##name)

/* NOLINTBEGIN(misc-redundant-expression): they are alike, and must stay so. */
_Static_assert(sizeof(struct source_access) == sizeof(struct sep_access) &&
		       SAME_FIELD(access, user_sp) && SAME_FIELD(access, latency) &&
		       SAME_FIELD(access, node) && SAME_FIELD(access, level) &&
		       SAME_FIELD(access, flags) && SOURCE_NO_NODE == SEP_NODE_UNKNOWN &&
		       SAME_VALUE(LEVEL_DRAM) && SAME_VALUE(LEVEL_BEYOND_L1) &&
		       SAME_VALUE(ACCESS_LOAD) && SAME_VALUE(ACCESS_STORE) &&
		       SAME_VALUE(ACCESS_REMOTE) && SAME_VALUE(ACCESS_CONTENDED) &&
		       SAME_VALUE(ACCESS_LOCKED) && SAME_VALUE(ACCESS_TLB_MISS),
	       "accesses are read in place");
_Static_assert(sizeof(struct source_branch) == sizeof(struct sep_branch) &&
		       SAME_FIELD(branch, to) && SAME_FIELD(branch, flags) &&
		       SAME_FIELD(branch, cycles) && SAME_VALUE(BRANCH_MISPREDICTED) &&
		       SAME_VALUE(BRANCH_PREDICTED),
	       "branches are read in place");
/* NOLINTEND(misc-redundant-expression) */

/* The first, or NULL. */
static const struct event *precise_event(const struct source_config *config)
{
	for (size_t i = 0; i < config->event_count; i++)
		if (config->events[i].precise)
			return &config->events[i];
	return NULL;
}

bool driver_precise_is_asked(const struct source_config *config)
{
	return precise_event(config) || config->branches || config->stacks == SOURCE_STACKS_CALLS;
}

void driver_precise_ask(struct sep_config *session, struct sep_event *events,
			const struct source_config *config)
{
	bool has_calls = config->stacks == SOURCE_STACKS_CALLS;
	uint32_t modes = config->branches;

	for (size_t i = 0; i < config->event_count; i++) {
		const struct event *event = &config->events[i];

		if (event->precise) {
			events[i].flags |= SEP_EVENT_PRECISE;
			session->flags |= SEP_CONFIG_BATCH;
		}
		if (event->access) {
			events[i].flags |= SEP_EVENT_ACCESS;
			session->flags |= SEP_CONFIG_DATA_MAPPINGS;
		}
		if (config->branches || has_calls)
			events[i].flags |= SEP_EVENT_BRANCHES;
		if (config->branches == SOURCE_BRANCHES_AS_EVENTS)
			modes |= (events[i].flags & SEP_EVENT_USER ? SOURCE_BRANCHES_USER : 0) |
				 (events[i].flags & SEP_EVENT_KERNEL ? SOURCE_BRANCHES_KERNEL : 0);
	}
	session->flags |= (modes & SOURCE_BRANCHES_USER ? SEP_CONFIG_USER_BRANCHES : 0) |
			  (modes & SOURCE_BRANCHES_KERNEL ? SEP_CONFIG_KERNEL_BRANCHES : 0) |
			  (has_calls ? SEP_CONFIG_STACKS | SEP_CONFIG_CALL_STACK : 0);
}

static struct error *state_explain(enum sep_precise_state state, const char *event)
{
	switch (state) {
	case SEP_PRECISE_ABSENT:
		return lack_of_precision(event);
	case SEP_PRECISE_ISOLATION:
		return error_remedy(
			error_create(
				"the driver cannot map a PEBS buffer safely under page-table isolation"),
			"Use --backend perf, which can.");
	case SEP_PRECISE_KVM:
		return error_remedy(
			error_create(
				"the driver's PEBS could write into a guest's memory while kvm_intel or another hypervisor's module is loaded"),
			"Use --backend perf, or unload the module: sudo rmmod kvm_intel");
	case SEP_PRECISE_IN_USE:
		return error_remedy(
			error_create("something else is using this CPU's precise sampling (%s)",
				     cpu_model_detect().vendor == CPU_VENDOR_AMD ? "IBS" : "PEBS"),
			"Stop the other profiler, or share it with --backend perf.");
	default:
		return error_remedy(error_create("the driver does not know this CPU's PEBS"),
				    "Try --backend perf.");
	}
}

struct error *driver_precise_explain(const struct sep_config *session,
				     const struct source_config *config)
{
	size_t culprit = session->culprit < config->event_count ? session->culprit : 0;

	switch (session->refusal) {
	case SEP_REFUSAL_PRECISE:
		return state_explain(session->culprit,
				     (precise_event(config) ?: config->events)->name);
	case SEP_REFUSAL_BRANCHES:
		if (cpu_model_detect().vendor == CPU_VENDOR_AMD)
			return lack_of_branches(config->stacks);
		return error_remedy(
			error_create(
				"the driver finds no branch records (LBR) that it knows on this CPU"),
			"Try --backend perf.");
	case SEP_REFUSAL_CALL_STACK:
		return lack_of_branches(SOURCE_STACKS_CALLS);
	case SEP_REFUSAL_NOT_PRECISE:
		return error_remedy(
			error_create("the driver cannot sample %s precisely on this CPU",
				     config->events[culprit].name),
			"Leave out :p, or try --backend perf.");
	default:
		return NULL;
	}
}

bool driver_precise_leaves_perf(const struct sep_config *session)
{
	if (session->refusal == SEP_REFUSAL_PRECISE)
		return session->culprit != SEP_PRECISE_ABSENT;
	if (session->refusal == SEP_REFUSAL_BRANCHES)
		return cpu_model_detect().vendor != CPU_VENDOR_AMD;
	return session->refusal == SEP_REFUSAL_NOT_PRECISE;
}

const char *driver_precise_end(uint64_t state)
{
	if (state == SEP_PRECISE_KVM)
		return "kvm_intel or another hypervisor's module was loaded, and PEBS could have written into a guest's memory";
	if (state == SEP_PRECISE_SHUTDOWN)
		return "the machine was about to restart";
	return "something else took the hardware";
}

/* Takes a part from what is left of a record, or gives NULL. */
static const void *part_take(const struct sep_sample *sample, size_t *offset, size_t size)
{
	size_t start = *offset;

	*offset += size;
	return *offset <= sample->header.size ? (const char *)sample + start : NULL;
}

bool driver_detail_read(const struct sep_sample *sample, size_t offset,
			struct source_detail *detail)
{
	uint16_t flags = sample->header.flags;
	const struct sep_branches *branches = NULL;
	const struct sep_origin *origin = NULL;

	if (flags & SEP_SAMPLE_ORIGIN)
		origin = part_take(sample, &offset, sizeof(*origin));
	if (flags & SEP_SAMPLE_ACCESS)
		detail->access = part_take(sample, &offset, sizeof(*detail->access));
	if (flags & SEP_SAMPLE_BRANCHES)
		branches = part_take(sample, &offset, sizeof(*branches));
	if (branches) {
		detail->branch_count = branches->count;
		detail->branches =
			part_take(sample, &offset, branches->count * sizeof(*detail->branches));
	}
	if (origin) {
		detail->is_late = true;
		detail->origin = origin->flags & SEP_ORIGIN_MOVED ? 0 : origin->ip;
	}
	return offset <= sample->header.size;
}
