// SPDX-License-Identifier: MIT
/* The fields and the named events of each kind of unit, on each family of platforms. */
#include "events/units.h"

#define ON(family) (1U << UNCORE_##family)
#define ON_XEON (ON(SKYLAKE_SP) | ON(ICE_LAKE_SP) | ON(SAPPHIRE_RAPIDS) | ON(GRANITE_RAPIDS))
#define ON_ANY UINT32_MAX

/* clang-format off */
#define INTEL_FIELDS(umask_extension) {					\
	{ "event", BITS(0, 7) },					\
	{ "umask", BITS(8, 15) | (umask_extension) },			\
	{ "edge", BITS(18, 18) },					\
	{ "inv", BITS(23, 23) },					\
	{ "thresh", BITS(24, 31) },					\
	{ 0 },								\
}

static const struct field intel_fields[] = INTEL_FIELDS(0);
static const struct field skx_upi_fields[] = INTEL_FIELDS(BITS(32, 43) | BITS(45, 55));
static const struct field icx_upi_fields[] = INTEL_FIELDS(BITS(32, 55));
static const struct field icx_cha_fields[] = INTEL_FIELDS(BITS(32, 57));
static const struct field spr_cha_fields[] = INTEL_FIELDS(BITS(32, 63));

const struct field skx_cha_filters[] = {
	{ "filter_state", BITS(17, 26) },
	{ "filter_rem", BITS(32, 32) },
	{ "filter_loc", BITS(33, 33) },
	{ "filter_all_op", BITS(35, 35) },
	{ "filter_nm", BITS(36, 36) },
	{ "filter_not_nm", BITS(37, 37) },
	{ "filter_opc0", BITS(41, 50) },
	{ "filter_opc1", BITS(51, 60) },
	{ "filter_nc", BITS(62, 62) },
	{ "filter_isoc", BITS(63, 63) },
	{ 0 },
};

static const struct field zen2_df_fields[] = {
	{ "event", BITS(0, 7) | BITS(32, 35) | BITS(59, 60) },
	{ "umask", BITS(8, 15) },
	{ 0 },
};

static const struct field zen4_df_fields[] = {
	{ "event", BITS(0, 7) | BITS(32, 37) },
	{ "umask", BITS(8, 15) | BITS(24, 27) },
	{ 0 },
};

static const struct field umc_fields[] = {
	{ "event", BITS(0, 7) },
	{ "rdwrmask", BITS(8, 9) },
	{ 0 },
};

static const struct field zen2_l3_fields[] = {
	{ "event", BITS(0, 7) },
	{ "umask", BITS(8, 15) },
	{ "slicemask", BITS(48, 51) },
	{ "threadmask", BITS(56, 63) },
	{ 0 },
};

static const struct field zen3_l3_fields[] = {
	{ "event", BITS(0, 7) },
	{ "umask", BITS(8, 15) },
	{ "coreid", BITS(42, 44) },
	{ "enallslices", BITS(46, 46) },
	{ "enallcores", BITS(47, 47) },
	{ "sliceid", BITS(48, 50) },
	{ "threadmask", BITS(56, 57) },
	{ 0 },
};

#define READS "Lines of 64 bytes read from memory"
#define WRITES "Lines of 64 bytes written to memory"
#define TICKS "Ticks of the unit's clock"

static const struct unit_alias skx_imc_aliases[] = {
	{ "cas_count_read", 0x0304, READS },
	{ "cas_count_write", 0x0c04, WRITES },
	{ "clockticks", 0x0000, TICKS },
	{ 0 },
};

static const struct unit_alias icx_imc_aliases[] = {
	{ "cas_count_read", 0x0f04, READS },
	{ "cas_count_write", 0x3004, WRITES },
	{ "clockticks", 0x0000, TICKS },
	{ 0 },
};

static const struct unit_alias spr_imc_aliases[] = {
	{ "cas_count_read", 0xcf05, READS },
	{ "cas_count_write", 0xf005, WRITES },
	{ "clockticks", 0x0001, TICKS },
	{ 0 },
};

static const struct unit_alias gnr_imc_aliases[] = {
	{ "cas_count_read_sch0", 0xcf05, READS ", on the first sub-channel" },
	{ "cas_count_read_sch1", 0xcf06, READS ", on the second sub-channel" },
	{ "cas_count_write_sch0", 0xf005, WRITES ", on the first sub-channel" },
	{ "cas_count_write_sch1", 0xf006, WRITES ", on the second sub-channel" },
	{ "clockticks", 0x0001, TICKS },
	{ 0 },
};

static const struct unit_alias skx_cha_aliases[] = { { "clockticks", 0x0000, TICKS }, { 0 } };
static const struct unit_alias spr_cha_aliases[] = { { "clockticks", 0x0001, TICKS }, { 0 } };

static const struct unit_alias upi_aliases[] = {
	{ "data_flits_sent", 0x0f02, "Flits of data sent to other sockets, nine for 64 bytes" },
	{ "data_flits_received", 0x0f03, "Flits of data from other sockets, nine for 64 bytes" },
	{ "clockticks", 0x0001, TICKS },
	{ 0 },
};

/* perf has the first two names up to Comet Lake, and the others from Tiger Lake on. */
static const struct unit_alias client_imc_aliases[] = {
	{ "data_reads", SEP_FREE_READS, READS },
	{ "data_writes", SEP_FREE_WRITES, WRITES },
	{ 0 },
};

static const struct unit_alias client_free_aliases[] = {
	{ "data_read", SEP_FREE_READS, "The same as uncore_imc/data_reads/" },
	{ "data_write", SEP_FREE_WRITES, "The same as uncore_imc/data_writes/" },
	{ 0 },
};

