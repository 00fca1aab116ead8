// SPDX-License-Identifier: MIT
#include "collect/nodes.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>

#include "util/parse.h"

static bool name_number(const char *name, const char *prefix, uint64_t *number)
{
	size_t length = strlen(prefix);
	char *end;

	if (strncmp(name, prefix, length) != 0 || !isdigit((unsigned char)name[length]))
		return false;
	*number = strtoull(name + length, &end, 10);
	return !*end;
}

/* A block of memory may straddle two nodes. */
static void member_add(struct u64map *members, uint64_t key, uint16_t node)
{
	bool is_taken = u64map_find(members, key);

	u64map_insert(members, key)->value = is_taken ? SOURCE_NO_NODE : node;
}

static void node_read(struct nodes *nodes, const char *system, uint16_t node)
{
	CLEANUP_FREE char *path = xasprintf("%s/node/node%u", system, node);
	DIR *folder = opendir(path);
	const struct dirent *entry;
	uint64_t number;

	nodes->count++;
	nodes->last = node;
	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		if (name_number(entry->d_name, "cpu", &number))
			member_add(&nodes->by_cpu, number, node);
		else if (name_number(entry->d_name, "memory", &number))
			member_add(&nodes->by_block, number, node);
	}
	closedir(folder);
}

void nodes_read(struct nodes *nodes, const char *system)
{
	CLEANUP_FREE char *path = xasprintf("%s/node", system);
	CLEANUP_FREE char *size_path = xasprintf("%s/memory/block_size_bytes", system);
	CLEANUP_FREE char *size = read_first_line(size_path);
	DIR *folder = opendir(path);
	const struct dirent *entry;
	uint64_t number;

	if (!folder)
		return;
	nodes->block_size = size ? strtoull(size, NULL, 16) : 0;
	while ((entry = readdir(folder)))
		if (name_number(entry->d_name, "node", &number) && number < SOURCE_NO_NODE)
			node_read(nodes, system, (uint16_t)number);
	closedir(folder);
}

void nodes_free(struct nodes *nodes)
{
	u64map_free(&nodes->by_cpu);
	u64map_free(&nodes->by_block);
}

static uint16_t member_find(const struct nodes *nodes, const struct u64map *members, uint64_t key)
{
	const struct u64map_entry *entry = u64map_find(members, key);

	if (entry)
		return (uint16_t)entry->value;
	return nodes->count == 1 ? nodes->last : SOURCE_NO_NODE;
}

uint16_t nodes_find_cpu(const struct nodes *nodes, uint32_t cpu)
{
	return member_find(nodes, &nodes->by_cpu, cpu);
}

uint16_t nodes_find_address(const struct nodes *nodes, uint64_t physical)
{
	return member_find(nodes, &nodes->by_block,
			   physical && nodes->block_size ? physical / nodes->block_size :
							   UINT64_MAX);
}
