/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_UNCORE_TOPOLOGY_H
#define SEP_UNCORE_TOPOLOGY_H

#include <linux/cpumask.h>

#include "box.h"

/* Whether the CPU is the first of those that share a box. One that never ran is in no scope. */
bool sep_cpu_leads(unsigned int cpu, enum sep_scope scope);
bool sep_cpus_share(unsigned int a, unsigned int b, enum sep_scope scope);

#define SEP_SOCKET_UNKNOWN (-1)
#define SEP_SOCKET_DOWN (-2) /* none of its CPUs has ever run */

/* Also of a CPU that never ran; or SEP_SOCKET_UNKNOWN. */
int sep_cpu_socket(unsigned int cpu);
/* True of one CPU in each socket: its leader, or the first of a socket that is down. */
bool sep_cpu_stands_for_socket(unsigned int cpu);

/* These return a CPU, or a negative number. */
int sep_socket_leader(int socket);
int sep_node_leader(int node); /* of its socket; unknown if the node spans several */
int sep_reader_choose(unsigned int cpu, enum sep_scope scope, const struct cpumask *online);

/* Runs a function on a CPU that shares the scope. False if none is online. */
bool sep_scope_call(unsigned int cpu, enum sep_scope scope, void (*function)(void *), void *data);

bool sep_sockets_have_several_dies(void);

#endif
