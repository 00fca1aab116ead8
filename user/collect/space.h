/* SPDX-License-Identifier: MIT */
/* Mappings of one process, with those that were replaced a short time ago. */
#ifndef SEP_COLLECT_SPACE_H
#define SEP_COLLECT_SPACE_H

#include "collect/images.h"
#include "trace/model.h"
#include "util/vec.h"

struct mapping {
	uint64_t start, end, file_offset;
	uint64_t from_ns, until_ns;
	struct image *image; /* holds a reference */
	uint8_t use; /* enum mapping_use */
	bool is_shared;
	struct trace_mapping traced; /* the resolver's; zeros until it is sampled */
};

/* All zeros is an empty one. */
struct space {
	VEC(struct mapping) live; /* by address, without overlap */
	VEC(struct mapping) replaced;
};

/* Takes over the mapping's reference. It replaces whatever was at its addresses. */
void space_map(struct space *space, const struct mapping *mapping);
void space_copy(struct space *space, const struct space *parent);
/* The same, with what was replaced. */
void space_copy_with_past(struct space *space, const struct space *original);
/* The mapping that had this address at this time, or NULL. */
const struct mapping *space_find(const struct space *space, uint64_t address, uint64_t time_ns);
/* Forgets what was replaced before a time. */
void space_prune(struct space *space, uint64_t before_ns);
void space_free(struct space *space);

#endif
