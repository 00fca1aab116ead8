// SPDX-License-Identifier: MIT
/* Events outside the cores, and the platforms that have them. */
#include "event_checks.h"
#include "events/uncore.h"

static void each_platform_has_its_own_codes(void **state)
{
	static const struct {
		const struct cpu_model *cpu;
		const char *text;
		enum sep_unit_kind unit;
		uint64_t code;
	} cases[] = {
		{ &cascade_lake, "uncore_imc/event=0x04,umask=0x03/", SEP_UNIT_IMC, 0x0304 },
		{ &cascade_lake, "uncore_imc/cas_count_write/", SEP_UNIT_IMC, 0x0c04 },
		{ &cascade_lake, "uncore_imc/cas_count_read,thresh=2,edge/", SEP_UNIT_IMC,
		  0x2040304 },
		{ &cascade_lake, "uncore_imc/umask=1,cas_count_read/", SEP_UNIT_IMC, 0x0104 },
		{ &cascade_lake, "uncore_upi/event=4,umask=0x10010e/", SEP_UNIT_UPI,
		  0x200100000e04 },
		{ &cascade_lake, "unc_m_cas_count.rd", SEP_UNIT_IMC, 0x0304 },
		{ &cascade_lake, "uncore_upi/UNC_UPI_TxL_FLITS.ALL_DATA/", SEP_UNIT_UPI, 0x0f02 },
		{ &cascade_lake, "UNC_UPI_TxL_BASIC_HDR_MATCH.RSPI", SEP_UNIT_UPI, 0x100002a04 },
		{ &ice_lake_sp, "uncore_imc/cas_count_read/", SEP_UNIT_IMC, 0x0f04 },
		{ &ice_lake_sp, "uncore_cha/event=0x35,umask=0xc817fe01/", SEP_UNIT_CHA,
		  0xc817fe00000135 },
		{ &sapphire_rapids, "uncore_imc/cas_count_write/", SEP_UNIT_IMC, 0xf005 },
		{ &granite_rapids, "uncore_imc/cas_count_read_sch1/", SEP_UNIT_IMC, 0xcf06 },
		{ &raptor_lake, "uncore_imc/data_writes/", SEP_UNIT_CLIENT_IMC, SEP_FREE_WRITES },
		{ &raptor_lake, "uncore_imc_free_running/data_read/", SEP_UNIT_CLIENT_IMC,
		  SEP_FREE_READS },
		{ &zen_2, "amd_df/event=0x1c7,umask=0x38/", SEP_UNIT_DF, 0x1000038c7 },
		{ &zen_2, "amd_df/event=0x1007/", SEP_UNIT_DF, 0x800000000000007 },
		{ &zen_4, "amd_df/event=0x101f,umask=0x7fe/", SEP_UNIT_DF, 0x100700fe1f },
		{ &zen_4, "amd_umc/event=0xa,rdwrmask=2/", SEP_UNIT_UMC, 0x020a },
		{ &zen_2, "amd_l3/misses/", SEP_UNIT_L3, 0xff0f000000000104 },
		{ &zen_3, "amd_l3/event=4,umask=0xff/", SEP_UNIT_L3, 0x0300c0000000ff04 },
		{ &zen_4, "amd_l3/event=4,threadmask=1,coreid=2/", SEP_UNIT_L3,
		  0x0100080000000004 },
		{ &haswell, "power/energy-ram/", SEP_UNIT_PACKAGE, SEP_FREE_ENERGY_DRAM },
		{ &haswell, "cstate_pkg/c6-residency/", SEP_UNIT_PACKAGE, SEP_FREE_C6 },
		{ &haswell, "cstate_core/c7-residency/", SEP_UNIT_CORE_IDLE, SEP_FREE_C7 },
		{ &zen_4, "msr/aperf/", SEP_UNIT_CLOCKS, SEP_FREE_APERF },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list list = parsed(cases[i].text, cases[i].cpu);

		assert_int_equal(list.items[0].unit, cases[i].unit);
		assert_int_equal(list.items[0].code, cases[i].code);
	}
	assert_null(getenv("LIBPFM_ENCODE_INACTIVE"));
}

static void names_are_shown_in_their_usual_spelling(void **state)
{
	CLEANUP_EVENTS struct event_list list =
		parsed("IMC/ CAS_COUNT_READ /, Power/energy_pkg/, cha/event=0x11,name=queue/",
		       &ice_lake_sp);

	(void)state;
	event_use_user_mode(&list.items[0]);
	assert_string_equal(list.items[0].name, "uncore_imc/cas_count_read/");
	assert_string_equal(list.items[1].name, "power/energy-pkg/");
	assert_string_equal(list.items[2].name, "queue");
	assert_int_equal(list.items[2].counters, 1);
}

