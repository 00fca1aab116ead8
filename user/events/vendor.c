// SPDX-License-Identifier: MIT
/* The vendors' names for events, from libpfm4. */
#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib.h>
#include <string.h>

#include "events/units.h"

#define INTEL_LOAD_LATENCY 0x01cd

/* Without it, libpfm4 withholds the tables of units that the kernel's perf does not have. */
#define ENCODE_INACTIVE "LIBPFM_ENCODE_INACTIVE"

struct vendor_table {
	pfm_pmu_info_t info;
	enum sep_unit_kind kind;
	enum uncore_family family; /* outside the core */
	uint32_t core_types; /* of a hybrid CPU that it is for, in the core */
};

/* The uncore's tables, then this model's for each core type, then Intel's architectural one. Any may be missing. */
struct vendor_tables {
	struct vendor_table *items;
	size_t count, capacity;
};

/* libpfm4 repeats a table for each unit of a kind, so the first unit's stands for all. */
/* clang-format off */
#define XEON_TABLES(prefix, family)			\
	{ prefix "_unc_imc0", SEP_UNIT_IMC, family },	\
	{ prefix "_unc_cha0", SEP_UNIT_CHA, family },	\
	{ prefix "_unc_upi0", SEP_UNIT_UPI, family }
/* clang-format on */

static const struct {
	const char *name;
	enum sep_unit_kind kind;
	enum uncore_family family;
} uncore_tables[] = {
	XEON_TABLES("skx", UNCORE_SKYLAKE_SP),
	XEON_TABLES("icx", UNCORE_ICE_LAKE_SP),
	XEON_TABLES("spr", UNCORE_SAPPHIRE_RAPIDS),
	XEON_TABLES("gnr", UNCORE_GRANITE_RAPIDS),
	{ "amd64_fam19h_zen3_l3", SEP_UNIT_L3, UNCORE_ZEN_3 },
};

/* Where libpfm4 4.13 has another event's code, Intel's. */
static const struct {
	const char *name;
	uint64_t wrong, right, extra;
} corrections[] = {
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", 0x0200, 0x02a4, 0 },
	{ "TOPDOWN.BAD_SPEC_SLOTS", 0x0400, 0x04a4, 0 },
	{ "TOPDOWN.BR_MISPREDICT_SLOTS", 0x0800, 0x08a4, 0 },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", 0x1000, 0x10a4, 0 },
	{ "MEM_LOAD_MISC_RETIRED.UC", 0x04c4, 0x04d4, 0 },
	{ "MEM_TRANS_RETIRED.STORE_SAMPLE", 0x03cd, 0x02cd, 0 },
	{ "EXE.AMX_BUSY", 0x02b7, 0x02b7, 0 },
	{ "INT_MISC.UNKNOWN_BRANCH_CYCLES", 0x07ad, 0x40ad, 7 },
	{ "UOPS_RETIRED.MS", 0x08c2, 0x04c2, 8 },
	{ "UNC_UPI_RXL_BASIC_HDR_MATCH.RSPCNFLT", 0xaa05, 0x10000aa05, 0 },
	{ "UNC_UPI_RXL_BASIC_HDR_MATCH.RSPI", 0x2a05, 0x100002a05, 0 },
	{ "UNC_UPI_TXL_BASIC_HDR_MATCH.RSPCNFLT", 0xaa04, 0x10000aa04, 0 },
	{ "UNC_UPI_TXL_BASIC_HDR_MATCH.RSPI", 0x2a04, 0x100002a04, 0 },
};

/* A hybrid CPU has a table for each design of core, such as adl_glc and adl_grt. */
static enum core_type table_core_type(const char *name)
{
	static const char *const atoms[] = { "_grt", "_cmt", "_skt" };

	for (size_t i = 0; i < ARRAY_SIZE(atoms); i++)
		if (strstr(name, atoms[i]))
			return CORE_TYPE_ATOM;
	return CORE_TYPE_CORE;
}

