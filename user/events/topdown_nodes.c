// SPDX-License-Identifier: MIT
/* The nodes of the top-down tree, and what their figures say about the code. */
#include <math.h>

#include "events/encode.h"
#include "events/topdown.h"

/* clang-format off */
#define NAMES(name) \
	{ "core." name "_percent", "atom." name "_percent", "lowpower." name "_percent", name "_percent" }

const struct topdown_info topdown_nodes[TOPDOWN_NODES] = {
	[TOPDOWN_FRONTEND] = { NAMES("frontend_bound"), "Front end",
		"slots for which no instruction was ready", TOPDOWN_NODES },
	[TOPDOWN_FETCH_LATENCY] = { NAMES("fetch_latency"), "Fetch latency",
		"while nothing at all was fetched", TOPDOWN_FRONTEND },
	[TOPDOWN_FETCH_BANDWIDTH] = { NAMES("fetch_bandwidth"), "Fetch bandwidth",
		"while too little was decoded", TOPDOWN_FRONTEND },
	[TOPDOWN_BAD_SPECULATION] = { NAMES("bad_speculation"), "Bad speculation",
		"slots whose work was thrown away", TOPDOWN_NODES },
	[TOPDOWN_BRANCH_MISPREDICTS] = { NAMES("branch_mispredicts"), "Mispredicts",
		"after a mispredicted branch", TOPDOWN_BAD_SPECULATION },
	[TOPDOWN_MACHINE_CLEARS] = { NAMES("machine_clears"), "Machine clears",
		"after a restart of the pipeline", TOPDOWN_BAD_SPECULATION },
	[TOPDOWN_BACKEND] = { NAMES("backend_bound"), "Back end",
		"slots in which no more could be taken on", TOPDOWN_NODES },
	[TOPDOWN_MEMORY] = { NAMES("memory_bound"), "Memory",
		"waiting for caches and memory", TOPDOWN_BACKEND },
	[TOPDOWN_RESOURCES] = { NAMES("resource_bound"), "Resources",
		"with a queue full, often of loads", TOPDOWN_BACKEND },
	[TOPDOWN_CORE] = { NAMES("core_bound"), "Core",
		"waiting for execution", TOPDOWN_BACKEND },
	[TOPDOWN_RETIRING] = { NAMES("retiring"), "Retiring",
		"slots that did useful work", TOPDOWN_NODES },
	[TOPDOWN_LIGHT] = { NAMES("light_operations"), "Light",
		"of simple instructions", TOPDOWN_RETIRING },
	[TOPDOWN_HEAVY] = { NAMES("heavy_operations"), "Heavy",
		"of complex or microcoded instructions", TOPDOWN_RETIRING },
	[TOPDOWN_SMT] = { NAMES("smt_contention"), "Other thread",
		"slots that went to the core's other thread", TOPDOWN_NODES },
};