#define CHANNEL(number, code) \
	{ "dram_channel_" #number, code, "Lines of 64 bytes to or from memory channel " #number }

static const struct unit_alias zen2_df_aliases[] = {
	CHANNEL(0, 0x000003807), CHANNEL(1, 0x000003847),
	CHANNEL(2, 0x000003887), CHANNEL(3, 0x0000038c7),
	CHANNEL(4, 0x100003807), CHANNEL(5, 0x100003847),
	CHANNEL(6, 0x100003887), CHANNEL(7, 0x1000038c7),
	{ 0 },
};

static const struct unit_alias umc_aliases[] = {
	{ "cas_count_read", 0x010a, READS },
	{ "cas_count_write", 0x020a, WRITES },
	{ "clockticks", 0x0000, TICKS },
	{ 0 },
};

static const struct unit_alias l3_aliases[] = {
	{ "accesses", 0xff04, "Requests to the L3 cache" },
	{ "misses", 0x0104, "Requests that missed the L3 cache" },
	{ 0 },
};

static const struct unit_alias power_aliases[] = {
	{ "energy-pkg", SEP_FREE_ENERGY_PACKAGE, "Microjoules used by the package" },
	{ "energy-ram", SEP_FREE_ENERGY_DRAM, "Microjoules used by the package's memory" },
	{ 0 },
};

#define RESIDENCY(state, of) \
	{ "c" #state "-residency", SEP_FREE_C##state, "TSC ticks with the " of " in C" #state }

static const struct unit_alias package_idle_aliases[] = {
	RESIDENCY(2, "package"), RESIDENCY(3, "package"), RESIDENCY(6, "package"),
	RESIDENCY(7, "package"), RESIDENCY(8, "package"), RESIDENCY(9, "package"),
	RESIDENCY(10, "package"),
	{ "tsc", SEP_FREE_TSC, "TSC ticks, once for each package" },
	{ 0 },
};

static const struct unit_alias core_idle_aliases[] = {
	RESIDENCY(1, "core"), RESIDENCY(3, "core"), RESIDENCY(6, "core"), RESIDENCY(7, "core"),
	{ "tsc", SEP_FREE_TSC, "TSC ticks, once for each core" },
	{ 0 },
};

static const struct unit_alias clock_aliases[] = {
	{ "tsc", SEP_FREE_TSC, "Ticks of the time stamp counter (TSC)" },
	{ "aperf", SEP_FREE_APERF, "Cycles outside of idle" },
	{ "mperf", SEP_FREE_MPERF, "TSC ticks outside of idle" },
	{ 0 },
};

static const struct unit_alias no_aliases[] = { { 0 } };

const struct unit_type unit_types[] = {
	{ "uncore_imc", SEP_UNIT_IMC, ON(SKYLAKE_SP), intel_fields, skx_imc_aliases },
	{ "uncore_imc", SEP_UNIT_IMC, ON(ICE_LAKE_SP), intel_fields, icx_imc_aliases },
	{ "uncore_imc", SEP_UNIT_IMC, ON(SAPPHIRE_RAPIDS), intel_fields, spr_imc_aliases },
	{ "uncore_imc", SEP_UNIT_IMC, ON(GRANITE_RAPIDS), intel_fields, gnr_imc_aliases },
	{ "uncore_cha", SEP_UNIT_CHA, ON(SKYLAKE_SP), intel_fields, skx_cha_aliases },
	{ "uncore_cha", SEP_UNIT_CHA, ON(ICE_LAKE_SP), icx_cha_fields, skx_cha_aliases },
	{ "uncore_cha", SEP_UNIT_CHA, ON(SAPPHIRE_RAPIDS) | ON(GRANITE_RAPIDS), spr_cha_fields,
	  spr_cha_aliases },
	{ "uncore_upi", SEP_UNIT_UPI, ON(SKYLAKE_SP), skx_upi_fields, upi_aliases },
	{ "uncore_upi", SEP_UNIT_UPI, ON_XEON & ~ON(SKYLAKE_SP), icx_upi_fields, upi_aliases },
	{ "uncore_imc", SEP_UNIT_CLIENT_IMC, ON(INTEL_CLIENT), NULL, client_imc_aliases },
	{ "uncore_imc_free_running", SEP_UNIT_CLIENT_IMC, ON(INTEL_CLIENT), NULL,
	  client_free_aliases },
	{ "amd_df", SEP_UNIT_DF, ON(ZEN_2) | ON(ZEN_3), zen2_df_fields, zen2_df_aliases },
	{ "amd_df", SEP_UNIT_DF, ON(ZEN_4), zen4_df_fields, no_aliases },
	{ "amd_umc", SEP_UNIT_UMC, ON(ZEN_4), umc_fields, umc_aliases },
	{ "amd_l3", SEP_UNIT_L3, ON(ZEN_2), zen2_l3_fields, l3_aliases },
	{ "amd_l3", SEP_UNIT_L3, ON(ZEN_3) | ON(ZEN_4), zen3_l3_fields, l3_aliases },
	{ "power", SEP_UNIT_PACKAGE, ON_ANY, NULL, power_aliases },
	{ "cstate_pkg", SEP_UNIT_PACKAGE, ON_ANY, NULL, package_idle_aliases },
	{ "cstate_core", SEP_UNIT_CORE_IDLE, ON_ANY, NULL, core_idle_aliases },
	{ "msr", SEP_UNIT_CLOCKS, ON_ANY, NULL, clock_aliases },
	{ 0 },
};
/* clang-format on */
