// SPDX-License-Identifier: MIT
#include "check/facts.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "collect/backend.h"
#include "events/machine.h"
#include "output/pax_view.h"
#include "util/cpus.h"
#include "util/parse.h"
#include "util/text.h"

#define PERFMON_BIT 38

json_t *facts_text(const char *text)
{
	CLEANUP_FREE char *valid = text ? text_utf8(text) : NULL;

	return valid ? json_string(valid) : json_null();
}

static json_t *number_json(const char *path)
{
	int64_t number = read_number(path, INT64_MIN);

	return number == INT64_MIN ? json_null() : json_integer(number);
}

/* What follows the colon in the first line that begins with key, or NULL. The caller frees it. */
static char *field_read(const char *path, const char *key)
{
	CLEANUP_FCLOSE FILE *file = fopen(path, "re");
	CLEANUP_FREE char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		const char *value = strchr(line, ':');

		if (!value || strncmp(line, key, strlen(key)) != 0)
			continue;
		value += 1 + strspn(value + 1, " \t");
		return xasprintf("%.*s", (int)strcspn(value, "\n"), value);
	}
	return NULL;
}

static json_t *field_json(const char *path, const char *key)
{
	CLEANUP_FREE char *value = field_read(path, key);

	return facts_text(value);
}

static json_t *cpu_json(void)
{
	struct cpu_model cpu = cpu_model_detect();
	CLEANUP_CPUS struct cpus online = { 0 };

	error_destroy(cpus_online(&online));
	return json_pack("{so so si si si so si sb sb sb}", "vendor",
			 field_json("/proc/cpuinfo", "vendor_id"), "name",
			 field_json("/proc/cpuinfo", "model name"), "family", (int)cpu.family,
			 "model", (int)cpu.model, "stepping", (int)cpu.stepping, "microcode",
			 field_json("/proc/cpuinfo", "microcode"), "online",
			 (int)cpus_count(&online), "hybrid", cpu.core_types != 0, "virtual",
			 cpu_is_virtual(), "perf_has_pmu", event_machine_perf_has_pmu());
}

/* Only the loaded driver knows. */
static json_t *lacks_json(void)
{
	CLEANUP_FCLOSE FILE *file = fopen("/sys/module/sep/parameters/kernel_lacks", "re");
	json_t *options = file ? json_array() : json_null();
	CLEANUP_FREE char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		line[strcspn(line, ":")] = 0;
		json_array_append_new(options, facts_text(line));
	}
	return options;
}

static json_t *kernel_json(void)
{
	struct utsname names = { 0 };

	uname(&names);
	return json_pack("{so so sb so so}", "release", facts_text(names.release), "version",
			 facts_text(names.version), "has_modules", !access("/proc/modules", F_OK),
			 "tainted", number_json("/proc/sys/kernel/tainted"), "lacks", lacks_json());
}

static json_t *driver_pmu_json(void)
{
	struct sep_info info = { 0 };
	CLEANUP_CLOSE int fd = -1;
	struct error *error = driver_open(&info, &fd);
	bool is_known = !error;

	error_destroy(error);
	if (!is_known)
		return json_null();
	return json_pack("{so si sb si si}", "name", facts_text(info.pmu_name), "version",
			 (int)info.pmu_version, "usable", info.pmu_state == SEP_PMU_USABLE,
			 "general_counters",
			 __builtin_popcount(info.core_types[0].general_counters), "fixed_counters",
			 __builtin_popcount(info.core_types[0].fixed_counters));
}

static json_t *modules_json(void)
{
	CLEANUP_FREE char *sep = device_module_version("sep"), *pax = device_module_version("pax");
	CLEANUP_FREE char *per_user = read_first_line("/sys/module/sep/parameters/per_user");

	return json_pack("{so so sb so so}", "sep", facts_text(sep), "pax", facts_text(pax),
			 "foreign_pax", !pax && !access("/sys/module/pax", F_OK), "per_user",
			 per_user ? json_boolean(*per_user == 'Y') : json_null(), "pmu",
			 driver_pmu_json());
}

static json_t *rights_json(void)
{
	CLEANUP_FREE char *effective = field_read("/proc/self/status", "CapEff");
	uint64_t capabilities = strtoull(effective ?: "0", NULL, 16);

	return json_pack("{sI sb sb so so}", "uid", (json_int_t)geteuid(), "may_open_driver",
			 !faccessat(AT_FDCWD, SEP_DEVICE, R_OK | W_OK, AT_EACCESS), "perfmon",
			 (int)((capabilities >> PERFMON_BIT | capabilities >> CAP_SYS_ADMIN) & 1),
			 "perf_event_paranoid", number_json("/proc/sys/kernel/perf_event_paranoid"),
			 "kptr_restrict", number_json("/proc/sys/kernel/kptr_restrict"));
}

static json_t *lockdown_json(void)
{
	CLEANUP_FREE char *levels = read_first_line("/sys/kernel/security/lockdown");
	char *chosen = levels ? strchr(levels, '[') : NULL;

	if (chosen)
		chosen[strcspn(chosen, "]")] = 0;
	return facts_text(chosen ? chosen + 1 : NULL);
}

/* The kernel gives its first pid namespace a fixed inode. */
static json_t *container_json(void)
{
	const ino_t first_pid_namespace = 0xeffffffc;
	CLEANUP_FREE char *manager = read_first_line("/run/systemd/container");
	struct stat status;

	if (manager)
		return facts_text(manager);
	if (!access("/run/.containerenv", F_OK))
		return json_string("podman");
	if (!access("/.dockerenv", F_OK))
		return json_string("docker");
	if (!stat("/proc/self/ns/pid", &status) && status.st_ino != first_pid_namespace)
		return json_string("pid-namespace");
	return json_null();
}

static json_t *holders_json(void)
{
	struct pax_holder holders[PAX_RESOURCES];
	struct error *error = device_query_holders(holders);
	json_t *resources = error ? json_null() : pax_view_json(holders);

	error_destroy(error);
	return resources;
}

json_t *facts_gather(void)
{
	return json_pack("{ss so so so so so so so so}", "version", SEP_VERSION, "cpu", cpu_json(),
			 "kernel", kernel_json(), "modules", modules_json(), "rights",
			 rights_json(), "watchdog", number_json("/proc/sys/kernel/nmi_watchdog"),
			 "lockdown", lockdown_json(), "container", container_json(), "pax",
			 holders_json());
}
