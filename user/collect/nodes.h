/* SPDX-License-Identifier: MIT */
/* Which NUMA node each CPU and each physical address belongs to. */
#ifndef SEP_COLLECT_NODES_H
#define SEP_COLLECT_NODES_H

#include "collect/source.h"
#include "util/u64map.h"

#define NODES_SYSTEM "/sys/devices/system"

/* All zeros knows of none. */
struct nodes {
	struct u64map by_cpu, by_block;
	uint64_t block_size;
	size_t count;
	uint16_t last;
};

void nodes_read(struct nodes *nodes, const char *system);
void nodes_free(struct nodes *nodes);

/* Each gives SOURCE_NO_NODE if it cannot tell. An address of 0 is an unknown one. */
uint16_t nodes_find_cpu(const struct nodes *nodes, uint32_t cpu);
uint16_t nodes_find_address(const struct nodes *nodes, uint64_t physical);

#endif
