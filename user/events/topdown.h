/* SPDX-License-Identifier: MIT */
/*
 * Top-down analysis: what became of the pipeline's slots, as a tree of two levels. Each node is a
 * metric, in percent of all slots. A hybrid CPU has a tree for each core type.
 */
#ifndef SEP_EVENTS_TOPDOWN_H
#define SEP_EVENTS_TOPDOWN_H

#include "events/metrics.h"

/* In the order in which they are shown: each node of level 1, and then its parts. */
enum topdown_node {
	TOPDOWN_FRONTEND,
	TOPDOWN_FETCH_LATENCY,
	TOPDOWN_FETCH_BANDWIDTH,
	TOPDOWN_BAD_SPECULATION,
	TOPDOWN_BRANCH_MISPREDICTS,
	TOPDOWN_MACHINE_CLEARS,
	TOPDOWN_BACKEND,
	TOPDOWN_MEMORY,
	TOPDOWN_RESOURCES, /* what Intel's small cores have in place of memory */
	TOPDOWN_CORE,
	TOPDOWN_RETIRING,
	TOPDOWN_LIGHT,
	TOPDOWN_HEAVY,
	TOPDOWN_SMT, /* AMD's: the slots that went to the core's other thread */
	TOPDOWN_NODES, /* also: none */
};

#define TOPDOWN_BIT(node) (1U << (node))
#define TOPDOWN_ALL (TOPDOWN_BIT(TOPDOWN_NODES) - 1)
#define TOPDOWN_LEVEL_1                                                         \
	(TOPDOWN_BIT(TOPDOWN_FRONTEND) | TOPDOWN_BIT(TOPDOWN_BAD_SPECULATION) | \
	 TOPDOWN_BIT(TOPDOWN_BACKEND) | TOPDOWN_BIT(TOPDOWN_RETIRING) | TOPDOWN_BIT(TOPDOWN_SMT))

struct topdown_info {
	/* Its metric: "core.retiring_percent" by core type, and last "retiring_percent". */
	const char *names[CORE_TYPES + 1];
	const char *label; /* for a heading: "Front end" */
	const char *title; /* the metric's */
	enum topdown_node parent; /* TOPDOWN_NODES on level 1 */
};

extern const struct topdown_info topdown_nodes[TOPDOWN_NODES];

/* The node that a metric is, or TOPDOWN_NODES. *type is CORE_TYPES unless it is of a hybrid CPU. */
enum topdown_node topdown_node_find(const char *metric, enum core_type *type);

/* These two need no CPU, so they serve for any trace. A node that was not measured is NAN. */

/*
 * The node that bounds the code, of level 2 where that is known: one of retiring if nothing stalls
 * it much, or TOPDOWN_NODES if level 1 is not known.
 */
enum topdown_node topdown_bound(const double percent[TOPDOWN_NODES]);
/* Says so in one sentence, or is NULL. The caller frees it. */
char *topdown_sentence(const double percent[TOPDOWN_NODES]);
/* A sentence on what to try against it. NULL for TOPDOWN_NODES. */
const char *topdown_advice(enum topdown_node bound);

enum topdown_way {
	TOPDOWN_COUNTED, /* through the metrics register, where there is one */
	TOPDOWN_SAMPLED, /* only with events that can be sampled */
	TOPDOWN_IF_FREE, /* only on the cores with a metrics register; no error if there are none */
};

struct topdown_request {
	enum topdown_way way;
	uint32_t nodes; /* a bit for each; those that the CPU lacks are left out */
	const char *modes; /* "u", "k", or NULL for both */
};

/*
 * Adds the metrics, and their inputs in groups of their own. Each group has its own clock (cycles
 * or slots) to which the formulas relate its events, so that the groups may take turns.
 */
struct error *topdown_add(struct metric_list *metrics, struct event_list *events,
			  const struct topdown_request *request, const struct cpu_model *cpu);

#endif