static void mistakes_are_refused_by_name(void **state)
{
	static const char *const cases[][2] = {
		{ "uncore_imc/cas_count_raed/", "Nearest names: uncore_imc/cas_count_read/" },
		{ "cas_count_read", "uncore_imc/cas_count_read/" },
		{ "uncore_imc/cas_count_read/u", "cannot tell user from kernel" },
		{ "{cycles,power/energy-pkg/}:k", "cannot tell user from kernel" },
		{ "uncore_imc_3/cas_count_read/", "Write uncore_imc," },
		{ "uncore_iio/event=1/", "cannot count with the unit uncore_iio" },
		{ "uncore_imc//", "names only a unit" },
		{ "uncore_imc/event=4,umask=0x100/", "too large" },
		{ "uncore_imc/config=0x400004/", "bits 0x400000" },
		{ "uncore_imc/event=4,period=9/", "unknown term 'period'" },
		{ "uncore_imc/UNC_UPI_TXL_FLITS.ALL_DATA/", "unknown event" },
		{ "uncore_cha/event=0x35,umask=0x21/", "nothing without a filter" },
		{ "uncore_cha/event=0x50,filter_state=1/", "no filter acts" },
		{ "uncore_cha/event=0x35,config1=0x40433/", "not filter fields" },
		{ "uncore_imc/event=4,config1=1/", "unknown term 'config1'" },
		{ "power/event=2/", "takes one name" },
		{ "amd_umc/event=0xa/", "has no amd_umc" },
	};
	CLEANUP_EVENTS struct event_list list = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i][0], &cascade_lake, cases[i][1]);
	assert_refused("UNC_M_CAS_COUNT.RD", &zen_4, "unknown event");
	assert_refused("cstate_core/c6-residency/", &zen_4, "has no cstate_core");
	assert_error(event_list_parse_for(&list, "uncore_imc/cas_count_read/", &haswell),
		     STATUS_FAILED, "no known uncore");
}

static void assert_inputs_parse(const struct cpu_model *cpu, size_t *platforms)
{
	const struct uncore_platform *platform = uncore_platform_find(cpu);

	*platforms += platform != NULL;
	for (size_t i = 0; platform && i < platform->memory_count; i++) {
		CLEANUP_EVENTS struct event_list list = parsed(platform->memory[i].event, cpu);

		assert_int_not_equal(list.items[0].unit, SEP_UNIT_CORE);
	}
}

static void every_memory_input_is_an_event_of_its_platform(void **state)
{
	size_t platforms = 0;

	(void)state;
	for (uint32_t model = 0; model <= 0xff; model++) {
		assert_inputs_parse(&(struct cpu_model){ .vendor = CPU_VENDOR_INTEL, 6, model, 0 },
				    &platforms);
		for (uint32_t family = 0x17; family <= 0x1a; family++)
			assert_inputs_parse(
				&(struct cpu_model){ .vendor = CPU_VENDOR_AMD, family, model, 0 },
				&platforms);
	}
	assert_true(platforms > 100);
}

static void only_servers_have_eight_fabric_channels(void **state)
{
	const struct cpu_model vermeer = { .vendor = CPU_VENDOR_AMD, 0x19, 0x21, 0 };
	const struct cpu_model naples = { .vendor = CPU_VENDOR_AMD, 0x17, 0x01, 2 };

	(void)state;
	assert_int_equal(uncore_platform_find(&zen_2)->memory_count, 8);
	assert_int_equal(uncore_platform_find(&zen_3)->memory[7].channel, 7);
	assert_int_equal(uncore_platform_find(&vermeer)->memory_count, 2);
	assert_null(uncore_platform_find(&naples));
	assert_false(uncore_platform_find(&zen_2)->documents_only);
	assert_true(uncore_platform_find(&zen_3)->documents_only);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_platform_has_its_own_codes),
		cmocka_unit_test(names_are_shown_in_their_usual_spelling),
		cmocka_unit_test(mistakes_are_refused_by_name),
		cmocka_unit_test(every_memory_input_is_an_event_of_its_platform),
		cmocka_unit_test(only_servers_have_eight_fabric_channels),
	};

	setenv("SEP_EVENTS_DIR", "", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
