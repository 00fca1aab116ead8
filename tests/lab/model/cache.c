// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which level serves an access. The caches are indexed by virtual address, so that the answers do
 * not depend on the pages that a program got, and tagged by physical address.
 */
#include "lab.h"
#include "hw/i386/x86.h"
#include "qemu/units.h"
#include "sysemu/numa.h"

#define LINE 64
#define L1_LINES (32 * KiB / LINE)
#define L2_LINES (256 * KiB / LINE)
#define L3_LINES (2 * MiB / LINE)
#define TLB_PAGES 1024
#define WRITTEN_LINES 65536

/* Writes that are no more instructions apart than this are a burst. */
#define BURST_GAP 2048

/* A copy of a line is good if it was made no earlier than the line's last write. */
struct copy {
	uint64_t line, version;
};

struct lab_caches {
	struct copy l1[L1_LINES], l2[L2_LINES], *l3;
	uint64_t tlb[TLB_PAGES];
};

struct writer {
	const struct lab_cpu *cpu;
	enum lab_ring ring;
	uint64_t at; /* in the instructions of that CPU and ring */
	bool is_in_burst;
};

/* Who wrote a line lately. */
static struct written {
	uint64_t line, version;
	uint64_t index; /* in the last writer's caches */
	bool is_modified;
	struct writer writers[2]; /* the last, and the one before */
} written_lines[WRITTEN_LINES];

static uint64_t version_now;

/* The threads of a core share its caches. */
void lab_caches_create(struct lab_cpu *cpu)
{
	static struct copy *l3[LAB_SOCKETS];

	if (cpu->sibling != cpu) {
		cpu->caches = cpu->sibling->caches;
		return;
	}
	if (!l3[cpu->socket])
		l3[cpu->socket] = g_new0(struct copy, L3_LINES);
	cpu->caches = g_new0(struct lab_caches, 1);
	cpu->caches->l3 = l3[cpu->socket];
}

/* Each socket is a node. The nodes follow each other in RAM, which goes on at 4 GiB after a hole. */
static unsigned int node_of(uint64_t physical)
{
	const NumaState *numa = current_machine->numa_state;
	int node = 0;

	if (physical >= 4 * GiB)
		physical -= 4 * GiB - X86_MACHINE(current_machine)->below_4g_mem_size;
	while (node < numa->num_nodes - 1 && physical >= numa->nodes[node].node_mem)
		physical -= numa->nodes[node++].node_mem;
	return node;
}

static bool writer_is_recent(const struct writer *writer)
{
	return writer->cpu->env->lab_retired[writer->ring] - writer->at <= BURST_GAP;
}

/* A CPU whose turn ended in a burst would, on silicon, be writing still. */
static const struct lab_cpu *rival_find(const struct lab_cpu *cpu, const struct written *written)
{
	const struct lab_cpu *last = written->writers[0].cpu;

	for (size_t i = 0; i < ARRAY_SIZE(written->writers); i++) {
		const struct writer *writer = &written->writers[i];

		if (writer->is_in_burst && writer->cpu->caches != cpu->caches &&
		    writer_is_recent(writer) && !env_cpu(writer->cpu->env)->halted)
			return writer->cpu;
	}
	if (written->is_modified && last->caches != cpu->caches &&
	    last->caches->l2[written->index % L2_LINES].line == written->line)
		return last;
	return NULL;
}

static void write_note(const struct lab_cpu *cpu, enum lab_ring ring, struct written *written,
		       uint64_t line, uint64_t index)
{
	struct writer *last = &written->writers[0];

	if (written->line != line)
		*written = (struct written){ .line = line };
	if (last->cpu != cpu) {
		struct writer before = written->writers[1];

		written->writers[1] = *last;
		*last = before;
	}
	*last = (struct writer){
		.cpu = cpu,
		.ring = ring,
		.at = cpu->env->lab_retired[ring],
		.is_in_burst = last->cpu == cpu && last->ring == ring && writer_is_recent(last),
	};
	written->version = ++version_now;
	written->index = index;
	written->is_modified = true;
}

static enum lab_level line_fetch(struct lab_cpu *cpu, const struct lab_access *access,
				 enum lab_direction direction, enum lab_ring ring)
{
	uint64_t line = access->physical / LINE + 1, index = access->address / LINE;
	struct copy *copies[] = { [LAB_L1] = &cpu->caches->l1[index % L1_LINES],
				  [LAB_L2] = &cpu->caches->l2[index % L2_LINES],
				  [LAB_L3] = &cpu->caches->l3[index % L3_LINES] };
	struct written *written = &written_lines[line % WRITTEN_LINES];
	const struct lab_cpu *rival = written->line == line ? rival_find(cpu, written) : NULL;
	uint64_t version = written->line == line ? written->version : 0;
	enum lab_level level = LAB_L1;

	while (level <= LAB_L3 && (copies[level]->line != line || copies[level]->version < version))
		level++;
	if (rival) {
		level = rival->socket == cpu->socket ? LAB_PEER : LAB_REMOTE_PEER;
		written->is_modified = false;
	} else if (level > LAB_L3) {
		level = node_of(access->physical) == cpu->socket ? LAB_RAM : LAB_REMOTE_RAM;
	}
	if (direction == LAB_WRITE)
		write_note(cpu, ring, written, line, index);
	if (direction == LAB_WRITE || level != LAB_L1) {
		for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
			*copies[i] = (struct copy){ line, version_now };
	}
	return level;
}

void lab_caches_access(struct lab_cpu *cpu, struct lab_access *access, enum lab_direction direction,
		       enum lab_ring ring)
{
	static const unsigned int latencies[LAB_LEVEL_COUNT] = {
		[LAB_L1] = 5,
		[LAB_L2] = 14,
		[LAB_L3] = 50,
		[LAB_PEER] = 110,
		[LAB_RAM] = 220,
		[LAB_REMOTE_RAM] = 350,
		[LAB_REMOTE_PEER] = 400,
		[LAB_DEVICE] = 600,
	};
	uint64_t *entry = &cpu->caches->tlb[(access->address >> TARGET_PAGE_BITS) % TLB_PAGES];
	uint64_t page = (access->physical >> TARGET_PAGE_BITS) + 1;

	access->missed_tlb = *entry != page;
	*entry = page;
	access->level = access->is_uncached ? LAB_DEVICE : line_fetch(cpu, access, direction, ring);
	access->latency = latencies[access->level];
}
