// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which CPUs share a box. The kernel's masks forget a CPU that is offline, so this goes by its
 * package and APIC ids, which stay.
 */
#include <linux/bitfield.h>
#include <linux/smp.h>
#include <linux/topology.h>
#include <asm/cpufeature.h>

#include "../compat/compat.h"
#include "topology.h"

#define LEAF_TOPOLOGY 0xb
#define SUBLEAF_THREADS 0
#define SUBLEAF_CORES 1
#define EAX_LEVEL_BITS GENMASK(4, 0)

#define AMD_LEAF_CACHES 0x8000001d
#define AMD_SUBLEAF_L3 3
#define EAX_OTHER_SHARERS GENMASK(25, 14)

/* The low bits of an APIC id that differ within a scope. CPUID is slow: ask once. */
static u32 scope_apic_bits(enum sep_scope scope)
{
	static int known[] = {
		[SEP_SCOPE_SOCKET] = -1,
		[SEP_SCOPE_COMPLEX] = -1,
		[SEP_SCOPE_CORE] = -1,
	};
	int bits = READ_ONCE(known[scope]);
	u32 eax, ebx, ecx, edx;

	if (bits >= 0)
		return bits;
	if (scope != SEP_SCOPE_COMPLEX) {
		cpuid_count(LEAF_TOPOLOGY,
			    scope == SEP_SCOPE_CORE ? SUBLEAF_THREADS : SUBLEAF_CORES, &eax, &ebx,
			    &ecx, &edx);
		bits = FIELD_GET(EAX_LEVEL_BITS, eax);
	} else {
		cpuid_count(AMD_LEAF_CACHES, AMD_SUBLEAF_L3, &eax, &ebx, &ecx, &edx);
		bits = get_count_order(FIELD_GET(EAX_OTHER_SHARERS, eax) + 1);
	}
	WRITE_ONCE(known[scope], bits);
	return bits;
}

static bool cpu_is_known(unsigned int cpu)
{
	return !IS_ENABLED(CONFIG_SMP) || cpu_data(cpu).initialized;
}

/* The kernel learns a CPU's package when it comes up. Before that, only its APIC id tells. */
int sep_cpu_socket(unsigned int cpu)
{
	u32 bits;

	if (cpu_is_known(cpu))
		return topology_physical_package_id(cpu);
	bits = boot_cpu_data.cpuid_level >= LEAF_TOPOLOGY ? scope_apic_bits(SEP_SCOPE_SOCKET) : 0;
	return bits ? cpu_physical_id(cpu) >> bits : SEP_SOCKET_UNKNOWN;
}

bool sep_cpu_stands_for_socket(unsigned int cpu)
{
	int socket = sep_cpu_socket(cpu), leader = sep_socket_leader(socket);
	unsigned int other;

	if (leader >= 0 || socket < 0)
		return leader == cpu;
	for_each_present_cpu(other)
		if (sep_cpu_socket(other) == socket)
			return other == cpu;
	return false;
}

bool sep_cpus_share(unsigned int a, unsigned int b, enum sep_scope scope)
{
	if (!cpu_is_known(a) || !cpu_is_known(b) ||
	    topology_physical_package_id(a) != topology_physical_package_id(b))
		return false;
	if (scope == SEP_SCOPE_SOCKET)
		return true;
	if (scope == SEP_SCOPE_CPU)
		return a == b;
	return !((cpu_physical_id(a) ^ cpu_physical_id(b)) >> scope_apic_bits(scope));
}

bool sep_cpu_leads(unsigned int cpu, enum sep_scope scope)
{
	unsigned int other;

	for_each_present_cpu(other)
		if (sep_cpus_share(cpu, other, scope))
			return other == cpu;
	return false;
}

int sep_socket_leader(int socket)
{
	unsigned int cpu;

	for_each_present_cpu(cpu)
		if (cpu_is_known(cpu) && topology_physical_package_id(cpu) == socket)
			return cpu;
	return SEP_SOCKET_DOWN;
}

int sep_node_leader(int node)
{
	unsigned int cpu;
	int socket = -1;

	if (node == NUMA_NO_NODE)
		return SEP_SOCKET_UNKNOWN;
	for_each_present_cpu(cpu) {
		if (cpu_to_node(cpu) != node || sep_cpu_socket(cpu) < 0)
			continue;
		if (socket >= 0 && socket != sep_cpu_socket(cpu))
			return SEP_SOCKET_UNKNOWN;
		socket = sep_cpu_socket(cpu);
	}
	return sep_socket_leader(socket);
}

/* An isolated CPU reads only what no other can. */
int sep_reader_choose(unsigned int cpu, enum sep_scope scope, const struct cpumask *online)
{
	unsigned int other;
	int isolated = -1;

	for_each_cpu(other, online) {
		if (!sep_cpus_share(cpu, other, scope))
			continue;
		if (housekeeping_cpu(other, HK_TYPE_TIMER) &&
		    housekeeping_cpu(other, HK_TYPE_DOMAIN))
			return other;
		if (isolated < 0)
			isolated = other;
	}
	return isolated;
}

bool sep_scope_call(unsigned int cpu, enum sep_scope scope, void (*function)(void *), void *data)
{
	int reader;

	/* The call fails if its CPU has just left. */
	do {
		reader = sep_reader_choose(cpu, scope, cpu_online_mask);
	} while (reader >= 0 && smp_call_function_single(reader, function, data, true));
	return reader >= 0;
}

bool sep_sockets_have_several_dies(void)
{
	unsigned int cpu;

	for_each_present_cpu(cpu) {
		int leader = sep_socket_leader(topology_physical_package_id(cpu));

		if (cpu_is_known(cpu) && leader >= 0 &&
		    topology_die_id(cpu) != topology_die_id(leader))
			return true;
	}
	return false;
}