static void tables_fill(struct vendor_tables *tables)
{
	struct vendor_table models[CORE_TYPES] = { 0 },
			    architectural = { .core_types = UINT32_MAX };

	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };
		enum core_type type;

		if (pfm_get_pmu_info(id, &info) != PFM_SUCCESS)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(uncore_tables); i++)
			if (!strcmp(info.name, uncore_tables[i].name))
				vec_push(tables,
					 (struct vendor_table){ info, uncore_tables[i].kind,
								uncore_tables[i].family, 0 });
		if (!info.is_present || info.type != PFM_PMU_TYPE_CORE)
			continue;
		type = table_core_type(info.name);
		if (id == PFM_PMU_INTEL_X86_ARCH)
			architectural.info = info;
		else if (!models[type].info.name)
			models[type] = (struct vendor_table){ .info = info,
							      .core_types = CORE_TYPE_BIT(type) };
	}
	for (enum core_type type = 0; type < CORE_TYPES; type++)
		if (models[type].info.name)
			vec_push(tables, models[type]);
	if (architectural.info.name)
		vec_push(tables, architectural);
}

/* Starting the library reads many files, so it waits for the first vendor name. */
static const struct vendor_tables *tables_get(void)
{
	static struct vendor_tables tables;
	static bool started;
	bool was_set = getenv(ENCODE_INACTIVE);

	if (started)
		return &tables;
	started = true;
	setenv(ENCODE_INACTIVE, "1", false);
	if (pfm_initialize() == PFM_SUCCESS)
		tables_fill(&tables);
	if (!was_set)
		unsetenv(ENCODE_INACTIVE);
	return &tables;
}

static bool table_is_usable(const struct vendor_table *table, const struct cpu_model *cpu)
{
	return table->kind == SEP_UNIT_CORE || table->family == uncore_family_of(cpu);
}

/* Where the CPU is not hybrid, only its first table in the core can be trusted. */
static bool table_is_for_type(const struct vendor_table *table, const struct cpu_model *cpu)
{
	uint32_t type = CORE_TYPE_BIT(cpu->core_type);

	if (table->kind != SEP_UNIT_CORE || table->core_types & type)
		return true;
	return !cpu->core_types &&
	       (table == tables_get()->items || table[-1].kind != SEP_UNIT_CORE);
}

/* name is normal, so that what follows a colon is a setting. */
static void code_correct(const char *name, struct raw_code *raw)
{
	size_t length = strcspn(name, ":");

	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++) {
		if (strncmp(name, corrections[i].name, length) != 0 ||
		    corrections[i].name[length] || (uint16_t)raw->select != corrections[i].wrong)
			continue;
		raw->select ^= corrections[i].wrong ^ corrections[i].right;
		raw->extra = corrections[i].extra;
	}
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

	/* An uncore filter comes in two halves. */
	*raw = (struct raw_code){ codes[0], codes[1] | codes[2] << 32 };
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
	const char *prefix_end = strstr(name, "::");
	const char *bare = prefix_end ? prefix_end + 2 : name;
	const struct vendor_tables *tables = tables_get();
	enum sep_unit_kind kind = SEP_UNIT_CORE;
	int result = PFM_ERR_NOTFOUND;
	struct raw_code raw = { 0 };

	for (size_t i = 0; i < tables->count && result == PFM_ERR_NOTFOUND; i++) {
		const struct vendor_table *table = &tables->items[i];

		kind = table->kind;
		if (table_is_usable(table, cpu) && table_is_for_type(table, cpu) &&
		    (!prefix_end ||
		     !strncasecmp(table->info.name, name, (size_t)(prefix_end - name))))
			result = table_encode(&table->info, bare, &raw);
	}
	if (result != PFM_SUCCESS)
		return encoding_error(name, result);
	event->name = name_normalize(bare);
	code_correct(event->name, &raw);
	if (kind != SEP_UNIT_CORE) {
		raw.select &= ~SELECT_CONTROL;
		return unit_encode(unit_of_kind(kind, cpu), raw, cpu, event);
	}
	if (raw.extra && (raw.select & 0xffff) == INTEL_LOAD_LATENCY &&
	    !code_takes_latency(raw.select, cpu))
		return error_remedy(
			error_usage(
				"the event %s needs the PEBS of Skylake or a later core, to sample loads",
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

void vendor_visit(const struct cpu_model *cpu, event_visitor *visit, void *context)
{
	const struct vendor_tables *tables = tables_get();

	vec_for_each(table, tables) {
		if (!table_is_usable(table, cpu))
			continue;
		for (int id = table->info.first_event; id != -1; id = pfm_get_event_next(id)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			if (pfm_get_event_info(id, PFM_OS_NONE, &event) == PFM_SUCCESS)
				event_visit(&event, visit, context);
		}
	}
}
