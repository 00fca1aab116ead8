/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_NAMES_H
#define SEP_NAMES_H

#include <linux/mm.h>

#include "files.h"
#include "jits.h"
#include "ksyms.h"
#include "origins.h"
#include "view.h"

/* What a session keeps so that its samples can be named, also after the stop. */
struct sep_names {
	struct sep_files *files;
	struct sep_origins *origins;
	struct sep_jits *jits;
	struct sep_ksyms *ksyms; /* NULL in a confined session */
	struct sep_view *view; /* NULL in any other */
	bool with_data; /* mappings of data are reported too */
};

int sep_names_init(struct sep_names *names, const struct sep_opener *opener, bool with_data);
void sep_names_free(struct sep_names *names);

static inline bool sep_names_want(const struct sep_names *names, const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC || names->with_data;
}

/*
 * Keeps what the names of a process's mapping will need, if it is executable. Returns the id of its
 * file, for sep_files_reported(), or 0. Never sleeps.
 */
u64 sep_names_hold(const struct sep_names *names, struct vm_area_struct *vma, pid_t pid);

#endif
