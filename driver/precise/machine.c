// SPDX-License-Identifier: GPL-2.0-only
/* Finds what the CPU has for precise samples and branch records, and says why not. */
#include "../pmu/pmu.h"
#include "../pmu/source.h"
#include "branches.h"
#include "cores.h"
#include "guard.h"
#include "machine.h"

struct sep_precise sep_precise __ro_after_init;

void __init sep_precise_probe(void)
{
	if (sep_pmu.state == SEP_PMU_USABLE) {
		sep_cores_probe();
		sep_lbr_probe();
	}
	sep_pebs_probe(&sep_precise);
	sep_ibs_probe(&sep_precise);
}

enum sep_precise_state sep_precise_state(void)
{
	if (!sep_precise.engine)
		return boot_cpu_has(X86_FEATURE_PEBS) || boot_cpu_has(X86_FEATURE_IBS) ?
			       SEP_PRECISE_UNKNOWN :
			       SEP_PRECISE_ABSENT;
	return sep_precise.kind == SEP_PRECISE_IBS ? SEP_PRECISE_USABLE : sep_guard_verdict();
}

void sep_precise_describe(struct sep_info *info)
{
	info->features |= SEP_FEATURE_PRECISE;
	if (sep_lbr_model.has_call_stack)
		info->features |= SEP_FEATURE_CALL_STACK;
	info->precise_kind = sep_precise.kind;
	info->precise_state = sep_precise_state();
	info->branch_kind = sep_lbr_model.kind;
	info->branch_depth = sep_lbr_model.depth;
}

/* Whether the event's details are all that keeps this CPU from sampling it. */
static bool event_fails_by_details(const struct sep_event *event)
{
	struct sep_core_event core = SEP_CORE_EVENT(event);

	if (sep_pmu_can_count(&core))
		return false;
	core.flags &= ~SEP_EVENT_DETAILS;
	return sep_pmu_can_count(&core);
}

int sep_precise_check(const struct sep_plan *plan, struct sep_config *config)
{
	enum sep_precise_state state = sep_precise_state();
	u32 i;

	if (sep_pmu.state != SEP_PMU_USABLE)
		return sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_NO_PMU, 0);
	if (plan->details & SEP_EVENT_PRECISE && state != SEP_PRECISE_USABLE)
		return sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_PRECISE, state);
	if (plan->branches && !sep_lbr_model.kind)
		return sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_BRANCHES, 0);
	if (plan->branches & SEP_CONFIG_CALL_STACK && !sep_lbr_model.has_call_stack)
		return sep_refuse(config, -EOPNOTSUPP, SEP_REFUSAL_CALL_STACK, 0);
	for (i = 0; i < plan->nr_events; i++) {
		const struct sep_event *event = &plan->events[i];

		if (event_fails_by_details(event))
			return sep_refuse(config, -EINVAL, SEP_REFUSAL_NOT_PRECISE, i);
		if (event->flags & SEP_EVENT_PRECISE && event->period > sep_precise.max_period)
			return sep_refuse(config, -ERANGE, SEP_REFUSAL_PERIOD, i);
	}
	return sep_counters_source.check(plan, config);
}
