// SPDX-License-Identifier: MIT
#include "count/units.h"

#include "util/parse.h"

const char *unit_kind_name(enum sep_unit_kind kind)
{
	static const char *const names[SEP_UNIT_KINDS] = {
		[SEP_UNIT_CORE] = "core PMU",
		[SEP_UNIT_IMC] = "memory channel",
		[SEP_UNIT_CHA] = "cache slice",
		[SEP_UNIT_UPI] = "UPI link",
		[SEP_UNIT_DF] = "data fabric",
		[SEP_UNIT_UMC] = "memory channel",
		[SEP_UNIT_L3] = "L3 cache",
		[SEP_UNIT_CLIENT_IMC] = "memory controller",
		[SEP_UNIT_PACKAGE] = "package counter",
		[SEP_UNIT_CORE_IDLE] = "idle-state counter",
		[SEP_UNIT_CLOCKS] = "clock counter",
	};

	return kind < SEP_UNIT_KINDS ? names[kind] : "unit";
}

const char *unit_state_name(enum sep_unit_state state)
{
	if (state == SEP_UNIT_ABSENT)
		return "absent";
	return state == SEP_UNIT_OFFLINE ? "offline" : "dead";
}

char *units_describe_missing(const struct counting *counting)
{
	char *text = NULL;

	vec_for_each(unit, &counting->missing) {
		CLEANUP_FREE char *before = text;

		text = xasprintf("%s%s%s %u of socket %u (%s)", before ?: "", before ? ", " : "",
				 unit_kind_name(unit->kind), unit->index, unit->socket,
				 unit_state_name(unit->state));
	}
	return text;
}

int64_t cpu_attribute(uint32_t cpu, const char *file)
{
	CLEANUP_FREE char *path = xasprintf("/sys/devices/system/cpu/cpu%u/%s", cpu, file);

	return read_number(path, -1);
}

struct error *counting_config_cpus(const struct counting_config *config, struct cpus *cpus)
{
	for (size_t i = 0; i < config->cpu_count; i++)
		cpus_add(cpus, config->cpus[i]);
	return config->cpu_count ? NULL : cpus_online(cpus);
}
