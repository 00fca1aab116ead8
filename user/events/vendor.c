// SPDX-License-Identifier: MIT
/* The vendors' names for core events, from libpfm4. */
#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib.h>
#include <string.h>

#include "events/encode.h"

#define INTEL_LOAD_LATENCY 0x01cd

/* This model's table, then Intel's architectural one. Either may be missing. */
struct core_tables {
	pfm_pmu_info_t items[2];
	size_t count;
};

static void tables_add(struct core_tables *tables, bool architectural)
{
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t table = { .size = sizeof(table) };

		if ((id == PFM_PMU_INTEL_X86_ARCH) == architectural &&
		    pfm_get_pmu_info(id, &table) == PFM_SUCCESS && table.is_present &&
		    table.type == PFM_PMU_TYPE_CORE) {
			tables->items[tables->count++] = table;
			return;
		}
	}
}

/* Starting the library reads many files, so it waits for the first vendor name. */
static const struct core_tables *tables_get(void)
{
	static struct core_tables tables;
	static bool started;

	if (!started && pfm_initialize() == PFM_SUCCESS) {
		tables_add(&tables, false);
		tables_add(&tables, true);
	}
	started = true;
	return &tables;
}

/* EVENT.UMASK in capitals, and then settings such as :c=2 in small letters. */
static char *name_normalize(const char *name)
{
	char *normal = xstrdup(name);

	for (char *part = normal; *part;) {
		size_t length = strcspn(part, ".:");
		bool is_setting = part != normal && part[-1] == ':' &&
				  (length == 1 || memchr(part, '=', length));

		if (part != normal)
			part[-1] = is_setting ? ':' : '.';
		for (size_t i = 0; i < length; i++)
			part[i] = (char)(is_setting ? tolower((unsigned char)part[i]) :
						      toupper((unsigned char)part[i]));
		part += length + (part[length] != '\0');
	}
	return normal;
}

static int table_encode(const pfm_pmu_info_t *table, const char *name, struct raw_code *raw)
{
	CLEANUP_FREE char *qualified = xasprintf("%s::%s", table->name, name);
	uint64_t codes[8] = { 0 };
	pfm_pmu_encode_arg_t encoding = {
		.codes = codes,
		.count = ARRAY_SIZE(codes),
		.size = sizeof(encoding),
	};
	int result =
		pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);

	*raw = (struct raw_code){ codes[0], encoding.count > 1 ? codes[1] : 0 };
	return result;
}

static struct error *encoding_error(const char *name, int result)
{
	struct error *error;

	if (result == PFM_ERR_UMASK)
		error = error_usage("the event '%s' needs a unit mask", name);
	else if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_ATTR)
		error = error_usage("unknown event '%s'", name);
	else
		return error_remedy(
			error_usage("cannot encode the event '%s': %s", name, pfm_strerror(result)),
			"'sep list' shows the events and their unit masks.");
	error->number = ENOENT;
	return error;
}

struct error *vendor_encode(const char *name, const struct cpu_model *cpu, struct event *event)
{
	const struct core_tables *tables = tables_get();
	const char *prefix_end = strstr(name, "::");
	const char *bare = prefix_end ? prefix_end + 2 : name;
	int result = PFM_ERR_NOTFOUND;
	struct raw_code raw = { 0 };

	for (size_t i = 0; i < tables->count && result == PFM_ERR_NOTFOUND; i++)
		if (!prefix_end ||
		    !strncasecmp(tables->items[i].name, name, (size_t)(prefix_end - name)))
			result = table_encode(&tables->items[i], bare, &raw);
	if (result != PFM_SUCCESS)
		return encoding_error(name, result);
	event->name = name_normalize(bare);
	event->is_vendor = true;
	if (raw.extra && (raw.select & 0xffff) == INTEL_LOAD_LATENCY)
		return error_remedy(
			error_usage(
				"the event %s counts only with precise sampling (PEBS), which sep lacks",
				event->name),
			"'sep list mem_load' shows other events for loads.");
	if (!(raw.select & SELECT_USER) != !(raw.select & SELECT_KERNEL))
		return error_remedy(
			error_usage("the event '%s' sets its modes with u= or k=", name),
			"End it with :u or :k.");
	return raw_encode(raw, cpu, event);
}

static void event_visit(const pfm_event_info_t *event, event_visitor *visit, void *context)
{
	bool has_masks = false;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		CLEANUP_FREE char *name = NULL;
		CLEANUP_FREE char *description = NULL;

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		name = xasprintf("%s.%s", event->name, mask.name);
		/* Many a mask's own text is a word or two that means nothing alone. */
		description = strlen(mask.desc) < 40 ? xasprintf("%s: %s", event->desc, mask.desc) :
						       xstrdup(mask.desc);
		visit(context, name, description);
	}
	if (!has_masks)
		visit(context, event->name, event->desc);
}

void vendor_visit(event_visitor *visit, void *context)
{
	const struct core_tables *tables = tables_get();

	for (size_t i = 0; i < tables->count; i++) {
		for (int id = tables->items[i].first_event; id != -1; id = pfm_get_event_next(id)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			if (pfm_get_event_info(id, PFM_OS_NONE, &event) == PFM_SUCCESS)
				event_visit(&event, visit, context);
		}
	}
}