static const struct {
	const char *culprit; /* follows "bound by" */
	const char *loss; /* follows "N% of the slots" */
	const char *advice;
	double notable_percent; /* on level 1: Intel's threshold, below which it bounds nothing */
} findings[TOPDOWN_NODES] = {
	[TOPDOWN_FRONTEND] = { "the front end", "get no instruction",
		"Make the hot code smaller, or lay it out with profile-guided optimisation.", 15 },
	[TOPDOWN_FETCH_LATENCY] = { "the latency of fetching instructions",
		"wait for the instruction cache, its TLB or a branch's target",
		"Make the hot code smaller, or lay it out with profile-guided optimisation.", 0 },
	[TOPDOWN_FETCH_BANDWIDTH] = { "the rate of decoding", "are left empty by the decoders",
		"Look for hot loops that are long, badly aligned or full of taken branches.", 0 },
	[TOPDOWN_BAD_SPECULATION] = { "bad speculation", "go to work that is thrown away",
		"Find the mispredicted branches with 'sep record -b'.", 15 },
	[TOPDOWN_BRANCH_MISPREDICTS] = { "mispredicted branches", "are lost on wrong paths",
		"Find those branches with 'sep record -b'.", 0 },
	[TOPDOWN_MACHINE_CLEARS] = { "restarts of the pipeline", "are lost to machine clears",
		"Look for data that threads share, and for code that is written as it runs.", 0 },
	[TOPDOWN_BACKEND] = { "the back end", "wait for data or for execution",
		"See whether loads are slow with 'sep record --preset memory'.", 20 },
	[TOPDOWN_MEMORY] = { "memory", "wait for loads and stores",
		"Find the data with 'sep record --preset memory'.", 0 },
	[TOPDOWN_RESOURCES] = { "the back end's queues", "find one full, as slow loads leave it",
		"See whether loads are slow with 'sep record --preset memory'.", 0 },
	[TOPDOWN_CORE] = { "execution", "wait for a result or for a free unit",
		"Look for divisions and long chains of dependent instructions.", 0 },
	[TOPDOWN_RETIRING] = { "the number of its instructions", "do useful work",
		"Do less, or use vectors: 'sep record --preset hotspots' shows where.", 70 },
	[TOPDOWN_LIGHT] = { "the number of its instructions", "retire simple ones",
		"Do less, or use vectors: 'sep record --preset hotspots' shows where.", 0 },
	[TOPDOWN_HEAVY] = { "complex instructions", "retire their many micro-operations",
		"Look for string instructions, gathers and denormal numbers.", 0 },
	[TOPDOWN_SMT] = { "the core's other thread", "go to it",
		"Run one thread on each core to see the code's own limit.", 20 },
};
/* clang-format on */

enum topdown_node topdown_node_find(const char *metric, enum core_type *type)
{
	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++)
		for (*type = 0; *type <= CORE_TYPES; ++*type)
			if (!name_compare(metric, topdown_nodes[node].names[*type]))
				return node;
	*type = CORE_TYPES;
	return TOPDOWN_NODES;
}

/* The largest of its parts, if two are known; else itself. */
static enum topdown_node part_choose(const double percent[TOPDOWN_NODES], enum topdown_node parent)
{
	enum topdown_node largest = parent;
	unsigned int known = 0;

	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++) {
		if (topdown_nodes[node].parent != parent || !isfinite(percent[node]))
			continue;
		if (!known++ || percent[node] > percent[largest])
			largest = node;
	}
	return known >= 2 ? largest : parent;
}

enum topdown_node topdown_bound(const double percent[TOPDOWN_NODES])
{
	static const enum topdown_node losses[] = { TOPDOWN_BACKEND, TOPDOWN_FRONTEND,
						    TOPDOWN_BAD_SPECULATION, TOPDOWN_SMT };
	enum topdown_node worst = TOPDOWN_RETIRING;

	/* Every running core retires something, so here the events did not count. */
	if (!(percent[TOPDOWN_RETIRING] > 0) && !(percent[TOPDOWN_FRONTEND] > 0))
		return TOPDOWN_NODES;
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		enum topdown_node node = losses[i];

		if (!isfinite(percent[node]) && node != TOPDOWN_SMT)
			return TOPDOWN_NODES;
		if (percent[node] > findings[node].notable_percent &&
		    (worst == TOPDOWN_RETIRING || percent[node] > percent[worst]))
			worst = node;
	}
	if (!isfinite(percent[TOPDOWN_RETIRING]))
		return TOPDOWN_NODES;
	if (percent[TOPDOWN_RETIRING] > findings[TOPDOWN_RETIRING].notable_percent)
		worst = TOPDOWN_RETIRING;
	return part_choose(percent, worst);
}

char *topdown_sentence(const double percent[TOPDOWN_NODES])
{
	enum topdown_node node = topdown_bound(percent);

	if (node == TOPDOWN_NODES)
		return NULL;
	return xasprintf("The code is bound by %s: %.0f%% of the slots %s.", findings[node].culprit,
			 percent[node], findings[node].loss);
}

const char *topdown_advice(enum topdown_node bound)
{
	return bound < TOPDOWN_NODES ? findings[bound].advice : NULL;
}
